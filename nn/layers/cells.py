"""One step through time: from an input and a state to the next state.

Each kind is a function of `from_x`, which is x @ W_ihᵀ + b_ih, and `from_h`, which is the same for
h. The gates' weights are stacked in one matrix, in PyTorch's order.
"""

import math
from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import DTypeLike

from autograd import ops
from autograd.ops import Shape
from nn import init
from nn.arguments import Batch, Input, as_dtype, counts, layer_dtype
from nn.layers.dense import linear
from nn.module import Module, Parameter

State = tuple[Batch, ...]
"""(h,), or for an LSTM (h, c)."""
Equations = Callable[[Batch, Batch, State], State]


def _gates(stacked: Batch, count: int) -> list[Batch]:
    size = stacked.shape[-1] // count
    return [stacked[..., i * size : (i + 1) * size] for i in range(count)]


def tanh_step(from_x: Batch, from_h: Batch, state: State) -> State:
    return (ops.tanh(from_x + from_h),)


def relu_step(from_x: Batch, from_h: Batch, state: State) -> State:
    return (ops.relu(from_x + from_h),)


def gru_step(from_x: Batch, from_h: Batch, state: State) -> State:
    (h,) = state
    x_reset, x_update, x_new = _gates(from_x, 3)
    h_reset, h_update, h_new = _gates(from_h, 3)
    reset = ops.sigmoid(x_reset + h_reset)
    update = ops.sigmoid(x_update + h_update)
    new = ops.tanh(x_new + reset * h_new)
    return ((1 - update) * new + update * h,)


def lstm_step(from_x: Batch, from_h: Batch, state: State) -> State:
    _, c = state
    admit, forget, new, reveal = _gates(from_x + from_h, 4)
    c = ops.sigmoid(forget) * c + ops.sigmoid(admit) * ops.tanh(new)
    return ops.sigmoid(reveal) * ops.tanh(c), c


def plain_step(nonlinearity: str) -> Equations:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"nonlinearity is 'tanh' or 'relu', not {nonlinearity!r}.")
    return tanh_step if nonlinearity == "tanh" else relu_step


class Recurrent(Module):
    """What cells and layers share."""

    gates: ClassVar[int]

    def __init__(self, input_size: int, hidden_size: int, bias: bool) -> None:
        counts(input_size=input_size, hidden_size=hidden_size)
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bool(bias)

    def equations(self) -> Equations:
        """The function that takes one step."""
        raise NotImplementedError

    def add_weights(self, suffix: str, inputs: int, outputs: int, dtype: DTypeLike | None) -> None:
        rows = self.gates * self.hidden_size
        shapes: dict[str, Shape] = {"weight_ih": (rows, inputs), "weight_hh": (rows, outputs)}
        if self.bias:
            shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)}
        if outputs != self.hidden_size:
            shapes["weight_hr"] = (outputs, self.hidden_size)
        for name, shape in shapes.items():
            setattr(self, name + suffix, Parameter(np.zeros(shape, layer_dtype(dtype))))

    def reset_parameters(self) -> None:
        """Draw every weight and bias anew, uniform in ±1/√hidden_size."""
        bound = 1 / math.sqrt(self.hidden_size)
        for parameter in self.parameters(recurse=False):
            init.uniform_(parameter, -bound, bound)

    def checked_input(self, input: Input, weight: Batch, axes: Sequence[str]) -> Batch:
        """`axes` are those of a batch. One sample has no "batch" axis."""
        x = as_dtype(input, weight.dtype)
        fits = x.ndim in (len(axes) - 1, len(axes)) and x.shape[-1] == self.input_size
        if not fits or 0 in x.shape:
            raise ValueError(
                f"{self.describe()} takes the shape ({', '.join(axes[:-1])}, {self.input_size}), "
                f"or the same without the batch, and its input has shape {x.shape}."
            )
        return x

    def checked_state(self, hx: object, shapes: Sequence[Shape], like: Batch) -> State:
        """The state that was given, or zeros."""
        if hx is None:
            return tuple(np.zeros(shape, like.dtype) for shape in shapes)
        if len(shapes) == 2 and not (isinstance(hx, (tuple, list)) and len(hx) == 2):
            raise TypeError("An LSTM's state is a pair. Give (h, c).")
        parts: Sequence[Input] = hx if len(shapes) == 2 else [hx]  # type: ignore[assignment, list-item]
        state = tuple(as_dtype(part, like.dtype) for part in parts)
        for name, part, shape in zip("hc", state, shapes, strict=False):
            if part.shape != shape:
                raise ValueError(
                    f"For this input, {self.describe()} needs a state {name} of shape {shape}, and "
                    f"was given {part.shape}."
                )
        return state

    def extra_repr(self) -> str:
        sizes = f"{self.input_size}, {self.hidden_size}"
        return sizes if self.bias else f"{sizes}, bias=False"


class Cell(Recurrent):
    """One step, for a loop of your own."""

    weight_ih: Parameter
    weight_hh: Parameter
    bias_ih: Parameter | None = None
    bias_hh: Parameter | None = None

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        self.add_weights("", input_size, hidden_size, dtype)
        self.reset_parameters()

    def _step(self, input: Input, hx: object, parts: int) -> State:
        x = self.checked_input(input, self.weight_ih, ["batch", "features"])
        state = self.checked_state(hx, [(*x.shape[:-1], self.hidden_size)] * parts, x)
        from_x = linear(x, self.weight_ih, self.bias_ih)
        return self.equations()(from_x, linear(state[0], self.weight_hh, self.bias_hh), state)


class RNNCell(Cell):
    """h′ = tanh(x @ W_ihᵀ + b_ih + h @ W_hhᵀ + b_hh). With no `hx`, h starts at 0."""

    gates = 1

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        plain_step(nonlinearity)
        self.nonlinearity = nonlinearity
        super().__init__(input_size, hidden_size, bias, dtype=dtype)

    def equations(self) -> Equations:
        return plain_step(self.nonlinearity)

    def forward(self, input: Input, hx: Input | None = None) -> Batch:
        return self._step(input, hx, parts=1)[0]


class GRUCell(Cell):
    """h′ = (1 − update)·new + update·h, where `update` is a gate."""

    gates = 3

    def equations(self) -> Equations:
        return gru_step

    def forward(self, input: Input, hx: Input | None = None) -> Batch:
        return self._step(input, hx, parts=1)[0]


class LSTMCell(Cell):
    """c′ = forget·c + admit·new, and h′ = reveal·tanh(c′), with three gates. It returns (h′, c′)."""

    gates = 4

    def equations(self) -> Equations:
        return lstm_step

    def forward(self, input: Input, hx: tuple[Input, Input] | None = None) -> State:
        return self._step(input, hx, parts=2)
