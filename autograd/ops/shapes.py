"""Ops that change an array's shape or type. The delta goes back the way that the numbers came.

Summing and broadcasting undo each other: what was copied on the way forward is added up on the way
back, and what was added up is copied. Here `axis` is always a tuple of non-negative axes.
"""

from autograd.ops import kernels
from autograd.ops.kernels.axes import Shape
from autograd.ops.op import Array, Op, structural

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


broadcast_to: Op = structural(
    "broadcast_to", kernels.broadcast_to, lambda delta, y, x, shape: unbroadcast(delta, x.shape)
)
reduce_sum: Op = structural(
    "sum",
    kernels.total,
    lambda delta, y, x, axis, keepdims: spread(delta, x.shape, axis),
)


def with_axes(reduced: Array, shape: Shape, axis: Shape) -> Array:
    """Give back, with length 1, the axes that a reduction took from an array of `shape`."""
    if reduced.ndim in (0, len(shape)):  # it lines up already
        return reduced
    return reshape(reduced, shape=tuple(1 if i in axis else n for i, n in enumerate(shape)))


def spread(delta: Array, shape: Shape, axis: Shape) -> Array:
    """Copy the delta of a reduction to every element that went into it."""
    return broadcast_to(with_axes(delta, shape, axis), shape=shape)


def copied_axes(broadcast: Shape, original: Shape) -> Shape:
    """The axes along which an array of shape `original` was copied to reach `broadcast`."""
    added = len(broadcast) - len(original)
    stretched = [i for i, n in enumerate(original, added) if n != broadcast[i]]
    return (*range(added), *stretched)


def unbroadcast(delta: Array, shape: Shape) -> Array:
    """Add up the deltas of all the copies that broadcasting made of an array of `shape`."""
    if delta.shape == shape:
        return delta
    axis = copied_axes(delta.shape, shape)
    total = reduce_sum(delta, axis=axis, keepdims=delta.ndim == len(shape))
    return total if total.shape == shape else reshape(total, shape=shape)
