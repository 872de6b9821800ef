"""Numbers on a card: all of them if they are few, and else a shape, a norm and a heat map."""

import math

import numpy as np

from autograd.inspection import notation
from autograd.inspection.working import NumberFormat
from autograd.ops import Array, Numbers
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


def number_rows(
    numbers: Numbers, format: NumberFormat, since: int, delta: bool = False
) -> list[Line | Grid]:
    """The rows that show a node's numbers, or its delta."""
    array, blank = np.asarray(numbers), delta and format.blanks
    shape = notation.shape(array.shape).text
    write, size = (format.answer, 11) if delta else (format.given, 10)
    if array.ndim == 0:
        text, color = write(array).text, FAINT if blank else sign_color(array)
        return [line(Span(f"δ {text}", color, True) if delta else text, since=since)]
    if array.ndim <= 2 and 0 < array.size <= 20 and max(array.shape) <= 5:
        rows = [
            [
                (Span(write(x).text, sign_color(x) if delta and not blank else INK), CONSTANT)
                for x in row
            ]
            for row in np.atleast_2d(array)
        ]
        label = Span("δ", bold=True) if delta else Span(f"shape {shape}", FAINT)
        return [line(label, size=size, since=since), Grid(rows, since)]
    norm = write(notation.size_of(array)).text
    label = Span(f"‖δ‖ {norm}", bold=True) if delta else Span(f"shape {shape}, norm {norm}", FAINT)
    summary = line(label, size=size, since=since)
    return [summary] if blank or not array.size else [summary, _heat_map(array, since)]


def _heat_map(array: Array, since: int) -> Grid:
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
