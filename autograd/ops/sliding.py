"""The sliding windows of convolution and pooling. Cutting them out and adding them back undo each other.

Images are (batch, channel, row, column), and their windows are
(channel, row in the window, column in the window, row, column, batch). With the batch last, each
copy moves long runs of numbers, and a convolution is a single matrix product.
"""

from typing import Any

import numpy as np

from autograd.ops.comparisons import equal
from autograd.ops.indexing import along
from autograd.ops.op import Op, structural
from autograd.ops.shapes import Shape, with_axes

Pair = tuple[int, int]


def _through_windows(padded: Any, size: Shape, stride: Pair) -> Any:
    """A view of padded images, batch last, in which each window has its own pixels."""
    (channels, *sides, batch), (channel, row, column, sample) = padded.shape, padded.strides
    counts = [(n - k) // s + 1 for n, k, s in zip(sides, size, stride, strict=True)]
    strides = (channel, row, column, row * stride[0], column * stride[1], sample)
    return np.ndarray((channels, *size, *counts, batch), padded.dtype, padded, strides=strides)


def _inside(shape: Shape, padding: Pair) -> tuple[Shape, tuple[slice, ...]]:
    """The shape of the padded images, batch last, and where the images lie in it."""
    (batch, channels, height, width), (top, left) = shape, padding
    padded = (channels, height + 2 * top, width + 2 * left, batch)
    return padded, (slice(None), slice(top, top + height), slice(left, left + width))


def _windows(x: Any, size: Pair, stride: Pair, padding: Pair, fill: float) -> Any:
    shape, inside = _inside(x.shape, padding)
    if any(padding):
        padded = np.full(shape, fill, x.dtype)
        padded[inside] = x.transpose(1, 2, 3, 0)
    else:
        padded = np.ascontiguousarray(x.transpose(1, 2, 3, 0))
    return _through_windows(padded, size, stride).copy()


def _overlap_add(x: Any, shape: Shape, stride: Pair, padding: Pair) -> Any:
    padded_shape, inside = _inside(shape, padding)
    padded = np.zeros(padded_shape, x.dtype)
    pixels, size = _through_windows(padded, x.shape[1:3], stride), x.shape[1:3]
    if size[0] <= stride[0] and size[1] <= stride[1]:  # no two windows share a pixel
        pixels[...] = x
    else:
        for i, j in np.ndindex(size):
            pixels[:, i, j] += x[:, i, j]
    return padded[inside].transpose(3, 0, 1, 2)


windows: Op = structural(
    "windows",
    _windows,
    lambda delta, y, x, size, stride, padding, fill: overlap_add(
        delta, shape=x.shape, stride=stride, padding=padding
    ),
)
overlap_add: Op = structural(
    "overlap_add",
    _overlap_add,
    lambda delta, y, x, shape, stride, padding: windows(
        delta, size=x.shape[1:3], stride=stride, padding=padding, fill=0
    ),
)


def _first_true(mask: Any, axis: int) -> Any:
    first, taken = np.empty_like(mask), False
    for place in (along(axis, i) for i in range(mask.shape[axis])):
        first[place] = mask[place] > taken
        taken = taken | mask[place]
    return first


first_true = structural("first_true", _first_true)


def _to_the_first_winner(delta: Any, y: Any, x: Any, axis: int) -> Any:
    won = first_true(equal(x, with_axes(y, x.shape, (axis,))), axis=axis)
    return with_axes(delta, x.shape, (axis,)) * won


# The maximum that pooling takes: in a tie, the first element gets the whole delta.
first_max = structural("first_max", np.maximum.reduce, _to_the_first_winner)
