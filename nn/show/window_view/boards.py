"""Matrices with a small card for each number, so that a step can light any of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograd.inspection.arithmetic import Number
from autograd.show import font
from autograd.show.scene import FAINT, WHITE, Card, Line, Span, line
from nn.show.layer_view.rows import SIZE, delta_span
from nn.show.window_view.sliding import Place

_EDGES, _PITCH, _GAP = 24, 27, 24  # points: beside a number, from row to row, and between boards
_SLACK = 1.05  # a line that changes gets this much more room from `dot.py`


@dataclass
class Board:
    """A matrix under a heading. `numbers` has each cell's number from each frame on."""

    key: str
    heading: str
    shape: tuple[int, ...]
    since: int
    fill: str = WHITE
    is_delta: bool = False
    numbers: dict[Place, dict[int, Number]] = field(default_factory=lambda: defaultdict(dict))
    padding: set[Place] = field(default_factory=set)

    def cell(self, place: Place) -> str:
        """The key of a cell's card."""
        return f"{self.key}-{place[0]}-{place[1]}"

    def latest(self, place: Place) -> Number:
        """A cell's number so far."""
        return self.numbers[place][max(self.numbers[place])]

    def cell_width(self) -> float:
        """What its widest number takes."""
        spans = (self._span(x) for versions in self.numbers.values() for x in versions.values())
        return _SLACK * max(font.width([span], SIZE) for span in spans) + _EDGES

    def _span(self, number: Number) -> Span:
        return delta_span(number) if self.is_delta else Span(number.math.text)

    def cards(self, middle: float, top: float, width: float) -> list[Card]:
        """Its heading at `top`, and under that its cells, each `width` wide."""
        title = line(Span(self.heading, bold=True), size=SIZE, since=self.since)
        cards = [Card(self.key, [title], shape="text", at=(middle, top))]
        for place, versions in self.numbers.items():
            row = Line({since: [self._span(x)] for since, x in versions.items()}, SIZE)
            across = middle + (place[1] - (self.shape[1] - 1) / 2) * (width + 1)
            card = Card(self.cell(place), [row], self.fill, shape="label", width=width)
            card.at = across, top - (place[0] + 1) * _PITCH
            if place in self.padding:
                card.fill, card.border, card.dashed = WHITE, FAINT, True
            cards.append(card)
        return cards


def laid_out(rows: Sequence[Sequence[Sequence[Board]]]) -> list[Card]:
    """Stacks of boards, in rows and columns."""

    def height(stack: Sequence[Board]) -> float:
        return sum((board.shape[0] + 1) * _PITCH + 4 for board in stack)

    cards, left = [], 0.0
    heights = [max(map(height, row)) + 6 for row in rows]
    for column in zip(*rows, strict=True):
        boards = [board for stack in column for board in stack]
        cell = max(board.cell_width() for board in boards)
        headings = [font.width([Span(board.heading, bold=True)], SIZE) for board in boards]
        width = max(*headings, *(board.shape[1] * (cell + 1) for board in boards))
        for i, stack in enumerate(column):
            for j, board in enumerate(stack):
                cards += board.cards(left + width / 2, -sum(heights[:i]) - height(stack[:j]), cell)
        left += width + _GAP
    return cards
