"""Running a model on data, whether it is made of Tensors or of Values."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd import Node, Value, hooks, no_grad
from autograd.ops import Array, Shape
from nn.attributes import is_parameter
from nn.data.samples import Samples, as_numbers, by_name, checked, columns_of
from nn.module import Module

Outputs = Any
"""What a model returns: a Tensor, an array of Values, or a tuple or a dict of those."""
LossFunction = Callable[[Outputs, Array], Any]

SAMPLES_AT_ONCE = 256


def predict(model: Module, x: ArrayLike) -> Outputs:
    """The model's outputs for all of `x`, as an array, computed in eval mode and with no graph.

    A model that returns a tuple or a dict gives one with an array for each part.
    """
    run, x = on_batches(model), as_numbers("x", by_name("x", x, model.trained_columns.get("x")))
    with mode(model, training=False), no_grad():
        # Copies, since a layer with inplace=True writes into its input.
        chunks = np.split(x, range(SAMPLES_AT_ONCE, len(x), SAMPLES_AT_ONCE))
        outputs = [run(chunk.copy()) for chunk in chunks]
        if not all(map(has_rows, outputs, map(len, chunks))):
            outputs = (
                outputs if len(outputs) == 1 else [run(x.copy())]
            )  # such parts cannot be joined
        return each_part(lambda part: np.array(as_array(part)), joined(outputs))


def require_model(model: object) -> None:
    if not isinstance(model, Module):
        raise TypeError(f"Expected a model, an nn.Module, and got a {type(model).__name__}.")


def is_scalar(model: Module) -> bool:
    require_model(model)
    return any(isinstance(x, Value) and is_parameter(x) for _, x in model.walk())


def on_batches(model: Module, target_shape: Shape = ()) -> Callable[[Array], Outputs]:
    """The model as a function of a batch. A model of Values is given the rows one by one."""
    if not is_scalar(model):
        return model

    def row_by_row(x: Array) -> Array:
        outputs = np.array([model(row) for row in x.tolist()], object)
        return outputs[:, None] if outputs.ndim == 1 and target_shape == (1,) else outputs

    return row_by_row


# A table's columns go by name.


def remember_columns(model: Module, x: ArrayLike, y: ArrayLike) -> None:
    """Note the order of the columns that the model is trained on, unless it knows them already."""
    for name, data in {"x": x, "y": y}.items():
        columns = columns_of(data)
        if Counter(columns) != Counter(model.trained_columns.get(name, ())):
            model.trained_columns = {**model.trained_columns, name: columns}


def samples_for(model: Module, x: ArrayLike, y: ArrayLike) -> Samples:
    """Checked arrays, with a table's columns in the order that the model was trained on."""
    require_model(model)
    return checked(
        by_name("x", x, model.trained_columns.get("x")),
        by_name("y", y, model.trained_columns.get("y")),
    )


# Training mode and eval mode.

_switching = threading.RLock()
_borrowers: Counter[int] = Counter()  # for each module, how many `mode` blocks it is in
_modes_before: dict[int, bool] = {}


@contextmanager
def mode(model: Module, training: bool) -> Iterator[None]:
    """train() or eval() for a while. Afterwards each layer is as it was.

    Several threads may be in eval mode with one model. The last to leave switches it back.
    """
    modules = model.modules()
    if training:
        before = [module.training for module in modules]
        start_training(model)
        try:
            yield
        finally:
            _switch_back(modules, before)
        return
    with _switching:
        for module in modules:
            _modes_before.setdefault(id(module), module.training)
            _borrowers[id(module)] += 1
    try:
        with _switching:
            model.train(False)
        yield
    finally:
        with _switching:
            _borrowers.subtract(map(id, modules))
            free = [module for module in modules if not _borrowers[id(module)]]
            before = [_modes_before.pop(id(module)) for module in free]
            for module in free:
                del _borrowers[id(module)]
            _switch_back(free, before, whole=len(free) == len(modules))


def start_training(model: Module) -> None:
    """train(), but a frozen layer that was put in eval() stays so, and keeps its statistics."""
    resting = [module for module in model.modules() if not module.training and _is_frozen(module)]
    model.train(True)
    for module in resting:
        module.train(False)


def _is_frozen(module: Module) -> bool:
    own = [x for _, x in module.walk() if is_parameter(x)]
    return bool(own) and not any(parameter.requires_grad for parameter in own)


def _switch_back(modules: Sequence[Module], before: Sequence[bool], whole: bool = True) -> None:
    # Parents come first, and go through train(), which a subclass may have given more to do.
    for module, was in zip(modules, before, strict=True):
        if whole and module.training != was:
            module.train(was)
        module.training = was


# A model's outputs.


def as_array(outputs: object) -> Array:
    """The numbers in a Tensor, a Value, or an array of Values."""
    if isinstance(outputs, Node):
        return np.asarray(hooks.read(outputs))
    array = np.asarray(outputs)
    if array.dtype.hasobject:
        return np.reshape([as_array(element) for element in array.flat], array.shape)
    return array


def each_part(function: Callable[..., object], *outputs: Outputs) -> Outputs:
    """`function` of the parts of some outputs that have the same form, in that form."""
    first = outputs[0]
    if isinstance(first, dict):
        return {key: each_part(function, *(each[key] for each in outputs)) for key in first}
    if isinstance(first, (tuple, list)):
        parts = [each_part(function, *column) for column in zip(*outputs, strict=True)]
        return getattr(first, "_make", type(first))(parts)
    return None if first is None else function(*outputs)


def has_rows(outputs: Outputs, count: int) -> bool:
    """Whether each part has one row for each of `count` samples."""
    shapes: list[Shape] = []
    each_part(lambda part: shapes.append(np.shape(part)), outputs)
    return all(shape[:1] == (count,) for shape in shapes)


def joined(outputs: Sequence[Outputs]) -> Outputs:
    """The outputs of several batches as those of one."""
    if len(outputs) == 1:
        return outputs[0]
    return each_part(lambda *parts: np.concatenate(parts), *outputs)
