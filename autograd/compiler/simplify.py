"""Do less: work out what is constant, compute nothing twice, and skip what changes nothing."""

from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.program import (
    CALL,
    CHECK,
    Instruction,
    Program,
    computed,
    constant,
    value_of,
)


def simplified(program: Program) -> Program:
    new: dict[Instruction, Instruction] = {}
    known: dict[Any, Instruction] = {}
    instructions: list[Instruction] = []

    def kept(instruction: Instruction) -> Instruction:
        if (key := _key(instruction)) not in known:
            known[key] = instruction
            instructions.append(instruction)
        return known[key]

    for old in program:
        if old.op is None:
            new[old] = kept(old)
            continue
        instruction = old.rewire(lambda x: _literal(new[x]))
        pure = old.op.builtin and old.op not in (CALL, CHECK)
        if (
            pure
            and old.op is not ops.broadcast_to
            and all(x.is_constant for x in instruction.sources())
        ):
            instruction = constant(old.value)
        elif pure:
            instruction = _shortened(instruction)
        new[old] = kept(instruction)
    return Program(instructions, [new[x] for x in program.outputs])


def _literal(x: Instruction) -> Any:
    return x.value if x.is_constant and x.is_number else x


def _key(x: Instruction) -> Any:
    """Instructions with equal keys give equal results."""
    if x.is_constant and np.size(x.value) <= 64:
        return type(x.value), x.shape, np.result_type(x.value), np.asarray(x.value).tobytes()
    if x.op is None or x.op in (CALL, CHECK) or not x.op.builtin:  # a learner's op may add noise
        return x
    args = [arg if type(arg) is Instruction else repr(arg) for arg in x.args]
    return x.op, *args, *((name, _hashable(value)) for name, value in x.params.items())


def _hashable(x: Any) -> Any:
    if isinstance(x, tuple):
        return tuple(map(_hashable, x))
    return id(x) if isinstance(x, Instruction | np.ndarray) else repr(x)


def _is(x: Any, number: float) -> bool:
    fixed = type(x) is not Instruction or (x.is_constant and np.size(x.value) == 1)
    return fixed and bool(value_of(x) == number)


def _stands_for(x: Any, result: Instruction) -> bool:
    if type(x) is not Instruction or x.is_number or result.is_number:
        return type(x) is Instruction and type(x.value) is type(result.value)
    return bool(x.shape == result.shape and x.value.dtype == result.value.dtype)


def _shortened(x: Instruction) -> Instruction:
    op, args = x.op, x.args
    assert op is not None
    if op.elementwise and x.shape:  # it broadcasts by itself
        for i, arg in enumerate(args):
            if type(arg) is Instruction and arg.op is ops.broadcast_to:
                fewer = [*args[:i], arg.args[0], *args[i + 1 :]]
                if np.broadcast_shapes(*(np.shape(value_of(each)) for each in fewer)) == x.shape:
                    x.args = args = fewer
    first = args[0]
    unchanged: list[Any] = []
    if op in (ops.multiply, ops.add):
        unchanged = [a for a, b in (args, args[::-1]) if _is(b, op is ops.multiply)]
    elif op in (ops.divide, ops.power) and _is(args[1], 1):
        unchanged = [first]
    elif op is ops.power and _is(args[1], 2) and _stands_for(first, x):
        return computed(ops.multiply, first, first)
    elif op in (ops.reshape, ops.broadcast_to, ops.astype, ops.identity, ops.reduce_sum):
        unchanged = [first]
        if op is ops.reshape and getattr(first, "op", None) is ops.reshape:
            x.args = unchanged = [first.args[0]]
    elif op is ops.transpose and getattr(first, "op", None) is ops.transpose:
        axes = tuple(first.params["axes"][i] for i in x.params["axes"])
        x.args, x.params = first.args, {"axes": axes}
        unchanged = [x.args[0]] * (axes == tuple(range(len(axes))))
    return next((each for each in unchanged if _stands_for(each, x)), x)
