"""Bringing arguments, in all the forms that numpy allows, into the one form that ops take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from autograd import ops
from autograd.ops import Array, Operand, Shape

Axis = int | tuple[int, ...] | None


def as_operand(x: object) -> Any:
    """Something with a shape. A list of tensors is stacked, and a list of Values is an array."""
    if type(x) is np.ndarray or (isinstance(x, Operand) and hasattr(x, "shape")):
        return x
    if isinstance(x, (list, tuple)) and any(hasattr(kind, "shape") for kind in operands_in(x)):
        return np.stack([as_operand(part) for part in x])
    return np.asarray(x)


def operands_in(items: Sequence[Any]) -> set[type]:
    """The kinds of Operand in some nested lists."""
    kinds = set(map(type, items))
    found = {kind for kind in kinds if issubclass(kind, Operand)}
    if any(issubclass(kind, (list, tuple)) for kind in kinds):
        found |= operands_in([x for item in items if isinstance(item, (list, tuple)) for x in item])
    return found


def all_axes(x: Array, axis: Axis) -> Shape:
    """`axis` as a tuple of non-negative axes of `x`. None means every axis."""
    if axis is None or (x.ndim == 0 and axis in (0, -1)):
        return tuple(range(x.ndim))
    return normalize_axis_tuple(axis, x.ndim)


def flat_or_along(x: Array, axis: int | None) -> tuple[Array, int]:
    """For functions of one axis, where None means that the array is flattened first."""
    if axis is None or x.ndim == 0:
        x, axis = ops.reshape(x, shape=(x.size,)), axis or 0
    return x, np.lib.array_utils.normalize_axis_index(axis, x.ndim)
