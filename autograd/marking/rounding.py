"""What rounding does to a right answer, found by working the problem as many people would."""

import functools
import random
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autograd.backward import match_input
from autograd.graph import Node
from autograd.inspection.trace import Step, Trace
from autograd.marking.answers import FEWEST_DIGITS
from autograd.marking.by_hand import Passing, carried_on
from autograd.ops import Array, Numbers

MOST_DIGITS = 6
"""Nobody keeps more significant digits than this by hand, or more decimal places."""
_MIXED_HABITS = 8

Pencil = Callable[[Numbers], Numbers]
"""What a person writes down for a number, and goes on with."""


class Habit(NamedTuple):
    """The pencil for each kind of number."""

    value: Pencil
    local: Pencil
    delta: Pencil
    reuses_results: bool = True
    """Whether the slope of y = a/b is worked as −y/b from the y on the paper, or anew as −a/b²."""


def _rounded(form: str, halves: int, x: Numbers) -> Numbers:
    """`form` is a format such as ".3g". A half goes away from 0 if `halves` is 1, and to 0 if −1."""
    if isinstance(x, np.ndarray) and x.ndim:
        return np.reshape([_rounded(form, halves, each) for each in x.ravel().tolist()], x.shape)
    result = float(format(float(x) * (1 + halves * 1e-12), form))
    return result if type(x) is float else np.float64(result)


def _unrounded(x: Numbers) -> Numbers:
    return x


def forms_for(right: Array, digits: int) -> list[str]:
    """How a person may have rounded, who writes this answer to about these digits."""
    digits = max(digits, FEWEST_DIGITS)
    places = digits - 1 - int(f"{abs(right).max():e}".partition("e")[2])
    # The zeros at the end of an answer may have been left out.
    forms = [f".{n}g" for n in range(digits, digits + 3) if n <= MOST_DIGITS]
    return forms + [
        f".{n}f" for n in range(places, places + 3) if FEWEST_DIGITS <= n <= MOST_DIGITS
    ]


def pencils(form: str) -> list[Pencil]:
    """Three that always round, each with its own way for a half. The rest round here and there."""
    chance = random.Random(0)
    up, down, as_it_falls = (functools.partial(_rounded, form, halves) for halves in (1, -1, 0))

    def now_and_then(x: Numbers) -> Numbers:
        return (up, up, down, _unrounded, _unrounded)[int(5 * chance.random())](x)

    return [up, down, as_it_falls, *[now_and_then] * _MIXED_HABITS]


def _habits(form: str) -> list[Habit]:
    """Some round every kind of number alike, and some only one or two kinds."""
    each = pencils(form)
    habits = [Habit(pencil, pencil, pencil) for pencil in each]
    habits += [Habit(pencil, pencil, pencil, reuses_results=False) for pencil in each[:3]]
    up = each[0]
    habits += [Habit(up, _unrounded, up), Habit(up, _unrounded, _unrounded)]
    return [*habits, Habit(_unrounded, up, up), Habit(_unrounded, _unrounded, up)]


class RoundedPasses:
    """The same forward and backward pass, by people who make no mistake but round as they go."""

    def __init__(self, record: Trace) -> None:
        self.record = record
        self._long = {x for x in record.nodes if x.op is None and is_long(record.value(x))}
        self._people = functools.cache(lambda form: list(map(self._person, _habits(form))))

    def sums(
        self, steps: Sequence[Step], known: Mapping[Node, Numbers], forms: Sequence[str]
    ) -> list[Array]:
        """What each of them gets from these steps, going by the known deltas."""
        people = (person for form in forms for person in self._people(form))
        return [carried_on(self.record, steps, known, person) for person in people]

    @np.errstate(all="ignore")
    def _person(self, habit: Habit) -> dict[Step, Passing]:
        """How they do each step, after a forward pass of their own."""
        record, worked = self.record, {}
        values: dict[Node, Numbers] = {}
        for node in record.nodes:
            if node.op is None:
                given = record.value(node)  # a short number is copied, and a long one rounded
                values[node] = habit.value(given) if node in self._long else given
                continue
            inputs = zip(node.inputs, node.seen, strict=True)
            xs = [values.get(x, own) if isinstance(x, Node) else own for x, own in inputs]
            result = node.op(*xs, **node.params)
            values[node] = habit.value(result)
            worked[node] = values[node] if habit.reuses_results else result, xs
        return {step: self._passing(step, habit, *worked[step.node]) for step in record.steps}

    def _passing(self, step: Step, habit: Habit, y: Numbers, xs: list[Numbers]) -> Passing:
        op, position, params = step.op, step.position, step.node.params
        is_fork = len(self.record.arrivals[step.input]) > 1
        local = habit.local(1.0 * op.local(position, y, xs, params)) if op.elementwise else None

        def passing(from_above: Numbers) -> Numbers:
            delta = habit.delta(from_above)
            passed = (
                op.pass_back(position, delta, y, xs, params) if local is None else delta * local
            )
            matched: Numbers = match_input(passed, xs[position])
            return habit.delta(matched) if is_fork else matched

        return passing


def is_long(x: Numbers) -> bool:
    """Whether a person would round it, and not copy it."""
    return not np.allclose(_rounded(".4g", 0, x), x, rtol=1e-6, atol=0)
