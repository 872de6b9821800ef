"""Bars on a log scale, on which a delta that shrinks layer by layer is a staircase."""

import math
from collections.abc import Iterable

from autograd.show import NumberFormat, font, scene
from autograd.show.scene import INK, Span
from nn.show.layer_view.rows import CLEAR, SIZE, Cell

_TRACK = "#e1e5ec"


class LogScale:
    """Whole powers of ten, from `bottom` to `top`, that span the sizes."""

    def __init__(self, sizes: Iterable[float | None], pen: NumberFormat) -> None:
        sizes = list(sizes)
        numbers = [Span(f" {pen.answer(size or 0).text}") for size in sizes]
        self._number_width = math.ceil(max(font.width([x], SIZE) for x in numbers)) + 4
        powers = [math.log10(size) for size in sizes if size and math.isfinite(size)] or [0]
        self.top = math.ceil(max(powers))
        self.bottom = min(math.floor(min(powers) - 0.3), self.top - 4)
        self.pen = pen

    def __str__(self) -> str:
        return f"a log scale from 1e{self.bottom} to 1e{self.top}".replace("-", "−")

    def share(self, size: float) -> float:
        """How much of a bar this size fills, from 0 to 1."""
        if self.pen.blanks or not 0 < size < math.inf:
            return 0 if self.pen.blanks or size == 0 else 1
        return min(max((math.log10(size) - self.bottom) / (self.top - self.bottom), 0), 1)

    def bar(self, label: str, size: float, color: str, track: int) -> list[Cell]:
        """A label, a bar in a track of that length, and its number."""
        length = min(max(round(track * self.share(size)), 1), track - 1)
        color = _TRACK if length == 1 else color if math.isfinite(size) else scene.BROKEN
        return [
            (Span(label), CLEAR, math.ceil(2.2 * SIZE)),
            (Span(""), color, length),
            (Span(""), _TRACK, track - length),
            (Span(f" {self.pen.answer(size).text}", INK), CLEAR, self._number_width),
        ]
