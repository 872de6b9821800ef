"""What becomes of each array of a step, when the step is repeated in a loop.

It is *fixed*; or *carried* to the next step in its own memory; or a batch that is *gathered* from the
data; or it has a place for each step in a *stack*; or only that of the *last* step is wanted.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np

from autograd import ops
from autograd.compiler.lifetimes import Lifetimes
from autograd.compiler.native.grouping import Grouping
from autograd.compiler.native.kernel import MOST_INSTRUCTIONS, Kernel, are_too_long
from autograd.compiler.native.layouts import ADD_PRODUCT, COSTLY, Layouts, has_a_quick_form
from autograd.compiler.program import (
    CALL,
    CHECK,
    ONLY_READS,
    Instruction,
    Program,
    value_of,
)


class NeedsPython(Exception):
    """Something in the step cannot be done in native code."""


class Plan:
    def __init__(
        self, program: Program, carried: Mapping[int, Instruction], stacked: Collection[int]
    ) -> None:
        """Outputs go by position. Those that are `carried` become these inputs of the next step."""
        self.program = program
        self.numbers = {i for i, x in enumerate(program.outputs) if x.is_number}
        """The outputs that are Python's floats, such as Adam's count. In the loop they are float64."""
        for x in program:
            x.value = np.float64(x.value) if type(x.value) is float else x.value
        self.settings = [x for x in program if x.op is CALL and x.hint == ONLY_READS]
        self.draws = [x for x in program if x.op is CALL and x.hint != ONLY_READS]
        """Such as a dropout mask. They are made ahead, for all the steps."""
        self.checks = [x for x in program if x.op is CHECK]
        self.checked = {x: _copy(x) for check in self.checks for x in check.sources()}
        self.results = [_copy(x) for x in program.outputs]
        self.stacks = [*self.checked.values(), *(self.results[i] for i in sorted(stacked))]
        self.carried: dict[Instruction, Instruction] = {}
        self._updates: list[Instruction] = []
        owner = Lifetimes(program, program).owner
        overwritten = set(carried.values())
        changing = {x for x in program if owner[x] in overwritten}
        for i, old in carried.items():
            if old in program.inputs:
                self._updates += _put_into(old, program.outputs[i], changing)
                self.results[i] = self._updates[-1]
                self.carried[self.results[i]] = old

    def kernel(self) -> Kernel:
        """It has two parts: one for each step, and one for after the last."""
        last = [x for x in self.results if x not in self.stacks and x not in self.carried]
        outputs = [*self.checked.values(), *self.results]
        whole = Program([*self.program, *last, *self.stacks, *self._updates], outputs)
        layouts = Layouts(whole, without_numpy=True)
        stage = [x for x in whole if x.op not in (None, CALL, CHECK) and x not in layouts.views]
        self._require_native(stage, layouts)
        # What only `last` needs can wait until the loop is over, unless its input will be gone.
        fleeting = {*self.carried.values(), *self.draws}
        urgent = [x for x in stage if fleeting.intersection(map(layouts.root, x.sources()))]
        needed = set(Program(whole.instructions, [*self.stacks, *self._updates, *urgent]))
        grouping = Grouping(layouts, self.carried)
        grouping.add([x for x in stage if x in needed])
        grouping.add([x for x in stage if x not in needed])
        kernel = Kernel("steps", grouping, outputs, {})
        if are_too_long([kernel]):
            raise NeedsPython
        return kernel

    def _require_native(self, stage: list[Instruction], layouts: Layouts) -> None:
        if len(stage) > MOST_INSTRUCTIONS or not all(map(layouts.is_native, stage)):
            raise NeedsPython
        if any(x.sources() or not x.shape for x in self.draws):
            raise NeedsPython
        for new, old in self.carried.items():
            is_a_copy = new.op is ops.identity and layouts.root(new.args[0]) in self.program.inputs
            if is_a_copy or (new.shape, new.value.dtype) != (old.shape, old.value.dtype):
                raise NeedsPython

    def nanoseconds(self) -> int:
        """Roughly how long a step takes. What piles up from step to step counts as slow too."""
        piled_up = sum(x.value.size for x in (*self.stacks, *self.draws))
        return 1 + int(5 * piled_up + sum(map(_nanoseconds, self.program)))


def _nanoseconds(x: Instruction) -> float:
    if x.op is ops.matmul:
        return math.prod((*x.shape, x.args[0].shape[-1])) / 16
    if x.op is None or x.op in ops.VIEWS:
        return 0
    is_slow = x.op in COSTLY and not has_a_quick_form(x)
    largest = max(math.prod(each.shape) for each in (x, *x.sources()))
    return 20 * largest if is_slow else largest / 4


def _copy(x: Instruction) -> Instruction:
    return Instruction(ops.identity, [x], {}, x.value)


def _put_into(
    old: Instruction, new: Instruction, changing: Collection[Instruction]
) -> list[Instruction]:
    """For old − rate·(a @ b), the product adds itself to `old`, and no gradient is stored."""
    match new:
        case Instruction(
            ops.subtract, [start, Instruction(ops.multiply, [rate, Instruction() as grad])]
        ):
            is_a_product = grad.op is ops.matmul and grad.shape == old.shape
            # The product runs among the updates, so it must not read what they overwrite.
            is_safe = not any(x in changing for x in (rate, *grad.args))
            if start is old and is_a_product and is_safe and not np.ndim(value_of(rate)):
                factor = Instruction(ops.negative, [rate], {}, np.float64(-value_of(rate)))
                return [factor, Instruction(ADD_PRODUCT, [old, factor, *grad.args], {}, new.value)]
    return [_copy(new)]
