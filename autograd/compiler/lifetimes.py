"""Whose memory each array lies in, and when that memory is free to be used again."""

from collections.abc import Collection, Iterable

import numpy as np

from autograd import ops
from autograd.compiler.program import CALL, Instruction, Program


class Lifetimes:
    def __init__(
        self, program: Program, order: Iterable[Instruction], copies: Collection[Instruction] = ()
    ) -> None:
        """`order` is that in which things will run. `copies` are known to be no views."""
        self.owner: dict[Instruction, Instruction] = {}
        for x in program:
            may_view = x.op in ops.VIEWS or (x.op is ops.einsum and len(x.args) == 1)
            shares = may_view and not x.is_number and x not in copies
            self.owner[x] = self.owner[x.args[0]] if shares else x
        self._last_use = {self.owner[source]: x for x in order for source in x.sources()}
        for x in program.outputs:
            self._last_use.pop(self.owner[x], None)

    def is_ours(self, x: Instruction) -> bool:
        """Whether its memory is new at every replay, so that nothing outside holds it."""
        op, value = self.owner[x].op, self.owner[x].value
        computed = op is not None and op.builtin and op is not CALL
        return computed and isinstance(value, (np.ndarray, np.generic))

    def dying(self, x: Instruction) -> list[Instruction]:
        """The arrays of our own that nothing needs after `x`."""
        owners = dict.fromkeys(self.owner[source] for source in x.sources())
        owners.pop(self.owner.get(x, x), None)
        return [each for each in owners if self._last_use.get(each) is x and self.is_ours(each)]

    def spare(self, x: Instruction) -> Instruction | None:
        """An argument that `x` can write its result into."""
        if not (x.op and x.op.elementwise and isinstance(x.op.kernel, np.ufunc) and x.shape):
            return None
        layout = x.shape, x.value.dtype, x.value.strides
        alike = (a for a in self.dying(x) if (a.shape, a.value.dtype, a.value.strides) == layout)
        return next((each for each in alike if each in x.args), None)
