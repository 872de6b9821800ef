"""Small bar charts for a card: a histogram, and the ‖δ‖ of the layers in a closed group."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd.ops import Array
from autograd.show.scene import MIXED, NEGATIVE, POSITIVE, RULE, WHITE
from nn.show.layer_view.maps import rgb

BINS = 21  # odd, so that a range around 0 has a bin for 0
_HEIGHT = 60


class Histogram(NamedTuple):
    """How many of some numbers fall into each of `BINS` equal bins from `low` to `high`."""

    counts: Array
    low: float
    high: float
    not_finite: int

    def colors(self) -> Array:
        """As RGB, with the tallest bar at full height."""
        middles = np.linspace(self.low, self.high, 2 * BINS + 1)[1::2]
        fills = [POSITIVE if x > 0 else NEGATIVE for x in middles]
        if self.low < 0:
            fills[BINS // 2] = MIXED
        return bars(self.counts / max(self.counts.max(), 1), fills)


def histogram(x: Array, signed: bool) -> Histogram:
    """The range starts at 0. It has 0 in its middle if `signed`, or if some number is negative."""
    finite = np.asarray(x[np.isfinite(x)], float)
    peak = _rounded_up(float(np.abs(finite).max(initial=0)) or 1.0)
    start = -1 if signed or (finite < 0).any() else 0
    counts, _ = np.histogram(finite / peak, BINS, (start, 1))
    return Histogram(counts, start * peak, peak, x.size - finite.size)


def _rounded_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten, so that like layers get the same range."""
    power = math.floor(math.log10(size))
    ends = (float(f"{first}e{power}") for first in (1, 2, 5, 10))
    return next((end for end in ends if size <= end < math.inf), size)


def bars(shares: Sequence[float] | Array, fills: Sequence[str]) -> Array:
    """Bars on a base line, as RGB. One that is not 0 is at least a pixel high."""
    width = max(1, 160 // len(fills))
    gap = 1 if width > 2 else 0
    chart = np.full((_HEIGHT + 1, width * len(fills), 3), rgb(WHITE))
    chart[-1] = rgb(RULE)
    for i, (share, fill) in enumerate(zip(shares, fills, strict=True)):
        top = _HEIGHT - int(np.ceil(share * _HEIGHT))
        chart[top:_HEIGHT, i * width : (i + 1) * width - gap] = rgb(fill)
    return chart
