"""exp and tanh for float32, as plain arithmetic that can be done on a whole vector at once.

x = n·ln 2 + r with a small r, so eˣ = 2ⁿ·eʳ, and a few terms of the series give eʳ. The results
are within 3 units in the last place.
"""

import math

import numpy as np

from autograd.compiler.native import vectors
from autograd.compiler.native.vectors import Number, absolute, copysign, float32, times_plus, where

_LN2_HIGH, _LN2_LOW = 0.693359375, -2.12194440e-4  # n times the first is exact
_SHIFT = 1.5 * 2**23
"""Adding this rounds to a whole number, and leaves that number in the lowest bits."""
_SHIFT_BITS = int(np.float32(_SHIFT).view(np.int32))


def _split(x: Number) -> tuple[Number, Number]:
    """n, and eʳ − 1."""
    shifted = times_plus(x, 1 / math.log(2), _SHIFT)
    n = shifted - _SHIFT
    r = times_plus(n, -_LN2_LOW, times_plus(n, -_LN2_HIGH, x))
    series = float32(1 / 5040)
    for factorial in (720, 120, 24, 6, 2):
        series = times_plus(series, r, 1 / factorial)
    return shifted.view(np.int32) - _SHIFT_BITS, times_plus(r * r, series, r)


def _two_to_the(n: Number) -> Number:
    return ((n + 127) << 23).view(np.float32)


def exp(x: Number) -> Number:
    if x.dtype != np.float32:
        return vectors.exp(x)
    x = where(x < -104, float32(-104), x)  # past these it is 0 or ∞, and NaN stays as it is
    x = where(x > 89, float32(89), x)
    n, rest = _split(x)
    half = n >> 1  # 2ⁿ by itself could overflow
    return (rest + 1) * _two_to_the(half) * _two_to_the(n - half)


def tanh(x: Number) -> Number:
    if x.dtype != np.float32:
        return vectors.tanh(x)
    size = where(absolute(x) > 10, float32(10), absolute(x))
    n, rest = _split(size + size)
    less_one = times_plus(rest, _two_to_the(n), _two_to_the(n) - 1)  # e²ˣ − 1, with all its digits
    return copysign(less_one / (less_one + 2), x)
