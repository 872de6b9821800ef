"""Φ, the normal distribution's cumulative function, and GELU, which is x·Φ(x)."""

import functools
import math
from typing import Any

import numpy as np

from autograd.ops.arithmetic import exp
from autograd.ops.op import pointwise

_FARTHEST = 37.0  # beyond this, Φ is 0 or 1 in float64
_START = 3 / (3 + _FARTHEST)


@functools.cache
def _tail_polynomial(degree: int) -> list[float]:
    """numpy has no erf. But Φ(−x)·exp(x²/2) is smooth in t = 3/(3 + x), so we fit it, once."""

    def scaled_tail(us: Any) -> Any:
        xs = 3 / (_START + (us + 1) * (1 - _START) / 2) - 3
        return [math.erfc(x / math.sqrt(2)) / 2 * math.exp(x * x / 2) for x in xs]

    chebyshev = np.polynomial.chebyshev
    return [
        float(c) for c in chebyshev.cheb2poly(chebyshev.chebinterpolate(scaled_tail, degree))[::-1]
    ]


def _normal_cdf(x: Any) -> Any:
    size = np.minimum(np.abs(1.0 * x), 2 * _FARTHEST)
    u = 6 / (1 - _START) / (3 + size) - (1 + _START) / (1 - _START)
    tail, *coefficients = _tail_polynomial(22 if size.dtype == float else 9)
    for coefficient in coefficients:
        tail = tail * u + coefficient
    tail = tail * np.exp(size * size / -2)
    return tail + (x > 0) * (1 - 2 * tail)


def _density(x: Any) -> Any:
    return exp(-(x**2) / 2) / math.sqrt(2 * math.pi)


normal_cdf = pointwise("normal_cdf", _normal_cdf, lambda y, x: _density(x), symbol="Φ")
gelu = pointwise("gelu", lambda x: x * _normal_cdf(x), lambda y, x: normal_cdf(x) + x * _density(x))
