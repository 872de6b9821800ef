"""The sliding windows of convolution and pooling. Cutting them out and adding them back undo each other.

Images are (batch, channel, row, column), and their windows are
(channel, row in the window, column in the window, row, column, batch). So a convolution is a single
matrix product.
"""

import numpy as np

from autograd.ops import kernels
from autograd.ops.comparisons import equal
from autograd.ops.op import Array, Op, structural
from autograd.ops.shapes import with_axes

windows: Op = structural(
    "windows",
    kernels.windows,
    lambda delta, y, x, size, stride, padding, fill: overlap_add(
        delta, shape=x.shape, stride=stride, padding=padding
    ),
)
overlap_add: Op = structural(
    "overlap_add",
    kernels.overlap_add,
    lambda delta, y, x, shape, stride, padding: windows(
        delta, size=x.shape[1:3], stride=stride, padding=padding, fill=0
    ),
)


first_true = structural("first_true", kernels.first_true)


def _to_the_first_winner(delta: Array, y: Array, x: Array, axis: int) -> Array:
    won = first_true(equal(x, with_axes(y, x.shape, (axis,))), axis=axis)
    return with_axes(delta, x.shape, (axis,)) * won


# The maximum that pooling takes: in a tie, the first element gets the whole delta.
first_max = structural("first_max", np.maximum.reduce, _to_the_first_winner)
