"""A step that is taken for many batches in one call, so that no Python runs between them."""

import functools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import FunctionType

import numpy as np

from autograd.compiler import kinds
from autograd.compiler.arguments import Arguments, Key, signature
from autograd.compiler.jitted import while_recording
from autograd.compiler.program import Instruction, Program
from autograd.compiler.recording import MISSED, Recording
from autograd.compiler.scope import Volatile
from autograd.compiler.traced import Traced
from autograd.compiler.tracing import Tracing
from autograd.graph import tracking
from autograd.hooks.replaying import JitError
from autograd.ops import Array, Rule
lazy from autograd.compiler.native.planning import NeedsPython, Plan
lazy from autograd.compiler.native.repeating import Batches, Repetition

_TRIES = 3  # the first recordings find out what has to stay live


class _Rehearsal(Tracing):
    def afresh(self, function: Rule, args: Sequence[object]) -> object:
        """Your own Python has to run once for each real step, and between the right two."""
        if not isinstance(function, FunctionType) or kinds.home(function) != "nn":
            raise JitError("The step calls Python of its own, so it cannot be repeated natively.")
        return super().afresh(function, args)


class Repeated:
    """`repeated(rows, x, y)` does what `step(x[some], y[some])` does for each `some` of the rows.

    It returns the step's results, each with a first axis for the steps. The arrays are in C's order,
    and the rows are int64. It needs numba.
    """

    def __init__(self, step: Rule, live: Iterable[tuple[dict[str, object], str]] = ()) -> None:
        """`live` has settings that the step names to `hooks.watch`. To know them saves a recording."""
        self._step = step
        self._volatile: Volatile = {(id(settings), key): settings for settings, key in live}
        self._replay: Callable[[list[object]], object] | None = None
        self._key: Key = ()
        self.most_steps = 1
        """How many steps take about a twentieth of a second. A call cannot be interrupted."""
        self.can_use_two_threads = False

    def __call__(self, rows: Array, *data: Array) -> object:
        """None, with nothing done, if the step has to be recorded first."""
        if self._replay is None or self._key != _described(rows, data):
            return None
        result = self._replay([Batches(each, rows) for each in data])
        return None if result is MISSED else result

    def record(self, rows: Array, *data: Array) -> bool:
        """Whether the step can be repeated. It is run to find out, and undone."""
        leaves: list[object] = []
        key = (tracking.get(), None, *(signature(each[rows[0]], leaves) for each in data))
        self._key, self._replay = _described(rows, data), None
        try:
            with while_recording():
                recordings = (self._recorded(Arguments(key, leaves)) for _ in range(_TRIES))
                self._replay = next(filter(None, recordings), None)
        except JitError, NeedsPython:
            return False
        return self._replay is not None

    def _recorded(self, arguments: Arguments) -> Callable[[list[object]], object] | None:
        tape = _Rehearsal(self._step, arguments, self._volatile)
        try:
            recording = Recording(tape, tape.run())
            positions = {x: i for i, x in enumerate(recording.outputs)}
            carried = {}
            for node, loan in tape.loans.items():
                old = loan.given["raw_data"]
                if isinstance(old, Traced) and loan.has_changed("raw_data"):
                    new = positions.get(getattr(node.raw_data, "instruction", None))  # type: ignore[arg-type]
                    if new is None or new in carried:
                        raise NeedsPython
                    carried[new] = old.instruction
        finally:
            tape.finish(keep=False)
        if not tape.replayable:
            return None
        returned = {int(i) for i in re.findall(r"\br(\d+)\b", recording.returned)}
        if recording.bare or returned & carried.keys():
            raise NeedsPython
        recording.compile(functools.partial(self._looped, carried, returned))
        return recording.replay

    def _looped(
        self, carried: Mapping[int, Instruction], returned: set[int], program: Program
    ) -> tuple[Rule, str]:
        places = [x.place for x in program.inputs]
        # Gradients that add up from step to step would change the guards.
        if any(x.endswith("raw_grad") for x in places) or not any("leaves" in x for x in places):
            raise NeedsPython
        repetition = Repetition(plan := Plan(program, carried, returned))
        self.most_steps = 1 + 50_000_000 // plan.nanoseconds()
        self.can_use_two_threads = repetition.teamwork.may_be_helped
        return repetition, repetition.source


def _described(rows: Array, data: tuple[Array, ...]) -> Key:
    """Native code takes all of this on trust."""
    if not all(x.flags.c_contiguous for x in (rows, *data)) or rows.dtype != np.int64:
        raise ValueError("The arrays have to be in C's order, and the rows int64.")
    if rows.min() < 0 or rows.max() >= min(map(len, data)):
        raise IndexError("A row is out of range.")
    return tracking.get(), rows.shape[1], *((x.shape[1:], x.dtype) for x in data)
