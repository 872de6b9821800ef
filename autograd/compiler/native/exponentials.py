"""exp and tanh for float32, as plain arithmetic that LLVM can do on eight numbers at once.

x = n·ln 2 + r with a small r, so eˣ = 2ⁿ·eʳ, and a few terms of the series give eʳ. The results
are within 3 units in the last place.
"""

import numba
import numpy as np
from numpy import float32, int32

_LN2_HIGH, _LN2_LOW = float32(0.693359375), float32(-2.12194440e-4)  # n times the first is exact
_SHIFT = float32(1.5 * 2**23)
"""Adding this rounds to a whole number, and leaves that number in the lowest bits."""
_SHIFT_BITS = _SHIFT.view(int32)
_SERIES = tuple(float32(1 / factorial) for factorial in (720, 120, 24, 6, 2))

_inlined = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"}, _nrt=False)


@_inlined  # type: ignore[untyped-decorator]
def _split(x: float32) -> tuple[int32, float32]:
    """n, and eʳ − 1."""
    shifted = float32(x * float32(1 / np.log(2)) + _SHIFT)
    n = shifted - _SHIFT
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    series = float32(1 / 5040)
    for coefficient in _SERIES:
        series = series * r + coefficient
    return int32(shifted.view(int32) - _SHIFT_BITS), r + r * r * series


@_inlined  # type: ignore[untyped-decorator]
def _two_to_the(n: int32) -> float32:
    return int32((n + 127) << 23).view(float32)


@_inlined  # type: ignore[untyped-decorator]
def exp(x: float32) -> float32:
    x = float32(-104) if x < -104 else x  # past these it is 0 or ∞, and NaN stays as it is
    x = float32(89) if x > 89 else x
    n, rest = _split(x)
    half = int32(n >> 1)  # 2ⁿ by itself could overflow
    result: float32 = (rest + float32(1)) * _two_to_the(half) * _two_to_the(int32(n - half))
    return result


@_inlined  # type: ignore[untyped-decorator]
def tanh(x: float32) -> float32:
    size = float32(10) if abs(x) > 10 else abs(x)
    n, rest = _split(size + size)
    less_one = rest * _two_to_the(n) + (_two_to_the(n) - float32(1))  # e²ˣ − 1, with all its digits
    result: float32 = np.copysign(less_one / (less_one + float32(2)), x)
    return result
