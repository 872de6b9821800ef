"""Mistakes in a call of `fit`, named before any training is done."""

from collections.abc import Collection, Sized

from autograd import Node
from nn.arguments import counts
from nn.module import Module
from nn.optim import Optimizer
from nn.running import LossFunction, require_model


def require_sound_options(
    epochs: int, batch_size: int | None, validation: Sized | None, patience: int | None
) -> None:
    counts(0, epochs=epochs)
    if batch_size is not None:
        counts(batch_size=batch_size)
    if validation is not None and len(validation) != 2:
        raise ValueError("validation is a pair, (x, y). nn.data.split sets one aside.")
    if patience is not None:
        counts(patience=patience)
        if validation is None:
            raise ValueError("patience watches the validation loss. Give validation=(x, y) too.")


def require_matching_optimizer(
    model: Module, loss_fn: LossFunction, optimizer: Optimizer, new: Collection[Node] = ()
) -> None:
    """`new` are parameters that the model has gained during the run."""
    require_model(model)
    if not isinstance(optimizer, Optimizer) or isinstance(loss_fn, type):
        raise TypeError(
            "Call fit(model, loss_fn, optimizer, x, y), with a loss such as nn.MSELoss()."
        )
    held, own = set(optimizer.parameters()), set(model.parameters())
    if any(parameter.requires_grad and parameter not in held for parameter in new):
        raise ValueError(
            "A callback gave the model a new layer, which the optimizer does not hold, so it would "
            'never learn. Call optimizer.add_param_group({"params": layer.parameters()}) too.'
        )
    strays = held - own - set(loss_fn.parameters() if isinstance(loss_fn, Module) else ())
    replaced = strays and not new and any(parameter.requires_grad for parameter in own - held)
    if replaced or not any(parameter.requires_grad for parameter in held & own):
        raise ValueError(
            "The optimizer holds no parameter of this model that can learn, or lacks a "
            "new layer's. Make it from model.parameters(), after replacing any layers, and "
            "leave some of them unfrozen."
        )
