import numpy as np
import pytest

import nn
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_backpropagation_solves_xor_from_most_starts():
    lesson = run_lesson("04_xor")
    x, y, models = lesson["x"], lesson["y"], lesson["models"]

    assert not any(nn.diagnose(model, lesson["loss_fn"], x, y) for model in models)
    assert lesson["gap"] < 1e-6
    assert all(np.abs(delta).max() > 1e-3 for delta in lesson["by_hand"][:2])

    # The thousand starts are trained by the hand-written rule, so it must end where nn.fit does.
    seed = lesson["solved"][0]
    parameters = [p.numpy() for p in lesson["network"](seed).parameters()]
    for _ in range(2000):
        y_hat, _, _, grads = lesson["backpropagate"](*parameters)
        parameters = [p - 0.5 * grad for p, grad in zip(parameters, grads, strict=True)]
    assert np.allclose(y_hat.T, nn.predict(models[seed], x), atol=1e-3)
    assert np.allclose(y_hat.T, y, atol=0.1)

    # In the stuck network that is shown, two inputs of different classes share a hidden point.
    seed = lesson["stuck"][0]
    hidden = nn.predict(models[seed][:2], x)
    assert min(np.linalg.norm(hidden[i] - hidden[j]) for i in (0, 3) for j in (1, 2)) < 0.05
    assert lesson["histories"][seed].loss[-1] > 0.3

    # Over 1,000 starts the standard errors are 1.4 and 0.5 points.
    assert 0.2 < lesson["shares"][2] < 0.33
    assert lesson["shares"][3] < 0.045
