"""`gradcheck`: test a gradient against slopes that are measured by nudging each input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autograd.calls import as_tensors_or_values, differentiating, holds
from autograd.checking import blind_spots
from autograd.checking.blame import Blame, blame
from autograd.checking.by_hand import with_backward, with_grad
from autograd.checking.compare import Comparison, Judgement
from autograd.checking.inputs import CopiedCall
from autograd.checking.problem import Problem, moved_to
from autograd.checking.slopes import Verdict
from autograd.graph import setting, tracking
from autograd.hooks import read
from autograd.ops import Rule
from autograd.value import Value

MOST_NUMBERS = 50_000


@dataclass(frozen=True, repr=False)
class GradcheckReport:
    """How many gradients agree with their slopes, and how many were skipped for each reason."""

    checked: int
    skipped: dict[str, int]
    all_zero: bool = False
    """Whether every slope was 0, which most wrong rules would have got right too."""

    def __repr__(self) -> str:
        skips = "".join(f"; {count} skipped: {why}" for why, count in self.skipped.items())
        if self.all_zero:
            return f"{self.checked} checked, but every slope is 0 here, which proves little{skips}"
        return f"{self.checked} checked and right{skips}"


def gradcheck(
    f: Rule,
    *inputs: object,
    order: int = 1,
    grad: Rule | None = None,
    backward: Rule | None = None,
    sample: int | None = None,
) -> GradcheckReport:
    """Check the gradients of `f` at `inputs`. If one is wrong, raise an AssertionError that explains.

    The inputs are numbers, arrays, Values, Tensors or modules, alone or in lists, tuples and dicts.
    `f` may be a module itself. All are checked as float64 copies, so nothing of yours changes.
    A check that could not have failed raises a ValueError.

    `order=2` checks second derivatives too. `sample` checks only that many numbers of each input.
    `backward(delta, *inputs)` is a hand-written backward pass to check in the place of ours: given
    a delta in the shape of the result, it returns a gradient for each input. `grad(*inputs)` is
    the same for the sum of the results. Both get plain numpy, and `f` may then be plain numpy too.

    >>> gradcheck(lambda x: x.relu(), np.array([-1.0, 0.0, 2.0]))
    2 checked and right; 1 skipped: at a kink or a jump
    >>> gradcheck(np.sin, np.array([0.3, 1.0]), backward=lambda delta, x: delta * np.cos(x))
    2 checked and right
    """
    if order < 1 or (sample is not None and sample < 1):
        raise ValueError("order and sample must be at least 1.")
    if (grad and backward) or ((grad or backward) and order > 1):
        raise ValueError("Give only one of grad=, backward= and an order above 1.")
    with setting(tracking, True), setting(differentiating, True), np.errstate(all="ignore"):
        call, problem = _pose(f, inputs, grad, backward)
        if problem.size > MOST_NUMBERS and sample is None:
            raise ValueError(
                f"Each number takes several runs of the function, and there are {problem.size:,}. "
                f"The limit is {MOST_NUMBERS:,}. Use smaller inputs, or pass sample=100."
            )
        if grad:
            blind_spots.refuse_a_constant_sum(problem)
        first = Comparison(problem)
        counts = _count(first, first, 1, sample)
        for level in range(2, order + 1):
            problem = problem.derivative()
            counts += _count(first, Comparison(problem), level, sample)
        all_zero = not counts[Verdict.RIGHT.value]
        if all_zero:
            blind_spots.refuse_an_untried_rule(first)
    counts["integers, which count as labels"] = call.labels
    checked = counts.pop(Verdict.RIGHT.value, 0) + counts.pop(Verdict.FLAT.value, 0)
    return GradcheckReport(checked, dict(+counts), all_zero)


def _pose(
    f: Rule, inputs: Sequence[object], grad: Rule | None, backward: Rule | None
) -> tuple[CopiedCall, Problem]:
    def attempt(as_values: bool) -> CopiedCall:
        call = CopiedCall(f, inputs, as_values)
        call.run()  # now, so that Tensors which meet Values are found out
        return call

    if grad:
        call = CopiedCall(f, inputs, as_values=False)
        return call, with_grad(call, grad)
    if backward:
        call = CopiedCall(f, inputs, as_values=False)
        return call, with_backward(call, backward)
    call = as_tensors_or_values(attempt, holds(Value, inputs))
    return call, Problem(call.leaves, call.run)


def _count(first: Comparison, now: Comparison, order: int, sample: int | None) -> Counter[str]:
    """How the inputs' numbers fare at this order. It raises if one is wrong, or none is checked."""
    counts: Counter[str] = Counter()
    zeros = blind_spots.ZeroGradients(first)
    excused = False
    for found in now.judgements(sample):
        outcome = found.verdict.value
        if found.verdict is Verdict.WRONG:
            is_finite = bool(np.isfinite(found.claimed))
            if not (excused and is_finite):
                blamed = blame(first.problem, order, found)
                # relu(x) − relu(−x) is smooth at 0, but its parts are not, and no rule is to blame.
                excused = blamed.on_a_kink and is_finite and _right_nearby(now.problem, sample)
                if not excused:
                    raise AssertionError(_explanation(now.problem, order, found, blamed))
            outcome = Verdict.KINK.value
        elif found.verdict is Verdict.FLAT:
            outcome = zeros.reason_to_skip(found.leaf, found.position) or outcome
        if (
            found.leaf in first.problem.leaves
        ):  # the deltas that a higher order adds are not the caller's
            counts[outcome] += 1
    counts["not in the sample"] = first.problem.size - counts.total()
    if not (counts[Verdict.RIGHT.value] or counts[Verdict.FLAT.value]):
        skips = "; ".join(f"{count} skipped: {why}" for why, count in (+counts).items())
        raise blind_spots.NothingToCheck(
            f"gradcheck could check nothing at order {order} ({skips or 'there are no numbers'}). "
            "Give it floats that the result depends on, at a point where the function is smooth."
        )
    return counts


def _right_nearby(problem: Problem, sample: int | None) -> bool:
    with moved_to(problem.nearby(2e-3)):
        judgements = Comparison(problem).judgements(sample)
        return all(found.verdict is not Verdict.WRONG for found in judgements)


def _explanation(problem: Problem, order: int, found: Judgement, blamed: Blame) -> str:
    outputs = np.flatnonzero(found.seed)
    if len(found.seed) == 1:
        result = "the result"
    elif problem.only_the_sum:
        result = "the sum"
    else:
        result = f"result {outputs[0]}" if len(outputs) == 1 else "a weighted sum of the results"
    scale = found.seed[outputs[0]] if len(outputs) == 1 else 1.0
    x, place = np.asarray(read(found.leaf)), problem.leaves[found.leaf]
    if x.ndim:
        place += str([int(i) for i in np.unravel_index(found.position, x.shape)])
    kind = "gradient" if order == 1 else f"derivative of order {order}"
    # Adding 0 turns −0 into 0.
    lines = [
        f"Wrong {kind} for {place} = {x.item(found.position)!r}, in the slope of {result}:",
        f"  computed      {found.claimed / scale + 0:.9g}",
        f"  measured      {found.measured / scale + 0:.9g}",
        f"  at fault      {blamed.culprit}",
    ]
    if blamed.cause:
        lines.append(f"  likely cause  {blamed.cause}")
    return "\n".join(lines)
