"""Ops that combine the elements along some axes. (The plain sum lives beside broadcasting.)"""

import numpy as np

from autograd.ops import kernels
from autograd.ops.comparisons import equal, where
from autograd.ops.indexing import concatenate, index
from autograd.ops.kernels.axes import Shape, along, count
from autograd.ops.op import Array, Op, structural
from autograd.ops.shapes import astype, reduce_sum, reshape, spread, with_axes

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


def _part(x: Array, axis: int, part: slice) -> Array:
    return index(x, key=along(axis, part))


def _padded(x: Array, axis: int, fill: float, at_start: bool = False) -> Array:
    """With one more element along the axis."""
    extra = np.full((*x.shape[:axis], 1, *x.shape[axis + 1 :]), fill, x.dtype)
    a, b = (extra, x) if at_start else (x, extra)
    return concatenate(a, b, axis=axis, starts=(0, a.shape[axis], x.shape[axis] + 1))


# The rules for products pair each element with its neighbour, and solve the same problem for half
# as many. So they need no loop over the elements, and no division, which would fail at a zero.


def _pairs(x: Array, axis: int, fill: float) -> tuple[Array, Array]:
    """The first and the second of each pair. One that is left over is paired with `fill`."""
    whole = _padded(x, axis, fill) if x.shape[axis] % 2 else x
    return _part(whole, axis, slice(0, None, 2)), _part(whole, axis, slice(1, None, 2))


def _unpaired(first: Array, second: Array, axis: int, shape: Shape) -> Array:
    """Each pair side by side again, in an array of `shape`."""
    before, half, after = shape[:axis], first.shape[axis], shape[axis + 1 :]
    sides = (reshape(each, shape=(*before, half, 1, *after)) for each in (first, second))
    pairs = concatenate(*sides, axis=axis + 1, starts=(0, 1, 2))
    return _part(reshape(pairs, shape=(*before, 2 * half, *after)), axis, slice(shape[axis]))


def _product_of_the_others(delta: Array, y: Array, x: Array, axis: int) -> Array:
    """Each element receives what its pair does, times its neighbour."""
    if x.shape[axis] <= 1:
        return spread(delta, x.shape, (axis,))
    first, second = _pairs(x, axis, fill=1)
    to_pairs = _product_of_the_others(delta, y, first * second, axis)
    return _unpaired(to_pairs * second, to_pairs * first, axis, x.shape)


def _following(x: Array, axis: int) -> Array:
    """For each element, the next one. After the last comes 0."""
    return _part(_padded(x, axis, 0), axis, slice(1, None))


def _carried_back(delta: Array, factor: Array, axis: int) -> Array:
    """The sums sᵢ = δᵢ + factorᵢ·sᵢ₊₁."""
    if delta.shape[axis] <= 1:
        return delta
    (delta_1, delta_2), (factor_1, factor_2) = _pairs(delta, axis, 0), _pairs(factor, axis, 0)
    first = _carried_back(delta_1 + factor_1 * delta_2, factor_1 * factor_2, axis)
    return _unpaired(first, delta_2 + factor_2 * _following(first, axis), axis, delta.shape)


def _cumprod_rule(delta: Array, y: Array, x: Array, axis: int) -> Array:
    """The product before each element, times the deltas of all the products that hold it."""
    before = _part(_padded(y, axis, 1, at_start=True), axis, slice(-1))
    return before * _carried_back(delta, _following(x, axis), axis)


cumsum: Op = structural(
    "cumsum",
    kernels.cumsum,
    lambda delta, y, x, axis: _reverse(cumsum(_reverse(delta, axis), axis=axis), axis),
)
cumprod: Op = structural("cumprod", np.cumprod, _cumprod_rule)
reduce_prod = structural("prod", np.prod, _product_of_the_others)
