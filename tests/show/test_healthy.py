"""Healthy models get no findings, fresh or trained, on a batch of any size."""

import numpy as np
import pytest

import autograd as ag
import nn
import nn.functional as F
from nn.cli import recipes
from tests.conftest import downloaded
from tests.show.models import Residual, Times, Transformer, conv_net, noise, stack

slow = pytest.mark.slow
SEEDS = [0, *(pytest.param(seed, marks=slow) for seed in range(1, 8))]
ACTIVATIONS = [nn.Sigmoid, nn.Tanh, nn.ReLU, nn.LeakyReLU, nn.ELU, nn.GELU, nn.Softplus]


def assert_healthy(model, loss_fn, x, y):
    for count in (1, 4, 100):
        assert nn.diagnose(model, loss_fn, x[:count], y[:count]) == [], f"on {count} samples"


def assert_stays_healthy(model, loss_fn, x, y, epochs, optimizer=None, batch_size=32):
    assert_healthy(model, loss_fn, x, y)
    optimizer = optimizer or nn.optim.Adam(model.parameters(), 0.01)
    history = nn.fit(model, loss_fn, optimizer, x, y, epochs, batch_size, progress=False)
    assert history.loss[-1] < history.loss[0]
    assert_healthy(model, loss_fn, x, y)


@pytest.fixture(params=SEEDS)
def seed(request):
    nn.seed(request.param)
    return request.param


@pytest.fixture(scope="module")
def digits():
    (x, y), _ = nn.data.digits()
    return x[:256], y[:256]


@pytest.mark.parametrize("hidden", [[30], [32, 32, 32]])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_classifiers(seed, digits, activation, hidden):
    assert_stays_healthy(stack([64, *hidden, 10], activation), nn.CrossEntropyLoss(), *digits, 10)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_hinge_loss_and_regression(seed, activation):
    x, y = nn.data.moons(100)
    assert_stays_healthy(stack([2, 16, 16, 1], activation), nn.HingeLoss(), x, 2 * y - 1, 30)
    assert_stays_healthy(stack([1, 16, 1], activation), nn.MSELoss(), *nn.data.noisy_curve(), 30)


def test_convolutions(seed, digits):
    x, y = digits
    assert_stays_healthy(conv_net(), nn.CrossEntropyLoss(), x.reshape(-1, 1, 8, 8), y, 5)


def test_a_residual_block(seed, digits):
    assert_stays_healthy(Residual(64, 16, 10), nn.CrossEntropyLoss(), *digits, 5)


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Sigmoid])
def test_batch_norm_and_dropout(seed, digits, activation):
    def block(inputs):
        return nn.Linear(inputs, 32), nn.BatchNorm1d(32), activation(), nn.Dropout(0.1)

    model = nn.Sequential(*block(64), *block(32), *block(32), *block(32), nn.Linear(32, 10))
    loss_fn, optimizer = nn.CrossEntropyLoss(), nn.optim.Adam(model.parameters(), 0.01)
    assert nn.diagnose(model, loss_fn, *digits) == []
    nn.fit(model, loss_fn, optimizer, *digits, 5, progress=False)
    assert nn.diagnose(model, loss_fn, *digits) == []
    assert_healthy(model.eval(), loss_fn, *digits)


def test_ten_relu_layers_with_a_good_start(seed, digits):
    model = stack([64, *[64] * 10, 10], nn.ReLU)
    for parameter in model.parameters():
        (nn.init.kaiming_normal_ if parameter.ndim == 2 else nn.init.zeros_)(parameter)
    optimizer = nn.optim.Adam(model.parameters(), 0.001)
    assert_stays_healthy(model, nn.CrossEntropyLoss(), *digits, 5, optimizer)


def follow_recipe(data, seed, **changes):
    settings = recipes.settings_for(data, seed=seed, **changes)
    model, loss_fn, optimizer, (x, y), _ = recipes.prepare(settings)
    assert_stays_healthy(model, loss_fn, x, y, settings.epochs, optimizer, settings.batch_size)


@pytest.mark.parametrize("data", ["xor", "moons", "circles", "spiral", "digits"])
def test_the_recipes_of_the_command(seed, data):
    follow_recipe(data, seed)


@slow
@pytest.mark.parametrize("data", ["mnist", "fashion-mnist"])
def test_the_recipes_for_large_data(data):
    downloaded(data)
    follow_recipe(data, 0, epochs=2)


