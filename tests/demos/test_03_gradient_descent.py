import numpy as np
import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_gradient_descent_and_the_svm():
    lesson = run_lesson("03_gradient_descent")
    x, y, y_hat = lesson["x"], lesson["y"], lesson["y_hat"]

    losses = -y * np.log(y_hat) - (1 - y) * np.log(1 - y_hat)
    assert lesson["each"].numpy() == pytest.approx(losses)
    assert lesson["cost"].item() == pytest.approx(losses.mean())
    assert lesson["w"].grad == pytest.approx(lesson["dw"], abs=1e-12)
    assert lesson["b"].grad == pytest.approx(lesson["db"], abs=1e-12)

    lowest = lesson["cost_at"](lesson["best"])
    small, good, large = (np.array(costs) - lowest for costs in lesson["costs"].values())
    assert np.all(np.diff(small) < 0) and small[-1] > 0.2
    assert np.all(np.diff(good) < 0) and 0 <= good[-1] < 0.01
    assert np.sum(np.diff(large) > 0) >= 5 and large[-10:].mean() > 0.05

    # The SVM is at the minimum of its cost, which no small move lowers.
    def svm_cost(line):
        hinge = np.maximum(0, 1 - lesson["sign"] * (x @ line[:2] + line[2]))
        return hinge.mean() + 0.02 / 2 * line[:2] @ line[:2]

    line = np.append(lesson["svm"].weight.numpy(), lesson["svm"].bias.numpy())
    moves = np.random.default_rng(0).normal(0, 0.05, (300, 3))
    assert svm_cost(line) < min(svm_cost(line + move) for move in moves) + 1e-4
    assert lesson["accuracy"] > 0.75
    assert 0 < lesson["support"].sum() < len(x) / 2
    assert 2 / np.linalg.norm(lesson["train_svm"](0.5).weight.numpy()) > 1.5 * lesson["margin"]
