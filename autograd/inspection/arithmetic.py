"""Arithmetic that is true as printed.

Redone on a calculator from the printed numbers, a line lands within 2 in the last digit of its
printed result. Operands get more digits where that takes them.

>>> Sheet().total([1.0001, -1.0002], 1.0001 - 1.0002).math.text
'1.0001 − 1.0002 = −0.0001'
>>> Sheet().product([0.21391, 1.5], 0.320865).math.text
'0.214 × 1.5 = 0.321'
>>> Sheet().equation("{} − {}·{}", [0.5, 0.1, -2.0], lambda w, lr, g: w - lr * g, 0.7).math.text
'0.5 − 0.1·(−2) = 0.7'
>>> [side.text for side in change(-0.32558, -0.32563)]
['−0.32558', '−0.32563']

A number that several lines share, or that stands on a card of its own, should read the same
everywhere. Make it a `Number` on a `Sheet`, state every line, and only then print:

>>> sheet = Sheet(digits=3)
>>> a, slope, delta = sheet.number(0.99971), sheet.number(0.99971 * 0.00029), sheet.number(2.0)
>>> rule = sheet.equation("{0}·(1 − {0})", [a], lambda a: a * (1 - a), slope)
>>> passed = sheet.product([delta, slope], 2 * slope.value)
>>> a.math.text, rule.math.text, passed.math.text
('0.99971', '0.99971·(1 − 0.99971) = 0.00029', '2 × 0.00029 = 0.00058')

In an exercise, `Sheet(digits, blanks=True)` prints each `sheet.answer(x)` as a blank, and the
numbers that are given keep the digits that it takes to work the answers out.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from autograd.inspection import notation
from autograd.inspection.notation import BLANK, POWER, SUM, Math, fill, words
from autograd.ops import Array

MOST_DIGITS = 12
"""What a calculator takes. A result that needs more is rounding error, and is printed after ≈."""
LARGEST_ARRAY = 20
"""A larger array is never printed in full, so it has no digits to choose."""

Redo = Callable[..., ArrayLike]
"""Computes a line's result from its operands."""


@dataclass(eq=False)
class Number:
    """A number or an array, and how many significant digits it is printed with.

    Digits that are added to an array go to its largest element. The others stop at the same
    decimal place, but keep the sheet's digits.
    """

    sheet: Sheet
    value: Array
    digits: int
    blank: bool = False
    _rounded: dict[int, Array] = field(default_factory=dict, repr=False)

    @property
    def math(self) -> Math:
        """As it is printed."""
        return BLANK if self.blank else notation.numbers(self.value, self.sheet.digits, self.write)

    @property
    def norm(self) -> Math:
        """Its Euclidean norm, as it is printed."""
        return (
            BLANK
            if self.blank
            else notation.number(notation.size_of(self.value), self.sheet.digits)
        )

    def write(self, element: float) -> Math:
        """One element, as it is printed."""
        self.sheet.settle()
        return BLANK if self.blank else notation.number(element, self._digits_of(element))

    def rounded(self) -> Array:
        """What a reader would type into a calculator."""
        if self.digits not in self._rounded:
            self._rounded[self.digits] = self._typed(self._digits_of)
        return self._rounded[self.digits]

    def in_full(self) -> Array:
        """The most of it that a reader could type."""
        return self._typed(lambda _: max(self.sheet.digits, MOST_DIGITS))

    def last_places(self) -> Array:
        """What 1 in the last printed digit of each element is worth."""
        pairs = zip(self.rounded().ravel().tolist(), self.value.ravel().tolist(), strict=True)
        units = [notation.last_place(typed, self._digits_of(x)) for typed, x in pairs]
        return np.reshape(units, self.value.shape)

    def _typed(self, digits_of: Callable[[float], int]) -> Array:
        if self.value.dtype.kind != "f" or self.value.size > LARGEST_ARRAY:
            return self.value
        typed = [float(notation.decimal(x, digits_of(x))) for x in self.value.ravel().tolist()]
        return np.reshape(typed, self.value.shape)

    def _digits_of(self, element: float) -> int:
        digits = self.digits
        if digits > self.sheet.digits and self.value.size > 1 and 0 < abs(element) < math.inf:
            digits -= self._highest_place - _exponent(element)
        return max(self.sheet.digits, min(digits, MOST_DIGITS))

    @functools.cached_property
    def _highest_place(self) -> int:
        return max(_exponent(x) for x in self.value.ravel().tolist() if 0 < abs(x) < math.inf)


@dataclass(eq=False)
class Equation:
    """One line of arithmetic. `write` puts the printed operands together as its left side."""

    operands: list[Number]
    redo: Redo
    result: Number
    write: Callable[[list[Math]], Math]
    exact: bool = True

    @property
    def left(self) -> Math:
        """0.214 × 1.5"""
        return self.write([x.math for x in self.operands])

    @property
    def sign(self) -> str:
        """=, or ≈ where the computer's own rounding shows in the result."""
        self.result.sheet.settle()
        return "=" if self.exact or self.result.blank else "≈"

    @property
    def math(self) -> Math:
        """0.214 × 1.5 = 0.321"""
        return fill(f"{{}} {self.sign} {{}}", self.left, self.result.math)


Operand = Number | ArrayLike


