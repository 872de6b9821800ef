"""A place where Python keeps a value: a variable, an attribute, or an item of a container."""

import copy
from dataclasses import dataclass, field
from types import LazyImportType
from typing import Any

from autograd.compiler.guards import same
from autograd.compiler.kinds import PLAIN
from autograd.compiler.program import Namespace

ABSENT = sentinel("ABSENT")
"""The value of a global that is not defined, so that Python goes on to the builtins."""


@dataclass(eq=False)
class Place:
    """`holder[key]`. Globals, and the attributes of objects, are items of a dict."""

    name: str
    holder: Any
    key: object
    in_library: bool = False
    """Whether it is part of a model or an optimizer, which may keep state from call to call."""
    value: object = field(init=False)
    """What it held when it was found."""

    def __post_init__(self) -> None:
        self.value = self.get()
        if isinstance(self.value, LazyImportType):  # a `lazy import` that nothing has used yet
            self.value = self.value.resolve()
            self.set(self.value)

    @property
    def address(self) -> tuple[int, object]:
        return id(self.holder), self.key

    def get(self) -> object:
        if isinstance(self.holder, dict):
            return dict.get(self.holder, self.key, ABSENT)
        try:
            return self.holder[self.key]
        except LookupError:
            return ABSENT

    def set(self, value: object) -> None:
        if value is ABSENT:
            self.holder.pop(self.key, None)
        else:
            self.holder[self.key] = value

    def has_changed(self) -> bool:
        now = self.get()
        return now is not self.value and not (isinstance(now, PLAIN) and same(now, self.value))

    def restore(self) -> None:
        self.set(self.value)

    def text(self, names: Namespace) -> str:
        """Python that reads it."""
        return f"{names.name(self.holder)}[{names.name(self.key)}]"

    def guard(self, names: Namespace) -> str:
        """Python that is true while it holds the same."""
        if self.value is ABSENT:
            return f"{names.name(self.key)} not in {names.name(self.holder)}"
        place, value = self.text(names), names.name(self.value)
        if isinstance(self.value, PLAIN):
            return f"({place} is {value} or same({place}, {value}))"
        return f"{place} is {value}"


class Slot(Place):
    """An attribute that is in no dict: a slot, a closure's cell, or a function's code."""

    def get(self) -> object:
        try:
            return getattr(self.holder, str(self.key))
        except AttributeError, ValueError:  # it has not been assigned yet
            return ABSENT

    def set(self, value: object) -> None:
        if value is ABSENT:
            object.__delattr__(self.holder, str(self.key))
        else:
            object.__setattr__(self.holder, str(self.key), value)  # a frozen dataclass's too

    def text(self, names: Namespace) -> str:
        return f"{names.name(self.holder)}.{self.key}"

    def guard(self, names: Namespace) -> str:
        if self.value is ABSENT:
            return f"not {names.name(self.has_changed)}()"
        return super().guard(names)


class ClassAttribute(Slot):
    """As the class itself defines it, whatever a descriptor would make of that."""

    def get(self) -> object:
        return vars(self.holder).get(self.key, ABSENT)

    def set(self, value: object) -> None:
        setattr(self.holder, str(self.key), value)

    def text(self, names: Namespace) -> str:
        if getattr(self.holder, str(self.key), None) is self.value and str(self.key).isidentifier():
            return super().text(names)
        return f"{names.name(self.holder)}.__dict__[{names.name(self.key)}]"


class Outline(Place):
    """A container's keys, in order, or its length. Its items are places of their own."""

    def __post_init__(self) -> None:
        self.value, self._before = self.get(), copy.copy(self.holder)

    def get(self) -> object:
        return list(self.holder) if isinstance(self.holder, dict) else len(self.holder)

    def has_changed(self) -> bool:
        return not same(self.get(), self.value)

    def restore(self) -> None:
        self.holder.clear()
        refill = self.holder.update if isinstance(self.holder, (dict, set)) else self.holder.extend
        refill(self._before)

    def guard(self, names: Namespace) -> str:
        holder, value = names.name(self.holder), names.name(self.value)
        if not self.value:
            return f"not {holder}"
        if isinstance(self.holder, dict):
            return f"[*{holder}] == {value}"
        return f"len({holder}) == {value}"


class Contents(Outline):
    """All of a set, or of a large container of plain data, which one == can compare."""

    def __post_init__(self) -> None:
        copied = copy.copy if isinstance(self.holder, set) else copy.deepcopy
        self.value = self._before = copied(self.holder)

    def get(self) -> object:
        return self.holder

    def has_changed(self) -> bool:
        return not same(self.holder, self.value)

    def guard(self, names: Namespace) -> str:
        return f"{names.name(self.holder)} == {names.name(self.value)}"
