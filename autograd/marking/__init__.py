"""Marking deltas that were worked by hand, as a teacher would.

`answers` reads what was written. A `question` judges one answer, and `marks` a whole paper.
`deltas` sets the questions of a backward pass: `by_hand` redoes it from a learner's numbers, `slips`
and `rounding` know how people stray from it, and `solution` writes the line that was wanted.
`for_pages` turns questions into data for a browser, and `guesses` are those that the player asks.
"""

from autograd.marking.deltas import Paper, mark
from autograd.marking.for_pages import RULES, page_data
from autograd.marking.guesses import Guess, by_frame, guesses
from autograd.marking.marks import Marks, marked
from autograd.marking.question import Mark, Question, Slip, Written
from autograd.marking.updates import UpdateQuestion

__all__ = [
    "RULES",
    "Guess",
    "Mark",
    "Marks",
    "Paper",
    "Question",
    "Slip",
    "UpdateQuestion",
    "Written",
    "by_frame",
    "guesses",
    "mark",
    "marked",
    "page_data",
]
