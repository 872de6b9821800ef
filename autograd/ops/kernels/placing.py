"""Kernels that copy numbers to other places: broadcasting, scattering and sliding windows.

Windows have the batch as their last axis. Then each copy moves long runs of numbers.
"""

import math

import numpy as np

from autograd.ops.kernels.axes import Key, Pair, Shape, along
from autograd.ops.op import Array


def broadcast_to(x: Array, shape: Shape) -> Array:
    """np.broadcast_to. Filling a small array takes a tenth of the time of making a view."""
    if x.ndim == 0 and math.prod(shape) <= 1024:
        filled = np.empty(shape, x.dtype)
        filled[...] = x
        return filled
    return np.broadcast_to(x, shape)


def scatter_all(*xs: Array, key: Key, starts: Shape, shape: Shape) -> Array:
    """Zeros of `shape`, with each of `xs` added at its own part of `key`."""
    total = np.zeros(shape, xs[0].dtype)
    for i, x in enumerate(xs):
        place = key[starts[i] : starts[i + 1]]
        if not any(isinstance(part, np.ndarray) and part.dtype != bool for part in place):
            total[place] += x  # the quickest, but wrong if an element can be picked twice
        elif len(place) == 1 and math.prod(shape[1:]) >= 256:  # long rows, such as an Embedding's
            _add_rows(total, place[0].ravel(), x.reshape(-1, *shape[1:]))
        elif x.size > max(total.size / 8, 256):  # np.add.at is much quicker on flat arrays
            positions = np.arange(total.size).reshape(total.shape)[place]
            np.add.at(total.ravel(), positions.ravel(), x.ravel())
        else:
            np.add.at(total, place, x)
    return total


def _add_rows(total: Array, rows: Array, x: Array) -> None:
    """total[rows] += x. One step of Python does all the rows that are picked equally often."""
    rows = np.arange(len(total))[rows]  # −1 and the last are the same row
    order = rows.argsort(kind="stable")
    distinct, starts, counts = np.unique(rows[order], return_index=True, return_counts=True)
    for count in set(counts.tolist()):
        alike = counts == count
        picks = order[starts[alike, None] + np.arange(count)]
        total[distinct[alike]] += x[picks].sum(1)


def _through_windows(padded: Array, size: Shape, stride: Pair) -> Array:
    """A view of padded images, batch last, in which each window has its own pixels."""
    (channels, *sides, batch), (channel, row, column, sample) = padded.shape, padded.strides
    counts = [(n - k) // s + 1 for n, k, s in zip(sides, size, stride, strict=True)]
    strides = (channel, row, column, row * stride[0], column * stride[1], sample)
    return np.ndarray((channels, *size, *counts, batch), padded.dtype, padded, strides=strides)


def _inside(shape: Shape, padding: Pair) -> tuple[Shape, Key]:
    """The shape of the padded images, batch last, and where the images lie in it."""
    (batch, channels, height, width), (top, left) = shape, padding
    padded = (channels, height + 2 * top, width + 2 * left, batch)
    return padded, (slice(None), slice(top, top + height), slice(left, left + width))


def windows(x: Array, size: Pair, stride: Pair, padding: Pair, fill: float) -> Array:
    """Every window of the images, cut out by one copy of a view."""
    shape, inside = _inside(x.shape, padding)
    if any(padding):
        padded = np.full(shape, fill, x.dtype)
        padded[inside] = x.transpose(1, 2, 3, 0)
    else:
        padded = np.ascontiguousarray(x.transpose(1, 2, 3, 0))
    return _through_windows(padded, size, stride).copy()


def overlap_add(x: Array, shape: Shape, stride: Pair, padding: Pair) -> Array:
    """Images of `shape`, with each window added where it was cut out."""
    padded_shape, inside = _inside(shape, padding)
    padded = np.zeros(padded_shape, x.dtype)
    pixels, size = _through_windows(padded, x.shape[1:3], stride), x.shape[1:3]
    if size[0] <= stride[0] and size[1] <= stride[1]:  # no two windows share a pixel
        pixels[...] = x
    else:
        with np.errstate():  # which puts the size back
            # numpy copies runs that are shorter than its buffer, and that doubles the time.
            np.setbufsize(512)
            for i, j in np.ndindex(size):
                pixel = pixels[:, i, j]
                pixel += x[:, i, j]
    return padded[inside].transpose(3, 0, 1, 2)


def first_true(mask: Array, axis: int) -> Array:
    """Only the first True along `axis` stays. The axis is a window, so the loop is short."""
    first = np.empty_like(mask)
    taken = np.zeros_like(mask[along(axis, slice(1))])  # numpy is slow with a single False
    for place in (along(axis, slice(i, i + 1)) for i in range(mask.shape[axis])):
        np.greater(mask[place], taken, out=first[place])  # True here, and not before
        taken |= mask[place]
    return first
