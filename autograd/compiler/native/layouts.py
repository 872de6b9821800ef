"""Where each array's numbers lie in memory, and which instructions a native loop can compute."""

import functools
import math
from itertools import accumulate, pairwise
from types import EllipsisType, NoneType
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.compiler.program import TAKE, Instruction, Program, value_of
from autograd.ops import Array, Shape
from autograd.ops.kernels.axes import Key, along

REDUCTIONS = {ops.reduce_sum: ops.add, ops.overlap_add: ops.add}
REDUCTIONS |= {ops.reduce_max: ops.maximum, ops.first_max: ops.maximum, ops.reduce_min: ops.minimum}
"""Each with the op that combines its terms."""

ADD_PRODUCT = ops.structural("add_product", lambda y, factor, a, b: y + factor * (a @ b))
"""It is done in the memory of y, as a step of gradient descent can be."""
PRODUCTS = (ops.matmul, ADD_PRODUCT)
ASSEMBLIES = (ops.concatenate, ops.scatter, ops.scatter_all)
"""These put each argument in a part of the result."""

COMPARISONS = {ops.less: "<", ops.less_equal: "<=", ops.greater: ">", ops.greater_equal: ">="}
COMPARISONS |= {ops.equal: "==", ops.not_equal: "!="}
_CHEAP = {ops.add, ops.subtract, ops.multiply, ops.divide, ops.negative, ops.identity, ops.square}
_CHEAP |= {ops.sqrt, ops.absolute, ops.maximum, ops.minimum, ops.where, ops.astype, *COMPARISONS}
_CHEAP |= {ops.clip, ops.logical_and, ops.logical_or, ops.logical_not}
# numpy computes these many at a time, and a native loop one by one. It pays only on small arrays.
COSTLY = {ops.exp, ops.expm1, ops.log, ops.log1p, ops.tanh, ops.sin, ops.cos, ops.power, ops.sign}
_DTYPES = (np.float32, float, bool, np.int64, np.int32, np.int16, np.int8, np.uint8)
"""The short integers, in which labels and pixels come, are only moved, compared and converted."""
_MOST_COSTLY = 512
_MOST_PRODUCTS, _MOST_TERMS = 4_000_000, 65_536
"""Past these, BLAS is quicker: it fits its work to the caches, and has several threads."""


class View(NamedTuple):
    """Element (i, j, ...) is at offset + i·strides[0] + j·strides[1] + ... in the root's memory."""

    root: Instruction
    offset: int
    strides: Shape