@pytest.mark.parametrize("activation", ["relu", "tanh", "sigmoid"])
def test_networks_of_values(seed, activation):
    x, y = nn.data.moons(20)
    model = nn.MLP(2, [8, 8, 1], activation)
    optimizer = nn.optim.SGD(model.parameters(), 0.1)
    assert_stays_healthy(model, nn.HingeLoss(), x, 2 * y - 1, 10, optimizer)


def test_micrograds_demo(seed):
    x, y = nn.data.moons(20)
    model = nn.MLP(2, [16, 16, 1])
    for step in range(11):
        scores = [model([ag.Value(a), ag.Value(b)]) for a, b in x.tolist()]
        signs = (2 * y.ravel() - 1).tolist()
        margins = [(1 + -sign * score).relu() for sign, score in zip(signs, scores, strict=True)]
        loss = sum(margins) * (1 / 20) + 1e-4 * sum(p * p for p in model.parameters())
        if step % 10 == 0:
            assert ag.diagnose(loss) == []
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad


def test_small_formulas():
    a, b = ag.Value(-4.0), ag.Value(2.0)
    d = a * b + b**3
    d += d * 2 + (b + a).relu()
    d += 3 * d + (b - a).relu()
    formulas = [d**2, (a + b) * (b + 1), (a * b).sigmoid() + b.sigmoid(), np.exp(b.sigmoid())]
    formulas += [b.tanh() + b.tanh(), b.sigmoid() * b.sigmoid()]
    assert [ag.diagnose(formula) for formula in formulas] == [[]] * len(formulas)


def plain_net(*ending):
    return stack([64, 32, 10], nn.ReLU, *ending)


class Function(nn.Module):
    """Layers, and a function that uses them."""

    def __init__(self, function, *layers):
        self.function, self.layers = function, list(layers)

    def forward(self, x):
        return self.function(x, *self.layers)


def attention_pooling(x, rows, score, head):
    h = ag.tanh(rows(x.reshape(len(x), 8, 8)))
    return head((ag.softmax(score(h), axis=1) * h).sum(axis=1))


def gated(x, gate, value, head):
    return head(ag.sigmoid(gate(x)) * ag.tanh(value(x)))


def samples_in_columns(x, layer):
    return ag.log_softmax(layer.weight @ x.T + layer.bias[:, None], axis=0).T


def on_images(*layers):
    return nn.Sequential(Function(lambda x: x.reshape(-1, 1, 8, 8)), *layers)


def cross_entropy_by_hand(scores, y):
    return (ag.logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]).mean()


def yes_and_no_by_hand(p, y):
    hot = nn.data.one_hot(y, 10)
    return -(hot * np.log(p + 1e-7) + (1 - hot) * np.log(1 - p + 1e-7)).sum() / len(y)


def focal(p, y):
    right = p[np.arange(len(y)), y]
    return -((1 - right) ** 2 * np.log(right)).mean()


def one_hot_for(loss_fn):
    return lambda output, y: loss_fn(output, nn.data.one_hot(y, 10))


