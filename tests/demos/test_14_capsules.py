import numpy as np
import pytest

import autograd as ag
import nn
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_capsules_route_by_agreement_and_read_the_digits():
    lesson = run_lesson("14_capsules")

    squashed = lesson["squash"](np.array([[3.0, 4.0], [0.0, 0.0]]))
    np.testing.assert_allclose(squashed, [[0.6 * 25 / 26, 0.8 * 25 / 26], [0, 0]])

    margin_loss, present = lesson["margin_loss"], np.array([[1.0, 0.0]])
    assert margin_loss(ag.Tensor([[0.95, 0.05]]), present).item() == 0
    assert margin_loss(ag.Tensor([[0.5, 0.3]]), present).item() == pytest.approx(0.16 + 0.02)

    couplings, wholes = zip(*lesson["toy"], strict=True)
    assert np.all(couplings[0] == 0.5)
    assert np.all(np.diff(couplings, axis=0)[..., 0] > 0)
    agreeing, disagreeing = np.linalg.norm(wholes[-1], axis=1)
    assert agreeing > 0.9
    assert disagreeing < 0.1
    ag.gradcheck(lambda votes: lesson["route"](votes)[-1][1], lesson["toy_votes"][None])

    assert lesson["accuracy"] > 0.96
    x, y = lesson["x"][:32], nn.data.one_hot(lesson["y"][:32], 10)
    for model in (lesson["model"], lesson["CapsuleNet"]()):
        assert nn.diagnose(model, margin_loss, x, y) == []
    for c, lengths in lesson["record"]:
        np.testing.assert_allclose(c.sum(axis=2), 1, rtol=1e-5)
        assert lengths.max() < 1
    first, second, third = lesson["to_right_digit"]
    assert first == pytest.approx(0.1)
    assert first < second < third
    assert third > 0.14
