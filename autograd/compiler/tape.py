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
        self._latest: dict[int, Instruction] = {}
        self.replayable, self.finished = True, False

    def add(self, instruction: Instruction) -> Traced:
        self.instructions.append(instruction)
        return Traced(self, instruction)

    def input(self, value: Any, place: str, hint: str) -> Traced:
        return self.add(Instruction(None, (), {}, value, place, hint))

    def emit(self, op: Op, args: Sequence[Any], params: Params) -> Any:
        operands = [self.operand(arg) for arg in args]
        if op in _TAKEN_APART and all(np.result_type(value_of(x)).char in "fdl" for x in operands[:1]):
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
        traced = self.add(Instruction(CHECK if only_checks else CALL, (function, *args), {}, result))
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
        # A mask decides the shape of all that follows.
        names, mask = self.guards.names, np.array(instruction.value)
        if instruction.op is not None or instruction.place.startswith("leaves"):
            raise JitError(
                "Inside jit a mask that changes cannot be an index, since the shape of the result "
                "would change with it. Use np.where(mask, x, 0)."
            )
        place = instruction.place or names.name(self.found[instruction])
        self.guards.add(f"same({place}, {names.name(mask)})")
        return mask
