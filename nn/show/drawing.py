"""Draw the backward pass of a model, by its ops, its neurons, its layers, its steps or its windows."""

import numpy as np
from numpy.typing import ArrayLike

import autograd as ag
from autograd.show import NumberFormat, Options, Picture
from autograd.show.options import require_depth
from nn.inspection import batch_for, graph_of, inspect
from nn.layers.dense import Linear
from nn.module import Call, Module
from nn.neurons import Neuron
from nn.running import LossFunction, as_array, is_scalar, samples_for
from nn.show.cards.layers import fit_cards
from nn.show.cards.sample import SamplePass
from nn.show.cards.view import NeuronView
from nn.show.layer_view import layer_scene, what_to_show
from nn.show.time_view import time_scene
from nn.show.units import units_of
from nn.show.window_view import WindowStory, find_sliding
from nn.through_time import find_chains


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
    show: str | None = None,
    layer: Module | str | int | None = None,
    depth: int | None = None,
    direction: str | None = None,
    legend: bool = True,
    forward_only: bool = False,
) -> Picture:
    """Draw the backward pass on a batch, or on one sample. Nothing in the model changes.

    `view` is "ops", "neurons", "layers", "time" or "windows". By default it is time for a recurrent
    model, neurons while they are legible, and else layers. Neurons, maps, windows and attention are
    those of `sample`, and the player ends with an update at the rate `lr`. The layers `show` "maps",
    "histograms" or only "norms"; by default maps for images. `layer` is the one whose windows or
    steps to draw. `depth`, `direction`, `legend` and `forward_only` are as in `ag.draw`.
    """
    if view not in (None, "ops", "neurons", "layers", "time", "windows"):
        raise ValueError(f"view is 'ops', 'neurons', 'layers', 'time' or 'windows', not {view!r}.")
    x, y = batch_for(model, *_as_batch(model, x, y))
    _require_sample(sample, len(y))
    require_depth(depth)
    options = Options(direction, legend, forward_only)
    if show is not None and view not in (None, "layers"):
        raise ValueError(
            f'show={show!r} is for the layers view. Leave it out, or use view="layers".'
        )
    if layer is not None and view not in ("windows", "time"):
        raise ValueError(
            "layer= is for the windows view and the time view. Leave it out, or use "
            'view="windows" or view="time".'
        )
    pen, sample = NumberFormat(digits, blanks), sample % len(y)
    if view == "windows":
        run = inspect(model, loss_fn, x, y, to_pixels=not is_scalar(model))
        about = (
            f"sample {sample} of {len(x):,}, and its share of each gradient" if len(x) > 1 else ""
        )
        return Picture(WindowStory(find_sliding(run, layer, sample), pen, options, about).scene)
    if view == "ops":
        log: list[Call] = []
        with graph_of(model, loss_fn, x, y, log) as (loss, names):
            return ag.draw(
                loss,
                blanks=blanks,
                digits=digits,
                depth=depth,
                direction=direction,
                legend=legend,
                forward_only=forward_only,
                names=names,
                calls=log,
            )
    shown = what_to_show(model, x, show)
    has_maps = shown == "maps" and view not in ("neurons", "time")
    run = inspect(model, loss_fn, x, y, to_pixels=has_maps)
    is_left_to_us = view is None and show is None and depth is None and direction != "down"
    if view == "time" or is_left_to_us:
        chains = find_chains(model, run.calls, run.sweeps, run.trace)
        if view or any(chain.goes_along(x) for chain in chains):
            return Picture(time_scene(run, chains, layer, sample, pen, options))
    layers = [] if view == "layers" or show or has_maps else run.dense_layers()
    if view == "neurons" and not fit_cards(layers):
        raise ValueError(
            "The neuron view is for a plain stack of dense layers and activations, and this model "
            'is something else. Use view="layers".'
        )
    few = len(layers) <= 3 or sum(layer.width for layer in layers) <= 6
    legible = few and all(max(layer.w.shape) <= 6 for layer in layers)
    if (view or legible) and fit_cards(layers):
        return Picture(NeuronView(run, layers, sample, pen, float(lr), options).scene)
    return Picture(layer_scene(run, pen, float(lr), options, shown, sample, depth))


def _as_batch(model: Module, x: ArrayLike, y: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
    """One sample, as in x[0] and y[0], becomes a batch of one."""
    modules = model.modules() if isinstance(model, Module) else []
    first = next((m for m in modules if not m.children() and m.parameters()), None)
    if isinstance(first, Linear | Neuron):
        width = first.weight.shape[1] if isinstance(first, Linear) else len(first.w)
        if width > 1 and np.shape(x) == (width,):
            return as_array(x)[None], as_array(y)[None]
    return x, y


@np.errstate(all="ignore")
def card_numbers(
    model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike, sample: int = 0
) -> dict[str, float]:
    """Each number that the neuron cards work out for one sample, by its name.

    A neuron's name gives its δ, and a weight's, such as "h1.w2" or "h1.b", its gradient. There are
    also "h1.z", "h1.a", "h1.slope", "h1.sum", "class0.p", "o1->h1", "L->o1" and "L".
    """
    return sample_pass(model, loss_fn, x, y, sample).numbers()


def sample_pass(
    model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike, sample: int
) -> SamplePass:
    """What the neuron cards are made from."""
    x, y = samples_for(model, *_as_batch(model, x, y))
    _require_sample(sample, len(x))
    run = inspect(model, loss_fn, x, y)
    if not fit_cards(layers := run.dense_layers()):
        raise ValueError(
            "Only a plain stack of dense layers and activations has neuron cards, and this model "
            "is something else. For its gradients, call backward() and read each parameter's .grad."
        )
    return SamplePass(run, layers, sample % len(x))


def _require_sample(sample: int, count: int) -> None:
    if sample not in range(-count, count):
        raise ValueError(f"There is no sample {sample!r} in a batch of {count}.")


def layer_deltas(
    model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike
) -> dict[str, float]:
    """‖δ‖ on this batch for each layer with parameters, from the first to the last."""
    return units_of(inspect(model, loss_fn, x, y)).deltas()
