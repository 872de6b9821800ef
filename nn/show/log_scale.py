"""Bars on a log scale, on which a delta that shrinks layer by layer is a staircase."""

import math
from collections.abc import Iterable

from autograd.show import NumberFormat, scene
from autograd.show.scene import FAINT, INK, Grid, Span

_LENGTH, _TRACK, _CLEAR = 190, "#e1e5ec", "transparent"


class LogScale:
    """Whole powers of ten, from `bottom` to `top`, that span the sizes."""

    def __init__(self, sizes: Iterable[float | None], pen: NumberFormat) -> None:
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

    def bar(self, label: str, size: float, color: str, since: int) -> Grid:
        """A label, a bar and its number, shown from the frame `since`."""
        length = min(max(round(_LENGTH * self.share(size)), 1), _LENGTH - 1)
        color = _TRACK if length == 1 else color if math.isfinite(size) else scene.BROKEN
        number = Span(f" {self.pen.answer(size).text}", INK)
        cells = [(Span(label), _CLEAR), (Span(""), color), (Span(""), _TRACK), (number, _CLEAR)]
        return Grid([cells], since, [30, length, _LENGTH - length, 50 + 8 * self.pen.digits], 13)

    def remark(self, text: str) -> Grid:
        """Words in the place of a bar."""
        return Grid([[(Span(text, FAINT), _CLEAR)]], 0, [_LENGTH + 80 + 8 * self.pen.digits], 13)
