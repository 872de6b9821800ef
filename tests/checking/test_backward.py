"""Hand-written backward passes, of layers in plain numpy that cannot take Tensors."""

import math

import numpy as np
import pytest

import autograd as ag
from autograd.testing import check_gradients, tensors

X = np.array([[0.5, -2.0, 1.3], [0.1, 0.7, -0.4]])


def softmax(x):
    e = np.exp(np.asarray(x) - np.max(x))
    return e / e.sum(-1, keepdims=True)


def softmax_backward(delta, x):
    p = softmax(x)
    return p * (delta - (delta * p).sum(-1, keepdims=True))


def batch_norm(x, gamma, beta):
    x = np.asarray(x)
    return gamma * (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5) + beta


def batch_norm_backward(delta, x, gamma, beta):
    z, scale = batch_norm(x, 1, 0), gamma / np.sqrt(x.var(0) + 1e-5)
    dx = scale * (delta - delta.mean(0) - z * (delta * z).mean(0))
    return dx, (delta * z).sum(0), delta.sum(0)


def cross_entropy(x, y):
    return -np.log(softmax(x)[np.arange(len(y)), y]).mean()


def cross_entropy_backward(delta, x, y):
    return delta * (softmax(x) - np.eye(x.shape[1])[y]) / len(y)


def affine(x, w, b):
    return np.asarray(x).dot(w) + b


def affine_backward(delta, x, w, b):
    return delta @ w.T, x.T @ delta, delta.sum(0)


LAYERS = [
    (softmax, softmax_backward, [(3, 4)]),
    (batch_norm, batch_norm_backward, [(12, 3), (3,), (3,)]),
    (affine, affine_backward, [(2, 3), (3, 4), (4,)]),
]


@pytest.mark.parametrize(("f", "backward", "shapes"), LAYERS)
@pytest.mark.parametrize(("mean", "spread"), [(0, 1), (12, 5), (0, 1e-3), (1e3, 1), (0, 20)])
def test_a_right_layer_passes_and_one_that_is_a_little_off_fails(f, backward, shapes, mean, spread):
    rng = np.random.default_rng(0)
    inputs = [rng.normal(mean, spread, shape) for shape in shapes]
    assert ag.gradcheck(f, *inputs, backward=backward).checked >= inputs[0].size
    with pytest.raises(AssertionError, match="your backward function"):
        ag.gradcheck(f, *inputs, backward=lambda delta, *xs: backward(1.0005 * delta, *xs))


def test_labels_numbers_and_several_results():
    report = ag.gradcheck(cross_entropy, X, np.array([2, 0]), backward=cross_entropy_backward)
    assert (report.checked, report.skipped) == (6, {"integers, which count as labels": 2})
    assert ag.gradcheck(math.sin, 0.3, backward=lambda d, x: d * math.cos(x)).checked == 1
    report = ag.gradcheck(lambda x: (x * x, x.sum()), X, backward=lambda d, x: 2 * x * d[0] + d[1])
    assert report.checked == 6


def test_a_forward_pass_in_float32_or_on_tensors_only():
    def in_float32(x):
        return np.sin(np.asarray(x, np.float32))

    assert ag.gradcheck(in_float32, X, backward=lambda d, x: d * np.cos(x)).checked == 6
    assert ag.gradcheck(lambda x: x.relu(), X, backward=lambda d, x: d * (x > 0)).checked == 6


def test_a_layer_that_keeps_what_its_forward_pass_saw():
    kept = {}

    def forward(x):
        kept["y"] = np.tanh(x)
        return kept["y"]

    def backward(delta, x):
        assert type(kept["y"]) is np.ndarray
        return delta * (1 - kept["y"] ** 2)

    assert ag.gradcheck(forward, X, backward=backward).checked == 6


def masks_delta(delta, x):
    delta[x < 0] = 0
    return delta


def overwrites_x(delta, x):
    x[...] = x > 0
    return delta * x


@pytest.mark.parametrize(
    ("backward", "complaint"),
    [
        (lambda delta, x: 1.0 * (x > 0), "ignores the delta"),
        (lambda delta, x: abs(delta) * (x > 0), "only for positive deltas"),
        (masks_delta, "writes into its argument delta"),
        (overwrites_x, "writes into its argument x"),
        (lambda delta, x: delta.T, "transpose"),
        (lambda delta, x: delta[0], r"has shape \(2, 3\)\.$"),
    ],
)
def test_a_wrong_backward_pass(backward, complaint):
    x = X.copy()
    with pytest.raises(AssertionError, match=complaint):
        ag.gradcheck(lambda x: np.maximum(x, 0), x, backward=backward)
    assert np.array_equal(x, X)


def test_what_is_refused():
    with pytest.raises(ValueError, match="one gradient for each of: x, w, b"):
        ag.gradcheck(affine, X, X.T, 0.5, backward=lambda delta, x, w, b: (x, w))
    with pytest.raises(ValueError, match="one gradient for each of: x"):
        ag.gradcheck(np.sin, X, backward=lambda delta, x: None)
    for other in ({"grad": np.cos}, {"order": 2}):
        with pytest.raises(ValueError, match="only one of"):
            ag.gradcheck(np.sin, X, backward=softmax_backward, **other)


def test_at_many_points():
    assert check_gradients(softmax, tensors((2, 3)), backward=softmax_backward, examples=10).checked