CLASSIFIERS = {
    "log softmax": (lambda: plain_net(nn.LogSoftmax(1)), F.nll_loss),
    "log of softmax": (
        lambda: plain_net(nn.Softmax(1)),
        lambda p, y: F.nll_loss(np.log(p + 1e-9), y),
    ),
    "bits": (lambda: plain_net(nn.Softmax(1)), lambda p, y: F.nll_loss(np.log2(p), y)),
    "softmax and squares": (lambda: plain_net(nn.Softmax(1)), one_hot_for(F.mse_loss)),
    "sigmoids and squares": (lambda: plain_net(nn.Sigmoid()), one_hot_for(F.quadratic_loss)),
    "many yes and no": (plain_net, one_hot_for(F.binary_cross_entropy_with_logits)),
    "yes and no by hand": (lambda: plain_net(nn.Sigmoid()), yes_and_no_by_hand),
    "cross-entropy by hand": (plain_net, cross_entropy_by_hand),
    "focal": (lambda: plain_net(nn.Softmax(1)), focal),
    "smoothed": (plain_net, nn.CrossEntropyLoss(label_smoothing=0.1, weight=np.arange(1, 11))),
    "capped scores": (lambda: plain_net(Times(1 / 30), nn.Tanh(), Times(30)), F.cross_entropy),
    "one layer": (lambda: nn.Linear(64, 10), F.cross_entropy),
    "low rank": (lambda: stack([64, 4, 10], nn.Identity), F.cross_entropy),
    "columns": (lambda: Function(samples_in_columns, nn.Linear(64, 10)), F.nll_loss),
    "attention pooling": (
        lambda: Function(attention_pooling, nn.Linear(8, 16), nn.Linear(16, 1), nn.Linear(16, 10)),
        F.cross_entropy,
    ),
    "gated": (
        lambda: Function(gated, nn.Linear(64, 16), nn.Linear(64, 16), nn.Linear(16, 10)),
        F.cross_entropy,
    ),
    "dropout on a branch": (
        lambda: Function(
            lambda x, a, b: a(x) + b(x), nn.Linear(64, 10), plain_net(nn.Dropout(0.1))
        ),
        F.cross_entropy,
    ),
    "pooled maps": (
        lambda: on_images(nn.Conv2d(1, 10, 5), nn.ReLU(), nn.AvgPool2d(4), nn.Flatten()),
        F.cross_entropy,
    ),
}


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_other_classifiers(seed, digits, kind):
    build, loss_fn = CLASSIFIERS[kind]
    assert_stays_healthy(build(), loss_fn, *digits, 5)


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh])
def test_a_confident_net_that_has_earned_it(seed, activation):
    (x, y), held_out = nn.data.digits()
    model = stack([64, 32, 10], activation)
    assert_stays_healthy(model, F.cross_entropy, x, y, 10)
    for parameter in model.parameters():
        parameter.data *= 5
    assert_healthy(model, F.cross_entropy, x, y)
    assert_healthy(model, F.cross_entropy, *held_out)


@pytest.mark.parametrize("ending", [nn.Sigmoid, nn.Identity, nn.Softplus])
def test_autoencoders(seed, digits, ending):
    """From some starts the code saturates, and the model gets stuck at drawing the mean image."""
    model, x = stack([64, 16, 4, 16, 64], nn.Tanh, ending()), digits[0]
    assert_healthy(model, F.mse_loss, x, x)
    nn.fit(model, F.mse_loss, nn.optim.Adam(model.parameters(), 0.01), x, x, 5, progress=False)
    if F.mse_loss(model(x), x).item() < 0.9 * x.var(axis=0).mean():
        assert_healthy(model, F.mse_loss, x, x)
    else:
        assert {finding.kind for finding in nn.diagnose(model, F.mse_loss, x, x)} <= {"saturated"}


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh])
def test_an_autoencoder_of_one_hidden_layer(seed, digits, activation):
    model = stack([64, 16, 64], activation, nn.Sigmoid())
    assert_stays_healthy(model, nn.BCELoss(), digits[0], digits[0], 10)


def test_a_relu_output_with_targets_that_are_not_negative(seed):
    x = noise(100, 3)
    model = stack([3, 16, 2], nn.Tanh, nn.ReLU())
    nn.init.constant_(model[2].bias, 0.5)
    assert_stays_healthy(model, nn.MSELoss(), x, np.maximum(x[:, :2], 0), 10)


@pytest.mark.parametrize("length", [1, 4])
def test_attention_on_large_indices(seed, length):
    """Four tokens in a batch of four make every axis as long as the batch."""
    tokens = np.random.default_rng(seed).integers(0, 2000, (100, length))
    assert_stays_healthy(Transformer(1, words=2000), F.cross_entropy, tokens, tokens[:, 0] % 5, 3)


def test_large_inputs_that_the_model_scales(seed, digits):
    x, y = 255 * digits[0] + 1000, digits[1]
    scaling = Function(lambda x: (x - 1000) / 255)
    assert_stays_healthy(nn.Sequential(scaling, plain_net()), F.cross_entropy, x, y, 3)
    assert nn.diagnose(nn.Sequential(nn.BatchNorm1d(64), plain_net()), F.cross_entropy, x, y) == []


def test_a_line_that_has_learned_large_numbers():
    celsius = np.linspace(100, 0, 100)[:, None]
    model, fahrenheit = nn.Linear(1, 1), 1.8 * celsius + 32
    model.load_state_dict({"weight": [[1.79]], "bias": [32.3]})
    assert_healthy(model, nn.MSELoss(), celsius, fahrenheit)


def test_samples_compared_in_pairs(seed, digits):
    def contrastive(codes, y):
        return F.cross_entropy(codes[:, :5] @ codes[:, 5:].T, np.arange(len(y)))

    assert nn.diagnose(plain_net(), contrastive, *digits) == []
