"""`gradcheck`: test a gradient against slopes that are measured by nudging each input."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.checking.blame import likely_cause, op_at_fault
from autograd.checking.compare import Array, Mismatch, Problem, Tally, mismatches
from autograd.checking.slopes import Verdict
from autograd.functional import as_tensors_or_values, differentiating, holds
from autograd.graph import Node, setting, tracking
from autograd.ops import Rule
from autograd.tensor import Tensor, real_array
from autograd.value import Value

MOST_NUMBERS = 50_000


class NothingToCheck(ValueError):
    """Every number had to be skipped, so the check says nothing."""


@dataclass(frozen=True, repr=False)
class GradcheckReport:
    """How many gradients were found right, and how many were skipped for each reason."""

    checked: int
    skipped: dict[str, int]

    def __repr__(self) -> str:
        skips = "".join(f"; {count} skipped: {why}" for why, count in self.skipped.items())
        return f"{self.checked} checked and right{skips}"


def gradcheck(
    f: Rule, *inputs: Any, order: int = 1, grad: Rule | None = None, sample: int | None = None
) -> GradcheckReport:
    """Check the gradients of `f` at `inputs`. If one is wrong, raise an AssertionError that explains.

    The inputs are numbers, arrays, Values, Tensors or modules, and `f` may be a module itself.
    All are checked as float64 copies, so nothing of yours changes.

    `order=2` checks second derivatives too. `grad` is a hand-written function to check in the
    place of backward(): given the inputs, it returns the gradient of sum(f) for each. `sample`
    checks only that many numbers of each input.

    >>> gradcheck(lambda x: x.relu(), np.array([-1.0, 0.0, 2.0]))
    2 checked and right; 1 skipped: at a kink or a jump
    """
    if order < 1 or (grad and order > 1) or (sample is not None and sample < 1):
        raise ValueError("order and sample must be at least 1, and grad= takes order=1 only.")
    tally = Tally()
    with setting(tracking, True), setting(differentiating, True), np.errstate(all="ignore"):
        original = as_tensors_or_values(
            lambda as_values: _pose(f, inputs, grad, as_values), holds(Value, inputs)
        )
        size = sum(np.size(leaf._data) for leaf in original.leaves.values())
        if size > MOST_NUMBERS and sample is None:
            raise ValueError(
                f"Each number takes several runs of the function, and there are {size:,}. "
                f"The limit is {MOST_NUMBERS:,}. Use smaller inputs, or pass sample=100."
            )
        problem = original
        for level in range(1, order + 1):
            problem = problem.derivative() if level > 1 else problem
            _check(original, problem, level, tally, sample)
    report = GradcheckReport(tally.checked, dict(+tally.skipped))
    if not report.checked:
        raise NothingToCheck(
            f"gradcheck could check nothing ({report}). Give it floats that the result depends on, "
            "at a point where the function is smooth."
        )
    return report


def _check(
    original: Problem, problem: Problem, level: int, tally: Tally, sample: int | None
) -> None:
    excused = False
    for mismatch in mismatches(problem, tally, sample):
        if problem.by_hand:
            raise AssertionError(_explanation(mismatch, level, "your gradient function", mismatch))
        finite = bool(np.isfinite(mismatch.claimed).all())
        if not (excused and finite):
            node, at_op, kinked = op_at_fault(original, level)
            # relu(x) − relu(−x) is smooth at 0, but its parts are not, and no rule is to blame.
            excused = kinked and finite and _right_nearby(problem, sample)
            if not excused:
                where = None if node is None else f"the rule of {node.op}"
                raise AssertionError(_explanation(mismatch, level, where, at_op or mismatch))
        tally.skipped[Verdict.KINK.value] += 1


def _right_nearby(problem: Problem, sample: int | None) -> bool:
    rng = np.random.default_rng(0)
    before = {leaf: leaf._data for leaf in problem.leaves.values()}
    for leaf, data in before.items():
        moved = data + rng.uniform(1e-3, 2e-3, np.shape(data)) * np.maximum(1, np.abs(data))
        leaf._set_data(moved if isinstance(leaf, Tensor) else float(moved))
    right = next(mismatches(problem, Tally(), sample), None) is None
    for leaf, data in before.items():
        leaf._set_data(data)
    return right


def _explanation(found: Mismatch, level: int, culprit: str | None, at_culprit: Mismatch) -> str:
    seed = int(np.argmax(found.wrong))
    weights = found.seeds[seed]
    outputs = np.flatnonzero(weights)
    scale = weights[outputs[0]] if len(outputs) == 1 else 1.0
    of = "a weighted sum of the results" if len(outputs) > 1 else f"result {outputs[0]}"
    of = "the result" if len(weights) == 1 else "the sum" if len(found.seeds) == 1 else of
    place = found.leaf + (str(list(found.index)) if found.index else "")
    kind = "gradient" if level == 1 else f"derivative of order {level}"
    return "\n".join(
        [
            f"Wrong {kind} for {place} = {found.at!r}, in the slope of {of}:",
            f"  computed      {found.claimed[seed] / scale + 0:.9g}",
            f"  measured      {found.measured[seed] / scale + 0:.9g}",
            f"  at fault      {culprit or 'no single op: each is right by itself'}",
            f"  likely cause  {likely_cause(at_culprit)}",
        ]
    )


def _pose(f: Rule, inputs: Sequence[Any], grad: Rule | None, as_values: bool) -> Problem:
    """Make float64 copies of the inputs, and name their leaves."""
    leaves: dict[str, Node] = {}
    names = _argument_names(f, len(inputs))
    # Integer arrays are labels or indices, unless there is nothing else to check.
    keep_integers = _is_module(f) or not all(map(_is_integers, inputs))
    f = _own_copy("", f, leaves, as_values) if _is_module(f) else f
    copies = [
        x
        if keep_integers and _is_integers(x)
        else _own_copy(name, x, leaves, as_values and not grad)
        for name, x in zip(names, inputs, strict=True)
    ]
    problem = Problem(leaves, lambda: f(*copies))
    if grad is None:
        problem.run()  # now, so that Tensors which meet Values are found out
        return problem

    def plain() -> list[Any]:
        return [x.numpy()[()] if isinstance(x, Tensor) else x for x in copies]

    problem.by_hand = lambda: _hand_written(grad(*plain()), leaves)
    try:
        problem.run()  # a graph, where f can build one, tells how much rounding to expect
    except (TypeError, ValueError, AttributeError, RuntimeError):
        problem.run = lambda: f(*plain())
    return problem


def _own_copy(name: str, x: Any, leaves: dict[str, Node], as_values: bool) -> Any:
    if _is_module(x):
        module = copy.deepcopy(x).double()
        for path, parameter in module.named_parameters():
            parameter.requires_grad = True
            leaves[f"{name}.{path}" if name else path] = parameter
        return module
    if (isinstance(x, list | tuple) and holds(Node, x)) or (as_values and np.ndim(x) > 0):
        parts = [_own_copy(f"{name}[{i}]", part, leaves, as_values) for i, part in enumerate(x)]
        return parts if isinstance(x, list | tuple) else np.array(parts)
    data: Any = x._data if isinstance(x, Node) else real_array(x)
    leaves[name] = Value(data) if as_values else Tensor(data, None, True, float)
    return leaves[name]


def _hand_written(result: Any, leaves: dict[str, Node]) -> list[Array]:
    several = len(leaves) > 1 or (isinstance(result, tuple) and len(result) == 1)
    grads = list(result) if several and np.iterable(result) else [result]
    if len(grads) != len(leaves):
        raise ValueError(f"grad= has to return one gradient for each of: {', '.join(leaves)}.")
    arrays = [np.array(real_array(g._data if isinstance(g, Node) else g), float) for g in grads]
    for array, (name, leaf) in zip(arrays, leaves.items(), strict=True):
        if array.shape != np.shape(leaf._data):
            raise AssertionError(
                f"Your gradient for {name} has shape {array.shape}, but {name} has shape "
                f"{np.shape(leaf._data)}. Likely cause: a missing sum over the axes along which it "
                "was broadcast, or a missing transpose."
            )
    return arrays


def _is_module(x: object) -> bool:
    return hasattr(x, "named_parameters")


def _is_integers(x: Any) -> bool:
    if isinstance(x, list | tuple) and not holds(Node, x):
        x = np.asarray(x)
    return isinstance(x, np.ndarray | Tensor) and x.dtype.kind in "iub"


def _argument_names(f: Rule, count: int) -> list[str]:
    code = getattr(getattr(f, "forward", f), "__code__", None)
    names = [name for name in inspect.getargs(code).args if name != "self"] if code else []
    unnamed = ["x"] if count == 1 else [f"input {i}" for i in range(count)]
    return names[:count] if len(names) >= count else unnamed
