import numpy as np
import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_the_chain_rule():
    lesson = run_lesson("01_chain_rule")

    a = 1 / (1 + np.exp(-0.8))
    gradient = 2 * (a - 1) * a * (1 - a) * 1.5
    found = [lesson["w"].grad, lesson["by_hand"], lesson["by_nudging"]]
    assert found == pytest.approx([gradient] * 3)
    assert lesson["loss_after"] < lesson["loss"].data

    assert sorted(lesson["arrivals"]) == [2, 3]
    assert lesson["q"].grad == 5

    shared = lesson["a"]
    assert lesson["naive"][shared] == 6
    assert lesson["patient"][shared] == shared.grad == 4
