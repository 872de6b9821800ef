"""From scores to probabilities, and the losses on them. Each is one op so that it cannot overflow.

Softmax does not change when the same number is taken from every score. Taking the largest away
leaves nothing for exp to overflow on.
"""

import numpy as np

from autograd.ops import kernels
from autograd.ops.activations import sigmoid
from autograd.ops.arithmetic import exp, log, log1p
from autograd.ops.kernels.axes import Shape
from autograd.ops.op import Array, pointwise, structural
from autograd.ops.piecewise import maximum
from autograd.ops.shapes import reduce_sum, with_axes


def _shifted(x: Array, axis: Shape) -> Array:
    x = x if x.dtype.kind in "fO" else x.astype(float)
    return x - kernels.peaks(x, axis)


def _softmax(x: Array, axis: Shape) -> Array:
    powers = np.exp(_shifted(x, axis))
    return powers / kernels.total(powers, axis, keepdims=True)


def _log_softmax(x: Array, axis: Shape) -> Array:
    shifted = _shifted(x, axis)
    return shifted - np.log(kernels.total(np.exp(shifted), axis, keepdims=True))


@np.errstate(divide="ignore")  # the sum of nothing is 0, and log 0 = −∞ is right
def _logsumexp(x: Array, axis: Shape, keepdims: bool) -> Array:
    peak = np.max(1.0 * x, axis, keepdims=True, initial=-np.inf)
    peak = np.where(np.abs(peak) < np.inf, peak, 0)
    y = peak + log(kernels.total(exp(x - peak), axis, keepdims=True))
    return y if keepdims else np.squeeze(y, axis)[()]


softmax = structural(
    "softmax",
    _softmax,
    lambda delta, y, x, axis: y * (delta - reduce_sum(delta * y, axis=axis, keepdims=True)),
)
log_softmax = structural(
    "log_softmax",
    _log_softmax,
    lambda delta, y, x, axis: delta - exp(y) * reduce_sum(delta, axis=axis, keepdims=True),
)
logsumexp = structural(
    "logsumexp",
    _logsumexp,
    lambda delta, y, x, axis, keepdims: with_axes(delta, x.shape, axis) * softmax(x, axis=axis),
)

one_hot = structural("one_hot", lambda labels, classes: labels[..., None] == np.arange(classes))


def _cross_entropy_rule(delta: Array, y: Array, scores: Array, labels: Array) -> Array:
    """The probabilities, less 1 at the label."""
    error = softmax(scores, axis=(1,)) - one_hot(labels, classes=scores.shape[1])
    return delta[:, None] * error


# For each row of scores, −log of the probability that softmax gives to the row's label.
cross_entropy = structural(
    "cross_entropy",
    lambda scores, labels: -_log_softmax(scores, (1,))[np.arange(len(labels)), labels],
    _cross_entropy_rule,
)


@np.errstate(divide="ignore")
def _binary_cross_entropy(p: Array, target: Array) -> Array:
    # As in PyTorch, each log stops at −100, so that a sure mistake costs 100 and not ∞.
    return (target - 1) * np.maximum(log1p(-p), -100) - target * np.maximum(np.log(p), -100)


binary_cross_entropy = pointwise(
    "binary_cross_entropy",
    _binary_cross_entropy,
    lambda y, p, target: (p - target) / maximum(p * (1 - p), 1e-12),
    lambda y, p, target: maximum(log1p(-p), -100) - maximum(log(p), -100),
    symbol="bce",
)
logistic_loss = pointwise(
    "logistic_loss",
    kernels.logistic_loss,
    lambda y, z, target: sigmoid(z) - target,
    lambda y, z, target: -z,
)
"""target·softplus(−z) + (1 − target)·softplus(z), which is the binary cross-entropy of σ(z)."""
