"""The tape: every op of one call, in order, with the numbers that it gave."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.guards import Guards, same
from autograd.compiler.program import CALL, CHECK, Instruction, computed, value_of
from autograd.compiler.traced import Traced, untraced
from autograd.errors import JitError
from autograd.graph import setting
from autograd.numpy_api.arguments import as_operand
from autograd.ops import PYTHON_NUMBERS, Op, Params, Rule, recorder
from autograd.tensor import real_array

# Their kernels are written with other ops, so running them on traced arrays takes them apart. Then
# a back end needs to know only the parts, and forward and backward can share them.
_TAKEN_APART = {
    *(ops.sigmoid, ops.relu, ops.softplus, ops.leaky_relu, ops.elu, ops.gelu, ops.normal_cdf),
    *(ops.softmax, ops.log_softmax, ops.cross_entropy, ops.one_hot, ops.linear),
    *(ops.binary_cross_entropy, ops.logistic_loss, ops.reduce_mean),
}


class Tape:
    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.guards = Guards()
        self.found: dict[Instruction, Any] = {}
        """The plain arrays that ops were given. They are constants, or live: see `Recording`."""
        self.captured: set[Instruction] = set()
        """The arrays among the function's globals and closure."""
        self._latest: dict[int, Instruction] = {}
        self.replayable, self.finished = True, False

    def add(self, instruction: Instruction) -> Traced:
        self.instructions.append(instruction)
        return Traced(self, instruction)

    def input(self, value: Any, place: str, hint: str) -> Traced:
        return self.add(Instruction(None, (), {}, value, place, hint))

    def emit(self, op: Op, args: Sequence[Any], params: Params) -> Any:
        operands = [self.operand(arg) for arg in args]
        if (
            op is ops.add
            and type(operands[0]) is float
            and not operands[0]
            and type(value_of(operands[1])) is float
        ):
            return args[1]  # every Value's gradient starts as 0 + its first delta
        if op in _TAKEN_APART and np.result_type(value_of(operands[0])).char in "fdl":
            arrays = [x for x in operands if type(x) is Instruction and not x.is_number]
            if len(arrays) == len(operands):
                return op.kernel(*(Traced(self, x) for x in operands), **params)
        if "key" in params:
            params = {**params, "key": tuple(map(self._key_part, params["key"]))}
        return self.add(computed(op, *operands, **params))

    def call(self, function: Rule, args: Sequence[Any], only_checks: bool = False) -> Any:
        """Record Python that has to run at every replay."""
        args = [self.operand(x) if isinstance(x, Traced | np.ndarray) else x for x in args]
        with setting(recorder, None):
            result = function(*map(value_of, args))
        traced = self.add(
            Instruction(CHECK if only_checks else CALL, (function, *args), {}, result)
        )
        return None if result is None else traced

    def operand(self, x: Any) -> Any:
        """An instruction, or a Python number."""
        if isinstance(x, Traced):
            return x.instruction if x.tape is self else self.operand(untraced(x))
        if type(x) in PYTHON_NUMBERS or type(x) is Instruction:
            return x
        if isinstance(x, list | tuple) and isinstance(stacked := as_operand(x), Traced):
            return stacked.instruction
        array = real_array(x)
        known = self._latest.get(id(array))
        if known is None or not same(known.value, array):
            known = self._latest[id(array)] = Instruction(None, (), {}, array.copy("K"))
            self.found[self.add(known).instruction] = array
        return known

    def traced(self, x: Any) -> Any:
        operand = self.operand(x)
        return Traced(self, operand) if type(operand) is Instruction else operand

    def _key_part(self, part: Any) -> Any:
        if not isinstance(part, Traced | np.ndarray):
            return part
        instruction = self.operand(part)
        if np.result_type(instruction.value) != np.bool_:
            return instruction
        return self.fixed(instruction, "A mask as an index, which decides a shape (use np.where),")

    def fixed(self, x: Instruction, use: str) -> Any:
        """The plain numbers of a captured array. If they change, the function is recorded again."""
        if x not in self.found and x not in self.captured:
            raise JitError.reading(use)
        names, numbers = self.guards.names, np.array(x.value)
        numbers.flags.writeable = False
        # A temporary array cannot change. Whether it is one shows in the second recording.
        self.guards.add(f"same({x.place or names.name(self.found[x])}, {names.name(numbers)})")
        return numbers
