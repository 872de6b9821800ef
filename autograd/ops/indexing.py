"""Picking elements out and putting them together. Gathering and scattering undo each other."""

import itertools
from collections.abc import Sequence

import numpy as np

from autograd.ops import kernels
from autograd.ops.kernels.axes import Key, Shape, along
from autograd.ops.op import Array, Op, structural

index: Op = structural(
    "index",
    lambda x, key: x[key],
    lambda delta, y, x, key: scatter(delta, key=key, shape=x.shape),
)
# Zeros, with x added at `key`. An element that was picked twice receives both deltas.
scatter: Op = structural(
    "scatter",
    lambda x, key, shape: kernels.scatter_all(x, key=key, starts=(0, len(key)), shape=shape),
    lambda delta, y, x, key, shape: index(delta, key=key),
)


def _own_place(
    delta: Array,
    y: Array,
    xs: Sequence[Array],
    position: int,
    key: Key,
    starts: Shape,
    shape: Shape,
) -> Array:
    return index(delta, key=key[starts[position] : starts[position + 1]])


# Several scatters into one array. `key` is all their keys in a row, and `starts` tells them apart.
scatter_all = structural("scatter_all", kernels.scatter_all, _own_place, variadic=True)


def put_back(picks: Sequence[tuple[Array, Key]], shape: Shape) -> Array:
    """One array of `shape`, with each delta added at the place that its key picked."""
    deltas, keys = zip(*picks, strict=True)
    if len(picks) == 1:
        return scatter(deltas[0], key=keys[0], shape=shape)
    starts = (0, *itertools.accumulate(map(len, keys)))
    return scatter_all(*deltas, key=tuple(itertools.chain(*keys)), starts=starts, shape=shape)


def _own_stretch(
    delta: Array, y: Array, xs: Sequence[Array], position: int, axis: int, starts: Shape
) -> Array:
    return index(delta, key=along(axis, slice(starts[position], starts[position + 1])))


concatenate = structural(
    "concatenate",
    lambda *xs, axis, starts: np.concatenate(xs, axis),
    _own_stretch,
    variadic=True,
)
