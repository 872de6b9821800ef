"""Compare what a backward pass claims with measured slopes, for each number of each input."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from autograd.backward import backpropagate
from autograd.checking.problem import Output, Problem, numbers
from autograd.checking.slopes import EPSILON, Slope, Verdict, confirms, judge, measure
from autograd.graph import Node, is_tracked, topological_order
from autograd.hooks import read
from autograd.ops import Array, Numbers
from autograd.tensor import Tensor

_MOST_SINGLE_SEEDS = 32


@dataclass
class Judgement:
    """The verdict on one number of one leaf, with the slopes for the first seed that is wrong."""

    leaf: Node
    position: int
    """Where the number is in the flattened leaf."""
    verdict: Verdict
    seed: Array
    claimed: float
    measured: float


class Comparison:
    """The backward passes of a problem at its present point, one for each seed."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        output = problem.output()
        self.base = numbers(output)
        if not np.array_equal(self.base, numbers(problem.output()), equal_nan=True):
            raise ValueError(
                "The function gave two results for the same input, so no slope can be measured. "
                "Fix its random numbers; for a model with dropout, call .eval() first."
            )
        self.finite = np.isfinite(self.base)
        seeds = np.ones((1, output.size)) if problem.only_the_sum else _seeds(output.size)
        self.seeds = seeds * self.finite
        self.passes = [_backward(output, seed) for seed in self.seeds]
        """For each seed, the gradient of each node that the result depends on."""
        if problem.by_hand:
            for grads, seed in zip(self.passes, self.seeds, strict=True):
                grads.update(zip(problem.leaves, problem.by_hand(seed), strict=True))
        precision = np.finfo(output.dtype).eps if output.dtype.kind == "f" else EPSILON
        self.noise = precision * (abs(self.seeds) @ np.where(self.finite, abs(self.base), 0))
        self.noise += [_rounding(grads) + 1e-320 for grads in self.passes]

    def claims(self, leaf: Node) -> Array:
        """The leaf's gradient: a row for each seed, and a column for each of its numbers."""
        zeros = np.zeros(np.size(read(leaf)))
        return np.array([np.ravel(grads.get(leaf, zeros)) for grads in self.passes])

    def slopes(self, leaf: Node, position: int) -> Iterator[Slope]:
        """Measurements for one number, by one step after another."""
        start = np.asarray(read(leaf))

        def change(moved: float) -> Array:
            nudged = start.copy()
            nudged.flat[position] = moved
            results = self.problem.results_at({leaf: nudged})
            return self.seeds @ np.where(self.finite, results - self.base, 0)

        return measure(change, float(start.flat[position]), self.noise)

    def judgements(self, sample: int | None) -> Iterator[Judgement]:
        """A verdict for each number, or for a sample of each leaf's."""
        for leaf in self.problem.leaves:
            claims = self.claims(leaf)
            for position in self.chosen(leaf, sample):
                yield self._judgement(leaf, position, claims[:, position])

    def chosen(self, leaf: Node, sample: int | None) -> list[int]:
        """Random positions. One is of a number that the result depends on, if the leaf has one."""
        start = np.asarray(read(leaf))
        if sample is None or start.size <= sample:
            return list(range(start.size))
        shuffled = np.random.default_rng(0).permutation(start.size)
        moved = np.ravel(self.problem.nearby(1e-3)[leaf])

        def first_ones_matter(count: int) -> bool:
            nudged = start.copy()
            nudged.flat[shuffled[:count]] = moved[shuffled[:count]]
            results = self.problem.results_at({leaf: nudged})
            return not np.array_equal(results, self.base, equal_nan=True)

        last = sample
        if not first_ones_matter(sample):  # as among the rows of an embedding
            last = bisect.bisect(range(start.size), False, lo=sample, key=first_ones_matter)
        return sorted([*shuffled[: sample - 1].tolist(), int(shuffled[last - 1])])

    def _judgement(self, leaf: Node, position: int, claimed: Array) -> Judgement:
        judged = _verdict_for_each_seed(self.slopes(leaf, position), claimed)
        verdicts = {verdict for verdict, _ in judged}
        # Beside a kink or a result that is NaN, a NaN gradient is to be expected.
        nan_is_wrong = self.finite.all() and verdicts.isdisjoint({Verdict.KINK, Verdict.DOMAIN})
        for seed, claim, (verdict, slope) in zip(self.seeds, claimed, judged, strict=True):
            if verdict is Verdict.WRONG and (nan_is_wrong or np.isfinite(claim)):
                return Judgement(leaf, position, verdict, seed, claim, slope)
        if not self.finite.all() and verdicts.isdisjoint({Verdict.RIGHT, Verdict.KINK}):
            verdicts.add(Verdict.DOMAIN)
        ranking = (Verdict.DOMAIN, Verdict.KINK, Verdict.RIGHT, Verdict.ROUNDING)
        verdict = next((each for each in ranking if each in verdicts), Verdict.FLAT)
        return Judgement(leaf, position, verdict, self.seeds[0], claimed[0], judged[0][1])


def _seeds(outputs: int) -> Array:
    """Deltas to start backward passes from: of both signs, and not 1, which hides mistakes."""
    mixed = np.random.default_rng(0).uniform(0.5, 1.5, (2, outputs))
    mixed[1] *= np.random.default_rng(1).choice([-1, 1], outputs)
    # One output at a time, so that a large one cannot drown a small one.
    alone = 2 * np.eye(outputs) if outputs <= _MOST_SINGLE_SEEDS else np.empty((0, outputs))
    return np.concatenate([alone, mixed, -mixed[:1]])


def _backward(output: Output, seed: Array) -> dict[Node, Numbers]:
    root = (output * seed).sum()
    if not is_tracked(root):
        return {}
    one = np.ones((), root.dtype) if isinstance(root, Tensor) else 1.0
    return backpropagate(topological_order(root), one)


def _rounding(grads: dict[Node, Numbers]) -> float:
    """Σ|gradient × value| × precision: how much the rounding of the nodes moves the result."""
    total = 0.0
    for node, grad in grads.items():
        effect = np.abs(grad * read(node))
        precision = np.finfo(effect.dtype).eps  # something inside may be float32
        total += float(np.sum(effect, where=np.isfinite(effect))) * float(precision)
    return total


def _verdict_for_each_seed(
    measurements: Iterator[Slope], claimed: Array
) -> list[tuple[Verdict, float]]:
    """Each with the slope that was measured. It stops measuring once all the claims are confirmed."""
    slopes: list[Slope] = []
    confirmed = np.zeros(len(claimed), bool)
    for slope in measurements:
        confirmed |= confirms(slope, claimed)
        if confirmed.all():
            return [(Verdict.RIGHT if claim else Verdict.FLAT, claim) for claim in claimed]
        slopes.append(slope)
    return [
        judge([Slope(*np.array(slope)[:, seed]) for slope in slopes], claim)
        for seed, claim in enumerate(claimed)
    ]
