"""Kernels that work on each element.

Some update an array of their own in place, which takes half the time of filling a new one.
"""

import functools
import math

import numpy as np

from autograd.ops.kernels.composed import log1p
from autograd.ops.op import Array, Numbers


def is_large(x: object) -> bool:
    """Whether a way that is slower to start, and quicker for each element, pays."""
    return getattr(x, "size", 0) > 8192


def relu(x: Array) -> Array:
    """max(x, 0). On a large array, clip gives the same and is four times as quick."""
    return x.clip(0, np.inf) if is_large(x) and x.dtype.kind == "f" else np.maximum(x, 0)


def _at_most(x: Array, limit: float) -> Array:
    """min(x, limit) for floats, by clip for the same reason."""
    return x.clip(-np.inf, limit) if is_large(x) else np.minimum(x, limit)


def where(condition: Array, a: Numbers, b: Numbers) -> Array:
    """np.where, which branches on each element, and so is six times slower on an irregular mask."""
    is_a_mask = type(condition) is np.ndarray and is_large(condition) and condition.dtype == bool
    if not is_a_mask or (dtype := np.result_type(a, b)) not in (np.float32, np.float64):
        return np.where(condition, a, b)
    # Flip those bits of b in which it differs from a, or none. Sums would spread inf and NaN.
    a_bits, b_bits = (np.asarray(x, dtype).view(f"i{dtype.itemsize}") for x in (a, b))
    chosen = (a_bits ^ b_bits) * condition
    chosen ^= b_bits
    return chosen.view(dtype)


def like(x: Numbers, number: float) -> Numbers:
    """The number in the dtype of `x`. Choosing between two Python numbers would give float64."""
    dtype = np.dtype(getattr(x, "dtype", float))
    return number if dtype == np.float64 else dtype.type(number)


def leaky_relu(x: Array, slope: float) -> Array:
    """With the usual slopes, it is the larger of its two lines."""
    if 0 < slope <= 1:
        return np.maximum(x, slope * x)
    return relu(x) - slope * relu(-1.0 * x)


def elu(x: Array, alpha: float) -> Array:
    """eˣ − 1 is 2t/(1 − t) for t = tanh(x/2). That keeps its digits, and is quicker than expm1."""
    y = np.tanh(_at_most(0.5 * x, 0))
    y /= 1 - y
    y *= 2 * alpha
    y += relu(x)
    return y


def _rounded_corner(x: Array) -> Array:
    """How far softplus lies above relu: at most log 2, so it cannot overflow. It is even in x."""
    return log1p(np.exp(-1.0 * np.abs(x)))


def softplus(x: Array) -> Array:
    """log(1 + eˣ)"""
    return relu(x) + _rounded_corner(x)


def logistic_loss(z: Array, target: Array) -> Array:
    """softplus(−z) and softplus(z) share their costly part, and its two weights add up to 1."""
    return target * relu(-z) + (1 - target) * relu(z) + _rounded_corner(z)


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
    size = _at_most(np.abs(1.0 * x), 2 * _FARTHEST)
    u = 6 / (1 - _LEAST_T) / (3 + size)
    u -= (1 + _LEAST_T) / (1 - _LEAST_T)
    highest, *coefficients, lowest = _tail_polynomial(22 if size.dtype == float else 9)
    tail = highest * u
    for coefficient in coefficients:
        tail += coefficient
        tail *= u
    tail += lowest
    size *= size
    size *= -0.5
    tail *= np.exp(size)
    tail -= x > 0
    return np.abs(tail)  # 1 − tail for a positive x, and quicker than np.where
