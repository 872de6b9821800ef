"""The Python state of a function that is being recorded.

Each place within its reach is guarded, and a replay first checks that it holds the same. An array
stays live: a stand-in takes its place meanwhile. So does a tripwire, for whatever is unknown.
"""

import builtins
import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from logging import Logger
from types import NoneType

import numpy as np

from autograd.compiler import kinds
from autograd.compiler.places import ABSENT, Outline, Place
from autograd.compiler.reach import Reach
from autograd.compiler.tape import Tape
from autograd.compiler.tripwire import Tripwire
from autograd.compiler.type_tests import TYPE_TESTS
from autograd.hooks.replaying import unfollowed
from autograd.ops import PYTHON_NUMBERS

Volatile = dict[tuple[int, object], object]
"""The addresses of places that `afresh` changes, or that are to stay live, each with its holder."""


class Scope:
    def __init__(self, roots: list[object], tape: Tape, volatile: Volatile) -> None:
        self.tape, self.volatile, self.reach = tape, volatile, Reach(roots)
        self._tripwires: dict[int, Tripwire] = {}
        self._laid: dict[Place, object] = {}
        self._live: list[Place] = []
        self._watched: list[Place] = []
        self._excused: set[Place] = set()  # afresh has changed them
        for place in self.reach.places.values():
            is_live = not isinstance(
                place.value, (bool, str, NoneType)
            )  # `is` would not ask a stand-in
            if place.address in volatile and is_live and not isinstance(place, Outline):
                self._live.append(place)
            elif not (place.address in volatile and isinstance(place, Outline)):
                self._watched.append(place)
                self._prepare(place, guard=place.holder is not roots)
        self._guard_kinds()
        if self.reach.refusals:
            raise unfollowed(self.reach.refusals[0])

    def _prepare(self, place: Place, guard: bool) -> None:
        guards, value = self.tape.guards, place.value
        if isinstance(place, Outline):
            guards.add(place.guard(guards.names))
            return
        found = getattr(builtins, str(place.key), None) if value is ABSENT else value
        if isinstance(value, Logger):
            level = f"{guards.names.name(value)}.getEffectiveLevel()"
            guards.add(f"{level} == {value.getEffectiveLevel()}")
        if id(found) in TYPE_TESTS:
            self._laid[place] = TYPE_TESTS[id(found)]
        elif value is ABSENT and place.key in kinds.IMPURE and found:
            self._laid[place] = self.tripwire(found, place.name)
        elif (stand_in := self._stand_in(value, place.text(guards.names), place.name)) is not value:
            self._laid[place] = stand_in
        if guard and not _holds_arrays(value):
            guards.add(place.guard(guards.names))

    def _guard_kinds(self) -> None:
        """An object may be given another class, or another __dict__, and a class a new attribute."""
        name = self.tape.guards.names.name
        for thing in self.reach.instances:
            self.tape.guards.add(f"type({name(thing)}) is {name(type(thing))}")
            if hasattr(thing, "__dict__"):
                self.tape.guards.add(f"{name(thing)}.__dict__ is {name(vars(thing))}")
        for kind in self.reach.classes:
            self.tape.guards.add(f"len({name(vars(kind))}) == {len(vars(kind))}")

    def _stand_in(self, value: object, text: str, name: str) -> object:
        """What the function is to find in the place of `value`. `text` is Python that reads it."""
        guards = self.tape.guards
        if kinds.is_array(value):
            guards.add(
                f"type({text}) is {guards.names.name(type(value))}", *guards.like(text, value)
            )
            return self.tape.input(value, text, hint_for(name), self.tape.captured)
        if not self.needs_stand_in(value):
            return value
        if not isinstance(value, (tuple, functools.partial)):
            return self.tripwire(value, name)
        if _holds_arrays(value):  # it may be made anew around them, so its parts are guarded
            guards.add(f"type({text}) is {guards.names.name(type(value))}")
            guards.add(f"len(parts({text})) == {len(kinds.fixed_parts(value) or ())}")
        parts = []
        for i, part in enumerate(kinds.fixed_parts(value) or ()):
            inside = f"{text}[{i}]" if isinstance(value, tuple) else f"parts({text})[{i}]"
            parts.append(self._stand_in(part, inside, name))
            if _holds_arrays(value) and not _holds_arrays(part):
                guards.add(f"same({inside}, {guards.names.name(part)})")
        return rebuilt(value, parts)

    def needs_stand_in(self, value: object) -> bool:
        if (
            kinds.is_array(value)
            or kinds.is_unknown(value)
            or (id(value), Outline) in self.volatile
        ):
            return True
        fixed = list(value) if isinstance(value, (set, dict)) else kinds.fixed_parts(value)
        return any(map(self.needs_stand_in, fixed or ()))

    def tripwire(self, thing: object, name: str) -> Tripwire:
        """One for each thing, so that `is` still tells which are the same."""
        return self._tripwires.setdefault(id(thing), Tripwire(thing, name))

    def also_lay(self, place: Place, stand_in: object) -> None:
        self._laid[place] = stand_in

    @contextmanager
    def laid(self) -> Iterator[None]:
        """Put the stand-ins in place for a while."""
        try:
            self._lay()
            yield
        finally:
            self._lift()

    def _lay(self) -> None:
        for place in self._live:
            place.value = place.get()
            if (
                type(place.value) in PYTHON_NUMBERS
                or isinstance(place.value, np.number)
                or kinds.is_array(place.value)
            ):
                self._laid[place] = self.tape.read_afresh(place.get)
            elif place.value is not ABSENT:
                self._laid[place] = self.tripwire(place.value, place.name)
        for place, stand_in in self._laid.items():
            if place.get() is place.value:
                place.set(stand_in)

    def _lift(self) -> None:
        for place, stand_in in self._laid.items():
            if place.get() is stand_in:
                place.restore()

    @contextmanager
    def lifted(self) -> Iterator[None]:
        """For Python that runs at every replay. It sees the real things, and may change them."""
        self._lift()
        if any(place.has_changed() for place in self._live):
            self.tape.replayable = False
        before = self.changed()
        try:
            yield
        finally:
            for place in set(self.changed()).difference(before, self._live):
                self._excused.add(place)
                self.keep_live(place.holder, place.key)
                self.tape.replayable = False
            self._lay()

    def keep_live(self, holder: object, key: object) -> None:
        """From the next recording on, that place is read anew at every replay."""
        is_attributes = any(holder is getattr(x, "__dict__", None) for x in self.reach.instances)
        if (id(holder), key) not in self.volatile and not (key is Outline and is_attributes):
            self.volatile[id(holder), key] = holder
            self.tape.replayable = False

    def changed(self) -> list[Place]:
        """The places that the function itself has changed."""
        places = (*self._watched, *self._live)
        return [place for place in places if place not in self._excused and place.has_changed()]


def hint_for(name: str) -> str:
    """What generated code calls the thing at `model.layers[0].weight`: its last word."""
    words = re.findall(r"[A-Za-z_]\w*", name)
    return words[-1] if words else "x"


def _holds_arrays(x: object) -> bool:
    if isinstance(x, (tuple, functools.partial)):
        return any(map(_holds_arrays, kinds.fixed_parts(x) or ()))
    return kinds.is_array(x)


def rebuilt(like: object, parts: list[object]) -> object:
    """A tuple or a partial, with other parts."""
    if isinstance(like, tuple):
        return tuple.__new__(type(like), parts)
    partial = functools.partial(print)
    partial.__setstate__((*parts, None))  # type: ignore[attr-defined]
    return partial
