"""What is written on each card, in each frame."""

import itertools
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from autograd.inspection.arithmetic import Number
from autograd.inspection.notation import fill, shortened
from autograd.show import font, scene
from autograd.show.scene import FAINT, INK, Line, Span
from nn.show.cards.facts import Fact
from nn.show.cards.losses import SOFTMAX
from nn.show.cards.neuron import Neuron, Weight
from nn.show.cards.story import Story

TEXT = 14
"""The size of all text, in points."""
ROW = 20
"""The height of a row."""
_GAP = "   "
_HAIR = "\N{HAIR SPACE}"
_LETTERS_TO_A_LINE = 32


class Columns(NamedTuple):
    """Where the parts of a weight's row start, in points, so that they line up in a layer."""

    value_starts: float
    gradient_starts: float
    batch_starts: float


def width_of(rows: Iterable[Line]) -> float:
    """The room that these rows take, in the frame in which they are widest."""
    widths = (font.width(spans, TEXT) for row in rows for spans in row.versions.values())
    return round(1.01 * max(widths, default=0) + 8)


def color_of(number: Number) -> str:
    """The colour of its sign, which an exercise must not give away."""
    return FAINT if number.blank else scene.sign_color(number.value)


class Rows:
    """Writes the rows of the cards, once the story has its frames."""

    def __init__(self, story: Story, lr: float, narrow: bool) -> None:
        """If the cards are `narrow`, the batch's gradient takes the place of the sample's."""
        self.narrow = narrow
        self.story, self.working, self.batch, self.lr = story, story.working, story.batch, lr
        self._heads: dict[str, list[Line]] = {}
        for layer in self.working.layers:
            columns = self._columns([w for each in layer.values() for w in each.weights.values()])
            for neuron in layer.values():
                weights = [self._weight(neuron, w, columns) for w in neuron.weights.values()]
                self._heads[neuron.name] = [self._header(neuron), *weights]

    def input(self, i: int) -> list[Line]:
        """x1 = 0.05"""
        text = f"{self.working.sample.name(-1, i)} = {self.working.inputs[i].math.text}"
        return [_row({0: [Span(text, bold=True)]})]

    def neuron(self, neuron: Neuron, with_arrivals: bool) -> list[Line]:
        """Its z and a, then a row for each weight, and last its δ."""
        rows = list(self._heads[neuron.name])
        if left_out := self.working.left_out(neuron.k - 1):
            rows.append(_row({0: [Span(f"and {left_out:,} more weights", FAINT)]}))
        if neuron.constants:
            given = [f"{name} = {x.math.text}" for name, x in neuron.constants.items()]
            rows.append(_row({0: [Span(_GAP.join(given))]}))
        if neuron.name in self.story.summed:
            rows += self._backward(neuron, with_arrivals)
        return rows

    def arrival(self, neuron: Neuron, user: int, opening: str = "") -> Line:
        """0.8 × −0.298 = −0.238"""
        spans = _answered(neuron.arrivals[user], rule=False)
        since = self.story.arrived[neuron.name, user]
        return _row({since: [Span(opening, FAINT), *spans] if opening else spans})

    def loss(self) -> list[Line]:
        """Its formula, the targets, this sample's loss and that of the batch."""
        loss, story = self.working.loss, self.story
        rows = [_row({0: [Span(shortened(loss.title, 48), bold=True)]})]
        for given in self._targets():
            rows += [_row({0: [Span(part)]}) for part in textwrap.wrap(given, _LETTERS_TO_A_LINE)]
        brief = len(loss.total.text(rule=False)) > _LETTERS_TO_A_LINE
        lead = loss.total.lead(rule=False, numbers=not brief)
        rows.append(
            _row({story.scored: [Span(lead), Span(loss.total.result.math.text, bold=True)]})
        )
        name = "L"
        if story.batched is not None:
            name = f"{self.batch.kind or 'batch'} of {self.batch.size:,}"
            value = self.batch.loss_line().result.math.text
            rows.append(_row({story.batched: [Span(f"{name}: {value}", FAINT)]}))
        if story.ending:
            rows[-1].versions[story.ending.scored] = [Span(f"{name}: "), *story.ending.loss]
        return rows

    def _targets(self) -> list[str]:
        sample, outputs = self.working.sample, self.working.layers[-1].values()
        targets = [each.target.math.text for each in outputs if each.target]
        weights = [each.loss_weight.math.text for each in outputs if each.loss_weight]
        lines = [f"y = {', '.join(targets)}"] if targets else []
        if sample.y.size == 1 and (
            not targets or (sample.formula and sample.formula.rule is SOFTMAX)
        ):
            lines.insert(0, f"label {sample.y.item():g}")
        if weights:
            lines.append(f"weight = {', '.join(weights)}")
        return lines

    def _header(self, neuron: Neuron) -> Line:
        spans = [Span(neuron.name, bold=True)]
        versions = {0: spans}
        computed = self.story.computed[neuron.name]
        later = self.story.normalised.get(neuron.k, computed)
        facts = [
            (neuron.z, computed),
            (neuron.a, computed),
            (neuron.p, later),
            (neuron.log_p, later),
        ]
        for fact, since in dict.fromkeys(facts):
            if fact:
                text = fact.text(rule=since == computed, numbers=False)
                versions[since] = spans = [*spans, Span(_GAP + text)]
        return _row(versions)

    def _columns(self, weights: list[Weight]) -> Columns:
        def widest(parts: Iterable[list[Span]]) -> float:
            return max((font.width(spans, TEXT) for spans in parts), default=0)

        value = widest([Span(weight.name)] for weight in weights) + 9
        gradient = value + widest([Span(f"−{_unsigned(weight.value)}")] for weight in weights) + 12
        batch = gradient + widest(_gradient(weight.grad) for weight in weights if weight.grad) + 12
        return Columns(value, gradient, batch)

    def _weight(self, neuron: Neuron, weight: Weight, columns: Columns) -> Line:
        story, name = self.story, _padded([Span(weight.name, FAINT)], columns.value_starts)
        value = [*name, _sign(weight.value.math.text), Span(_unsigned(weight.value))]
        given = _padded(value, columns.gradient_starts)
        if weight.grad is None:
            return _row({0: [*given, Span("frozen", FAINT)]})
        versions = {0: given}
        if neuron.name in story.learned:
            versions[story.learned[neuron.name]] = [*given, *_gradient(weight.grad)]
        if story.batched is not None:
            total = self.working.format.given(self.batch.gradient(weight.place)).text
            over_all = Span(f"{self.batch.kind or 'batch'} {total}", FAINT)
            own = _padded([*given, *_gradient(weight.grad)], columns.batch_starts)
            versions[story.batched] = [*(given if self.narrow else own), over_all]
        if story.ending:
            before, step, after = self.batch.update(weight, self.lr)
            line = Span(f"{before.removeprefix('−')} − {step} = ")
            versions[story.ending.updated] = [*name, _sign(before), line, Span(after, INK, True)]
        return _row(versions)

    def _backward(self, neuron: Neuron, with_arrivals: bool) -> list[Line]:
        assert neuron.delta is not None
        since, rows, delta = self.story.summed[neuron.name], [], neuron.delta
        if neuron.k < self.working.sample.last:
            for user in neuron.arrivals if with_arrivals else ():
                opening = f"from {self.working.layers[neuron.k + 1][user].name}: "
                rows.append(self.arrival(neuron, user, opening))
        elif delta.line or neuron.through_softmax:
            rows.append(self.arrival(neuron, 0))
        else:
            delta = neuron.arrivals[0]._replace(name="δ")
        if neuron.arrived:
            rows.append(self._sum(neuron, neuron.arrived))
        if neuron.through_softmax and delta.line:
            rows.append(_row({since: _answered(neuron.through_softmax, rule=False)}))
        elif neuron.through_softmax:
            delta = neuron.through_softmax._replace(name="δ")
        band = _row({since: _answered(delta, rule=self.working.sample.squashed_by_loss(neuron.k))})
        band.fill = scene.tint(color_of(delta.result), 0.14)
        return [*rows, band]

    def _sum(self, neuron: Neuron, arrived: Fact) -> Line:
        """Until all the deltas are in, it says how far it has got."""
        assert arrived.line is not None
        frames = [self.story.arrived[neuron.name, user] for user in neuron.arrivals]
        passed = (float(arrival.result.value) for arrival in neuron.arrivals.values())
        versions = {}
        for frame, so_far in zip(frames, itertools.accumulate(passed), strict=True):
            versions[frame] = [Span(f"{self.working.format.answer(so_far).text} so far", FAINT)]
        if len(neuron.arrivals) < len(arrived.line.operands):
            rest = f"{arrived.line.operands[-1].math.text} ({self.working.left_out(neuron.k + 1):,} more)"
            arrived = Fact(f"sum, with {rest}", arrived.result)
        versions[frames[-1]] = _answered(arrived, numbers=len(frames) <= 2)
        return _row(versions)


