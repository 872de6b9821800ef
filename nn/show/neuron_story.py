"""What the neuron view says about one sample, and in which frame it says it."""

import numpy as np

from autograd.inspection import notation
from autograd.inspection.layers import DenseLayer
from autograd.show import NumberFormat, scene
from autograd.show.scene import FAINT, Scene, Span
from nn.inspection import Pass
from nn.show.ending import add_loss, add_update
from nn.show.neuron_layout import Layout

MOST_NEURONS = 10
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class NeuronStory:
    """(k, j) is neuron j of column k, and (k, j, i) its edge to neuron i of the column before."""

    def __init__(
        self, run: Pass, layers: list[DenseLayer], sample: int, pen: NumberFormat, lr: float
    ) -> None:
        self.run, self.sample, self.pen, self.lr = run, sample, pen, lr
        self.layers, self.last = dict(enumerate(layers, 1)), len(layers)
        self.values = [layers[0].x[sample], *(layer.a[sample] for layer in layers)]
        self.deltas = {k: layer.delta[sample] for k, layer in self.layers.items()}
        self.slopes = {k: layer.slope() for k, layer in self.layers.items()}
        self.passed = {k: layer.w * self.deltas[k][:, None] for k, layer in self.layers.items()}
        self.passed[self.last + 1] = layers[-1].arriving[sample, None]
        ranks = (
            np.argsort(-np.abs(x), kind="stable") for x in (self.values[0], *self.deltas.values())
        )
        shown = [sorted(rank[:MOST_NEURONS].tolist()) for rank in ranks]
        longest = max(len(pen.given(x).text) for k in self.layers for x in self.deltas[k][shown[k]])
        self.layout = Layout(shown, pen.digits, longest)
        sizes = notation.shortened("-".join(str(len(x)) for x in self.values))
        kinds = "/".join(dict.fromkeys(layer.activation for layer in layers if layer.activation))
        self.scene = Scene(
            f"Backward pass of a {sizes} {notation.shortened(kinds) or 'linear'} network",
            self._legend(),
        )
        self.computed: dict[tuple[int, int], int] = {}  # the frame in which a neuron gets its value
        self.summed: dict[tuple[int, int], int] = {}  # and its δ
        self.flowed: dict[tuple[int, int, int], int] = {}  # in which an edge gets its delta
        self.learned: dict[int, int] = {}  # in which a column's weights get their ∇
        self._forward()
        loss = add_loss(self.scene, run, pen)
        loss.at = self.layout.at(self.last + 1, 0)
        for k in range(self.last, 0, -1):
            if self.layers[k].sums[0] in run.reached:
                self._backward(k)
        self.updated = add_update(self.scene, run, pen, lr, loss)

    def learns(self, k: int) -> bool:
        """Whether the weights of column k are not frozen."""
        return self.layers[k].weights[0] in self.run.reached

    def name(self, k: int, j: int) -> str:
        """x₁, h₂ or ŷ. With several hidden layers, h has the layer's number above it."""
        hidden = "h" + str(k).translate(_SUPERSCRIPTS) if self.last > 2 else "h"
        letter = {0: "x", self.last: "ŷ"}.get(k, hidden)
        return letter + str(j + 1).translate(_SUBSCRIPTS) if len(self.values[k]) > 1 else letter

    def key(self, k: int, j: int, i: int | None = None) -> str:
        """The key of a neuron's card, or with `i` of an edge."""
        return f"e{k}x{j}x{i}" if i is not None else "loss" if k > self.last else f"n{k}x{j}"

    def answer(self, x: float, label: str = "") -> Span:
        """A number of the backward pass, in the colour of its sign."""
        color = FAINT if self.pen.blanks else scene.sign_color(x)
        return Span(label + self.pen.answer(x).text, color, True)

    def passing(self, k: int, j: int, i: int) -> list[Span]:
        """0.4 × 0.138 = 0.0554"""
        how = f"∂L/∂{self.name(k - 1, i)}"
        if k <= self.last:
            weight = self.pen.given(self.layers[k].w[j, i])
            how = f"{weight.text} × {self.pen.answer(self.deltas[k][j]).text}"
        return [Span(f"{how} = "), self.answer(self.passed[k][j, i])]

    def delta_as_a_sum(self, k: int, j: int) -> str:
        """δ = (0.0554 − 0.019) × 0.241"""
        layer, terms = self.layers[k], list(self.passed[k + 1][:, j])
        if len(terms) > 3:  # not all will show, so those that matter come first
            terms.sort(key=abs, reverse=True)
        arriving = self.pen.sum(terms, most=3).within(notation.NEGATION)
        if (slope := self.slopes[k]) is None:
            return f"δ = {arriving.text}, through {layer.activation}"
        return f"δ = {arriving.text} × {self.pen.answer(slope[self.sample, j]).text}"

    def _legend(self) -> list[str]:
        count = len(self.run.x)
        weights = "∇ = ∂L/∂weight"
        if count > 1:
            weights = (
                f"sample {self.sample} of a batch of {count:,} · {weights}, over the whole batch"
            )
        if not self.pen.blanks:
            weights += " · blue positive, orange negative · width by size"
        legend = [
            "each neuron: δ = ∂L/∂z = (sum of what arrives) × its slope · "
            "each arrow: weight × δ = what it passes back",
            weights,
        ]
        if any(len(x) > MOST_NEURONS for x in self.values):
            legend.append(
                f'A wide layer shows its {MOST_NEURONS} largest δ. view="layers" covers all.'
            )
        return legend

    def _keys(self, k: int) -> list[str]:
        return [self.key(k, j) for j in self.layout.shown[k]]

    def _forward(self) -> None:
        given = self.pen.given
        self.scene.add_frame("The forward pass starts from the inputs.", *self._keys(0))
        for k, layer in self.layers.items():
            for j in self.layout.shown[k]:
                terms = list(layer.w[j] * self.values[k - 1])
                if layer.biases:
                    terms.append(layer.b[j])
                added = notation.written_sum(terms, self.pen.digits)
                z = f"{added.text} = {given(layer.z[self.sample, j]).text}"
                if layer.activation:
                    z += f", and {layer.activation} gives a = {given(self.values[k][j]).text}"
                caption = f"Forward, at {self.name(k, j)}: z = Σ w·x + b = {z}."
                self.computed[k, j] = self.scene.add_frame(caption, self.key(k, j))

    def _backward(self, k: int) -> None:
        add_frame, pairs = self.scene.add_frame, self.layout.pairs(k + 1)
        if self.layout.is_labelled(k + 1):
            for j, i in pairs:
                user = "The loss" if k == self.last else self.name(k + 1, j)
                how = "".join(span.text for span in self.passing(k + 1, j, i))
                caption = f"{user} passes {how} back to {self.name(k, i)}."
                if to_come := sum(later > j for later in self.layout.shown[k + 1]):
                    caption += f" That waits for {to_come} more before it has its δ."
                self.flowed[k + 1, j, i] = add_frame(caption, self.key(k, i), self.key(k + 1, j, i))
        else:
            frame = add_frame(
                "Each neuron passes weight × δ back along each of its edges.", *self._keys(k)
            )
            self.flowed |= {(k + 1, j, i): frame for j, i in pairs}
        for j in self.layout.shown[k]:
            delta = f"{self.delta_as_a_sum(k, j)} = {self.pen.answer(self.deltas[k][j]).text}"
            self.summed[k, j] = add_frame(f"At {self.name(k, j)}: {delta}.", self.key(k, j))
        if self.learns(k):
            batch = ", added up over the batch" if len(self.run.x) > 1 else ""
            self.learned[k] = add_frame(
                f"Each weight of this layer gets ∇ = δ × its input{batch}.", *self._keys(k)
            )
