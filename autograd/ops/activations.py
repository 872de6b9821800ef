"""What a neuron does to its weighted sum. Several derivatives need only the result, `y`."""

import math
from typing import Any

import numpy as np

from autograd.ops.arithmetic import expm1
from autograd.ops.comparisons import where
from autograd.ops.op import pointwise


@np.errstate(over="ignore")  # exp overflows for a very negative x, and 1/∞ = 0 is right
def _sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-1.0 * x))  # a bare minus would wrap unsigned integers around


def _relu(x: Any) -> Any:
    large = getattr(x, "size", 0) > 8192 and x.dtype.kind == "f"
    return x.clip(0, np.inf) if large else np.maximum(x, 0)  # the same, and four times as quick


sigmoid = pointwise(
    "sigmoid",
    _sigmoid,
    lambda y, x: y * (1 - y),
    scalar=lambda x: 1 / (1 + math.exp(-x)),
    symbol="σ",
)
tanh = pointwise("tanh", np.tanh, lambda y, x: 1 - y**2, scalar=math.tanh)
relu = pointwise(
    "relu",
    _relu,
    lambda y, x: x > 0,  # 0 at the kink
    scalar=lambda x: 0.0 if x <= 0 else x,  # this way round, NaN stays NaN
)
step = pointwise("step", lambda x: np.heaviside(x, 0), lambda y, x: 0)

logaddexp = pointwise(
    "logaddexp", np.logaddexp, lambda y, a, b: sigmoid(a - b), lambda y, a, b: sigmoid(b - a)
)
softplus = pointwise(
    "softplus",
    lambda x: _relu(x) + np.log1p(np.exp(-1.0 * np.abs(x))),  # log(1 + eˣ), kept finite
    lambda y, x: sigmoid(x),
)

leaky_relu = pointwise(
    "leaky_relu",
    lambda x, slope: _relu(x) - slope * _relu(-1.0 * x),
    lambda y, x, slope: where(x > 0, 1, slope),
)
elu = pointwise(
    "elu",
    lambda x, alpha: _relu(x) + alpha * expm1(-_relu(-1.0 * x)),
    lambda y, x, alpha: where(x > 0, 1, y + alpha),
)
