"""The checker is tested on rules that are right in hard places, and on planted mistakes."""

import math
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd as ag
from autograd import Tensor, Value
from autograd.testing import check_gradients, tensors, values

X = np.array([0.5, -2.0, 1.3])


def sine(derivative, forward=np.sin):
    return ag.elementwise("planted", forward, derivative)


def doubler(rule):
    return ag.primitive("planted", lambda x: 2 * x, rule)


@pytest.mark.parametrize("kind", [float, Value])
@pytest.mark.parametrize(
    ("f", "x"),
    [
        (ag.relu, 1e-7),
        (ag.relu, -1e-7),
        (lambda x: ag.relu(x - 1), 1 + 1e-7),
        (abs, -1e-12),
        (np.log, 1e-7),
        (np.log, 1e-200),
        (np.sqrt, 1e-12),
        (lambda x: 1 / x, 1e-9),
        (lambda x: x * x, 1e12),
        (lambda x: x * x, 0),
        (lambda x: x**3, 0),
        (np.sin, 1e9),
        (np.cos, 0),
        (np.exp, 700),
        (np.exp, -700),
        (np.tan, 1.5707),
        (np.arcsin, 1 - 1e-6),
        (np.floor, 1e6 + 0.5),
        (lambda x: np.sin(1e6 * x), 0.3),
        (lambda x: 1e-7 * np.sin(x), 1),
        (lambda x: (x + 1e8) - 1e8, 0.3),
        (lambda x: 1 - np.cos(x), 1e-5),
        (lambda x: np.log(1 + x), 1e-12),
        (ag.sigmoid, 30),
        (ag.sigmoid, -1000),
        (lambda x: np.tanh(x) - 1, 20),
    ],
)
def test_right_in_a_hard_place(kind, f, x):
    assert ag.gradcheck(f, kind(x)).checked == 1


def test_float32_inputs_and_very_different_sizes():
    assert ag.gradcheck(np.sin, X.astype(np.float32)).checked == 3
    assert ag.gradcheck(np.square, np.array([1e12, 1e-7])).checked == 2
    assert ag.gradcheck(lambda x: np.sin(x.astype(np.float32)), X).checked == 3


@pytest.mark.parametrize(
    ("f", "x", "reason"),
    [
        (ag.relu, 0, "kink"),
        (np.sign, 0, "kink"),
        (np.floor, 1, "kink"),
        (np.cbrt, 0, "kink"),
        (lambda x: ag.relu(x) - ag.relu(-x), 0, "kink"),
        (np.sqrt, 0, "domain"),
        (np.log, -1, "domain"),
        (np.exp, np.inf, "domain"),
        (np.exp, np.nan, "domain"),
        (lambda x: x + 1e20, 0.5, "rounding"),
        (lambda x: 3.0, 0.5, "not used"),
    ],
)
def test_skips_are_counted_and_nothing_checked_is_an_error(f, x, reason):
    with pytest.raises(ValueError, match=f"could check nothing.*1 skipped.*{reason}"):
        ag.gradcheck(f, x)
    report = ag.gradcheck(lambda x, y: [f(x), y * y], x, 1.0)
    assert report.checked + sum(report.skipped.values()) == 2
    assert any(reason in why for why in report.skipped) or reason == "rounding"


SMOOTH_OR_NOT = [np.sin, np.exp, np.tanh, np.log, np.sqrt, np.arctan, abs, ag.relu, ag.softplus]
SMOOTH_OR_NOT += [ag.sigmoid, np.square, np.reciprocal, np.cbrt, np.expm1, np.log1p, np.negative]


