"""A call's arguments: the numbers in them, which stay live, and the rest, which picks a program."""

import operator
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.kinds import PLAIN
from autograd.compiler.tape import Tape
from autograd.compiler.traced import TracedList
from autograd.hooks.replaying import JitError
from autograd.ops import Array
from autograd.tensor import Tensor, wrap

Key = tuple[Any, ...]
"""Describes some arguments, without their numbers. Calls with equal keys can share a program."""


class ByIdentity:
    """An argument that is known by which object it is: a model, an optimizer, a parameter."""

    __slots__ = ("thing",)

    def __init__(self, thing: object) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByIdentity) and other.thing is self.thing


def signature(x: Any, leaves: list[object]) -> Key:
    """Describe `x`, and add its live numbers to `leaves`."""
    kind = type(x)
    if kind is np.ndarray and x.dtype.kind in "fiub":
        leaves.append(x)
        return kind, x.shape, x.dtype
    if kind is float or kind is int or isinstance(x, np.number):
        leaves.append(x)
        return kind, (), None
    if kind is Tensor and not x.tracked:
        leaves.append(x.raw_data)
        return kind, x.raw_data.shape, x.raw_data.dtype
    if kind is list and (array := _as_array(x)) is not None:
        leaves.append(array)
        return TracedList, array.shape, array.dtype
    if kind is tuple or kind is list:
        return kind, tuple([signature(part, leaves) for part in x])
    if kind is dict:
        return kind, tuple([(key, signature(part, leaves)) for key, part in x.items()])
    if isinstance(x, PLAIN):
        return None, (kind, x)
    if isinstance(x, tuple) and hasattr(x, "_make"):
        return x._make, signature(tuple(x), leaves)[1]
    if hasattr(kind, "__array__") and not isinstance(x, (Tensor, np.ndarray)):  # pandas, say
        return signature(np.asarray(x), leaves)
    if isinstance(x, np.ndarray) and x.dtype.kind in "fiub" and not hasattr(x, "mask"):
        return signature(np.asarray(x), leaves)  # a memmap, say
    leaves.append(known := ByIdentity(x))
    return ByIdentity, known


def _as_array(x: list[object]) -> Array | None:
    first: object = x
    while isinstance(first, (list, tuple)) and first:
        first = first[0]
    if type(first) is not float and type(first) is not int:
        return None
    try:
        array = np.array(x)
    except ValueError, TypeError:  # ragged, or with nodes in it
        return None
    return array if array.dtype.kind in "fi" else None


class Arguments(NamedTuple):
    """Those of one call."""

    key: Key
    leaves: list[Any]

    @property
    def objects(self) -> list[object]:
        return [leaf.thing for leaf in self.leaves if isinstance(leaf, ByIdentity)]


class StandIns:
    """Makes the arguments that the function is recorded with."""

    def __init__(self, given: Arguments, objects: list[object], tape: Tape) -> None:
        """`objects` are what to hand over for the arguments that are known by their identity."""
        self._key, self._leaves, self._objects, self._tape = (
            given.key,
            enumerate(given.leaves),
            iter(objects),
            tape,
        )
        self._copies: list[tuple[str, object, list[object]]] = []  # each with what it held at first

    def arguments(self, names: tuple[str, ...]) -> tuple[list[object], dict[str, object]]:
        _, named, *positional = self._key
        kwargs = self._make(named, "") if named else {}
        return [self._make(each, (*names[i:], "x")[0]) for i, each in enumerate(positional)], kwargs

    def _make(self, described: Key, hint: str) -> Any:
        kind, parts, *is_leaf = described
        if kind is None:
            return parts[1]
        if kind is ByIdentity:
            next(self._leaves)
            stand_in = next(self._objects)
            if not isinstance(parts.thing, np.ndarray):
                return stand_in
            self._tape.replayable = False  # of Values, or masked
            return parts.thing
        if is_leaf:
            made = self._leaf(kind, hint)
        elif kind is dict:
            made = {key: self._make(part, str(key)) for key, part in parts}
        else:
            made = kind([self._make(part, hint) for part in parts])
        self._copies.append((hint, made, _held(made)))
        return made

    def _leaf(self, kind: type, hint: str) -> object:
        position, numbers = next(self._leaves)
        traced = self._tape.input(numbers, f"leaves[{position}]", hint)
        if kind is Tensor:
            return wrap(traced)
        return TracedList(self._tape, traced.instruction) if kind is TracedList else traced

    def check_unchanged(self) -> None:
        for hint, made, before in self._copies:
            now = _held(made)
            if len(now) != len(before) or any(map(operator.is_not, now, before)):
                raise JitError(
                    f"The function changes its argument {hint}, and under jit the caller would "
                    "not see that. Return the new value instead."
                )


def _held(x: object) -> list[object]:
    if isinstance(x, Tensor):
        return [x.raw_data, x.raw_grad, x.tracked]
    if isinstance(x, dict):
        return [*x, *x.values()]
    return list(x) if isinstance(x, list) else []
