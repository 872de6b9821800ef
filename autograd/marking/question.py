"""One thing that is asked, and how an answer to it is judged."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from autograd.inspection import notation
from autograd.inspection.notation import Math
from autograd.marking import slips
from autograd.marking.answers import FEWEST_DIGITS, Answer
from autograd.ops import Array

Written = Mapping[str, Array]
"""A learner's earlier answers, by name."""
Outcome = Literal["right", "carried", "wrong", "missing"]

SAME = 1e-6
"""Numbers that differ by less than this share are the same, however many digits they have."""
DUST = 1e-14
"""What a calculator may show for 0."""
NEAR = 0.1
"""Rounding can give any number up to the furthest that it was seen to give, within this share."""
CLOSE = 0.05
SLIP_SLACK = 0.02
"""A mistake comes with rounding too: up to this share, and up to 10 in the last digit."""
MOST_SUSPECTS = {1: 12, 2: 12, 3: 30}
"""How many slips an answer of so few digits can tell apart. Among more, one would fit by luck."""

WORDS = {
    "right": "Right.",
    "carried": "It follows from an earlier mistake, which counts only once.",
    "slip": "That is what you get if {}.",
    "or": "; or if ",
    "digits": f"Give at least {FEWEST_DIGITS} significant digits.",
    "close": "That is close, but not right to the digits written.",
    "wrong": "That is not right.",
    "cell": "The first number that is off is number {} in row {}.",
}


class Slip(NamedTuple):
    kind: str
    words: str
    value: Array
    """The answer that it leads to."""
    key: str = ""
    """The same for one slip wherever it shows. One in a step that is not written down may show twice."""
    is_near: bool = True
    """Whether it is in this question's own line."""


@dataclass(frozen=True)
class Mark:
    """The verdict on one answer."""

    outcome: Outcome
    feedback: str
    slips: tuple[str, ...] = ()
    """The kinds of slip that would give this answer, such as "sign" or "fork"."""


@dataclass
class SoFar:
    """What the answers before this one have shown."""

    written: dict[str, Array] = field(default_factory=dict)
    sound: dict[str, Array] = field(default_factory=dict)
    """Those that are right."""
    slips: set[str] = field(default_factory=set)
    """The keys of the slips that have cost a mark."""


