"""The variables of a function that is being recorded.

Their arrays are swapped for traced ones meanwhile, so that they stay live. All else is guarded.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd.compiler.guards import PLAIN, same
from autograd.compiler.program import CALL
from autograd.compiler.tape import Tape
from autograd.compiler.traced import Traced, untraced
from autograd.compiler.variables import Variable, holds_arrays, variables
from autograd.errors import JitError


@contextlib.contextmanager
def captured(roots: list[Any], tape: Tape) -> Iterator[None]:
    """`roots` is the function, and the objects among its arguments."""
    guards, found = tape.guards, variables(roots)
    before = [variable.get() for variable in found]
    given = []
    for variable, value in zip(found, before, strict=True):
        guards.hints.setdefault(id(value), variable.name)
        swap = holds_arrays(value)
        given.append(
            _traced(value, variable.place(guards.names), variable, tape) if swap else value
        )
    tape.dice.watch([*roots, *before])
    lengths = [len(value) if isinstance(value, list) else 0 for value in before]
    try:
        for variable, old, new in zip(found, before, given, strict=True):
            if new is not old:
                variable.set(new)
        watched = [
            [] if holds_arrays(old) else guards.unchanged(variable.place(guards.names), old)
            for variable, old in zip(found, before, strict=True)
        ]
        yield
        tape.dice.look()
        assigned = {i for i, variable in enumerate(found) if not _still(variable, given[i])}
    finally:
        _put_back(found, before, given)
    for i, (variable, conditions) in enumerate(zip(found, watched, strict=True)):
        if i not in assigned and (len(conditions) <= 1 or guards.hold(conditions)):
            guards.add(*conditions)
        elif _is_changed_afresh(variable, tape):
            continue
        elif i in assigned and variable.is_own:
            variable.set(before[i])
            raise JitError(
                f"The function assigns to {variable.name}, as a counter does, and a replay would "
                "not do so. Keep it outside, and pass it in or return it."
            )
        elif i not in assigned and _is_log(before[i], lengths[i]):
            guards.add(conditions[0])  # like a print, that is no reason to record again
        else:
            tape.altered = variable.name


def _is_changed_afresh(variable: Variable, tape: Tape) -> bool:
    """Whether it belongs to Python that runs at every replay, which may keep what state it likes."""
    theirs = variables(arg for x in tape.instructions if x.op is CALL for arg in x.args)
    return any(each.holder is variable.holder and each.key == variable.key for each in theirs)


def _is_log(x: Any, length: int) -> bool:
    """Whether it is a list that has grown by plain data alone."""
    added = x[length:] if isinstance(x, list) else []
    return bool(added) and all(isinstance(item, PLAIN) for item in added)


def _traced(value: Any, place: str, variable: Variable, tape: Tape) -> Any:
    guards = tape.guards
    if not holds_arrays(value):
        guards.add(*guards.unchanged(place, value))
        return value
    if isinstance(value, tuple):
        guards.add(f"len({place}) == {len(value)}")
        parts = [_traced(part, f"{place}[{i}]", variable, tape) for i, part in enumerate(value)]
        return getattr(value, "_make", tuple)(parts)
    guards.add(f"type({place}) is np.ndarray", *guards.like(place, value))
    traced = tape.input(value, place, variable.name)
    tape.captured.add(traced.instruction)
    return traced


def _still(variable: Variable, value: Any) -> bool:
    try:
        now = variable.get()
    except (LookupError, AttributeError, ValueError):  # it was deleted
        return False
    return now is value or (isinstance(value, PLAIN) and same(now, value))


def _put_back(found: list[Variable], before: list[Any], given: list[Any]) -> None:
    disturbed = {}
    for variable, old, new in zip(found, before, given, strict=True):
        if new is old:
            continue
        if variable.is_own or _still(variable, new):
            variable.set(old)
        elif isinstance(variable.holder, dict | list):
            disturbed[id(variable.holder)] = variable.holder
    # Where the function has moved or replaced arrays, it leaves plain ones, as it would eagerly.
    for holder in disturbed.values():
        for key, part in list(holder.items() if isinstance(holder, dict) else enumerate(holder)):
            if isinstance(part, Traced):
                holder[key] = untraced(part) if part.instruction.place else np.copy(untraced(part))
