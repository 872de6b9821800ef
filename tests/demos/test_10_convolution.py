from unittest.mock import Mock

import numpy as np
import pytest

import nn
from tests.conftest import downloaded
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow
run_afresh = run_lesson.__wrapped__  # a cached run may have had other data


def test_three_epochs_read_mnist_and_dropout_curbs_overfitting():
    downloaded("mnist")
    lesson = run_afresh("10_convolution")
    model = lesson["model"]

    assert nn.diagnose(model, lesson["loss_fn"], lesson["x"][:32], lesson["y"][:32]) == []
    assert lesson["history"].epochs == 3
    assert lesson["accuracy"] >= 0.985  # seeds 0 to 2 give 98.7% to 98.9%
    assert sum(p.size for p in model.parameters()) == 5994

    strokes, parts, digits = lesson["patches"].values()
    assert (strokes.shape, parts.shape, digits.shape) == ((8, 5, 5), (16, 14, 14), (10, 28, 28))
    # Each patch is cut from the right place: it is one neuron's whole view, and excites it.
    assert np.all(nn.predict(model[:1], strokes[:, None])[:, :, 0, 0].diagonal() > 0)
    assert np.mean(nn.predict(model[:4], parts[:, None])[:, :, 0, 0].diagonal() > 0) >= 0.75
    assert nn.predict(model, digits[:, None]).argmax(axis=1).tolist() == list(range(10))

    plain, dropped = lesson["runs"].values()
    assert plain.loss[-1] < 0.01
    assert plain.val_loss[-1] > 1.25 * min(plain.val_loss)
    assert np.mean(dropped.val_loss[-10:]) < 0.8 * np.mean(plain.val_loss[-10:])
    assert np.mean(dropped.val_accuracy[-10:]) > np.mean(plain.val_accuracy[-10:]) + 0.01


def test_without_mnist_it_says_so_and_reads_the_packaged_digits(monkeypatch, capsys):
    monkeypatch.setattr(nn.data, "mnist", Mock(side_effect=OSError))
    lesson = run_afresh("10_convolution")

    printed = capsys.readouterr().out
    assert "MNIST is not available" in printed
    assert printed.isascii()
    assert lesson["x"].shape == (1438, 1, 28, 28)
    assert lesson["accuracy"] > 0.95
