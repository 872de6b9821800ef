"""One sample's own backward pass, and the name of each number in it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from autograd import Node
from autograd.inspection.layers import DenseLayer
from autograd.inspection.trace import behind, totals
from autograd.ops import Array
from nn.inspection import Pass, flat, inspect
from nn.running import Outputs, is_scalar
from nn.show.cards.layers import SampleLayer
from nn.show.cards.losses import SOFTMAX, find_formula, softmax


class Place(NamedTuple):
    """Where a weight is used: in neuron j of layer k, for its input i. Layers count from 0."""

    k: int
    j: int
    i: int


def pass_of(batch: Pass, samples: Sequence[int]) -> Pass | None:
    """The pass with the loss of some samples only, or None if the loss has no value for them."""
    rows = np.array(samples)
    if len(rows) == len(batch.x):
        return batch

    def their_loss(output: Outputs, y: Array) -> Node:
        loss: Node = batch.loss_fn(output[rows], y[rows])
        return loss

    try:
        if is_scalar(batch.model):
            run = inspect(batch.model, batch.loss_fn, batch.x[rows], batch.y[rows])
        else:  # the whole batch goes forward again, so that dropout draws the same masks
            run = inspect(batch.model, their_loss, batch.x, batch.y)
    except ValueError, IndexError:  # it was written for a batch of this size
        return None
    return None if np.isnan(run.loss) and not np.isnan(batch.loss) else run


class SamplePass:
    """The layers of a network, and its loss, for one sample of a batch."""

    def __init__(self, batch: Pass, layers: list[DenseLayer], sample: int) -> None:
        self.batch, self.sample = batch, sample
        own = pass_of(batch, [sample])
        self.has_own_loss = own is not None
        """If it has none, L is the loss of the whole batch."""
        self.run = own or batch
        self.row = sample if len(self.run.x) > 1 else 0
        dense = layers if self.run is batch else self.run.dense_layers()
        self.layers = [SampleLayer(self.run, layer, self.row) for layer in dense]
        self.last = len(self.layers) - 1
        self.y = np.ravel(batch.y[sample])
        self.formula = find_formula(batch.loss_fn, self.layers[-1], self.y, self.run.loss)
        self.inputs = self.layers[0].x[: dense[0].w.shape[1]]
        self._classifies = self.has_softmax(self.last) or self.y.size == 1 < dense[-1].width

    def squashed_by_loss(self, k: int) -> bool:
        """Whether layer k ends in a softmax or σ whose slope is part of the loss's p − y."""
        return k == self.last and self.formula is not None and bool(self.formula.rule.squash)

    def has_softmax(self, k: int) -> bool:
        """Whether the model or the loss applies a softmax to layer k."""
        in_loss = k == self.last and self.formula is not None and self.formula.rule is SOFTMAX
        return in_loss or self.layers[k].softmax is not None

    def probabilities(self, k: int) -> Array | None:
        """The p of each neuron of layer k, if it has one."""
        if self.formula and self.squashed_by_loss(k):
            return self.formula.outputs
        return softmax(self.layers[k].a) if self.has_softmax(k) else None

    def from_loss(self) -> Array:
        """What the loss passes to each output."""
        last = self.layers[-1]
        return np.asarray(last.at_a if self.squashed_by_loss(self.last) else last.arriving)

    def name(self, k: int, j: int) -> str:
        """x1 in layer −1, then h1, or h2_1 if several layers are hidden, and o1 or class0."""
        if k == self.last:
            return f"class{j}" if self._classifies else f"o{j + 1}"
        if k < 0:
            return f"x{j + 1}"
        return f"h{j + 1}" if self.last == 1 else f"h{k + 1}_{j + 1}"

    def row_name(self, place: Place) -> str:
        """w1, or b"""
        layer = self.layers[place.k]
        return "b" if layer.has_bias and place.i == len(layer.x) - 1 else f"w{place.i + 1}"

    def weight_name(self, place: Place) -> str:
        """h1.w2"""
        return f"{self.name(place.k, place.j)}.{self.row_name(place)}"

    def other_uses(self, place: Place) -> list[Place]:
        """The other places of a weight that is shared."""
        mine = self._identities[place.k][place.j, place.i]
        if self._use_counts[mine] == 1:
            return []
        uses = [
            Place(k, j, i)
            for k, identities in enumerate(self._identities)
            for j, i in np.argwhere(identities == mine).tolist()
        ]
        return [use for use in uses if use != place]

    def part(self, place: Place) -> float:
        """δ × input, which is all of a weight's gradient unless something else uses it too."""
        layer = self.layers[place.k]
        return float(layer.delta[place.j] * layer.x[place.i])

    @cached_property
    def _identities(self) -> list[Array]:
        """A serial number for each weight, which is the same wherever it is used."""
        serials: dict[Node, Array] = {}
        count = 0
        for leaf in self.run.trace.nodes:
            if leaf.op is None:
                shape = np.shape(self.run.trace.value(leaf))
                serials[leaf] = count + np.arange(int(np.prod(shape))).reshape(shape)
                count += serials[leaf].size
        return [each.layer.of_weights(serials.__getitem__) for each in self.layers]

    @cached_property
    def _use_counts(self) -> Array:
        return np.bincount(np.concatenate([each.ravel() for each in self._identities]))

    @cached_property
    def penalties(self) -> list[Array]:
        """What the loss passes straight to each weight, as weight decay does."""
        trace = self.run.trace
        in_model = behind(filter(trace.follows, flat(self.run.output)))
        to_leaves = [step for step in trace.steps if step.input.op is None]
        direct = totals([step for step in to_leaves if step.node not in in_model])
        return [each.layer.of_weights(direct.__getitem__) for each in self.layers]

    def gradient(self, place: Place) -> float:
        """The ∇ in a weight's row."""
        k, j, i = place
        if self.has_own_loss:
            return float(self.layers[k].grad[j, i])
        parts = map(self.part, [place, *self.other_uses(place)])
        return sum(parts) + float(self.penalties[k][j, i])

    def numbers(self) -> dict[str, float]:
        """Each number that the cards ask for, by its name. See `nn.card_numbers`."""
        numbers = {"L": self.run.loss}
        for k, layer in enumerate(self.layers):
            p = self.probabilities(k)
            for j in range(layer.width):
                name = self.name(k, j)
                numbers |= {f"{name}.z": layer.z[j], f"{name}.a": layer.a[j]}
                if p is not None:
                    numbers[f"{name}.p"] = p[j]
                if layer.reached[j]:
                    numbers |= self._backward_numbers(k, j)
        return {name: float(x) for name, x in numbers.items()}

    def _backward_numbers(self, k: int, j: int) -> dict[str, float]:
        layer, name = self.layers[k], self.name(k, j)
        if k == self.last:
            numbers = {f"L->{name}": self.from_loss()[j]}
        else:
            users = self.layers[k + 1]
            passed = enumerate(users.w[:, j] * users.delta)
            numbers = {f"{self.name(k + 1, user)}->{name}": x for user, x in passed}
            numbers[f"{name}.sum"] = layer.arriving[j]
        for stage in layer.activation.stages:
            if stage.factor:
                numbers[f"{name}.{stage.factor}"] = stage.local[j]
        numbers[name] = layer.delta[j]
        for i in np.flatnonzero(layer.learns[j]).tolist():
            numbers[self.weight_name(Place(k, j, i))] = self.gradient(Place(k, j, i))
        return numbers
