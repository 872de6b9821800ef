"""The two figures on a layer's card, of its output and of its δ: maps or histograms, with their labels."""

import math
from collections.abc import Sequence

import numpy as np

from autograd.inspection import notation
from autograd.ops import Array, Shape
from autograd.show import NumberFormat
from autograd.show.bitmaps import bitmap
from autograd.show.scene import FAINT, MIXED, Span
from nn.inspection import Pass
from nn.running import as_array
from nn.show.layer_view import charts, maps
from nn.show.layer_view.rows import Rows, lines
from nn.show.units import Unit

_ROOM, _BESIDE_A_FIGURE = 1160, 42  # points: a slide without the loss, and a card's edges and arrow
_NARROWEST, _WIDEST, _WRAPPED = 120, 210, 92
_TEXT_WIDTH, _CHART_HEIGHT = 180, 48


class Figures:
    """The figures for a picture of so many cards. `width` is the room for a card's text."""

    def __init__(self, run: Pass, show: str, sample: int, pen: NumberFormat, cards: int) -> None:
        self.run, self.show, self.sample, self.pen = run, show, sample, pen
        in_one_row = _ROOM // max(cards - 1, 1) - _BESIDE_A_FIGURE
        self.wraps = in_one_row < _NARROWEST
        self.side = _WRAPPED if self.wraps else min(in_one_row, _WIDEST)
        self.width = self.side
        if self.wraps:
            in_two_rows = (_ROOM + 120) // (cards // 2) - _BESIDE_A_FIGURE
            self.width = max(min(in_two_rows, _TEXT_WIDTH), _NARROWEST)
        self.are_crowded = self.wraps and show != "norms"
        """Rows of figures leave no room for rules, which are then only in the captions."""
        if show == "norms":
            self.width = _TEXT_WIDTH

    def legend(self) -> list[str]:
        """What the figures are."""
        if self.show == "histograms":
            return [
                "above: how the layer's outputs are spread over the batch · below: the same for δ · "
                "each on its own scale"
            ]
        if self.show != "maps":
            return []
        return [
            "above: what a layer gives (orange if negative) · below: its δ (blue: more of this would "
            "raise the loss) · each on its own scale"
        ]

    def notes(self) -> list[str]:
        """Which numbers are one sample's."""
        count = len(self.run.y)
        if self.show != "maps" or count == 1:
            return []
        whole = "The loss is" if self.pen.blanks else "The loss and the norms are"
        return [f"The maps are of sample {self.sample}. {whole} of all {count:,}."]

    def shape_note(self, shape: Shape) -> str:
        """A layer's shape: one sample's beside its maps, and else the batch's."""
        if self.show != "maps":
            return f"shape {notation.shape(shape).text}"
        own = shape[1:] if self._has_samples(shape) else shape
        count = math.prod(own[:-2])
        cut = count > maps.MOST_MAPS and shape != self.run.x.shape
        return notation.shape(own).text + (f", the first {maps.MOST_MAPS} maps" if cut else "")

    def output(self, unit: Unit, shape: Shape, since: int) -> Rows:
        """What the layer gives."""
        if self.show == "norms":
            return []
        numbers = [as_array(x) for x in unit.outputs if x is not None]
        if self.show == "histograms":
            return self._histogram(numbers, "x" if unit.outputs[0] is self.run.x else "a", since)
        if not (x := self._of_the_sample(numbers, shape)).size:
            return []
        is_input = unit.outputs[0] is self.run.x
        return self._map(maps.input_colors(x) if is_input else maps.colors(x, signed=False), since)

    def delta(self, unit: Unit, shape: Shape, since: int) -> Rows:
        """Its δ, unless that is for the reader to find."""
        if self.show == "norms" or self.pen.blanks:
            return []
        numbers = [np.asarray(self.run.trace.grads[node]) for node in unit.sums]
        if self.show == "histograms":
            return self._histogram(numbers, "δ", since)
        if not (x := self._of_the_sample(numbers, shape)).size:
            return []
        x = maps.channels_first(x) if unit.sums[0] is self.run.pixels else x
        label = lines(Span("δ", bold=True), self.width, since)
        return label + self._map(maps.colors(x, signed=True), since)

    def staircase(self, shares: Sequence[float], since: int) -> Rows:
        """A bar for each layer of a closed group."""
        chart = bitmap(charts.bars(shares, [MIXED] * len(shares)), 150, 32, since)
        return [chart, *lines(Span("‖δ‖ of each layer in it", FAINT), self.width, since)]

    def _has_samples(self, shape: Shape) -> bool:
        return shape[:1] == (len(self.run.y),)

    def _of_the_sample(self, numbers: list[Array], shape: Shape) -> Array:
        if not numbers or numbers[0].size != math.prod(shape):
            return np.zeros(0)
        whole = numbers[0].reshape(shape)
        return np.atleast_1d(whole[self.sample] if self._has_samples(shape) else whole)

    def _map(self, colors: Array, since: int) -> Rows:
        return [bitmap(colors, self.side, self.side, since)]

    def _histogram(self, numbers: list[Array], name: str, since: int) -> Rows:
        every = np.concatenate([np.zeros(0), *map(np.ravel, numbers)])
        spread = charts.histogram(every, signed=name == "δ")
        low, high = (self.pen.given(x).text for x in (spread.low, spread.high))
        notes = [f"{name}: {low} to {high}"]
        if spread.not_finite:
            notes.append(f"{spread.not_finite:,} not finite")
        height = _CHART_HEIGHT if self.wraps else self.side * 2 // 3
        rows: Rows = [bitmap(spread.colors(), self.width, height, since)]
        return rows + [row for note in notes for row in lines(Span(note), self.width, since)]
