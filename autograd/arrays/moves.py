"""numpy's functions that only move elements about.

numpy moves an array of positions instead, and one `index` fetches the elements from there. So the
derivative of all of them is the derivative of indexing.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.arrays.arguments import Axis, all_axes, as_operand, flat_or_along
from autograd.arrays.shapes import as_shape, broadcast_to, concatenate, ravel, reshape
from autograd.ops import Array
from autograd.ops.kernels.axes import along


def _moved(function: ops.Rule, a: Array, *args: object) -> Array:
    a = as_operand(a)
    return ravel(a)[function(np.arange(a.size).reshape(a.shape), *args)]


def flip(m: Array, axis: Axis = None) -> Array:
    axes = all_axes(m, axis)
    return m[tuple(slice(None, None, -1 if i in axes else 1) for i in range(m.ndim))]


def fliplr(m: Array) -> Array:
    return flip(m, (1,))


def flipud(m: Array) -> Array:
    return flip(m, (0,))


def roll(a: Array, shift: int | ops.Shape, axis: Axis = None) -> Array:
    if isinstance(shift, int) and isinstance(axis, int) and a.ndim and a.size:
        (axis,) = all_axes(a, axis)
        cut = -shift % a.shape[axis]  # two slices are quicker than fetching each element
        return concatenate([a[along(axis, slice(cut, None))], a[along(axis, slice(cut))]], axis)
    return _moved(np.roll, a, shift, axis)


def tile(A: Array, reps: int | ops.Shape) -> Array:
    """Broadcasting makes the copies, along a new axis before each of the array's own."""
    A, counts = as_operand(A), as_shape(reps)
    sides = (1,) * (len(counts) - A.ndim) + A.shape
    pairs = list(zip((1,) * (A.ndim - len(counts)) + counts, sides, strict=True))
    single = reshape(A, [n for side in sides for n in (1, side)])
    copies = broadcast_to(single, [n for pair in pairs for n in pair])
    return np.copy(reshape(copies, [count * side for count, side in pairs]))  # and not a view


def repeat(a: Array, repeats: ArrayLike, axis: int | None = None) -> Array:
    return _moved(np.repeat, a, repeats, axis)


def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return _moved(np.diagonal, a, offset, axis1, axis2)


def diag(v: Array, k: int = 0) -> Array:
    if v.ndim != 1:
        return _moved(np.diag, v, k)
    steps, side = np.arange(len(v)), len(v) + abs(k)
    return ops.scatter(v, key=(steps + max(-k, 0), steps + max(k, 0)), shape=(side, side))


def _lower(m: Array, k: int) -> Array:
    rows = m.shape[-2] if m.ndim > 1 else m.shape[-1]
    return np.tri(rows, m.shape[-1], k, dtype=bool)


def tril(m: Array, k: int = 0) -> Array:
    return ops.where(_lower(m, k), m, np.zeros((), m.dtype))


def triu(m: Array, k: int = 0) -> Array:
    return ops.where(~_lower(m, k - 1), m, np.zeros((), m.dtype))


def pad(
    array: Array,
    pad_width: int | Sequence[int] | Sequence[ops.Pair],
    mode: str = "constant",
    *,
    constant_values: ArrayLike | None = None,
) -> Array:
    if mode in ("edge", "reflect", "symmetric", "wrap") and constant_values is None:
        return _moved(np.pad, array, pad_width, mode)
    if mode != "constant":
        raise ValueError(
            f"np.pad cannot differentiate mode={mode!r} with these arguments. Use 'constant' "
            "(which alone takes constant_values), 'edge', 'reflect', 'symmetric' or 'wrap'."
        )
    inside = np.pad(np.ones(array.shape, bool), pad_width)
    padded = ops.scatter(ravel(array), key=(inside,), shape=inside.shape)
    if constant_values is None:
        return padded
    zeros = np.zeros(array.shape, array.dtype)
    return padded + np.pad(zeros, pad_width, constant_values=np.asarray(constant_values))


def take(a: Array, indices: Array, axis: int | None = None) -> Array:
    a, axis = flat_or_along(a, axis)
    indices = as_operand(indices)
    return a[ops.along(axis, indices.astype(int) if indices.dtype == bool else indices)]


def take_along_axis(arr: Array, indices: Array, axis: int | None = -1) -> Array:
    arr, axis = flat_or_along(arr, axis)
    if indices.ndim != arr.ndim:
        raise ValueError(f"Indices of shape {indices.shape} need as many axes as {arr.shape}.")
    key: list[Array] = list(np.indices(arr.shape, sparse=True))
    key[axis] = indices
    return arr[tuple(key)]


def argsort(a: Array, axis: int | None = -1) -> Array:
    return ops.argsort(a, axis=axis)


def sort(a: Array, axis: int | None = -1) -> Array:
    return take_along_axis(a, argsort(a, axis), axis)
