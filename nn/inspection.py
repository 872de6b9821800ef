"""One forward and backward pass for looking at. It leaves no mark on the model."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

import autograd as ag
from autograd import Node, hooks
from autograd.inspection.layers import DenseLayer, computed_from, dense_layers
from autograd.inspection.trace import Trace
from autograd.ops import Array
from nn import state
from nn.data.samples import Samples, as_numbers
from nn.layers.attention import MultiheadAttention
from nn.layers.cells import Recurrent
from nn.layers.inplace import nothing_in_place
from nn.layers.recurrent import Sweep, sweeps
from nn.module import Call, Module, calls
from nn.randomness import own_generator
from nn.running import LossFunction, Outputs, as_array, on_batches, require_model, samples_for


@contextmanager
def undisturbed(model: Module) -> Iterator[None]:
    """Afterwards the model's numbers, statistics and attributes, and the random stream, are as before."""
    numbers = state.snapshot([*model.parameters(), *model.buffers()])
    attributes = [(module, dict(vars(module))) for module in model.modules()]
    try:
        with own_generator(0), ag.enable_grad(), nothing_in_place(), np.errstate(all="ignore"):
            yield
    finally:
        # An array that the user got from .data is still the parameter's own, unless it changed.
        state.assign(
            [(n, x) for n, x in numbers if not np.array_equal(hooks.read(n), x, equal_nan=True)]
        )
        for module, before in attributes:
            vars(module).clear()
            vars(module).update(before)


@dataclass
class Pass:
    """What happened when a model met one batch."""

    model: Module
    loss_fn: LossFunction
    x: Array
    y: Array
    output: Outputs
    calls: list[Call]
    sweeps: list[Sweep]
    frozen: set[Node]
    trace: Trace
    """It goes through the frozen layers too, for their sake in the picture. See `reached`."""
    pixels: Node | None = None
    """The input as a node, if the trace goes back to it."""
    _losses_after: dict[float, float] = field(default_factory=dict)

    @property
    def loss(self) -> float:
        """The value of the loss."""
        return float(np.asarray(self.trace.value(self.trace.root)).item())

    @property
    def loss_title(self) -> str:
        """The loss as a formula, or else by its name."""
        name = getattr(self.loss_fn, "__name__", type(self.loss_fn).__name__)
        name = name.replace("<lambda>", "loss")
        return f"L = {getattr(self.loss_fn, 'formula', f'{name}(ŷ, y)')}"

    @cached_property
    def reached(self) -> set[Node]:
        """The nodes that deltas really flow to: those computed from something that learns."""
        leaves = {x for x in self.trace.nodes if x.op is None} - self.frozen
        if self.model.parameters()[0] in self.frozen:  # then training stops short of the pixels
            leaves -= {self.pixels}
        return computed_from(self.trace, leaves)

    def dense_layers(self) -> list[DenseLayer]:
        """The layers from first to last, or none if the model is not a plain stack of dense ones."""
        outputs = flat(self.output) if isinstance(self.output, np.ndarray) else [self.output]
        return dense_layers(self.trace, outputs, self.model.parameters(), len(self.x))

    def loss_after_update(self, lr: float) -> float:
        """What the loss would be after w ← w − lr·grad.

        It is kept, since a picture's other depths are drawn later, when the model may have changed.
        """
        if lr not in self._losses_after:
            self._losses_after[lr] = self._loss_after_update(lr)
        return self._losses_after[lr]

    def _loss_after_update(self, lr: float) -> float:
        with undisturbed(self.model):
            for parameter in self.model.parameters():
                if parameter in self.reached:
                    hooks.rebind(
                        parameter, hooks.read(parameter) - lr * self.trace.grads[parameter]
                    )
            try:
                return float(as_array(_forward(self.model, self.loss_fn, self.x, self.y)[1]).item())
            except ValueError:  # the step took the outputs out of the loss's domain
                return np.nan


def inspect(
    model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike, to_pixels: bool = False
) -> Pass:
    """Record the model's forward and backward pass on a batch.

    `to_pixels` takes δ back to the input too.
    """
    x, y = batch_for(model, x, y)
    require_parameters(model)
    if to_pixels:
        floats = x if x.dtype.kind == "f" else x.astype(np.float32)
        # A model may do with its input what only an array can. A real error comes again below.
        with suppress(Exception):
            return _recorded(model, loss_fn, x, y, ag.Tensor(floats, requires_grad=True))
    return _recorded(model, loss_fn, x, y, None)


def batch_for(model: Module, x: ArrayLike, y: ArrayLike) -> Samples:
    """`samples_for`, but sequences may have their steps first and their samples second."""
    require_model(model)
    x = as_numbers("x", x) if isinstance(x, list) else x
    if isinstance(x, (np.ndarray, ag.Tensor)) and x.ndim > 1 and np.shape(y)[:1] == x.shape[1:2]:
        is_for_sequences = x.ndim == 3 or any(
            isinstance(module, (Recurrent, MultiheadAttention)) for module in model.modules()
        )
        if is_for_sequences and len(x) != x.shape[1]:
            by_sample, y = samples_for(model, np.swapaxes(as_array(x), 0, 1), y)
            return np.swapaxes(by_sample, 0, 1), y
    return samples_for(model, x, y)


def _recorded(
    model: Module, loss_fn: LossFunction, x: Array, y: Array, pixels: ag.Tensor | None
) -> Pass:
    log: list[Call] = []
    swept: list[Sweep] = []
    frozen = {parameter for parameter in model.parameters() if not parameter.requires_grad}
    token = calls.set(log)
    try:
        for parameter in frozen:
            parameter.requires_grad = True
        with undisturbed(model), hooks.setting(sweeps, swept):
            output, loss = _forward(model, loss_fn, x if pixels is None else pixels, y)
            trace = ag.trace(loss, names=_names(model))
    finally:
        calls.reset(token)
        for parameter in frozen:
            parameter.requires_grad = False
    return Pass(model, loss_fn, x, y, output, log, swept, frozen, trace, pixels)


@contextmanager
def graph_of(
    model: Module, loss_fn: LossFunction, x: Array, y: Array, log: list[Call] | None = None
) -> Iterator[tuple[Node, dict[Node, str]]]:
    """The loss just as training would compute it, and the names of the parameters behind it.

    Each call of a module is added to `log`.
    """
    require_parameters(model)
    token = calls.set(log)
    try:
        with undisturbed(model):
            yield _forward(model, loss_fn, x, y)[1], _names(model)
    finally:
        calls.reset(token)


def flat(x: object) -> list[object]:
    """The arrays and nodes in some nested lists."""
    if isinstance(x, dict):
        return flat(list(x.values()))
    if isinstance(x, (list, tuple)) or (isinstance(x, np.ndarray) and x.dtype.hasobject):
        return [leaf for part in x for leaf in flat(part)]
    return [x]


def require_parameters(model: Module) -> None:
    """Refuse a model that has nothing to learn."""
    require_model(model)
    if not model.parameters():
        raise ValueError(
            f"This {type(model).__name__} has no parameters, so no delta flows through it. Keep "
            "its layers, and each nn.Parameter, in its attributes."
        )


def _forward(
    model: Module, loss_fn: LossFunction, x: Array | ag.Tensor, y: Array
) -> tuple[Outputs, Node]:
    output = model(x) if isinstance(x, ag.Tensor) else on_batches(model, y.shape[1:])(x)
    return output, loss_fn(output, y)


def _names(model: Module) -> dict[Node, str]:
    return {parameter: path for path, parameter in model.named_parameters()}
