"""Numbers on a card: all of them if they are few, and else a shape, a norm and a heat map."""

import math

import numpy as np

from autograd.inspection import notation
from autograd.inspection.arithmetic import LARGEST_ARRAY, Number
from autograd.ops import Array
from autograd.show.scene import (
    BROKEN,
    FAINT,
    INK,
    Grid,
    Line,
    Span,
    line,
    sign_color,
    tint,
)

_HEAT_MAP = (6, 24)
_CELL = "#e9ecf1"  # darker than any card


def is_small(array: Array) -> bool:
    """Whether a card has room for each of its numbers."""
    table = _as_table(array)
    return table.ndim == 2 and 0 < array.size <= LARGEST_ARRAY and max(table.shape) <= 5


def number_rows(
    number: Number,
    since: int,
    symbol: str = "",
    most_numbers: int = LARGEST_ARRAY,
    heat_maps: bool = True,
) -> list[Line | Grid]:
    """The rows that show a node's numbers, or with a `symbol` its δ. Past `most_numbers`, a norm."""
    array, shape = number.value, notation.shape(number.value.shape).text

    def written(x: float) -> Span:
        color = sign_color(x) if symbol and not number.blank else INK
        return Span(number.write(x).text, FAINT if number.blank else color)

    if array.ndim == 0:
        text, color, _ = written(float(array))
        return [line(Span(f"{symbol} {text}", color, True) if symbol else text, since=since)]
    if is_small(array) and array.size <= most_numbers:
        rows = [[(written(x), _CELL) for x in row] for row in _as_table(array)]
        label = Span(symbol, bold=True) if symbol else Span(f"shape {shape}", FAINT)
        return [line(label, since=since), Grid(rows, since)]
    norm = number.norm.text
    label = (
        Span(f"‖{symbol}‖ {norm}", bold=True)
        if symbol
        else Span(f"shape {shape}, norm {norm}", FAINT)
    )
    if number.blank or not array.size or not heat_maps:
        return [line(label, since=since)]
    return [line(label, since=since), _heat_map(array, since)]


def _as_table(array: Array) -> Array:
    """Without the axes of length 1 at its front, so that one image of one channel is a matrix."""
    while array.ndim > 2 and len(array) == 1:
        array = array[0]
    return np.atleast_2d(array)


def _heat_map(array: Array, since: int) -> Grid:
    """Each cell shows the element of largest size in its block, so that no outlier is hidden."""
    matrix = _as_table(np.asarray(array, float))
    matrix = matrix.reshape(len(matrix), -1)
    counts = [min(length, most) for length, most in zip(matrix.shape, _HEAT_MAP, strict=True)]
    cells = [
        [block.flat[np.argmax(np.abs(block))] for block in np.array_split(band, counts[1], axis=1)]
        for band in np.array_split(matrix, counts[0])
    ]
    peak = max((abs(x) for row in cells for x in row if math.isfinite(x)), default=0) or 1

    def fill(x: float) -> str:
        return tint(sign_color(x), 0.08 + 0.92 * abs(x) / peak) if math.isfinite(x) else BROKEN

    widths, height = [min(12, 120 // counts[1])] * counts[1], min(12, 24 // counts[0])
    return Grid([[(Span(""), fill(x)) for x in row] for row in cells], since, widths, height)
