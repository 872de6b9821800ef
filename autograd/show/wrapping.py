"""Wrap a long layout into rows or columns, as one bends a ribbon.

Graphviz lays the graph out in one strip. That is cut where it has no card or label, and every other
piece is turned half round, so the arrows that cross a cut make U-turns that do not cross each other.
Here a point is (along the strip, across it).
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from autograd.ops import Array

_GAP = 14  # points between two pieces
_SAMPLES = np.linspace(0, 1, 9)


@dataclass
class Strip:
    """A layout, reduced to what takes up room."""

    boxes: Array
    """The two far corners of each card, label and arrowhead."""
    curves: list[Array]
    """Each arrow's cubic Bézier pieces: a start, and three more points for each."""

    def __post_init__(self) -> None:
        pieces = np.array([piece for curve in self.curves for piece in _pieces(curve)])
        t = _SAMPLES[:, None]
        weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
        self.lines = weights @ pieces
        self.points = np.vstack([self.boxes.reshape(-1, 2), self.lines.reshape(-1, 2)])

    def wraps(self, most: int) -> Iterator[Wrap]:
        """Ways to cut it into at most this many pieces, starting with no cut."""
        spans = self.boxes[np.argsort(self.boxes[:, 0, 0]), :, 0]
        reach = np.maximum.accumulate(spans[:, 1])
        gaps = ((reach[:-1] + spans[1:, 0]) / 2)[spans[1:, 0] > reach[:-1] + 1]
        start, end = self.points[:, 0].min(), self.points[:, 0].max()
        tried = set()
        for count, slack in itertools.product(range(1, most + 1), (1.001, 1.06, 1.12, 1.2, 1.3)):
            cuts, longest = [start], slack * (end - start) / count
            while end - cuts[-1] > longest:
                if not len(within := gaps[(gaps > cuts[-1]) & (gaps <= cuts[-1] + longest)]):
                    break
                cuts.append(within[-1])
            if len(cuts) <= most and tuple(cuts) not in tried:
                tried.add(tuple(cuts))
                yield Wrap(self, [*cuts, end])

    def extent(self, start: float, end: float) -> tuple[float, float]:
        """How far to either side the part between two cuts reaches."""
        across = [self.points[(self.points[:, 0] >= start) & (self.points[:, 0] <= end), 1]]
        a, b = self.lines[:, :-1].reshape(-1, 2), self.lines[:, 1:].reshape(-1, 2)
        for cut in (start, end):
            crosses = (a[:, 0] < cut) != (b[:, 0] < cut)
            p, q = a[crosses], b[crosses]
            across.append(p[:, 1] + (q[:, 1] - p[:, 1]) * (cut - p[:, 0]) / (q[:, 0] - p[:, 0]))
        every = np.concatenate(across)
        return float(every.min()), float(every.max())


class Wrap:
    """One way to wrap a strip. `size` is how long and how broad it then is."""

    def __init__(self, strip: Strip, cuts: list[float]) -> None:
        self.cuts = cuts[1:-1]
        self._shifts: list[Array] = []
        along, across, reach, previous = 0.0, 0.0, [0.0], 0.0
        for i, (start, end) in enumerate(itertools.pairwise(cuts)):
            low, high = strip.extent(start, end)
            sign = (-1) ** i
            self._shifts.append(
                np.array([along - sign * start, across - min(sign * low, sign * high)])
            )
            if i:
                reach.append(along - sign * 0.75 * _bulge(previous + high - low))
            along += sign * (end - start)
            across += high - low + _GAP
            reach.append(along)
            previous = high - low
        self.size = max(reach) - min(reach), across - _GAP

    def _piece_at(self, point: Array) -> int:
        return int(np.searchsorted(self.cuts, point[0]))

    def move(self, point: Array, piece: int | None = None) -> Array:
        """Where a point of the strip ends up."""
        piece = self._piece_at(point) if piece is None else piece
        return np.asarray((-1) ** piece * point + self._shifts[piece])

    def bend(self, curve: Array) -> Array:
        """Where a curve ends up, with a U-turn at each cut that it crosses."""
        points = [self.move(curve[0])]
        for rest in _pieces(curve):
            here, last = self._piece_at(rest[0]), self._piece_at(rest[3])
            while here != last:
                there = here + 1 if last > here else here - 1
                cut = min(here, there)
                before, rest = _split(rest, self.cuts[cut])
                leaving, entering = self.move(before[3], here), self.move(before[3], there)
                outward = np.array([(-1) ** cut * _bulge(abs(entering[1] - leaving[1])), 0])
                points += [
                    *self.move(before[1:], here),
                    leaving + outward,
                    entering + outward,
                    entering,
                ]
                here = there
            points += [*self.move(rest[1:], here)]
        return np.array(points)


def _bulge(breadth: float) -> float:
    return 24 + breadth / 12


def _pieces(curve: Array) -> list[Array]:
    return [curve[i : i + 4] for i in range(0, len(curve) - 1, 3)]


def _split(piece: Array, cut: float) -> tuple[Array, Array]:
    """A Bézier piece as two that meet at the cut, by bisection and de Casteljau's rule."""
    low, high = 0.0, 1.0
    for _ in range(14):
        t, rounds = (low + high) / 2, [piece]
        while len(rounds[-1]) > 1:
            rounds.append((1 - t) * rounds[-1][:-1] + t * rounds[-1][1:])
        low, high = (t, high) if (rounds[-1][0, 0] < cut) == (piece[0, 0] < cut) else (low, t)
    return np.array([each[0] for each in rounds]), np.array([each[-1] for each in rounds[::-1]])
