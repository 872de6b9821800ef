"""Keeping the last good weights, to go back to after a NaN or a Ctrl-C."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from autograd import Node
from autograd.diagnosis.mistakes import is_finite
from autograd.ops import Array
from autograd.show import Findings
from nn import interrupts, state
from nn.data.samples import Samples
from nn.diagnosis import diagnose
from nn.module import Buffer, Module
from nn.optim import Optimizer
from nn.running import LossFunction
from nn.training.history import History


class Diverged(FloatingPointError):
    """Training met NaN or inf. The model holds the last weights that gave a finite loss."""

    findings: Findings
    history: History


class Moment(NamedTuple):
    """A model's numbers at one time. It copies nothing: updates rebind, and never overwrite."""

    numbers: state.Snapshot
    buffers: list[tuple[Module, str, Buffer]]

    def is_finite(self) -> bool:
        """A buffer does not count: it may be a mask of −inf."""
        return all(is_finite(x) for node, x in self.numbers if not isinstance(node, Buffer))

    def restore(self) -> None:
        state.assign(self.numbers)
        for module, name, buffer in self.buffers:
            setattr(module, name, buffer)


class Keeper:
    """Takes a Moment of a model, quickly enough for every step."""

    def __init__(self, model: Module, others: Iterable[Node] = ()) -> None:
        self._nodes = list(dict.fromkeys([*model.parameters(), *model.buffers(), *others]))
        # An assignment in forward puts a new Buffer in the place of the old one.
        self._places = [
            (module, name)
            for module in model.modules()
            for name, value in vars(module).items()
            if isinstance(value, Buffer)
        ]

    def now(self) -> Moment:
        buffers = [(module, name, vars(module)[name]) for module, name in self._places]
        held = [buffer for _, _, buffer in buffers if buffer is not None]
        return Moment(state.snapshot(self._nodes + held), buffers)


class SafetyNet:
    """Knows the last whole step of a run, and the one before it."""

    def __init__(
        self,
        model: Module,
        loss_fn: LossFunction,
        optimizer: Optimizer,
        data: Samples,
        history: History,
    ) -> None:
        self.model, self.loss_fn, self.optimizer = model, loss_fn, optimizer
        self.data, self.history = data, history
        self.look_again()
        self._before: tuple[Callable[[], Moment], Array] | None = None
        """The last step: from where, and its batch."""

    def look_again(self) -> None:
        """Start from the model as it is now. A callback may have edited it."""
        optimized = [*self.optimizer.parameters(), *self.optimizer.memory_nodes().values()]
        self.keeper = Keeper(self.model, optimized)
        self.latest = self.keeper.now()

    def after_step(self, rows: Array, loss: float) -> None:
        if not math.isfinite(loss):
            raise self._diverged(rows)
        start = self.latest
        self.after_steps(lambda: start, rows)

    def after_steps(self, before_the_last: Callable[[], Moment], last_rows: Array) -> None:
        """Their losses were finite."""
        self._before, self.latest = (before_the_last, last_rows), self.keeper.now()
        interrupts.check()

    def after_epoch(self) -> None:
        """The last update may have overflowed, and no loss has shown it yet."""
        if self._before and not self.latest.is_finite():
            raise self._diverged(self._before[1])

    def _diverged(self, rows: Array) -> Diverged:
        """Find the step that made the first NaN or inf, and go back to before it."""
        good = (self._before[0](), self._before[1]) if self._before else (self.latest, rows)
        moment, rows = (self.latest, rows) if self.latest.is_finite() else good
        moment.restore()
        findings = diagnose(self.model, self.loss_fn, *(part[rows] for part in self.data))
        good[0].restore()
        why = findings or "An update overflowed. Lower the learning rate."
        error = Diverged(
            f"Training met NaN or inf in epoch {self.history.epochs + 1}. The model holds the last "
            f"weights that gave a finite loss.\n\n{why}"
        )
        error.findings, error.history = findings, self.history
        return error

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Turn Ctrl-C into a stop at the last whole step. However it ends, no gradient is left."""
        try:
            yield
        except KeyboardInterrupt as interrupt:
            self.latest.restore()  # it may have come halfway through an update
            interrupts.pass_on(interrupt)
            self.history.stopped = "interrupt"
        finally:
            self.optimizer.zero_grad()
