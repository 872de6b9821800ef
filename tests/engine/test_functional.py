import math

import numpy as np
import pytest

import autograd as ag
from autograd import Tensor, Value


def test_floats_in_and_floats_out():
    value, (da, db) = ag.value_and_grad(lambda a, b: a * b**2, argnums=(0, -1))(2, 3.0)
    assert [(x, type(x)) for x in (value, da, db)] == [(18, float), (9, float), (12, float)]


def test_arrays_in_and_arrays_out():
    found = ag.grad(lambda x, scale: np.sum(x) * scale)(np.ones(2, np.float32), scale=3)
    found += 1  # it is the caller's own
    assert (found.tolist(), found.dtype) == ([4, 4], np.float32)


@pytest.mark.parametrize("x", [0.5, Value(0.5), Tensor(0.5, requires_grad=True)])
def test_any_order(x):
    f = np.sin
    for expected in [math.cos(0.5), -math.sin(0.5), -math.cos(0.5), math.sin(0.5), math.cos(0.5)]:
        f = ag.grad(f)
        found = f(x)
        assert type(found) is type(x)
        assert (found if type(x) is float else found.item()) == pytest.approx(expected)


def test_polynomials_run_down_to_zero_even_at_zero():
    f, found = (lambda x: x**3), []
    for _ in range(5):
        f = ag.grad(f)
        found.append(f(0.0))
    assert found == [0, 0, 6, 0, 0]


def test_a_mixed_derivative_where_the_exponent_is_zero():
    assert ag.hessian(lambda p: p[0] ** p[1])(np.array([2.0, 0.0]))[0, 1] == 0.5


@pytest.mark.parametrize("start", [1.0, Value(1.0)])
def test_nested_derivatives_do_not_confuse_their_variables(start):
    assert ag.grad(lambda x: x * ag.grad(lambda y: x + y)(1.0))(start) == 1
    assert ag.grad(lambda x: x * ag.grad(lambda y: x * y)(1.0))(start) == 2
    assert ag.grad(lambda x: ag.grad(lambda y: x * y)(x))(start) == 1


@pytest.mark.parametrize("kind", [Value, Tensor])
def test_nodes_give_nodes_and_no_grad_changes(kind):
    x = kind(3.0, requires_grad=True)
    slope = ag.grad(lambda x: x**3)(x)
    assert not x.grad
    (slope + ag.grad(lambda x: 2 * x)(x)).backward()
    assert x.grad == 18


def test_a_function_over_values_of_its_own():
    w = Value(3.0)
    assert ag.grad(lambda x: w * x * x)(2.0) == 12
    assert ag.hessian(lambda x: w * x[0] * x[1])([1.0, 2.0]).tolist() == [[0, 3], [3, 0]]
    assert w.grad == 0


def test_jacobian_and_hessian():
    a, x = np.arange(6.0).reshape(2, 3), np.array([1.0, 2.0, 3.0])
    np.testing.assert_array_equal(ag.jacobian(lambda x: a @ x)(x), a)
    np.testing.assert_array_equal(ag.hessian(lambda x: np.sum((a @ x) ** 2))(x), 2 * a.T @ a)
    assert ag.jacobian(lambda a: a @ x)(a).shape == (2, 2, 3)
    assert ag.jacobian(lambda x: x[:0])(x).shape == (0, 3)
    assert ag.jacobian(lambda t: [t, t * t, 1.0])(3.0).tolist() == [1, 6, 0]
    assert ag.hessian(lambda a, b: a * a * b, (0, 1))(1.0, 2.0) == ((4, 2), (2, 0))
    third = ag.jacobian(ag.hessian(np.prod))(np.array([5.0, 0.0, 2.0]))
    assert (third[0, 1, 2], third[0, 0, 1]) == (1, 0)


def test_what_does_not_matter_gets_zero():
    assert ag.grad(lambda x: 4.0)(np.ones(2)).tolist() == [0, 0]
    assert ag.grad(lambda x, y: y * y)(1.0, 2.0) == 0


def test_under_no_grad():
    with ag.no_grad():
        assert ag.hessian(lambda x: x**3)(2.0) == 12


