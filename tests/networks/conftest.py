import numpy as np
import pytest

import nn


@pytest.fixture(autouse=True)
def seeded_and_offline(monkeypatch):
    nn.seed(0)
    # No request can be made to these, so a test that lacks its data cannot download it by accident.
    monkeypatch.setattr(nn.data.images, "SOURCES", dict.fromkeys(nn.data.images.SOURCES, "none://"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def classifier(inputs=2, hidden=8, outputs=1):
    return nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, outputs))


def same(state, other):
    return state.keys() == other.keys() and all(np.array_equal(state[k], other[k]) for k in state)
