"""What the layers view says that a layer passes back, computed as it reads and set against the engine."""

import inspect
import re

import numpy as np
import pytest

import autograd as ag
import nn
from nn.show.layer_view.rules import IN_WORDS
from tests.networks.cases import IMAGES, ROWS
from tests.show.models import captions, noise
from tests.show.reading import evaluate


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


def less_shift_and_scale(layer, x, passed):
    axis = 1 if isinstance(layer, nn.LayerNorm) else 0
    sigma = np.sqrt(x.var(axis, keepdims=True) + layer.eps)
    normalised = (x - x.mean(axis, keepdims=True)) / sigma
    shifts = passed.mean(axis, keepdims=True)
    scales = normalised * (passed * normalised).mean(axis, keepdims=True)
    return (passed - shifts - scales) / sigma


def running_sigma(layer):
    return np.sqrt(layer.running_var.numpy() + layer.eps)


WORDS = {
    "a ⊙ (δ − Σ δ ⊙ a)": lambda layer, x, a, d: a * (d - (d * a).sum(1, keepdims=True)),
    "δ − exp(a)·Σ δ": lambda layer, x, a, d: d - np.exp(a) * d.sum(1, keepdims=True),
    "δ × filter, added into each window": added_back,
    "δ to the largest of each window": to_the_largest,
    "δ shared evenly over each window": shared_evenly,
    "δ, reshaped": lambda layer, x, a, d: d.reshape(x.shape),
    "δ, added into x[:, 1:]": lambda layer, x, a, d: np.pad(d, [(0, 0), (1, 0)]),
    "δ, to each term of its sum": lambda layer, x, a, d: np.outer(d, np.ones(3)),
    "δ/3, to each term of its mean": lambda layer, x, a, d: np.outer(d / 3, np.ones(3)),
    "δ ⊙ weight/σ, less what only shifts or scales": lambda layer, x, a, d: less_shift_and_scale(
        layer, x, d * layer.weight.numpy()
    ),
    "δ/σ, less what only shifts or scales": lambda layer, x, a, d: less_shift_and_scale(
        layer, x, d
    ),
    "δ ⊙ weight/σ": lambda layer, x, a, d: d * layer.weight.numpy() / running_sigma(layer),
    "δ/σ": lambda layer, x, a, d: d / running_sigma(layer),
}


class Own(nn.Module):
    """A learner's own layer."""

    def __init__(self, function):
        self.function, self.keep = function, np.array([1.0, 0.0, 2.0])
        self.gain = nn.Parameter(np.ones(3))

    def forward(self, x):
        return self.function(self, x)


class Doubled(nn.LayerNorm):
    def forward(self, x):
        return 2 * x


CASES = [
    (nn.Softmax(1), ROWS, "a ⊙ (δ − Σ δ ⊙ a)"),
    (nn.LogSoftmax(1), ROWS, "δ − exp(a)·Σ δ"),
    (nn.Conv2d(2, 3, (3, 2), (1, 2)), IMAGES, "δ × filter, added into each window"),
    (nn.MaxPool2d(2, 1), IMAGES, "δ to the largest of each window"),
    (nn.AvgPool2d(2, 1), IMAGES, "δ shared evenly over each window"),
    (nn.Flatten(), IMAGES, "δ, reshaped"),
    (nn.LayerNorm(3), ROWS, "δ ⊙ weight/σ, less what only shifts or scales"),
    (nn.LayerNorm(3, elementwise_affine=False), ROWS, "δ/σ, less what only shifts or scales"),
    (nn.BatchNorm1d(3), ROWS, "δ ⊙ weight/σ, less what only shifts or scales"),
    (nn.BatchNorm1d(3).eval(), ROWS, "δ ⊙ weight/σ"),
    (nn.BatchNorm1d(3, affine=False).eval(), ROWS, "δ/σ"),
    (nn.Linear(3, 2), ROWS, "δ @ W"),
    (nn.Dropout(0.5), ROWS, "δ ⊙ (mask·2)"),
    (nn.Tanh(), ROWS, "δ ⊙ (1 − a²)"),
    (Doubled(3), ROWS, "δ·2"),
    (Own(lambda _, x: x[:, 1:]), ROWS, "δ, added into x[:, 1:]"),
    (Own(lambda _, x: x.sum(1)), ROWS, "δ, to each term of its sum"),
    (Own(lambda _, x: x.mean(1)), ROWS, "δ/3, to each term of its mean"),
    (Own(lambda own, x: x * own.keep / 4), ROWS, "δ/4 ⊙ keep"),
    (Own(lambda own, x: 1 - x * own.gain), ROWS, "−δ ⊙ gain"),
    (Own(lambda _, x: x * x + x), ROWS, "δ + δ ⊙ x + δ ⊙ x"),
    (Own(lambda _, x: x - (x * x - x)), ROWS, None),
    (Own(lambda _, x: x * ag.sigmoid(x)), ROWS, None),
    (Own(lambda _, x: (3 * x) ** 2), ROWS, None),
    (Own(lambda _, x: x - x.mean(1, keepdims=True)), ROWS, None),
]


