"""The scene of an attention: its weights, and under them the δ that reaches each position."""

import numpy as np

from autograd.inspection import notation
from autograd.inspection.arithmetic import Number, Sheet, Words, printed
from autograd.inspection.notation import shortened, size_of
from autograd.ops import Array
from autograd.show import NumberFormat, scene
from autograd.show.bitmaps import bitmap
from autograd.show.scene import FAINT, Card, Grid, Scene, Span, line, tint
from nn.layers.attention import MultiheadAttention
from nn.show.layer_view.log_scale import LogScale
from nn.show.layer_view.maps import rgb
from nn.show.layer_view.rows import SIZE
from nn.show.time_view.chart import (
    COLORS,
    Chart,
    Column,
    by_groups,
    folded,
    in_columns,
    indexed,
    label,
    moral,
    width_of,
)
from nn.show.time_view.glances import Glance

_MOST_WITH_NUMBERS = 8  # queries or positions
_ROW, _MAP_HEIGHT, _ROOM, _WIDEST = 24, 200, 400, 1080  # in points
_MOST_PIXELS = 200
_DARKEST = 0.65  # a number on it can still be read
_LEGEND = "bars: the norm of the δ that reaches a position's value v and its key k, on a log scale"
_WEIGHED, _BACK = 1, 2  # the frames that bring the weights, and the δ of the outputs


