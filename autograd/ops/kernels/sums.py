"""Reductions, and above all sums that keep their digits.

A running float32 sum rounds at every step, and after millions of steps it is off by several percent.
numpy avoids that by adding in pairs, but only for numbers that lie next to each other in memory.
"""

import numpy as np

from autograd.ops.kernels.axes import Shape, count
from autograd.ops.kernels.elements import is_large
from autograd.ops.op import Array, Operand, Rule

_MOST_STEPS = 4096
_add_up: Rule = np.add.reduce


def is_long_sum(x: Array, axis: Shape) -> bool:
    """Whether a running sum along `axis` would lose digits in the dtype of `x`."""
    return x.dtype.char in "ef" and count(x, axis) > _MOST_STEPS


def _added_in_pairs(x: Array, axis: Shape) -> int:
    """How many terms of each sum lie next to each other in memory."""
    run = 1
    for stride, i in sorted((abs(x.strides[i]), i) for i in axis):
        if stride == run * x.itemsize:
            run *= x.shape[i]
    return run


def _has_short_rows(x: Array, axis: Shape) -> bool:
    """Whether it adds up many short rows, or along them. numpy's reduce is slow to start each row."""
    is_a_table = x.ndim > 1 and is_large(x) and x.dtype.char in "fd"
    return is_a_table and x.flags.c_contiguous and 1 < x.shape[-1] <= 512 and len(axis) == 1


def is_plain_sum(x: Array, axis: Shape) -> bool:
    """Whether `total` leaves it to np.add.reduce."""
    return not (is_long_sum(x, axis) or _has_short_rows(x, axis))


def total(x: Array, axis: Shape, keepdims: bool) -> Array:
    """The sum along `axis`, in float64 where numpy would take too many steps."""
    if isinstance(x, Operand):
        return x.sum(axis, keepdims=keepdims)  # type: ignore[call-overload]
    long = x.size > _MOST_STEPS and is_long_sum(x, axis)  # the size is quicker to ask for
    if long and count(x, axis) > _MOST_STEPS * _added_in_pairs(x, axis):
        return _add_up(x, axis, np.float64, keepdims=keepdims).astype(x.dtype)
    if _has_short_rows(x, axis):
        sums = np.einsum(x, range(x.ndim), [i for i in range(x.ndim) if i not in axis])
        return np.expand_dims(sums, axis) if keepdims else sums
    return _add_up(x, axis, keepdims=keepdims)


def mean(x: Array, axis: Shape, keepdims: bool) -> Array:
    """The mean along `axis`. Dividing the sum takes a third of the time of numpy's mean."""
    if x.dtype.char in "fd":
        return total(x, axis, keepdims) / count(x, axis)
    return x.mean(axis, keepdims=keepdims)  # type: ignore[call-overload]


def peaks(x: Array, axis: Shape) -> Array:
    """x.max(axis, keepdims=True). On many short rows, reduceat takes half the time."""
    if type(x) is np.ndarray and axis == (x.ndim - 1,) and is_large(x) and x.flags.c_contiguous:
        starts = np.arange(0, x.size, x.shape[-1])
        return np.maximum.reduceat(x.ravel(), starts).reshape(*x.shape[:-1], 1)
    return x.max(axis, keepdims=True)


def cumsum(x: Array, axis: int) -> Array:
    """The running sums along `axis`, which numpy never adds in pairs."""
    if is_long_sum(x, (axis,)):
        return x.cumsum(axis, np.float64).astype(x.dtype)
    return x.cumsum(axis)
