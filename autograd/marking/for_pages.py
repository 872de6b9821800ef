"""Questions as plain data, so that a page marks them by comparing numbers: see `marking.js`.

A backward pass is linear in its deltas. So what follows from a learner's earlier answers is the
right answer, plus each of their errors times a slope that is worked out here.
"""

from collections.abc import Sequence

import numpy as np

from autograd.marking import question as judging
from autograd.marking import slips
from autograd.marking.question import Question, Slip, Written
from autograd.ops import Array

RULES = {
    "words": judging.WORDS,
    "same": judging.SAME,
    "dust": judging.DUST,
    "mostSuspects": judging.MOST_SUSPECTS,
    "close": judging.CLOSE,
    "slipSlack": judging.SLIP_SLACK,
}
_DIGITS = range(2, 8)


def page_data(questions: Sequence[Question]) -> list[dict[str, object]]:
    """The questions come each after those that it follows from."""
    return [_data(question, questions[:i]) for i, question in enumerate(questions)]


@np.errstate(all="ignore")
def _data(question: Question, earlier: Sequence[Question]) -> dict[str, object]:
    right = {each.name: each.right for each in earlier}
    here = _outcomes(question, right)
    slopes = {}
    for name, answer in right.items():
        units = np.eye(answer.size).reshape(-1, *answer.shape)
        moved = [right | {name: np.asarray(answer + unit)} for unit in units]
        follows = question.following_from(right)
        if any(np.any(question.following_from(each) != follows) for each in moved):
            slopes[name] = np.stack([_outcomes(question, each) - here for each in moved], axis=-1)
    described = [Slip("", "", question.right), *question.slips(right)]
    follows_rightly, *with_slips = (
        {
            "kind": slip.kind,
            "words": slip.words,
            "key": slip.key,
            "value": here[i].tolist(),
            "slopes": {name: each[i].tolist() for name, each in slopes.items()},
        }
        for i, slip in enumerate(described)
        if np.isfinite([here[i].sum(), *(each[i].sum() for each in slopes.values())]).all()
    )
    shape = question.right.shape
    other_shapes = {"turned": shape[::-1], "larger": (2, *shape), "other": (0,)}
    return {
        "name": question.name,
        "label": question.label.text,
        "shape": shape,
        "right": question.right.ravel().tolist(),
        "zero": question.zero,
        "ranges": {digits: _ranges(question, digits, right) for digits in _DIGITS},
        "rangesPastAGap": {digits: _ranges(question, digits, {}) for digits in _DIGITS if slopes},
        "follows": follows_rightly,
        "slips": with_slips,
        "shapeWords": {
            key: slips.in_the_shape(given, shape, question.name)[1]
            for key, given in other_shapes.items()
        },
        "hint": question.hint(),
        "solution": question.solution().text,
    }


def _outcomes(question: Question, written: Written) -> Array:
    """What follows rightly, and then what each slip gives, one to a row."""
    values = [question.following_from(written), *(slip.value for slip in question.slips(written))]
    return np.array([np.ravel(value) for value in values])


def _ranges(question: Question, digits: int, given: Written) -> list[object]:
    lows, highs = (ends.reshape(len(ends), -1).tolist() for ends in question.ranges(digits, given))
    return list(zip(lows, highs, strict=True))
