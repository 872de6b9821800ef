"""Networks of single numbers, as in micrograd: every weight is a Value that you can look at."""

import itertools
from collections.abc import Iterable, Sequence
from typing import cast

from autograd import Value, ops
from nn.arguments import Input, Result, counts
from nn.module import Module
from nn.randomness import generator

_ACTIVATIONS = {"relu": ops.relu, "tanh": ops.tanh, "sigmoid": ops.sigmoid, "step": ops.step}


class Neuron(Module):
    """activation(b + w·x). Weights start in (−1, 1), and the bias at 0.

    `activation` is "relu", "tanh", "sigmoid", "step" or None. `nonlin=False` also means None.
    """

    def __init__(self, nin: int, nonlin: bool = True, *, activation: str | None = "relu") -> None:
        counts(nin=nin)
        if not isinstance(nonlin, bool):
            raise TypeError(f"nonlin is True or False. Did you mean activation={nonlin!r}?")
        if activation is not None and activation not in _ACTIVATIONS:
            raise ValueError(
                f"activation is None or one of {', '.join(_ACTIVATIONS)}, not {activation!r}."
            )
        self.w = [Value(weight) for weight in generator().uniform(-1, 1, nin).tolist()]
        self.b = Value(0.0)
        self.activation = activation if nonlin else None

    def forward(self, x: Input) -> Result:
        x = _as_list(x)
        if len(x) != len(self.w) or isinstance(x[0], (list, tuple)):
            raise ValueError(
                f"This neuron takes one sample of {len(self.w)} numbers, and got {len(x)} "
                f"{type(x[0]).__name__ if x else 'number'}s. For a batch, write [model(row) for row in x]."
            )
        z = self.b
        for weight, number in zip(self.w, x, strict=True):
            z = z + weight * number
        return _ACTIVATIONS[self.activation](z) if self.activation else z

    def extra_repr(self) -> str:
        return f"{len(self.w)}, activation={self.activation!r}"


class Layer(Module):
    """Neurons side by side. It returns a list of Values, or one Value if it has one neuron."""

    backward_rule = "Σ weight × δ"

    def __init__(
        self, nin: int, nout: int, nonlin: bool = True, *, activation: str | None = "relu"
    ) -> None:
        counts(nout=nout)
        self.neurons = [Neuron(nin, nonlin, activation=activation) for _ in range(nout)]

    def forward(self, x: Input) -> Result | list[Result]:
        x = _as_list(x)
        outputs = [neuron(x) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def extra_repr(self) -> str:
        first = self.neurons[0]
        return f"{len(first.w)}, {len(self.neurons)}, activation={first.activation!r}"


class MLP(Module):
    """Layers one after another. The last has no activation, unless `output` names one."""

    def __init__(
        self,
        nin: int,
        nouts: Sequence[int],
        activation: str | None = "relu",
        output: str | None = None,
    ) -> None:
        if not (isinstance(nouts, Sequence) and nouts):
            raise TypeError(f"nouts lists the size of each layer, as in [16, 1], not {nouts!r}.")
        activations = [activation] * (len(nouts) - 1) + [output]
        sizes = zip(itertools.pairwise([nin, *nouts]), activations, strict=True)
        self.layers = [Layer(n, m, activation=each) for (n, m), each in sizes]

    def forward(self, x: Input) -> Input:
        for layer in self.layers:
            x = layer(x)
        return x


def _as_list(x: object) -> Sequence[Input]:
    if hasattr(x, "tolist") and not getattr(x, "requires_grad", False):
        x = x.tolist()
    if isinstance(x, (list, tuple)):
        return x
    return list(x) if isinstance(x, Iterable) else [cast("Input", x)]
