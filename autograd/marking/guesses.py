"""The question that the player asks before it shows a step."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from autograd.inspection import notation
from autograd.inspection.notation import Math, fill, words
from autograd.inspection.trace import Step, Trace
from autograd.marking.deltas import DeltaQuestion, Paper, fits_a_paper
from autograd.marking.for_pages import page_data
from autograd.marking.question import Question, Slip, Written
from autograd.ops import Array

_PRINTED_DIGITS = 3


class Guess(Question):
    """A question that is worked from a picture, which has `shown` the earlier answers."""

    def __init__(self, question: Question, shown: Written) -> None:
        self._question, self._shown = question, shown
        self.name, self.label = question.name, question.label
        self.right, self.zero = question.right, question.zero

    def following_from(self, written: Written) -> Array:
        return self.right

    def slips(self, written: Written) -> Iterator[Slip]:
        return self._question.slips(self._shown)

    def with_rounding(self, digits: int, given: Collection[str]) -> Array:
        """From the numbers in a picture, a line lands within 2 in the last digit printed."""
        last_place = np.vectorize(notation.last_place)(self.right, _PRINTED_DIGITS)
        return np.stack([self.right - 2 * last_place, self.right + 2 * last_place])

    def solution(self) -> Math:
        return fill("")  # the next step shows it

    def hint(self) -> str:
        return self._question.hint()


def by_frame(asked: Mapping[int, Guess]) -> dict[int, dict[str, object]]:
    """Those that take a number or a few, as data for the page."""
    return {
        frame: page_data([guess])[0]
        for frame, guess in asked.items()
        if notation.fits_a_line(guess.right) and np.isfinite(guess.right).all()
    }


def guesses(record: Trace, steps: Mapping[int, Step]) -> dict[int, dict[str, object]]:
    """For the graph view, in which each of these frames shows one step."""
    if not (steps and fits_a_paper(record)):
        return {}
    paper = Paper(record, set(map(record.names, record.nodes)))
    return by_frame({frame: _before(step, paper) for frame, step in steps.items()})


def _before(step: Step, paper: Paper) -> Guess:
    """The δ that a step completes or, while more deltas are to come, the one that it passes on."""
    question = DeltaQuestion(paper, step.input)
    if not step.complete:
        question.steps, question.right = [step], np.asarray(step.passed, float)
        user, source = map(paper.solutions.written, (step.node, step.input))
        is_used_twice = sum(x is step.input for x in step.node.inputs) > 1
        place = words(f" as its input {step.position + 1}" if is_used_twice else "")
        question.label = fill(
            "{}{}{}{}{}", words("the delta from "), user, words(" to "), source, place
        )
    return Guess(
        question, {paper.record.names(s.node): np.asarray(s.delta) for s in question.steps}
    )
