"""One native function. Instructions over the same shape share a loop, and their numbers registers."""

from collections.abc import Collection

import numpy as np

from autograd import ops
from autograd.compiler.native.cache import Argument
from autograd.compiler.native.layouts import REDUCTIONS, Layouts, slowest_first
from autograd.compiler.native.loops import Loop, Place, Scratch
from autograd.compiler.native.statements import Statements
from autograd.compiler.program import TAKE, Instruction
from autograd.ops import Shape

Users = dict[Instruction, list[Instruction]]


class Kernel:
    """The source of one native stage, and the arrays that it reads and writes."""

    def __init__(
        self,
        name: str,
        stage: list[Instruction],
        layouts: Layouts,
        wanted: Collection[Instruction],
        spare: Users,
    ) -> None:
        """`spare` has the arrays that may be overwritten once they are used, each with its users."""
        self.name, self.layouts = name, layouts
        self.loops: list[Loop] = []
        self.loop_of: dict[Instruction, int] = {}
        stored = {x for x in stage if not _has_each_element_once(x)}
        for x in stage:
            self._join_a_loop(x)
            stored |= {layouts.root(s) for s in x.sources() if not self._in_register(s, x)}
        roots = dict.fromkeys(layouts.root(source) for x in stage for source in x.sources())
        self.outputs = [x for x in stage if x in wanted]
        self.overwrites = {
            x: old for x in self.outputs if (old := self._input_to_overwrite(x, stage, spare))
        }
        """Outputs that go into the memory of an input."""
        self.inputs = [
            x for x in roots if x not in self.loop_of and x not in self.overwrites.values()
        ]
        self.scratch = Scratch()
        self.source = self._source(stage, stored)

    @property
    def signature(self) -> list[Argument]:
        """The inputs, the outputs, and then the scratch memory."""
        inputs = [
            Argument(np.result_type(x.value).name, None if x.is_number else len(x.shape) or 1, True)
            for x in self.inputs
        ]
        outputs = [Argument(x.value.dtype.name, len(x.shape)) for x in self.outputs]
        return inputs + outputs + [Argument(dtype, 1) for dtype in self.scratch]

    def _source(self, stage: list[Instruction], stored: set[Instruction]) -> str:
        given = {x: f"p{i}" for i, x in enumerate([*self.inputs, *self.outputs])}
        memory = {x: Place(name) for x, name in given.items()}
        memory |= {old: memory[x] for x, old in self.overwrites.items()}
        for x in stage:
            if x in stored and x not in given:
                memory[x] = self.scratch.reserve(x.value.dtype.name, x.value.size)
        registers = {x: f"v{i}" for i, x in enumerate(stage)}
        statements = Statements(self.layouts, memory, registers, self.scratch, self._in_register)
        for x in stage:
            statements.write(x, self.loops[self.loop_of[x]])
        loops = [line for loop in self.loops for line in loop.lines(self.scratch)]

        names = [*given.values(), *(f"spare_{dtype}" for dtype in self.scratch)]
        numbers = {name for x, name in given.items() if x.is_number}
        parameters = ", ".join(name if name in numbers else f"{name}_array" for name in names)
        pointers = [f"{name} = pointer({name}_array)" for name in names if name not in numbers]
        return "\n    ".join([f"def {self.name}({parameters}):", *pointers, *loops]) + "\n"

    def _input_to_overwrite(
        self, x: Instruction, stage: list[Instruction], spare: Users
    ) -> Instruction | None:
        """An input whose every element has been read, in this same loop, by the time `x` has one."""
        if not (x.op and x.op.elementwise and x.shape and self.layouts.is_plain(x)):
            return None
        done = {
            each
            for each in stage[: stage.index(x) + 1]
            if self.loop_of[each] == self.loop_of[x] and each.op and each.op.elementwise
        }
        for old, users in spare.items():
            fits = old.shape == x.shape and old.value.dtype == x.value.dtype
            is_free = old not in self.loop_of and done.issuperset(users)
            if fits and is_free and self.layouts.is_plain(old):
                del spare[old]
                return old
        return None

    # Which instructions share a loop.

    def _space(self, x: Instruction) -> tuple[Shape, Shape]:
        """The shape that its loop goes over, and in which order."""
        if x.op is ops.matmul:  # (row, column, term), with whichever lies together innermost
            by_columns = self.layouts.view(x.args[1]).strides[1] == 1 and x.shape[1] >= 8
            return (*x.shape, x.args[0].shape[1]), (0, 2, 1) if by_columns else (0, 1, 2)
        if _has_each_element_once(x):
            return x.shape, self.layouts.order(x)
        return x.args[0].shape, slowest_first(self.layouts.view(x.args[0]).strides)

    def _can_stay_in_register(self, source: Instruction, x: Instruction) -> bool:
        is_indexed = x.op in (ops.index, TAKE) and source is x.args[0]
        if is_indexed or x.op in (ops.matmul, ops.windows):
            return False
        return source in self.loop_of and _has_each_element_once(source)

    def _in_register(self, source: Instruction, x: Instruction) -> bool:
        return self._can_stay_in_register(source, x) and self.loop_of[source] == self.loop_of[x]

    def _join_a_loop(self, x: Instruction) -> None:
        first = 0
        for source in x.sources():
            if (made := self.loop_of.get(self.layouts.root(source))) is not None:
                first = max(first, made if self._can_stay_in_register(source, x) else made + 1)
        space = self._space(x)
        fitting = [i for i, loop in enumerate(self.loops) if (loop.shape, loop.order) == space]
        if fitting and fitting[-1] >= first:
            self.loop_of[x] = fitting[-1]
        else:
            self.loop_of[x] = len(self.loops)
            self.loops.append(Loop(*space))


def _has_each_element_once(x: Instruction) -> bool:
    """Whether its loop has each of its elements at hand once, in its own place."""
    return x.op not in REDUCTIONS and x.op is not ops.reshape
