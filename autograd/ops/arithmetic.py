"""Arithmetic, powers and logarithms. Each rule is a local derivative; `y` is the op's result."""

import math
import operator

import numpy as np

from autograd.ops import kernels
from autograd.ops.comparisons import equal, logical_and, where
from autograd.ops.op import Array, Numbers, Op, pointwise

identity = pointwise("identity", np.positive, lambda y, x: 1, scalar=operator.pos)
negative = pointwise("negative", np.negative, lambda y, x: -1, scalar=operator.neg, symbol="−")

add = pointwise(
    "add", np.add, lambda y, a, b: 1, lambda y, a, b: 1, scalar=operator.add, symbol="+"
)
subtract = pointwise(
    "subtract", np.subtract, lambda y, a, b: 1, lambda y, a, b: -1, scalar=operator.sub, symbol="−"
)
multiply = pointwise(
    "multiply", np.multiply, lambda y, a, b: b, lambda y, a, b: a, scalar=operator.mul, symbol="·"
)
divide = pointwise(
    "divide",
    np.divide,
    lambda y, a, b: 1 / b,
    lambda y, a, b: -y / b,  # −a/b², but b² may underflow where this does not
    scalar=operator.truediv,
    symbol="/",
)
floor_divide = pointwise("floor_divide", np.floor_divide, lambda y, a, b: 0, lambda y, a, b: 0)
mod = pointwise("mod", np.mod, lambda y, a, b: 1, lambda y, a, b: -floor_divide(a, b))

exp = pointwise("exp", np.exp, lambda y, x: y, scalar=math.exp)
exp2 = pointwise("exp2", np.exp2, lambda y, x: y * math.log(2))
expm1 = pointwise("expm1", kernels.expm1, lambda y, x: exp(x))
log = pointwise("log", np.log, lambda y, x: 1 / x, scalar=math.log)
log2 = pointwise("log2", np.log2, lambda y, x: 1 / (x * math.log(2)))
log10 = pointwise("log10", np.log10, lambda y, x: 1 / (x * math.log(10)))
log1p = pointwise("log1p", kernels.log1p, lambda y, x: 1 / (1 + x))

square = pointwise("square", np.square, lambda y, x: 2 * x)
sqrt = pointwise("sqrt", np.sqrt, lambda y, x: 1 / (2 * y), scalar=math.sqrt)
cbrt = pointwise("cbrt", np.cbrt, lambda y, x: 1 / (3 * y**2))
reciprocal = pointwise("reciprocal", np.reciprocal, lambda y, x: -(y**2))


def _power_rule(y: Array, x: Array, n: Numbers) -> Array:
    """n·xⁿ⁻¹, except that x⁰ is flat even at x = 0, where that formula gives 0·∞."""
    if type(n) not in (int, float) or n == 0:  # only a plain exponent can rule that case out
        x = where(logical_and(equal(n, 0), equal(x, 0)), 1, x)
    return n * power(x, n - 1)


power: Op = pointwise(
    "power",
    kernels.power,
    _power_rule,
    lambda y, x, n: y * log(where(equal(x, 0), 1, x)),  # 0ⁿ is flat in n
    # Unlike Python's **, these never go complex. At −∞ only the square root gives NaN, as numpy does.
    scalar=lambda x, n: math.sqrt(x) if n == 0.5 else math.pow(x, n),
    symbol="^",
)
