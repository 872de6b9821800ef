"""Checks and conversions that layers and losses share."""

import numbers
from typing import Any

import numpy as np

from autograd import Tensor, hooks


def as_dtype(x: Any, dtype: np.dtype[Any]) -> Any:
    """The input of a layer, in the layer's dtype."""
    x = x if isinstance(x, Tensor) else hooks.as_operand(x)
    if x.dtype == dtype:
        return x
    if x.dtype.kind not in "fiubO":
        raise TypeError(f"A layer takes real numbers, and these are {x.dtype}.")
    return x.astype(dtype)


def counts(least: int = 1, **sizes: Any) -> None:
    for name, size in sizes.items():
        if not isinstance(size, numbers.Integral) or int(size) < least:
            raise ValueError(f"{name} has to be a whole number of at least {least}, not {size!r}.")


def pair(name: str, value: Any, least: int = 1) -> tuple[int, int]:
    """A size in an image, given once or as (rows, columns)."""
    rows, columns = value if isinstance(value, tuple | list) and len(value) == 2 else (value, value)
    for size in (rows, columns):
        counts(least, **{name: size})
    return int(rows), int(columns)


def extremes(array: Any) -> tuple[Any, Any]:
    if isinstance(array, float):
        return array, array
    if array.size > 32:
        return array.min(), array.max()
    few = array.ravel().tolist() or [0]  # Python is quicker than numpy on so few
    return min(few), max(few)


def as_indices(indices: Any, count: int, what: str) -> Any:
    """Whole numbers from 0 to count − 1. numpy would take −1 for the last, without a word."""
    indices = hooks.as_operand(indices)
    hooks.check(_check_indices, indices, count, what)
    return indices if indices.dtype.kind in "iu" else indices.astype(int)


def _check_indices(indices: Any, count: int, what: str) -> None:
    if indices.dtype.kind not in "iub" and (indices.dtype.kind != "f" or np.any(indices % 1 != 0)):
        raise ValueError(
            f"Each {what} has to be a whole number, and these are {indices.ravel()[:4]}."
        )
    low, high = extremes(indices)
    if low < 0 or high >= count:
        raise ValueError(
            f"The {what} {low if low < 0 else high} is out of range. With {count} to choose from, "
            f"they go from 0 to {count - 1}."
        )
