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
