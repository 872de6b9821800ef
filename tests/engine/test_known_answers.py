"""Worked examples from the literature, and the places where other engines have gone wrong."""

import math

import numpy as np
import pytest
from numpy import inf, nan

import autograd as ag


@pytest.fixture(params=["Value", "Tensor"])
def leaf(request):
    return lambda x: getattr(ag, request.param)(x, requires_grad=True)


def grads(f, leaves):
    result = f(*leaves)
    result.backward()
    return result.item(), [float(x.grad) for x in leaves]


def test_cs231n_circuit(leaf):
    assert grads(lambda x, y, z: (x + y) * z, [*map(leaf, (-2, 5, -4))]) == (-12, [-4, -4, 3])


def test_cs231n_neuron(leaf):
    value, found = grads(
        lambda w0, x0, w1, x1, w2: (w0 * x0 + w1 * x1 + w2).sigmoid(),
        [*map(leaf, (2, -1, -3, -2, -3))],
    )
    assert value == pytest.approx(0.7310585786, abs=1e-10)
    expected = [-0.1966119332, 0.3932238665, -0.3932238665, -0.5898357997, 0.1966119332]
    assert found == pytest.approx(expected, abs=1e-10)


def test_olah(leaf):
    assert grads(lambda a, b: (a + b) * (b + 1), [leaf(2), leaf(1)]) == (6, [2, 5])


def shared(x):
    b = x + x
    return b * b + b


@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (shared, 1.5, 14),
        (lambda x: x**0, 0, 0),
        (lambda x: x**0.0, inf, 0),
        (lambda x: x**1, 0, 1),
        (lambda x: 0.0**x, 2, 0),
        (lambda x: x**3, -2, 12),
        (lambda x: x**0.5, 0, inf),
        (lambda x: x**0.5, -4, nan),
        (lambda x: x**-1, 0, -inf),
        (lambda x: x**2, 1e200, 2e200),
        (lambda x: (-2.0) ** x, 2, nan),
        (lambda x: 1e-200 / x, 1e-200, -1e200),
        (lambda x: x / 0, 1, inf),
        (lambda x: 1 / x, 0, -inf),
        (lambda x: x % 0.1, 1.0, 1),
        (lambda x: 1.0 % x, 0.1, -9),
        (np.log, 0, inf),
        (np.exp, 1000, inf),
        (np.expm1, -50, math.exp(-50)),
        (np.arcsinh, 1e200, 1e-200),
        (lambda x: np.arctan2(x, 1e200), 1e200, 5e-201),
        (lambda x: np.hypot(x, 0), 0, 0),
        (lambda x: np.maximum(x, x), 1, 1),
        (lambda x: np.minimum(x, 1), 1, 0.5),
        (abs, 0, 0),
        (ag.relu, 0, 0),
        (lambda x: np.clip(x, 0, 1), 0, 1),
        (lambda x: np.clip(x, 0, 1), 1, 1),
        (lambda x: x.clip(min=0), 0, 1),
        (lambda x: np.where(x > 0, np.sqrt(x), 0.0), -1, nan),
        (lambda x: np.float64(2) * x, 1, 2),
        (lambda x: np.float32(2) ** x, 0, math.log(2)),
        (lambda x: np.array(2) - x, 1, -1),
    ],
)
def test_edges(leaf, f, x, expected):
    with np.errstate(all="ignore"):
        _, (found,) = grads(f, [leaf(x)])
    assert found == pytest.approx(expected, nan_ok=True, rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("f", "x", "value", "slope"),
    [
        (ag.sigmoid, 1000, 1, 0),
        (ag.sigmoid, -1000, 0, 0),
        (ag.softplus, 1000, 1000, 1),
        (ag.softplus, -1000, 0, 0),
        (np.tanh, 1000, 1, 0),
        (lambda x: np.logaddexp(x, 0), 1000, 1000, 1),
    ],
)
def test_saturation_warns_of_nothing(leaf, f, x, value, slope):
    assert grads(f, [leaf(x)]) == (value, [slope])


@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (np.max, [3, 3, 1], [0.5, 0.5, 0]),
        (np.min, [[1, 1], [1, 2]], [[1 / 3, 1 / 3], [1 / 3, 0]]),
        (np.prod, [5, 0, 2], [0, 10, 0]),
        (np.prod, [0, 0, 2], [0, 0, 0]),
        (np.cumprod, [2, 0, 3], [1, 8, 0]),
        (np.linalg.norm, [0, 0], [0, 0]),
        (lambda x: np.linalg.norm(x, 3), [0, 0], [0, 0]),
        (np.std, [2, 2, 2], [0, 0, 0]),
        (np.std, [0.1, 0.1, 0.1], [0, 0, 0]),
        (np.linalg.det, [[1, 2], [2, 4]], [[4, -2], [-2, 1]]),
        (np.linalg.det, [[0, 0], [0, 0]], [[0, 0], [0, 0]]),
        (ag.logsumexp, [-inf, 0], [0, 1]),
        (ag.logsumexp, [1e300, 1e300], [0.5, 0.5]),
        (lambda x: ag.softmax(x)[1], [-inf, 0, 0], [0, 0.25, -0.25]),
        (lambda x: -ag.log_softmax(x)[1], [1000, 0], [1, -1]),
        (lambda x: ag.ops.cross_entropy(x, np.array([1])), [[1000, 0]], [[1, -1]]),
        (lambda x: x[[0, 0, 2]], [1, 2, 3], [2, 0, 1]),
        (lambda x: x[[]], [1, 2], [0, 0]),
        (lambda x: x[x > 1], [1, 2], [0, 1]),
        (lambda x: np.where([True, True, False], x, np.zeros(3)), [5], [2]),
        (lambda x: np.array([2.0]) * x, [1], [2]),
        (lambda x: x * np.ones((0, 1)), [1, 2], [0, 0]),
    ],
)
def test_array_edges(f, x, expected):
    x = ag.Tensor(x, requires_grad=True)
    f(x).sum().backward()
    np.testing.assert_allclose(x.grad, expected, atol=1e-14)


def test_logsumexp_of_nothing_but_minus_infinity():
    assert ag.logsumexp(ag.Tensor([-inf, -inf])).item() == -inf


def test_a_second_pass_adds_to_leaves_only(leaf):
    x = leaf(2)
    inner = 3 * x
    y = inner * x
    y.backward()
    y.backward()
    assert (x.grad, inner.grad, y.grad) == (24, 2, 1)


def test_doubling_two_hundred_times(leaf):
    y = x = leaf(1)
    for _ in range(200):
        y = y + y
    y.backward()
    assert x.grad == 2.0**200


def test_a_sum_of_ten_thousand_terms(leaf):
    x = leaf(1)
    sum(x * i for i in range(10_000)).backward()
    assert x.grad == 49_995_000


@pytest.mark.parametrize("cut", [math.exp, float, int, round, lambda x: np.array([x], dtype=float)])
def test_leaving_the_graph_is_an_error(leaf, cut):
    with pytest.raises(ag.LeftGraphError, match=r"\.item\(\)"):
        cut(leaf(1.0))
