"""The words in which kernels and rules speak of shapes and of places in an array."""

import math
from typing import Any

from autograd.ops.op import Array

Shape = tuple[int, ...]
Pair = tuple[int, int]
Key = tuple[Any, ...]
"""What stands between the brackets of `x[...]`: whatever numpy takes there."""


def count(x: Array, axis: Shape) -> int:
    """How many elements of `x` go into each result of a reduction along `axis`."""
    return math.prod(map(x.shape.__getitem__, axis))


def along(axis: int, part: int | slice | Array) -> Key:
    """The key that picks `part` on one axis, and everything on the others."""
    return (slice(None),) * axis + (part,)


def picks_by_array(key: Key) -> bool:
    """Whether the key holds an array, so that it copies, and may pick an element twice."""
    return any(getattr(part, "ndim", 0) for part in key)
