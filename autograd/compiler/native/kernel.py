"""One native function: its source, and the memory that it reads and writes."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from autograd.compiler.native.cache import Argument
from autograd.compiler.native.grouping import Grouping, has_each_element_once
from autograd.compiler.native.loops import ALONE, IN_HALVES, Loop, Place, Scratch, block
from autograd.compiler.native.rolling import rolled
from autograd.compiler.native.statements import Statements
from autograd.compiler.program import Instruction

Users = dict[Instruction, list[Instruction]]

HEADER = """from math import inf, nan

from autograd.compiler.native.control import *
from autograd.compiler.native.vectors import *
from autograd.compiler.native.exponentials import exp, tanh
from autograd.compiler.native.products import Matrix, product
from autograd.compiler.native.team import Team
"""
MOST_INSTRUCTIONS, _MOST_LINES = 50_000, 1_500
"""A longer program would take too long to write out, and longer code too long to compile."""


class Kernel:
    def __init__(
        self,
        name: str,
        grouping: Grouping,
        wanted: Collection[Instruction],
        spare: Users,
        shared: Mapping[Instruction, Place] = frozendict(),
    ) -> None:
        """`spare` has the arrays that may be overwritten once they are used, each with its users.

        What is `shared` goes from kernel to kernel in scratch memory, and is no input or output.
        """
        self.name, self.layouts, self._grouping = name, grouping.layouts, grouping
        stage = self._stage = list(grouping.loop_of)
        self.outputs = [x for x in stage if x in wanted]
        self.overwrites = {
            x: old for x in self.outputs if (old := self._input_to_overwrite(x, spare))
        }
        """Outputs that go into the memory of an input."""
        self.overwrites |= grouping.in_place
        roots = dict.fromkeys(self.layouts.root(source) for x in stage for source in x.sources())
        at_hand = {*stage, *self.overwrites.values(), *shared}
        self.inputs = [x for x in roots if x not in at_hand]
        self.shared = {place.pointer: x.value.dtype.name for x, place in shared.items()}
        self.scratch = Scratch("spare")
        self.names = {x: f"p{i}" for i, x in enumerate([*self.inputs, *self.outputs])}
        """What the code calls each input and output."""
        registers = {x: f"v{i}" for i, x in enumerate(stage)}
        statements = Statements(grouping, self._memory(shared), registers, self.scratch)
        for x in stage:
            statements.write(x)
        self.parts = [rolled(self._nests(loops)) for loops in grouping.parts]
        """The lines for each part of the grouping."""

    @property
    def signature(self) -> list[Argument]:
        """The inputs, the outputs, and then the scratch memory."""
        inputs = [
            Argument(np.result_type(x.value).name, None if x.is_number else len(x.shape) or 1, True)
            for x in self.inputs
        ]
        outputs = [Argument(x.value.dtype.name, len(x.shape)) for x in self.outputs]
        dtypes = [*self.scratch.sizes, *self.shared.values()]
        return inputs + outputs + [Argument(dtype, 1) for dtype in dtypes]

    def source(self, body: Sequence[str], more: Sequence[str] = ()) -> str:
        """The function. Its `body` has the parts' lines, and it takes `more` arguments after its own."""
        scratch = [f"{self.scratch.name}_{dtype}" for dtype in self.scratch.sizes]
        names = [*self.names.values(), *scratch, *self.shared, *more]
        return "\n    ".join([f"def {self.name}({', '.join(names)}):", *body]) + "\n"

    def _nests(self, loops: list[Loop]) -> list[list[str]]:
        """Only a kernel that is repeated runs for long enough to have a team of two threads."""
        has_team = self.layouts.without_numpy
        nests = [
            nest
            for loop in loops
            for nest in (loop.lines(self.scratch, has_team), *loop.followers)
            if nest
        ]
        if has_team:
            return [x if x[0] == IN_HALVES else block(ALONE, x) for x in nests]
        return nests

    def _memory(self, shared: Mapping[Instruction, Place]) -> dict[Instruction, Place]:
        """A place for each array that does not stay in registers."""
        memory = {x: Place(name) for x, name in self.names.items()} | dict(shared)
        memory |= {old: memory[x] for x, old in self.overwrites.items()}
        read_back = {
            self.layouts.root(source)
            for x in self._stage
            for source in x.sources()
            if not self._grouping.in_register(source, x)
        }
        for x in self._stage:
            if x not in memory and (x in read_back or not has_each_element_once(x)):
                memory[x] = self.scratch.reserve(x.value.dtype.name, x.value.size)
        return memory

    def _input_to_overwrite(self, x: Instruction, spare: Users) -> Instruction | None:
        """An input whose every element has been read, in this same loop, by the time `x` has one."""
        if not (spare and x.op and x.op.elementwise and x.shape and self.layouts.is_plain(x)):
            return None
        loop_of = self._grouping.loop_of
        done = {
            each
            for each in self._stage[: self._stage.index(x) + 1]
            if loop_of[each] == loop_of[x] and each.op and each.op.elementwise
        }
        for old, users in spare.items():
            fits = old.shape == x.shape and old.value.dtype == x.value.dtype
            if (
                fits
                and old not in loop_of
                and done.issuperset(users)
                and self.layouts.is_plain(old)
            ):
                del spare[old]
                return old
        return None


def are_too_long(kernels: Collection[Kernel]) -> bool:
    return sum(len(part) for kernel in kernels for part in kernel.parts) > _MOST_LINES
