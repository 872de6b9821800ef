"""The checker never says "right" of a check that could not have failed."""

import numpy as np
import pytest

import autograd as ag
import nn
from autograd.checking import NothingToCheck
from autograd.testing import check_gradients, tensors
from tests.checking.test_backward import batch_norm, softmax

X = np.array([[0.5, -2.0], [1.3, 0.1], [0.7, -0.4]])
WRONG = ag.elementwise("wrong", np.sin, lambda y, x: 7 * x)


def zeros(*inputs):
    return tuple(0 * x for x in inputs)


@pytest.mark.parametrize(
    "f", [ag.softmax, softmax, lambda x: x - x.mean(), lambda x: ag.softmax(x.astype("float32"))]
)
def test_grad_refuses_a_constant_sum(f):
    with pytest.raises(ValueError, match=r"their sum does not.*backward="):
        ag.gradcheck(f, X, grad=zeros)
    with pytest.raises(ValueError, match="backward="):
        check_gradients(f, tensors((3,)), grad=zeros)


def test_a_sum_that_is_constant_in_some_inputs_or_some_numbers():
    def grad(x, gamma, beta):
        return 0 * x, 0 * gamma, np.full(2, 3.0)

    with pytest.raises(ValueError, match=r"They change with x.*backward="):
        ag.gradcheck(batch_norm, X, X[0], X[1], grad=grad)
    report = ag.gradcheck(lambda *xs: batch_norm(*xs).sum(), X, X[0], X[1], grad=grad)
    assert "2 checked and right; 8 skipped: without effect" in repr(report)
    report = ag.gradcheck(np.diff, X[:, 0], grad=lambda x: np.array([-1, 0, 1]))
    assert "2 checked and right; 1 skipped: cancelled in the sum" in repr(report)


def test_a_sum_that_is_level_only_at_this_point_is_checked():
    def grad(a, b):
        return b.sum(), np.full(2, a)

    assert ag.gradcheck(np.multiply, 2.0, np.array([1.0, -1.0]), grad=grad).checked
    assert ag.gradcheck(np.square, np.array([0.0, 1.0, -1.0]), grad=lambda x: 2 * x).checked == 3
    assert ag.gradcheck(np.multiply, 0.0, 0.0).checked == 2


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (lambda x: ag.softmax(WRONG(x)).sum(), X),
        (lambda x: 0 * WRONG(x), X),
        (lambda x: (WRONG(x) - 2).relu() + np.floor(x), X),
        (lambda x: WRONG(x)[:0], X),
        (lambda x: (x.detach() - 5).relu(), X),
        (lambda x: WRONG(x).argmax(), X),
        (WRONG, np.zeros((0, 3))),
    ],
)
def test_nothing_could_have_failed(f, x):
    with pytest.raises(NothingToCheck):
        ag.gradcheck(f, x)


@pytest.mark.parametrize("f", [lambda x: softmax(x).sum(), lambda x: 1.0])
def test_a_constant_with_a_hand_written_zero(f):
    with pytest.raises(NothingToCheck):
        ag.gradcheck(f, X, grad=zeros)
    with pytest.raises(NothingToCheck):
        ag.gradcheck(f, X, backward=lambda delta, x: 0 * x)


def test_slopes_that_are_all_zero_are_not_called_right():
    report = ag.gradcheck(ag.relu, -abs(X), backward=lambda delta, x: 0 * x)
    assert repr(report) == "6 checked, but every slope is 0 here, which proves little"
    assert check_gradients(np.floor, examples=10).all_zero


def test_integer_inputs_are_reported_as_skipped():
    report = ag.gradcheck(lambda x, w: WRONG(x) * w, np.array([1, 2, 3]), 0.5)
    assert repr(report) == "1 checked and right; 3 skipped: integers, which count as labels"


def test_each_order_has_to_be_checked():
    assert ag.gradcheck(lambda x: 2 * x, X, order=2).checked == 12
    cut = ag.elementwise("cut", np.square, lambda y, x: 2 * getattr(x, "detach", lambda: x)())
    with pytest.raises(AssertionError, match="order 2"):
        ag.gradcheck(cut, X, order=2)
    with pytest.raises(NothingToCheck, match=r"at order 2.*kink"):
        ag.gradcheck(lambda x: x + x * abs(x), 0.0, order=2)


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.x = nn.Parameter(np.ones(2))  # named as the argument is
        self.unused = nn.Parameter(np.ones(3))

    def forward(self, x):
        return x * self.act(self.x)


def test_frozen_and_unused_parameters():
    model = Model()
    model.x.requires_grad, model.act = False, np.sin
    assert (
        repr(ag.gradcheck(model, X)) == "8 checked and right; 3 skipped: not used by the function"
    )
    model.act = WRONG
    with pytest.raises(AssertionError, match="rule of wrong"):
        ag.gradcheck(model, X)
    with pytest.raises(NothingToCheck, match="not used"):
        ag.gradcheck(lambda its_copy: model(X), model)


@pytest.mark.parametrize("row", [0, 137, 499])
def test_a_sample_has_a_number_that_matters(row):
    lookup = ag.primitive("lookup", lambda table: table[row], lambda delta, y, table: 0 * table)
    with pytest.raises(AssertionError, match=rf"x\[{row}\]"):
        ag.gradcheck(lookup, np.ones(500), sample=2)
