"""Measure a slope by nudging the input, and know how far the measurement can be trusted.

No one step size works everywhere. A large step feels the curve of the function, and a small one
drowns in rounding. So every measurement comes with its own error, and a gradient is judged only by
measurements whose error is small. There is no fixed tolerance.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from autograd.ops import Array, Numbers

EPSILON = float(np.finfo(float).eps)


class Verdict(Enum):
    """What the measurements say of a claimed slope. Each value is how a report words it."""

    RIGHT = "right"
    FLAT = "right, and zero"
    WRONG = "wrong"
    KINK = "at a kink or a jump"
    DOMAIN = "outside the domain or at its edge"
    ROUNDING = "too small to measure beside the rounding error"


class Slope(NamedTuple):
    """A measured slope. Each field is a number, or an array with one number for each seed."""

    value: Numbers
    roughness: Numbers
    """The error that comes from the shape of the function: curves, kinks and jumps."""
    rounding: Numbers

    @property
    def error(self) -> Numbers:
        """How far `value` may be from the true slope."""
        return self.roughness + self.rounding


def measure(change: Callable[[float], Numbers], x: float, noise: Numbers) -> Iterator[Slope]:
    """Slopes at `x`, by steps both absolute and relative to it, the likeliest to be good first.

    `change(moved)` is f(moved) − f(x), and `noise` is the rounding error in a value of f.
    """
    scales = [max(1.0, abs(x))] if x == 0 or 0.1 < abs(x) < 10 else [1.0, abs(x)]
    for size in (1e-4, 1e-6, 1e-2, 1e-8, 1e-10, 1e-1):
        for scale in scales:
            # Steps that floats can really take, in a ratio that no rounding pattern repeats in.
            far, near = (x + size * scale) - x, (x + 0.381966 * size * scale) - x
            if 0 < near < far:
                yield _slope(change, x, far, near, noise)


def _slope(
    change: Callable[[float], Numbers], x: float, far: float, near: float, noise: Numbers
) -> Slope:
    right_far, left_far = change(x + far) / far, -change(x - far) / far
    right, left = change(x + near) / near, -change(x - near) / near
    central_far, central = (right_far + left_far) / 2, (right + left) / 2
    ratio = near / far
    # On a smooth curve the one-sided slopes draw together with the step. At a kink they do not.
    kink = np.abs((right - left) - ratio * (right_far - left_far)) / (1 - ratio)
    value = central + (central - central_far) * ratio**2 / (1 - ratio**2)  # Richardson's step
    # Where f did not move at all, the change may have been lost beside a 1, as in log(1 + x).
    still = (right == 0) & (left == 0)
    rounding = 8 * np.where(still, np.maximum(noise, EPSILON), noise) / near
    rounding += 8 * EPSILON * (np.abs(right) + np.abs(left))
    return Slope(value, 4 * (np.abs(central - central_far) + kink), rounding)


def confirms(slope: Slope, claimed: Numbers) -> Array:
    """Whether this one measurement settles, in its favour, the claim of each seed."""
    sharp = (slope.error <= 1e-5 * np.abs(slope.value)) | ((claimed == 0) & (slope.error <= 1e-8))
    return np.asarray(sharp & _agrees(slope, claimed))


def judge(slopes: Sequence[Slope], claimed: float) -> tuple[Verdict, float]:
    """What all the measurements for one seed say of a claimed slope, and the best of them."""
    slopes = sorted(
        (s for s in slopes if np.isfinite(s.value + s.error)), key=lambda s: float(s.error)
    )
    if not slopes:
        return Verdict.DOMAIN, np.nan
    for precision in (1e-5, 1e-2):
        sharp = [s for s in slopes if s.error < precision * np.abs(s.value)]
        if any(_agrees(s, claimed) for s in sharp):
            return Verdict.RIGHT, float(sharp[0].value)
        # Large steps climb a staircase as if it were a ramp, where small ones find it level.
        level = claimed == 0 and any(
            s.value == 0 and s.error < 1e-2 * np.abs(t.value) for t in sharp for s in slopes
        )
        if sharp:
            return Verdict.FLAT if level else Verdict.WRONG, float(sharp[0].value)
    # No step found a slope that stands out from its error: it is zero, or there is none.
    best = slopes[0]
    flat = best.error <= 1e-6
    telling = [s for s in slopes if s.error < abs(claimed) / 2]
    refuted = telling and not any(_agrees(s, claimed) for s in telling)
    if flat and (refuted or not np.isfinite(claimed)):
        return Verdict.WRONG, float(best.value)
    if flat and _agrees(best, claimed):
        return Verdict.FLAT, float(best.value)
    rough = any(s.roughness > 10 * s.rounding for s in slopes) and not flat
    return Verdict.KINK if rough else Verdict.ROUNDING, float(best.value)


def _agrees(slope: Slope, claimed: Numbers) -> Array:
    return np.asarray(np.abs(claimed - slope.value) <= slope.error + 1e-6 * np.abs(slope.value))
