"""The cards of the layers view. One is a column: what the layer gives above, and its δ below.

A long chain that shows only norms has a row for each layer instead, so that its bars line up.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from autograd.show import NumberFormat, Options, scene
from autograd.show.scene import FAINT, INK, MIXED, Card, Grid, Line, Span
from nn.show.layer_view.figures import Figures
from nn.show.layer_view.log_scale import LogScale
from nn.show.layer_view.loss import SLOPES_OF_THE_OUTPUT, ClassTable, LossRule
from nn.show.layer_view.parts import Folding, Part
from nn.show.layer_view.rows import (
    CLEAR,
    SIZE,
    Cell,
    Rows,
    after,
    aligned,
    cells,
    lines,
    padded,
    table,
)
from nn.show.layer_view.rules import Rules
from nn.show.layer_view.sums import Fork

_PALE = "#9aa7bd"
_IN_ROWS = range(7, 14)  # fewer cards fill a slide better as columns, and more do not fit as rows
_FEW_CARDS = 12
_COLUMN_TRACK, _ROW_TRACK, _LOSS_WIDTH = 56, 170, 220


@dataclass(frozen=True)
class Style:
    """What was asked of the picture."""

    pen: NumberFormat
    show: str
    sample: int
    options: Options


@dataclass
class Events:
    """What happens to a card, and in which frames."""

    computed: int = 0
    arrivals: list[int] = field(default_factory=list)
    fork: Fork | None = None
    passes: tuple[str, int] | None = None
    """Its rule, if that is not on an arrow."""


class Cards:
    """Makes the cards, once `events` is filled in."""

    def __init__(
        self,
        folding: Folding,
        style: Style,
        rules: Rules,
        loss_rule: LossRule,
        events: Mapping[Part, Events],
    ) -> None:
        self.folding, self.style, self.pen = folding, style, style.pen
        self.rules, self.loss_rule, self.events = rules, loss_rule, events
        self.units, self.run = folding.units, folding.units.run
        *parts, self.loss = folding.parts
        size = self.units.gradient_size
        self.delta = {part: size(part.units[-1].sums) for part in parts if part.units}
        self.gradient = {part: size(part.parameters) for part in parts}
        self.inside = {
            part: [size(unit.sums) or 0 for unit in part.units] for part in parts if part.closed
        }
        inside = (x for sizes in self.inside.values() for x in sizes)
        self.scale = LogScale([*self.delta.values(), *self.gradient.values(), *inside], self.pen)
        self.has_table = style.show == "maps" and loss_rule.has_classes
        self.scores = self._scores()
        self.figures = Figures(self.run, style.show, style.sample, self.pen, self._columns())
        self.is_crowded = len(folding.parts) > _FEW_CARDS
        self.in_rows = self._suits_rows()

    def _scores(self) -> Part | None:
        """A last layer that only gives the table its numbers shares the loss's card."""
        sources = self.folding.sources(self.loss)
        if not self.has_table or len(sources) != 1 or sources[0].closed:
            return None
        last = sources[0].units[-1]
        output = last.outputs[0]
        if not (self.run.follows(output) and output is self.run.output):
            return None
        # With a softmax in the loss, the table has p where it would need a.
        has_slope = output.op in SLOPES_OF_THE_OUTPUT and not self.loss_rule.takes_softmax
        has_a_column = has_slope or not last.activation
        return sources[0] if has_a_column and len(self.run.trace.arrivals[output]) == 1 else None

    def _columns(self) -> int:
        return len(self.folding.parts) - (1 if self.scores else 0)

    def _suits_rows(self) -> bool:
        direction = self.style.options.direction
        if self.style.show != "norms" or direction == "right" or not self.folding.is_chain:
            return False
        return direction == "down" or len(self.folding.parts) in _IN_ROWS

    def key(self, part: Part) -> str:
        """The key of the card that shows a part."""
        return self.loss.key if part is self.scores else part.key

    def legend(self) -> list[str]:
        """How to read the cards."""
        remarks = ["δ = ∂L/∂z, before the activation", "∇ = ∂L/∂parameters", "‖·‖ is the norm"]
        if self.style.show == "norms" and not self.pen.blanks:
            remarks.append(f"bars are on {self.scale}")
        legend = [*self.figures.legend(), " · ".join(remarks)]
        if not self.folding.is_deepest:
            opens = f"depth={self.folding.depth + 1} or a click in the player opens it"
            legend.append(
                f"a card with a dark edge is several layers, with the δ of the last: {opens}"
            )
        return legend

    def all(self, loss: Card, backward_from: int) -> list[Card]:
        """In forward order. `loss` is the loss's card so far."""
        parts = [part for part in self.folding.parts[:-1] if part is not self.scores]
        if self.in_rows:
            cards = self._as_rows(parts)
        else:
            columns = [self._column(part) for part in parts]
            if self.style.show != "norms":
                columns = padded(columns, [0, 0, backward_from, backward_from])
            cards = [
                self._card(part, [row for section in column for row in section])
                for part, column in zip(parts, columns, strict=True)
            ]
        return [*cards, self._loss_card(loss, backward_from)]

    def _card(self, part: Part, rows: Rows, split: int | None = None) -> Card:
        frozen = self._is_frozen(part)
        fill = scene.LEAF if part.parameters else scene.WHITE
        if part.closed or frozen or not self.events[part].arrivals or part is self.folding.parts[0]:
            fill = scene.CONSTANT
        border = FAINT if frozen or part.closed else scene.RULE
        card = Card(part.key, rows, fill, border, dashed=frozen, split=split)
        card.name, card.opens, card.parent = part.title, part.closed, part.parent
        return card

    def _is_frozen(self, part: Part) -> bool:
        return bool(part.parameters) and self.run.frozen.issuperset(part.parameters)

    def _complete(self, part: Part) -> int:
        """The frame in which the last delta arrives."""
        return max(self.events[part].arrivals, default=self.events[self.loss].computed + 1)

    # A column for each card.

    def _column(self, part: Part) -> list[Rows]:
        """Its four sections: its name, its output, its δ as a figure, and its δ in words and numbers."""
        width, events, since = self.figures.width, self.events[part], self._complete(part)
        if not part.units:
            head = [
                *lines(Span(part.title, bold=True), width),
                *lines(Span("shared", FAINT), width),
            ]
            return [head, [], [], [*self._sum(part, "∇"), *self._norms(part)]]
        last, foot = part.units[-1], list[Line | Grid]()
        has_delta = self.delta[part] is not None
        if part.is_a_run and has_delta and self.style.show == "norms" and not self.pen.blanks:
            shares = [self.scale.share(size) for size in self.inside[part]]
            foot += self.figures.staircase(shares, since)
        foot += self._sum(part, "arriving" if last.activation else "δ")
        if (slope := self._slope(part)) and not self.figures.are_crowded:
            foot += lines(Span(slope, FAINT), width, since)
        figure = self.figures.delta(last, self._shape(part), since) if has_delta else []
        output = self.figures.output(last, self._shape(part), events.computed)
        passes = [] if self.figures.are_crowded else self._passes(part)
        return [self._head(part), output, figure, [*foot, *self._norms(part), *passes]]

    def _head(self, part: Part) -> Rows:
        title, width = part.title, self.figures.width
        if not part.closed and (self.style.show != "norms" or self.is_crowded):
            title = ", ".join(unit.brief_title for unit in part.units)
        notes = [self.figures.shape_note(part.units[-1].shape), *self._sharing(part)]
        shapes_before = {source.units[-1].shape for source in self.folding.sources(part)}
        if self.is_crowded and shapes_before == {part.units[-1].shape}:
            del notes[0]
        rows = lines(Span(title, bold=True), width)
        return rows + [row for note in notes for row in lines(Span(note, FAINT), width)]

    def _shape(self, part: Part) -> tuple[int, ...]:
        """A layer such as Dropout that follows a Flatten is drawn as the maps that it came from."""
        last, sources = part.units[-1], self.folding.sources(part)
        if len(sources) == 1 and not (part.closed or last.parameters):
            before = self._shape(sources[0]) if len(last.shape) == 2 else ()
            if len(before) == 4 and math.prod(before) == math.prod(last.shape):
                return before
        return last.shape

    def _sharing(self, part: Part) -> list[str]:
        uses = Counter(parameter for unit in part.units for parameter in unit.parameters)
        most = max((uses[parameter] for parameter in part.parameters), default=0)
        notes = [f"shared weights: ∇ adds up {most:,} uses"] if most > 1 else []
        if any(parameter in self.units.loss.parameters for parameter in part.parameters):
            notes.append("∇ has a term from the loss itself")
        return notes

    def _slope(self, part: Part) -> str:
        last = part.units[-1]
        if self.pen.blanks or not last.activation or self.delta[part] is None:
            return ""
        return f"δ = arriving ⊙ {self.rules.slope(last)}"

    def _sum(self, part: Part, name: str) -> Rows:
        """The deltas that have come so far, and then their sum for one element."""
        events = self.events[part]
        if (fork := events.fork) is None:
            return []
        *earlier, last = fork.marks
        versions = {events.arrivals[i]: [Span(f"{fork.so_far(i)} so far", FAINT)] for i in earlier}
        since = events.arrivals[last]
        versions[since] = [Span(f"{name} = {fork.so_far(last)}", bold=True)]
        worked = Span(fork.total.math.text)
        return [Line(versions, SIZE), *after(self.element(part), worked, self.figures.width, since)]

    def element(self, part: Part) -> str:
        """Which of its numbers a card's sum is worked for."""
        fork = self.events[part].fork
        assert fork is not None
        return fork.element("" if part.units else self.rules.weight_name(fork.node))

    def _norms(self, part: Part) -> Rows:
        since, rows = self._complete(part), list[Line | Grid]()
        for label, size, color, absent in self._sizes(part):
            if size is not None and self.style.show == "norms":
                rows.append(cells(self.scale.bar(label, size, color, _COLUMN_TRACK), since))
            elif size is not None:
                number = Span(f"{label} {self.pen.answer(size).text}")
                rows += lines(number, self.figures.width, since)
            elif absent:
                rows += lines(Span(absent, FAINT), self.figures.width, since)
        return rows

    def _sizes(self, part: Part) -> list[tuple[str, float | None, str, str]]:
        """For δ and for ∇: its label, its norm, its colour, and what to say if it has none."""
        is_layer = bool(part.units) and part.units[0] is not self.units.input
        return [
            ("‖δ‖", self.delta.get(part), MIXED, "no δ comes this far" if is_layer else ""),
            ("‖∇‖", self.gradient[part], _PALE, "frozen" if self._is_frozen(part) else ""),
        ]

    def _passes(self, part: Part, width: float = 0) -> Rows:
        if (passes := self.events[part].passes) is None or (part.closed and self.is_crowded):
            return []
        rule, since = passes
        return after("passes back", Span(rule, MIXED), width or self.figures.width, since)

    # A row for each card.

    def _as_rows(self, parts: Sequence[Part]) -> list[Card]:
        first, *layers = parts
        heads = [self._row_head(part) for part in layers]
        passes = [(self.events[part].passes or ("", 0))[0] for part in layers]
        words = [
            [Span(self._slope(part), FAINT), Span(f"passes back {rule}" if rule else "", MIXED)]
            for part, rule in zip(layers, passes, strict=True)
        ]
        cards = [self._card(first, [table([self._row_head(first)], 0)])]
        for part, head, (slope, rule) in zip(layers, aligned(heads), aligned(words), strict=True):
            bars = [cell for size in self._sizes(part) for cell in self._bar_or_remark(*size)]
            rest = cells([slope, *bars, rule], self._complete(part))
            cards.append(self._card(part, [cells(head, 0), rest], split=1))
        return cards

    def _row_head(self, part: Part) -> list[Span]:
        notes = [self.figures.shape_note(part.units[-1].shape), *self._sharing(part)]
        return [Span(part.title, bold=True), Span(" · ".join(notes), FAINT)]

    def _bar_or_remark(self, label: str, size: float | None, color: str, absent: str) -> list[Cell]:
        bar = self.scale.bar(label, size or 0, color, _ROW_TRACK)
        room = sum(width for _, _, width in bar)
        return [
            *(bar if size is not None else [(Span(absent, FAINT), CLEAR, room)]),
            (Span(""), CLEAR, 12),
        ]

    # The loss.

    def _loss_card(self, loss: Card, backward_from: int) -> Card:
        """It keeps the rows that it has, which are its title and its value."""
        for row in loss.rows:
            row.size = SIZE
        computed, count = self.events[self.loss].computed, self.loss_rule.count
        mean = Span(f"the mean of {count:,}", FAINT)
        rows = lines(mean, _LOSS_WIDTH, computed) if count > 1 else []
        if self.has_table:
            loss.rows = self._class_rows(loss.rows + rows, computed, backward_from)
            return loss
        rows += self._passes(self.loss, 2 * _LOSS_WIDTH if self.in_rows else 0)
        loss.split = len(loss.rows) if self.in_rows and rows else None
        loss.rows += rows
        return loss

    def _class_rows(self, loss: Rows, computed: int, backward_from: int) -> Rows:
        """The last layer's name, the classes, the loss, and then what flows back."""
        scores, rows = self.scores, list[Line | Grid]()
        activated = scores is not None and bool(scores.units[-1].activation)
        most = 3 if self.figures.are_crowded else 10
        classes = ClassTable(self.loss_rule, self.style.sample, self.pen, activated, most)

        def add(text: str, since: int, bold: bool = False) -> None:
            if text:
                rows.extend(lines(Span(text, INK if bold else FAINT, bold), _LOSS_WIDTH, since))

        if scores:
            add(", ".join(unit.brief_title for unit in scores.units), 0, bold=True)
        if len(classes.classes) < len(classes.targets):
            add(f"{len(classes.classes)} of {len(classes.targets):,} classes", 0)
        columns = 2 if self.style.options.forward_only else None
        rows += [table([row[:columns] for row in classes.cells()], computed), *loss]
        add(classes.loss.text if classes.loss else "", computed)
        if self.loss_rule.form and not self.pen.blanks:
            add(f"{classes.arriving} = {self.loss_rule.text}", backward_from)
        if scores:
            add(self._slope(scores), backward_from)
            rows += self._norms(scores) + self._passes(scores, _LOSS_WIDTH)
        return rows
