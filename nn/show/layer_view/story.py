"""The frames and the arrows of the layers view: forward card by card, then back arrow by arrow."""

from collections import defaultdict

from autograd import ops
from autograd.inspection import notation
from autograd.inspection.notation import BLANK, shortened
from autograd.show import Step
from autograd.show.scene import FAINT, MIXED, Arrow, Scene, Span
from nn.inspection import flat
from nn.show.ending import add_loss, add_update
from nn.show.layer_view.cards import Cards, Events, Style
from nn.show.layer_view.columns import as_columns
from nn.show.layer_view.loss import LossRule
from nn.show.layer_view.loss_card import loss_card
from nn.show.layer_view.parts import Folding, Link, Part
from nn.show.layer_view.rows import after, lines
from nn.show.layer_view.rules import Rules
from nn.show.layer_view.stairs import as_rows, suits_rows
from nn.show.layer_view.sums import fork_of, norm_of

_LABEL_WIDTH = 190


class Story:
    """Builds the `scene` of one folding."""

    def __init__(
        self, folding: Folding, rules: Rules, style: Style, lr: float, rows_allowed: bool
    ) -> None:
        self.folding, self.style, self.pen = folding, style, style.pen
        self.units, self.run = folding.units, folding.units.run
        self.rules, self.loss_rule = rules, LossRule(self.run)
        self.events: dict[Part, Events] = defaultdict(Events)
        self.cards = Cards(folding, style, self.rules, self.loss_rule, self.events)
        title = f"Backward pass of {shortened(type(self.run.model).__name__)}, layer by layer"
        self.scene = Scene(title, self.cards.legend(), depth=folding.depth)
        self.scene.notes = self.cards.figures.notes()
        in_rows = self.scene.downward = rows_allowed and suits_rows(self.cards)
        self._forward()
        loss = add_loss(self.scene, self.run, self.pen, self.loss_rule.reduction)
        self.events[folding.parts[-1]].computed = len(self.scene.frames) - 1
        back = self.scene.backward_from = len(self.scene.frames)
        self._backward()
        add_update(self.scene, self.run, self.pen, lr, loss)
        parts = [part for part in folding.parts[:-1] if part is not self.cards.scores]
        layers = as_rows(self.cards, parts) if in_rows else as_columns(self.cards, parts, back)
        self.scene.cards = [*layers, loss_card(self.cards, loss, back, in_rows)]

    def _forward(self) -> None:
        for part in self.folding.parts[:-1]:
            if part.units:
                caption = f"Forward: {part.title} gives shape {notation.shape(part.units[-1].shape).text}."
                self.events[part].computed = self.scene.add_frame(caption, self.cards.key(part))

    def _backward(self) -> None:
        flowing = {
            link: steps
            for link in self.folding.links
            if (steps := [step for step in link.steps if step.input in self.run.reached])
        }
        arriving: dict[Part, list[Link]] = defaultdict(list)
        leaving: dict[Part, list[Link]] = defaultdict(list)
        for link in flowing:
            arriving[link.source].append(link)
            leaving[link.user].append(link)
        for part, links in arriving.items():
            self.events[part].fork = fork_of([flowing[link] for link in links], self.pen)
        for i, link in enumerate(self.folding.links):
            arrow = Arrow(f"e{i}", self.cards.key(link.user), self.cards.key(link.source))
            if link in flowing:
                alone = len(leaving[link.user]) == 1
                self._flow(arrow, link, flowing[link], arriving[link.source], alone)
            if arrow.user != arrow.source:
                self.scene.arrows.append(arrow)

    def _flow(
        self, arrow: Arrow, link: Link, steps: list[Step], arriving: list[Link], alone: bool
    ) -> None:
        """A rule stands in the card that it belongs to, unless it takes an arrow to tell it apart."""
        events, place, size = self.events[link.source], arriving.index(link), norm_of(steps)
        is_asked = self.pen.blanks and not link.user.closed  # several layers have no one rule
        rule = BLANK.text if is_asked else self._rule(link, steps)
        role, due = self._role(link), len(arriving) - place - 1
        caption = f"{link.user.title} passes back {rule}. That reaches {link.source.title}"
        if role:
            caption += f" along the {role}"
        if not self.pen.blanks:
            caption += f"{',' if role else ''} with norm {self.pen.answer(size).text}"
        caption += f".{self._outcome(link.source, due)}"
        active = [arrow.source] if arrow.user == arrow.source else [arrow.source, arrow.key]
        arrow.since = since = self.scene.add_frame(caption, *active)
        arrow.color, arrow.width = MIXED, round(0.9 + 2.6 * self.cards.scale.share(size), 2)
        events.arrivals.append(since)
        label, fork = f"{role}: {rule}" if role else rule, events.fork
        mark = fork.marks.get(place, "") if fork else ""
        if alone and (self.cards.is_crowded or not mark):
            self.events[link.user].passes, label = (rule, since), ""
        if label or mark:
            arrow.rows = lines(Span(f"{mark} {label}".strip()), _LABEL_WIDTH, since)
        if fork and mark and not (self.cards.is_crowded or self.pen.blanks):
            term = Span(fork.terms[place].math.text, FAINT)
            arrow.rows += after(self.cards.element(link.source), term, _LABEL_WIDTH, since)

    def _outcome(self, part: Part, due: int) -> str:
        if due:
            why = " before it can pass its δ on" if part.units else ""
            return f" The card waits for {due:,} more{why}."
        if self.pen.blanks:
            return ""
        said = ""
        if fork := self.events[part].fork:
            said = f" The deltas add up, {self.cards.element(part)} {fork.total.math.text}."
        size = self.cards.delta.get(part)
        if size is not None and part.units[-1].activation:
            said += f" Its slope makes that ‖δ‖ = {self.pen.answer(size).text}."
        return said

    def _role(self, link: Link) -> str:
        """Where two ways from one layer are added, the short one is the skip."""
        sources = self.folding.sources[link.user]
        adds = all(step.op in (ops.add, ops.subtract) for step in link.steps)
        if link.user.closed or len(sources) != 2 or link.source not in sources or not adds:
            return ""
        if not self.folding.feeds(*sources):
            return ""
        return "skip" if link.source is sources[0] else "branch"

    def _rule(self, link: Link, steps: list[Step]) -> str:
        first, last = link.user.units[0], link.user.units[-1]
        if last is self.units.loss:
            # The ops after the last layers of Values have no card, and count as part of the loss.
            outputs = set(map(id, flat(self.run.output)))
            if all(id(step.input) in outputs for step in steps):
                rule = self.loss_rule.text  # only a table of classes says what p is
                return rule if self.cards.has_table else rule.replace("p −", "softmax(ŷ) −")
            return "∂L/∂a" if link.source.units else "the loss's own δ"
        if link.user.closed:
            return f"δ, through {len(link.user.units):,} layers"
        if first is last or not link.source.units:
            return self.rules.passed_back(last, steps)
        return f"{self.rules.passed_back(last, self.units.steps[last, first])}, reshaped"
