"""jvp, and arguments that are lists, tuples and dicts of arrays."""

import math
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given, settings

import autograd as ag
import nn
from autograd import calls
from tests.op_cases import CASES, bound, parts


def flat(result):
    return np.concatenate([np.ravel(part) for part in parts(result)]) * 1.0


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@np.errstate(all="ignore")
def test_jvp_agrees_with_finite_differences_and_with_the_backward_pass(case):
    rng, measured = np.random.default_rng(0), []

    @settings(max_examples=12)
    @given(case.inputs)
    def check(inputs):
        f, tensors = bound(case.f, inputs)
        xs = [t.numpy() + rng.uniform(1e-3, 2e-3, t.shape) for t in tensors]  # off the kinks
        vs = [rng.normal(size=np.shape(x)) for x in xs]

        def at(step):
            return flat(f(*(ag.Tensor(x + step * v) for x, v in zip(xs, vs, strict=True))))

        y, dy = ag.jvp(lambda *xs: flat(f(*xs)), xs, vs)
        np.testing.assert_array_equal(y, np.asarray(at(0)))
        if not np.isfinite(y + dy).all():
            return
        u = rng.normal(size=y.shape)
        pulled = ag.grad(lambda *xs: (flat(f(*xs)) * u).sum(), range(len(xs)))(*xs)
        back = sum(np.sum(g * v) for g, v in zip(pulled, vs, strict=True))
        assert u @ dy == pytest.approx(back, rel=1e-7, abs=1e-9 * (1 + np.abs(dy).sum()))
        coarse, fine = (np.asarray(at(h) - at(-h)) / (2 * h) for h in (1e-5, 1e-6))
        if np.allclose(coarse, fine, rtol=1e-4, atol=1e-6):  # the measurement can be trusted
            np.testing.assert_allclose(dy, fine, rtol=1e-3, atol=1e-5)
            measured.append(inputs)

    check()
    assert measured


def test_jvp_and_grad_nest_both_ways():
    def slope(f):
        return lambda x: ag.jvp(f, (x,), (1.0,))[1]

    def f(x):
        return x**4

    for second in (ag.grad(slope(f)), slope(ag.grad(f)), slope(slope(f))):
        assert second(2.0) == 48
    assert ag.jvp(lambda x: x * slope(lambda y: x + y)(1.0), (3.0,), (1.0,)) == (3, 1)
    assert ag.grad(lambda v: ag.jvp(f, (2.0,), (v,))[1])(5.0) == 32


@pytest.mark.parametrize("kind", [ag.Value, nn.Parameter])
def test_a_loss_can_hold_a_tangent(kind):
    w = kind(3.0)
    _, slope = ag.jvp(lambda t: w * w * t * t, (2.0,), (1.0,))
    slope.backward()
    assert (slope.item(), w.grad) == (36, 24)
    with ag.no_grad():
        assert ag.jvp(lambda t: w * w * t * t, (2.0,), (1.0,)) == (36, 36)


@pytest.mark.parametrize("kind", [ag.Value, nn.Parameter])
def test_a_tangent_that_is_a_node_gets_its_gradient(kind):
    direction = kind(5.0)
    ag.jvp(lambda x: x**3, (2.0,), (direction,))[1].backward()
    assert direction.grad == 12


def test_jvp_keeps_float32_and_works_under_jit():
    x = np.float32([1, 2])
    quick = ag.jit(lambda x: ag.jvp(np.tanh, (x,), (x,))[1])
    for scale in (1, 2, 3, 4):
        assert quick(scale * x).dtype == np.float32
        np.testing.assert_allclose(
            quick(scale * x), scale * x * (1 - np.tanh(scale * x) ** 2), atol=1e-6
        )


@pytest.mark.parametrize(("inputs", "outputs"), [(2, 50), (50, 2)])
def test_jacobian_takes_the_cheaper_direction(monkeypatch, inputs, outputs):
    matrix, passes = np.random.default_rng(0).normal(size=(outputs, inputs)), []
    backpropagate = calls.backpropagate
    monkeypatch.setattr(calls, "backpropagate", lambda *a: passes.append(1) or backpropagate(*a))
    x = np.linspace(-1, 1, inputs)
    found = ag.jacobian(lambda x: np.sin(matrix @ x))(x)
    np.testing.assert_allclose(found, np.cos(matrix @ x)[:, None] * matrix)
    assert len(passes) <= 3


def test_a_rule_for_plain_numbers_is_refused_by_jvp_and_not_by_jacobian():
    sine = ag.elementwise("sine", math.sin, lambda y, x: math.cos(x))
    ts = np.arange(9.0)
    np.testing.assert_allclose(ag.jacobian(lambda w: sine(w * ts))(0.5), ts * np.cos(0.5 * ts))
    with pytest.raises(TypeError, match="only runs on plain numbers"):
        ag.jvp(sine, (0.5,), (1.0,))


