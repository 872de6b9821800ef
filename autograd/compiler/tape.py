"""The tape: every op of one call, in order, with the numbers that it gave."""

import operator
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays.arguments import as_operand
from autograd.compiler.guards import Guards, same
from autograd.compiler.program import AS_ARRAY, CALL, CHECK, Instruction, computed, value_of
from autograd.compiler.randomness import Dice
from autograd.compiler.traced import Traced, untraced
from autograd.errors import JitError
from autograd.graph import setting
from autograd.ops import PYTHON_NUMBERS, Op, Params, Rule, recorder
from autograd.tensor import real_array

# Their kernels are written with other ops, so running them on traced arrays takes them apart. Then
# a back end needs to know only the parts, and forward and backward can share them.
_TAKEN_APART = {
    *(ops.sigmoid, ops.relu, ops.softplus, ops.leaky_relu, ops.elu, ops.gelu, ops.normal_cdf),
    *(ops.softmax, ops.log_softmax, ops.cross_entropy, ops.one_hot, ops.linear),
    *(ops.binary_cross_entropy, ops.logistic_loss, ops.reduce_mean),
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
        self.found: dict[Instruction, Any] = {}
        """The plain arrays that ops were given. They are constants, or live: see `Recording`."""
        self.captured: set[Instruction] = set()
        """The arrays among the function's variables."""
        self._fixed: set[Instruction] = set()
        self._latest: dict[int, Instruction] = {}
        self.dice, self.thread = Dice(), threading.get_ident()
        self.replayable = True
        self.altered = ""
        """The name of some Python state that the function has changed."""

    def add(self, instruction: Instruction) -> Traced:
        self.instructions.append(instruction)
        return Traced(self, instruction)

    def input(self, value: Any, place: str, hint: str) -> Traced:
        return self.add(Instruction(None, (), {}, value, place, hint))

    def emit(self, op: Op, args: Sequence[Any], params: Params) -> Any:
        operands = [self.operand(arg) for arg in args]
        kinds = [type(value_of(x)) for x in operands]
        if op is ops.add and kinds == [float, float] and operands[0] == 0:
            return args[1]  # every Value's gradient starts as 0 + its first delta
        if all(kind is int or kind is bool for kind in kinds):
            if op in _ON_INTEGERS:
                return self.call(_ON_INTEGERS[op], args)
            if op is ops.power and type(operands[1]) is int:
                return self.call(operator.pow, args)
        if not op.builtin:
            with self._replayed_whole():  # a learner's own kernel
                return self.add(computed(op, *operands, **params))
        on_numbers = all(kind in PYTHON_NUMBERS for kind in kinds)
        if on_numbers and not op.elementwise and op is not AS_ARRAY:
            operands = [self.emit(AS_ARRAY, (x,), {}).instruction for x in operands]
        elif _comes_apart(op, operands):
            return op.kernel(*(Traced(self, x) for x in operands), **params)
        if "key" in params:
            params = {**params, "key": tuple(map(self._key_part, params["key"]))}
        return self.add(computed(op, *operands, **params))

    def call(self, function: Rule, args: Sequence[Any], only_checks: bool = False) -> Any:
        """Record Python that has to run at every replay."""
        args = [self.operand(x) if isinstance(x, Traced | np.ndarray) else x for x in args]
        # The checks draw no random numbers, and there may be one for every Value.
        with setting(recorder, None) if only_checks else self._replayed_whole():
            result = function(*map(value_of, args))
        traced = self.add(
            Instruction(CHECK if only_checks else CALL, (function, *args), {}, result)
        )
        return None if result is None else traced

    @contextmanager
    def _replayed_whole(self) -> Iterator[None]:
        """What happens in here happens again at every replay, so the tape looks away."""
        self.dice.look()
        with setting(recorder, None):
            yield
        self.dice.excuse()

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

    def drop_unused_captures(self, outputs: Iterable[Instruction]) -> None:
        """An array that merely lay within the function's reach is no part of what it did."""
        unused = self.captured.difference(outputs)
        for x in self.instructions if unused else ():
            unused.difference_update(x.sources())
        self.instructions = [x for x in self.instructions if x not in unused]

    def _key_part(self, part: Any) -> Any:
        if not isinstance(part, Traced | np.ndarray):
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
                raise JitError.reading(use)
            new = [source for source in dict.fromkeys(each.sources()) if source not in seen]
            seen.update(new)
            behind += new
        names = self.guards.names
        for each in behind:
            if each.op is None and each not in self._fixed:
                self._fixed.add(each)
                # A temporary array cannot change, so its guard always holds.
                place = each.place or names.name(self.found[each])
                self.guards.add(f"same({place}, {names.name(np.array(each.value))})")
        if not isinstance(x.value, np.ndarray):
            return x.value
        numbers = np.array(x.value)
        numbers.flags.writeable = False
        return numbers
