"""The words at the top of the report."""

import itertools
import statistics

from nn.containers import Sequential
from nn.module import Module
from nn.optim import Optimizer
from nn.running import LossFunction


def summary(model: Module, loss_fn: LossFunction, optimizer: Optimizer) -> str:
    """Every layer, the loss and the optimizer."""
    loss_name = getattr(loss_fn, "__name__", type(loss_fn).__name__)
    return f"{' → '.join(_with_repeats_counted(_layers(model)))} · {loss_name} · {optimizer!r}"


def _layers(model: Module) -> list[str]:
    if not isinstance(model, Sequential):
        return [module.describe() for module in model.children() or [model]]
    return [
        name
        for layer in model
        for name in (_layers(layer) if isinstance(layer, Sequential) else [layer.describe()])
    ]


def _with_repeats_counted(names: list[str]) -> list[str]:
    """["a", "b", "a", "b", "c"] gives ["[a → b] × 2", "c"]."""
    parts = []
    while names:
        length, times = 1, 1
        for tried in range(1, 9):
            repeats = 1
            while names[repeats * tried : (repeats + 1) * tried] == names[:tried]:
                repeats += 1
            if repeats > 1 and tried * repeats > length * times:
                length, times = tried, repeats
        block = " → ".join(names[:length])
        parts.append(f"[{block}] × {times}" if times > 1 else block)
        names = names[length * times :]
    return parts


def note_on_jumps(losses: list[float]) -> str:
    """A note if the loss often leaps up. A wobble that is small beside the first losses is no leap."""
    if len(losses) < 4:
        return ""
    noise = 0.1 * min(abs(losses[0]), statistics.median(map(abs, losses[:5])))
    leaps = sum(
        after - before > max(0.15 * abs(before), noise)
        for before, after in itertools.pairwise(losses)
    )
    if leaps < max(2, len(losses) / 10):
        return ""
    return (
        f"The loss jumps about: it rose sharply in {leaps} of {len(losses)} epochs. "
        "The usual cause is a learning rate that is too large."
    )
