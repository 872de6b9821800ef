from unittest.mock import Mock

import numpy as np
import pytest

import nn
from tests.conftest import downloaded
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow
run_afresh = run_lesson.__wrapped__  # a cached run may have had other data


def test_the_classic_recipe_reads_mnist_and_the_repairs_gain():
    downloaded("mnist")
    lesson = run_afresh("08_digits")

    assert lesson["x"].shape == (50_000, 784)
    assert lesson["history"].epochs == 30
    assert 0.94 < lesson["accuracy"] < 0.96  # seeds 0 to 4 give 94.7% to 95.0%

    blank = lesson["x"].max(axis=0) == 0
    start, end = (model[0].weight.numpy() for model in (lesson["network"](), lesson["model"]))
    assert blank.any()
    np.testing.assert_array_equal(end[:, blank], start[:, blank])

    a = 1 / (1 + np.exp(6))
    assert lesson["quadratic_delta"] == pytest.approx((a - 1) * a * (1 - a))
    assert lesson["cross_entropy_delta"] == pytest.approx(a - 1)
    assert len(lesson["never_named"]["quadratic"]) == 1
    assert lesson["never_named"]["cross-entropy"] == []
    assert lesson["saturated"]["N(0, 1)"] > 0.6
    assert lesson["saturated"]["scaled"] < 0.1

    quadratic, cross_entropy, scaled = (run.val_accuracy for run in lesson["runs"].values())
    assert abs(cross_entropy[9] - quadratic[9]) < 0.01
    assert scaled[0] > max(quadratic[0], cross_entropy[0]) + 0.01
    assert np.mean(scaled[5:]) > np.mean(quadratic[25:])

    by_size = lesson["by_size"]
    assert list(by_size) == [5, 10, 30, 89]
    assert np.all(np.diff(list(by_size.values())) > 0.005)


def test_without_mnist_it_says_so_and_reads_the_packaged_digits(monkeypatch, capsys):
    monkeypatch.setattr(nn.data, "mnist", Mock(side_effect=OSError))
    lesson = run_afresh("08_digits")

    printed = capsys.readouterr().out
    assert "MNIST is not available" in printed
    assert printed.isascii()
    assert lesson["pixels"] == 64
    assert lesson["accuracy"] > 0.92
