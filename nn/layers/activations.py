"""Activations as layers. Each also works on a Value, or a list of them."""

import math
from collections.abc import Callable
from typing import ClassVar

import autograd as ag
from autograd import hooks, ops
from nn.arguments import Batch, Input, Result, as_floats
from nn.layers.inplace import in_place
from nn.module import Module


def _on_floats(
    op: Callable[..., Result], input: Input, inplace: bool = False, **params: float
) -> Result:
    if inplace:
        return in_place(lambda x: _on_floats(op, x, False, **params), input)
    return op(as_floats(input), **params)


def relu(input: Input, inplace: bool = False) -> Result:
    """max(x, 0)"""
    return in_place(relu, input) if inplace else ops.relu(input)


def sigmoid(input: Input) -> Result:
    """1 / (1 + e⁻ˣ)"""
    return _on_floats(ops.sigmoid, input)


def tanh(input: Input) -> Result:
    """The hyperbolic tangent, (eˣ − e⁻ˣ) / (eˣ + e⁻ˣ)."""
    return _on_floats(ops.tanh, input)


def softplus(input: Input) -> Result:
    """log(1 + eˣ), a smooth ReLU."""
    return _on_floats(ops.softplus, input)


def leaky_relu(input: Input, negative_slope: float = 0.01, inplace: bool = False) -> Result:
    """x where x > 0, and else negative_slope·x."""
    return _on_floats(ops.leaky_relu, input, inplace, slope=float(negative_slope))


def elu(input: Input, alpha: float = 1.0, inplace: bool = False) -> Result:
    """x where x > 0, and else alpha·(eˣ − 1)."""
    return _on_floats(ops.elu, input, inplace, alpha=float(alpha))


def gelu(input: Input, approximate: str = "none") -> Result:
    """x·Φ(x), where Φ is the normal distribution's cumulative function."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate is 'none' or 'tanh', not {approximate!r}.")
    if approximate == "none":
        return _on_floats(ops.gelu, input)
    x: Batch = as_floats(hooks.as_operand(input))
    return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))


def softmax(input: Input, dim: int | None = None) -> Result:
    """Scores to probabilities along `dim`: eˣ / Σeˣ. A row or a matrix needs no `dim`."""
    return _over_classes(ag.softmax, input, dim)


def log_softmax(input: Input, dim: int | None = None) -> Result:
    """Scores to log-probabilities along `dim`: x − log Σeˣ."""
    return _over_classes(ag.log_softmax, input, dim)


def _over_classes(function: Callable[..., Result], input: Input, dim: int | None) -> Result:
    if isinstance(input, ag.Value):  # a layer of one neuron gives no list
        alone: Result = hooks.as_operand(function([input], 0))[0]
        return alone
    if dim is None and len(shape := hooks.as_operand(input).shape) > 2:
        raise ValueError(
            f"Softmax cannot tell which axis of shape {shape} holds the classes. Give dim=-1 for "
            "the last, or dim=1 for the channels of images."
        )
    return function(input, -1 if dim is None else dim)


class Activation(Module):
    """A function of each element by itself."""

    op: ClassVar[ops.Op]
    inplace = False

    def forward(self, x: Input) -> Result:
        return _on_floats(self.op, x)


class Identity(Module):
    """Returns its input. It ignores any arguments, so that it can stand in for another layer."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def forward(self, x: Input) -> Input:
        return x


class Step(Activation):
    """1 where x > 0, and else 0. Its derivative is 0, so nothing below it can learn."""

    op = ops.step


class Sigmoid(Activation):
    """1 / (1 + e⁻ˣ)"""

    op = ops.sigmoid


class Tanh(Activation):
    """The hyperbolic tangent, (eˣ − e⁻ˣ) / (eˣ + e⁻ˣ)."""

    op = ops.tanh


class ReLU(Activation):
    """max(x, 0)"""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace

    def forward(self, x: Input) -> Result:
        return relu(x, self.inplace)


class Softplus(Activation):
    """log(1 + eˣ), a smooth ReLU."""

    op = ops.softplus


class LeakyReLU(Activation):
    """x where x > 0, and else negative_slope·x."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope, self.inplace = negative_slope, inplace

    def forward(self, x: Input) -> Result:
        return leaky_relu(x, self.negative_slope, self.inplace)

    def extra_repr(self) -> str:
        return "" if self.negative_slope == 0.01 else str(self.negative_slope)


class ELU(Activation):
    """x where x > 0, and else alpha·(eˣ − 1)."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        self.alpha, self.inplace = alpha, inplace

    def forward(self, x: Input) -> Result:
        return elu(x, self.alpha, self.inplace)


class GELU(Activation):
    """x·Φ(x), where Φ is the normal distribution's cumulative function."""

    def __init__(self, approximate: str = "none") -> None:
        self.approximate = approximate

    def forward(self, x: Input) -> Result:
        return gelu(x, self.approximate)

    def extra_repr(self) -> str:
        return "" if self.approximate == "none" else repr(self.approximate)


class Softmax(Module):
    """Scores to probabilities. CrossEntropyLoss does this itself, so do not put one before it."""

    def __init__(self, dim: int | None = None) -> None:
        self.dim = dim

    def forward(self, x: Input) -> Result:
        return softmax(x, self.dim)


class LogSoftmax(Softmax):
    """Scores to log-probabilities, as NLLLoss takes them."""

    def forward(self, x: Input) -> Result:
        return log_softmax(x, self.dim)
