"""A backward pass as a person does it: from their own numbers, with their slips and their rounding."""

import functools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from autograd.backward import match_input
from autograd.graph import Node
from autograd.inspection.trace import Step, Trace
from autograd.marking.answers import FEWEST_DIGITS
from autograd.ops import Array, Numbers

Passing = Callable[[Numbers], Numbers]
"""Takes the delta from above, and gives the delta that is passed on."""

_MIXED_HABITS = 8
_MOST_DIGITS_BY_HAND = 6


def passed_on(step: Step, delta: Numbers) -> Numbers:
    """What the step rightly passes on, if this is the delta from above."""
    node = step.node
    passed = step.op.pass_back(step.position, delta, node.result, node.seen, node.params)
    matched: Numbers = match_input(passed, node.seen[step.position])
    return matched


def steps_behind(record: Trace, steps: Sequence[Step], known: Mapping[Node, Numbers]) -> list[Step]:
    """These steps, and all that it takes to reach them from known deltas. The nearest come first."""
    found, reached = list(steps), set(known)
    for step in found:  # the list grows as we walk it
        if step.node not in reached:
            reached.add(step.node)
            found += record.arrivals.get(step.node, [])
    return found


@np.errstate(all="ignore")
def carried_on(
    record: Trace,
    steps: Sequence[Step],
    known: Mapping[Node, Numbers],
    instead: Mapping[Step, Passing],
) -> Array:
    """The sum that these steps pass on, going by the known deltas, with some steps done otherwise."""
    sums = {record.root: record.grads[record.root]}
    passed = {}
    for step in sorted(steps_behind(record, steps, known), key=lambda step: step.number):
        delta = known[step.node] if step.node in known else sums[step.node]
        passed[step] = instead[step](delta) if step in instead else passed_on(step, delta)
        sums[step.input] = sums.get(step.input, 0) + passed[step]
    return np.asarray(sum(passed[step] for step in steps), float)


@dataclass(frozen=True)
class Rounding:
    """To some significant digits, or else to some decimal places."""

    count: int
    significant: bool

    def __call__(self, x: Numbers) -> Numbers:
        if np.ndim(x):
            return np.reshape([self(each) for each in np.ravel(x).tolist()], np.shape(x))
        nudged = float(x) * (1 + 1e-12)  # a person rounds a half away from 0
        rounded = f"{nudged:.{self.count}g}" if self.significant else f"{nudged:.{self.count}f}"
        return float(rounded) if isinstance(x, float) else np.float64(rounded)


class RoundedPasses:
    """The same forward and backward pass, by many people who make no mistake but round as they go."""

    def __init__(self, record: Trace) -> None:
        self.record = record
        self._rounded_by = functools.cache(self._each_habit)

    def deltas(self, node: Node, digits: int) -> Array:
        """What they get for a node's delta, one to a row, if they write it to about these digits."""
        right = np.asarray(self.record.grads[node], float)
        digits, roundings = max(digits, FEWEST_DIGITS), []
        if digits <= _MOST_DIGITS_BY_HAND and np.isfinite(right).all():
            places = digits - 1 - int(f"{abs(right).max():e}".partition("e")[2])
            for more in range(3):  # the zeros at the end of an answer may have been left out
                roundings.append(Rounding(digits + more, significant=True))
                if FEWEST_DIGITS <= places + more <= _MOST_DIGITS_BY_HAND:
                    roundings.append(Rounding(places + more, significant=False))
        found = [each[node] for rounding in roundings for each in self._rounded_by(rounding)]
        return np.array([right, *found], float)

    def _each_habit(self, rounding: Rounding) -> list[dict[Node, Numbers]]:
        """Some round everything, some only one kind of number, and some here and there."""
        chance = random.Random(0)

        def now_and_then(x: Numbers) -> Numbers:
            return rounding(x) if chance.random() < 0.6 else x

        def never(x: Numbers) -> Numbers:
            return x

        habits: list[tuple[Passing, Passing, Passing]] = [
            (rounding, rounding, rounding),
            (rounding, never, rounding),
            (rounding, never, never),
            (never, rounding, rounding),
            (never, never, rounding),
            *[(now_and_then, now_and_then, now_and_then)] * _MIXED_HABITS,
        ]
        return [self._worked(*habit) for habit in habits]

    @np.errstate(all="ignore")
    def _worked(self, value: Passing, local: Passing, delta: Passing) -> dict[Node, Numbers]:
        """Each argument is what the person does to that kind of number before going on."""
        record = self.record
        values: dict[Node, Numbers] = {}
        seen: dict[Node, list[Numbers]] = {}
        for node in record.nodes:
            if node.op is None:
                given = record.value(node)  # a short number is copied, and a long one rounded
                is_short = np.allclose(Rounding(4, significant=True)(given), given, 1e-6, 0)
                values[node] = given if is_short else value(given)
            else:
                inputs = zip(node.inputs, node.seen, strict=True)
                seen[node] = [
                    values.get(x, own) if isinstance(x, Node) else own for x, own in inputs
                ]
                values[node] = value(node.op(*seen[node], **node.params))
        sums = {record.root: record.grads[record.root]}
        for step in record.steps:
            node, y, xs = step.node, values[step.node], seen[step.node]
            if step.op.elementwise:
                passed = sums[node] * local(1.0 * step.op.local(step.position, y, xs, node.params))
            else:
                passed = step.op.pass_back(step.position, sums[node], y, xs, node.params)
            total = sums.get(step.input, 0) + delta(match_input(passed, xs[step.position]))
            sums[step.input] = delta(total) if step.complete else total
        return sums
