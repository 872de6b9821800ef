"""Kernels that work on each element."""

import functools
import math

import numpy as np

from autograd.ops.op import Array, Numbers


def relu(x: Array) -> Array:
    """max(x, 0). On a large array, clip gives the same and is four times as quick."""
    large = getattr(x, "size", 0) > 8192 and x.dtype.kind == "f"
    return x.clip(0, np.inf) if large else np.maximum(x, 0)


def power(x: Numbers, n: Numbers) -> Array:
    """xⁿ. Multiplying is up to a hundred times as quick as pow, which is slow on negative numbers."""
    if type(n) in (int, float) and n in (2, 3, 4) and type(x) is np.ndarray and x.dtype.kind == "f":
        square = x * x
        return square if n == 2 else square * (x if n == 3 else square)
    y = np.power(x, n)
    # pow(x, ½) differs from √x at −∞ and −0, and numpy takes the root only for a single exponent.
    if type(n) is np.ndarray and n.ndim > 0 and (halves := n == 0.5).any():
        np.sqrt(x, out=y, where=halves & (x <= 0))
    return y


# numpy has no erf. But Φ(−x)·exp(x²/2) is smooth in t = 3/(3 + x), so a polynomial fits it well.
_FARTHEST = 37.0  # beyond this, Φ is 0 or 1 in float64
_LEAST_T = 3 / (3 + _FARTHEST)


@functools.cache
def _tail_polynomial(degree: int) -> list[float]:
    """Its coefficients, highest first, in u: that is t, stretched to run from −1 to 1."""

    def scaled_tail(us: Array) -> Array:
        xs = 3 / (_LEAST_T + (us + 1) * (1 - _LEAST_T) / 2) - 3
        return np.array([math.erfc(x / math.sqrt(2)) / 2 * math.exp(x * x / 2) for x in xs])

    fitted = np.polynomial.Chebyshev.interpolate(scaled_tail, degree).coef
    return np.polynomial.chebyshev.cheb2poly(fitted)[::-1].tolist()


def normal_cdf(x: Array) -> Array:
    """Φ(x), from the tail Φ(−|x|), which keeps its digits however small it is."""
    size = np.minimum(np.abs(1.0 * x), 2 * _FARTHEST)
    u = 6 / (1 - _LEAST_T) / (3 + size) - (1 + _LEAST_T) / (1 - _LEAST_T)
    polynomial, *coefficients = _tail_polynomial(22 if size.dtype == float else 9)
    for coefficient in coefficients:
        polynomial = polynomial * u + coefficient
    tail = polynomial * np.exp(size * size / -2)
    return tail + (x > 0) * (1 - 2 * tail)  # 1 − tail for a positive x, and quicker than np.where
