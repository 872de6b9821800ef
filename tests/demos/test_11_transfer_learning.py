from unittest.mock import Mock

import numpy as np
import pytest

import nn
from tests.conftest import downloaded
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow
run_afresh = run_lesson.__wrapped__  # a cached run may have had other data


def test_a_related_source_beats_a_start_from_scratch_and_an_unrelated_one_does_not():
    downloaded("mnist")
    lesson = run_afresh("11_transfer_learning")
    scores = lesson["scores"]
    gains = {name: each - scores["from scratch"] for name, each in scores.items()}

    assert [np.bincount(y).tolist() for _, y in lesson["draws"]] == [[10] * 5] * 5
    assert 0.78 < scores["from scratch"].mean() < 0.88
    for way in ("frozen", "all trained", "frozen, two new layers"):
        gain = gains[f"digits 0-4, {way}"]
        assert gain.mean() > 0.02, way
        assert np.sum(gain > 0) >= 4, way

    dense_gain = np.mean(scores["MLP, digits 0-4, all trained"] - scores["MLP from scratch"])
    assert 0 < dense_gain < gains["digits 0-4, frozen"].mean()

    unrelated = [name for name in scores if name.startswith(("shuffled", "clothes"))]
    assert len(unrelated) >= 2  # the clothes are left out where they have not been downloaded
    for name in unrelated:
        assert gains[name].mean() < 0.01, name

    model, (x, y) = lesson["model"], lesson["draws"][0]
    lesson["loss_fn"](model(x), y).backward()
    assert [p.grad is not None for p in model.parameters()] == [False] * 4 + [True] * 2
    assert "no δ comes this far" in nn.draw(model, lesson["loss_fn"], x, y).svg()
    lesson["train"](model, x, y, epochs=2)
    for frozen, source in zip(model[:-1].parameters(), lesson["body"].parameters(), strict=True):
        np.testing.assert_array_equal(frozen.numpy(), source.numpy())


def test_without_downloads_it_says_so_and_uses_the_packaged_digits(monkeypatch, capsys):
    for name in ("mnist", "fashion_mnist"):
        monkeypatch.setattr(nn.data, name, Mock(side_effect=OSError))
    scores = run_afresh("11_transfer_learning")["scores"]

    printed = capsys.readouterr().out
    assert printed.startswith("MNIST is not available")
    assert "Fashion-MNIST is not available" in printed
    assert printed.isascii()
    assert len(scores) == 9
    assert all(each.mean() > 0.7 for each in scores.values())
