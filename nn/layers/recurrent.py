"""Layers that take a step of `cells.py` for each element of a sequence."""

from contextvars import ContextVar
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nn.arguments import Batch, Input, as_dtype, counts
from nn.layers.cells import Equations, Recurrent, State, gru_step, lstm_step, plain_step
from nn.layers.dense import linear
from nn.layers.regularisers import check_chance, dropout


class Sweep(NamedTuple):
    """One layer's way along a sequence in one direction, with its state after each step."""

    module: Unrolling
    suffix: str
    states: list[State]


sweeps: ContextVar[list[Sweep] | None] = ContextVar("sweeps", default=None)
"""While this holds a list, every sweep is added to it, for pictures and diagnosis."""


class Unrolling(Recurrent):
    """Its input is (steps, batch, features), or with `batch_first` (batch, steps, features).

    It returns the last layer's h at every step, and the final state of each layer and direction.
    """

    proj_size = 0
    adds_both_parts: ClassVar[bool] = True
    """Whether a step uses only the sum of `from_x` and `from_h`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        counts(num_layers=num_layers)
        check_chance(dropout)
        self.num_layers, self.batch_first = num_layers, batch_first
        self.dropout, self.bidirectional = dropout, bidirectional
        outputs = self.proj_size or hidden_size
        for layer in range(num_layers):
            inputs = outputs * len(self._suffixes(layer)) if layer else input_size
            for suffix in self._suffixes(layer):
                self.add_weights(suffix, inputs, outputs, dtype)
        self.reset_parameters()

    def _suffixes(self, layer: int) -> list[str]:
        """What the names of a layer's weights end in, for each direction."""
        return [f"_l{layer}", f"_l{layer}_reverse"] if self.bidirectional else [f"_l{layer}"]

    def _one_direction(self, x: Batch, state: State, suffix: str) -> tuple[Batch, State]:
        weight_ih, bias_ih, weight_hh, bias_hh, weight_hr = (
            vars(self).get(name + suffix)
            for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh", "weight_hr")
        )
        assert weight_ih is not None and weight_hh is not None
        if self.adds_both_parts and bias_ih is not None and bias_hh is not None:
            bias_ih, bias_hh = bias_ih + bias_hh, None  # once, and not at every step
        from_x = linear(x, weight_ih, bias_ih)  # this part waits for no earlier step
        steps, step = range(len(x)), self.equations()
        states = {}
        for t in reversed(steps) if suffix.endswith("reverse") else steps:
            state = step(from_x[t], linear(state[0], weight_hh, bias_hh), state)
            if weight_hr is not None:
                state = linear(state[0], weight_hr), *state[1:]
            states[t] = state
        if (log := sweeps.get()) is not None:
            log.append(Sweep(self, suffix, list(states.values())))
        return np.stack([states[t][0] for t in steps]), state

    def _unrolled(self, input: Input, hx: object, parts: int) -> tuple[Batch, State]:
        axes = ["batch", "steps"] if self.batch_first else ["steps", "batch"]
        x = self.checked_input(input, vars(self)["weight_ih_l0"], [*axes, "features"])
        is_turned = self.batch_first and x.ndim == 3
        x = np.swapaxes(x, 0, 1) if is_turned else x
        rows = (self.num_layers * len(self._suffixes(0)), *x.shape[1:-1])
        shapes = [(*rows, self.proj_size or self.hidden_size), (*rows, self.hidden_size)]
        first = self.checked_state(hx, shapes[:parts], x)
        last: list[State] = []
        for layer in range(self.num_layers):
            if layer:
                x = as_dtype(dropout(x, self.dropout, self.training), x.dtype)
            directions = []
            for suffix in self._suffixes(layer):
                start = tuple(part[len(last)] for part in first)
                output, end = self._one_direction(x, start, suffix)
                directions.append(output)
                last.append(end)
            x = np.concatenate(directions, axis=-1) if self.bidirectional else directions[0]
        state = tuple(np.stack(part) for part in zip(*last, strict=True))
        return np.swapaxes(x, 0, 1) if is_turned else x, state

    def flatten_parameters(self) -> None:
        """PyTorch's scripts call this for the GPU's sake. Here there is nothing to do."""

    def extra_repr(self) -> str:
        usual = {"num_layers": 1, "batch_first": False, "dropout": 0, "bidirectional": False}
        usual["proj_size"] = 0
        unusual = [f"{k}={getattr(self, k)}" for k, x in usual.items() if getattr(self, k) != x]
        return ", ".join([super().extra_repr(), *unusual])


class RNN(Unrolling):
    """An RNNCell's step, along a sequence. `output, h = rnn(x)`"""

    gates = 1

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        plain_step(nonlinearity)
        self.nonlinearity = nonlinearity
        settings = num_layers, bias, batch_first, dropout, bidirectional
        super().__init__(input_size, hidden_size, *settings, dtype=dtype)

    def equations(self) -> Equations:
        return plain_step(self.nonlinearity)

    def forward(self, input: Input, hx: Input | None = None) -> tuple[Batch, Batch]:
        output, (h,) = self._unrolled(input, hx, parts=1)
        return output, h


class GRU(Unrolling):
    """A GRUCell's step, along a sequence. `output, h = gru(x)`"""

    gates = 3
    adds_both_parts = False

    def equations(self) -> Equations:
        return gru_step

    def forward(self, input: Input, hx: Input | None = None) -> tuple[Batch, Batch]:
        output, (h,) = self._unrolled(input, hx, parts=1)
        return output, h


class LSTM(Unrolling):
    """An LSTMCell's step, along a sequence. `output, (h, c) = lstm(x)`

    With a `proj_size`, one more matrix makes each h that narrow.
    """

    gates = 4

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        counts(0, proj_size=proj_size)
        if proj_size and proj_size >= hidden_size:
            raise ValueError(f"proj_size has to be below hidden_size, and is {proj_size}.")
        self.proj_size = proj_size
        settings = num_layers, bias, batch_first, dropout, bidirectional
        super().__init__(input_size, hidden_size, *settings, dtype=dtype)

    def equations(self) -> Equations:
        return lstm_step

    def forward(self, input: Input, hx: tuple[Input, Input] | None = None) -> tuple[Batch, State]:
        return self._unrolled(input, hx, parts=2)
