"""The Python state that a function names: globals, closure, defaults, and attributes of those.

The search goes on into the user's other functions and methods that it comes across.
"""

import contextlib
import dis
import functools
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.guards import PLAIN
from autograd.compiler.program import Instruction, Namespace
from autograd.ops import Op, Operand

_LIBRARIES = ("autograd", "nn", "numpy", "builtins")


class Variable(NamedTuple):
    """`holder[key]` in a dict or a list, or else an attribute, as of a closure's cell."""

    name: str
    holder: Any
    key: Any
    is_own: bool = False
    """A global, or part of a closure."""

    def get(self) -> Any:
        if isinstance(self.holder, dict | list):
            return self.holder[self.key]
        return getattr(self.holder, self.key)

    def set(self, value: Any) -> None:
        if isinstance(self.holder, dict | list):
            self.holder[self.key] = value
        elif isinstance(self.holder, type):
            setattr(self.holder, self.key, value)
        else:
            object.__setattr__(self.holder, self.key, value)  # a frozen dataclass, too

    def place(self, names: Namespace) -> str:
        if isinstance(self.holder, dict | list):
            return f"{names.name(self.holder)}[{names.name(self.key)}]"
        return f"{names.name(self.holder)}.{self.key}"


def holds_arrays(x: Any) -> bool:
    """Whether it is an array of numbers, or a tuple with one inside."""
    if type(x) is tuple or (isinstance(x, tuple) and hasattr(x, "_make")):
        return any(map(holds_arrays, x))
    return type(x) is np.ndarray and x.dtype.kind in "fiub"


def variables(roots: Iterable[Any]) -> list[Variable]:
    search = _Search()
    pending = list(roots)
    while pending:
        for thing in pending:  # the list grows as we walk it
            pending += search.inside(thing)
        # A function that was found late may name attributes of an object that was found early.
        pending = [part for thing in search.objects for part in search.attributes(thing)]
        pending = [part for part in pending if search.is_new(part)]
    return list(search.found.values())


class _Search:
    def __init__(self) -> None:
        self.found: dict[tuple[int, Any], Variable] = {}
        self.objects: list[Any] = []
        self.names: dict[str, None] = dict.fromkeys(["__call__", "forward"])
        self._seen: dict[int, Any] = {}
        self._hints: dict[int, str] = {}

    def is_new(self, thing: Any) -> bool:
        closed = isinstance(thing, (*PLAIN, Operand, Op, Instruction, np.ndarray, ModuleType))
        return not closed and id(thing) not in self._seen

    def inside(self, thing: Any) -> Iterator[Any]:
        if not self.is_new(thing):
            return
        self._seen[id(thing)] = thing
        if isinstance(thing, FunctionType):
            yield from self._in_function(thing)
        elif isinstance(thing, MethodType):
            yield from (thing.__func__, thing.__self__)
        elif isinstance(thing, functools.partial):
            yield from (thing.func, thing.args, thing.keywords)
        elif isinstance(thing, property):
            yield thing.fget
        elif isinstance(thing, tuple):
            yield from thing
        elif isinstance(thing, dict | list):
            called = self._hints.get(id(thing), "captured")
            for key, part in thing.items() if isinstance(thing, dict) else enumerate(thing):
                if holds_arrays(part):
                    self._note(Variable(key if isinstance(key, str) else called, thing, key))
                yield part
        elif isinstance(thing, staticmethod) or "__wrapped__" in getattr(thing, "__dict__", ()):
            yield thing.__wrapped__
        else:
            self.objects.append(thing)

    def attributes(self, thing: Any) -> Iterator[Any]:
        """Those of its attributes, and of its classes', whose names are in the code."""
        is_class = isinstance(thing, type)
        own = {} if is_class else getattr(thing, "__dict__", {})
        for name in [name for name in own if name in self.names]:
            yield self._note(Variable(name, own, name))
        if callable(thing):  # a model, whose layers may be the user's own
            yield from filter(callable, own.values())
        for kind in (thing if is_class else type(thing)).__mro__:
            if _is_library(kind.__module__):
                continue
            for name, value in vars(kind).items():
                if name not in self.names or name in own:
                    continue
                if isinstance(value, MemberDescriptorType) and not is_class:  # a slot
                    value = self._note(Variable(name, thing, name))
                elif holds_arrays(value):
                    self._note(Variable(name, kind, name))
                elif not hasattr(value, "__get__"):  # by way of the object, which may override it
                    self._note(Variable(name, thing, name))
                yield value

    def _in_function(self, function: FunctionType) -> Iterator[Any]:
        code = function.__code__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            yield self._note(Variable(name, cell, "cell_contents", is_own=True))
        yield vars(function).get("__wrapped__")
        if _is_library(function.__globals__.get("__name__", "")):
            return
        if holds_arrays(function.__defaults__):
            self._note(Variable("default", function, "__defaults__"))
        yield from (function.__defaults__, function.__kwdefaults__)
        for step in _steps(code):
            if step.opname.endswith("_GLOBAL"):
                name = step.argval
                yield self._note(Variable(name, function.__globals__, name, is_own=True))
            elif step.opname.endswith(("_ATTR", "_METHOD")):
                self.names[step.argval] = None

    def _note(self, variable: Variable) -> Any:
        with contextlib.suppress(KeyError, ValueError, AttributeError):  # a builtin, or unset
            if not isinstance(value := variable.get(), ModuleType):
                self.found.setdefault((id(variable.holder), variable.key), variable)
                self._hints.setdefault(id(value), variable.name)
                return value
        return None


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps(inner)
