"""The dense layers of a pass, as one sample meets them."""

from functools import cached_property

import numpy as np

from autograd import ops
from autograd.inspection.layers import SOFTMAXES, DenseLayer
from autograd.ops import Array
from nn.inspection import Pass
from nn.show.cards.stages import read_activation


class SampleLayer:
    """One sample's numbers in a layer. A matrix has a row for each neuron.

    A bias is the weight of one more input, which is always 1.
    """

    def __init__(self, run: Pass, layer: DenseLayer, row: int) -> None:
        self.run, self.layer, self.width = run, layer, layer.width
        self.has_bias = bool(layer.biases)
        self.x = np.append(layer.x[row], [1.0] * len(layer.biases[:1]))
        self.z, self.delta = layer.z[row].astype(float), layer.delta[row].astype(float)
        self.output = layer.a[row].astype(float)
        self.arriving = layer.arriving[row].astype(float)
        """∂L/∂output"""
        path = [steps for steps in layer.path if steps[0].op not in SOFTMAXES]
        self.activation = read_activation(path, layer.width, row)
        self.softmax = next((s[0] for s in layer.path if s[0].op in SOFTMAXES), None)
        """The step back through a softmax at the layer's end."""
        self.a, self.at_a = self.output, self.arriving
        """What the activation gives, before any softmax, and ∂L/∂a."""
        if self.softmax:
            scores = run.trace.value(self.softmax.input), self.softmax.passed
            self.a, self.at_a = (np.reshape(x, (-1, self.width))[row].astype(float) for x in scores)
        sums = layer.sums[: self.width]
        self.reached = np.resize([z in run.reached for z in sums], self.width)
        """For each neuron, whether a δ comes this far."""

    @cached_property
    def w(self) -> Array:
        """The weights."""
        return self.layer.of_weights(self.run.trace.value).astype(float)

    @cached_property
    def grad(self) -> Array:
        """Their gradients."""
        return self.layer.of_weights(self.run.trace.grads.__getitem__).astype(float)

    @cached_property
    def learns(self) -> Array:
        """Whether each is not frozen."""
        return self.layer.of_weights(lambda leaf: leaf not in self.run.frozen)


def fit_cards(layers: list[DenseLayer]) -> bool:
    """Whether there are layers, and each treats a sample by itself, with a softmax only at its end."""
    return bool(layers) and all(map(_fits_cards, layers))


def _fits_cards(layer: DenseLayer) -> bool:
    steps = [each[0] for each in layer.path if each[0].op not in (ops.reshape, ops.astype)]
    if any(step.op in SOFTMAXES for step in steps[:-1]):
        return False
    if steps and steps[-1].op in SOFTMAXES:
        shape = np.shape(steps[-1].delta)
        if shape[-1] != layer.width or steps[-1].node.params["axis"] != (len(shape) - 1,):
            return False
    shapes = [np.shape(layer.trace.value(bias)) for bias in layer.biases]
    return all(np.prod(shape[:-1]) == 1 for shape in shapes)
