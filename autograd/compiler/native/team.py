"""Two threads in one kernel. The main one runs it all, and a helper may take half of each large nest.

A half that the helper has not claimed in time is done by the main thread. So the results are the same
with a helper, with a slow one, and with none.
"""

import math
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

import numpy as np

from autograd.compiler.native.control import Memory, Variable, one_by_one, when
from autograd.compiler.native.vectors import Number, int64, writer
from autograd.ops import Array, Rule

# The latest nest whose second half has been offered, claimed and done. Each has a line of the cache.
_OFFERED, _CLAIMED, _DONE = 0, 16, 32
_CALLS_BETWEEN_TRIALS = 16


class Team:
    """The machine code's side. Both threads go through the same code, and count its nests."""

    def __init__(self, board: Memory, is_helper: Number) -> None:
        self._board, self._is_helper = board, is_helper
        self._nest = Variable(int64(0))

    def alone(self) -> AbstractContextManager[object]:
        return when(~self._is_helper)

    def halves(self) -> Iterator[Number]:
        """Of 0 and 1, those that fall to this thread."""
        nest = self._nest.get() + 1
        self._nest.set(nest)
        with self.alone():
            self._post(_OFFERED, nest)
        self._wait_for(_OFFERED, nest)
        for turn in one_by_one(int64(2) - self._is_helper):
            half = turn + self._is_helper
            is_mine = Variable(half == 0)
            with when(half == 1):
                is_mine.set(self._claim(nest))
            with when(is_mine.get()):
                yield half
                with when(half == 1):
                    self._post(_DONE, nest)
        with self.alone():
            self._wait_for(_DONE, nest)

    def _post(self, place: int, nest: Number) -> None:
        writer.get().store_atomic(nest.code, self._board.further(place).pointer, "release", 8)

    def _claim(self, nest: Number) -> Number:
        code, claimed = writer.get(), self._board.further(_CLAIMED).pointer
        outcome = code.cmpxchg(claimed, (nest - 1).code, nest.code, "acq_rel", "acquire")
        return Number(code.extract_value(outcome, 1), bool)

    def _wait_for(self, place: int, nest: Number) -> None:
        """It keeps looking, since to sleep and wake would take longer than a nest does."""
        code = writer.get()
        looking, onward = code.append_basic_block(), code.append_basic_block()
        code.branch(looking)
        code.position_at_end(looking)
        posted = code.load_atomic(self._board.further(place).pointer, "acquire", 8)
        code.cbranch(code.icmp_signed("<", posted, nest.code), looking, onward)
        code.position_at_end(onward)


class Teamwork:
    """Python's side. It calls `native(*args, steps, board, is_helper)`, alone or with a helper.

    A helper with no core to itself slows the run down, so the clock decides.
    """

    def __init__(self, native: Rule, has_halves: bool) -> None:
        self._native = native
        self.may_be_helped = has_halves and (os.process_cpu_count() or 1) > 1
        self._calls = 0
        self._seconds = {True: 0.0, False: math.inf}
        """What a step took in the latest call with a helper, and in the latest without."""

    def __call__(self, args: Sequence[object], steps: int) -> None:
        self._calls += 1
        is_helped = self._seconds[True] < self._seconds[False]
        if self._calls == 2:
            is_helped = False  # to have a time to compare with
        elif self._calls % _CALLS_BETWEEN_TRIALS == 0:
            is_helped = True  # a core may have come free
        board, start = np.zeros(_DONE + 1, np.int64), time.perf_counter()
        if is_helped and self.may_be_helped:
            self._with_helper([*args, steps, board], board)
        else:
            self._native(*args, steps, board, False)
        self._seconds[is_helped] = (time.perf_counter() - start) / steps

    def _with_helper(self, args: Sequence[object], board: Array) -> None:
        helper = threading.Thread(target=self._native, args=(*args, True))
        try:
            helper.start()
            self._native(*args, False)
        finally:  # after an error, the helper finds every other nest offered, and none to claim
            board[_CLAIMED] = -1
            board[_OFFERED] = np.iinfo(np.int64).max
        helper.join()
