import numpy as np
import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_error_is_bias_squared_plus_variance_plus_noise():
    lesson = run_lesson("06_bias_and_variance")
    by_k, by_width, by_decay = lesson["by_k"], lesson["by_width"], lesson["by_decay"]

    # The 20,000 test points leave a standard error of about 1%.
    for r in [*by_k.values(), *by_width.values(), *by_decay.values()]:
        parts = r["bias"] + r["variance"] + lesson["NOISE"] ** 2
        assert r["test"] == pytest.approx(parts, rel=0.04)

    for overfit, right, underfit in [
        (by_k[1], by_k[4], by_k[18]),
        (by_width[32], by_width[4], by_width[1]),
        (by_decay[0], by_decay[0.001], by_decay[0.1]),
    ]:
        assert overfit["training"] < right["training"] < underfit["training"]
        assert overfit["variance"] > 1.5 * right["variance"]
        assert underfit["bias"] > 10 * right["bias"]
        assert min(overfit["test"], underfit["test"]) > 1.15 * right["test"]

    assert by_k[1]["training"] == 0
    assert np.all(np.diff([r["bias"] for r in by_k.values()]) > 0)
