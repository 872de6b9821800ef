"""Ops that combine the elements along some axes. (The plain sum lives beside broadcasting.)"""

import math
from typing import Any

import numpy as np

from autograd.ops.comparisons import equal, where
from autograd.ops.indexing import along, index, scatter
from autograd.ops.op import Op, structural
from autograd.ops.shapes import Shape, astype, reduce_sum, spread, with_axes


def count(x: Any, axis: Shape) -> int:
    """How many elements of `x` go into each result."""
    return math.prod(map(x.shape.__getitem__, axis))


def _mean(x: Any, axis: Shape, keepdims: bool) -> Any:
    if x.dtype.char in "fd":  # the same answer as numpy's mean, in a third of the time
        return reduce_sum(x, axis=axis, keepdims=keepdims) / count(x, axis)
    return x.mean(axis, keepdims=keepdims)


reduce_mean = structural(
    "mean", _mean, lambda delta, y, x, axis, keepdims: spread(delta / count(x, axis), x.shape, axis)
)


def _to_the_winners(delta: Any, y: Any, x: Any, axis: Shape, keepdims: bool) -> Any:
    """Only the largest (or smallest) element mattered. If several tie, they share the delta."""
    won = astype(equal(x, with_axes(y, x.shape, axis)), dtype=x.dtype)
    return with_axes(delta, x.shape, axis) * won / reduce_sum(won, axis=axis, keepdims=True)


reduce_max = structural("max", np.maximum.reduce, _to_the_winners)
reduce_min = structural("min", np.minimum.reduce, _to_the_winners)


def _norm_rule(delta: Any, y: Any, x: Any, axis: Shape, keepdims: bool) -> Any:
    length = with_axes(where(equal(y, 0), 1, y), x.shape, axis)  # 0 at the kink
    return with_axes(delta, x.shape, axis) * (x / length)


norm = structural(
    "norm",
    lambda x, axis, keepdims: np.sqrt(np.square(1.0 * x).sum(axis, keepdims=keepdims)),
    _norm_rule,
)


# The rest work along one axis, which is a non-negative integer.


def _reverse(x: Any, axis: int) -> Any:
    return index(x, key=along(axis, slice(None, None, -1)))


def _delay(x: Any, axis: int, by: int) -> Any:
    """Move everything `by` places further along the axis. Zeros come in."""
    kept = index(x, key=along(axis, slice(None, -by)))
    return scatter(kept, key=along(axis, slice(by, None)), shape=x.shape)


def _product_before(x: Any, axis: int) -> Any:
    """For each element, the product of those before it."""
    first = np.zeros(x.shape, x.dtype)
    first[along(axis, slice(1))] = 1
    return cumprod(_delay(x, axis, 1) + first, axis=axis)


def _product_of_the_others(delta: Any, y: Any, x: Any, axis: int) -> Any:
    # Not y / x, which fails wherever x holds a zero.
    after = _reverse(_product_before(_reverse(x, axis), axis), axis)
    return with_axes(delta, x.shape, (axis,)) * _product_before(x, axis) * after


def _cumprod_rule(delta: Any, y: Any, x: Any, axis: int) -> Any:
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
    np.cumsum,
    lambda delta, y, x, axis: _reverse(cumsum(_reverse(delta, axis), axis=axis), axis),
)
cumprod: Op = structural("cumprod", np.cumprod, _cumprod_rule)
reduce_prod = structural("prod", np.prod, _product_of_the_others)