@settings(max_examples=600)
@given(st.sampled_from(SMOOTH_OR_NOT), st.sampled_from(SMOOTH_OR_NOT), st.floats(-1e6, 1e6))
def test_a_right_gradient_is_never_called_wrong(f, g, x):
    with np.errstate(all="ignore"):
        finite = math.isfinite(ag.grad(lambda x: f(g(x)))(x))
    if finite:
        assert ag.gradcheck(lambda x, y: [f(g(x)), y], x, 1.0).skipped is not None


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        (sine(lambda y, x: 1.0005 * np.cos(x)), "off by 0.05%"),
        (sine(lambda y, x: 0, lambda x: 1e-7 * np.sin(x)), "the gradient is 0"),
        (sine(lambda y, x: 0, lambda x: 1 + 1e-7 * np.sin(x)), "the gradient is 0"),
        (sine(lambda y, x: 0, lambda x: 1e-30 * np.sin(x)), "the gradient is 0"),
        (sine(lambda y, x: -np.cos(x)), "sign is flipped"),
        (sine(lambda y, x: x, np.square), "too small by a factor of 2"),
        (sine(lambda y, x: np.nan * x), "divides by 0"),
        (sine(lambda y, x: 1, lambda x: 0 * x), "$"),
        (doubler(lambda delta, y, x: 2 * abs(delta)), "positive deltas"),
        (doubler(lambda delta, y, x: 2 + 0 * x), "ignores the delta"),
    ],
)
@pytest.mark.parametrize("x", [X, Value(0.5)])
def test_a_planted_mistake_is_caught_and_explained(op, cause, x):
    with pytest.raises(AssertionError, match=rf"(?s)for x(\[0\])? = 0.5.*rule of planted.*{cause}"):
        ag.gradcheck(lambda x: 2 * op(x), x)


def test_a_missing_sum_and_a_missing_transpose():
    tiled = ag.primitive("tiled", lambda x: np.stack([x, x]), lambda delta, y, x: delta[0])
    with pytest.raises(AssertionError, match="missing sum"):
        ag.gradcheck(tiled, X)
    turned = ag.primitive("turned", lambda x: x.T, lambda delta, y, x: delta)
    with pytest.raises(AssertionError, match="transpose"):
        ag.gradcheck(turned, np.arange(4.0).reshape(2, 2))


def test_one_wrong_element_among_many():
    op = sine(lambda y, x: np.where(x == 77, 0, np.cos(x)))
    with pytest.raises(AssertionError, match=r"x\[77\]"):
        ag.gradcheck(op, np.arange(200.0))


def test_a_cut_graph_is_not_excused_by_a_kink_elsewhere():
    with pytest.raises(AssertionError, match="no single op"):
        ag.gradcheck(lambda x: x * x.detach() + x.relu(), np.array([0.0, 1.0]))


def test_nan_from_the_unused_side_of_where():
    with pytest.raises(AssertionError, match="unused side"):
        ag.gradcheck(lambda x: np.where(x > 0, np.sqrt(x), 0), X)


@pytest.mark.parametrize("x", [X, Value(0.5)])
def test_right_at_first_order_and_wrong_at_second(x):
    cosine = ag.elementwise("cosine", np.cos, lambda y, x: np.sin(x))
    op = sine(lambda y, x: cosine(x))
    assert ag.gradcheck(op, x).checked
    with pytest.raises(AssertionError, match=r"(?s)order 2.*rule of planted"):
        ag.gradcheck(op, x, order=2)


class TestHandWritten:
    @staticmethod
    def loss(w, b):
        return np.sum(np.tanh(w * X + b))

    def test_right(self):
        def by_hand(w, b):
            local = 1 - np.tanh(w * X + b) ** 2
            return local * X, local.sum()

        assert ag.gradcheck(self.loss, X, 0.2, grad=by_hand).checked == 4
        assert ag.gradcheck(math.sin, 0.3, grad=math.cos).checked == 1
        assert check_gradients(np.sin, grad=np.cos).checked

    def test_wrong(self):
        with pytest.raises(AssertionError, match="missing sum"):
            ag.gradcheck(self.loss, X, 0.2, grad=lambda w, b: (w, w))
        with pytest.raises(AssertionError, match=r"(?s)your gradient function.*factor of 3"):
            ag.gradcheck(np.mean, X, grad=np.ones_like)


