"""Compare what a backward pass claims with measured slopes, for each number of each input."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autograd.backward import backpropagate
from autograd.checking.slopes import EPSILON, Slope, Verdict, confirms, judge, measure
from autograd.functional import gradients
from autograd.graph import Node, is_tracked, topological_order
from autograd.numpy_api.arguments import as_operand
from autograd.tensor import Tensor
from autograd.value import Value

Array = NDArray[np.float64]


@dataclass
class Problem:
    """A computation that can be run again and again, and the float64 leaves that it starts from."""

    leaves: dict[str, Node]
    run: Callable[[], Any]
    by_hand: Callable[[], Sequence[Array]] | None = None
    """If given, the gradients of the sum of the result, in the place of a backward pass."""

    def output(self) -> Any:
        """The result as one flat Tensor, or one flat array of Values or numbers."""
        result = self.run()
        parts = result if isinstance(result, list | tuple) and result else [result]
        flat = [as_operand(part).reshape(-1) for part in parts]
        return flat[0] if len(flat) == 1 else np.concatenate(flat)

    def derivative(self) -> "Problem":
        """The backward pass as a computation of its own. Its gradients are second derivatives."""
        output = self.output()
        seed = np.random.default_rng(1).uniform(0.5, 1.5, output.size)
        seed[1::2] *= -1
        leaves = list(self.leaves.values())
        delta: dict[str, Any] = {"δ": Tensor(seed, requires_grad=True)}
        if not isinstance(output, Tensor):
            delta = {f"δ[{i}]": Value(number) for i, number in enumerate(seed)}

        def run() -> Any:
            weights = delta["δ"] if "δ" in delta else np.array(list(delta.values()))
            return gradients((self.output() * weights).sum(), leaves, symbolic=True)

        return Problem(self.leaves | delta, run)


@dataclass
class Mismatch:
    """One number of one input, whose gradient is wrong. The arrays have an entry for each seed."""

    leaf: str
    index: tuple[int, ...]
    at: float
    seeds: Array
    claimed: Array
    measured: Array
    wrong: NDArray[np.bool_]


@dataclass
class Tally:
    checked: int = 0
    skipped: Counter[str] = field(default_factory=Counter)


def numbers(output: Any) -> Array:
    if isinstance(output, Tensor):
        return np.array(output._data, float)
    if output.dtype != object:
        return np.array(output, float)
    if not all(isinstance(x, Value | float | int | np.number) for x in output):
        raise TypeError(f"The function has to return numbers, and it returned {output}.")
    return np.array([x._data if isinstance(x, Value) else x for x in output], float)


def mismatches(problem: Problem, tally: Tally, sample: int | None = None) -> Iterator[Mismatch]:
    """Yield each wrong gradient. Count the right ones, and those that cannot be judged."""
    output = problem.output()
    base = numbers(output)
    if not np.array_equal(base, numbers(problem.output()), equal_nan=True):
        raise ValueError(
            "The function gave two results for the same input, so no slope can be measured. "
            "Fix its random numbers; for a model with dropout, call .eval() first."
        )
    finite = np.isfinite(base)
    seeds = (np.ones((1, len(base))) if problem.by_hand else _seeds(len(base))) * finite
    passes = [_backward(output, seed) for seed in seeds]
    noise = EPSILON * (abs(seeds) @ np.where(finite, abs(base), 0) + [size for _, size in passes])
    by_hand = problem.by_hand() if problem.by_hand else None
    for number, (name, leaf) in enumerate(problem.leaves.items()):
        shape = np.shape(leaf._data)
        claims: Any = np.array([grads.get(leaf, np.zeros(shape)) for grads, _ in passes])
        claims = claims if by_hand is None else by_hand[number][None]
        used = by_hand is not None or leaf in passes[0][0]
        for index in _chosen(shape, sample, tally):
            claimed, at = claims[(slice(None), *index)], float(np.asarray(leaf._data)[index])

            def change(moved: float, leaf: Node = leaf, index: Any = index) -> Any:
                return seeds @ np.where(finite, _nudged(problem, leaf, index, moved) - base, 0)

            verdicts, measured = _verdicts(measure(change, at, noise + 1e-320), claimed)
            # Beside a result that is NaN, a NaN gradient is to be expected.
            wrong = (verdicts == Verdict.WRONG) & (finite.all() | np.isfinite(claimed))
            if Verdict.KINK in verdicts or Verdict.DOMAIN in verdicts:
                wrong &= np.isfinite(claimed)
            if wrong.any():
                yield Mismatch(name, index, at, seeds, claimed, measured, wrong)
            elif reason := _reason_to_skip(set(verdicts), used, bool(finite.all())):
                tally.skipped[reason] += 1
            else:
                tally.checked += 1


def _seeds(outputs: int) -> Array:
    """Deltas to start backward passes from: of both signs, and not 1, which hides mistakes."""
    mixed = np.random.default_rng(0).uniform(0.5, 1.5, (2, outputs))
    mixed[1] *= np.random.default_rng(1).choice([-1, 1], outputs)
    # One output at a time, so that a large one cannot drown a small one.
    alone = 2 * np.eye(outputs) if outputs <= 32 else np.empty((0, outputs))
    return np.concatenate([alone, mixed, -mixed[:1]])


def _backward(output: Any, seed: Array) -> tuple[dict[Node, Any], float]:
    """Every node's gradient, and Σ|gradient × value|: how much their rounding moves the result."""
    root = (output * seed).sum()
    if not is_tracked(root):
        return {}, 0.0
    one = np.ones((), root.dtype) if isinstance(root, Tensor) else 1.0
    grads = backpropagate(topological_order(root), one)
    size = 0.0
    for node, grad in grads.items():
        effect = np.abs(grad * node._data)
        coarseness = np.finfo(effect.dtype).eps / EPSILON  # something inside may be float32
        size += float(np.sum(effect, where=np.isfinite(effect))) * float(coarseness)
    return grads, size


