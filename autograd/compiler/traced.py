"""A stand-in for an array or a number. Whatever is computed from it goes onto the tape."""

import math
import operator
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from autograd.arrays.methods import ArrayMethods
from autograd.compiler.program import AS_ARRAY, ITEM, VIEWS, Instruction
from autograd.errors import JitError
from autograd.graph import Node
from autograd.operators import ArrayOperators
from autograd.ops import PYTHON_NUMBERS, Op, Params, Rule, Shape, recorder
from autograd.value import Value


class Traced(ArrayOperators, ArrayMethods):
    """Away from its tape, as afterwards or in another thread, it acts as the numbers that it had."""

    __slots__ = ("has_views", "instruction", "origin", "tape")

    def __init__(self, tape: Any, instruction: Instruction) -> None:
        self.tape, self.instruction, self.has_views = tape, instruction, False
        self.origin: tuple[Instruction, int] | None = None  # a row: of which array, and from where

    @property
    def is_recording(self) -> bool:
        return recorder.get() is self.tape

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

    def apply_op(self, op: Op, args: Sequence[Any], params: Params) -> Any:
        if not self.is_recording:
            return op(*(untraced(x) if x is self else x for x in args), **params)
        for arg in args:
            if isinstance(arg, Node):
                return arg.apply_op(op, args, params)
            if type(arg) is np.ndarray and arg.dtype.hasobject:  # an array of Values
                return op(*map(boxed, args), **params)
        self.has_views = self.has_views or op in VIEWS
        return self.tape.emit(op, args, params)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if not self.is_recording:
            return getattr(ufunc, method)(*map(untraced, args), **kwargs)
        if all(type(untraced(arg)) in PYTHON_NUMBERS for arg in args):
            # np.sqrt(2.0) is numpy's float64, which unlike Python's makes a float32 array wider.
            args = tuple(self.tape.emit(AS_ARRAY, (x,), {}) if x is self else x for x in args)
        return super().__array_ufunc__(ufunc, method, *args, **kwargs)

    def release(self, to: str) -> Any:
        if self.is_recording:
            return self.tape.fixed(self.instruction, to)
        return untraced(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"A traced array has no .{name}.")
        return getattr(self.release(f".{name}"), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.release("Turning it into a numpy array"), dtype)

    def __bool__(self) -> bool:
        return bool(self.release("A branch (`if`, `while`, `max`; use np.where)"))

    def __index__(self) -> int:
        return operator.index(self.release("Using it as a count, a size or the end of a slice"))

    def __hash__(self) -> int:
        return hash(self.release("Looking it up in a dict or a set"))

    def __format__(self, spec: str) -> str:
        return format(self.release("Printing it"), spec)

    def item(self) -> Any:
        return np.asarray(self.release(".item()")).item()

    def __getitem__(self, key: Any) -> Self:
        picked = super().__getitem__(key)
        if type(key) is int and self.is_recording:
            array, start = self.origin or (self.instruction, 0)
            picked.origin = array, start + key % len(self) * math.prod(picked.shape)
        return picked

    def _key_part(self, part: Any) -> Any:
        return super()._key_part(part if self.is_recording else untraced(part))

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise JitError("Inside jit an array cannot be changed in place. Make a new one.")

    def _update(self, op: Op, other: Any) -> Self:
        """As in numpy, `a += b` changes the array under all of its names, and keeps its dtype."""
        made = self.instruction
        if not isinstance(made.value, np.ndarray) or not (made.shape or made.place):
            return self._binary(op, self, other)
        if self.has_views or made.op is None or made.op in VIEWS:
            self[...] = other
        result = self._binary(op, self, other)
        if not isinstance(result, Traced) or not self.is_recording:
            return result
        if result.shape != self.shape or not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise JitError(f"In place, {self!r} cannot become {result!r}. Make a new array.")
        self.instruction = result.astype(self.dtype).instruction
        return self

    # A Tensor refuses some forms of these, for PyTorch's sake. This stands for numpy's own array.

    def _extreme(self, function: Rule, axis: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        return function(self, *axis, **kwargs)

    def repeat(self, repeats: Any, *more: Any, **kwargs: Any) -> Any:
        return np.repeat(self, repeats, *more, **kwargs)

    def number(self, position: int = 0) -> "Traced":
        """One element, as a Python number."""
        if self.instruction.is_number:
            return self
        array, start = self.origin or (self.instruction, 0)
        item: Traced = self.tape.emit(ITEM, (array,), {"position": start + position})
        return item

    def tolist(self) -> Any:
        return (boxed(self) if self.is_recording else np.asarray(self)).tolist()

    def __repr__(self) -> str:
        return f"Traced(shape={self.shape}, dtype={self.dtype})"


class TracedList(Traced):
    """An argument that was a nested list of numbers. Its elements are Python numbers."""

    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        if not self.is_recording:
            return self.tolist()[key]
        picked = super().__getitem__(key)
        part = TracedList(self.tape, picked.instruction)
        part.origin = picked.origin
        return part if part.ndim else picked.number()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist()) if self.ndim == 1 else super().__iter__()

    def apply_op(self, op: Op, args: Sequence[Any], params: Params) -> Any:
        compared = op.elementwise and not op.rules and len(args) == 2
        if compared and all(isinstance(x, TracedList | list | tuple) for x in args):
            raise JitError.reading("Comparing two lists")
        return super().apply_op(op, args, params)

    def _binary(self, op: Op, a: Any, b: Any) -> Any:
        if all(isinstance(x, TracedList | list | tuple | int) for x in (a, b)):
            raise JitError(
                "Inside jit a list of numbers cannot be joined or repeated. Pass arrays."
            )
        return super()._binary(op, a, b)


def untraced(x: Any) -> Any:
    if not isinstance(x, Traced):
        return x
    # The tape misses what another thread does with them, and that may be part of the function.
    return x.instruction.value if x.tape.thread == threading.get_ident() else x.peek()


def boxed(x: Any) -> Any:
    """Beside Values, a traced array has to be an array of traced numbers."""
    if not isinstance(x, Traced):
        return np.asarray(x) if isinstance(x, Value) else x
    return np.fromiter(map(x.number, range(x.size)), object, x.size).reshape(x.shape)
