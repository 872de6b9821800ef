"""Activations as layers. Each also works on a Value, or a list of them."""

import math
from typing import Any, ClassVar

import autograd as ag
from autograd import ops
from nn.module import Module


def leaky_relu(input: Any, negative_slope: float = 0.01) -> Any:
    return ops.leaky_relu(input, slope=float(negative_slope))


def elu(input: Any, alpha: float = 1.0) -> Any:
    return ops.elu(input, alpha=float(alpha))


def gelu(input: Any, approximate: str = "none") -> Any:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate is 'none' or 'tanh', not {approximate!r}.")
    if approximate == "none":
        return ops.gelu(input)
    x = ag.hooks.as_operand(input)
    return x * ops.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))


def softmax(input: Any, dim: int = -1) -> Any:
    return ag.softmax(input, dim)


def log_softmax(input: Any, dim: int = -1) -> Any:
    return ag.log_softmax(input, dim)


class Activation(Module):
    """A function of each element by itself."""

    op: ClassVar[ops.Op]

    def forward(self, x: Any) -> Any:
        return self.op(x)


class Identity(Module):
    def forward(self, x: Any) -> Any:
        return x


class Step(Activation):
    """1 where x > 0, and else 0. Its derivative is 0, so nothing below it can learn."""

    op = ops.step


class Sigmoid(Activation):
    """1 / (1 + e⁻ˣ)"""

    op = ops.sigmoid


class Tanh(Activation):
    op = ops.tanh


class ReLU(Activation):
    """max(x, 0). `inplace` is PyTorch's way to save memory, and changes nothing here."""

    op = ops.relu

    def __init__(self, inplace: bool = False) -> None:
        pass


class Softplus(Activation):
    """log(1 + eˣ), a smooth ReLU."""

    op = ops.softplus


class LeakyReLU(Activation):
    """x where x > 0, and else negative_slope·x."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope = negative_slope

    def forward(self, x: Any) -> Any:
        return leaky_relu(x, self.negative_slope)


class ELU(Activation):
    """x where x > 0, and else alpha·(eˣ − 1)."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        self.alpha = alpha

    def forward(self, x: Any) -> Any:
        return elu(x, self.alpha)


class GELU(Activation):
    """x·Φ(x), where Φ is the normal distribution's cumulative function."""

    def __init__(self, approximate: str = "none") -> None:
        self.approximate = approximate

    def forward(self, x: Any) -> Any:
        return gelu(x, self.approximate)


class Softmax(Module):
    """Scores to probabilities. CrossEntropyLoss does this itself, so do not put one before it."""

    backward_rule = "a ⊙ (δ − Σ δ ⊙ a)"

    def __init__(self, dim: int = -1) -> None:
        self.dim = dim

    def forward(self, x: Any) -> Any:
        return softmax(x, self.dim)


class LogSoftmax(Softmax):
    """Scores to log-probabilities, as NLLLoss takes them."""

    backward_rule = "δ − exp(a)·Σ δ"

    def forward(self, x: Any) -> Any:
        return log_softmax(x, self.dim)
