"""The tape: every op of one call, in order, with the numbers that it gave."""

import operator
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays.arguments import as_operand
from autograd.compiler.guards import Guards, same
from autograd.compiler.program import (
    AS_ARRAY,
    CALL,
    ONLY_READS,
    Instruction,
    computed,
    constant,
    value_of,
)
from autograd.compiler.traced import Traced, reading, untraced
from autograd.intake import real_array
from autograd.ops import PYTHON_NUMBERS, Op, Params, Rule

# Their kernels are written with other ops, so running them on traced arrays takes them apart. Then
# a back end needs to know only the parts, and forward and backward can share them.
_TAKEN_APART = {
    *(ops.sigmoid, ops.relu, ops.softplus, ops.leaky_relu, ops.elu, ops.gelu, ops.normal_cdf),
    *(ops.softmax, ops.log_softmax, ops.cross_entropy, ops.one_hot, ops.linear),
    *(ops.binary_cross_entropy, ops.logistic_loss, ops.reduce_mean, ops.known_cdf),
}
# The table's ops turn numbers into floats, and `batch[i % 4]` needs Python's whole numbers.
_ON_INTEGERS: dict[Op, Rule] = {
    ops.floor_divide: operator.floordiv,
    ops.mod: operator.mod,
    ops.absolute: operator.abs,
    ops.bitwise_and: operator.and_,
    ops.bitwise_or: operator.or_,
}


def _comes_apart(op: Op, operands: list[Any]) -> bool:
    if op not in _TAKEN_APART or any(type(x) is not Instruction or x.is_number for x in operands):
        return False
    # On other dtypes the kernels may call numpy's own versions, which lead back here.
    return op is ops.one_hot or operands[0].value.dtype in (np.float32, np.float64)


class Tape:
    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.guards = Guards()
        self.captured: set[Instruction] = set()
        """The inputs that are arrays within the function's reach."""
        self.of_nodes: set[Instruction] = set()
        """The inputs that are the numbers of nodes within its reach."""
        self._constants: dict[int, Instruction] = {}
        self._fixed: set[Instruction] = set()
        self.is_open = self.replayable = True

    def add(self, instruction: Instruction) -> Traced:
        self.instructions.append(instruction)
        return Traced(self, instruction)

    def input(
        self, value: object, place: str, hint: str, among: set[Instruction] | None = None
    ) -> Traced:
        """A stand-in for what each replay reads from `place`."""
        traced = self.add(Instruction(None, (), {}, value, place, hint))
        if among is not None:
            among.add(traced.instruction)
        return traced

    def read_afresh(self, read: Callable[[], object]) -> Traced:
        """The same for a value that may change in the middle of a replay."""
        return self.add(Instruction(CALL, (read,), {}, read(), hint=ONLY_READS))

    def looking_away(self) -> AbstractContextManager[None]:
        """What happens in here happens again at every replay, so it is not recorded."""
        raise NotImplementedError

    def emit(self, op: Op, args: Sequence[object], params: Params) -> Any:
        operands = [self.operand(arg) for arg in args]
        kinds = [type(value_of(x)) for x in operands]
        if op is ops.add and kinds == [float, float] and operands[0] == 0:
            return args[1]  # every Value's gradient starts as 0 + its first delta
        if all(kind is int or kind is bool for kind in kinds):
            if op in _ON_INTEGERS:
                return self.call(CALL, _ON_INTEGERS[op], args)
            if op is ops.power and type(operands[1]) is int:
                return self.call(CALL, operator.pow, args)
        if not op.builtin:
            with self.looking_away():  # a learner's own kernel
                return self.add(computed(op, *operands, **params))
        on_numbers = all(kind in PYTHON_NUMBERS for kind in kinds)
        if on_numbers and not op.elementwise and op is not AS_ARRAY:
            operands = [self.emit(AS_ARRAY, (x,), {}).instruction for x in operands]
        elif _comes_apart(op, operands):
            return op.kernel(*(Traced(self, x) for x in operands), **params)
        if "key" in params:
            params = {**params, "key": tuple(map(self._key_part, params["key"]))}
        return self.add(computed(op, *operands, **params))

    def call(self, kind: Op, function: Rule, args: Sequence[object]) -> Traced | None:
        """Record Python that has to run at every replay."""
        args = [x.instruction if isinstance(x, Traced) else x for x in args]
        result = function(*map(value_of, args))
        traced = self.add(Instruction(kind, (function, *args), {}, result))
        return None if result is None else traced

    def operand(self, x: object) -> Any:
        """An instruction, or a Python number. A plain array is a constant, as all others have stand-ins."""
        if isinstance(x, Traced):
            return x.instruction if x.tape is self else self.operand(untraced(x))
        if type(x) in PYTHON_NUMBERS or type(x) is Instruction:
            return x
        if isinstance(x, (list, tuple)) and isinstance(stacked := as_operand(x), Traced):
            return stacked.instruction
        array = real_array(x)
        known = self._constants.get(id(array))
        if known is None or not same(known.value, array):
            known = self._constants[id(array)] = self.add(constant(array.copy("K"))).instruction
        return known

    def _key_part(self, part: object) -> object:
        if not isinstance(part, (Traced, np.ndarray)):
            return part
        instruction = self.operand(part)
        if np.result_type(instruction.value) != np.bool_:
            return instruction
        return self.fixed(instruction, "A mask as an index, which decides a shape (use np.where),")

    def fixed(self, x: Instruction, use: str) -> Any:
        """Plain numbers, if they come from captured arrays alone. When those change, record again."""
        behind, seen = [x], {x}
        for each in behind:  # the list grows as we walk it
            if each.op is CALL or (each.place and each not in self.captured):
                raise reading(use)
            new = [source for source in dict.fromkeys(each.sources()) if source not in seen]
            seen.update(new)
            behind += new
        names = self.guards.names
        for each in behind:
            if each in self.captured and each not in self._fixed:
                self._fixed.add(each)
                self.guards.add(f"same({each.place}, {names.name(each.value.copy())})")
        if not isinstance(x.value, np.ndarray):
            return x.value
        numbers = np.array(x.value)
        numbers.flags.writeable = False
        return numbers