def _row(versions: dict[int, list[Span]]) -> Line:
    return Line(versions, TEXT, height=ROW)


def _answered(fact: Fact, rule: bool = True, numbers: bool = True) -> list[Span]:
    """A line of the backward pass, with its result in the colour of its sign."""
    result = Span(fact.result.math.text, color_of(fact.result), True)
    return [Span(fact.lead(rule, numbers)), result]


def _gradient(grad: Fact) -> list[Span]:
    """∇ = δ × 0.762 = −0.227"""
    assert grad.line is not None
    left = grad.line.write([fill("δ"), *(x.math for x in grad.line.operands[1:])])
    return _answered(grad._replace(rule=left.text), numbers=False)


def _unsigned(number: Number) -> str:
    return number.math.text.removeprefix("−")


def _sign(number: str) -> Span:
    """A minus, or as much space, so that the digits of a column stand under each other."""
    return Span("−" if number.startswith("−") else _spaces(font.width([Span("−")], TEXT)))


def _padded(spans: list[Span], width: float) -> list[Span]:
    return [*spans, Span(_spaces(width - font.width(spans, TEXT)))]


def _spaces(width: float) -> str:
    """Hair spaces make up what whole ones leave over, or a column would look ragged."""
    whole, rest = divmod(max(width, 0), font.width([Span(" ")], TEXT))
    return _HAIR * round(rest / font.width([Span(_HAIR)], TEXT)) + " " * int(whole)
