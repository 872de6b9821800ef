"""A number on a card, with its name, its rule and the line of arithmetic that gives it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autograd.inspection import formula, notation
from autograd.inspection.arithmetic import Equation, Number, Sheet
from autograd.inspection.formula import Term
from autograd.inspection.notation import Math
from autograd.ops import Array
from nn.show.cards.losses import Formula

_MOST_LINES = 400  # nobody works more by hand. A 6-6-6-6 network has about 300


class Fact(NamedTuple):
    """slope = 1 − a² = 1 − 0.762² = 0.42"""

    name: str
    result: Number
    line: Equation | None = None
    rule: str = ""

    def lead(self, rule: bool = True, numbers: bool = True) -> str:
        """All that comes before the result. A side that says nothing new is left out."""
        sides = [self.name, self.rule if rule else ""]
        if numbers and self.line:
            sides.append(self.line.left.text)
        written = [side for side in dict.fromkeys(sides) if side not in ("", self.result.math.text)]
        sign = self.line.sign if self.line else "="
        return f"{' = '.join(written)} {sign} " if written else ""

    def text(self, rule: bool = True, numbers: bool = True) -> str:
        """The whole line."""
        return self.lead(rule, numbers) + self.result.math.text


class FactSheet(Sheet):
    """A sheet that knows the line which gives each of its numbers."""

    def __init__(self, digits: int, blanks: bool) -> None:
        super().__init__(digits, blanks)
        self.sources: dict[Number, Equation] = {}

    def fact(
        self,
        name: str,
        write: Callable[[list[Math]], Math],
        operands: Sequence[Number],
        redo: Callable[..., Array],
        result: Number,
        rule: str = "",
    ) -> Fact:
        """State that `redo(*operands)` is `result`. `write` puts the printed operands together."""
        self.sources[result] = self.equation(write, operands, redo, result)
        return Fact(name, result, self.sources[result], rule)

    def computed(
        self, name: str, compute: Formula, operands: Mapping[str, Number], result: Number
    ) -> Fact:
        """State a formula, which is run on its operands' names, their digits and their values."""
        numbers = list(operands.values())

        def write(parts: list[Math]) -> Math:
            written = formula.written(compute(*terms(parts, numbers)))
            # A setting goes without its keyword: leaky_relu's slope= is not the slope of a card.
            return written._replace(text=re.sub(r", \w+=", ", ", written.text))

        def redo(*values: Array) -> Array:
            return np.asarray(compute(*values))

        return self.fact(name, write, numbers, redo, result, write(symbols(*operands)).text)

    def summed(self, name: str, parts: Sequence[Number], result: Number, left_out: int = 0) -> Fact:
        """State a sum. Its last term stands for all those that are `left_out`, if any are."""
        line = self.sources[result] = self.total(parts, result, len(parts))
        line.write = lambda texts: added_with_rest(texts, left_out)
        return Fact(name, result, line)

    def averaged(
        self, name: str, parts: Sequence[Number], count: int, result: Number, left_out: int
    ) -> Fact:
        """State a sum that is divided by `count`. `left_out` is as in `summed`."""

        def write(texts: list[Math]) -> Math:
            added = added_with_rest(texts, left_out)
            if count == 1:
                return added
            return notation.fill(f"{{}}/{count}", added.within(notation.PRODUCT))

        return self.fact(name, write, parts, lambda *xs: np.sum(xs) / count, result)

    def make_workable(self) -> None:
        """Give the given numbers so many digits that every answer can be had from them alone.

        Each line holds by itself, but a student carries errors on from one line to the next.
        """
        if len(self.sources) > _MOST_LINES:
            return
        for answer in self.sources:
            lines: dict[Number, Equation] = {}
            self._collect(answer, lines)
            if len(lines) > 1:
                self._state_as_one(answer, lines)

    def _collect(self, number: Number, lines: dict[Number, Equation]) -> None:
        """The lines that a student works to get an answer, each after those that it needs."""
        if number.blank and number not in lines:
            for operand in self.sources[number].operands:
                self._collect(operand, lines)
            lines[number] = self.sources[number]

    def _state_as_one(self, answer: Number, lines: dict[Number, Equation]) -> None:
        operands = (x for line in lines.values() for x in line.operands)
        given = list(dict.fromkeys(x for x in operands if not x.blank))

        def worked(*typed: Array) -> Array:
            known = dict(zip(given, typed, strict=True))
            for result, line in lines.items():
                known[result] = np.asarray(line.redo(*(known[x] for x in line.operands)))
            return known[answer]

        self.equation("", given, worked, self.answer(answer.value))


def symbols(*names: str) -> list[Math]:
    """Our own names, as they stand in a formula."""
    return [notation.fill(name) for name in names]


def terms(parts: Sequence[Math], numbers: Sequence[Number]) -> list[Term]:
    """Numbers that write themselves as `parts` when a formula is run on them."""
    return [Term(part, x.value) for part, x in zip(parts, numbers, strict=True)]


def labelled(term: Math, label: str) -> Math:
    """0.02 (penalty)"""
    return term._replace(text=f"{term.text} ({label})")


def added_with_rest(parts: list[Math], left_out: int) -> Math:
    """1.6 + 0.321 − 0.7 (5 more)"""
    if left_out:
        parts = [*parts[:-1], labelled(parts[-1], f"{left_out:,} more")]
    return notation.added(parts)


def derivative_by(letter: str) -> str:
    """∂L/∂a, or δ for ∂L/∂z"""
    return "δ" if letter == "z" else f"∂L/∂{letter}"


def rest_of(parts: Array, shown: Iterable[int]) -> float:
    """The sum of the parts that are not shown."""
    return float(np.delete(parts, list(shown)).sum())