class AttentionStory:
    """Builds the `scene`. Of several heads it shows the mean weight, and the norm of all their δ."""

    def __init__(self, glance: Glance, pen: NumberFormat) -> None:
        self.glance, self.sheet = glance, Sheet(pen.digits, pen.blanks)
        self.weights = glance.weights.mean(axis=0)
        self.queries, self.keys = self.weights.shape
        self.has_numbers = self.queries <= _MOST_WITH_NUMBERS
        self.asking = np.flatnonzero(glance.delta.any(axis=(0, 2)))
        """The queries whose output gets a δ."""
        self.delta = self.sheet.number(size_of(glance.delta))
        runs = folded(self.keys, self._shown())
        shown = [run[0] for run in runs if len(run) == 1]
        self.sizes = {
            j: [self.sheet.answer(glance.sizes[j, 0]), self.sheet.number(glance.sizes[j, 1])]
            for j in shown
        }
        self.cells = {j: [*map(self.sheet.number, self.weights[:, j])] for j in shown}
        captions = [self._arrival(run) for run in runs]
        widest = width_of(x.math.text for pair in self.sizes.values() for x in pair)
        pitch = max(110, 2 * widest - 10)
        folds = len(runs) - len(shown)
        columns = in_columns(runs, pitch, max(110, (_WIDEST - pitch * len(shown)) / max(folds, 1)))
        self.scene = Scene(self._title(), [_LEGEND], notes=self._notes(), backward_from=_BACK)
        self._begin(columns)
        self._add_cards(columns, captions, LogScale(glance.sizes.flat, pen))

    def _shown(self) -> list[int]:
        """The positions that get numbers. A large map stays in one piece."""
        if self.keys <= _MOST_WITH_NUMBERS:
            return list(range(self.keys))
        heaviest = np.argsort(-self.weights.sum(axis=0), kind="stable")[:3].tolist()
        return [0, self.keys - 1, *heaviest] if self.has_numbers else []

    def _title(self) -> str:
        name, module = shortened(self.glance.name, 40), self.glance.module
        if isinstance(module, MultiheadAttention):
            return f"Backward pass through {name}: {shortened(module.describe(), 56)}"
        is_named = self.glance.path != "attention"
        return f"Backward pass through {'the attention in ' if is_named else ''}{name}"

    def _notes(self) -> list[str]:
        sample, samples, heads = (
            self.glance.sample,
            len(self.glance.output.result),
            len(self.glance.weights),
        )
        parts = [f"sample {sample} of {samples:,}"] if sample is not None and samples > 1 else []
        if heads > 1:
            parts.append(f"the mean weight of {heads} heads, and the δ of all of them")
        return [" · ".join(parts)] if parts else []

    def _begin(self, columns: list[Column]) -> None:
        self.scene.add_frame("Each position has a key k and a value v.")
        self.scene.add_frame(
            "Forward: a query weighs each position by how well it matches its key, and its output o "
            "is the sum of weight × v.",
            *(f"at{column.positions[0]}" for column in columns),
        )
        whose = f"query {self.asking[0] + 1}" if len(self.asking) == 1 else "the queries"
        self.scene.add_frame(
            printed([f"δ comes back to the output of {whose}: ‖δo‖ = ", self.delta, "."])
        )

    def _arrival(self, run: range) -> Words:
        if len(run) > 1:
            return [f"The thin bars are positions {run[0] + 1:,} to {run[-1] + 1:,}."]
        j = run[0]
        value, key = self.sizes[j]
        to_value: Words = [f"Position {j + 1}: ‖δ{indexed('v', j + 1)}‖ = "]
        if len(self.asking) == len(self.glance.weights) == 1 and np.isfinite(value.value):
            weight = self.cells[j][self.asking[0]]
            to_value += ["weight × ‖δo‖ = ", self.sheet.product([weight, self.delta], value)]
        else:
            to_value += ["‖Σ weight × δo‖ = ", value]
        return [
            *to_value,
            f". Through the weights, its key gets ‖δ{indexed('k', j + 1)}‖ = ",
            key,
            ".",
        ]

    def _add_cards(self, columns: list[Column], captions: list[Words], scale: LogScale) -> None:
        cards, width = self.scene.cards, sum(column.width for column in columns)
        tall = self.queries * _ROW if self.has_numbers else _MAP_HEIGHT
        height = min(250, _ROOM - tall)
        chart = Chart(scale, -tall - 62 - height, height)
        cards += [*chart.axis("axis", width, _BACK), *self._headings(width, tall)]
        for column, caption in zip(columns, captions, strict=True):
            run, key = column.positions, f"at{column.positions[0]}"
            since = self.scene.add_frame(printed(caption), key)
            cards.append(self._weights_card(key, column, tall))
            if len(run) == 1:
                cards += chart.bars(key, column, self.sizes[run[0]], since)
            else:
                cards += chart.thin_bars(key, column, self.glance.sizes[run], since)
            name = f"{run[0] + 1:,}" if len(run) == 1 else f"{run[0] + 1:,} to {run[-1] + 1:,}"
            row, at = line(Span(name, bold=True), size=SIZE), (column.middle, chart.base - 18)
            cards.append(Card(key, [row], shape="label", at=at, width=column.width - 8))
        text = "δ reaches a position in one hop, however far back it lies: δv = weightsᵀ @ δo."
        if not self.sheet.blanks and 0 < (most := self.glance.sizes[:, 0].max()) < np.inf:
            j = int(self.glance.sizes[:, 0].argmax())
            size = self.sizes[j][0] if j in self.sizes else self.sheet.number(most)
            text += f" The value at position {j + 1:,} gets most, {size.math.text}."
        self.scene.still = self.scene.add_frame(text)
        cards.append(moral(text, width, chart.base - 44, self.scene.still))
        cards.append(label("axis-name", [Span("position", FAINT)], -40, chart.base - 18))

    def _headings(self, width: float, tall: int) -> list[Card]:
        peak = notation.number(np.max(self.weights), self.sheet.digits).text
        weights = [Span("weights", bold=True), Span(f", darker for more, up to {peak}", FAINT)]
        deltas = [Span(f"‖δ{part}‖  ", COLORS[i], bold=True) for i, part in enumerate("vk")]
        deltas.append(Span(f"from ‖δo‖ = {self.delta.math.text} at the output", FAINT))
        cards = [
            label("heading-weights", weights, width / 2, 16, _WEIGHED),
            label("heading-deltas", deltas, width / 2, -tall - 22, _BACK),
        ]
        ends = {0: -10.0, self.queries - 1: 10.0 - tall}
        rows = {i: -(i + 0.5) * _ROW for i in range(self.queries)} if self.has_numbers else ends
        for i, y in rows.items():
            name = f"query {i + 1:,}"
            cards.append(label(f"query-{i}", [Span(name, FAINT)], -width_of([name]) / 2, y))
        return cards

    def _weights_card(self, key: str, column: Column, tall: int) -> Card:
        run, width = column.positions, int(column.width - 8)
        # The root lets small weights show beside a large one.
        shares = np.nan_to_num(np.sqrt(self.weights[:, run] / np.max(self.weights)))
        if len(run) == 1 and self.has_numbers:
            cells = map(_cell, self.cells[run[0]], shares[:, 0])
            grid = Grid([[cell] for cell in cells], _WEIGHED, [width], _ROW, SIZE)
        else:
            grid = bitmap(_colors(shares), width, tall, _WEIGHED)
        return Card(f"{key}-weights", [grid], shape="text", at=(column.middle, -tall / 2))


def _cell(weight: Number, share: float) -> tuple[Span, str]:
    return Span(f"  {weight.math.text}"), tint(scene.POSITIVE, _DARKEST * share)


def _colors(shares: Array) -> Array:
    pixels = by_groups(by_groups(shares, _MOST_PIXELS), _MOST_PIXELS, axis=1)
    return np.asarray(255 + (rgb(scene.POSITIVE) - 255) * _DARKEST * pixels[..., None])
