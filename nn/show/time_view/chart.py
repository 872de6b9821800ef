"""Positions in a row, with bars on a log scale. A long run of them is folded into thin bars."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograd.inspection.arithmetic import Number
from autograd.ops import Array
from autograd.show import font
from autograd.show.scene import (
    BROKEN,
    CONSTANT,
    FAINT,
    INK,
    POSITIVE,
    WHITE,
    Card,
    Grid,
    Span,
    line,
    tint,
)
from nn.show.layer_view.log_scale import LogScale
from nn.show.layer_view.rows import SIZE, lines

COLORS = POSITIVE, "#17705a"
"""For the two things that a position may have a bar for. A norm has no sign, so neither is orange."""
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_THINNEST = 3  # points, for a bar and the gap beside it


class Column(NamedTuple):
    """One position or a fold of several, counted from 0, and where it stands, in points."""

    positions: range
    middle: float
    width: float


def folded(count: int, shown: Iterable[int]) -> list[range]:
    """Each position that is shown, and the runs between them."""
    edges = {0, count} | {edge for position in shown for edge in (position, position + 1)}
    return list(itertools.starmap(range, itertools.pairwise(sorted(edges))))


def in_columns(runs: Sequence[range], width: float, fold_width: float) -> list[Column]:
    """Side by side, from 0 on."""
    widths = [width if len(run) == 1 else fold_width for run in runs]
    lefts = itertools.accumulate(widths, initial=0)
    return [Column(run, x + w / 2, w) for run, x, w in zip(runs, lefts, widths, strict=False)]


def width_of(texts: Iterable[str]) -> float:
    """What the widest takes, with some room around it."""
    return 12 + max((font.width([Span(text, bold=True)], SIZE) for text in texts), default=0)


def indexed(letter: str, position: int) -> str:
    """h₁₇"""
    return letter + str(position).translate(_LOWERED)


def label(key: str, spans: Sequence[Span], x: float, y: float, since: int = 0) -> Card:
    """Text with its middle at a point."""
    return Card(key, [line(*spans, size=SIZE, since=since)], shape="text", at=(x, y))


def moral(text: str, width: float, top: float, since: int) -> Card:
    """What to take from the picture, under it."""
    rows = lines(Span(text), max(width, 640) - 30, since)
    return Card("moral", rows, CONSTANT, shape="text", at=(width / 2, top - 11 * len(rows)))


def by_groups(x: Array, most: int, axis: int = 0) -> Array:
    """No more than `most` along an axis. Each is the largest of its group, so no peak is lost."""
    starts = np.unique(np.linspace(0, x.shape[axis], most, endpoint=False).astype(int))
    return np.asarray(np.maximum.reduceat(x, starts, axis))


@dataclass
class Chart:
    """Bars that stand on the line y = `base`."""

    scale: LogScale
    base: float
    height: float

    def axis(self, key: str, width: float, since: int) -> list[Card]:
        """Lines at some powers of ten. An exercise has none, since they would give it away."""
        low, high = self.scale.bottom, self.scale.top
        stride = math.ceil((high - low) / max(1, self.height // 45))
        cards = []
        for i, power in enumerate([] if self.scale.pen.blanks else range(high, low - 1, -stride)):
            y = self.base + self.height * (power - low) / (high - low)
            text = "1" if power == 0 else f"1e{power}".replace("-", "−")
            cards.append(
                label(f"{key}-power{i}", [Span(text, FAINT)], -width_of([text]) / 2, y, since)
            )
            cards.append(_block(f"{key}-line{i}", width / 2, y - 0.5, width, 1, "#e1e5ec", since))
        return cards

    def bars(self, key: str, column: Column, sizes: Sequence[Number], since: int) -> list[Card]:
        """A bar for each size of one position, under its number."""
        cards, room = [], (column.width - 8) / len(sizes)
        width = min(54, int(0.75 * room))
        for i, size in enumerate(sizes):
            side, value = i - (len(sizes) - 1) / 2, float(size.value)
            x = column.middle + side * (width + 1)
            cards += self._bar(f"{key}-bar{i}", x, width, value, COLORS[i], since)
            color = INK if len(sizes) == 1 else COLORS[i]
            number = line(Span(size.math.text, color, bold=True), size=SIZE, since=since)
            number.fill, number.height = WHITE, SIZE + 3  # or a line of the axis would cross it
            at = column.middle + side * room, self.base + self._tall(value) + 11
            cards.append(Card(f"{key}-size{i}", [number], shape="text", at=at))
        return cards

    def thin_bars(self, key: str, column: Column, sizes: Array, since: int) -> list[Card]:
        """For a fold. `sizes` has a row for each of its positions."""
        room = column.width - 8
        sizes = by_groups(sizes, int(room / (_THINNEST * sizes.shape[1])))
        pitch, cards = room / len(sizes), []
        width = min(20, max(2, 0.75 * pitch / sizes.shape[1]))
        for (j, i), size in np.ndenumerate(sizes):
            x = column.middle + (j - (len(sizes) - 1) / 2) * pitch
            x += (i - (sizes.shape[1] - 1) / 2) * width
            cards += self._bar(f"{key}-bar{i}x{j}", x, width, size, tint(COLORS[i], 0.6), since)
        return cards

    def _tall(self, size: float) -> int:
        return math.ceil(self.height * self.scale.share(size))

    def _bar(
        self, key: str, x: float, width: float, size: float, color: str, since: int
    ) -> list[Card]:
        color = color if math.isfinite(size) else BROKEN
        tall = self._tall(size)
        return [_block(key, x, self.base, width, tall, color, since)] if tall else []


def _block(
    key: str, middle: float, bottom: float, width: float, height: int, color: str, since: int
) -> Card:
    cell = Grid([[(Span(""), color)]], since, [int(width)], height)
    return Card(key, [cell], shape="text", at=(middle, bottom + height / 2))
