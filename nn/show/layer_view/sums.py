"""Where deltas add. Norms do not add up, so the sum is worked for one element."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from autograd import Node
from autograd.inspection.arithmetic import Sheet
from autograd.inspection.notation import size_of
from autograd.inspection.trace import totals
from autograd.ops import Numbers
from autograd.show import NumberFormat, Step

_MOST_TERMS = 4


def norm_of(steps: Sequence[Step]) -> float:
    """The norm of all that these steps carry."""
    return size_of([size_of(total) for total in totals(steps).values()])


class Fork:
    """The arrows that bring a delta to one node, by their place among those into its card."""

    def __init__(self, node: Node, deltas: dict[int, Numbers], pen: NumberFormat) -> None:
        self.node = node
        self.marks = {place: _mark(i) for i, place in enumerate(deltas)}
        terms = np.array(list(deltas.values()), float)
        # An element to which every arrow adds something, if there is one.
        sizes = np.abs(terms)
        merit = sizes.min(axis=0) if sizes.min(axis=0).any() else sizes.sum(axis=0)
        index = np.unravel_index(np.argmax(merit), merit.shape)
        self.index = [int(i) for i in index]
        sheet, column = (
            Sheet(pen.digits, pen.blanks),
            terms.reshape(len(terms), -1)[:, np.argmax(merit)],
        )
        self.terms = dict(zip(deltas, map(sheet.answer, column), strict=True))
        self.total = sheet.total(list(self.terms.values()), column.sum(), _MOST_TERMS)

    def element(self, name: str = "") -> str:
        """Which number is worked out, as in "at weight[2, 0]:"."""
        return f"at {name}{self.index or ''}:" if name or self.index else "for one:"

    def so_far(self, last: int) -> str:
        """① + ②, up to the arrow at this place."""
        marks = [mark for place, mark in self.marks.items() if place <= last]
        return " + ".join(marks if len(marks) <= _MOST_TERMS else [marks[0], "…", marks[-1]])


def fork_of(arriving: Sequence[Sequence[Step]], pen: NumberFormat) -> Fork | None:
    """The largest of the nodes that most of these arrows reach, unless none has more than one."""
    carried = [totals(steps) for steps in arriving]
    counts = Counter(node for each in carried for node in each if np.size(each[node]))
    if max(counts.values(), default=0) < 2:
        return None
    sizes = {node: np.size(delta) for each in carried for node, delta in each.items()}
    node = max(counts, key=lambda node: (counts[node], sizes[node]))
    return Fork(node, {i: each[node] for i, each in enumerate(carried) if node in each}, pen)


def _mark(i: int) -> str:
    return chr(ord("①") + i) if i < 10 else f"({i + 1:,})"
