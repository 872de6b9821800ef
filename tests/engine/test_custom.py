import math

import numpy as np
import pytest

import autograd as ag
from autograd import Tensor, Value
from autograd.testing import check_gradients

cube = ag.elementwise("cube", lambda x: x**3, lambda y, x: 3 * x**2)
flip = ag.primitive("flip", lambda x: x[::-1], lambda delta, y, x: delta[::-1])
sine = ag.elementwise("sine", math.sin, lambda y, x: math.cos(x))
ramp = ag.elementwise("ramp", lambda x: max(x, 0), lambda y, x: 1 if x > 0 else 0)
product = ag.primitive(
    "product", lambda a, b: a * b, lambda d, y, a, b: d * b, lambda d, y, a, b: d * a
)
mix = ag.elementwise(
    "mix",
    lambda t, a, b: t * a + (1 - t) * b,
    lambda y, t, a, b: a - b,
    lambda y, t, a, b: t,
    lambda y, t, a, b: 1 - t,
)


def test_on_every_kind_of_input():
    assert (cube(2.0), cube(Value(2)).data, cube(np.array([2.0])).tolist()) == (8, 8, [8])
    assert cube(Tensor([2], dtype=np.float32)).dtype == np.float32
    assert ag.gradcheck(flip, np.arange(3.0), order=2).checked
    assert ag.gradcheck(product, Value(2), Value(3), order=2).checked
    assert ag.gradcheck(mix, Value(0.2), Value(3), Value(1), order=2).checked
    assert check_gradients(mix, order=2, examples=15).checked


@pytest.mark.parametrize("op", [sine, ramp])
def test_rules_with_if_or_math_give_first_derivatives(op):
    assert check_gradients(op).checked
    x = Value(0.5)
    op(x).backward()
    assert type(x.grad) is float
    with pytest.raises(TypeError, match=rf"{op.name} only runs on plain numbers.*np\.where"):
        ag.hessian(lambda x: op(x).sum())(np.array([0.5, 1.0]))


def test_outside_the_domain_a_value_stays_real():
    root = ag.elementwise("root", lambda x: x**0.5, lambda y, x: 0.5 * x**-0.5)
    x = Value(-4)
    with np.errstate(invalid="ignore"):
        y = root(x)
    y.backward()
    assert math.isnan(y.data) and math.isnan(x.grad)


def test_functions_that_write_into_their_arguments_do_no_harm():
    def double(x, *rest):
        x *= 2
        return x

    x = Tensor([1.0, 2.0], requires_grad=True)
    (ag.primitive("double", double, double)(x) + x).sum().backward()
    assert (x.tolist(), x.grad.tolist()) == ([1, 2], [3, 3])


@pytest.mark.parametrize(
    ("op", "message"),
    [
        (ag.primitive("total", np.sum, lambda d, y, x: d), r"total.*shape \(\).*\(3,\)"),
        (ag.primitive("tiled", lambda x: np.stack([x, x]), lambda d, y, x: d), r"tiled.*\(2, 3\)"),
        (ag.elementwise("tall", np.exp, lambda y, x: y[:, None]), r"tall.*\(3, 1\)"),
        (ag.elementwise("total", np.sum, lambda y, x: 1), "not elementwise"),
        (ag.elementwise("mute", np.exp, lambda y, x: None), "mute returned"),
        (ag.elementwise("pair", np.add, lambda y, a, b: 1, lambda y, a, b: 1), "1 inputs"),
    ],
)
def test_a_bad_op_is_named_at_once(op, message):
    with pytest.raises((TypeError, ValueError), match=message):
        op(Tensor([1.0, 2.0, 3.0], requires_grad=True)).sum().backward()
