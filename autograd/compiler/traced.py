"""A stand-in for an array or a number. Whatever is computed from it goes onto the tape."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from autograd import ops
from autograd.arrays.methods import ArrayMethods
from autograd.compiler.program import AS_ARRAY, ITEM, Instruction
from autograd.graph import Node
from autograd.hooks.replaying import JitError, recorder
from autograd.intake import take_in
from autograd.operators import ArrayOperators
from autograd.ops import NO_PARAMS, PYTHON_NUMBERS, Array, Form, Op, Params, Rule, Shape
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

    @property
    def is_given(self) -> bool:
        """Whether it stands for numbers that the function was given, and did not compute."""
        return bool(self.instruction.place)

    def apply_op(self, op: Op, inputs: Sequence[object], params: Params = NO_PARAMS) -> Any:
        if not self.is_recording:
            if "key" in params:
                params = {**params, "key": tuple(map(untraced, params["key"]))}
            return op(*map(untraced, inputs), **params)
        for x in inputs:
            if isinstance(x, Node):
                return x.apply_op(op, inputs, params)
            if type(x) is np.ndarray and x.dtype.hasobject:  # an array of Values
                return op(*map(boxed, inputs), **params)
        self.has_views = self.has_views or op in ops.VIEWS
        return self.tape.emit(op, inputs, params)

    def held_as(self, form: Form) -> object:
        """A stand-in of the node's own, which `+=` on this one will not change."""
        if not self.is_recording:
            return take_in(untraced(self), form)
        if form == "float":
            if self.ndim:
                raise TypeError(f"A Value holds one real number, and this has shape {self.shape}.")
            number = self.number()
            return number if type(number.instruction.value) is float else number * 1.0
        if form == "array" and self.instruction.is_number:
            return self.tape.emit(AS_ARRAY, (self,), {})
        return Traced(self.tape, self.instruction)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: object, **kwargs: object) -> Any:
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

    def __getattr__(self, name: str) -> object:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"A traced array has no .{name}.")
        return getattr(self.release(f".{name}"), name)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.release("Reading it (.data, .grad, .numpy(), np.array)"), dtype)

    def __float__(self) -> float:
        return float(
            self.release("Reading it (.item(), float, math.exp; to fill an array, np.stack)")
        )

    def __bool__(self) -> bool:
        return bool(self.release("A branch (`if`, `while`, `max`; use np.where)"))

    def __index__(self) -> int:
        return operator.index(self.release("Using it as a count, a size or the end of a slice"))

    def __hash__(self) -> int:
        return hash(self.release("Looking it up in a dict or a set"))

    def __format__(self, spec: str) -> str:
        return format(self.release("Printing it"), spec) if spec else repr(self)

    def item(self) -> Any:
        return np.asarray(self.release(".item()")).item()

    def __getitem__(self, key: object) -> Self:
        picked = super().__getitem__(key)
        if type(key) is int and self.is_recording:
            array, start = self.origin or (self.instruction, 0)
            picked.origin = array, start + key % len(self) * math.prod(picked.shape)
        return picked

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise JitError("Inside jit an array cannot be changed in place. Make a new one.")

    def in_place(self, op: Op, other: object) -> Any:
        """As in numpy, `a += b` changes the array under all of its names, and keeps its dtype."""
        made = self.instruction
        if not isinstance(made.value, np.ndarray) or not (made.shape or made.place):
            return self.apply_op(op, (self, other))
        if self.has_views or made.op is None or made.op in ops.VIEWS:
            self[...] = other
        result = self.apply_op(op, (self, other))
        if not isinstance(result, Traced) or not self.is_recording:
            return result
        if result.shape != self.shape or not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise JitError(f"In place, {self!r} cannot become {result!r}. Make a new array.")
        self.instruction = result.astype(self.dtype).instruction
        return self

    # A Tensor refuses some forms of these, for PyTorch's sake. This stands for numpy's own array.

    def _extreme(self, function: Rule, axis: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        return function(self, *axis, **kwargs)

    def repeat(self, repeats: Any, *more: Any, **kwargs: Any) -> Any:
        return np.repeat(self, repeats, *more, **kwargs)

    def number(self, position: int = 0) -> Traced:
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

    def __getitem__(self, key: object) -> Any:
        if not self.is_recording:
            return self.tolist()[key]
        picked = super().__getitem__(key)
        part = TracedList(self.tape, picked.instruction)
        part.origin = picked.origin
        return part if part.ndim else picked.number()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist()) if self.ndim == 1 else super().__iter__()

    def apply_op(self, op: Op, args: Sequence[object], params: Params = NO_PARAMS) -> Any:
        compared = op.elementwise and not op.rules and len(args) == 2
        if compared and all(isinstance(x, (TracedList, list, tuple)) for x in args):
            raise reading("Comparing two lists")
        are_lists = all(isinstance(x, (TracedList, list, tuple, int)) for x in args)
        if are_lists and op in (ops.add, ops.multiply):
            raise JitError(
                "Inside jit a list of numbers cannot be joined or repeated. Pass arrays."
            )
        return super().apply_op(op, args, params)


def untraced(x: object) -> Any:
    if not isinstance(x, Traced):
        return x
    tape, made = x.tape, x.instruction
    # The tape misses what is done with these numbers, and that may be part of the function.
    if (
        tape.is_open
        and not x.is_recording
        and made not in tape.captured
        and made not in tape.of_nodes
    ):
        tape.replayable = False
    return made.value


def reading(what: str) -> JitError:
    return JitError(
        f"{what} needs the numbers of one call, and jit replays the same ops for all calls. "
        "Return the value and use it outside, or leave jit off this function."
    )


def boxed(x: object) -> Any:
    """Beside Values, a traced array has to be an array of traced numbers."""
    if not isinstance(x, Traced):
        return np.asarray(x) if isinstance(x, Value) else x
    return np.fromiter(map(x.number, range(x.size)), object, x.size).reshape(x.shape)
