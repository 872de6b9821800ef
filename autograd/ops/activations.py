"""What a neuron does to its weighted sum. Several derivatives need only the result, `y`."""

import math

import numpy as np

from autograd.ops import kernels
from autograd.ops.arithmetic import exp
from autograd.ops.comparisons import where
from autograd.ops.op import Array, pointwise


@np.errstate(over="ignore")  # exp overflows for a very negative x, and 1/∞ = 0 is right
def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-1.0 * x))  # a bare minus would wrap unsigned integers around


sigmoid = pointwise(
    "sigmoid",
    _sigmoid,
    lambda y, x: y * (1 - y),
    scalar=lambda x: 1 / (1 + math.exp(-x)),
    symbol="σ",
)
"""1 / (1 + e⁻ˣ)"""

tanh = pointwise("tanh", np.tanh, lambda y, x: 1 - y**2, scalar=math.tanh)
"""The hyperbolic tangent."""

relu = pointwise(
    "relu",
    kernels.relu,
    lambda y, x: x > 0,  # 0 at the kink
    scalar=lambda x: 0.0 if x <= 0 else x,  # this way round, NaN stays NaN
)
"""max(x, 0)"""

step = pointwise("step", lambda x: np.heaviside(x, 0), lambda y, x: 0)
"""1 where x > 0, and 0 elsewhere."""

logaddexp = pointwise(
    "logaddexp", kernels.logaddexp, lambda y, a, b: sigmoid(a - b), lambda y, a, b: sigmoid(b - a)
)
"""log(eᵃ + eᵇ)"""

softplus = pointwise("softplus", kernels.softplus, lambda y, x: sigmoid(x))
"""log(1 + eˣ)"""

leaky_relu = pointwise(
    "leaky_relu",
    kernels.leaky_relu,
    lambda y, x, slope: where(x > 0, 1, kernels.like(y, slope)),
)
"""x where x > 0, and slope·x elsewhere."""

elu = pointwise(
    "elu",
    kernels.elu,
    lambda y, x, alpha: where(x > 0, 1, y + alpha),
)
"""x where x > 0, and alpha·(eˣ − 1) elsewhere."""


def _density(x: Array) -> Array:
    """The bell curve, which is the derivative of Φ."""
    return exp(-(x**2) / 2) / math.sqrt(2 * math.pi)


normal_cdf = pointwise("normal_cdf", kernels.normal_cdf, lambda y, x: _density(x), symbol="Φ")
"""Φ(x), the chance that a standard normal number is below x."""

# Φ(x) again, read off y = x·Φ(x) by one division. Next to 0 it is ½.
known_cdf = pointwise(
    "known_cdf",
    np.errstate(invalid="ignore")(lambda x, y: where(abs(x) <= 1e-20, 0.5, y / x)),
    lambda cdf, x, y: _density(x),
    lambda cdf, x, y: 0,
    symbol="Φ",
)

gelu = pointwise(
    "gelu", lambda x: x * kernels.normal_cdf(x), lambda y, x: known_cdf(x, y) + x * _density(x)
)
"""x·Φ(x)"""