def _chosen(shape: tuple[int, ...], sample: int | None, tally: Tally) -> list[tuple[int, ...]]:
    size = int(np.prod(shape))
    if sample is None or size <= sample:
        return list(np.ndindex(shape))
    tally.skipped["not in the sample"] += size - sample
    picks = np.sort(np.random.default_rng(0).choice(size, sample, replace=False))
    return [tuple(map(int, np.unravel_index(pick, shape))) for pick in picks]


def _nudged(problem: Problem, leaf: Node, index: tuple[int, ...], moved: float) -> Any:
    """The result with one number of one leaf moved. The leaf is the checker's own copy."""
    original = leaf._data
    if isinstance(leaf, Tensor):
        data = original.copy()
        data[index] = moved
    leaf._set_data(data if isinstance(leaf, Tensor) else moved)
    try:
        return numbers(problem.output())
    except (ArithmeticError, ValueError):  # the nudge left the domain of the function
        return np.nan
    finally:
        leaf._set_data(original)


def _verdicts(measurements: Iterator[Slope], claimed: Array) -> tuple[Any, Array]:
    slopes: list[Slope] = []
    confirmed = np.zeros(len(claimed), bool)
    for slope in measurements:
        confirmed |= confirms(slope, claimed)
        if confirmed.all():
            return np.where(claimed == 0, np.array(Verdict.FLAT), np.array(Verdict.RIGHT)), claimed
        slopes.append(slope)
    judged = [
        judge([Slope(*(part[seed] for part in slope)) for slope in slopes], claim)
        for seed, claim in enumerate(claimed)
    ]
    return np.array([verdict for verdict, _ in judged]), np.array([value for _, value in judged])


def _reason_to_skip(verdicts: set[Verdict], used: bool, finite: bool) -> str | None:
    for verdict in (Verdict.DOMAIN, Verdict.KINK):
        if verdict in verdicts:
            return str(verdict.value)
    if Verdict.RIGHT in verdicts:
        return None
    if not finite:
        return Verdict.DOMAIN.value
    if Verdict.ROUNDING in verdicts:
        return Verdict.ROUNDING.value
    return None if used else "not used by the function"
