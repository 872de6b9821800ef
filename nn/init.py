"""Starting weights, under PyTorch's names. Each function fills a parameter, or its `.data`, and returns it.

Xavier's scale keeps the variance steady through tanh and sigmoid layers. He's (kaiming) is twice
that variance, because a ReLU switches half of its inputs off.
"""

import math

import numpy as np

from autograd import Node, hooks
from autograd.ops import Array, Numbers, Shape
from nn.randomness import generator


def constant_[Weights: Node | Array](tensor: Weights, val: float) -> Weights:
    """Fill with one number."""
    return _filled(tensor, val)


def zeros_[Weights: Node | Array](tensor: Weights) -> Weights:
    """Fill with 0."""
    return constant_(tensor, 0)


def ones_[Weights: Node | Array](tensor: Weights) -> Weights:
    """Fill with 1."""
    return constant_(tensor, 1)


def uniform_[Weights: Node | Array](tensor: Weights, a: float = 0.0, b: float = 1.0) -> Weights:
    """Fill from the uniform distribution between a and b."""
    return _filled(tensor, generator().uniform(a, b, _shape(tensor)))


def normal_[Weights: Node | Array](tensor: Weights, mean: float = 0.0, std: float = 1.0) -> Weights:
    """Fill from a normal distribution."""
    return _filled(tensor, generator().normal(mean, std, _shape(tensor)))


def xavier_uniform_[Weights: Node | Array](tensor: Weights, gain: float = 1.0) -> Weights:
    """Uniform, with a variance of gain² · 2 / (inputs + outputs)."""
    return _uniform_with_std(tensor, gain * math.sqrt(2 / sum(_fans(tensor))))


def xavier_normal_[Weights: Node | Array](tensor: Weights, gain: float = 1.0) -> Weights:
    """Normal, with a variance of gain² · 2 / (inputs + outputs)."""
    return normal_(tensor, std=gain * math.sqrt(2 / sum(_fans(tensor))))


def kaiming_uniform_[Weights: Node | Array](
    tensor: Weights, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Weights:
    """Uniform, with by default a variance of 2 / inputs."""
    return _uniform_with_std(tensor, _he_std(tensor, a, mode, nonlinearity))


def kaiming_normal_[Weights: Node | Array](
    tensor: Weights, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Weights:
    """Normal, with by default a variance of 2 / inputs."""
    return normal_(tensor, std=_he_std(tensor, a, mode, nonlinearity))


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor for the starting weights that suits an activation. `param` is a leaky ReLU's slope."""
    slope = 0.01 if param is None else param
    gains = {"linear": 1, "conv2d": 1, "sigmoid": 1, "tanh": 5 / 3, "relu": math.sqrt(2)}
    gains["leaky_relu"] = math.sqrt(2 / (1 + slope**2))
    if nonlinearity not in gains:
        raise ValueError(f"nonlinearity is one of {', '.join(gains)}, not {nonlinearity!r}.")
    return gains[nonlinearity]


def _filled[Weights: Node | Array](tensor: Weights, numbers: Numbers) -> Weights:
    if isinstance(tensor, np.ndarray):
        np.copyto(tensor, numbers)
    else:
        tensor.data = numbers  # type: ignore[attr-defined]
    return tensor


def _shape(tensor: Node | Array) -> Shape:
    return np.shape(hooks.read(tensor) if isinstance(tensor, Node) else tensor)


def _he_std(tensor: Node | Array, a: float, mode: str, nonlinearity: str) -> float:
    if mode not in ("fan_in", "fan_out"):
        raise ValueError(f"mode is 'fan_in' or 'fan_out', not {mode!r}.")
    fan_in, fan_out = _fans(tensor)
    return calculate_gain(nonlinearity, a) / math.sqrt(fan_in if mode == "fan_in" else fan_out)


def _uniform_with_std[Weights: Node | Array](tensor: Weights, std: float) -> Weights:
    return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std)


def _fans(tensor: Node | Array) -> tuple[int, int]:
    """How many inputs feed each output, and how many outputs each input feeds."""
    shape = _shape(tensor)
    if len(shape) < 2:
        raise ValueError(
            f"This start is for weights, (outputs, inputs, ...), not for shape {shape}."
        )
    return math.prod(shape[1:]), shape[0] * math.prod(shape[2:])
