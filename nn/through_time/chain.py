"""A state that is handed on from step to step, and the δ that comes back along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autograd import Node
from autograd.inspection.notation import size_of
from autograd.inspection.trace import Trace, behind, sum_passed
from autograd.ops import Array
from nn.module import Module


@dataclass(eq=False)
class Chain:
    """Its arrays have a row for each step, in the order taken, and a column for each part."""

    trace: Trace
    states: Sequence[Sequence[Node]]
    """After each step: h, or h and c."""
    module: Module | None
    """The layer or the cell that takes the steps. A loop around bare weights has none."""
    path: str
    title: str
    parts: Sequence[str] = ("h",)
    suffix: str = ""
    """Which layer and direction of its module it is, as in l1_reverse."""

    def __len__(self) -> int:
        return len(self.states)

    @property
    def name(self) -> str:
        """rnn.l1_reverse"""
        return ".".join(filter(None, [self.path, self.suffix]))

    @property
    def is_reversed(self) -> bool:
        """Whether it starts at the end of the sequence."""
        return self.suffix.endswith("reverse")

    def position(self, step: int) -> int:
        """Where in the sequence a step is taken, counted from 1."""
        return len(self) - step if self.is_reversed else step + 1

    def goes_along(self, x: Array) -> bool:
        """Whether its steps are those of a sequence. A deep net may use one matrix often, too."""
        lengths = x.shape[:-1] if x.ndim > 2 else x.shape[1:]
        is_a_width = x.ndim == 2 and np.shape(self.states[0][0].result)[-1:] == lengths
        return len(self) > 1 and (
            self.module is not None or (len(self) in lengths and not is_a_width)
        )

    @cached_property
    def sizes(self) -> Array:
        """‖δ‖, over the whole batch."""
        grads = self.trace.grads
        return np.array([[size_of(grads.get(x, 0)) for x in state] for state in self.states])

    @cached_property
    def nodes(self) -> list[set[Node]]:
        """What each step computes on the way to its state."""
        starts = [min(x.birth for x in self.states[0])]
        starts += [max(x.birth for x in state) + 1 for state in self.states[:-1]]
        return list(map(behind, self.states, starts))

    @cached_property
    def from_outside(self) -> Array:
        """The norm of what reaches a step directly, from the loss or from a layer above."""
        return self._arriving(from_next=False)

    @cached_property
    def from_next(self) -> Array:
        """The norm of what comes back from the next step. If nothing else comes, that is ‖δ‖."""
        is_fed = self.from_outside.any(axis=1, keepdims=True)
        return np.where(is_fed, self._arriving(from_next=True), self.sizes)

    @np.errstate(all="ignore")
    def _arriving(self, from_next: bool) -> Array:
        sizes = np.zeros(self.sizes.shape)
        for t, later in enumerate([*self.nodes[1:], set()]):
            for part, x in enumerate(self.states[t]):
                steps = [
                    step
                    for step in self.trace.arrivals.get(x, ())
                    if step.node not in self.nodes[t] and (step.node in later) == from_next
                ]
                sizes[t, part] = size_of(sum_passed(steps)) if steps else 0
        return sizes
