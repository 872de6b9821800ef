"""What rounding does to a right answer, found by working the problem as many people would."""

import functools
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from autograd.backward import match_input
from autograd.graph import Node
from autograd.inspection.trace import Trace
from autograd.marking.answers import FEWEST_DIGITS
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
        self._passes = functools.cache(lambda form: list(map(self._worked, _habits(form))))

    def deltas(self, node: Node, digits: int) -> Array:
        """What they get for a node's delta, one to a row, if they write it to about these digits."""
        right = np.asarray(self.record.grads[node], float)
        forms = forms_for(right, digits)
        return np.array(
            [right, *(each[node] for form in forms for each in self._passes(form))], float
        )

    @np.errstate(all="ignore")
    def _worked(self, habit: Habit) -> dict[Node, Numbers]:
        """Each delta, before it is rounded to be written down."""
        record = self.record
        values: dict[Node, Numbers] = {}
        results: dict[Node, Numbers] = {}
        seen: dict[Node, list[Numbers]] = {}
        for node in record.nodes:
            if node.op is None:
                given = record.value(node)  # a short number is copied, and a long one rounded
                values[node] = habit.value(given) if node in self._long else given
            else:
                inputs = zip(node.inputs, node.seen, strict=True)
                seen[node] = [
                    values.get(x, own) if isinstance(x, Node) else own for x, own in inputs
                ]
                results[node] = node.op(*seen[node], **node.params)
                values[node] = habit.value(results[node])
        sums = {record.root: record.grads[record.root]}
        deltas = dict(sums)
        for step in record.steps:
            node, xs = step.node, seen[step.node]
            y = values[node] if habit.reuses_results else results[node]
            if step.op.elementwise:
                local = 1.0 * step.op.local(step.position, y, xs, node.params)
                passed = deltas[node] * habit.local(local)
            else:
                passed = step.op.pass_back(step.position, deltas[node], y, xs, node.params)
            passed = match_input(passed, xs[step.position])
            is_fork = len(record.arrivals[step.input]) > 1
            sums[step.input] = sums.get(step.input, 0) + (
                habit.delta(passed) if is_fork else passed
            )
            deltas[step.input] = habit.delta(sums[step.input])
        return sums


def is_long(x: Numbers) -> bool:
    """Whether a person would round it, and not copy it."""
    return not np.allclose(_rounded(".4g", 0, x), x, rtol=1e-6, atol=0)
