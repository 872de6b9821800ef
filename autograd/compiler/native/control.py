"""Loops, branches and memory for the numbers of `vectors.py`.

Python goes through each loop's body only once or twice, and what it writes there is the body of a
loop in machine code.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.base import BaseContext
from numpy.typing import DTypeLike

from autograd.compiler.native.loops import LANES
from autograd.compiler.native.vectors import Number, cast, int64, joined, type_of, writer

numba_context: ContextVar[BaseContext] = ContextVar("numba_context")
_BYTE = ir.IntType(8)


@dataclass(frozen=True)
class Run:
    """The positions start, start + step, ... of one vector."""

    start: Number
    count: int
    step: int = 1

    def __add__(self, more: Number | int) -> Run:
        return Run(self.start + more, self.count, self.step)

    __radd__ = __add__

    def __mul__(self, factor: int) -> Run:
        return Run(self.start * factor, self.count, self.step * factor)

    def lanes(self) -> list[Number]:
        return [self.start + i * self.step for i in range(self.count)]


def one_by_one(length: Number | int, half: Number | None = None) -> Iterator[Number]:
    """0, 1, ... up to `length`. With a `half`, 0 or 1, only the first half of those or the second."""
    start, stop = int64(0), int64(length)
    if half is not None:
        start, stop = (half * stop + 1) >> 1, (half * stop + stop + 1) >> 1
    with cgutils.for_range(writer.get(), stop.code, start.code) as loop:
        yield Number(loop.index, np.int64)


def in_vectors(length: int, count: int = LANES, half: Number | None = None) -> Iterator[Run]:
    """A loop over whole vectors, and then what is left."""
    if length >= count:
        for i in one_by_one(length // count, half):
            yield Run(i * count, count)
    if rest := length % count:
        with nullcontext() if half is None else when(half == 1):
            yield Run(int64(length - rest), rest)


def when(condition: Number) -> AbstractContextManager[object]:
    branch: AbstractContextManager[object] = writer.get().if_then(condition.code)
    return branch


def position(i: Number, length: int) -> Number:
    """An index as numpy reads it: from the end if it is negative, and an error if out of bounds."""
    code, outside = writer.get(), (i < -length) | (i >= length)
    bits = code.bitcast(outside.code, ir.IntType(outside.count or 1))
    with code.if_then(cgutils.is_not_null(code, bits), likely=False):
        message = f"An index is out of bounds for an axis of length {length}."
        numba_context.get().call_conv.return_user_exc(code, IndexError, (message,))
    return i + int64(i < 0) * length


class Memory:
    """The numbers of an array, flat. Nothing checks a position in it."""

    def __init__(self, pointer: ir.Value, dtype: DTypeLike) -> None:
        self.pointer, self.dtype = pointer, np.dtype(dtype)

    def further(self, count: Number | int) -> Memory:
        """The memory that begins so many numbers on."""
        return Memory(writer.get().gep(self.pointer, [int64(count).code]), self.dtype)

    def __getitem__(self, at: Run | Number | int) -> Number:
        if isinstance(at, Run) and at.step != 1:
            return joined([self[each] for each in at.lanes()])
        if isinstance(at, Number) and at.count:
            return joined([self[at.lane(i)] for i in range(at.count)])
        code = writer.get()
        numbers = code.load(self._address(at), align=self.dtype.itemsize)
        if self.dtype == bool:  # in memory it is a byte
            numbers = code.icmp_unsigned("!=", numbers, numbers.type(None))
        return Number(numbers, self.dtype)

    def __setitem__(self, at: Run | Number | int, value: Number | float) -> None:
        numbers = cast(value, self.dtype)
        if isinstance(at, Run) and at.step != 1:
            for i, each in enumerate(at.lanes()):
                self[each] = numbers.lane(i)
            return
        code, address = writer.get(), self._address(at)
        stored = (numbers.spread(at.count) if isinstance(at, Run) else numbers.lane(0)).code
        if self.dtype == bool:
            stored = code.zext(stored, address.type.pointee)
        code.store(stored, address, align=self.dtype.itemsize)

    def _address(self, at: Run | Number | int) -> ir.Value:
        kind = _BYTE if self.dtype == bool else type_of(self.dtype)
        if isinstance(at, Run):
            at, kind = at.start, ir.VectorType(kind, at.count)
        return writer.get().bitcast(self.further(at).pointer, kind.as_pointer())


def table(entries: Sequence[int]) -> Memory:
    """Whole numbers that are part of the machine code."""
    code, kind = writer.get(), type_of(np.int64)
    numbers = ir.ArrayType(kind, len(entries))(list(entries))
    stored = cgutils.global_constant(code.module, "table", numbers)
    return Memory(code.bitcast(stored, kind.as_pointer()), np.int64)


class Variable:
    """A vector that goes from one turn of a loop to the next, in a register."""

    def __init__(self, start: Number) -> None:
        self._place = cgutils.alloca_once_value(writer.get(), start.code)
        self.dtype, self.count = start.dtype, start.count

    def get(self) -> Number:
        return Number(writer.get().load(self._place), self.dtype)

    def set(self, value: Number) -> None:
        writer.get().store(value.code, self._place)


Combine = Callable[[Number, Number], Number]


class Total:
    """A sum or a maximum of `length` terms. Each lane keeps its own, until the end."""

    def __init__(self, combine: Combine, start: float, dtype: str, length: int) -> None:
        self._combine, self._start, self._length = combine, start, length
        self._lanes = Variable(
            cast(start, dtype).spread(min(LANES, 1 << (length - 1).bit_length()))
        )

    def take(self, term: Number, run: Run) -> None:
        lanes = self._lanes
        terms = cast(term, lanes.dtype).spread(run.count).picked(range(lanes.count), self._start)
        lanes.set(self._combine(lanes.get(), terms))

    def result(self) -> Number:
        lanes = self._lanes.get()
        if self._length < 8:  # so few go from left to right, as in numpy
            return functools.reduce(self._combine, map(lanes.lane, range(self._length)))
        return folded(self._combine, lanes)


def folded(combine: Combine, vector: Number) -> Number:
    """All its lanes combined, half with half. Their count is a power of two."""
    while half := vector.count // 2:
        vector = combine(vector.picked(range(half)), vector.picked(range(half, 2 * half)))
    return vector.lane(0)