def test_nothing_of_the_callers_changes():
    x, outside = Tensor(X, requires_grad=True, dtype=np.float32), Tensor(2.0, requires_grad=True)
    x.grad = np.ones(3)
    with ag.no_grad():
        ag.gradcheck(lambda x: x * x * outside, x, order=2)
    assert (x.grad.tolist(), x.dtype, outside.grad) == ([1, 1, 1], np.float32, None)


def test_integers_are_indices_unless_there_is_nothing_else():
    assert ag.gradcheck(lambda x, i: x[i], X, np.array([0, 0])).checked == 3
    assert ag.gradcheck(np.square, [1, 2]).checked == 2
    assert ag.gradcheck(lambda xs: xs[0] * xs[1], [Value(1), Value(2)]).checked == 2


def test_limits():
    with pytest.raises(ValueError, match="sample=100"):
        ag.gradcheck(np.sin, np.ones(60_000))
    assert ag.gradcheck(np.sin, np.ones(60_000), sample=5).skipped == {"not in the sample": 59_995}
    with pytest.raises(ValueError, match="two results"):
        ag.gradcheck(lambda x: x * np.random.default_rng().random(), 1.0)


class TestCheckGradients:
    def test_a_failure_shrinks_to_a_line_that_can_be_pasted(self):
        cube = ag.elementwise("cube", lambda x: x**3, lambda y, x: 2 * x**2)
        with pytest.raises(AssertionError) as failure:
            check_gradients(cube)
        line = str(failure.value).splitlines()[-1].strip()
        assert line == "ag.gradcheck(cube, np.array(1.0))"
        with pytest.raises(AssertionError, match="rule of cube"):
            eval(line)

    def test_the_line_names_what_the_caller_wrote(self):
        hasty = {"op": ag.elementwise("softsign", np.sin, lambda y, x: x)}
        checks = [
            lambda: check_gradients(hasty["op"]),
            lambda: check_gradients(lambda a, b: a * b.detach(), values(), values(), order=2),
            lambda: check_gradients(np.sin, grad=np.sin),
            lambda: check_gradients(np.tanh, tensors((2,)), backward=lambda delta, x: delta),
        ]
        for check in checks:
            with pytest.raises(AssertionError) as failure:
                check()
            explanation, line = str(failure.value).split("\nTo see it again:\n  ")
            with pytest.raises(AssertionError) as again:
                eval(line)
            assert str(again.value) == explanation

    def test_it_leaves_no_folder_and_the_users_own_storage_goes_on(self, tmp_path):
        script = """
import os, numpy as np, autograd as ag
from hypothesis import given, settings, strategies as st
from autograd.testing import check_gradients

hasty = ag.elementwise("softsign", np.sin, lambda y, x: x)
check_gradients(np.sin, examples=5)
try:
    check_gradients(hasty)
except AssertionError as error:
    print(str(error).splitlines()[-1].strip())
print(os.listdir())

@given(st.integers())
def own(n):
    assert n < 5
try:
    own()
except AssertionError:
    print("examples" in os.listdir(".hypothesis"), settings.default.max_examples)
"""
        kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        env = kept | {"PYTHONPATH": str(Path(ag.__file__).parents[1])}
        printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
        line, *rest = printed.decode().splitlines()
        assert line.startswith("ag.gradcheck(hasty, np.array(")
        assert rest == ["[]", "True 100"]

    def test_kinks_are_set_aside(self):
        assert check_gradients(ag.relu).checked
        assert check_gradients(lambda a, b: (a * b).relu(), values(), values()).checked

    def test_too_few_usable_draws(self):
        with pytest.raises(AssertionError, match="Narrow the inputs"):
            check_gradients(np.log, tensors(low=-3, high=-1))
