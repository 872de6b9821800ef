"""Ops that change an array's shape or type. The delta goes back the way that the numbers came.

Summing and broadcasting undo each other: what was copied on the way forward is added up on the way
back, and what was added up is copied. Here `axis` is always a tuple of non-negative axes.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.ops.op import Op, Rule, structural

Shape = tuple[int, ...]
_add_up: Rule = np.add.reduce

astype: Op = structural(
    "astype",
    lambda x, dtype: x.astype(dtype),
    lambda delta, y, x, dtype: astype(delta, dtype=x.dtype),
)
reshape: Op = structural(
    "reshape",
    lambda x, shape: x.reshape(shape),
    lambda delta, y, x, shape: reshape(delta, shape=x.shape),
)
transpose: Op = structural(
    "transpose",
    lambda x, axes: x.transpose(axes),
    lambda delta, y, x, axes: transpose(delta, axes=tuple(map(axes.index, range(len(axes))))),
)


def _broadcast_to(x: Any, shape: Shape) -> Any:
    # For a small result, filling an array takes a tenth of the time of making a view.
    if x.ndim == 0 and math.prod(shape) <= 1024:
        filled = np.empty(shape, x.dtype)
        filled[...] = x
        return filled
    return np.broadcast_to(x, shape)


def is_long_sum(x: Any, axis: Shape) -> bool:
    """Whether a running sum along `axis` would lose digits in the dtype of `x`."""
    return x.dtype.char in "ef" and math.prod(x.shape[i] for i in axis) > 4096


def _total(x: Any, axis: Shape, keepdims: bool) -> Any:
    if x.size > 4096 and is_long_sum(x, axis):
        in_a_row = 1
        for i in np.argsort(np.abs(x.strides)):
            if i in axis and abs(x.strides[i]) == in_a_row * x.itemsize:
                in_a_row *= x.shape[i]
        if math.prod(x.shape[i] for i in axis) > 4096 * in_a_row:
            return _add_up(x, axis, np.float64, keepdims=keepdims).astype(x.dtype)
    return _add_up(x, axis, keepdims=keepdims)


broadcast_to: Op = structural(
    "broadcast_to", _broadcast_to, lambda delta, y, x, shape: unbroadcast(delta, x.shape)
)
reduce_sum: Op = structural(
    "sum",
    _total,
    lambda delta, y, x, axis, keepdims: spread(delta, x.shape, axis),
)


def with_axes(reduced: Any, shape: Shape, axis: Shape) -> Any:
    """Give back, with length 1, the axes that a reduction took from an array of `shape`."""
    if reduced.ndim in (0, len(shape)):  # it lines up already
        return reduced
    return reshape(reduced, shape=tuple(1 if i in axis else n for i, n in enumerate(shape)))


def spread(delta: Any, shape: Shape, axis: Shape) -> Any:
    """Copy the delta of a reduction to every element that went into it."""
    return broadcast_to(with_axes(delta, shape, axis), shape=shape)


def copied_axes(broadcast: Sequence[int], original: Sequence[int]) -> Shape:
    """The axes along which an array of shape `original` was copied to reach `broadcast`."""
    added = len(broadcast) - len(original)
    stretched = [i for i, n in enumerate(original, added) if n != broadcast[i]]
    return (*range(added), *stretched)


def unbroadcast(delta: Any, shape: Shape) -> Any:
    """Add up the deltas of all the copies that broadcasting made of an array of `shape`."""
    if delta.shape == shape:
        return delta
    axis = copied_axes(delta.shape, shape)
    total = reduce_sum(delta, axis=axis, keepdims=delta.ndim == len(shape))
    return total if total.shape == shape else reshape(total, shape=shape)
