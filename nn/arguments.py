"""Checks and conversions that layers and losses share."""

import numbers
from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import Node, Tensor, Value, hooks
from autograd.ops import Array

Input = ArrayLike | Node | Sequence["Input"]
"""What a layer or a loss takes: numbers or nodes, alone or in nested lists."""
Batch = Tensor | Array
"""An input once it has a shape. The array may hold Values."""
Result = Batch | Value | float
"""What a layer or a loss gives: a Tensor for Tensors, Values for Values, and numbers for numbers."""


def layer_dtype(dtype: DTypeLike | None) -> np.dtype[np.generic]:
    """The dtype of a layer's weights. None means float32 as in PyTorch, and not numpy's float64."""
    chosen = np.dtype(np.float32 if dtype is None else dtype)
    if chosen.kind != "f":
        raise TypeError(f"Weights move in small steps, so they are floats, not {chosen}.")
    return chosen


def as_floats[Same](x: Same) -> Same:
    """Integers and booleans as float64, and the rest as it is. In int8, 100 × 100 would be 16."""
    dtype = getattr(x, "dtype", None)
    if dtype is not None and dtype.kind in "iub":
        return x.astype(float)  # type: ignore[attr-defined, no-any-return]
    return x


def as_batch(input: Input) -> Batch:
    """The input of a layer or of a loss, as one array."""
    if type(input) is tuple and _is_uneven(input):
        raise TypeError(
            "A layer or a loss takes one array, and this is a tuple of different shapes. A "
            "recurrent or attention layer returns a pair: in your own forward(), write "
            "output, _ = layer(...)."
        )
    x: Batch = input if isinstance(input, Tensor) else hooks.as_operand(input)
    return x


def as_dtype(input: Input, dtype: np.dtype[np.generic]) -> Batch:
    """The input of a layer, in the layer's dtype."""
    x = as_batch(input)
    if x.dtype == dtype:
        return x
    if x.dtype.kind not in "fiubO":
        raise TypeError(f"A layer takes real numbers, and these are {x.dtype}.")
    return x.astype(dtype)


def _is_uneven(parts: tuple[Input, ...]) -> bool:
    has_tensors = any(isinstance(part, Tensor) for part in parts)
    return has_tensors and len({getattr(part, "shape", ()) for part in parts}) > 1


def counts(least: int = 1, **sizes: object) -> None:
    """Refuse a size that is not a whole number of at least `least`."""
    for name, size in sizes.items():
        if not isinstance(size, numbers.Integral) or int(size) < least:
            raise ValueError(f"{name} has to be a whole number of at least {least}, not {size!r}.")


def pair(name: str, value: int | Sequence[int], least: int = 1) -> tuple[int, int]:
    """A size in an image, given once or as (rows, columns)."""
    is_pair = isinstance(value, (tuple, list)) and len(value) == 2
    rows, columns = cast("Sequence[int]", value if is_pair else (value, value))
    for size in (rows, columns):
        counts(least, **{name: size})
    return int(rows), int(columns)


def extremes(array: Array) -> tuple[float, float]:
    """The least and the greatest number."""
    if array.size > 32:
        return array.min(), array.max()
    few = array.ravel().tolist() or [0]  # Python is quicker than numpy on so few
    return min(few), max(few)


def as_indices(indices: Input, count: int, what: str, advice: str = "") -> Array:
    """Whole numbers from 0 to count − 1. numpy would take −1 for the last, without a word."""
    given: Array = hooks.as_operand(indices)
    hooks.check(_check_indices, given, count, what, advice)
    return given if given.dtype.kind in "iu" else given.astype(int)


def _check_indices(indices: Array, count: int, what: str, advice: str) -> None:
    if indices.dtype.kind not in "iub" and (indices.dtype.kind != "f" or np.any(indices % 1 != 0)):
        raise ValueError(
            f"Each {what} has to be a whole number, and these are {indices.ravel()[:4]}."
        )
    low, high = extremes(indices)
    if low < 0 or high >= count:
        raise ValueError(
            f"The {what} {int(low if low < 0 else high)} is out of range. With {count} to choose from, "
            f"they go from 0 to {count - 1}.{advice}"
        )
