"""Picking elements out and putting them together. Gathering and scattering undo each other."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.ops.op import Array, Op, structural
from autograd.ops.shapes import Shape

Key = tuple[Any, ...]


def picks_by_array(key: Key) -> bool:
    """Whether the key holds an array, so that it copies, and may pick an element twice."""
    return any(getattr(part, "ndim", 0) for part in key)


def _add_at(total: Array, key: Key, x: Array) -> None:
    if not any(isinstance(part, np.ndarray) and part.dtype != bool for part in key):
        total[key] += x
    elif x.size > max(total.size / 8, 256):  # np.add.at is much quicker on flat arrays
        positions = np.arange(total.size).reshape(total.shape)[key]
        np.add.at(total.ravel(), positions.ravel(), x.ravel())
    else:
        np.add.at(total, key, x)  # an element that was picked twice receives both deltas


def _scatter(x: Array, key: Key, shape: Shape) -> Array:
    return _scatter_all(x, key=key, starts=(0, len(key)), shape=shape)


def _scatter_all(*xs: Array, key: Key, starts: Shape, shape: Shape) -> Array:
    total = np.zeros(shape, xs[0].dtype)
    for i, x in enumerate(xs):
        _add_at(total, key[starts[i] : starts[i + 1]], x)
    return total


index: Op = structural(
    "index",
    lambda x, key: x[key],
    lambda delta, y, x, key: scatter(delta, key=key, shape=x.shape),
)
scatter: Op = structural("scatter", _scatter, lambda delta, y, x, key, shape: index(delta, key=key))


def _own_place(
    delta: Array,
    y: Array,
    xs: Sequence[Array],
    position: int,
    key: Key,
    starts: Shape,
    shape: Shape,
) -> Any:
    return index(delta, key=key[starts[position] : starts[position + 1]])


# Several scatters into one array. `key` is all their keys in a row, and `starts` tells them apart.
scatter_all = structural("scatter_all", _scatter_all, _own_place, variadic=True)


def put_back(picks: Sequence[tuple[Array, Key]], shape: Shape) -> Any:
    """One array of `shape`, with each delta added at the place that its key picked."""
    deltas, keys = zip(*picks, strict=True)
    if len(picks) == 1:
        return scatter(deltas[0], key=keys[0], shape=shape)
    starts = (0, *itertools.accumulate(map(len, keys)))
    return scatter_all(*deltas, key=tuple(itertools.chain(*keys)), starts=starts, shape=shape)


def along(axis: int, part: Any) -> Key:
    """The key that picks `part` on one axis, and everything on the others."""
    return (*[slice(None)] * axis, part)


def _own_stretch(
    delta: Any, y: Any, xs: Sequence[Any], position: int, axis: int, starts: Shape
) -> Any:
    return index(delta, key=along(axis, slice(starts[position], starts[position + 1])))


concatenate = structural(
    "concatenate",
    lambda *xs, axis, starts: np.concatenate(xs, axis),
    _own_stretch,
    variadic=True,
)
