"""Which instructions share a loop. Those that do hand their numbers on in registers."""

from collections.abc import Mapping

from autograd import ops
from autograd.compiler.native.layouts import (
    ASSEMBLIES,
    PRODUCTS,
    REDUCTIONS,
    Layouts,
    slowest_first,
)
from autograd.compiler.native.loops import Loop
from autograd.compiler.program import TAKE, Instruction
from autograd.ops import Shape

_WITH_OWN_LOOPS = (*PRODUCTS, *ASSEMBLIES)


class Grouping:
    def __init__(
        self, layouts: Layouts, in_place: Mapping[Instruction, Instruction] = frozendict()
    ) -> None:
        """Those `in_place` go into the memory of an input, and so wait until it has been read."""
        self.layouts, self.in_place = layouts, in_place
        self.parts: list[list[Loop]] = []
        """The loops, for each call of `add`."""
        self.loops: list[Loop] = []
        self.loop_of: dict[Instruction, int] = {}
        self._free_from: dict[Instruction, int] = {}
        """For each array, the first loop in which an element may be overwritten."""

    def add(self, instructions: list[Instruction]) -> None:
        """Put them into loops that come after all those so far."""
        first = len(self.loops)
        for x in instructions:
            self._note(x, self._loop_for(x, first))
        self.parts.append(self.loops[first:])

    def in_register(self, source: Instruction, x: Instruction) -> bool:
        """Whether a source's element is still at hand when `x` needs it."""
        return self._can_stay_in_register(source, x) and self.loop_of[source] == self.loop_of[x]

    def _can_stay_in_register(self, source: Instruction, x: Instruction) -> bool:
        is_indexed = x.op in (ops.index, TAKE) and source is x.args[0]
        if is_indexed or x.op in (*_WITH_OWN_LOOPS, ops.windows):
            return False
        return source in self.loop_of and has_each_element_once(source)

    def _loop_for(self, x: Instruction, first: int) -> int:
        for source in x.sources():
            if (made := self.loop_of.get(self.layouts.root(source))) is not None:
                first = max(first, made if self._can_stay_in_register(source, x) else made + 1)
        if old := self.in_place.get(x):
            first = max(first, self._free_from.get(old, 0))
        space, later = self._space(x), range(first, len(self.loops))
        for i in later if old else reversed(later):
            if (self.loops[i].shape, self.loops[i].order) == space:
                return i
        self.loops.append(Loop(*space))
        return len(self.loops) - 1

    def _note(self, x: Instruction, loop: int) -> None:
        self.loop_of[x] = loop
        for source in x.sources():
            root = self.layouts.root(source)
            in_step = source is root and x.op and x.op.elementwise and x.shape == root.shape
            self._free_from[root] = max(self._free_from.get(root, 0), loop if in_step else loop + 1)

    def _space(self, x: Instruction) -> tuple[Shape, Shape]:
        """The shape that its loop goes over, and in which order."""
        if x.op in _WITH_OWN_LOOPS:
            return (), ()
        if has_each_element_once(x):
            return x.shape, self.layouts.order(x)
        return x.args[0].shape, slowest_first(self.layouts.view(x.args[0]).strides)


def has_each_element_once(x: Instruction) -> bool:
    """Whether its loop has each of its elements at hand once, in its own place."""
    return x.op not in (*REDUCTIONS, *_WITH_OWN_LOOPS, ops.reshape)
