"""One native function. Instructions over the same shape share a loop, and their numbers registers."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from autograd import ops
from autograd.compiler.native.cache import Argument
from autograd.compiler.native.layouts import (
    ASSEMBLIES,
    PRODUCTS,
    REDUCTIONS,
    Layouts,
    has_a_quick_form,
    slowest_first,
)
from autograd.compiler.native.loops import Loop, Place, Scratch
from autograd.compiler.native.rolling import rolled
from autograd.compiler.native.statements import Statements
from autograd.compiler.program import TAKE, Instruction
from autograd.ops import Shape

Users = dict[Instruction, list[Instruction]]

HEADER = """import numpy as np
from numpy import float32, float64, int64

from autograd.compiler.native.exponentials import exp, tanh
from autograd.compiler.native.primitives import further, plus, pointer
from autograd.compiler.native.products import product
"""
MOST_INSTRUCTIONS, MOST_LINES = 50_000, 1_500
"""A longer program would take too long to write out, and longer code too long to compile."""
_WITH_OWN_LOOPS = (*PRODUCTS, *ASSEMBLIES)


class Kernel:
    """The source of one native stage, and the arrays that it reads and writes."""

    def __init__(
        self,
        name: str,
        stage: list[Instruction],
        layouts: Layouts,
        wanted: Collection[Instruction],
        spare: Users,
        in_place: Mapping[Instruction, Instruction] = frozendict(),
        afterwards: Sequence[Instruction] = (),
        shared: Mapping[Instruction, Place] = frozendict(),
    ) -> None:
        """`spare` has the arrays that may be overwritten once they are used, each with its users.

        The outputs in `in_place` have to go into the memory of those inputs, and so come last.
        What is in `afterwards` goes into `last_lines`, and not into `lines`.
        What is `shared` goes from kernel to kernel in scratch memory, and is no input or output.
        """
        self.name, self.layouts, self._in_place = name, layouts, in_place
        self.loops: list[Loop] = []
        self.loop_of: dict[Instruction, int] = {}
        self._first_loop = 0
        self._quick: set[int] = set()
        self._by_rows: set[int] = set()
        for x in stage:
            self._join_a_loop(x)
        self._first_loop = len(self.loops)
        for x in afterwards:
            self._join_a_loop(x)
        stage = [*stage, *afterwards]
        stored = {x for x in stage if x in shared or not _has_each_element_once(x)}
        stored |= {
            layouts.root(s) for x in stage for s in x.sources() if not self._in_register(s, x)
        }
        roots = dict.fromkeys(layouts.root(source) for x in stage for source in x.sources())
        self.outputs = [x for x in stage if x in wanted]
        self.overwrites = {
            x: old for x in self.outputs if (old := self._input_to_overwrite(x, stage, spare))
        }
        """Outputs that go into the memory of an input."""
        self.overwrites |= in_place
        at_hand = {*self.loop_of, *self.overwrites.values(), *shared}
        self.inputs = [x for x in roots if x not in at_hand]
        self.shared = {place.pointer: x.value.dtype.name for x, place in shared.items()}
        self.scratch = Scratch("spare")
        self.names = {x: f"p{i}" for i, x in enumerate([*self.inputs, *self.outputs])}
        """What the code calls each input and output."""
        self._write(stage, stored, shared)
        main = rolled(self._nests(self.loops[: self._first_loop]), f"{name}_table")
        last = rolled(self._nests(self.loops[self._first_loop :]), f"{name}_last_table")
        self.lines, self.last_lines = main.lines, last.lines
        self._definitions = main.definitions + last.definitions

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
        """The function. Its `body` has the `lines`, and it takes `more` arrays after its own."""
        scratch = [f"{self.scratch.name}_{dtype}" for dtype in self.scratch.sizes]
        names = [*self.names.values(), *scratch, *self.shared, *more]
        numbers = {name for x, name in self.names.items() if x.is_number}
        parameters = ", ".join(name if name in numbers else f"{name}_array" for name in names)
        pointers = [f"{name} = pointer({name}_array)" for name in names if name not in numbers]
        function = "\n    ".join([f"def {self.name}({parameters}):", *pointers, *body])
        return "\n".join([*self._definitions, function, ""])

    def _nests(self, loops: list[Loop]) -> list[list[str]]:
        return [nest for loop in loops for nest in (loop.lines(self.scratch), *loop.followers)]

    def _write(
        self,
        stage: list[Instruction],
        stored: set[Instruction],
        shared: Mapping[Instruction, Place],
    ) -> None:
        memory = {x: Place(name) for x, name in self.names.items()} | dict(shared)
        memory |= {old: memory[x] for x, old in self.overwrites.items()}
        for x in stage:
            if x in stored and x not in memory:
                memory[x] = self.scratch.reserve(x.value.dtype.name, x.value.size)
        registers = {x: f"v{i}" for i, x in enumerate(stage)}
        statements = Statements(self.layouts, memory, registers, self.scratch, self._in_register)
        for x in stage:
            statements.write(x, self.loops[self.loop_of[x]])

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
        if x.op in _WITH_OWN_LOOPS:
            return (), ()
        if _has_each_element_once(x):
            return x.shape, self.layouts.order(x)
        return x.args[0].shape, slowest_first(self.layouts.view(x.args[0]).strides)

    def _can_stay_in_register(self, source: Instruction, x: Instruction) -> bool:
        is_indexed = x.op in (ops.index, TAKE) and source is x.args[0]
        if is_indexed or x.op in (*_WITH_OWN_LOOPS, ops.windows):
            return False
        return source in self.loop_of and _has_each_element_once(source)

    def _in_register(self, source: Instruction, x: Instruction) -> bool:
        return self._can_stay_in_register(source, x) and self.loop_of[source] == self.loop_of[x]

    def _join_a_loop(self, x: Instruction) -> None:
        first = self._first_loop
        for source in x.sources():
            if (made := self.loop_of.get(self.layouts.root(source))) is not None:
                first = max(first, made if self._can_stay_in_register(source, x) else made + 1)
        if old := self._in_place.get(x):
            first = max(first, self._last_reading(old))
        space, later = self._space(x), range(first, len(self.loops))
        for i in later if old else reversed(later):
            if (self.loops[i].shape, self.loops[i].order) == space and not self._would_slow(i, x):
                self.loop_of[x] = i
                break
        else:
            self.loop_of[x] = len(self.loops)
            self.loops.append(Loop(*space))
        if has_a_quick_form(x):
            self._quick.add(self.loop_of[x])
        if _goes_by_rows(x):
            self._by_rows.add(self.loop_of[x])

    def _would_slow(self, loop: int, x: Instruction) -> bool:
        """exp is quick only in a long, flat loop. A broadcast or a sum by rows cuts that into rows."""
        if x.op in _WITH_OWN_LOOPS or (len(x.shape) < 2 and x.op not in REDUCTIONS):
            return False
        is_quick = loop in self._quick or has_a_quick_form(x)
        return is_quick and (loop in self._by_rows or _goes_by_rows(x))

    def _last_reading(self, old: Instruction) -> int:
        """The first loop in which an element of `old` may be overwritten, once it has been used."""
        loops = [0]
        for user, loop in self.loop_of.items():
            for source in (x for x in user.sources() if self.layouts.root(x) is old):
                in_step = (
                    source is old and user.op and user.op.elementwise and user.shape == old.shape
                )
                loops.append(loop if in_step else loop + 1)
        return max(loops)


def _goes_by_rows(x: Instruction) -> bool:
    shapes = {each.shape for each in (x, *x.sources()) if np.size(each.value) > 1}
    return len(shapes) > 1


def _has_each_element_once(x: Instruction) -> bool:
    """Whether its loop has each of its elements at hand once, in its own place."""
    return x.op not in (*REDUCTIONS, *_WITH_OWN_LOOPS, ops.reshape)
