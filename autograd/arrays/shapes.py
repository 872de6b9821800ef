"""numpy's functions that reshape, join and split. None needs a derivative of its own."""

import itertools
import operator
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from autograd import ops
from autograd.arrays.arguments import Axis, all_axes, as_operand, flat_or_along
from autograd.ops import Array, Rule, Shape

_NO_BYTES = np.dtype([])


def as_shape(shape: int | Iterable[int]) -> Shape:
    return tuple(map(operator.index, shape if np.iterable(shape) else [shape]))


def reshape(a: Array, shape: int | Iterable[int]) -> Array:
    return ops.reshape(a, shape=as_shape(shape))


def ravel(a: Array) -> Array:
    return reshape(as_operand(a), -1)


def broadcast_to(array: Array, shape: int | Iterable[int]) -> Array:
    return ops.broadcast_to(array, shape=as_shape(shape))


def astype(x: Array, dtype: DTypeLike) -> Array:
    return ops.astype(x, dtype=np.dtype(dtype))


def _shaped_by(function: Rule, a: Array, *args: object) -> Array:
    """Reshape `a` as numpy's function reshapes an array like it that takes no memory."""
    a = as_operand(a)
    shape = function(np.empty(a.shape, _NO_BYTES), *args).shape
    return a if shape == a.shape else reshape(a, shape)


def squeeze(a: Array, axis: Axis = None) -> Array:
    return _shaped_by(np.squeeze, a, axis)


def expand_dims(a: Array, axis: int | Shape) -> Array:
    return _shaped_by(np.expand_dims, a, axis)


def _at_least(function: Rule) -> Rule:
    def at_least(*arrays: Array) -> Array | tuple[Array, ...]:
        shaped = tuple(_shaped_by(function, a) for a in arrays)
        return shaped[0] if len(shaped) == 1 else shaped

    return at_least


atleast_1d = _at_least(np.atleast_1d)
atleast_2d = _at_least(np.atleast_2d)
atleast_3d = _at_least(np.atleast_3d)


def transpose(a: Array, axes: Sequence[int] | None = None) -> Array:
    order = tuple(reversed(range(a.ndim))) if axes is None else all_axes(a, as_shape(axes))
    return ops.transpose(a, axes=order)


def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    (first,), (second,) = all_axes(a, (axis1,)), all_axes(a, (axis2,))
    return transpose(a, [{first: second, second: first}.get(i, i) for i in range(a.ndim)])


def matrix_transpose(x: Array) -> Array:
    return swapaxes(x, -2, -1)


def moveaxis(a: Array, source: int | Shape, destination: int | Shape) -> Array:
    # Axis i of this empty array has length i, so its new shape spells the new order.
    return transpose(a, np.moveaxis(np.empty(range(a.ndim)), source, destination).shape)


def concatenate(arrays: Iterable[Array], axis: int | None = 0) -> Array:
    parts = [ravel(a) if axis is None else as_operand(a) for a in arrays]
    if len({part.ndim for part in parts}) > 1 or parts[0].ndim == 0:
        shapes = ", ".join(str(shape) for shape in dict.fromkeys(part.shape for part in parts))
        raise ValueError(
            f"Cannot concatenate shapes {shapes}: all need the same number of axes, at least one. "
            "To join single numbers, write np.stack(...)."
        )
    (axis,) = all_axes(parts[0], axis or 0)
    starts = (0, *itertools.accumulate(part.shape[axis] for part in parts))
    return ops.concatenate(*parts, axis=axis, starts=starts)


def stack(arrays: Iterable[Array], axis: int = 0) -> Array:
    return concatenate([expand_dims(a, axis) for a in arrays], axis)


def hstack(tup: Iterable[Array]) -> Array:
    parts = [atleast_1d(a) for a in tup]
    return concatenate(parts, 0 if parts[0].ndim == 1 else 1)


def vstack(tup: Iterable[Array]) -> Array:
    return concatenate(map(atleast_2d, tup), 0)


def dstack(tup: Iterable[Array]) -> Array:
    return concatenate(map(atleast_3d, tup), 2)


def column_stack(tup: Iterable[Array]) -> Array:
    return concatenate([reshape(a, (-1, 1)) if a.ndim < 2 else a for a in map(as_operand, tup)], 1)


def _splitting(function: Rule) -> Rule:
    def split(ary: Array, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
        (axis,) = all_axes(ary, (axis,))
        runs = function(np.arange(ary.shape[axis]), indices_or_sections)
        cuts = [slice(int(run[0]), int(run[-1]) + 1) if len(run) else slice(0) for run in runs]
        return [ary[ops.along(axis, cut)] for cut in cuts]

    return split


split, array_split = _splitting(np.split), _splitting(np.array_split)


def _split_along(axis_of: Callable[[Array], int]) -> Rule:
    return lambda ary, indices_or_sections: split(ary, indices_or_sections, axis_of(ary))


vsplit, dsplit = _split_along(lambda a: 0), _split_along(lambda a: 2)
hsplit = _split_along(lambda a: 0 if a.ndim == 1 else 1)


def unstack(x: Array, *, axis: int = 0) -> tuple[Array, ...]:
    x, axis = flat_or_along(x, axis)
    return tuple(x[ops.along(axis, i)] for i in range(x.shape[axis]))
