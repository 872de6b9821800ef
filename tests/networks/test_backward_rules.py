"""A layer's `backward_rule` is written by hand. Here each is computed as it reads."""

import inspect

import numpy as np
import pytest

import autograd as ag
import nn
from tests.networks.cases import IMAGES, ROWS


def windows(layer, delta):
    """For each place in the output, the window that it came from and its δ."""
    size, stride = (np.broadcast_to(x, 2) for x in (layer.kernel_size, layer.stride))
    for place in np.ndindex(delta.shape[2:]):
        start = place * stride
        yield (..., *map(slice, start, start + size)), delta[(..., *place)]


def added_back(layer, x, a, delta):
    passed = np.zeros(x.shape)
    for window, d in windows(layer, delta):
        passed[window] += np.tensordot(d, layer.weight.numpy(), 1)
    return passed


def to_the_largest(layer, x, a, delta):
    passed = np.zeros(x.shape)
    for window, d in windows(layer, delta):
        passed[window] += d[..., None, None] * (x[window] == x[window].max((2, 3), keepdims=True))
    return passed


def shared_evenly(layer, x, a, delta):
    passed = np.zeros(x.shape)
    for window, d in windows(layer, delta):
        passed[window] += d[..., None, None] / x[window][0, 0].size
    return passed


def less_shift_and_scale(layer, x, a, delta):
    axis = 1 if isinstance(layer, nn.LayerNorm) else 0
    sigma = np.sqrt(x.var(axis, keepdims=True) + layer.eps)
    normalised = (x - x.mean(axis, keepdims=True)) / sigma
    passed = delta * layer.weight.numpy() / sigma
    shifts = passed.mean(axis, keepdims=True)
    scales = normalised * (passed * normalised).mean(axis, keepdims=True)
    return passed - shifts - scales


RULES = {
    "a ⊙ (δ − Σ δ ⊙ a)": lambda layer, x, a, d: a * (d - (d * a).sum(1, keepdims=True)),
    "δ − exp(a)·Σ δ": lambda layer, x, a, d: d - np.exp(a) * d.sum(1, keepdims=True),
    "Wᵀ @ δ, added back into each window": added_back,
    "δ to the largest of each window": to_the_largest,
    "δ shared evenly over each window": shared_evenly,
    "δ, reshaped": lambda layer, x, a, d: d.reshape(x.shape),
    "δ ⊙ the same mask": lambda layer, x, a, d: d * (a / x),
    "δ ⊙ weight/σ, less what only shifts or scales": less_shift_and_scale,
    "δ ⊙ weight/σ": lambda layer, x, a, d: (
        d * layer.weight.numpy() / np.sqrt(layer.running_var.numpy() + layer.eps)
    ),
    "Σ weight × δ": lambda layer, x, a, d: d @ [[w.data for w in n.w] for n in layer.neurons],
}
CASES = [
    (nn.Softmax(1), ROWS),
    (nn.LogSoftmax(1), ROWS),
    (nn.Conv2d(2, 3, (3, 2), (1, 2)), IMAGES),
    (nn.MaxPool2d(2, 1), IMAGES),
    (nn.AvgPool2d(2, 1), IMAGES),
    (nn.Flatten(), IMAGES),
    (nn.Dropout(0.4), ROWS),
    (nn.LayerNorm(3), ROWS),
    (nn.BatchNorm1d(3), ROWS),
    (nn.BatchNorm1d(3).eval(), ROWS),
    (nn.Layer(3, 2, activation=None), (3,)),
]


@pytest.mark.parametrize(("layer", "shape"), CASES, ids=str)
def test_the_rule_gives_the_engines_delta(rng, layer, shape):
    for parameter in layer.double().parameters():
        nn.init.normal_(parameter)
    numbers = rng.normal(size=shape)
    if isinstance(layer, nn.Layer):
        x = list(map(ag.Value, numbers.tolist()))
        a, delta = layer(x), rng.normal(size=2)
        sum(output * d for output, d in zip(a, delta.tolist(), strict=True)).backward()
        passed = [value.grad for value in x]
    else:
        x = ag.Tensor(numbers, requires_grad=True)
        output = layer(x)
        a, delta = output.numpy(), rng.normal(size=output.shape)
        output.backward(delta)
        passed = x.grad
    np.testing.assert_allclose(RULES[layer.backward_rule](layer, numbers, a, delta), passed, 1e-9)


def test_every_rule_has_a_case():
    def rules(kinds):
        found = (inspect.getattr_static(kind, "backward_rule", None) for kind in kinds)
        return set(found) - {None}

    layers = [x for x in vars(nn).values() if isinstance(x, type) and issubclass(x, nn.Module)]
    assert rules(layers) == rules(type(layer) for layer, _ in CASES)
    assert {layer.backward_rule for layer, _ in CASES} == RULES.keys()
