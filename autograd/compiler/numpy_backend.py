"""Write a program as straight-line numpy, which reuses the memory of what it no longer needs."""

import functools
import math
from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from autograd import ops
from autograd.compiler.lifetimes import Lifetimes
from autograd.compiler.program import (
    CALL,
    CHECK,
    ITEM,
    TAKE,
    Instruction,
    Namespace,
    Program,
    value_of,
)
from autograd.hooks.replaying import JitError
from autograd.ops import Array, Rule

INFIX = {ops.add: "+", ops.subtract: "-", ops.multiply: "*", ops.divide: "/"}
_REDUCERS = {ops.reduce_sum: np.add, ops.reduce_max: np.maximum, ops.reduce_min: np.minimum}
_METHODS = (ops.reshape, ops.transpose, ops.astype, TAKE)


def compiled(program: Program) -> tuple[Rule, str]:
    writer = Writer(program, Lifetimes(program, program))
    for instruction in program:
        writer.write(instruction)
    return writer.finish()


class Writer:
    def __init__(self, program: Program, lifetimes: Lifetimes) -> None:
        self.program, self.lifetimes, self._uses = program, lifetimes, program.uses()
        self.names = Namespace(np=np, step=None)
        self.lines: list[str] = []
        self._called = {x: self.names.fresh(x.hint) for x in program.inputs}
        self._sharers: dict[Instruction, list[str]] = defaultdict(list)  # names of the same memory
        self._known: dict[Hashable, str] = {}  # numbers that have been made arrays already
        self._notes: dict[str, None] = {}

    # Statements.

    def write(self, x: Instruction) -> None:
        if x.op is None:
            return
        if x.value is None:
            self.lines.append(self._expression(x))
        elif spare := self.lifetimes.spare(x):
            self.lines.append(self._in_place(x, self._called[spare]))
            self._called[x], self._sharers[x] = self._called[spare], self._sharers.pop(spare)
        else:
            expression = self._expression(x)
            self.lines.append(f"{self.declare(x)} = {expression}")
        self.free_after(x)

    def declare(self, x: Instruction) -> str:
        self._called[x] = self.names.fresh(f"t{len(self._called) - len(self.program.inputs)}")
        self._sharers[self.lifetimes.owner[x]].append(self._called[x])
        return self._called[x]

    def free_after(self, x: Instruction) -> None:
        """Large arrays go back to the allocator at once, while they are still in the cache."""
        large = (each for each in self.lifetimes.dying(x) if each.value.nbytes > 1 << 14)
        if names := [name for each in large for name in self._sharers.pop(each, ())]:
            self.lines.append(f"del {', '.join(names)}")

    def finish(self) -> tuple[Rule, str]:
        inputs = ", ".join(map(self.text, self.program.inputs))
        outputs = ", ".join(map(self._returned, self.program.outputs))
        body = "".join(f"    {line}\n" for line in [*self.lines, f"return [{outputs}]"])
        source = f"{''.join(self._notes)}def step({inputs}):\n{body}"
        return np.errstate(all="ignore")(self.names.define(source, "step")), source

    def _returned(self, x: Instruction) -> str:
        # An output that lies in an input or a constant would let the caller write into that.
        borrowed = isinstance(x.value, np.ndarray) and not self.lifetimes.is_ours(x)
        return f"np.array({self.text(x)})" if borrowed else self.text(x)

    # Expressions.

    def _in_place(self, x: Instruction, out: str) -> str:
        assert x.op is not None
        args = self._arguments(x)
        if x.op in INFIX and (out == args[0] or x.op in (ops.add, ops.multiply)):
            other = args[1] if out == args[0] else args[0]
            return f"{out} {INFIX[x.op]}= {other}"
        return f"{self.text(x.op.kernel)}({', '.join(args)}, out={out})"

    def _expression(self, x: Instruction) -> str:
        op, params = x.op, x.params
        assert op is not None
        first, *rest = args = self._arguments(x)
        everything = ", ".join(
            [*args, *(f"{name}={self.text(value)}" for name, value in params.items())]
        )
        if op in (CALL, CHECK) or not op.builtin:
            call = f"{first}({', '.join(rest)})" if op.builtin else f"{self.text(op)}({everything})"
            return f"{self.text(_same_shape)}({call}, {x.shape})" if x.shape else call
        if op in INFIX and not (x.is_number and op is ops.divide):  # Python's 1 / 0 would raise
            return f"{first} {INFIX[op]} {rest[0]}"
        if op is ITEM:
            return f"{first}.item({params['position']})"
        if x.is_number:
            plain = op.elementwise and not params and all(s.is_number for s in x.sources())
            return f"{self.names.name(_on_floats(op) if plain else op, op.name)}({everything})"
        if op is ops.matmul and not ops.is_long(*map(value_of, x.args)):
            if _dot_will_do(*x.args):
                return f"{first}.dot({rest[0]})"
            return f"{first} @ {rest[0]}"
        if op in _REDUCERS and ops.is_plain_sum(x.args[0].value, params["axis"]):
            keeping = ", keepdims=True" if params["keepdims"] else ""
            return f"{self.text(_REDUCERS[op])}.reduce({first}, {params['axis']}{keeping})"
        if op is ops.transpose and params["axes"] == (1, 0):
            return f"{first}.T"
        if op is ops.index:
            return f"{first}[{self.text(params['key'])}]"
        if op in _METHODS:
            return f"{first}.{op.name}({', '.join([*rest, *map(self.text, params.values())])})"
        return f"{self.names.name(op.kernel, op.name)}({everything})"

    def _arguments(self, x: Instruction) -> list[str]:
        """A ufunc is quicker on a number that is an array of the right dtype already."""
        dtypes = [*{source.value.dtype for source in x.sources() if not source.is_number}]
        is_ufunc = x.op and isinstance(x.op.kernel, np.ufunc)
        if is_ufunc and x.shape and [d.kind for d in dtypes] == ["f"]:
            return [self._as_dtype(arg, dtypes[0]) for arg in x.args]
        return list(map(self.text, x.args))

    def _as_dtype(self, x: object, dtype: np.dtype[np.floating]) -> str:
        if type(x) in (int, float):
            return self.text(np.array(x, dtype))
        if not isinstance(x, Instruction) or type(x.value) is not float or self._uses[x] < 2:
            return self.text(x)
        if (x, dtype) not in self._known:
            name = self._known[x, dtype] = self.names.fresh(f"{self.text(x)}_{dtype}")
            self.lines.append(f"{name} = np.array({self.text(x)}, {self.text(dtype)})")
        return self._known[x, dtype]

    def text(self, x: object) -> str:
        if type(x) is Instruction:
            return self.text(x.value) if x.is_constant else self._called[x]
        if isinstance(x, (np.ndarray, np.generic)):
            return self._constant(np.asarray(x))
        if type(x) is tuple:
            parts = ", ".join(map(self.text, x))
            return f"({parts},)" if len(x) == 1 else f"({parts})"
        if x is None or type(x) in (bool, int, str) or (type(x) is float and math.isfinite(x)):
            return f"({x})" if repr(x).startswith("-") else repr(x)
        hint = getattr(x, "__name__", None) or getattr(x, "name", type(x).__name__)
        return "..." if x is ... else self.names.name(x, str(hint).strip("_<>"))

    def _constant(self, array: Array) -> str:
        if array.ndim:
            name, about = self.names.name(array, "c"), f"a constant of shape {array.shape}"
        else:
            key, about = (array.dtype, array.tobytes()), f"{array.item():.9g}"
            hint = f"_{array.item():.3g}".replace("-", "minus_")
            name = self._known[key] = self._known.get(key) or self.names.name(array, hint)
        self._notes[f"# {name} is {about}, as {array.dtype}\n"] = None
        return name


@functools.cache
def _on_floats(op: ops.Op) -> Rule:
    """The op, without the time that it takes to look at what it was given."""

    def quickly(*numbers: float) -> object:
        try:
            return op.scalar(*numbers)
        except ArithmeticError, ValueError:
            return op(*numbers)

    return quickly


def _dot_will_do(a: Instruction, b: Instruction) -> bool:
    """On small matrices, dot has half the overhead of @, and gives the same bits.

    Not so on a 1×1 matrix: dot scales by it, and then takes 0·∞ and 0·NaN for 0.
    """
    return all(len(x.shape) == 2 and 1 < x.value.size < 4096 and x.value.flags.forc for x in (a, b))


def _same_shape(array: Array, shape: ops.Shape) -> Array:
    if array.shape != shape:
        raise JitError(f"Inside jit a result cannot go from shape {shape} to {array.shape}.")
    return array
