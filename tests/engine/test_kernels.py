"""The tuned kernels give the right numbers, however long a sum is and whatever holds it."""

import numpy as np
import pytest

import autograd as ag
from autograd import ops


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


def large(x):
    """Repeated often enough for the kernels to take their quick ways."""
    return np.tile(x, 10_000 // len(x) + 1)


def floats_of_every_size(rng):
    """Any bits at all, and as many again from the range in which the formulas lose most."""
    anywhere = rng.integers(0, 2**32, 200_000, np.uint32).view(np.float32)
    middling = rng.normal(size=200_000) * 10 ** rng.uniform(-2, 1, 200_000)
    return np.concatenate([anywhere, middling.astype(np.float32)])


_INFO = np.finfo(np.float32)
_SIZES = [0, _INFO.smallest_subnormal, _INFO.tiny, 1e-8, 1 - 2**-24, 1, np.pi / 2, 88.72, 88.73]
_SIZES += [1e20, _INFO.max, np.inf]
_SIZES += [0.21672204, 2.7673595]  # the worst of all float32 for log1p, if negative, and for expm1
SPECIAL = np.float32([*_SIZES, *(-float(size) for size in _SIZES), np.nan])
COMPOSED = "expm1 log1p tan arcsin arctan arctanh arctan2 hypot logaddexp".split()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", COMPOSED)
def test_a_composed_function_is_within_four_units_in_the_last_place(name):
    function, rng = getattr(np, name), np.random.default_rng(0)
    xs = [
        np.concatenate([special.ravel(), floats_of_every_size(rng)])
        for special in np.meshgrid(*[SPECIAL] * function.nin)
    ]
    ours, exact = function(*map(ag.Tensor, xs)).numpy(), function(*(x.astype(float) for x in xs))
    rounded = exact.astype(np.float32)
    finite = np.isfinite(rounded)
    assert ours.dtype == np.float32
    np.testing.assert_array_equal(ours[~finite], rounded[~finite])
    np.testing.assert_array_equal(np.signbit(ours[finite]), np.signbit(rounded[finite]))
    size = np.maximum(abs(rounded), 1 if name == "logaddexp" else 0)  # numpy's loses digits too
    assert np.max((abs(ours - rounded) / np.spacing(size))[finite]) <= 4


def test_a_composed_function_warns_as_numpy_does():
    with pytest.warns(RuntimeWarning, match="invalid value encountered in log1p"):
        np.log1p(ag.Tensor(large(np.float32([0.5, -2]))))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_where_on_a_large_mask_has_the_bits_of_numpys(dtype):
    a, b = (large(x.ravel()).astype(dtype) for x in np.meshgrid(SPECIAL, SPECIAL))
    mask = np.random.default_rng(0).random((2, len(a))) < 0.5
    for yes, no in [(a, b), (a[::-1], -0.0), (1, b), (1, 0.5), (1, 2), (a, b.astype(np.float32))]:
        ours, theirs = ops.where(mask, yes, no), np.where(mask, yes, no)
        assert (ours.dtype, ours.tobytes()) == (theirs.dtype, theirs.tobytes())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("setting", [-0.5, 0.01, 1.0, 2.0])
def test_leaky_relu_and_elu_keep_their_digits_everywhere(setting):
    x = np.concatenate([SPECIAL, floats_of_every_size(np.random.default_rng(0))])
    for ours, below in [
        (ops.leaky_relu(x, slope=setting), x.astype(float)),
        (ops.elu(x, alpha=setting), np.expm1(x.astype(float))),
    ]:
        exact = np.where(x > 0, x, setting * below).astype(np.float32)
        np.testing.assert_allclose(ours, exact, 4 * _INFO.eps, 4 * _INFO.smallest_subnormal)


def test_the_slope_of_leaky_relu_prints_as_it_was_typed():
    x = ag.Tensor(np.float32([-1, 2]), "x", requires_grad=True)
    assert "where([x > 0], 1, 0.01)" in ag.explain(ops.leaky_relu(x, slope=0.01).sum()).text()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "function",
    [
        ops.gelu,
        ops.softplus,
        np.arctan,
        lambda x: ops.elu(x, alpha=1.5),
        lambda x: ops.leaky_relu(x, slope=0.01),
        lambda x: ops.logistic_loss(x, ops.sigmoid(x)),
        ag.softmax,
    ],
    ids="gelu softplus arctan elu leaky_relu logistic_loss softmax".split(),
)
def test_a_large_array_replays_to_the_bit(function):
    def gradient(x):
        return ag.grad(lambda x: (function(x) * x).sum())(x).detach()

    x = ag.Tensor(np.random.default_rng(0).normal(size=(300, 40)), dtype=np.float32)
    jitted = ag.jit(gradient, backend="numpy")
    for _ in range(3):
        np.testing.assert_array_equal(jitted(x).numpy(), gradient(x).numpy())
    assert jitted.recordings < 3


@pytest.mark.parametrize("rows", [[], [4], [0, 1, 2], [[3, -2, 3], [0, 3, -5]]], ids=str)
def test_long_rows_that_are_picked_again_receive_every_delta(rows):
    rows, table = np.array(rows, int), ag.Tensor(np.zeros((5, 300)), requires_grad=True)
    delta, wanted = np.random.default_rng(0).random((*rows.shape, 300)), np.zeros((5, 300))
    table[rows].backward(delta)
    np.add.at(wanted, rows, delta)
    np.testing.assert_array_equal(table.grad, wanted)


@pytest.mark.parametrize("length", [1, 2, 7, 12, 33])
def test_products_of_any_length_have_their_derivatives_at_zeros_too(length):
    x = np.random.default_rng(0).uniform(0.5, 1.5, (3, length))
    x[1:, length // 2] = x[2, 0] = 0
    for function in (np.prod, np.cumprod):
        assert ag.gradcheck(lambda x, function=function: function(x, 1), x).checked
