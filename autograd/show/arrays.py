"""An array on a card: its numbers if it is small, and else its shape, its norm and a heat map."""

import math
from typing import Any

import numpy as np

from autograd.inspection import notation
from autograd.inspection.chalk import Pen
from autograd.show.scene import (
    BROKEN,
    CONSTANT,
    FAINT,
    INK,
    Grid,
    Line,
    Span,
    line,
    sign_color,
    tint,
)

_HEAT_MAP = (12, 24)


def array_rows(array: Any, pen: Pen, since: int, delta: bool) -> list[Line | Grid]:
    """The rows that show a node's numbers, or its delta."""
    blank, shape = delta and pen.blanks, notation.shape(array.shape).text
    if array.ndim <= 2 and 0 < array.size <= 20 and max(array.shape) <= 5:
        write = pen.answer if delta else pen.given
        rows = [
            [
                (Span(write(x).text, sign_color(x) if delta and not blank else INK), CONSTANT)
                for x in row
            ]
            for row in np.atleast_2d(array)
        ]
        label = Span("δ", bold=True) if delta else Span(f"shape {shape}", FAINT)
        return [line(label, size=11 if delta else 10, since=since), Grid(rows, since)]
    norm = (pen.answer if delta else pen.given)(notation.size_of(array)).text
    label = Span(f"‖δ‖ {norm}", bold=True) if delta else Span(f"shape {shape}, norm {norm}", FAINT)
    summary = line(label, size=11 if delta else 10, since=since)
    return [summary] if blank or not array.size else [summary, _heat_map(array, since)]


def _heat_map(array: Any, since: int) -> Grid:
    """Each cell shows the element of largest size in its block, so that no outlier is hidden."""
    matrix = np.atleast_2d(np.asarray(array, float))
    matrix = matrix.reshape(len(matrix), -1)
    counts = [min(length, most) for length, most in zip(matrix.shape, _HEAT_MAP, strict=True)]
    cells = [
        [block.flat[np.argmax(np.abs(block))] for block in np.array_split(band, counts[1], axis=1)]
        for band in np.array_split(matrix, counts[0])
    ]
    peak = max((abs(x) for row in cells for x in row if math.isfinite(x)), default=0) or 1

    def fill(x: float) -> str:
        return tint(sign_color(x), 0.08 + 0.92 * abs(x) / peak) if math.isfinite(x) else BROKEN

    widths, height = [min(12, 120 // counts[1])] * counts[1], min(12, 48 // counts[0])
    return Grid([[(Span(""), fill(x)) for x in row] for row in cells], since, widths, height)
