"""One thing that is asked, and how an answer to it is judged."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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
NEAR = 0.1
"""Rounding can give any number up to the furthest that it was seen to give, within this share."""
SLIP_SLACK = 0.02
"""A slip comes with rounding too."""

WORDS = {
    "right": "Right.",
    "carried": "It follows rightly from your earlier answers.",
    "digits": f"Give at least {FEWEST_DIGITS} significant digits.",
    "close": "That is close, but not right to the digits written.",
    "wrong": "That is not right.",
}


class Slip(NamedTuple):
    kind: str
    words: str
    value: Array
    """The answer that it leads to."""


@dataclass(frozen=True)
class Mark:
    """The verdict on one answer."""

    outcome: Outcome
    feedback: str
    slips: tuple[str, ...] = ()
    """The kinds of slip that would give this answer, such as "sign" or "fork"."""


class Question(ABC):
    name: str
    """What an answer is given under."""
    label: Math
    """How the quantity is written, such as δ(w)."""
    right: Array
    zero: float = 0
    """Up to this size it is only the computer's rounding, and 0 is right."""

    @abstractmethod
    def following_from(self, written: Written) -> Array:
        """What it comes to, going by these earlier answers."""

    @abstractmethod
    def slips(self, written: Written) -> Iterator[Slip]:
        """What it comes to with each slip, the likeliest first."""

    @abstractmethod
    def with_rounding(self, digits: int) -> Array:
        """What people get who round as they go, one to a row."""

    @abstractmethod
    def solution(self) -> Math:
        """The line that works it out."""

    @abstractmethod
    def hint(self) -> str:
        """Help that has no number of the answer."""

    def ranges(self, digits: int) -> tuple[Array, Array]:
        """The lows and the highs, one range to a row, between which a rounded answer is right."""
        results = self.with_rounding(digits)
        is_near = abs(results - self.right) <= NEAR * abs(self.right)
        near = np.where(is_near, results, self.right)
        # Where digits cancel, rounding takes a person far. But not to 0, or to the other sign.
        far = np.unique(
            np.where(~is_near & (results * self.right > 0), results, self.right), axis=0
        )
        return np.stack([near.min(0), *far]), np.stack([near.max(0), *far])

    def judge(self, answer: Answer, written: Written, sound: Written, hints: bool) -> Mark:
        """`sound` are those of the earlier answers that are right."""
        help = self.hint() if hints else self.solution().text
        if answer.value.shape != self.right.shape:
            kind, words = slips.in_the_shape(answer.value, self.right, self.name)
            return Mark("wrong", f"{words} {help}", (kind,))
        if self._accepts(answer, self.right) or self._accepts(answer, self.following_from(sound)):
            return Mark("right", WORDS["right"])
        followed = self.following_from(written)
        if self._accepts(answer, followed):
            really = "" if hints else f" Without their mistake, {help}"
            return Mark("carried", WORDS["carried"] + really)
        if found := self._slips_that_fit(answer, written, followed):
            words = "; or if ".join(slip.words for slip in found[:2])
            kinds = tuple(slip.kind for slip in found)
            return Mark("wrong", f"That is what you get if {words}. {help}", kinds)
        return Mark("wrong", f"{WORDS[_how_far(answer, followed)]} {help}")

    def _accepts(self, answer: Answer, wanted: Array) -> bool:
        allowed = answer.unit / 2 + SAME * abs(wanted) + np.where(answer.value == 0, self.zero, 0)
        if np.all(abs(answer.value - wanted) <= allowed):
            return True
        if not answer.digits:  # a fraction is not rounded
            return False
        # Rounding moves a number that was carried on by the same share as it moves the right one.
        with np.errstate(all="ignore"):
            scale = np.fmin(abs(wanted / self.right), 10)
        low, high = (wanted + (end - self.right) * scale for end in self.ranges(answer.digits))
        is_inside = (low - allowed <= answer.value) & (answer.value <= high + allowed)
        return bool(is_inside.any(axis=0).all())

    def _slips_that_fit(self, answer: Answer, written: Written, followed: Array) -> list[Slip]:
        """One of each kind. Those that fit to the last digit, or else those that nearly do."""
        possible = [
            slip
            for slip in self.slips(written)
            if np.any(abs(slip.value - followed) > SLIP_SLACK * abs(followed))
        ]
        for share in (SAME, SLIP_SLACK):
            found: dict[str, Slip] = {}
            for slip in possible:
                if np.all(
                    abs(answer.value - slip.value) <= answer.unit / 2 + share * abs(slip.value)
                ):
                    found.setdefault(slip.kind, slip)
            if found:
                return list(found.values())
        return []

    def stated(self, answer: Answer) -> str:
        """δ(w) = 0.32"""
        return f"{self.label.text} = {notation.numbers(answer.value, max(answer.digits, 6)).text}"


def _how_far(answer: Answer, wanted: Array) -> str:
    miss = abs(answer.value - wanted)
    if answer.digits == 1 and np.all(miss <= 5 * answer.unit):
        return "digits"
    return "close" if np.all(miss <= 0.05 * abs(wanted)) else "wrong"
