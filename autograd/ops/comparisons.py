"""Questions about numbers, which have no gradient, and `where`, which chooses by their answers."""

import operator

import numpy as np

from autograd.ops import kernels
from autograd.ops.op import pointwise, structural

less = pointwise("less", np.less, scalar=operator.lt, symbol="<")
less_equal = pointwise("less_equal", np.less_equal, scalar=operator.le, symbol="≤")
greater = pointwise("greater", np.greater, scalar=operator.gt, symbol=">")
greater_equal = pointwise("greater_equal", np.greater_equal, scalar=operator.ge, symbol="≥")
equal = pointwise("equal", np.equal, scalar=operator.eq, symbol="=")
not_equal = pointwise("not_equal", np.not_equal, scalar=operator.ne, symbol="≠")

isnan = pointwise("isnan", np.isnan)
isinf = pointwise("isinf", np.isinf)
isfinite = pointwise("isfinite", np.isfinite)

logical_and = pointwise("logical_and", np.logical_and, scalar=lambda a, b: bool(a and b))
logical_or = pointwise("logical_or", np.logical_or)
logical_not = pointwise("logical_not", np.logical_not)
bitwise_and = pointwise("bitwise_and", np.bitwise_and, scalar=operator.and_)
bitwise_or = pointwise("bitwise_or", np.bitwise_or, scalar=operator.or_)
invert = pointwise("invert", np.invert, scalar=operator.not_)

argmax = structural("argmax", np.argmax)
argmin = structural("argmin", np.argmin)
argsort = structural("argsort", lambda x, axis: np.argsort(x, axis, kind="stable"))
reduce_any = structural("any", np.any)
reduce_all = structural("all", np.all)

where = pointwise(
    "where",
    kernels.where,
    lambda y, condition, a, b: 0,
    lambda y, condition, a, b: not_equal(condition, 0),
    lambda y, condition, a, b: equal(condition, 0),
    scalar=lambda condition, a, b: a if condition else b,
)
