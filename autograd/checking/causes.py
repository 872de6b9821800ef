"""Name the mistake in a wrong rule, where the numbers bear it out.

At one point a wrong formula can look like anything: 3x in the place of 3x² is a flipped sign at −1,
and half the slope at 2. So a cause has to explain all of an input's slopes, at other points too.
"""

import contextlib
from dataclasses import dataclass

import numpy as np

from autograd.checking.compare import Comparison, Judgement
from autograd.checking.problem import Point, Problem, moved_to
from autograd.graph import Node
from autograd.ops import Array

NOT_FINITE = "something divides by 0, overflows or leaves its domain"
_SAMPLE = 48


@dataclass
class _Evidence:
    """The slopes of one leaf at one point: a row for each seed, and a column for each number."""

    seeds: Array
    claimed: Array
    measured: Array
    error: Array

    def fits(self, factor: float = 1) -> Array:
        """Where the claim is this many times the slope."""
        return np.asarray(abs(self.claimed - factor * self.measured) <= abs(factor) * self.error)

    @property
    def sharp(self) -> Array:
        """Where a slope stands out well from its error."""
        return np.asarray(self.error < 1e-3 * abs(self.measured))

    @property
    def alone(self) -> Array:
        """Which seeds are for a single result, or else the only seed that there is."""
        return np.asarray((np.count_nonzero(self.seeds, axis=1) == 1) | (len(self.seeds) == 1))


def likely_cause(problem: Problem, found: Judgement, order: int) -> str | None:
    """The mistake that explains all the claims for the leaf, if one does."""
    if not np.isfinite(found.claimed):
        return NOT_FINITE
    if order > 1:  # the mistake is then in a rule that this rule calls
        return None
    here = _evidence(problem, found.leaf)
    points = [here]
    for point in _other_points(problem):
        # The function may refuse a point in any way, and that must not hide the wrong gradient.
        with moved_to(point), contextlib.suppress(Exception):
            points.append(_evidence(problem, found.leaf))
    if here.fits().all() or not here.sharp.any() or sum(p.sharp.any() for p in points) < 2:
        return None
    if not any(each.claimed.any() for each in points):
        return "the gradient is 0 wherever it was tried, so a term is missing"
    if len(here.seeds) > 1 and all((each.claimed == each.claimed[0]).all() for each in points):
        return "the rule ignores the delta from above, which it has to multiply by"
    if all(each.fits()[(each.seeds >= 0).all(axis=1)].all() for each in points):
        return "it is right only for positive deltas: look for abs(delta) or a test of its sign"
    best = np.argmin(np.where(here.sharp, here.error / abs(here.measured), np.inf))
    factor = float(here.claimed.flat[best] / here.measured.flat[best])
    if all(each.fits(factor).all() for each in points):
        return _wrong_factor(factor)
    if here.fits()[here.alone].all():
        return None
    if all(map(_is_shuffled, points)):
        return "the right numbers are in the wrong places: look for a transpose or a wrong index"
    if all(map(_leaves_out_deltas, points)):
        return (
            "a missing sum: this number affects several results, and all their deltas must add up"
        )
    return None


def _other_points(problem: Problem) -> list[Point]:
    rng = np.random.default_rng(0)
    points: list[Point] = [problem.nearby(0.1)]
    for low, high in ((0.2, 0.9), (-0.9, -0.2), (1.2, 3), (-3, -1.2)):
        points.append(
            {leaf: rng.uniform(low, high, np.shape(x)) for leaf, x in problem.here().items()}
        )
    return points


def _evidence(problem: Problem, leaf: Node) -> _Evidence:
    comparison = Comparison(problem)
    positions = comparison.chosen(leaf, _SAMPLE)
    claimed = comparison.claims(leaf)[:, positions]
    measured, error = np.zeros(claimed.shape), np.full(claimed.shape, np.inf)
    for column, position in enumerate(positions):
        for slope in comparison.slopes(leaf, position):
            better = slope.error < error[:, column]
            np.copyto(measured[:, column], slope.value, where=better)
            np.copyto(error[:, column], slope.error, where=better)
            if error[:, column].max() < 1e-6 * abs(measured[:, column]).max():
                break
    if not (comparison.finite.all() and np.isfinite(claimed + error).all()):
        error[:] = np.inf  # a point outside the domain speaks neither for a cause nor against it
        claimed[:] = 0
    return _Evidence(comparison.seeds, claimed, measured, error + 1e-5 * abs(measured))


def _is_shuffled(evidence: _Evidence) -> bool:
    """Whether the claims are the slopes in another order."""
    rows = evidence.alone
    measured, error = evidence.measured[rows].ravel(), evidence.error[rows].ravel()
    order = np.argsort(measured)
    return bool(
        np.all(abs(np.sort(evidence.claimed[rows], None) - measured[order]) <= error[order])
    )


def _leaves_out_deltas(evidence: _Evidence) -> bool:
    """Whether each number gets some of its results' deltas as it should, and others not at all."""
    rows = evidence.alone
    right, given = evidence.fits()[rows], evidence.claimed[rows] != 0
    gets_one = (right & given).any(axis=0)
    return bool(np.all(right | (~given & gets_one)))


def _wrong_factor(factor: float) -> str:
    if np.isclose(factor, -1, rtol=1e-4):
        return "the sign is flipped"
    for times, size in ((factor, "large"), (1 / factor, "small")):
        if 2 <= round(times) <= 10_000 and np.isclose(times, round(times), rtol=1e-5):
            return f"it is too {size} by a factor of {round(times)}"
    if abs(factor - 1) < 0.05:
        return f"it is off by {abs(factor - 1):.2%} everywhere: look at its constants"
    return f"it is {factor:.4g} times the slope everywhere: look at its constants"