class Question(ABC):
    name: str
    """What an answer is given under."""
    label: Math
    """How the quantity is written, such as δ(w)."""
    right: Array
    zero: float = DUST
    """Up to this size it is only the computer's rounding, and 0 is right."""

    @abstractmethod
    def following_from(self, written: Written) -> Array:
        """What it comes to, going by these earlier answers."""

    @abstractmethod
    def slips(self, written: Written) -> Iterator[Slip]:
        """What it comes to with each slip, the likeliest first."""

    @abstractmethod
    def with_rounding(self, digits: int, given: Collection[str]) -> Array:
        """What people get who round as they go, one to a row, from the right numbers for `given`."""

    @abstractmethod
    def solution(self) -> Math:
        """The line that works it out."""

    @abstractmethod
    def hint(self) -> str:
        """Help that has no number of the answer."""

    def ranges(self, digits: int, given: Collection[str]) -> tuple[Array, Array]:
        """The lows and the highs, one range to a row, between which a rounded answer is right."""
        results = self.with_rounding(digits, given)
        is_near = abs(results - self.right) <= NEAR * abs(self.right)
        near = np.where(is_near, results, self.right)
        # Where digits cancel, rounding takes a person far. But one who gets 0 has no digit left.
        far = np.unique(np.where(~is_near & (results != 0), results, self.right), axis=0)
        return np.stack([near.min(0), *far]), np.stack([near.max(0), *far])

    @functools.cached_property
    def _ranges(self) -> Callable[[int, tuple[str, ...]], tuple[Array, Array]]:
        return functools.cache(self.ranges)

    def judge(self, answer: Answer, so_far: SoFar, hints: bool) -> Mark:
        """The verdict. The answer joins those in `so_far`."""
        help = self.hint() if hints else self.solution().text
        if answer.value.shape != self.right.shape:
            kind, words = slips.in_the_shape(answer.value.shape, self.right.shape, self.name)
            return Mark("wrong", f"{words}\n{help}", (kind,))
        written = dict(so_far.written)
        sound, followed = self.following_from(so_far.sound), self.following_from(written)
        so_far.written[self.name] = answer.value
        # After exact answers there is only this step's rounding. After rounded ones, theirs too.
        exact = so_far.sound if np.allclose(sound, self.right, SAME, 0) else {}
        ways = ((self.right, exact), (sound, so_far.sound))
        if any(self._accepts(answer, wanted, given).all() for wanted, given in ways):
            so_far.sound[self.name] = answer.value
            return Mark("right", WORDS["right"])
        possible = list(self.slips(written))
        counted = [slip for slip in possible if slip.key in so_far.slips]
        follows = self._accepts(answer, followed, written) | _fits(answer, followed, followed)
        if (follows.all() and np.any(followed != sound)) or self._that_fit(
            counted, answer, followed, written
        ):
            return Mark("carried", WORDS["carried"] + ("" if hints else f"\n{help}"))
        is_too_short = _how_far(answer, [self.right], follows) == WORDS["digits"]
        suspects = [] if is_too_short else possible[: MOST_SUSPECTS.get(answer.digits)]
        found = self._that_fit(suspects, answer, followed, written)
        if answer.value.any() or (found and so_far.sound):
            so_far.slips.update(slip.key for slip in found if slip.key)
        else:  # a bare 0 is not carried on, or all the rest would be a matter of copying
            del so_far.written[self.name]
        kinds: dict[str, str] = {}
        for slip in found:
            kinds.setdefault(slip.kind, slip.words)
        words = WORDS["slip"].format(WORDS["or"].join(list(kinds.values())[:2]))
        words = words if kinds else _how_far(answer, [self.right, followed], follows)
        return Mark("wrong", f"{words}\n{help}", tuple(kinds))

    def _allowed(self, answer: Answer, wanted: Array) -> Array:
        zero = np.where(abs(answer.value) < DUST, self.zero, 0)
        return np.asarray(answer.unit / 2 + SAME * abs(wanted) + zero)

    def _agrees(self, answer: Answer, wanted: Array) -> Array:
        """For each number, whether it is the wanted one to the digits written."""
        return np.asarray(abs(answer.value - wanted) <= self._allowed(answer, wanted))

    def _accepts(self, answer: Answer, wanted: Array, given: Collection[str]) -> Array:
        """The same, after the rounding that there may be on the way from the given answers."""
        agrees = self._agrees(answer, wanted)
        if agrees.all() or not answer.digits:  # a fraction is not rounded
            return agrees
        # Rounding moves a number that was carried on by the same share as it moves the right one.
        with np.errstate(all="ignore"):
            scale = np.fmin(abs(wanted / self.right), 10)
        low, high = (
            wanted + (x - self.right) * scale for x in self._ranges(answer.digits, tuple(given))
        )
        allowed = self._allowed(answer, wanted)
        is_inside = (low - allowed <= answer.value) & (answer.value <= high + allowed)
        return np.asarray(agrees | is_inside.any(axis=0))

    def _that_fit(
        self, possible: Iterable[Slip], answer: Answer, followed: Array, written: Written
    ) -> list[Slip]:
        """Those that fit to the last digit come first."""

        def fits(value: Array) -> bool:
            if _fits(answer, value, followed, SLIP_SLACK / 2).all():
                return True
            return answer.digits > FEWEST_DIGITS and bool(
                self._accepts(answer, value, written).all()
            )

        showing = (
            x for x in possible if np.any(abs(x.value - followed) > SLIP_SLACK * abs(followed))
        )
        found = [slip for slip in showing if fits(slip.value)]
        return sorted(found, key=lambda slip: not _fits(answer, slip.value, followed, 0).all())

    def stated(self, answer: Answer) -> str:
        """δ(w) = 0.32"""
        written = notation.numbers(answer.value, min(max(answer.digits, 6), 12))
        return f"{self.label.text} = {written.text}"


def _fits(answer: Answer, wanted: Array, followed: Array, share: float = SLIP_SLACK) -> Array:
    """For each number, whether it is the wanted one, give or take that share."""
    size = np.maximum(abs(wanted), abs(followed))
    rounding = np.minimum(share * size, np.where(answer.value, 10 * answer.unit, np.inf))
    return np.asarray(abs(answer.value - wanted) <= answer.unit / 2 + SAME * size + rounding)


def _how_far(answer: Answer, wanted: list[Array], follows: Array) -> str:
    if answer.value.ndim in (1, 2) and follows.any() and not follows.all():
        row, column = np.argwhere(~np.atleast_2d(follows))[0] + 1
        return WORDS["cell"].format(column, row)
    to_one_digit = np.vectorize(lambda x: float(f"{x * (1 + SAME):.1g}"))
    if any(np.array_equal(to_one_digit(each), answer.value) for each in wanted):
        return WORDS["digits"]
    is_close = any(np.all(abs(answer.value - each) <= CLOSE * abs(each)) for each in wanted)
    return WORDS["close" if is_close else "wrong"]
