"""Where the neurons of a network go, and where on its edge each label sits.

Column 0 is the input, column k holds the neurons of layer k, and the loss is alone in a last one.
"""

import itertools
import math

MOST_LABELS = 10
"""Between two columns. With more edges than this, they keep their colour and width alone."""
_LABEL_HEIGHT = 42

Point = tuple[float, float]


class Layout:
    """Places for the neurons that are `shown` in each column."""

    def __init__(self, shown: list[list[int]], digits: int, longest_delta: int) -> None:
        self.shown, self.digits = [*shown, [0]], digits
        # δ is a circle's lowest line, so its corners have to fit.
        self.diameter = max(66 + 8 * digits, 2 * math.hypot(3.5 * (longest_delta + 2), 32))
        height = max(2.6 * self.diameter, (self.diameter + 46) * (max(map(len, shown[1:])) - 1))
        self.gaps = [
            max(min(height / max(len(column) - 1, 1), 280), 0.7 * self.diameter)
            for column in self.shown
        ]
        between = range(1, len(self.shown))
        labelled = [self._label_line(k) for k in between if self.is_labelled(k)]
        tightest = min(
            (share * self.gaps[far] for _, far, share in labelled), default=_LABEL_HEIGHT
        )
        self.gaps = [gap * max(_LABEL_HEIGHT / tightest, 1) for gap in self.gaps]
        self.boxes: dict[int, float] = {}
        """If edges would cross the notes above the circles, neurons are boxes of these widths."""
        self._place_columns()
        if any(map(self._is_crowded, between[:-1])):
            self.boxes = {k: 2 * self._half_note(k) + 44 for k in between[:-1]}
            self._place_columns()

    def _place_columns(self) -> None:
        self.xs = [0.0]
        for k in range(1, len(self.shown)):
            halves = (self.boxes.get(k - 1, 0) + self.boxes.get(k, 0)) / 2
            self.xs.append(self.xs[-1] + halves + self._width(k))

    def pairs(self, k: int) -> list[tuple[int, int]]:
        """The edges into column k: each neuron there, with each neuron of the column before."""
        return list(itertools.product(self.shown[k], self.shown[k - 1]))

    def is_labelled(self, k: int) -> bool:
        """Whether the edges into column k are few enough to have labels."""
        return len(self.pairs(k)) <= MOST_LABELS

    def at(self, k: int, j: int) -> Point:
        """The centre of neuron j in column k."""
        return self.xs[k], ((len(self.shown[k]) - 1) / 2 - self.shown[k].index(j)) * self.gaps[k]

    def label_at(self, k: int, j: int, i: int) -> Point:
        """The centre of the label on the edge from neuron j of column k back to neuron i."""
        near, far, share = self._label_line(k)
        (right, y_right), (left, y_left) = self.at(k, j), self.at(k - 1, i)
        ends = {
            k: (right - self.boxes.get(k, 0) / 2, y_right),
            k - 1: (left + self.boxes.get(k - 1, 0) / 2, y_left),
        }
        (x, y), (far_x, far_y) = ends[near], ends[far]
        return x + share * (far_x - x), y + share * (far_y - y)

    def _label_line(self, k: int) -> tuple[int, int, float]:
        """The fuller column, the other, and the share of the way across at which labels stand.

        There each neuron's edges have fanned out just enough for all the edges to be evenly spaced.
        """
        near, far = sorted((k, k - 1), key=lambda column: -len(self.shown[column]))
        fan = len(self.shown[far])
        return (
            near,
            far,
            0.5 if fan == 1 else self.gaps[near] / (self.gaps[near] + fan * self.gaps[far]),
        )

    def _width(self, k: int) -> float:
        if not self.is_labelled(k):
            return max(3 * self.diameter, 0.4 * self._rise(k)) if self.boxes else 5 * self.diameter
        near, _, share = self._label_line(k)
        label = 24 + 5 * self.digits if k == 1 else (80 if share == 0.5 else 40) + 13 * self.digits
        clear = 50 if near in self.boxes else max(self._half_note(near), self.diameter / 2 + 22)
        width = (clear + label) / share
        # A steep edge would pass behind the label of its neighbour.
        return max(width, 1.1 * self._rise(k)) if share == 0.5 else width

    def _rise(self, k: int) -> float:
        """How far the steepest edge into column k climbs."""
        return sum((len(self.shown[c]) - 1) * self.gaps[c] for c in (k - 1, k)) / 2

    def _half_note(self, k: int) -> float:
        terms = min(len(self.shown[k + 1]), 3) if 0 < k < len(self.shown) - 1 else 0
        return (1 + terms) * (12 + 4.5 * self.digits) + 12

    def _is_crowded(self, k: int) -> bool:
        slope = max(self._rise(c) / (self.xs[c] - self.xs[c - 1]) for c in (k, k + 1))
        return slope * self._half_note(k) > self.diameter / 2 + 12
