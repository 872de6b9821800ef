"""The words at the top of the report."""

import itertools
import math

from autograd.inspection.repeats import repeat_at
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
        length, times = repeat_at(names, 0, fewest=2)
        block = " → ".join(names[:length])
        parts.append(f"[{block}] × {times}" if times > 1 else block)
        names = names[length * times :]
    return parts


def note_on_the_loss(losses: list[float], start: float, end: float) -> str:
    """A note if the loss of each epoch often leaps up, or if training made the model far worse."""
    cause = "The usual cause is a learning rate that is too large."
    if (leaps := _leaps(losses)) >= max(2, len(losses) / 10):
        return f"The loss jumps about: it rose sharply in {leaps} of {len(losses)} epochs. {cause}"
    if 0 < 3 * start < end < math.inf:
        return f"The training loss rose from {start:.3g} to {end:.3g}. {cause}"
    return ""


def _leaps(losses: list[float]) -> int:
    """A wobble that is small beside the first losses is no leap."""
    noise = 0.1 * min(map(abs, losses[:3]), default=0)
    rises = [(after - before, abs(before)) for before, after in itertools.pairwise(losses)]
    return sum(rise > max(0.15 * level, noise) for rise, level in rises)
