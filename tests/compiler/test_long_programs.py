"""A loop over time is unrolled when it is recorded. With numba its steps share their code."""

import numpy as np
import pytest

import autograd as ag
import nn
from tests.conftest import need

pytestmark = pytest.mark.slow

LAYERS = {
    "LSTM": lambda: nn.LSTM(3, 5, dtype=float),
    "GRU both ways": lambda: nn.GRU(3, 5, bidirectional=True, dtype=float),
    "RNN of two layers": lambda: nn.RNN(3, 5, 2, dtype=float),
}


def losses_and_weights(make, wrap, length):
    nn.seed(0)
    layer, rng = make(), np.random.default_rng(0)
    optimizer = nn.optim.SGD(layer.parameters(), 0.5)

    def step(x):
        optimizer.zero_grad()
        loss = ((layer(x)[0][1::2] - x[::2, :, :1]) ** 2).mean()
        loss.backward()
        optimizer.step()
        return loss

    step = wrap(step)
    losses = [step(rng.normal(size=(length, 4, 3))).item() for _ in range(5)]
    return step, [losses, *(weight.numpy() for weight in layer.parameters())]


@pytest.mark.parametrize("name", LAYERS)
def test_a_long_sequence_runs_natively_in_code_that_does_not_grow(name):
    need("numba")
    lines = []
    for length in (30, 90):
        _, expected = losses_and_weights(LAYERS[name], lambda step: step, length)
        step, got = losses_and_weights(LAYERS[name], ag.jit(backend="numba"), length)
        for ours, eager in zip(got, expected, strict=True):
            np.testing.assert_allclose(ours, eager, rtol=1e-10, atol=1e-13)
        assert "def loops_" in step.source
        lines.append(step.source.count("\n"))
    assert lines[1] < 1.2 * lines[0]


def test_parts_are_put_together_natively_whatever_their_layout():
    need("numba")

    def loss(x):
        joined = np.concatenate([x.T, (x * x).T[::-1], x.T[:, None, 1] * np.ones(4)], axis=0)
        return (joined[2:9:3, ::-1] ** 3).sum() + joined[4, -1] * joined[4:6].sum()

    jitted, rng = ag.jit(ag.value_and_grad(loss), backend="numba"), np.random.default_rng(0)
    for order in "CCCFFF":
        x = np.asarray(rng.normal(size=(4, 3)), order=order)
        for ours, eager in zip(jitted(x), ag.value_and_grad(loss)(x), strict=True):
            np.testing.assert_allclose(ours, eager, rtol=1e-12)
    assert "scatter" not in jitted.source


def test_values_that_are_gathered_into_arrays_are_joined_natively():
    need("numba")
    x, losses = np.random.default_rng(0).normal(size=(12, 2)), []
    for jit in (False, "numba"):
        nn.seed(0)
        model = nn.MLP(2, [8, 1])
        optimizer = nn.optim.SGD(model.parameters(), 0.1)
        losses.append(nn.fit(model, nn.MSELoss(), optimizer, x, x[:, :1], 3, 4, jit=jit).loss)
    np.testing.assert_allclose(*losses, rtol=1e-10)
