"""A likely cause is true, or none is named."""

import numpy as np
import pytest

import autograd as ag

W = np.array([[0.5, -1.0, 2.0], [0.3, 0.8, -0.6], [1.5, 0.2, 0.9]])
POINTS = [-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 1.02, 2.0, 3.0]


def cube(x):
    return x**3


def softmax_diagonal(delta, x):
    return delta * ag.softmax(x) * (1 - ag.softmax(x))


# The function, a wrong backward pass, and its true cause if it has one that can be named.
ELEMENTWISE = [
    (cube, lambda d, x: d * 3 * x, None),
    (cube, lambda d, x: d * 3 * x**3, None),
    (cube, lambda d, x: d * x**2, "too small by a factor of 3"),
    (cube, lambda d, x: d * 2 * x**2, "0.6667 times"),
    (cube, lambda d, x: -d * 3 * x**2, "sign is flipped"),
    (cube, lambda d, x: 3 * x**2, "ignores the delta"),
    (cube, lambda d, x: abs(d) * 3 * x**2, "positive deltas"),
    (cube, lambda d, x: np.maximum(d, 0) * 3 * x**2, "positive deltas"),
    (cube, lambda d, x: d * d * 1.5 * x**2, None),
    (cube, lambda d, x: d + 3 * x**2, None),
    (np.square, lambda d, x: d * 2, None),
    (np.square, lambda d, x: d * x * x, None),
    (np.square, lambda d, x: d * 2 * abs(x), None),
    (np.square, lambda d, x: d * (2 * x + 0.01), None),
    (np.square, lambda d, x: d * 2.000006 * x, None),
    (np.sin, lambda d, x: d * np.sin(x), None),
    (np.sin, lambda d, x: d * 0, "gradient is 0"),
    (np.exp, lambda d, x: d * x * np.exp(x), None),
    (np.tanh, lambda d, x: d * (1 - x**2), None),
    (np.exp2, lambda d, x: d * 0.69 * np.exp2(x), "off by 0.45%"),
    (np.abs, lambda d, x: d, None),
    (lambda x: np.maximum(x, 0.1 * x), lambda d, x: d * (x > 0), None),
]
ON_MATRICES = [
    (lambda x: x @ W, lambda d, x: d @ W, "wrong places"),
    (lambda x: x @ W, lambda d, x: d @ W.T / 3, "too small by a factor of 3"),
    (lambda x: x @ W, lambda d, x: d * W, None),
    (lambda x: x @ W, lambda d, x: x @ W.T * d, None),
    (lambda x: x @ x, lambda d, x: 2 * d @ x.T, None),
    (lambda x: x.T, lambda d, x: d, "wrong places"),
    (lambda x: np.cumsum(x, 0), lambda d, x: np.cumsum(d, 0), "wrong places"),
    (lambda x: np.stack([x, x]), lambda d, x: d[0], "missing sum"),
    (lambda x: np.stack([x, x]), lambda d, x: d.mean(0), "too small by a factor of 2"),
    (lambda x: x + x[0], lambda d, x: d, None),
    (lambda x: x[0] + W, lambda d, x: d * [[1], [0], [0]], "missing sum"),
    (lambda x: x * W[0], lambda d, x: d * W[0][:, None], "wrong places"),
    (lambda x: x * x[0], lambda d, x: d * x, None),
    (lambda x: x.mean(), lambda d, x: d + 0 * x, "too large by a factor of 9"),
    (lambda x: np.sin(x).sum(0), lambda d, x: d * np.sin(x), None),
    (ag.softmax, softmax_diagonal, "missing sum"),
    (ag.softmax, lambda d, x: d * ag.softmax(x), None),
]


def causes(f, backward, points):
    """What is named at each point where the check fails, of the op's rule and of `backward=`."""
    op = ag.primitive("planted", f, lambda delta, y, x: backward(delta, x))
    named = []
    for x in points:
        for function, options in ((op, {}), (f, {"backward": backward})):
            try:
                ag.gradcheck(function, x, **options)
            except AssertionError as error:
                named.append(str(error).partition("likely cause")[2].strip())
            except ag.checking.NothingToCheck:
                pass
    return named


def assert_true_or_absent(named, cause):
    assert named
    if cause is None:
        assert set(named) == {""}
    else:
        assert all(cause in each for each in named if each)
        assert sum(map(bool, named)) > len(named) / 2


@pytest.mark.parametrize(("f", "backward", "cause"), ELEMENTWISE)
def test_elementwise(f, backward, cause):
    points = [*POINTS, np.array(POINTS), np.full(3, -1.0), np.linspace(0.5, 2, 40)]
    assert_true_or_absent(causes(f, backward, points), cause)


@pytest.mark.parametrize(("f", "backward", "cause"), ON_MATRICES)
def test_on_matrices(f, backward, cause):
    points = [W, -W.T, np.eye(3), np.ones((3, 3)), np.zeros((3, 3))]
    assert_true_or_absent(causes(f, backward, points), cause)


def test_a_cut_graph_is_not_taken_for_a_wrong_factor():
    with pytest.raises(AssertionError, match="likely cause  the graph is cut"):
        ag.gradcheck(lambda x: x * x.detach(), W)


def test_where_is_named_only_if_there_is_one():
    with pytest.raises(AssertionError, match=r"leaves its domain$"):
        ag.gradcheck(ag.elementwise("planted", np.sin, lambda y, x: x / 0), W)
