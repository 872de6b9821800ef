"""The scene of a recurrence: a row of steps for each layer and direction, with δ's bars above it."""

from collections.abc import Sequence

from autograd.inspection.arithmetic import Sheet, printed
from autograd.inspection.notation import counted
from autograd.show import NumberFormat, scene
from autograd.show.scene import FAINT, Arrow, Card, Scene, Span, line
from nn.inspection import Pass
from nn.show.layer_view.log_scale import LogScale
from nn.show.layer_view.rows import SIZE
from nn.show.time_view.chart import (
    COLORS,
    Chart,
    Column,
    in_columns,
    indexed,
    label,
    moral,
    width_of,
)
from nn.show.time_view.lanes import Lane
from nn.through_time import Chain

_CHART_HEIGHTS = {1: 250, 2: 110, 3: 65, 4: 40}  # in points, by the number of lanes
MOST_LANES = max(_CHART_HEIGHTS)
_ABOVE_CHART, _CHART_TO_CARDS, _CARDS_TO_FACTOR = 42, 39, 26
_WIDEST = 1150
_LEGEND = (
    "bars: a state's ‖δ‖, on a log scale · ×: its factor on the way back · cream: δ enters here"
)
_ALMOST_NOTHING = 1e-3


class RecurrenceStory:
    """Builds the `scene`. The first chain is at the bottom, as the first layer of a stack is."""

    def __init__(self, run: Pass, chains: Sequence[Chain], pen: NumberFormat) -> None:
        self.run, self.pen = run, pen
        for shown in (7, 6, 5, 4):  # as many steps as their numbers leave room for
            sheet = Sheet(pen.digits, pen.blanks)
            self.lanes = [Lane(chain, sheet, shown) for chain in chains]
            overall = self.lanes[0].overall() if len(chains) == 1 else []
            self.pitch = max(120, *map(self._room, self.lanes))
            self.width = self.pitch * max(len(lane.runs) for lane in self.lanes)
            if self.width <= _WIDEST:
                break
        self.scale = LogScale([size for chain in chains for size in chain.sizes.flat], pen)
        self.scene = Scene(self._title(), [_LEGEND], notes=self._notes())
        self._forward()
        self.back = self.scene.backward_from = len(self.scene.frames)
        top = 0.0
        for number, lane in reversed(list(enumerate(self.lanes))):
            top = self._add_lane(f"lane{number}", lane, top)
        text = printed(overall) + self._shared()
        self.scene.still = self.scene.add_frame(text)
        self.scene.cards.append(moral(text, self.width, top - 4, self.scene.still))
        # Later cards are drawn over earlier ones, and a line must not cross a number.
        self.scene.cards.sort(key=lambda card: "-line" not in card.key)

    def _room(self, lane: Lane) -> float:
        sizes = [size.math.text for sizes in lane.sizes.values() for size in sizes]
        factors = [lane.factor(t, part) for t, hop in lane.hops.items() for part in hop.products]
        return max(len(lane.chain.parts) * width_of(sizes), width_of(factors))

    def _title(self) -> str:
        chains = [lane.chain for lane in self.lanes]
        if len({(chain.title, len(chain)) for chain in chains}) > 1:
            return "Backward pass through time"
        return f"Backward pass through time, {chains[0].title}, {counted(len(chains[0]), 'step')}"

    def _notes(self) -> list[str]:
        reached = self.run.reached
        if all(any(state[0] in reached for state in lane.chain.states) for lane in self.lanes):
            return []
        return ["Dashed steps are frozen, so training does not compute their δ."]

    def _forward(self) -> None:
        self.scene.add_frame("Each step makes a state from its input and from the state before.")
        for number, lane in enumerate(self.lanes):
            first, last = (" and ".join(lane.state(t)) for t in (0, len(lane.chain) - 1))
            self.scene.add_frame(
                f"Forward: {self._heading(lane) or lane.chain.title} goes from {first} to {last}, "
                "with the same weights at every step.",
                *(f"lane{number}at{run[0]}" for run in lane.runs),
            )
        self.scene.add_frame(f"Forward: the loss is {self.pen.given(self.run.loss).text}.", "loss")

    def _heading(self, lane: Lane) -> str:
        chain = lane.chain
        words = [chain.title] if len({each.chain.title for each in self.lanes}) > 1 else []
        if chain.suffix:
            words += [f"layer {chain.suffix[1:].replace('_', ', in ')}"]
        return ", ".join(words)

    def _add_lane(self, name: str, lane: Lane, top: float) -> float:
        """Put it under `top`, and return where it ends."""
        height = _CHART_HEIGHTS[len(self.lanes)]
        chart = Chart(self.scale, top - _ABOVE_CHART - height, height)
        y, cards = chart.base - _CHART_TO_CARDS, self.scene.cards
        cards += [
            self._lane_heading(name, lane, top - 10),
            *chart.axis(name, self.width, self.back),
        ]
        columns = in_columns(lane.runs, self.pitch, self.pitch)
        keys = {column: f"{name}at{column.positions[0]}" for column in columns}
        if lane is self.lanes[-1]:
            self._add_loss(lane, keys[columns[-1]], y)
        in_turn = columns if lane.chain.is_reversed else columns[::-1]
        for later, column in zip([None, *in_turn], in_turn, strict=False):
            key, steps = keys[column], [*map(lane.step, column.positions)]
            since = self._add_frame(lane, steps, key)
            cards.append(self._card(key, lane, steps, (column.middle, y), since))
            if len(steps) > 1:
                cards += chart.thin_bars(key, column, lane.chain.sizes[steps], since)
            else:
                cards += chart.bars(key, column, lane.sizes[steps[0]], since)
            if later is not None:
                self._add_arrow(
                    keys[later], key, float(lane.chain.from_next[max(steps)].max()), since
                )
                if len(steps) == 1:
                    self._add_factors(key, lane, steps[0], _between(later, column), y, since)
        bottom = y - (38 if len(lane.chain.parts) > 1 else 24)
        if len(self.lanes) == 1:
            bottom = self._add_inputs(keys, bottom - 22)
        return bottom

    def _lane_heading(self, name: str, lane: Lane, y: float) -> Card:
        spans = [
            Span(f"‖δ{part}‖  ", COLORS[i], bold=True) for i, part in enumerate(lane.chain.parts)
        ]
        heading = Span(self._heading(lane) + "   ", bold=True)
        row = line(heading, size=SIZE)
        row.versions[self.back], row.width = [heading, *spans], self.width
        return Card(f"{name}-heading", [row], shape="text", at=(self.width / 2, y))

    def _add_frame(self, lane: Lane, steps: Sequence[int], key: str) -> int:
        if len(steps) == 1:
            caption = printed(lane.arrival(steps[0]))
        else:
            later, earlier = (lane.chain.position(t) for t in (max(steps), min(steps)))
            caption = f"The thin bars are steps {later:,} to {earlier:,}."
        heading = self._heading(lane)
        return self.scene.add_frame(f"({heading}) {caption}" if heading else caption, key)

    def _card(
        self, key: str, lane: Lane, steps: Sequence[int], at: scene.Point, since: int
    ) -> Card:
        if len(steps) == 1:
            text, border = Span(", ".join(lane.state(steps[0])), bold=True), COLORS[0]
        else:
            text, border = Span(counted(len(steps), "step")), scene.RULE
        row = line(text, size=SIZE)
        row.height = 26
        fill = scene.LOSS if lane.is_fed[steps].all() else scene.WHITE
        is_frozen = (
            bool(self.scene.notes) and lane.chain.states[steps[0]][0] not in self.run.reached
        )
        return Card(key, [row], fill, border, "label", is_frozen, since, at, width=58)

    def _add_arrow(self, user: str, source: str, size: float, since: int) -> None:
        color, width = (COLORS[0] if size else scene.RULE), 1 + 2.5 * self.scale.share(size)
        self.scene.arrows.append(Arrow(f"{user}to{source}", user, source, [], color, width, since))

    def _add_factors(self, key: str, lane: Lane, t: int, x: float, y: float, since: int) -> None:
        """That of h is above the arrow, and that of c under it."""
        for part in lane.hops[t].products:
            text = Span(lane.factor(t, part), COLORS[part])
            place = y - _CARDS_TO_FACTOR if part else y + _CARDS_TO_FACTOR
            self.scene.cards.append(label(f"{key}-factor{part}", [text], x, place, since))

    def _add_loss(self, lane: Lane, rightmost: str, y: float) -> None:
        rows = [line(Span("L", bold=True), size=SIZE)]
        rows += [line(self.pen.given(self.run.loss).text, size=SIZE, since=self.back - 1)]
        at = self.width + 45, y
        self.scene.cards.append(Card("loss", [*rows], scene.LOSS, shape="label", at=at, width=58))
        t = lane.step(len(lane.chain) - 1)
        if lane.is_fed[t]:
            self._add_arrow("loss", rightmost, float(lane.chain.from_outside[t].max()), self.back)

    def _add_inputs(self, keys: dict[Column, str], y: float) -> float:
        for column, key in keys.items():
            if len(column.positions) == 1:
                name = Span(indexed("x", column.positions[0] + 1), FAINT)
                self.scene.cards.append(label(f"{key}-input", [name], column.middle, y))
                self.scene.arrows.append(Arrow(f"{key}-from", key, f"{key}-input"))
        return y - 16

    def _shared(self) -> str:
        text = "All steps share their weights, whose gradient is a sum with a term for each step."
        sizes = [lane.chain.sizes for lane in self.lanes]
        in_reverse = [lane.chain.sizes for lane in self.lanes if lane.chain.is_reversed]
        if any(len(x) > 1 and x[0].any() and not x[1:].any() for x in in_reverse):
            return (
                f"{text} In reverse the loss reads only the first step taken, so the rest get no δ."
            )
        if not self.pen.blanks and all(x[0].max() < _ALMOST_NOTHING * x.max() for x in sizes):
            return f"{text} The steps taken first add almost nothing."
        return text


def _between(later: Column, column: Column) -> float:
    """A factor stands over its arrow, or over the fold that it leads across."""
    return later.middle if len(later.positions) > 1 else (later.middle + column.middle) / 2
