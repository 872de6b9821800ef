import numpy as np
import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_delta_fades_through_time_unless_the_gates_are_open():
    lesson = run_lesson("17_through_time")

    symbols = lesson["x"].argmax(axis=2)
    assert np.all(symbols[:, 0] == lesson["y"]) and symbols[:, 0].max() < 4 <= symbols[:, 1:].min()
    assert [finding.kind for finding in lesson["faded"]] == ["vanishing-in-time"]
    assert lesson["mended"] == []
    assert [finding.kind for finding in lesson["exploded"]] == ["exploding-in-time"]

    accuracy = lesson["accuracy"]
    assert all(accuracy[name, 5].min() > 0.99 for name in lesson["models"])
    assert accuracy["LSTM", 40].max() < 0.3
    assert accuracy["RNN", 40].min() < 0.3 < accuracy["RNN", 40].max()
    assert accuracy["LSTM, open", 40].mean() > max(accuracy["RNN", 40].mean(), 0.45)

    before = np.array(lesson["before"])
    assert before[0] < 1 and before[-1] > 1000
    np.testing.assert_allclose(lesson["after"], np.minimum(before, 1), rtol=1e-4)