class Layouts:
    """The place in memory of each array of a program."""

    def __init__(self, program: Program, without_numpy: bool = False) -> None:
        """`without_numpy` is for a program that has to be native from end to end."""
        self.without_numpy = without_numpy
        self.views: dict[Instruction, View] = {}
        """The instructions that only look at another's memory."""
        for x in program:
            if x.op in ops.VIEWS and not x.is_number and x.value.size and _is_supported(x.args[0]):
                self._add_view(x)

    def order(self, x: Instruction) -> Shape:
        """Its axes from the slowest in memory to the fastest, as numpy had them when recording."""
        if self.without_numpy or x.op is ops.reshape or x.value.flags.c_contiguous:
            return tuple(range(len(x.shape)))
        return slowest_first(x.value.strides)

    def is_plain(self, x: Instruction) -> bool:
        """Whether it lies in C's order, with the last axis fastest."""
        return self.order(x) == tuple(range(len(x.shape)))

    def view(self, x: Instruction) -> View:
        """Where its elements lie, in its own memory or in another's."""
        return self.views.get(x) or View(x, 0, dense_strides(x.shape, self.order(x)))

    def root(self, x: Instruction) -> Instruction:
        """The instruction in whose memory `x` lies."""
        return self.views[x].root if x in self.views else x

    def parts(self, x: Instruction) -> list[View]:
        """Where each argument of one of the `ASSEMBLIES` goes."""
        if x.op is ops.concatenate:
            axis = x.params["axis"]
            starts = accumulate((arg.shape[axis] for arg in x.args), initial=0)
            keys = [along(axis, slice(*ends)) for ends in pairwise(starts)]
        else:
            key = x.params["key"]
            keys = [key[a:b] for a, b in pairwise(x.params.get("starts", (0, len(key))))]
        memory, whole = self._stand_in(x)
        seen = [whole[_keeping_a_view(each)] for each in keys]
        return [View(x, each.ctypes.data - memory.ctypes.data, each.strides) for each in seen]

    def _add_view(self, x: Instruction) -> None:
        if _picks(x):
            return
        memory, source = self._stand_in(x.args[0])
        params = {"key": _keeping_a_view(x.params["key"])} if x.op is ops.index else x.params
        assert x.op is not None
        seen = (np.broadcast_to if x.op is ops.broadcast_to else x.op.kernel)(source, **params)
        if np.may_share_memory(seen, source):
            offset = seen.ctypes.data - memory.ctypes.data
            self.views[x] = View(self.root(x.args[0]), offset, seen.strides)

    def _stand_in(self, x: Instruction) -> tuple[Array, Array]:
        """Single bytes, and a view of them that lies as `x` does, for numpy to work strides out on."""
        root, offset, strides = self.view(x)
        memory = np.empty(root.value.size, np.uint8)
        return memory, np.ndarray(x.shape, np.uint8, memory, offset, strides)

    def suits_dot_products(self, a: Instruction, b: Instruction) -> bool:
        """Whether a @ b is best done as a dot product for each element, and not row by row."""
        (rows, terms), columns = a.shape[-2:], b.shape[-1]
        lie_together = self.view(a).strides[-1] == self.view(b).strides[-2] == 1
        # Otherwise b has to be turned over first, which pays only if many rows use it.
        return lie_together and (terms > 4 * min(rows, columns) or rows < 4)

    def _is_a_small_product(self, x: Instruction) -> bool:
        a, b = x.args
        if min(len(a.shape), len(b.shape)) < 2 or a.value.dtype != b.value.dtype:
            return False
        (rows, terms), columns = a.shape[-2:], b.shape[-1]
        has_dense_rows = columns == 1 or self.view(x).strides[-1] == 1
        return has_dense_rows and terms <= _MOST_TERMS and rows * terms * columns <= _MOST_PRODUCTS

    def is_native(self, x: Instruction) -> bool:
        """Whether a native loop gives numpy's result for it, and sooner."""
        op = x.op
        if op is None or x in self.views or not _is_supported(x):
            return False
        if not all(source.is_number or _is_supported(source) for source in x.sources()):
            return False
        # Python's whole numbers have no upper limit, and a live one may pass int64's at any call.
        whole = [arg for arg in x.args if type(value_of(arg)) is int]
        if any(type(arg) is Instruction or abs(arg) >= 2**62 for arg in whole):
            return False
        floats = x.value.dtype.kind == "f"
        if op in (ADD_PRODUCT, ops.identity):
            return True
        if op in (ops.add, ops.astype) and self.without_numpy and x.value.dtype == np.int64:
            return True  # a count of batches, say, or labels
        if op in _CHEAP:
            return floats or (x.value.dtype == bool and op not in (ops.absolute, ops.square))
        if op in COSTLY and self.without_numpy:
            return bool(floats)
        if op is ops.power and fixed_number(x.args[1]) is None:
            return False  # numpy picks a method by the exponent's value and layout
        if op in COSTLY:
            return bool(floats and (x.value.size <= _MOST_COSTLY or has_a_quick_form(x)))
        if any(type(arg) is not Instruction or arg.is_number for arg in x.args):
            return False
        first = x.args[0]
        if op is ops.matmul:
            return floats and self._is_a_small_product(x)
        if op in ASSEMBLIES:
            return floats and not _picks(x) and all(a.value.dtype == x.value.dtype for a in x.args)
        if op in (ops.windows, ops.overlap_add):
            batch_last = op is ops.overlap_add or self.view(first).strides[0] == 1
            return floats and batch_last and not any(x.params["padding"])
        if op is ops.index:  # one array of positions for each axis
            key = x.params["key"]
            return len(key) == len(first.shape) == len(x.sources()) - 1
        if op is TAKE:
            return first not in self.views and self.is_plain(first)
        return op in (ops.reshape, ops.first_true) or (op in REDUCTIONS and floats)


def has_a_quick_form(x: Instruction) -> bool:
    """Whether `exponentials.py` has it."""
    return x.op in (ops.exp, ops.tanh) and x.value.dtype == np.float32


def _picks(x: Instruction) -> bool:
    """Whether its key has more than fixed slices and positions."""
    kinds = (slice, int, np.integer, NoneType, EllipsisType)
    return any(type(k) is bool or not isinstance(k, kinds) for k in x.params.get("key", ()))


def _keeping_a_view(key: Key) -> Key:
    """With `...` in it, a key gives a view even of a single element."""
    return key if ... in key else (*key, ...)


def fixed_number(x: Instruction | float) -> float | None:
    """Its value, if it is one number and the same at every step."""
    if isinstance(x, Instruction):
        return float(x.value) if x.is_constant and not x.shape else None
    return x


def _is_supported(x: object) -> bool:
    array = x.value if type(x) is Instruction else None
    return isinstance(array, (np.ndarray, np.generic)) and array.size > 0 and array.dtype in _DTYPES


def slowest_first(strides: Shape) -> Shape:
    """The axes by falling stride. A broadcast axis, whose stride is 0, comes first."""
    return tuple(sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]) or -math.inf))


@functools.lru_cache(maxsize=1024)
def dense_strides(shape: Shape, order: Shape = ()) -> Shape:
    """The strides of an array with no gaps. By default its last axis is the fastest."""
    order = order or tuple(range(len(shape)))
    faster = {axis: order[i + 1 :] for i, axis in enumerate(order)}
    return tuple(math.prod(shape[each] for each in faster[axis]) for axis in range(len(shape)))