class Before(nn.Module):
    """It learns, so that δ comes back through the layer after it, and is no layer to merge with."""

    def __init__(self):
        self.scale, self.tanh = nn.Parameter(np.ones(())), nn.Tanh()

    def forward(self, x):
        return self.tanh(x * self.scale)


def weighted(output, weights):
    return (output * weights).sum()


@pytest.mark.parametrize(("layer", "shape", "expected"), CASES, ids=str)
def test_the_printed_rule_gives_the_engines_delta(rng, layer, shape, expected):
    for parameter in layer.double().parameters():
        nn.init.normal_(parameter)
    numbers = rng.normal(size=shape)
    x = ag.Tensor(numbers, requires_grad=True)
    output = layer(x)
    a, delta = output.numpy(), rng.normal(size=output.shape)
    output.backward(delta)

    picture = nn.draw(
        nn.Sequential(Before(), layer), weighted, numbers, delta, show="norms", depth=9
    )
    (rule,) = re.findall(
        r"^1: .* passes back (.*)\. That reaches", "\n".join(captions(picture)), re.M
    )
    assert rule == (expected or rule)
    if rule in WORDS:
        redone = WORDS[rule](layer, numbers, a, delta)
    else:
        names = {name: p.numpy() for name, p in layer.named_parameters()} | vars(layer)
        names |= {"δ": delta, "x": numbers, "a": a, "mask": a != 0}
        if isinstance(layer, nn.Linear):
            names["W"] = layer.weight.numpy()
        if isinstance(layer, Own):
            names["gain"] = layer.gain.numpy()
        redone = evaluate(rule, names)
    np.testing.assert_allclose(redone, x.grad, 1e-9, 1e-12)


def test_the_rule_of_a_layer_of_values(rng):
    layer, delta = nn.Layer(3, 2, activation=None), rng.normal(size=2)
    x = list(map(ag.Value, rng.normal(size=3).tolist()))
    sum(output * d for output, d in zip(layer(x), delta.tolist(), strict=True)).backward()
    assert layer.backward_rule == "Σ weight × δ"
    weights = [[w.data for w in neuron.w] for neuron in layer.neurons]
    np.testing.assert_allclose(delta @ weights, [value.grad for value in x], 1e-9)


def test_every_rule_in_words_has_a_case():
    layers = [x for x in vars(nn).values() if isinstance(x, type) and issubclass(x, nn.Module)]
    declared = {inspect.getattr_static(kind, "backward_rule", None) for kind in layers}
    tested = [nn.Layer, *(type(layer) for layer, _, _ in CASES)]
    assert declared == {inspect.getattr_static(kind, "backward_rule", None) for kind in tested}
    assert {rule.format(result="x[:, 1:]", count=3) for rule in IN_WORDS.values()} < WORDS.keys()
    assert WORDS.keys() <= {rule for _, _, rule in CASES}


LABELS, CHANCES = np.array([0, 2, 1, 1]), np.linspace(0.1, 0.9, 12).reshape(4, 3)
LOSSES = [
    (nn.MSELoss(), CHANCES, "2·(ŷ − y)/12"),
    (nn.MSELoss("sum"), CHANCES, "2·(ŷ − y)"),
    (nn.functional.mse_loss, CHANCES, "2·(ŷ − y)/12"),
    (nn.QuadraticLoss(), CHANCES, "(ŷ − y)/4"),
    (nn.L1Loss(), CHANCES, "sign(ŷ − y)/12"),
    (nn.BCELoss(), CHANCES, "(ŷ − y)/(ŷ·(1 − ŷ))/12"),
    (nn.BCEWithLogitsLoss(), CHANCES, "(σ(ŷ) − y)/12"),
    (nn.CrossEntropyLoss(), LABELS, "(softmax(ŷ) − y)/4"),
    (nn.NLLLoss(), LABELS, "−y/4"),
    (nn.CrossEntropyLoss(label_smoothing=0.1), LABELS, "∂L/∂ŷ"),
    (nn.CrossEntropyLoss(weight=[1.0, 2.0, 3.0]), LABELS, "∂L/∂ŷ"),
]


@pytest.mark.parametrize(("loss_fn", "y", "rule"), LOSSES)
def test_a_loss_gets_a_formula_only_where_it_is_true(loss_fn, y, rule):
    nn.seed(0)
    model, x = nn.Sequential(nn.Linear(2, 3), nn.Sigmoid()).double(), noise(4, 2)
    assert any(
        f"passes back {rule}. That" in text
        for text in captions(nn.draw(model, loss_fn, x, y, "layers"))
    )
    output = model(x)
    loss_fn(output, y).backward()
    if rule != "∂L/∂ŷ":
        said = output.numpy()
        names = {"ŷ": said, "y": np.eye(3)[y] if y is LABELS else y}
        np.testing.assert_allclose(evaluate(rule, names), output.grad, 1e-6)
