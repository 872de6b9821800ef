"""A call's arguments: the numbers in them, which stay live, and the rest, which picks a program."""

import operator
from typing import Any

import numpy as np

from autograd.compiler.guards import PLAIN
from autograd.compiler.nodes import NodeTape
from autograd.compiler.traced import TracedList
from autograd.errors import JitError
from autograd.tensor import Tensor, wrap


class Identity:
    """An argument that is known by which object it is: a model, an optimizer, a parameter."""

    __slots__ = ("thing",)

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and other.thing is self.thing


def signature(x: Any, leaves: list[Any]) -> Any:
    """Describe `x`, and add its live numbers to `leaves`."""
    kind = type(x)
    if kind is np.ndarray and x.dtype.kind in "fiub":
        leaves.append(x)
        return kind, x.shape, x.dtype
    if kind is float or kind is int or isinstance(x, np.number):
        leaves.append(x)
        return kind, (), None
    if kind is Tensor and not x.tracked:
        leaves.append(x._data)
        return kind, x._data.shape, x._data.dtype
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
    if hasattr(x, "__array__") and not isinstance(x, Tensor | np.ndarray):  # pandas, say
        return signature(np.asarray(x), leaves)
    if isinstance(x, np.ndarray) and x.dtype.kind in "fiub" and not hasattr(x, "mask"):
        return signature(np.asarray(x), leaves)  # a memmap, say
    return Identity, Identity(x)


def _as_array(x: list[Any]) -> Any:
    first: Any = x
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if type(first) is not float and type(first) is not int:
        return None
    try:
        array = np.array(x)
    except (ValueError, TypeError):  # ragged, or with nodes in it
        return None
    return array if array.dtype.kind in "fi" else None


class StandIns:
    """Makes the arguments that the function is recorded with."""

    def __init__(self, leaves: list[Any], tape: NodeTape) -> None:
        self._leaves, self._tape = enumerate(leaves), tape
        self.objects: list[Any] = []
        """The arguments that are handed over as they are."""
        self._copies: list[tuple[str, Any, Any]] = []  # each with what it held at first

    def make(self, described: Any, hint: str) -> Any:
        kind, parts, *is_leaf = described
        if kind is None:
            return parts[1]
        if kind is Identity:
            if isinstance(parts.thing, np.ndarray):  # of Values, or masked
                self._tape.replayable = False
            self.objects.append(parts.thing)
            return parts.thing
        if is_leaf:
            made = self._leaf(kind, hint)
        elif kind is dict:
            made = {key: self.make(part, str(key)) for key, part in parts}
        else:
            made = kind([self.make(part, hint) for part in parts])
        self._copies.append((hint, made, _held(made)))
        return made

    def _leaf(self, kind: type, hint: str) -> Any:
        position, numbers = next(self._leaves)
        traced = self._tape.input(numbers, f"leaves[{position}]", hint)
        if kind is Tensor:
            self._tape.made(tensor := wrap(traced))
            return tensor
        return TracedList(self._tape, traced.instruction) if kind is TracedList else traced

    def check_unchanged(self) -> None:
        for hint, made, before in self._copies:
            now = _held(made)
            if len(now) != len(before) or any(map(operator.is_not, now, before)):
                raise JitError(
                    f"The function changes its argument {hint}, and under jit the caller would "
                    "not see that. Return the new value instead."
                )


def _held(x: Any) -> list[Any]:
    if isinstance(x, Tensor):
        return [x._data, x._grad, x.tracked]
    if isinstance(x, dict):
        return [*x, *x.values()]
    return list(x) if isinstance(x, list) else []
