"""Running a model on a batch, whether it is made of Tensors or of Values, and scoring the answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import Node, Value, hooks, no_grad
from nn.data.samples import as_numbers, checked
from nn.module import Module

LossFunction = Callable[[Any, Any], Any]
Marker = Callable[[Any, Any], Any]
"""Says of each output whether it is right, given the targets."""

_SAMPLES_AT_ONCE = 256


class Score(NamedTuple):
    loss: float
    accuracy: float | None
    """The share of right answers. It is None unless the targets are classes."""


def require_model(model: object) -> None:
    if not isinstance(model, Module):
        raise TypeError(f"Expected a model, an nn.Module, and got a {type(model).__name__}.")


def is_scalar(model: Module) -> bool:
    require_model(model)
    return any(isinstance(parameter, Value) for parameter in model.parameters())


def on_batches(model: Module, target_shape: tuple[int, ...] = ()) -> Callable[[Any], Any]:
    """The model as a function of a batch. A model of Values is given the rows one by one."""
    if not is_scalar(model):
        return model

    def row_by_row(x: Any) -> Any:
        outputs = np.array([model(row) for row in x.tolist()], object)
        return outputs[:, None] if outputs.ndim == 1 and target_shape == (1,) else outputs

    return row_by_row


@contextmanager
def mode(model: Module, training: bool) -> Iterator[None]:
    """train() or eval() for a while. Afterwards each layer is as it was."""
    before = [(module, module.training) for module in model.modules()]
    model.train(training)
    for module, was in before:  # a frozen layer that was put in eval() keeps its statistics
        if not was and (own := module.parameters()) and not any(p.requires_grad for p in own):
            module.eval()
    try:
        yield
    finally:
        for module, was in before:
            module.training = was


def as_array(outputs: Any) -> NDArray[Any]:
    """The numbers in a Tensor, a Value, or an array of Values."""
    if isinstance(outputs, Node):
        return np.asarray(hooks.read(outputs))
    array = np.asarray(outputs)
    if array.dtype.hasobject:
        return np.reshape([as_array(element) for element in array.flat], array.shape)
    return array


def predict(model: Module, x: Any) -> NDArray[Any]:
    """The model's outputs for all of `x`, as an array, computed in eval mode and with no graph."""
    return np.array(as_array(_outputs(model, as_numbers("x", x), ())))


def evaluate(model: Module, loss_fn: LossFunction, x: Any, y: Any) -> Score:
    """The loss and the accuracy on all of `x`, in eval mode."""
    x, y = checked(x, y)
    outputs = _outputs(model, x, y.shape[1:])
    with no_grad():
        loss = float(np.mean(as_array(loss_fn(outputs, y)))) / (len(x) if is_summed(loss_fn) else 1)
    mark = marker(loss_fn, outputs.shape, y)
    return Score(loss, float(np.mean(mark(as_array(outputs), y))) if mark else None)


def _outputs(model: Module, x: Any, target_shape: tuple[int, ...]) -> Any:
    run, starts = on_batches(model, target_shape), range(0, len(x), _SAMPLES_AT_ONCE)
    with mode(model, training=False), no_grad():
        # Copies, since a layer with inplace=True writes into its input.
        return np.concatenate([run(x[i : i + _SAMPLES_AT_ONCE].copy()) for i in starts])


def marker(loss_fn: LossFunction, output_shape: tuple[int, ...], y: Any) -> Marker | None:
    """How to tell right from wrong, if the targets are labels, one-hot rows, or yes and no."""
    if len(output_shape) > y.ndim:
        labels = output_shape[1] > 1 and output_shape[2:] == y.shape[1:]
        return (lambda outputs, y: outputs.argmax(1) == y) if labels else None
    if output_shape[1:] != y.shape[1:]:
        return None
    if np.all((y == 0) | (y == 1)):
        if y.ndim == 2 and y.shape[1] > 1 and np.all(y.sum(1) == 1):
            return lambda outputs, y: outputs.argmax(1) == y.argmax(1)
        return lambda outputs, y: (outputs > threshold(loss_fn)) == (y == 1)
    return (lambda outputs, y: (outputs > 0) == (y == 1)) if np.all(np.abs(y) == 1) else None


def is_summed(loss_fn: LossFunction) -> bool:
    """Such a loss is reported for each sample, or it would depend on how many there are."""
    return getattr(loss_fn, "reduction", None) == "sum"


def threshold(loss_fn: LossFunction) -> float:
    """Above this, a single output means yes: 0 for a raw score, and ½ for a probability."""
    return float(getattr(loss_fn, "threshold", 0.5))
