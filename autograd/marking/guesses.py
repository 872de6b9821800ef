"""The question that the player asks before it shows a step."""

from collections.abc import Iterator, Mapping

import numpy as np

from autograd.inspection import notation
from autograd.inspection.notation import fill, words
from autograd.inspection.trace import Step, Trace
from autograd.marking.deltas import DeltaQuestion, Paper, fits_a_paper
from autograd.marking.for_pages import page_data
from autograd.marking.question import Slip, Written
from autograd.ops import Array

_PRINTED_DIGITS = 3


class Guess(DeltaQuestion):
    """The δ that a step completes or, while more deltas are to come, the one that it passes on."""

    def __init__(self, paper: Paper, step: Step) -> None:
        super().__init__(paper, step.input)
        if not step.complete:
            self.steps, self.right = [step], np.asarray(step.passed, float)
            user, source = map(paper.solutions.written, (step.node, step.input))
            self.label = fill("{}{}{}{}", words("the delta from "), user, words(" to "), source)
        self._shown = {paper.record.names(s.node): np.asarray(s.delta) for s in self.steps}

    def following_from(self, written: Written) -> Array:
        return self.right

    def slips(self, written: Written) -> Iterator[Slip]:
        return super().slips(self._shown)

    def with_rounding(self, digits: int) -> Array:
        """From the numbers in a picture, a line lands within 2 in the last digit printed."""
        last_place = np.vectorize(notation.last_place)(self.right, _PRINTED_DIGITS)
        return np.stack([self.right - 2 * last_place, self.right + 2 * last_place])


def guesses(record: Trace, steps: Mapping[int, Step]) -> dict[int, dict[str, object]]:
    """For each frame whose step gives a number or a few, its question as data for the page."""
    if not (steps and fits_a_paper(record)):
        return {}
    paper = Paper(record, set(map(record.names, record.nodes)))
    asked = {frame: Guess(paper, step) for frame, step in steps.items()}
    return {
        frame: page_data([guess])[0]
        for frame, guess in asked.items()
        if notation.fits_a_line(guess.right) and np.isfinite(guess.right).all()
    }
