import numpy as np
import pytest

import nn.functional as F
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_attention_finds_the_first_symbol_in_one_hop():
    lesson = run_lesson("18_attention")

    q, k, v, a, o = (lesson[name] for name in "qkvao")
    np.testing.assert_allclose(F.scaled_dot_product_attention(q, k, v).numpy(), o.numpy())
    np.testing.assert_allclose(v.grad, a.T @ np.ones((1, 2)))

    assert min(*lesson["accuracy"][40], *lesson["accuracy"][80]) > 0.99
    np.testing.assert_allclose(lesson["weights_before"], 1 / 40, rtol=0.2)
    assert lesson["weights_after"][:, 0].min() > 0.9
    assert lesson["looks_at"] == 21
    assert lesson["same"] > 0.99
