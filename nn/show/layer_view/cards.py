"""What the cards of the layers view have in common: their norms, sums and rules, and their outline."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from autograd.inspection.notation import BLANK
from autograd.show import NumberFormat, Options, scene
from autograd.show.scene import FAINT, MIXED, Card, Grid, Line, Span
from nn.show.layer_view.figures import Figures
from nn.show.layer_view.log_scale import LogScale
from nn.show.layer_view.loss import SLOPES_OF_THE_OUTPUT, LossRule
from nn.show.layer_view.parts import Folding, Part
from nn.show.layer_view.rows import (
    SIZE,
    Rows,
    after,
    cells,
    lines,
)
from nn.show.layer_view.rules import Rules
from nn.show.layer_view.sums import Fork

_PALE = "#9aa7bd"
_FEW_CARDS = 12
_TRACK = 56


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
    """Makes the parts of cards, once `events` is filled in."""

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

    def _scores(self) -> Part | None:
        """A last layer that only gives the table its numbers shares the loss's card."""
        sources = self.folding.sources[self.loss]
        if not self.has_table or len(sources) != 1 or sources[0].closed:
            return None
        last = sources[0].units[-1]
        output = last.outputs[0]
        if not (self.run.trace.follows(output) and output is self.run.output):
            return None
        # With a softmax in the loss, the table has p where it would need a.
        has_slope = output.op in SLOPES_OF_THE_OUTPUT and not self.loss_rule.takes_softmax
        has_a_column = has_slope or not last.activation
        return sources[0] if has_a_column and len(self.run.trace.arrivals[output]) == 1 else None

    def _columns(self) -> int:
        return len(self.folding.parts) - (1 if self.scores else 0)

    def key(self, part: Part) -> str:
        """The key of the card that shows a part."""
        return self.loss.key if part is self.scores else part.key

    def legend(self) -> list[str]:
        """How to read the cards."""
        remarks = ["δ = ∂L/∂z, before the activation", "∇ = ∂L/∂parameters"]
        if self.pen.blanks:
            remarks.append("in a rule, x is a layer's input, W its weights and a its output")
        else:
            remarks.append("‖·‖ is the norm")
            if self.style.show == "norms":
                remarks.append(f"bars are on {self.scale}")
        legend = [*self.figures.legend(), " · ".join(remarks)]
        if not self.folding.is_deepest:
            opens = f"depth={self.folding.depth + 1} or a click in the player opens it"
            legend.append(
                f"a card with a dark edge is several layers, with the δ of the last: {opens}"
            )
        return legend

    def card(self, part: Part, rows: Rows, split: int | None = None) -> Card:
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

    def completed_in(self, part: Part) -> int:
        """The frame in which the last delta arrives."""
        return max(self.events[part].arrivals, default=self.events[self.loss].computed + 1)

    def weight_notes(self, part: Part) -> list[str]:
        uses = Counter(parameter for unit in part.units for parameter in unit.parameters)
        most = max((uses[parameter] for parameter in part.parameters), default=0)
        notes = [f"shared weights: ∇ adds up {most:,} uses"] if most > 1 else []
        if any(parameter in self.units.loss.parameters for parameter in part.parameters):
            notes.append("∇ has a term from the loss itself")
        return notes

    def slope(self, part: Part) -> str:
        last = part.units[-1]
        if not last.activation or self.delta[part] is None:
            return ""
        return f"δ = arriving ⊙ {BLANK.text if self.pen.blanks else self.rules.slope(last)}"

    def sum_rows(self, part: Part, name: str) -> Rows:
        """The deltas that have come so far, and then their sum for one element."""
        events = self.events[part]
        if (fork := events.fork) is None:
            return []
        *earlier, last = fork.marks
        versions = {events.arrivals[i]: [Span(f"{fork.so_far(i)} so far", FAINT)] for i in earlier}
        since = events.arrivals[last]
        versions[since] = [Span(f"{name} = {fork.so_far(last)}", bold=True)]
        if self.pen.blanks:
            return [Line(versions, SIZE)]
        worked = Span(fork.total.math.text)
        return [Line(versions, SIZE), *after(self.element(part), worked, self.figures.width, since)]

    def element(self, part: Part) -> str:
        """Which of its numbers a card's sum is worked for."""
        fork = self.events[part].fork
        assert fork is not None
        return fork.element("" if part.units else self.rules.weight_name(fork.node))

    def norm_rows(self, part: Part) -> Rows:
        since, rows = self.completed_in(part), list[Line | Grid]()
        for label, size, color, absent in self.sizes(part):
            if size is not None and self.style.show == "norms":
                rows.append(cells(self.scale.bar(label, size, color, _TRACK), since))
            elif size is not None:
                number = Span(f"{label} {self.pen.answer(size).text}")
                rows += lines(number, self.figures.width, since)
            elif absent:
                rows += lines(Span(absent, FAINT), self.figures.width, since)
        return rows

    def sizes(self, part: Part) -> list[tuple[str, float | None, str, str]]:
        """For δ and for ∇: its label, its norm, its colour, and what to say if it has none."""
        is_layer = bool(part.units) and part.units[0] is not self.units.input
        sizes = [
            ("‖δ‖", self.delta.get(part), MIXED, "no δ comes this far" if is_layer else ""),
            ("‖∇‖", self.gradient[part], _PALE, "frozen" if self._is_frozen(part) else ""),
        ]
        # An exercise asks only for what can be worked from the sheet, which a norm cannot.
        return [] if self.pen.blanks else sizes

    def rule_rows(self, part: Part, width: float = 0) -> Rows:
        if (passes := self.events[part].passes) is None or (part.closed and self.is_crowded):
            return []
        rule, since = passes
        return after("passes back", Span(rule, MIXED), width or self.figures.width, since)
