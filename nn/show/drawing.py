"""Draw the backward pass of a model, at one of three zoom levels."""

import numpy as np
from numpy.typing import ArrayLike

import autograd as ag
from autograd.show import NumberFormat, Picture
from nn.inspection import graph_of, inspect
from nn.layers.dense import Linear
from nn.module import Call, Module
from nn.neurons import Neuron
from nn.running import LossFunction, as_array, samples_for
from nn.show.layer_view import LayerView
from nn.show.neuron_view import NeuronView
from nn.show.units import Units


@np.errstate(all="ignore")
def draw(
    model: Module,
    loss_fn: LossFunction,
    x: ArrayLike,
    y: ArrayLike,
    view: str | None = None,
    *,
    sample: int = 0,
    lr: float = 0.1,
    blanks: bool = False,
    digits: int = 3,
) -> Picture:
    """Draw the backward pass on a batch, or on one sample. Nothing in the model changes.

    `view` is "ops", "neurons" or "layers". By default it is neurons while they are legible, and
    else layers. The neurons show `sample`, and the player ends with an update at the rate `lr`.
    """
    if view not in (None, "ops", "neurons", "layers"):
        raise ValueError(f"view is 'ops', 'neurons' or 'layers', not {view!r}.")
    x, y = samples_for(model, *_as_batch(model, x, y))
    if sample not in range(-len(x), len(x)):
        raise ValueError(f"There is no sample {sample!r} in a batch of {len(x)}.")
    if view == "ops":
        log: list[Call] = []
        with graph_of(model, loss_fn, x, y, log) as (loss, names):
            return ag.draw(loss, blanks=blanks, digits=digits, names=names, calls=log)
    pen, run = NumberFormat(digits, blanks), inspect(model, loss_fn, x, y)
    layers = [] if view == "layers" else run.dense_layers()
    if view == "neurons" and not layers:
        raise ValueError(
            "The neuron view is for a plain stack of dense layers and activations, and this model "
            'is something else. Use view="layers".'
        )
    legible = len(layers) <= 3 and all(max(layer.w.shape) <= 6 for layer in layers)
    if layers and (view or legible):
        return Picture(NeuronView(run, layers, sample % len(x), pen, float(lr)).scene)
    return Picture(LayerView(run, pen, float(lr)).scene)


def _as_batch(model: Module, x: ArrayLike, y: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
    """One sample, as in x[0] and y[0], becomes a batch of one."""
    modules = model.modules() if isinstance(model, Module) else []
    first = next((m for m in modules if not m.children() and m.parameters()), None)
    if isinstance(first, Linear | Neuron):
        width = first.weight.shape[1] if isinstance(first, Linear) else len(first.w)
        if width > 1 and np.shape(x) == (width,):
            return as_array(x)[None], as_array(y)[None]
    return x, y


def layer_deltas(
    model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike
) -> dict[str, float]:
    """‖δ‖ on this batch for each layer with parameters, from the first to the last."""
    return Units(inspect(model, loss_fn, x, y)).deltas()
