"""A stand-in for an array or a number. Whatever is computed from it goes onto the tape."""

import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from autograd.array_methods import ArrayMethods
from autograd.compiler.program import ITEM, Instruction
from autograd.errors import JitError
from autograd.graph import Node
from autograd.ops import Op, Params, Shape
from autograd.value import Value


class Traced(ArrayMethods):
    """Once its tape is finished, one that was kept somewhere acts as the numbers that it had."""

    __slots__ = ("instruction", "origin", "tape")

    def __init__(self, tape: Any, instruction: Instruction) -> None:
        self.tape, self.instruction = tape, instruction
        self.origin: tuple[Instruction, int] | None = None  # a row: of which array, and from where

    @property
    def shape(self) -> Shape:
        return self.instruction.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.result_type(self.instruction.value)

    def peek(self) -> Any:
        """The numbers of this one call. A recording that has looked at them is never replayed."""
        self.tape.replayable = False
        return self.instruction.value

    def _apply(self, op: Op, args: Sequence[Any], params: Params) -> Any:
        if self.tape.finished:
            return op(*map(untraced, args), **params)
        for arg in args:
            if isinstance(arg, Node):
                return arg._apply(op, args, params)
            if type(arg) is np.ndarray and arg.dtype.hasobject:  # an array of Values
                return op(*map(boxed, args), **params)
        return self.tape.emit(op, args, params)

    def _release(self, to: str) -> Any:
        return (
            self.instruction.value if self.tape.finished else self.tape.fixed(self.instruction, to)
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"A traced array has no .{name}.")
        return getattr(self._release(f".{name}"), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._release("Turning it into a numpy array"), dtype)

    def __bool__(self) -> bool:
        return bool(self._release("A branch (`if`, `while`, `max`; use np.where)"))

    def __index__(self) -> int:
        return operator.index(self._release("Using it as a count, a size or the end of a slice"))

    def __format__(self, spec: str) -> str:
        return format(self._release("Printing it"), spec)

    def item(self) -> Any:
        return np.asarray(self._release(".item()")).item()

    def __getitem__(self, key: Any) -> Self:
        picked = super().__getitem__(key)
        if type(key) is int and not self.tape.finished:
            array, start = self.origin or (self.instruction, 0)
            picked.origin = array, start + key % len(self) * math.prod(picked.shape)
        return picked

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise JitError("Inside jit an array cannot be changed in place. Make a new one.")

    def _update(self, op: Op, other: Any) -> Self:
        if self.ndim and not (self.instruction.op and self.instruction.value.flags.owndata):
            self[...] = other
        return self._binary(op, self, other)

    def number(self, position: int = 0) -> "Traced":
        """One element, as a Python number."""
        if self.instruction.is_number:
            return self
        array, start = self.origin or (self.instruction, 0)
        item: Traced = self.tape.emit(ITEM, (array,), {"position": start + position})
        return item

    def tolist(self) -> Any:
        return boxed(self).tolist()

    def __repr__(self) -> str:
        return f"Traced(shape={self.shape}, dtype={self.dtype})"


class TracedList(Traced):
    """An argument that was a nested list of numbers. Its elements are Python numbers."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        picked = super().__getitem__(key)
        part = TracedList(self.tape, picked.instruction)
        part.origin = picked.origin
        return part if part.ndim else picked.number()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist()) if self.ndim == 1 else super().__iter__()

    def _binary(self, op: Op, a: Any, b: Any) -> Any:
        if all(isinstance(x, TracedList | list | tuple | int) for x in (a, b)):
            raise JitError(
                "Inside jit a list of numbers cannot be joined or repeated. Pass arrays."
            )
        return super()._binary(op, a, b)


def untraced(x: Any) -> Any:
    return x.instruction.value if isinstance(x, Traced) else x


def boxed(x: Any) -> Any:
    """Beside Values, a traced array has to be an array of traced numbers."""
    if not isinstance(x, Traced):
        return np.asarray(x) if isinstance(x, Value) else x
    return np.fromiter(map(x.number, range(x.size)), object, x.size).reshape(x.shape)