def test_data_changed_inside_the_function():
    def f(x):
        y = x * x * x
        x.data = 100
        return y

    assert ag.grad(ag.grad(f))(2.0) == 12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ag.grad(np.sin)(np.ones(2)), "jacobian"),
        (lambda: ag.grad(np.sin, 1)(1.0), "argnums"),
        (lambda: ag.grad(lambda x: None)(1.0), "return numbers"),
        (lambda: ag.grad(math.sin)(1.0), "out of the graph"),
        (lambda: ag.grad(np.sin)("1"), "real numbers"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("kind", [Value, Tensor])
def test_a_transform_keeps_the_graph_to_captured_weights(kind):
    w = kind(2.0, requires_grad=True)
    slope = ag.grad(lambda x: (w * x**2).sum())(np.array([1.0, 2.0]))
    (w + (slope**2).sum()).backward()
    assert w.grad == 81


@pytest.mark.parametrize(
    "transform", [ag.grad, ag.jacobian, ag.hessian, lambda f: lambda x: ag.value_and_grad(f)(x)[0]]
)
def test_every_transform_does_and_only_then(transform):
    def size_of_result(w):
        return np.sum(transform(lambda x: np.sin(w * x).sum())(np.array([1.0, 2.0])) ** 2)

    w = Tensor(0.7, requires_grad=True)
    size_of_result(w).backward()
    measured = (size_of_result(0.7 + 1e-6) - size_of_result(0.7 - 1e-6)) / 2e-6
    assert w.grad == pytest.approx(measured)
    with ag.no_grad():
        assert not isinstance(size_of_result(w), ag.Node)
    assert not isinstance(size_of_result(w.detach()), ag.Node)


def test_a_leaf_that_the_function_makes_is_not_a_captured_weight():
    assert type(ag.grad(lambda x: Value(3.0) * x)(2.0)) is float


@pytest.mark.parametrize("n", [3, 40])
def test_the_jacobian_of_a_stack(n):
    def f(x):
        return np.stack([x[i] * x[i - 1] for i in range(n)]) * 2 + x**2

    x, rows = np.arange(1.0, n + 1), np.arange(n)
    expected = np.diag(2 * np.roll(x, 1) + 2 * x)
    expected[rows, rows - 1] += 2 * x
    np.testing.assert_array_equal(ag.jacobian(f)(x), expected)
    np.testing.assert_array_equal(ag.jacobian(lambda x: np.cumsum(f(x)))(x), expected.cumsum(0))


def test_indexing_many_times_makes_one_array_going_backward(monkeypatch):
    e, made, zeros = Tensor(np.ones((50, 3)), requires_grad=True), [], np.zeros
    loss = sum(e[i].sum() * i + e[[i, i]].sum() for i in range(50))
    monkeypatch.setattr(np, "zeros", lambda shape, *args: made.append(shape) or zeros(shape, *args))
    loss.backward()
    assert made.count((50, 3)) == 1
    np.testing.assert_array_equal(e.grad[:, 0], np.arange(50) + 2)


@pytest.mark.parametrize("transform", [ag.grad, ag.jacobian])
@pytest.mark.parametrize(
    "f", [lambda x: x.item() ** 2, lambda x: np.sum(x.data**2), lambda x: np.sum(x.numpy())]
)
def test_a_result_that_has_left_the_graph_is_refused(transform, f):
    with pytest.raises(ag.LeftGraphError, match="would come out as 0"):
        transform(f)(3.0)


@pytest.mark.parametrize("x", [-1.0, 0.0])
def test_a_constant_branch_has_the_slope_0(x):
    assert ag.grad(lambda x: x if x > 0 else 0.0)(x) == 0
    assert ag.grad(lambda x: 1.0 if x > 0 else 0.0)(x) == 0
    assert ag.grad(lambda x: x.detach() ** 2)(x) == 0


@pytest.mark.parametrize("shift", [0, 1, -2, 3, 7])
@pytest.mark.parametrize("axis", [0, -1])
def test_roll_sends_each_delta_back_to_where_its_element_was(shift, axis):
    x, weights = np.arange(12.0).reshape(3, 4), np.arange(12.0).reshape(3, 4) ** 2
    value, grad = ag.value_and_grad(lambda x: (np.roll(x, shift, axis) * weights).sum())(x)
    assert value == (np.roll(x, shift, axis) * weights).sum()
    np.testing.assert_array_equal(grad, np.roll(weights, -shift, axis))


def test_a_long_row_that_is_picked_twice_gets_both_deltas():
    rows = np.array([[2, 0], [-1, 2]])
    grad = ag.grad(lambda x: (x[rows] * np.array([[1], [10]])).sum())(np.zeros((3, 300)))
    np.testing.assert_array_equal(grad, np.repeat([[10], [0], [12]], 300, axis=1))


@pytest.mark.parametrize("gap", [1.0, 1e-3, 1e-9, 1e-16, 0.0])
@pytest.mark.parametrize("scale", [1.0, 1e-200, 1e200])
def test_the_derivative_of_det_is_right_however_near_to_singular(gap, scale):
    (a, b), (c, d) = matrix = scale * np.array([[1.0, 2.0], [2.0, 4.0 + gap]])
    with np.errstate(all="ignore"):
        grad = ag.grad(np.linalg.det)(matrix)
    np.testing.assert_allclose(grad, [[d, -c], [-b, a]], rtol=1e-12)
