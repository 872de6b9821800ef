"""Picking elements out and putting them together. Gathering and scattering undo each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.ops.op import Op, structural
from autograd.ops.shapes import Shape

Key = tuple[Any, ...]


def _scatter(x: Any, key: Key, shape: Shape) -> Any:
    result = np.zeros(shape, x.dtype)
    if any(isinstance(part, np.ndarray) and part.dtype != bool for part in key):
        # An element that was picked twice receives both deltas. On flat arrays, that is quick.
        if x.size > max(result.size / 8, 256):
            positions = np.arange(result.size).reshape(shape)[key]
            np.add.at(result.ravel(), positions.ravel(), x.ravel())
        else:
            np.add.at(result, key, x)
    else:
        result[key] = x
    return result


index: Op = structural(
    "index",
    lambda x, key: x[key],
    lambda delta, y, x, key: scatter(delta, key=key, shape=x.shape),
)
scatter: Op = structural("scatter", _scatter, lambda delta, y, x, key, shape: index(delta, key=key))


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
