"""The training loop: shuffle, and for each batch go forward, go backward and update."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from autograd import Tensor, enable_grad
from autograd.ops import Array
from nn.module import Module
from nn.optim import Optimizer
from nn.optim.lr_scheduler import LRScheduler
from nn.running import LossFunction, Outputs, mode, on_batches
from nn.training.batching import Batching
from nn.training.checks import require_matching_optimizer, require_sound_options
from nn.training.compiling import Compiled
from nn.training.going_back import SafetyNet
from nn.training.history import History, with_progress
from nn.training.scoring import Scorer
from nn.training.shortcut import Shortcut
from nn.training.stopping import Callback, Stopping


def fit(
    model: Module,
    loss_fn: LossFunction,
    optimizer: Optimizer,
    x: ArrayLike,
    y: ArrayLike,
    epochs: int = 10,
    batch_size: int | None = 32,
    *,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    shuffle: bool = True,
    scheduler: LRScheduler | None = None,
    patience: int | None = None,
    callbacks: Iterable[Callback] = (),
    progress: bool = True,
    jit: bool | str | None = None,
) -> History:
    """Train `model`, and return the History. `batch_size=None` takes all the samples at once.

    With `patience`, training stops after that many epochs without a lower validation loss, and the
    model goes back to its best epoch. Ctrl-C stops it too, and still returns the History.

    A long run of built-in layers goes through `ag.jit`. `jit` overrules that: False, True, or the
    name of a back end.
    """
    require_sound_options(epochs, batch_size, validation, patience)
    require_matching_optimizer(model, loss_fn, optimizer)
    data = Batching(model, x, y, validation, batch_size, shuffle)
    forward = on_batches(model, data.y.shape[1:])

    def step(x: Array, y: Array) -> tuple[Tensor, Outputs]:
        optimizer.zero_grad()
        output = forward(x)
        loss = loss_fn(output, y)
        loss.backward()
        optimizer.step()
        return loss, output

    history = History()
    scores = Scorer(model, loss_fn, data.x, data.y)
    held_out = Scorer(model, loss_fn, *data.validation) if data.validation else None
    safety = SafetyNet(model, loss_fn, optimizer, (data.x, data.y), history)
    stopping, quick_step = Stopping(safety, patience, callbacks), Compiled(step, safety, jit)
    shortcut = Shortcut(quick_step, scores)  # with numba, it takes many steps at once

    with (
        safety.catching_ctrl_c(),
        mode(model, training=True),
        enable_grad(),
        np.errstate(all="ignore"),
        shortcut.borrowed,
    ):
        for _ in with_progress(epochs, history) if progress else range(epochs):
            for rows in shortcut.batches_left(data.stretches()):
                loss, output = quick_step(*data.take(rows))
                safety.after_step(rows, loss.item())
                scores.add(rows, loss.item(), output)
            safety.after_epoch()
            history.add(scores.finish(), held_out.evaluate(data.size) if held_out else None)
            if scheduler is not None:
                scheduler.step()
            if stopping.after_epoch():
                break
        stopping.go_back_to_the_best()
    return history
