"""Healthy models get no findings, fresh or trained, on a batch of any size."""

import numpy as np
import pytest

import autograd as ag
import nn
from nn.cli import recipes
from tests.conftest import downloaded
from tests.show.models import Residual, conv_net, stack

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
