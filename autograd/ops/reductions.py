"""Ops that combine the elements along some axes. (The plain sum lives beside broadcasting.)"""

import numpy as np

from autograd.ops import kernels
from autograd.ops.comparisons import equal, where
from autograd.ops.indexing import index, scatter
from autograd.ops.kernels.axes import Shape, along, count
from autograd.ops.op import Array, Op, structural
from autograd.ops.shapes import astype, reduce_sum, spread, with_axes

reduce_mean = structural(
    "mean",
    kernels.mean,
    lambda delta, y, x, axis, keepdims: spread(delta / count(x, axis), x.shape, axis),
)


def _to_the_winners(delta: Array, y: Array, x: Array, axis: Shape, keepdims: bool) -> Array:
    """Only the largest (or smallest) element mattered. If several tie, they share the delta."""
    won = astype(equal(x, with_axes(y, x.shape, axis)), dtype=x.dtype)
    return with_axes(delta, x.shape, axis) * won / reduce_sum(won, axis=axis, keepdims=True)


reduce_max = structural("max", np.maximum.reduce, _to_the_winners)
reduce_min = structural("min", np.minimum.reduce, _to_the_winners)


def _norm_rule(delta: Array, y: Array, x: Array, axis: Shape, keepdims: bool) -> Array:
    """∂‖x‖/∂x = x / ‖x‖."""
    length = with_axes(where(equal(y, 0), 1, y), x.shape, axis)  # 0 at the kink
    return with_axes(delta, x.shape, axis) * (x / length)


norm = structural(
    "norm",
    lambda x, axis, keepdims: np.sqrt(kernels.total(np.square(1.0 * x), axis, keepdims)),
    _norm_rule,
)


# The rest work along one axis, which is a non-negative integer.


def _reverse(x: Array, axis: int) -> Array:
    return index(x, key=along(axis, slice(None, None, -1)))


def _delay(x: Array, axis: int, by: int) -> Array:
    """Move everything `by` places further along the axis. Zeros come in."""
    kept = index(x, key=along(axis, slice(None, -by)))
    return scatter(kept, key=along(axis, slice(by, None)), shape=x.shape)


def _product_before(x: Array, axis: int) -> Array:
    """For each element, the product of those before it."""
    first = np.zeros(x.shape, x.dtype)
    first[along(axis, slice(1))] = 1
    return cumprod(_delay(x, axis, 1) + first, axis=axis)


def _product_of_the_others(delta: Array, y: Array, x: Array, axis: int) -> Array:
    # Not y / x, which fails wherever x holds a zero.
    after = _reverse(_product_before(_reverse(x, axis), axis), axis)
    return with_axes(delta, x.shape, (axis,)) * _product_before(x, axis) * after


def _cumprod_rule(delta: Array, y: Array, x: Array, axis: int) -> Array:
    # Element i needs sᵢ = δᵢ + xᵢ₊₁·sᵢ₊₁. Each round doubles how many terms of that are in.
    total, factor = _reverse(delta, axis), _delay(_reverse(x, axis), axis, 1)
    reach = 1
    while reach < x.shape[axis]:
        total = total + factor * _delay(total, axis, reach)
        factor = factor * _delay(factor, axis, reach)
        reach *= 2
    return _product_before(x, axis) * _reverse(total, axis)


cumsum: Op = structural(
    "cumsum",
    kernels.cumsum,
    lambda delta, y, x, axis: _reverse(cumsum(_reverse(delta, axis), axis=axis), axis),
)
cumprod: Op = structural("cumprod", np.cumprod, _cumprod_rule)
reduce_prod = structural("prod", np.prod, _product_of_the_others)