Pair = namedtuple("Pair", "gain shift")
W, B = np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([0.5, -1.0])
PARAMETERS = {"layers": [(W, B)], "k": 3.0, "pair": Pair(2.0, 1.0), "unused": [1.0, 2.0]}


def loss(p):
    ((w, b),) = p["layers"]
    return p["k"] * (w @ b).sum() + p["pair"].gain ** 2


def test_a_gradient_has_the_nesting_of_its_argument():
    value, grads = ag.value_and_grad(loss)(PARAMETERS)
    ((dw, db),) = grads["layers"]
    assert (type(grads["layers"]), type(grads["layers"][0])) == (list, tuple)
    assert (value, grads["k"], grads["pair"]) == (-8, -4, Pair(4, 0)) and type(grads["k"]) is float
    assert (dw.tolist(), db.tolist(), grads["unused"].tolist()) == (
        [[1.5, -3]] * 2,
        [12, 18],
        [0, 0],
    )


def test_tangents_and_results_may_be_nested_and_dicts_go_by_key():
    tangent = {"pair": Pair(1, 0), "unused": [0, 0], "k": 1.0, "layers": [(0 * W, 0 * B)]}
    y, dy = ag.jvp(
        lambda p: {"loss": loss(p), "more": (p["k"] * B, 7.0)}, (PARAMETERS,), (tangent,)
    )
    assert (y["loss"], dy["loss"], dy["more"][0].tolist(), dy["more"][1]) == (-8, 0, [0.5, -1], 0)


def test_jacobians_and_hessians_have_a_block_for_each_pair():
    blocks = ag.hessian(lambda p: (p[0] @ p[1]) @ p[1])([W, B])
    assert [[block.shape for block in row] for row in blocks] == [
        [(2,) * 4, (2,) * 3],
        [(2,) * 3, (2,) * 2],
    ]
    np.testing.assert_allclose(blocks[1][1], W + W.T)
    wide = ag.jacobian(lambda p: {"y": np.outer(p["a"] * B, np.arange(4.0))})({"a": 2.0})
    np.testing.assert_allclose(wide["y"]["a"], np.outer(B, np.arange(4.0)))


def test_gradcheck_takes_the_same_nesting():
    assert ag.gradcheck(loss, PARAMETERS, order=2).checked == 16
    batch = {"x": W, "rows": np.array([1, 1])}
    report = ag.gradcheck(lambda p: {"y": p["x"][p["rows"]], "more": [p["x"], B]}, batch)
    assert report.skipped["integers, which count as labels"] == 2


def test_a_hand_written_gradient_is_nested_too_and_goes_by_key():
    def f(p):
        return {"y": p["k"] * (p["layer"][0] @ p["layer"][1])}

    def backward(delta, p, slip=1):
        (w, b), k, delta = p["layer"], p["k"], delta["y"]
        return {"k": delta @ w @ b, "layer": [k * np.outer(delta, b), slip * k * delta @ w]}

    p = {"layer": [W, B], "k": 3.0}
    assert ag.gradcheck(f, p, backward=backward).checked == 7
    with pytest.raises(AssertionError, match=r"Wrong gradient for p\['layer'\]\[1\]\[0\]"):
        ag.gradcheck(f, p, backward=lambda delta, p: backward(delta, p, slip=2))


def test_a_list_of_numbers_is_one_array():
    assert ag.grad(lambda x: (x**2).sum())([[1, 2], [3, 4]]).tolist() == [[2, 4], [6, 8]]
    assert ag.jacobian(lambda x: [x[0] * x[1], x[1]])([2.0, 3.0]).tolist() == [[3, 2], [0, 1]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ag.jvp(np.sin, 1.0, 1.0), TypeError, "as tuples"),
        (lambda: ag.jvp(np.sin, (1.0,), ()), ValueError, "1 arguments, and 0 tangents"),
        (lambda: ag.jvp(np.sin, (B,), (1.0,)), ValueError, r"\(2,\), and not \(\)"),
        (lambda: ag.jvp(loss, (PARAMETERS,), ({"k": 1.0},)), ValueError, "shape of its argument"),
        (lambda: ag.grad(lambda m: 1.0)(nn.Linear(1, 1)), TypeError, "loss.backward"),
        (lambda: ag.grad(lambda p: p["a"])({"a": 1.0, "name": "net"}), TypeError, "text"),
        (lambda: ag.grad(lambda p: p[0].sum())([B, None]), TypeError, "dicts, and not None"),
        (lambda: ag.jvp(np.sin, (1.0,), (None,)), TypeError, "dicts, and not None"),
        (lambda: ag.jacfwd, AttributeError, "ag.jacobian"),
        (lambda: ag.grad(lambda x: {"a": x, "b": x})(1.0), ValueError, "one number"),
    ],
)
def test_bad_input_gets_a_clear_error(call, error, words):
    with pytest.raises(error, match=words):
        call()
