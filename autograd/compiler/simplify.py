"""Do less: work out what is constant, compute nothing twice, and skip what changes nothing.

Each shortcut holds for every number, also for inf, NaN and −0. So x + 0 stays: it turns −0 into 0.
"""

from collections.abc import Hashable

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
    """A shorter program with the same results."""
    new: dict[Instruction, Instruction] = {}
    known: dict[Hashable, Instruction] = {}
    for old in program:
        x = old if old.op is None else old.rewire(lambda source: _literal(new[source]))
        if _is_pure(x):
            is_fixed = all(source.is_constant for source in x.sources())
            x = constant(x.value) if is_fixed and x.op is not ops.broadcast_to else _shortened(x)
        new[old] = known.setdefault(_key(x), x)
    return Program(list(known.values()), [new[x] for x in program.outputs])


def _is_pure(x: Instruction) -> bool:
    """Whether its result depends on its arguments alone. A learner's op may add noise."""
    return x.op is not None and x.op.builtin and x.op not in (CALL, CHECK)


def _literal(x: Instruction) -> Instruction | float:
    return x.value if x.is_constant and x.is_number else x


def _key(x: Instruction) -> Hashable:
    """Instructions with equal keys give equal results."""
    if x.is_constant and np.size(x.value) <= 64:
        array = np.asarray(x.value)
        return type(x.value).__name__, array.shape, array.dtype, array.tobytes()
    if not _is_pure(x):
        return x
    args = [arg if type(arg) is Instruction else repr(arg) for arg in x.args]
    return x.op, *args, *((name, _hashable(value)) for name, value in x.params.items())


def _hashable(x: object) -> Hashable:
    if isinstance(x, tuple):
        return tuple(map(_hashable, x))
    return id(x) if isinstance(x, (Instruction, np.ndarray)) else repr(x)


def _is(x: Instruction | float, number: float) -> bool:
    if isinstance(x, Instruction):
        return x.is_constant and np.size(x.value) == 1 and bool(x.value == number)
    return x == number


def _made_by(op: ops.Op, x: object) -> bool:
    return isinstance(x, Instruction) and x.op is op


def _stands_for(x: object, result: Instruction) -> bool:
    if not isinstance(x, Instruction):
        return False
    if x.is_number or result.is_number:
        return type(x.value) is type(result.value)
    return bool(x.shape == result.shape and x.value.dtype == result.value.dtype)


def _shortened(x: Instruction) -> Instruction:
    op, first = x.op, x.args[0]
    assert op is not None
    # numpy's power has rules of its own for an exponent that is one number.
    if op.elementwise and x.shape and op is not ops.power:
        _drop_broadcasts(x)
    elif op is ops.reshape and _made_by(op, first):
        x.args = first.args
    elif op is ops.transpose and _made_by(op, first):
        axes = tuple(first.params["axes"][i] for i in x.params["axes"])
        x.args, x.params = first.args, {"axes": axes}
    elif op is ops.power and _is(x.args[1], 2) and _stands_for(first, x):
        return computed(ops.multiply, first, first)
    elif op is ops.reduce_sum and _stands_for(first, x) and x.value.dtype.kind == "f":
        return computed(ops.add, first, 0.0)  # each sum has one term
    unchanged = _passed_through(x)
    return unchanged if isinstance(unchanged, Instruction) and _stands_for(unchanged, x) else x


def _drop_broadcasts(x: Instruction) -> None:
    """An elementwise op broadcasts by itself."""
    for i, arg in enumerate(x.args):
        if _made_by(ops.broadcast_to, arg):
            fewer = [*x.args[:i], arg.args[0], *x.args[i + 1 :]]
            if np.broadcast_shapes(*(np.shape(value_of(each)) for each in fewer)) == x.shape:
                x.args = fewer


def _passed_through(x: Instruction) -> object:
    """The argument whose numbers are the result's, if shape and dtype stay. Otherwise None."""
    if x.op is ops.multiply and _is(x.args[0], 1):
        return x.args[1]
    if x.op in (ops.multiply, ops.divide, ops.power) and _is(x.args[1], 1):
        return x.args[0]
    if x.op is ops.transpose and x.params["axes"] == tuple(range(len(x.shape))):
        return x.args[0]
    return x.args[0] if x.op in (ops.reshape, ops.broadcast_to, ops.astype, ops.identity) else None
