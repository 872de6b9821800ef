"""The training loop: shuffle, and for each batch go forward, go backward and update."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd import enable_grad
from autograd.show import Findings
from nn import interrupts, state
from nn.acceleration import Step, accelerated
from nn.arguments import counts
from nn.data.samples import Samples, batch_rows, checked
from nn.inspection import diagnose
from nn.layers.regularisers import BatchNorm
from nn.module import Module
from nn.optim import Optimizer
from nn.optim.lr_scheduler import LRScheduler
from nn.running import LossFunction, Marker, as_array, evaluate, is_summed, marker, mode, on_batches


@dataclass(repr=False)
class History:
    """One number for each epoch. The accuracies stay empty unless the targets are classes."""

    loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_accuracy: list[float] = field(default_factory=list)
    stopped: str | None = None
    """Why training ended before its last epoch: "patience", "callback" or "interrupt"."""

    @property
    def epochs(self) -> int:
        return len(self.loss)

    def curves(self) -> dict[str, list[float]]:
        return {name: xs for name, xs in vars(self).items() if isinstance(xs, list) and xs}

    def summary(self) -> str:
        latest = ((name, xs[-1]) for name, xs in self.curves().items())
        return ", ".join(
            f"{name} {x:.2%}" if "accuracy" in name else f"{name} {x:.4g}" for name, x in latest
        )

    def __repr__(self) -> str:
        stopped = f"stopped by {self.stopped}" if self.stopped else ""
        return f"History({', '.join(filter(None, [f'{self.epochs} epochs', self.summary(), stopped]))})"


class Diverged(FloatingPointError):
    """Training met NaN or inf. The model holds the last weights that gave a finite loss."""

    findings: Findings
    history: History


Callback = Callable[[Module, History], object]
"""Is called after each epoch. If it returns True, training stops."""


def fit(
    model: Module,
    loss_fn: LossFunction,
    optimizer: Optimizer,
    x: Any,
    y: Any,
    epochs: int = 10,
    batch_size: int | None = 32,
    *,
    validation: tuple[Any, Any] | None = None,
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
    counts(0, epochs=epochs)
    counts(
        **{
            k: n
            for k, n in {"patience": patience, "batch_size": batch_size}.items()
            if n is not None
        }
    )
    if validation is not None and len(validation) != 2:
        raise ValueError("validation is a pair, (x, y). nn.data.split sets one aside.")
    if patience and validation is None:
        raise ValueError("patience watches the validation loss. Give validation=(x, y) too.")
    held_out = validation and checked(*validation)
    # Row by row in memory, or taking a batch would copy all of a DataFrame's array each time.
    x, y = map(np.ascontiguousarray, checked(x, y))
    trainer = _Trainer(model, loss_fn, optimizer, (x, y))
    steps = epochs * math.ceil(len(x) / (batch_size or len(x)))
    trainer.step = accelerated(trainer.step, (model, loss_fn, optimizer), steps, jit)
    history, best, callbacks = trainer.history, trainer.safe, list(callbacks)
    bar = _bar(epochs, progress)
    try:
        with mode(model, training=True), enable_grad(), np.errstate(all="ignore"):
            while history.epochs < epochs and not history.stopped:
                loss, accuracy = trainer.epoch(batch_size, shuffle)
                scores = (
                    loss,
                    accuracy,
                    *(evaluate(model, loss_fn, *held_out) if held_out else ()),
                )
                for name, score in zip(vars(history), scores, strict=False):
                    getattr(history, name).extend([] if score is None else [score])
                if scheduler is not None:
                    scheduler.step()
                if patience:
                    waited = history.epochs - 1 - history.val_loss.index(min(history.val_loss))
                    best = best if waited else trainer.safe
                    history.stopped = "patience" if waited >= patience else None
                if True in [_says_stop(callback(model, history)) for callback in callbacks]:
                    history.stopped = "callback"
                trainer.safe = state.snapshot(trainer.nodes)  # a callback may have edited them
                bar(history)
    except KeyboardInterrupt as interrupt:
        state.assign(trainer.safe)  # it may have come halfway through an update
        interrupts.pass_on(interrupt)
        history.stopped = "interrupt"
    finally:
        bar(None)
        optimizer.zero_grad()
    if patience and history.stopped != "interrupt":
        state.assign(best)
    return history


class _Trainer:
    def __init__(
        self, model: Module, loss_fn: LossFunction, optimizer: Optimizer, data: Samples
    ) -> None:
        run = on_batches(model, data[1].shape[1:])
        if not isinstance(optimizer, Optimizer) or isinstance(loss_fn, type):
            raise TypeError(
                "Call fit(model, loss_fn, optimizer, x, y), with a loss such as nn.MSELoss()."
            )
        held, own = set(optimizer.parameters()), set(model.parameters())
        strays = held - own - set(loss_fn.parameters() if isinstance(loss_fn, Module) else ())
        replaced = strays and any(parameter.requires_grad for parameter in own - held)
        if replaced or not any(parameter.requires_grad for parameter in held & own):
            raise ValueError(
                "The optimizer holds no parameter of this model that can learn, or lacks a "
                "new layer's. Make it from model.parameters(), after replacing any layers, and "
                "leave some of them unfrozen."
            )
        self.model, self.loss_fn, self.optimizer, self.data = model, loss_fn, optimizer, data
        self.nodes = [*optimizer.parameters(), *model.buffers(), *optimizer.memory_nodes().values()]
        self.safe = state.snapshot(self.nodes)
        self.last_good: tuple[state.Snapshot, Any] | None = None  # the step before, and its batch
        self.needs_pairs = any(isinstance(module, BatchNorm) for module in model.modules())
        self.markers: list[Marker | None] = []
        self.history = History()

        def step(x: Any, y: Any) -> tuple[Any, Any]:
            optimizer.zero_grad()
            output = run(x)
            loss = loss_fn(output, y)
            loss.backward()
            optimizer.step()
            return loss, output

        self.step: Step = step

    def epoch(self, batch_size: int | None, shuffle: bool) -> tuple[float, float | None]:
        x, y = self.data
        size = len(x) if batch_size is None else batch_size
        batches = batch_rows(len(x), size, shuffle and size != len(x))
        if self.needs_pairs and len(batches[-1]) == 1:  # one sample has no variance
            batches[-2:] = [np.concatenate(batches[-2:])]
        total, right, summed = 0.0, 0.0, is_summed(self.loss_fn)
        for rows in batches:
            interrupts.check()
            targets = y.take(rows, 0)
            node, output = self.step(x.take(rows, 0), targets)
            if not math.isfinite(loss := node.item()):
                raise self.diverged(rows)
            self.last_good, self.safe = (self.safe, rows), state.snapshot(self.nodes)
            total += loss * (1 if summed else len(rows))
            self.markers = self.markers or [marker(self.loss_fn, np.shape(output), y)]
            if mark := self.markers[0]:
                marks = mark(as_array(output), targets)
                right += np.count_nonzero(marks) * len(rows) / marks.size
        if not _finite(self.safe):
            raise self.diverged(batches[-1])
        return total / len(x), float(right / len(x)) if self.markers[0] else None

    def diverged(self, rows: Any) -> Diverged:
        """Find the step that made the first NaN or inf, and go back to before it."""
        good = self.last_good or (self.safe, rows)
        weights, rows = (self.safe, rows) if _finite(self.safe) else good
        state.assign(weights)
        findings = diagnose(self.model, self.loss_fn, *(part[rows] for part in self.data))
        state.assign(good[0])
        why = findings or "An update overflowed. Lower the learning rate."
        error = Diverged(
            f"Training met NaN or inf in epoch {self.history.epochs + 1}. The model holds the last "
            f"weights that gave a finite loss.\n\n{why}"
        )
        error.findings, error.history = findings, self.history
        return error


def _finite(numbers: state.Snapshot) -> bool:
    return all(math.isfinite(x) if type(x) is float else np.isfinite(x).all() for _, x in numbers)


def _says_stop(answer: object) -> bool:
    return isinstance(answer, bool | np.bool_) and bool(answer)


def _bar(epochs: int, shown: bool) -> Callable[[History | None], None]:
    """A progress bar that appears once training has taken half a second. None closes it."""
    if not shown:
        return lambda history: None
    from tqdm import tqdm

    bar = tqdm(total=epochs, unit="epoch", delay=0.5)

    def update(history: History | None) -> None:
        if history is None:
            return bar.close()
        bar.set_postfix_str(history.summary(), refresh=False)
        bar.update()
        return None

    return update
