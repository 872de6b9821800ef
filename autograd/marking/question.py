"""One thing that is asked, and how an answer to it is judged."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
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

WORDS = {
    "right": "Right.",
    "carried": "It follows rightly from an earlier mistake, and gets its mark.",
    "slip": "That is what you get if {}.",
    "or": "; or if ",
    "digits": f"Give at least {FEWEST_DIGITS} significant digits.",
    "close": "That is close, but not right to the digits written.",
    "wrong": "That is not right.",
}


class Slip(NamedTuple):
    kind: str
    words: str
    value: Array
    """The answer that it leads to."""
    key: str = ""
    """The same for one slip wherever it shows. One in a step that is not written down may show twice."""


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
        # Where digits cancel, rounding takes a person far. But one who gets 0 has no digit left.
        far = np.unique(np.where(~is_near & (results != 0), results, self.right), axis=0)
        return np.stack([near.min(0), *far]), np.stack([near.max(0), *far])

    def judge(self, answer: Answer, so_far: SoFar, hints: bool) -> Mark:
        """The verdict. The answer joins those in `so_far`."""
        help = self.hint() if hints else self.solution().text
        if answer.value.shape != self.right.shape:
            kind, words = slips.in_the_shape(answer.value.shape, self.right.shape, self.name)
            return Mark("wrong", f"{words}\n{help}", (kind,))
        sound, followed = map(self.following_from, (so_far.sound, so_far.written))
        possible = self.slips(dict(so_far.written))
        so_far.written[self.name] = answer.value
        if self._accepts(answer, self.right) or self._accepts(answer, sound):
            so_far.sound[self.name] = answer.value
            return Mark("right", WORDS["right"])
        found = _that_fit(possible, answer, followed)
        follows = self._accepts(answer, followed) or _fits(answer, followed, followed)
        if (follows and np.any(followed != sound)) or any(x.key in so_far.slips for x in found):
            return Mark("carried", WORDS["carried"] + ("" if hints else f"\n{help}"))
        so_far.slips.update(slip.key for slip in found if slip.key)
        kinds: dict[str, str] = {}
        for slip in found:
            kinds.setdefault(slip.kind, slip.words)
        words = WORDS["slip"].format(WORDS["or"].join(list(kinds.values())[:2]))
        words = words if kinds else WORDS[_how_far(answer, [self.right, followed])]
        return Mark("wrong", f"{words}\n{help}", tuple(kinds))

    def _accepts(self, answer: Answer, wanted: Array) -> bool:
        allowed = (
            answer.unit / 2 + SAME * abs(wanted) + np.where(abs(answer.value) < DUST, self.zero, 0)
        )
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

    def stated(self, answer: Answer) -> str:
        """δ(w) = 0.32"""
        return f"{self.label.text} = {notation.numbers(answer.value, min(max(answer.digits, 6), 12)).text}"


def _that_fit(possible: Iterable[Slip], answer: Answer, followed: Array) -> list[Slip]:
    """Those that fit to the last digit come first."""
    found = [
        slip
        for slip in possible
        if np.any(abs(slip.value - followed) > SLIP_SLACK * abs(followed))
        and _fits(answer, slip.value, followed)
    ]
    return sorted(found, key=lambda slip: not _fits(answer, slip.value, followed, slack=0))


def _fits(answer: Answer, wanted: Array, followed: Array, slack: float = SLIP_SLACK) -> bool:
    size = np.maximum(abs(wanted), abs(followed))
    rounding = np.minimum(slack * size, np.where(answer.value == 0, np.inf, 10 * answer.unit))
    return bool(np.all(abs(answer.value - wanted) <= answer.unit / 2 + SAME * size + rounding))


def _how_far(answer: Answer, wanted: list[Array]) -> str:
    misses = [(abs(answer.value - each), abs(each)) for each in wanted]
    if answer.digits == 1 and any(np.all(miss <= 5 * answer.unit) for miss, _ in misses):
        return "digits"
    return "close" if any(np.all(miss <= CLOSE * size) for miss, size in misses) else "wrong"
