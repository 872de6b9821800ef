import numpy as np
import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_hyperparameters_matter():
    lesson = run_lesson("07_hyperparameters")

    # Each score is a mean over three seeds, in percent.
    scores = lesson["scores"]
    poor = {
        "rate": [0.001, 1],
        "epochs": [3],
        "depth": [0],
        "width": [2],
        "activation": ["sigmoid"],
        "batch": [256],
    }
    assert poor.keys() == scores.keys()
    for name, values in poor.items():
        baseline = scores[name][lesson["baseline"][name]]
        assert baseline > 82
        assert all(scores[name][value] < 72 for value in values)

    best_rates = np.take(lesson["grid"]["rate"], lesson["table"].argmax(axis=1))
    assert best_rates[-1] > best_rates[0]  # a larger batch wants a higher rate
    assert lesson["test_accuracy"] > 0.9

    def costs(path):
        return lesson["valley"](path.T)

    sgd, *others = lesson["paths"].values()
    assert all(costs(path)[-1] < costs(sgd)[-1] / 50 for path in others)
    assert np.all(sgd[:10, 1] * sgd[1:11, 1] < 0)  # from wall to wall

    default, light, heavy, forgetful = lesson["adam_paths"].values()
    assert light[:, 1].min() > default[:, 1].min() > heavy[:, 1].min()  # the overshoot
    assert costs(forgetful)[-50:].mean() > 1e-3 > 1e-6 > costs(default)[-50:].mean()
