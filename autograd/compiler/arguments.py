"""A call's arguments: the numbers in them, which stay live, and the rest, which picks a program."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd.compiler.guards import PLAIN
from autograd.compiler.nodes import NodeTape
from autograd.compiler.traced import TracedList
from autograd.tensor import Tensor, wrap
from autograd.value import Value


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
    if kind is Tensor and not x._tracked:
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
        return None, x
    if isinstance(x, tuple) and hasattr(x, "_make"):
        return x._make, signature(tuple(x), leaves)[1]
    if hasattr(x, "__array__") and not isinstance(x, Tensor | np.ndarray):  # pandas, say
        return signature(np.asarray(x), leaves)
    return (
        (Identity, Identity(x))
        if not isinstance(x, np.ndarray) or x.dtype.hasobject
        else signature(np.array(x), leaves)
    )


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


def stand_in(described: Any, leaves: Iterator[tuple[int, Any]], tape: NodeTape, hint: str) -> Any:
    """The argument that the function is recorded with."""
    kind, parts, *is_leaf = described
    if is_leaf:
        position, numbers = next(leaves)
        traced = tape.input(numbers, f"leaves[{position}]", hint)
        if kind is Tensor:
            tape.made(tensor := wrap(traced))
            return tensor
        return TracedList(tape, traced.instruction) if kind is TracedList else traced
    if kind is dict:
        return {key: stand_in(part, leaves, tape, str(key)) for key, part in parts}
    if kind is Identity:
        if isinstance(parts.thing, np.ndarray) or (
            isinstance(parts.thing, Tensor | Value) and parts.thing.op
        ):
            tape.replayable = False
        return parts.thing
    return parts if kind is None else kind([stand_in(part, leaves, tape, hint) for part in parts])
