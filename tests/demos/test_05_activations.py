import numpy as np
import pytest

import autograd as ag
import nn
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_each_activation_has_its_trouble():
    lesson = run_lesson("05_activations")

    steepest = {name: slope.max() for name, slope in lesson["slopes"].items()}
    assert steepest == pytest.approx({"step": 0, "sigmoid": 0.25, "tanh": 1, "ReLU": 1})
    assert not lesson["stepped"][0].weight.grad.any()
    assert lesson["stepped"][2].weight.grad.any()
    assert "vanishing" in str(lesson["vanishing"])

    detours = {ag.sigmoid: [], np.tanh: []}
    for seed in range(5):
        for f in detours:
            path = lesson["learn_goal"](f, seed)
            steps = np.diff(path, axis=0)
            mixed = np.mean(steps.prod(axis=1) < 0)
            assert mixed == 0 if f is ag.sigmoid else mixed > 0.25
            detours[f].append(np.hypot(*steps.T).sum() / np.hypot(*(path[-1] - path[0])))

        nn.seed(seed)
        for name, low, high in [("sigmoid", 0, 1e-5), ("tanh", 0.03, 30), ("ReLU", 0.03, 30)]:
            sizes = lesson["hidden_deltas"](lesson["deep"](name))
            assert len(sizes) == 10
            assert low < sizes[0] / sizes[-1] < high

        dead = lesson["accident"](100, seed)[1] == 0
        assert dead[5].sum() >= dead[4].sum() + 5
        assert dead[5:, dead[5]].all()  # none comes back
        assert np.sum(lesson["accident"](0.1, seed)[1][-1] == 0) <= 4  # without the large step
    assert np.mean(detours[ag.sigmoid]) > 1.5 * np.mean(detours[np.tanh])
