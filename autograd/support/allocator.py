"""One trick that makes training on large arrays quicker on Linux."""

import functools

import numpy as np


@functools.cache
def keep_freed_memory() -> None:
    """Have glibc reuse large arrays' memory.

    It hands such blocks back to the system, and every training step then pays thousands of page
    faults to get them again. Once it has seen a block of this size freed, it keeps smaller ones.
    That waits for the first Tensor that learns, since a large graph of Values would only lose by it.
    """
    np.empty(31 << 20, np.uint8)
