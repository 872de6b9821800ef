"""Searching an attribute's value for the things that a module has to look after."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from types import FunctionType, MethodType, ModuleType

import numpy as np

from autograd import Node, Tensor, ops


class Holder:
    """A Module, as this file sees it: something that looks after its own attributes."""


def parts(path: str, value: object) -> Iterator[tuple[str, object]]:
    """The value itself or, if it is a container, all that is in it, each with its path."""
    items = None if isinstance(value, Holder) else _items(value)
    if items is None:
        yield path, value
        return
    for key, part in items:
        yield from parts(f"{path}.{key}", part)


def _items(value: object) -> Iterable[tuple[object, object]] | None:
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, (list, tuple, deque)):
        return enumerate(value)
    if isinstance(value, np.ndarray) and value.dtype.hasobject and value.ndim:
        return enumerate(value)
    return None


def hidden_in(x: object, depth: int = 2) -> Iterator[Holder | Node]:
    """The modules and nodes in a set or a plain object, where they have no path to be saved by."""
    if isinstance(x, (Holder, Node)):
        yield x
        return
    is_code = isinstance(x, (type, ModuleType, FunctionType, MethodType))
    only_refers = hasattr(x, "param_groups") or hasattr(x, "__wrapped__")  # an optimizer; a jit
    if depth and not is_code and not only_refers:
        inside = list(x) if isinstance(x, (set, frozenset)) else getattr(x, "__dict__", {})
        for _, part in parts("", inside):
            yield from hidden_in(part, depth - 1)


def only_source(x: object) -> object:
    """The leaf that a Tensor is a scaled, shifted or reshaped copy of, if there is one."""
    while isinstance(x, Tensor) and x.op is not None:
        arrays = [each for each in x.inputs if not np.isscalar(each)]
        if len(arrays) != 1 or not (x.op.elementwise or x.op in (ops.reshape, ops.transpose)):
            return None
        x = arrays[0]
    return x
