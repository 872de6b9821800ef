"""Circular and hyperbolic functions. (tanh lives with the activations.)"""

import math

import numpy as np

from autograd.ops import kernels
from autograd.ops.arithmetic import sqrt
from autograd.ops.comparisons import equal, where
from autograd.ops.op import Array, Op, pointwise

sin: Op = pointwise("sin", np.sin, lambda y, x: cos(x), scalar=math.sin)
cos: Op = pointwise("cos", np.cos, lambda y, x: -sin(x), scalar=math.cos)
tan = pointwise("tan", kernels.tan, lambda y, x: 1 + y**2)
sinh: Op = pointwise("sinh", np.sinh, lambda y, x: cosh(x))
cosh: Op = pointwise("cosh", np.cosh, lambda y, x: sinh(x))

hypot = pointwise(
    "hypot",
    kernels.hypot,
    lambda y, a, b: a / where(equal(y, 0), 1, y),  # 0 at the kink
    lambda y, a, b: b / where(equal(y, 0), 1, y),
)

# (1 − x)(1 + x) keeps digits that 1 − x² loses next to 1, and hypot cannot overflow as x² can.
arcsin = pointwise("arcsin", kernels.arcsin, lambda y, x: 1 / sqrt((1 - x) * (1 + x)))
arccos = pointwise("arccos", np.arccos, lambda y, x: -1 / sqrt((1 - x) * (1 + x)))
arctan = pointwise("arctan", kernels.arctan, lambda y, x: 1 / (1 + x**2))
arcsinh = pointwise("arcsinh", np.arcsinh, lambda y, x: 1 / hypot(x, 1))
arccosh = pointwise("arccosh", np.arccosh, lambda y, x: 1 / (sqrt(x - 1) * sqrt(x + 1)))
arctanh = pointwise("arctanh", kernels.arctanh, lambda y, x: 1 / ((1 - x) * (1 + x)))


def _over_square(x: Array, length: Array) -> Array:
    return x / length / length  # length² might overflow


arctan2 = pointwise(
    "arctan2",
    kernels.arctan2,
    lambda y, a, b: _over_square(b, hypot(a, b)),
    lambda y, a, b: _over_square(-a, hypot(a, b)),
)
