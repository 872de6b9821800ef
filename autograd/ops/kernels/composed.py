"""Functions that numpy computes one float32 at a time, made from those that it computes eight at a time.

With AVX2, its exp, log, sin, cos and tanh are four to eight times as quick as the functions here. Each
formula is within 4 units in the last place of the rounded exact result, and keeps the sign of a zero.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.lib.introspect import opt_func_info

from autograd.ops.op import Array, Rule

FEWEST_ELEMENTS = 2048
"""On fewer, the calls of a formula take longer than they save."""


@functools.cache
def _has_only_avx2() -> bool:
    """With AVX-512 numpy's own are quick, and on other processors the parts are no quicker."""
    targets = opt_func_info("^exp$", "float32").get("exp", {})
    return any(target["current"] == "X86_V3" for target in targets.values())


def _suits(x: object) -> bool:
    return type(x) is np.ndarray and x.size >= FEWEST_ELEMENTS and x.dtype == np.float32


def _instead_of(ufunc: np.ufunc) -> Callable[[Rule], Rule]:
    """Use a formula where it pays. Wherever it gives inf or NaN, numpy has the last word."""

    def decorate(formula: Rule) -> Rule:
        @functools.wraps(formula)
        def kernel(*xs: Array) -> Array:
            if not (all(map(_suits, xs)) and _has_only_avx2()):
                return ufunc(*xs)
            with np.errstate(all="ignore"):
                y = formula(*xs)
            finite = np.isfinite(y)
            return y if finite.all() else ufunc(*xs, out=y, where=~finite)

        return kernel

    return decorate


@_instead_of(np.expm1)
def expm1(x: Array) -> Array:
    """tanh(x/2) is (eˣ − 1)/(eˣ + 1), and loses no digits next to 0."""
    return np.tanh(x / 2) * (np.exp(x) + 1)


@_instead_of(np.log1p)
def log1p(x: Array) -> Array:
    """log(1 + x), and the slope of log times what that sum lost in rounding."""
    rounded = 1 + x
    lost = x - (rounded - 1)
    return lost / rounded - (0 - np.log(rounded))  # adding log(1) would turn −0 into 0


@_instead_of(np.logaddexp)
def logaddexp(a: Array, b: Array) -> Array:
    """numpy's own formula. As there, a result next to 0 is only as exact as one of 1."""
    return np.maximum(a, b) + log1p(np.exp(-np.abs(a - b)))


@_instead_of(np.arctanh)
def arctanh(x: Array) -> Array:
    """The two logs have opposite signs, so no digits cancel."""
    return (log1p(x) - log1p(-x)) / 2


@_instead_of(np.tan)
def tan(x: Array) -> Array:
    return np.sin(x) / np.cos(x)


@_instead_of(np.arctan)
def arctan(x: Array) -> Array:
    """Shafer's estimate, less its error e. tan(e) is known, and so small that it is e."""
    x = x.clip(-1e9, 1e9)  # beyond this the angle is ±π/2, and x² might overflow
    angle = math.pi**2 * x / (4 + np.sqrt(34 + np.square(2 * math.pi * x)))
    sin, cos = np.sin(angle), np.cos(angle)
    return angle - (sin - x * cos) / (cos + x * sin)


@_instead_of(np.arcsin)
def arcsin(x: Array) -> Array:
    return arctan(x / np.sqrt((1 - x) * (1 + x)))


@_instead_of(np.arctan2)
def arctan2(a: Array, b: Array) -> Array:
    """The angle of the slope, and half a turn more if the point lies on the left."""
    return arctan(a / b) + np.copysign(math.pi, a) * np.signbit(b)


@_instead_of(np.hypot)
def hypot(a: Array, b: Array) -> Array:
    """numpy is quick at the length of a complex number."""
    return np.abs(a + 1j * b)
