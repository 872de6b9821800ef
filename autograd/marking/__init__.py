"""Marking deltas that were worked by hand, as a teacher would.

`answers` reads what was written. A `question` judges one answer, and `marks` a whole paper.
`deltas` sets the questions of a backward pass: `by_hand` redoes that pass as a person does, `slips`
lists what people get wrong in it, and `solution` writes the line that was wanted.
"""

from autograd.marking.deltas import DeltaQuestion, mark
from autograd.marking.marks import Marks, marked
from autograd.marking.question import Mark, Question
from autograd.marking.updates import UpdateQuestion

__all__ = ["DeltaQuestion", "Mark", "Marks", "Question", "UpdateQuestion", "mark", "marked"]
