"""The globals and closure of a jitted function, and of the user's functions that it names.

Their arrays are swapped for traced ones while it is recorded, so that they stay live. All else in
them is guarded.
"""

import contextlib
import dis
import functools
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd.compiler.guards import PLAIN, same
from autograd.compiler.tape import Tape
from autograd.errors import JitError


class _Variable:
    def __init__(self, name: str, holder: Any) -> None:
        self.name, self.holder = name, holder  # a dict of globals, or a closure's cell

    def get(self) -> Any:
        return (
            self.holder[self.name] if isinstance(self.holder, dict) else self.holder.cell_contents
        )

    def set(self, value: Any) -> None:
        if isinstance(self.holder, dict):
            self.holder[self.name] = value
        else:
            self.holder.cell_contents = value

    def place(self, tape: Tape) -> str:
        name = tape.guards.names.name
        inside = f"[{name(self.name)}]" if isinstance(self.holder, dict) else ".cell_contents"
        return name(self.holder) + inside


@contextlib.contextmanager
def captured(function: Any, tape: Tape) -> Iterator[None]:
    guards, swapped, watched = tape.guards, [], []
    for variable, value in list(_variables(function)):
        place = variable.place(tape)
        guards.hints.setdefault(id(value), variable.name)
        if type(value) is np.ndarray and value.dtype.kind in "fiub":
            guards.add(f"type({place}) is np.ndarray", *guards.like(place, value))
            traced = tape.input(value, place, variable.name)
            tape.captured.add(traced.instruction)
            swapped.append((variable, value, traced))
        else:
            watched.append((variable, value, guards.unchanged(place, value)))
    try:
        for variable, _, traced in swapped:
            variable.set(traced)
        yield
        changed = [v for v, _, traced in swapped if v.get() is not traced]
    finally:
        for variable, array, _ in swapped:
            variable.set(array)
    for variable, value, conditions in watched:
        if variable.get() is not value and not (
            isinstance(value, PLAIN) and same(variable.get(), value)
        ):
            changed.append(variable)
            variable.set(value)
        # A list that the function itself appends to is a side effect, and no reason to record again.
        guards.add(
            *conditions if len(conditions) == 1 or guards.hold(conditions) else conditions[:1]
        )
    if changed:
        raise JitError(
            f"The function assigns to {changed[0].name}, as a counter does, and a replay would not "
            "do so. Keep it outside, and pass it in or return it."
        )


def _variables(function: Any) -> Iterator[tuple[_Variable, Any]]:
    pending, seen = [function], set[Any]()
    for each in pending:
        if isinstance(each, MethodType | functools.partial):
            pending.append(each.__func__ if isinstance(each, MethodType) else each.func)
        elif hasattr(each, "__dict__") and "__wrapped__" in vars(each):
            pending.append(each.__wrapped__)
        if not isinstance(each, FunctionType) or each in seen:
            continue
        seen.add(each)
        variables = list(map(_Variable, each.__code__.co_freevars, each.__closure__ or ()))
        if each.__globals__.get("__name__", "").partition(".")[0] not in (
            "autograd",
            "nn",
            "numpy",
        ):
            variables += [_Variable(name, each.__globals__) for name in _globals(each.__code__)]
        for variable in variables:
            key = id(variable.holder), variable.name
            with contextlib.suppress(KeyError, ValueError):  # a builtin, or an empty cell
                if key not in seen and not isinstance(value := variable.get(), ModuleType):
                    seen.add(key)
                    pending.append(value)
                    yield variable, value


def _globals(code: CodeType) -> Iterator[str]:
    yield from (
        step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL")
    )
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals(inner)
