"""What a recording took for granted. Each is a line of Python that a replay checks first."""

from collections.abc import Collection
from typing import Any

import numpy as np

from autograd.compiler.program import Namespace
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
        self._watched: set[int] = set()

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
        name = self.names.name(thing)
        if isinstance(thing, PLAIN):
            return [f"({place} is {name} or same({place}, {name}))"]
        return [f"{place} is {name}", *self.contents(thing)]

    def contents(self, container: Any, but: Collection[str] = ()) -> list[str]:
        if not isinstance(container, list | tuple | dict) or id(container) in self._watched:
            return []
        self._watched.add(id(container))
        name = self.names.name(container)
        if isinstance(container, list) and _compares_safely(container):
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


def _compares_safely(x: Any) -> bool:
    """Whether == on it is quick and means "unchanged". On arrays it goes element by element."""
    if isinstance(x, list | tuple):
        return all(map(_compares_safely, x))
    return not isinstance(x, np.ndarray | Tensor | dict)


def _copied(x: Any) -> Any:
    return (
        [*map(_copied, x)]
        if isinstance(x, list)
        else tuple(map(_copied, x))
        if isinstance(x, tuple)
        else x
    )
