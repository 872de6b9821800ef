"""Starting weights, under PyTorch's names. Each function fills a parameter and returns it.

Xavier's scale keeps the variance steady through tanh and sigmoid layers. He's (kaiming) is twice
that variance, because a ReLU switches half of its inputs off.
"""

import math
from typing import Any

import numpy as np

from autograd import hooks
from nn.randomness import generator


def constant_(tensor: Any, val: float) -> Any:
    tensor.data = val
    return tensor


def zeros_(tensor: Any) -> Any:
    return constant_(tensor, 0.0)


def ones_(tensor: Any) -> Any:
    return constant_(tensor, 1.0)


def uniform_(tensor: Any, a: float = 0.0, b: float = 1.0) -> Any:
    tensor.data = generator().uniform(a, b, np.shape(hooks.read(tensor)))
    return tensor


def normal_(tensor: Any, mean: float = 0.0, std: float = 1.0) -> Any:
    tensor.data = generator().normal(mean, std, np.shape(hooks.read(tensor)))
    return tensor


def xavier_uniform_(tensor: Any, gain: float = 1.0) -> Any:
    return _uniform_with_std(tensor, gain * math.sqrt(2 / sum(_fans(tensor))))


def xavier_normal_(tensor: Any, gain: float = 1.0) -> Any:
    return normal_(tensor, std=gain * math.sqrt(2 / sum(_fans(tensor))))


def kaiming_uniform_(
    tensor: Any, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Any:
    return _uniform_with_std(tensor, _he_std(tensor, a, mode, nonlinearity))


def kaiming_normal_(
    tensor: Any, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Any:
    return normal_(tensor, std=_he_std(tensor, a, mode, nonlinearity))


def calculate_gain(nonlinearity: str, param: float = 0.01) -> float:
    gains = {"linear": 1, "conv2d": 1, "sigmoid": 1, "tanh": 5 / 3, "relu": math.sqrt(2)}
    gains["leaky_relu"] = math.sqrt(2 / (1 + param**2))
    if nonlinearity not in gains:
        raise ValueError(f"nonlinearity is one of {', '.join(gains)}, not {nonlinearity!r}.")
    return gains[nonlinearity]


def _he_std(tensor: Any, a: float, mode: str, nonlinearity: str) -> float:
    if mode not in ("fan_in", "fan_out"):
        raise ValueError(f"mode is 'fan_in' or 'fan_out', not {mode!r}.")
    return calculate_gain(nonlinearity, a) / math.sqrt(_fans(tensor)[mode == "fan_out"])


def _uniform_with_std(tensor: Any, std: float) -> Any:
    return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std)


def _fans(tensor: Any) -> tuple[int, int]:
    """How many inputs feed each output, and how many outputs each input feeds."""
    shape = np.shape(hooks.read(tensor))
    if len(shape) < 2:
        raise ValueError(
            f"This start is for weights, (outputs, inputs, ...), not for shape {shape}."
        )
    return math.prod(shape[1:]), shape[0] * math.prod(shape[2:])
