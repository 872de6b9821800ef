"""Text and cells for the cards of the layers view, all in one size of letter."""

import math
import re
from collections.abc import Sequence

from autograd.inspection.arithmetic import Number
from autograd.show import font
from autograd.show.scene import FAINT, Grid, Line, Span, line, sign_color

SIZE = 14
CLEAR = "transparent"
_PADDING = 2  # what Graphviz puts around a row

Rows = list[Line | Grid]
Cell = tuple[Span, str, int]
"""Its text, its fill and its width."""

# A line may break at a space, but not inside brackets or after a sign that needs what follows.
_BREAKS = re.compile(r"(?<![@⊙×+−=])(?<!\b\d:)(?<!\b\d\d:) (?![^(\[]{0,12}[)\]])")


def lines(span: Span, width: float, since: int = 0) -> Rows:
    """Text on as many lines of that width as it takes. A semicolon ends a line."""
    parts: list[str] = []
    for word in _BREAKS.split(span.text):
        longer = span._replace(text=" ".join([*parts[-1:], word]))
        if parts and not parts[-1].endswith(";") and font.width([longer], SIZE) <= width:
            parts[-1] = longer.text
        else:
            parts.append(word)
    return [line(span._replace(text=part), size=SIZE, since=since) for part in parts]


def after(words: str, formula: Span, width: float, since: int) -> Rows:
    """A formula after some words: beside them if there is room, and else under them."""
    together = lines(formula._replace(text=f"{words} {formula.text}"), width, since)
    apart = lines(formula._replace(text=words), width, since) + lines(formula, width, since)
    return together if len(together) < len(apart) else apart


def delta_span(delta: Number) -> Span:
    """A delta in the colour of its sign, which a blank does not give away."""
    return Span(delta.math.text, FAINT if delta.blank else sign_color(delta.value))


def cells(row: Sequence[Cell], since: int) -> Grid:
    """One row of cells."""
    widths = [width for _, _, width in row]
    return Grid([[(span, fill) for span, fill, _ in row]], since, widths, SIZE + 2, SIZE)


def aligned(rows: Sequence[Sequence[Span]]) -> list[list[Cell]]:
    """Cells that are as wide as the widest text in their column, and a little more."""
    columns = zip(*rows, strict=True)
    widths = [math.ceil(max(font.width([x], SIZE) for x in column)) + 12 for column in columns]
    return [[(span, CLEAR, width) for span, width in zip(row, widths, strict=True)] for row in rows]


def table(rows: Sequence[Sequence[Span]], since: int) -> Grid:
    """Text in rows and columns."""
    widths = [width for _, _, width in aligned(rows)[0]]
    return Grid([[(span, CLEAR) for span in row] for row in rows], since, widths, SIZE + 10, SIZE)


def padded(columns: Sequence[Sequence[Rows]], since: Sequence[int]) -> list[list[Rows]]:
    """Each card's sections, with room added to line them up with those of the other cards."""
    heights = [max(map(_height, sections)) for sections in zip(*columns, strict=True)]

    def filled(section: Rows, height: int, frame: int) -> Rows:
        room = height - _height(section) - _PADDING
        return [*section, Grid([[(Span(""), CLEAR)]], frame, [1], room)] if room > 0 else section

    return [list(map(filled, column, heights, since)) for column in columns]


def _height(rows: Rows) -> int:
    return sum(
        round(row.size * 1.2 + 4)
        if isinstance(row, Line)
        else row.height * len(row.rows) + _PADDING
        for row in rows
    )