class Sheet:
    """Lines of arithmetic that share their numbers. A plain operand or result is an answer."""

    def __init__(self, digits: int = 3, blanks: bool = False) -> None:
        self.digits, self.blanks = digits, blanks
        self._lines: list[Equation] = []
        self._settled = True
        self._checked: dict[Equation, list[int]] = {}  # the digits with which a line last held

    def number(self, x: ArrayLike) -> Number:
        """A number that an exercise shows."""
        value = np.asarray(x)
        whole = value.dtype.kind != "f" and value.size <= LARGEST_ARRAY
        return Number(self, value, MOST_DIGITS if whole else self.digits)

    def answer(self, x: Operand) -> Number:
        """A number that an exercise leaves blank."""
        if isinstance(x, Number):
            return x
        return Number(self, np.asarray(x, float), self.digits, self.blanks)

    def equation(
        self,
        template: str | Callable[[list[Math]], Math],
        operands: Sequence[Operand],
        redo: Redo,
        result: Operand,
    ) -> Equation:
        """State that `redo(*operands)` is `result`. The template has a {} for each operand."""

        def write(parts: list[Math]) -> Math:
            if isinstance(template, str):
                return fill(template, *(part.within(POWER) for part in parts), tightness=SUM)
            return template(parts)

        line = Equation([self.answer(x) for x in operands], redo, self.answer(result), write)
        if line.result.value.size <= LARGEST_ARRAY:
            self._lines.append(line)
            self._settled = False
        return line

    def total(self, terms: Sequence[Operand], result: Operand, most: int = 4) -> Equation:
        """1.6 + 0.321 − 2. Past `most` terms, the last stands for the rest: 0.7 (5 more)."""
        return self._series(terms, result, most, notation.added, _add)

    def product(self, factors: Sequence[Operand], result: Operand, most: int = 9) -> Equation:
        """0.214 × −1.5. Past `most` factors, the last stands for the rest."""
        return self._series(factors, result, most, notation.multiplied, lambda *xs: math.prod(xs))

    def _series(
        self,
        operands: Sequence[Operand],
        result: Operand,
        most: int,
        join: Callable[[list[Math]], Math],
        redo: Redo,
    ) -> Equation:
        if len(operands) <= most:
            return self.equation(join, operands, redo, result)
        rest = [x.value if isinstance(x, Number) else x for x in operands[most - 1 :]]
        note = words(f" ({len(rest):,} more)")
        with np.errstate(all="ignore"):
            shown = [*operands[: most - 1], redo(*rest)]
        return self.equation(
            lambda xs: fill("{}{}", join(xs), note, tightness=SUM), shown, redo, result
        )

    @np.errstate(all="ignore")
    def settle(self) -> None:
        """Add digits until every line holds. Printing a number does this first."""
        while not self._settled:
            # A longer operand is the result of an earlier line, which must now hold to that length.
            self._settled = True
            for line in reversed(self._lines):
                if self._checked.get(line) != _digits_in(line):
                    _lengthen(line)
                    self._checked[line], self._settled = _digits_in(line), False


Words = list[str | Equation | Number]
"""Its numbers are printed only once every line is on the sheet, which settles their digits."""


def printed(words: Words) -> str:
    """The words, with their numbers."""
    return "".join(part if isinstance(part, str) else part.math.text for part in words)


def change(before: float, after: float, digits: int = 3) -> tuple[Math, Math]:
    """Both sides of "before → after" to the same decimal place, at which the step shows."""
    step = abs(after - before)
    if not 0 < step < math.inf:
        return notation.number(before, digits), notation.number(after, digits)
    sizes = [_exponent(x) for x in (before, after) if x]
    place = min(min(sizes) - digits + 1, _exponent(step))
    old, new = (notation.to_place(x, max(place, max(sizes) - 16)) for x in (before, after))
    return old, new


def _exponent(x: float) -> int:
    return Decimal(float(x)).adjusted()


def _digits_in(line: Equation) -> list[int]:
    return [x.digits for x in (*line.operands, line.result)]


def _lengthen(line: Equation) -> None:
    """Add one digit at a time, to the operand whose rounding does most harm, until the line holds."""
    result = np.asarray(line.result.rounded(), float)
    # The margin keeps a miss of exactly 2 from turning on how a calculator rounds.
    allowed = 1.998 * line.result.last_places()

    def miss(typed: list[Array]) -> Array:
        """For each element, how far off it comes out. Up to 1 is allowed."""
        try:
            redone = np.asarray(line.redo(*(x[()] for x in typed)), float)
        except ArithmeticError, ValueError:  # rounding took an operand out of the domain
            return np.full(result.shape, np.inf)
        same = (redone == result) | (np.isnan(redone) & np.isnan(result))
        return np.where(same, 0, np.fmin(np.abs(redone - result) / allowed, np.inf))

    line.exact = True
    if not (wrong := miss([x.rounded() for x in line.operands]) > 1).any():
        return
    best = [x.in_full() for x in line.operands]
    curable = miss(best) <= 1

    def harm(i: int) -> float:
        typed = line.operands[i].rounded()
        if typed is best[i] or typed.tobytes() == best[i].tobytes():
            return -1  # it has no more digits to give
        return float(miss([*best[:i], typed, *best[i + 1 :]])[curable].max())

    harms = [harm(i) for i in range(len(best))] if (wrong & curable).any() else []
    while (wrong & curable).any():
        worst = line.operands[harms.index(max(harms))]
        worst.digits += 1
        harms = [harm(i) if x is worst else harms[i] for i, x in enumerate(line.operands)]
        wrong = miss([x.rounded() for x in line.operands]) > 1
    line.exact = not wrong.any()


def _add(*terms: ArrayLike) -> ArrayLike:
    """In decimal, as a calculator adds: 0.1 + 0.2 − 0.3 is 0."""
    arrays = np.asarray(np.broadcast_arrays(*terms), float)
    if arrays[0].size > LARGEST_ARRAY or not np.isfinite(arrays).all():
        return np.asarray(arrays.sum(axis=0))
    columns = arrays.reshape(len(terms), -1).T.tolist()
    sums = [float(sum(Decimal(repr(x)) for x in column)) for column in columns]
    return np.reshape(sums, arrays[0].shape)
