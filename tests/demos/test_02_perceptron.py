import numpy as np
import pytest

import nn
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_the_perceptron_learns_or_and_and_but_never_xor():
    lesson = run_lesson("02_perceptron")
    errors, models = lesson["errors"], lesson["perceptrons"]

    def weights(gate):
        return [models[gate].bias.item(), *models[gate].weight.numpy()]

    assert lesson["or_errors"] == errors["OR"] == [1, 2, 1, 0]
    assert len(lesson["updates"]) == 4
    assert [lesson["b"], *lesson["w"]] == weights("OR") == pytest.approx([0, 0.1, 0.1])

    assert errors["AND"] == [1, 3, 3, 2, 1, 0]
    assert weights("AND") == pytest.approx([-0.2, 0.2, 0.1])

    # An epoch that makes errors and ends where it began will repeat for ever.
    assert min(errors["XOR"]) > 0
    before = weights("XOR")
    assert models["XOR"].learn(*nn.data.xor(), epochs=1) == [4]
    assert np.array_equal(weights("XOR"), before)
