"""The loss for each sample, and the accuracy: of an epoch's batches, or of a whole data set."""

import math
from contextlib import nullcontext
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

import autograd as ag
from autograd import Node, Tensor, hooks, no_grad
from autograd.ops import Array, Shape
from nn.data.samples import batch_rows
from nn.inspection import undisturbed
from nn.module import Module
from nn.randomness import own_generator
from nn.running import (
    SAMPLES_AT_ONCE,
    LossFunction,
    Outputs,
    as_array,
    each_part,
    has_rows,
    joined,
    mode,
    on_batches,
    samples_for,
)
from nn.training.accuracy import Reading, reading_of
from nn.training.history import Score


def evaluate(model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike) -> Score:
    """The loss for each sample, and the accuracy, on all of `x`, in eval mode."""
    return Scorer(model, loss_fn, *samples_for(model, x, y)).evaluate()


def trial(loss_fn: LossFunction, outputs: object, y: Array) -> float:
    """The loss on a made-up batch, or NaN if it refuses that. It leaves no mark."""
    is_built_in = type(loss_fn).__module__ == "nn.losses" and not vars(loss_fn).get("_hooks")
    with nullcontext() if is_built_in else ag.undone(loss_fn):
        try:
            with no_grad(), own_generator(0), np.errstate(all="ignore"):
                return _number(loss_fn(outputs, y))
        except Exception:  # it is the user's own code, on numbers that it did not ask for
            return math.nan


def reading_for(loss_fn: LossFunction, output_shape: Shape, y: Array) -> Reading | None:
    """How this loss reads outputs as classes, if it does."""
    return reading_of(lambda outputs, y: trial(loss_fn, outputs, y), output_shape, y)


class Scorer:
    """Adds up the batches of one data set."""

    def __init__(self, model: Module, loss_fn: LossFunction, x: Array, y: Array) -> None:
        self.model, self.loss_fn, self.x, self.y = model, loss_fn, x, y
        self.run = on_batches(model, y.shape[1:])
        self.growth: float | None = None
        """The loss of a batch taken twice, over that of the batch: 1 for a mean, and 2 for a sum."""
        self.is_summed = False
        self._reading: Reading | None = None
        self._has_started = False
        self._restart()

    def _restart(self) -> None:
        self._total, self._samples, self._right, self._marked = 0.0, 0, 0, 0

    def add(self, rows: Array, loss: float, outputs: Outputs) -> None:
        """Count one batch."""
        if not self._has_started and isinstance(outputs, (Node, np.ndarray)):
            self._reading = reading_for(self.loss_fn, as_array(outputs).shape, self.y)
        self._has_started = True
        if self.growth is None and loss != 0:
            self._measure_growth(rows, outputs)
        self._total += loss if self.is_summed else loss * len(rows)
        self._samples += len(rows)
        if self._reading:
            marks = self._reading.marks(as_array(outputs), self.y.take(rows, 0))
            self._right += int(np.count_nonzero(marks))
            self._marked += marks.size

    def add_many(self, batches: Array, losses: Array, outputs: Array) -> None:
        """Count batches of one size. Each argument has them along its first axis."""
        done = 0
        while done < len(batches) and self.growth is None:
            self.add(batches[done], float(losses[done]), Tensor(outputs[done]))
            done += 1
        if done < len(batches):
            loss = losses[done:].sum(dtype=float) / (1 if self.is_summed else len(batches) - done)
            self.add(
                batches[done:].ravel(), float(loss), outputs[done:].reshape(-1, *outputs.shape[2:])
            )

    def finish(self) -> Score:
        """The score of the batches since the last call."""
        accuracy = self._right / self._marked if self._marked else None
        score = Score(self._total / self._samples, accuracy)
        self._restart()
        return score

    def evaluate(self, batch_size: int | None = None) -> Score:
        """Score all the samples in eval mode.

        A loss that is neither a mean nor a sum depends on the size of its batch. It is taken over
        batches of `batch_size`, so that it can be compared with the training loss.
        """
        rows = np.arange(len(self.x))
        with mode(self.model, training=False), no_grad():
            chunks = batch_rows(len(rows), _rows_at_once(self.x), shuffle=False)
            first = self.run(self.x[chunks[0]])
            if self._stands_alone(first, len(chunks[0])):
                outputs = joined([first, *(self.run(self.x[some]) for some in chunks[1:])])
                self.add(rows, _number(self.loss_fn(outputs, self.y)), outputs)
                whole = self.finish()
                if batch_size is None or round(self.growth or 1, 3) in (1, 2):
                    return whole
            for some in batch_rows(len(rows), batch_size or SAMPLES_AT_ONCE, shuffle=False):
                outputs = self.run(self.x[some])
                self.add(some, _number(self.loss_fn(outputs, self.y[some])), outputs)
        return self.finish()

    @cached_property
    def _keeps_results(self) -> bool:
        nodes = (x for _, x in self.model.walk() if isinstance(x, Node))
        return any(hooks.is_computed(x) or type(x) is Tensor for x in nodes)

    def _stands_alone(self, outputs: Outputs, count: int) -> bool:
        """Whether the outputs, row by row, are all that the loss can see of a forward pass."""
        return has_rows(outputs, count) and not self._keeps_results

    def _measure_growth(self, rows: Array, outputs: Outputs) -> None:
        """Take a batch once, twice and three times over. A sum grows by equal steps."""
        stands_alone = self._stands_alone(outputs, len(rows))

        def loss_of(picks: Array) -> float:
            if stands_alone:
                with no_grad():
                    repeated = each_part(lambda part: part[picks], outputs)
                return trial(self.loss_fn, repeated, self.y[rows[picks]])
            with undisturbed(self.model), mode(self.model, training=False), no_grad():
                return trial(self.loss_fn, self.run(self.x[rows[picks]]), self.y[rows[picks]])

        few = np.arange(min(len(rows), 16))
        picks = few if abs(loss_of(few)) > 0 else np.arange(len(rows))
        once, twice, thrice = (loss_of(np.tile(picks, times)) for times in (1, 2, 3))
        self.growth = twice / once if abs(once) > 0 and math.isfinite(twice) else 1.0
        steady = math.isclose(thrice - twice, twice - once, rel_tol=0.02)
        self.is_summed = steady and abs(self.growth - 1) > 1e-3


def _rows_at_once(x: Array) -> int:
    """A plain table takes little memory, and few large chunks of it are quicker than many small."""
    is_a_table = x.ndim == 2 and x.dtype.kind == "f"
    return 8 * SAMPLES_AT_ONCE if is_a_table else SAMPLES_AT_ONCE


def _number(loss: object) -> float:
    return float(np.mean(as_array(loss)))
