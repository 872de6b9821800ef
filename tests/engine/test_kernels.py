"""The tuned kernels give the right numbers, however long a sum is and whatever holds it."""

import numpy as np
import pytest

import autograd as ag


def test_a_long_float32_sum_down_the_columns_keeps_its_digits():
    x = ag.Tensor(np.full((3_000_000, 3), 0.1, np.float32))
    assert x.sum(0).dtype == x.mean(0).dtype == np.float32
    np.testing.assert_allclose(x.sum(0).numpy(), 300_000, rtol=2e-7)
    np.testing.assert_allclose(x.mean(0).numpy(), 0.1, rtol=2e-7)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((4096, 3), 0), ((3, 50_000), 1), ((500, 300), None), ((8, 3, 9000), (0, 2))],
)
def test_a_short_or_pairwise_sum_has_the_bits_of_numpys(shape, axis):
    x = np.random.default_rng(0).random(shape, np.float32)
    np.testing.assert_array_equal(ag.Tensor(x).sum(axis).numpy(), x.sum(axis))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("x", [-np.inf, -1.0, -0.0, 0.0, 4.0, np.inf])
def test_a_half_power_is_the_square_root(x):
    powers = [ag.Value(x) ** 0.5, ag.Value(x) ** ag.Value(0.5), ag.Tensor(x) ** 0.5]
    powers.append((ag.Tensor([x, x]) ** np.array([0.5, 3]))[0])
    assert [repr(power.item()) for power in powers] == [repr(float(np.sqrt(x)))] * 4


LONG_SUMS = {
    "sum": lambda x: x.sum(0),
    "mean": lambda x: x.mean(0, keepdims=True),
    "var": lambda x: x.var(0),
    "std": lambda x: x.std(0),
    "norm": lambda x: np.linalg.norm(x, axis=0),
    "cumsum": lambda x: x.cumsum(0)[-1],
    "softmax": lambda x: ag.softmax(x, 0)[0],
    "log_softmax": lambda x: ag.log_softmax(x, 0)[0],
    "logsumexp": lambda x: ag.logsumexp(x, 0),
    "gradient of a bias": lambda x: ag.grad(lambda b: ((x + b) * x).sum())(x[0]).detach(),
}


@pytest.mark.parametrize("name", LONG_SUMS)
def test_all_that_is_built_on_a_long_sum_keeps_its_digits_and_replays_to_the_bit(name):
    function = LONG_SUMS[name]
    x = ag.Tensor(np.tile(np.float32([[0.1] * 3, [0.7] * 3]), (100_000, 1)))
    eager, jitted = function(x).numpy(), ag.jit(function, backend="numpy")
    assert eager.dtype == np.float32
    np.testing.assert_allclose(eager, function(x.astype(float)).numpy(), rtol=5e-7)
    for _ in range(3):
        np.testing.assert_array_equal(jitted(x).numpy(), eager)
    assert jitted.recordings < 3
