"""The one reading of a trace as layers, for Tensors and for Values."""

import numpy as np
import pytest

import autograd as ag
import nn
from autograd.inspection.layers import activated_layers
from nn.inspection import inspect
from tests.show.models import MAZUR, conv_net, mazur, noise, stack

X, Y = noise(5, 2), noise(5, 2, seed=1)


class Wired(nn.Module):
    def __init__(self, function, *parts):
        self.function, self.parts = function, list(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def dense(model):
    return inspect(model, nn.MSELoss(), X, Y).dense_layers()


@pytest.mark.parametrize("scalar", [False, True])
def test_dense_layers_obey_the_equations_of_backpropagation(scalar):
    hidden, output = dense(mazur(scalar))
    assert hidden.w.tolist() == MAZUR["0.weight"]
    assert hidden.x == pytest.approx(X)
    assert output.x == pytest.approx(hidden.a)
    assert hidden.arriving == pytest.approx(output.delta @ output.w)
    for layer in (hidden, output):
        assert layer.activation == "sigmoid"
        biases = layer.of_weights(layer.trace.value)[:, -1]
        grads = layer.of_weights(layer.trace.grads.__getitem__)
        assert layer.z == pytest.approx(layer.x @ layer.w.T + biases)
        assert layer.slope() == pytest.approx(layer.a * (1 - layer.a))
        assert layer.delta == pytest.approx(layer.arriving * layer.slope())
        assert grads[:, :-1] == pytest.approx(layer.delta.T @ layer.x)
        assert grads[:, -1] == pytest.approx(layer.delta.sum(0))


@pytest.mark.parametrize("scalar", [False, True])
def test_diagnosis_and_the_pictures_see_the_same_layers(scalar):
    run = inspect(mazur(scalar), nn.MSELoss(), X, Y)
    for found, drawn in zip(activated_layers(run.trace), run.dense_layers(), strict=True):
        assert np.array_equal(found.z, drawn.z)
        assert np.array_equal(found.delta, drawn.delta)


def test_a_channel_is_a_neuron():
    model = conv_net()
    run = inspect(model, nn.CrossEntropyLoss(), noise(2, 1, 8, 8), [1, 7])
    (layer,) = activated_layers(run.trace)
    assert layer.z.shape == (2 * 6 * 6, 6)
    assert np.array_equal(layer.neurons()[0].w, model[0].weight.data.reshape(6, 9))
    assert run.dense_layers() == []


@pytest.mark.parametrize(("shape", "width"), [((), 1), ((3,), 3), ((2, 3), 3), ((2, 4, 3, 3), 4)])
def test_an_activation_of_a_leaf(shape, width):
    leaf = ag.Tensor(noise(*shape), requires_grad=True)
    (layer,) = activated_layers(ag.trace(leaf.tanh().sum()))
    assert layer.width == width
    assert layer.delta == pytest.approx(layer.slope())
    assert ag.diagnose(leaf.tanh().sum()) == []


def test_softmax_has_no_slope():
    (layer,) = dense(stack([2, 2], nn.Tanh, nn.Softmax(1)))
    assert (layer.activation, layer.slope()) == ("softmax", None)


def test_values_with_an_activation_as_a_module_of_its_own():
    (layer,) = dense(nn.Sequential(nn.Layer(2, 2, activation=None), nn.Tanh()))
    biases = layer.of_weights(layer.trace.value)[:, -1]
    assert layer.a == pytest.approx(np.tanh(X @ layer.w.T + biases))


@pytest.mark.parametrize(
    "wiring",
    [
        lambda x, a, b: [a(x), b(x[::-1])],
        lambda x, a, b: [a(x), b(x).tanh()],
        lambda x, a, b: [a(x) + x[0], b(x) + x[1]],
        lambda x, a, b: [a(x), b(x)] if x[0] > 0 else [b(x), a(x)],
    ],
    ids=["other inputs", "other activations", "a skip", "other neurons for each sample"],
)
def test_neurons_that_are_no_layer(wiring):
    assert dense(Wired(wiring, nn.Neuron(2), nn.Neuron(2))) == []


def test_twins_among_neurons_that_are_written_by_hand():
    neurons = [(ag.Value(0.3), ag.Value(0.1)) for _ in range(3)]
    loss = sum(((w * x - b) / 2).tanh() for x in (1.0, -2.0) for w, b in neurons)
    assert [(each.kind, each.cause[:6]) for each in ag.diagnose(loss)] == [("symmetric", "3 of 3")]
