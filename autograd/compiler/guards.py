"""What a recording took for granted. Each is a line of Python that a replay checks first."""

from collections.abc import Collection
from typing import Any

import numpy as np

from autograd.compiler.program import Namespace
from autograd.compiler.traced import Traced
from autograd.graph import Node
from autograd.tensor import Tensor

PLAIN = (bool, int, float, str, type(None), np.generic)


def same(a: Any, b: Any) -> bool:
    """The same object, or plain data that is equal and of the same type."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, dict):
        return same(list(a.items()), list(b.items()))
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
    return not isinstance(a, Node) and bool(a == b or (a != a and b != b))


class Guards:
    def __init__(self) -> None:
        self.names = Namespace(np=np, same=same)
        self.conditions: dict[str, None] = {}
        self.hints: dict[int, str] = {}
        """What things were called where they were found."""
        self._contents: dict[int, list[str]] = {}

    def add(self, *conditions: str) -> None:
        self.conditions |= dict.fromkeys(conditions)

    def like(self, place: str, array: Any) -> list[str]:
        """That `place` holds an array of this shape and dtype."""
        return [
            f"{place}.shape == {array.shape}",
            f"{place}.dtype == {self.names.name(array.dtype)}",
        ]

    def unchanged(self, place: str, thing: Any) -> list[str]:
        """That `place` still holds `thing` and, if that is a list or a dict, the same contents."""
        if _is_swapped_in(thing):
            return []  # it stands for a captured array, which has guards of its own
        name = self.names.name(thing)
        if isinstance(thing, PLAIN):
            return [f"({place} is {name} or same({place}, {name}))"]
        return [f"{place} is {name}", *self.contents(thing)]

    def contents(self, container: Any, but: Collection[str] = ()) -> list[str]:
        """That it holds what it held when it was first asked about."""
        of_objects = isinstance(container, np.ndarray) and container.dtype.hasobject
        if not (of_objects or isinstance(container, list | tuple | dict | set)):
            return []
        if id(container) not in self._contents:
            self._contents[id(container)] = []  # it may hold itself
            self._contents[id(container)] = self._described(container, but)
        return self._contents[id(container)]

    def _described(self, container: Any, but: Collection[str]) -> list[str]:
        name = self.names.name(container)
        if isinstance(container, np.ndarray):
            return [f"same({name}.tolist(), {self.names.name(container.tolist())})"]
        if isinstance(container, set) or (isinstance(container, list) and _is_simple(container)):
            return [f"{name} == {self.names.name(_copied(container))}"]
        conditions = [f"len({name}) == {len(container)}"]
        for key, part in container.items() if isinstance(container, dict) else enumerate(container):
            if isinstance(key, str):
                self.hints.setdefault(id(part), key)
            if key not in but:
                conditions += self.unchanged(f"{name}[{self.names.name(key)}]", part)
        return conditions

    def hold(self, conditions: Collection[str]) -> bool:
        return bool(self.names.define(self.source(conditions), "holds")())

    def source(self, conditions: Collection[str]) -> str:
        test = "\n            and ".join(conditions) or "True"
        return (
            f"def holds():\n    try:\n        return ({test})\n"
            "    except Exception:\n        return False\n"
        )


def _is_swapped_in(x: Any) -> bool:
    if isinstance(x, tuple):
        return any(map(_is_swapped_in, x))
    return isinstance(x, Traced) and x.is_recording and x.instruction in x.tape.captured


def _is_simple(x: Any) -> bool:
    """Whether == on it is quick and means "unchanged". On arrays it goes element by element."""
    if isinstance(x, list | tuple):
        return all(map(_is_simple, x))
    return not isinstance(x, np.ndarray | Tensor | Traced | dict | set)


def _copied(x: Any) -> Any:
    if isinstance(x, list):
        return [*map(_copied, x)]
    if isinstance(x, tuple):
        return tuple(map(_copied, x))
    return set(x) if isinstance(x, set) else x
