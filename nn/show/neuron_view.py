"""The backward pass of a stack of dense layers: a circle for each neuron, an arrow for each weight."""

import numpy as np

from autograd.inspection.layers import DenseLayer
from autograd.show import NumberFormat, scene
from autograd.show.scene import FAINT, INK, Arrow, Card, Grid, Line, Span, line
from nn.inspection import Pass
from nn.show.neuron_story import MOST_NEURONS, NeuronStory


class NeuronView(NeuronStory):
    """Adds the cards and arrows to the `scene` whose frames the story has made."""

    def __init__(
        self, run: Pass, layers: list[DenseLayer], sample: int, pen: NumberFormat, lr: float
    ) -> None:
        super().__init__(run, layers, sample, pen, lr)
        self.delta_scale = scene.largest(np.abs(delta).max() for delta in self.deltas.values())
        self.arrow_scale = scene.largest(np.abs(p).max() for k, p in self.passed.items() if k > 1)
        for k, shown in enumerate(self.layout.shown[:-1]):
            for j in shown:
                self.scene.cards += self._neuron(k, j) if k else [self._input(j)]
            if hidden := len(self.values[k]) - len(shown):
                x, y = self.layout.at(k, shown[-1])
                more = line(Span(f"and {hidden:,} more", FAINT))
                at = x, y - self.layout.diameter * 0.7
                self.scene.cards.append(Card(f"more-{k}", [more], shape="text", at=at))
            self._edges(k + 1)

    def _input(self, j: int) -> Card:
        name, value = Span(self.name(0, j), bold=True), self.pen.given(self.values[0][j]).text
        at, diameter = self.layout.at(0, j), self.layout.diameter * 0.62
        return Card(
            self.key(0, j),
            [line(name), line(value, size=11)],
            scene.CONSTANT,
            shape="circle",
            at=at,
            diameter=diameter,
        )

    def _neuron(self, k: int, j: int) -> list[Card]:
        layer, key, (x, y) = self.layers[k], self.key(k, j), self.layout.at(k, j)
        z, a = (self.pen.given(each[self.sample, j]).text for each in (layer.z, layer.a))
        rows: list[Line | Grid] = [
            line(Span(self.name(k, j), bold=True)),
            line(Span(f"z {z}", FAINT), size=10.5, since=self.computed[k, j]),
            line(f"a {a}", size=11, since=self.computed[k, j]),
        ]
        frozen, diameter = not self.learns(k), self.layout.diameter
        card = Card(
            key, rows, scene.CONSTANT, FAINT, "circle", frozen, at=(x, y), diameter=diameter
        )
        notes: list[Line | Grid] = []
        if (k, j) in self.summed:
            card.since = self.summed[k, j]
            rows.append(self._delta(k, j))
            notes.append(line(self.delta_as_a_sum(k, j), size=10.5, since=card.since))
        if (k, j) in self.summed and not self.pen.blanks:
            card.border = scene.sign_color(self.deltas[k][j])
            card.fill = scene.tint(
                card.border, 0.05 + 0.2 * scene.share(self.deltas[k][j], self.delta_scale)
            )
        if layer.biases:
            notes.append(self._bias(k, j))
        if k in self.layout.boxes:
            card.shape, card.diameter = "box", self.layout.boxes[k]
            rows[1:3] = [
                line(Span(f"z {z}   ", FAINT), f"a {a}", size=11, since=self.computed[k, j])
            ]
            rows += notes
            return [card]
        at = (x, y + diameter / 2 + 3 + 8.5 * len(notes))
        return [card, Card(f"{key}-note", notes, shape="text", at=at)] if notes else [card]

    def _delta(self, k: int, j: int) -> Line:
        """Until its δ is known, a neuron shows the sum of what has arrived."""
        delta = Line({self.summed[k, j]: [self.answer(self.deltas[k][j], "δ ")]}, 11)
        arriving = self.passed[k + 1][:, j]
        for user, so_far in enumerate(np.cumsum(arriving) if len(arriving) <= MOST_NEURONS else []):
            delta.versions[self.flowed[k + 1, user, j]] = [
                Span(f"Σ {self.pen.answer(so_far).text}", FAINT)
            ]
        return delta

    def _bias(self, k: int, j: int) -> Line:
        layer = self.layers[k]
        text, frozen = (
            f"b {self.pen.given(layer.b[j]).text}",
            layer.biases[0] in self.run.frozen,
        )
        bias = line(Span(f"{text}, frozen" if frozen else text, FAINT), size=10)
        if not frozen and k in self.learned:
            grad = layer.b_grad[j]
            bias.versions[self.learned[k]] = [
                Span(f"{text}, ∇ {self.pen.answer(grad).text}", FAINT)
            ]
            bias.versions[self.updated] = [Span(f"{text} "), self._update(layer.b[j], grad)]
        return bias

    def _update(self, old: float, grad: float) -> Span:
        new = old - self.lr * grad
        return Span(f"→ {self.pen.telling_apart(old, new).answer(new).text}", INK, True)

    def _edges(self, k: int) -> None:
        for j, i in self.layout.pairs(k):
            passed = self.passed[k][j, i]
            width = 1.5 if self.pen.blanks else scene.width(passed, self.arrow_scale)
            ends, since = (self.key(k, j), self.key(k - 1, i)), self.flowed.get((k, j, i))
            self.scene.arrows.append(
                Arrow(self.key(k, j, i), *ends, [], self.answer(passed).color, width, since)
            )
            if self.layout.is_labelled(k):
                key, at = f"{self.key(k, j, i)}-label", self.layout.label_at(k, j, i)
                self.scene.cards.append(Card(key, self._label(k, j, i), shape="label", at=at))

    def _label(self, k: int, j: int, i: int) -> list[Line | Grid]:
        since = self.flowed.get((k, j, i))
        top = Line({} if since is None else {since: self.passing(k, j, i)}, 10.5)
        if k > self.last:
            y = np.ravel(self.run.y[self.sample])
            word, target = ("target", y[i]) if len(y) == len(self.values[-1]) else ("label", y[0])
            note = line(Span(f"{word} {self.pen.given(target).text}", FAINT), size=10)
            return [top, note] if top.versions else [note]
        layer = self.layers[k]
        top.versions[0] = [Span(f"w {self.pen.given(layer.w[j, i]).text}")]
        if k not in self.learned:
            return [top]
        grad = layer.w_grad[j, i]
        bottom = line(
            Span(f"∇ {self.pen.answer(grad).text}", FAINT), size=10, since=self.learned[k]
        )
        top.versions[self.updated] = top.versions[0]
        bottom.versions[self.updated] = [self._update(layer.w[j, i], grad)]
        return [top, bottom]
