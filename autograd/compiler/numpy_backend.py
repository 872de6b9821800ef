"""Write a program as straight-line numpy, which reuses the memory of what it no longer needs."""

import math
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.program import (
    CALL,
    CHECK,
    ITEM,
    TAKE,
    VIEWS,
    Instruction,
    Namespace,
    Program,
)
from autograd.errors import JitError

INFIX = {ops.add: "+", ops.subtract: "-", ops.multiply: "*", ops.divide: "/"}
_REDUCERS = {ops.reduce_sum: np.add, ops.reduce_max: np.maximum, ops.reduce_min: np.minimum}


def compiled(program: Program) -> tuple[Callable[..., Any], str]:
    writer = Writer(program, program.instructions)
    for instruction in program:
        writer.write(instruction)
    return writer.finish()


class Writer:
    def __init__(
        self, program: Program, order: Iterable[Instruction], copies: Collection[Instruction] = ()
    ) -> None:
        self.program, self.names, self.lines = (
            program,
            Namespace(np=np, ops=ops, step=None),
            list[str](),
        )
        self.called = {x: self.names.fresh(x.hint) for x in program.inputs}
        self._constants: dict[str, Any] = {}
        self._uses, self._cast = program.uses(), dict[tuple[Instruction, Any], str]()
        self.owner: dict[Instruction, Instruction] = {}  # whose memory each one lies in
        last_use: dict[Instruction, Instruction] = {}
        for x in program:
            shares = x.op in VIEWS and not x.is_number and x not in copies
            self.owner[x] = self.owner[x.args[0]] if shares else x
        for x in order:
            last_use |= {self.owner[source]: x for source in x.sources()}
        for x in program.outputs:
            last_use.pop(self.owner[x], None)
        self.last_use = last_use
        self._sharers: dict[Instruction, list[str]] = {}

    def write(self, x: Instruction) -> None:
        if x.op is None:
            return
        dying = self.dying(x)
        spare = [
            o
            for o in dying
            if o.shape
            and o.shape == x.shape
            and (o.value.dtype, o.value.strides) == (x.value.dtype, x.value.strides)
            and o in x.args
        ]
        if x.value is None:
            self.lines.append(self._expression(x, None))
        elif spare and isinstance(x.op.kernel, np.ufunc) and x.op.elementwise:
            self.lines.append(self._expression(x, self.called[spare[0]]))
            self.called[x] = self.called[spare[0]]
            self._sharers[x] = self._sharers.pop(spare[0])
            dying.remove(spare[0])
        else:
            self.lines.append(f"{self.declare(x)} = {self._expression(x, None)}")
        self.free(o for o in dying if self.owner[x] is not o)

    def dying(self, x: Instruction) -> list[Instruction]:
        """The arrays of our own that nothing needs after `x`."""
        owners = dict.fromkeys(self.owner[source] for source in x.sources())
        return [owner for owner in owners if self.last_use.get(owner) is x and _is_ours(owner)]

    def declare(self, x: Instruction) -> str:
        self.called[x] = self.names.fresh(f"t{len(self.called) - len(self.program.inputs)}")
        self._sharers.setdefault(self.owner[x], []).append(self.called[x])
        return self.called[x]

    def free(self, owners: Iterable[Instruction]) -> None:
        """Large arrays go back to the allocator at once, while they are still in the cache."""
        large = [o for o in owners if o.value.nbytes > 1 << 14]
        if names := [name for o in large for name in self._sharers.pop(o)]:
            self.lines.append(f"del {', '.join(names)}")

    def finish(self) -> tuple[Callable[..., Any], str]:
        # An output that lies in an input or a constant would let the caller write into that.
        borrowed = {
            x
            for x in self.program.outputs
            if isinstance(x.value, np.ndarray) and not _is_ours(self.owner[x])
        }
        outputs = [
            f"np.array({self.text(x)})" if x in borrowed else self.text(x)
            for x in self.program.outputs
        ]
        head = f"def step({', '.join(self.called[x] for x in self.program.inputs)}):"
        notes = [f"# {name} is {about}" for name, about in self._constants.items()]
        source = (
            "\n".join(
                [*notes, "\n    ".join([head, *self.lines, f"return [{', '.join(outputs)}]"])]
            )
            + "\n"
        )
        return np.errstate(all="ignore")(self.names.define(source, "step")), source

    def text(self, x: Any, dtype: Any = None) -> str:
        """How to write an argument. numpy is quicker with a number that has the right dtype already."""
        if type(x) is Instruction and not x.is_constant:
            if dtype is None or type(x.value) is not float or self._uses[x] < 2:
                return self.called[x]
            if (x, dtype) not in self._cast:
                self._cast[x, dtype] = name = self.names.fresh(f"{self.called[x]}_{dtype}")
                self.lines.append(f"{name} = np.array({self.called[x]}, {self.text(dtype)})")
            return self._cast[x, dtype]
        value = x.value if type(x) is Instruction else x
        if type(value) in (int, float) and dtype is not None:
            value = np.array(value, dtype)
        if isinstance(value, np.ndarray | np.generic):
            return self._constant(np.asarray(value))
        if type(value) is tuple:
            return f"({', '.join(map(self.text, value))}{',' * (len(value) == 1)})"
        if type(value) is str or value is ...:
            return "..." if value is ... else repr(value)
        if type(value) in (bool, int, type(None)) or (
            type(value) is float and math.isfinite(value)
        ):
            return f"({value})" if str(value).startswith("-") else str(value)
        return self.names.name(
            value, str(getattr(value, "__name__", getattr(value, "name", "setting"))).strip("_<>")
        )

    def _constant(self, array: Any) -> str:
        about = f"{array.item():.9g}" if array.size == 1 else f"a constant of shape {array.shape}"
        about += f", as {array.dtype}"
        for name, known in self._constants.items() if not array.ndim else ():
            if (
                known == about
                and self.names[name].shape == ()
                and self.names[name].tobytes() == array.tobytes()
            ):
                return name
        name = self.names.name(
            array, "c" if array.ndim else f"_{array.item():.3g}".replace("-", "minus_")
        )
        self._constants[name] = about
        return name

    def _expression(self, x: Instruction, out: str | None) -> str:
        op, params = x.op, x.params
        assert op is not None
        floats = not x.is_number and op.elementwise and _float_dtype(x)
        first, *rest = args = [self.text(arg, floats or None) for arg in x.args]
        settings = [f"{name}={self.text(value)}" for name, value in params.items()]
        if op in (CALL, CHECK) or not op.builtin:
            call = (
                f"{first}({', '.join(rest)})"
                if op.builtin
                else f"{self.text(op)}({', '.join(args)})"
            )
            return f"{self.text(_same_shape)}({call}, {x.shape})" if x.shape else call
        if op in INFIX and not (x.is_number and op is ops.divide):  # Python's 1 / 0 would raise
            if out is None or out == first:
                return f"{first} {INFIX[op]}{'=' * bool(out)} {rest[0]}"
            if op in (ops.add, ops.multiply):
                return f"{out} {INFIX[op]}= {first}"
        if op is ITEM:
            return f"{first}.item({params['position']})"
        if x.is_number:
            return f"{self.text(op)}({', '.join(args + settings)})"
        if op is ops.matmul and not ops.is_long(*(arg.value for arg in x.args)):
            # On small matrices, dot has half the overhead of @, and gives the same bits.
            small = all(
                len(arg.shape) == 2 and arg.value.size < 4096 and arg.value.flags.forc
                for arg in x.args
            )
            return f"{first}.dot({rest[0]})" if small else f"{first} @ {rest[0]}"
        if isinstance(op.kernel, np.ufunc):
            return f"{self.text(op.kernel)}({', '.join(args + [f'out={out}'] * bool(out))})"
        if op in _REDUCERS:
            keeping = ", keepdims=True" * params["keepdims"]
            return f"{self.text(_REDUCERS[op])}.reduce({first}, {params['axis']}{keeping})"
        if op is ops.transpose and params["axes"] == (1, 0):
            return f"{first}.T"
        if op is ops.index:
            return f"{first}[{self.text(params['key'])}]"
        if op in (ops.reshape, ops.transpose, ops.astype, TAKE) and not x.args[0].is_number:
            return f"{first}.{op.name}({', '.join([*rest, *map(self.text, params.values())])})"
        return f"{self.names.name(op.kernel, op.name)}({', '.join(args + settings)})"


def _float_dtype(x: Instruction) -> Any:
    """The one float dtype of its array arguments, which Python numbers beside them would take."""
    dtypes = {a.value.dtype for a in x.sources() if not a.is_number}
    return (
        dtypes.pop()
        if len(dtypes) == 1
        and next(iter(dtypes)).kind == "f"
        and isinstance(getattr(x.op, "kernel", None), np.ufunc)
        else None
    )


def _is_ours(x: Instruction) -> bool:
    """Whether it is a new array at every replay, which nothing outside holds."""
    return (
        x.op is not None
        and x.op.builtin
        and x.op not in (CALL, ops.einsum)
        and isinstance(x.value, np.ndarray | np.generic)
    )


def _same_shape(array: Any, shape: ops.Shape) -> Any:
    if array.shape != shape:
        raise JitError(
            f"Inside jit every result keeps its shape, and one went from {shape} to {array.shape}."
        )
    return array
