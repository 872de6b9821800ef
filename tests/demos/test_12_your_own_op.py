import numpy as np
import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_the_wrong_rules_are_caught_shrunk_and_mended():
    lesson = run_lesson("12_your_own_op")
    fails, failures = lesson["fails"], lesson["failures"]

    assert not fails(lesson["hasty"], lesson["checked"])
    assert "the rule of softsign" in lesson["complaint"]
    assert len({tuple(x) for x in failures}) > 1  # there was some shrinking to watch
    assert all(x.min() < 0 for x in failures)
    assert failures[-1].shape == (1,)
    assert f"np.array({failures[-1].tolist()})" in lesson["complaint"]

    assert not any(fails(lesson["softsign"], x) for x in failures)
    assert lesson["report"].checked > 20
    mended = lesson["slopes"](lesson["softsign"], lesson["points"])
    np.testing.assert_allclose(mended, lesson["measured"], rtol=1e-6)
    assert lesson["second"] == pytest.approx(0.25)

    assert "np.array([0.0, 0.0])" in lesson["second_complaint"]
    assert lesson["slopes"](lesson["running_sum"], np.zeros(3)).tolist() == [3, 2, 1]
