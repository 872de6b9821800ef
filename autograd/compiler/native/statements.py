"""What each instruction becomes inside its loop: one line that computes one element."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from autograd import ops
from autograd.compiler.native.layouts import (
    ADD_PRODUCT,
    ASSEMBLIES,
    COMPARISONS,
    PRODUCTS,
    REDUCTIONS,
    Layouts,
    dense_strides,
    has_a_quick_form,
    slowest_first,
)
from autograd.compiler.native.loops import Loop, Place, Reduction, Scratch, fill
from autograd.compiler.numpy_backend import INFIX
from autograd.compiler.program import TAKE, Instruction, value_of
from autograd.ops import Shape

# numpy's power takes the square root for this exponent, from some version on. It differs from C's
# pow at −inf and at −0.
_HALF_IS_SQRT = bool(np.signbit(np.power(np.array([-0.0, -0.0]), 0.5)).all())


@dataclass
class Statements:
    """Writes the instructions of one kernel into its loops."""

    layouts: Layouts
    memory: dict[Instruction, Place]
    registers: dict[Instruction, str]
    scratch: Scratch
    in_register: Callable[[Instruction, Instruction], bool]
    """Whether a source's element is still at hand when an instruction needs it."""
    _copies: dict[Instruction, Place] = field(default_factory=dict)

    def write(self, x: Instruction, loop: Loop) -> None:
        """Add the statements for `x` to its loop."""
        strides, dtype = self.layouts.view(x).strides, x.value.dtype
        if x.op in PRODUCTS:
            loop.followers += self._product(x)
        elif x.op in ASSEMBLIES:
            loop.followers += self._assembly(x)
        elif x.op in REDUCTIONS:
            term, strides = self._term(x, loop, strides)
            loop.reductions.append(
                Reduction(REDUCTIONS[x.op], term, self.memory[x], strides, x.value.size, dtype.name)
            )
        elif x.op is ops.reshape:  # one that has to copy
            element = self._element(x, loop, dense_strides(loop.shape))
            loop.body.append(f"{element} = {self._read(x.args[0], x, loop, dtype)}")
        else:
            loop.body.append(f"{self.registers[x]} = {self._expression(x, loop)}")
            if x in self.memory:
                loop.body.append(f"{self._element(x, loop, strides)} = {self.registers[x]}")

    def _product(self, x: Instruction) -> list[list[str]]:
        """A call of `products.py`, after a copy of b if it lies in neither of the ways that suit."""
        a, b = x.args[-2:]
        (rows, columns), terms, nests = x.shape, b.shape[0], []
        places = [self._place(each) for each in (x, a, b)]
        strides = [
            dense_strides(x.shape),
            self.layouts.view(a).strides,
            self.layouts.view(b).strides,
        ]
        is_dots = self.layouts.suits_dot_products(a, b)
        if columns == 1:
            strides[2] = (strides[2][0], 0 if is_dots else 1)
        elif strides[2][1] != 1 and not is_dots:
            copies = self._copies if x.op is ops.matmul else {}  # only those keep their order
            if b not in copies:
                copies[b] = self.scratch.reserve(x.value.dtype.name, b.value.size)
                nests.append(self._moving(b, "=", copies[b], dense_strides(b.shape)))
            places[2], strides[2] = copies[b], dense_strides(b.shape)
        layout = " ".join(map(str, (rows, columns, terms, *(n for pair in strides for n in pair))))
        pointers = ", ".join(f"further({place.pointer}, {place.start})" for place in places)
        call = Loop((), ())
        factor = self._read(x.args[1], x, call, x.value.dtype) if x.op is ADD_PRODUCT else None
        call.body.append(f"product(({pointers}), '{layout}', {factor})")
        return [*nests, call.lines(self.scratch)]

    def _assembly(self, x: Instruction) -> list[list[str]]:
        """Each argument goes to its own part of the result."""
        pointer, start = self.memory[x]
        adds = x.op is not ops.concatenate
        nests = [fill(self.memory[x], x.value.size, "0")] if adds else []
        for arg, part in zip(x.args, self.layouts.parts(x), strict=True):
            place = Place(pointer, start + part.offset)
            nests.append(self._moving(arg, "+=" if adds else "=", place, part.strides))
        return nests

    def _moving(self, x: Instruction, assignment: str, place: Place, strides: Shape) -> list[str]:
        loop = Loop(x.shape, slowest_first(strides))
        source = self._element(x, loop, self.layouts.view(x).strides)
        loop.body.append(f"{loop.element(place, strides)} {assignment} {source}")
        return loop.lines(self.scratch)

    def _place(self, x: Instruction) -> Place:
        view = self.layouts.view(x)
        pointer, offset = self.memory[view.root]
        return Place(pointer, offset + view.offset)

    def _element(self, x: Instruction, loop: Loop, strides: Shape) -> str:
        return loop.element(self._place(x), strides)

    def _read(self, arg: Instruction | float, x: Instruction, loop: Loop, dtype: DTypeLike) -> str:
        """The element of `arg` that `x` needs, as this dtype."""
        if not isinstance(arg, Instruction):
            text = str(arg) if math.isfinite(arg) else str(arg).replace("inf", "np.inf")
            return _cast(text.replace("nan", "np.nan"), dtype)
        if arg.is_number:
            return _cast(self.memory[arg].pointer, dtype)
        if self.in_register(arg, x):
            text = self.registers[arg]
        elif loop.shape and not arg.shape and arg.value.dtype != bool:  # read once, before the loop
            text = f"{self.registers[x]}_from_{len(loop.before)}"
            place = self._place(arg)
            loop.before.append(f"{text} = {place.pointer}[{place.start}]")
        else:
            own = zip(self.layouts.view(arg).strides, arg.shape, strict=True)
            strides = [0] * (len(loop.shape) - len(arg.shape))
            strides += [stride if length > 1 else 0 for stride, length in own]
            text = self._element(arg, loop, tuple(strides))
            if arg.value.dtype == bool:  # in memory it is a byte
                text = _cast(text, bool)
        return text if arg.value.dtype == dtype else _cast(text, dtype)

    def _term(self, x: Instruction, loop: Loop, strides: Shape) -> tuple[str, Shape]:
        """One term of a reduction, and the strides of the element that it goes into."""
        term = self._read(x.args[0], x, loop, x.value.dtype)
        if x.op is ops.overlap_add:
            return term, _through_windows(strides, x.params["stride"])
        return term, _reduced(strides, len(loop.shape), x.params["axis"])

    def _expression(self, x: Instruction, loop: Loop) -> str:
        op, dtype = x.op, x.value.dtype
        assert op is not None
        if op is ops.windows:
            strides = self.layouts.view(x.args[0]).strides
            return self._element(x.args[0], loop, _through_windows(strides, x.params["stride"]))
        if op in (ops.index, TAKE):
            return _cast(self._picked(x, loop), dtype)
        if op is ops.first_true:
            return self._first_true(x, loop)
        if op is ops.where:
            yes, no = (self._read(arg, x, loop, dtype) for arg in x.args[1:])
            return f"{yes} if {self._read(x.args[0], x, loop, bool)} else {no}"
        common = np.result_type(*map(value_of, x.args)) if op in COMPARISONS else dtype
        args = [self._read(arg, x, loop, common) for arg in x.args]
        if op is ops.clip:
            return f"np.minimum(np.maximum({args[0]}, {args[1]}), {args[2]})"
        if op in (ops.astype, ops.identity):
            return args[0]
        if op is ops.power and _HALF_IS_SQRT and value_of(x.args[1]) == 0.5:
            return f"np.sqrt({args[0]})"
        if op is ops.maximum:  # of two zeros the second, so that relu(−0) is 0 as in numpy
            a, b = args
            return f"{a} if ({a} > {b}) | ({a} != {a}) else {b}"
        if op is ops.sign:  # numba's keeps the sign of a zero, and numpy's does not
            return f"np.sign({args[0]}) + {_cast('0', dtype)}"
        if has_a_quick_form(x):
            return f"{op.name}({args[0]})"
        if op in INFIX and dtype.kind == "f":
            return f"{args[0]} {INFIX[op]} {args[1]}"
        return f"np.{op.name}({', '.join(args)})"

    def _first_true(self, x: Instruction, loop: Loop) -> str:
        others = np.take(x.value, 0, x.params["axis"])
        place = self.scratch.reserve("bool", others.size)
        loop.before += fill(place, others.size, "False")
        strides = _reduced(dense_strides(others.shape), len(x.shape), x.params["axis"])
        taken = loop.element(place, strides)
        true, before = self._read(x.args[0], x, loop, bool), f"{self.registers[x]}_taken"
        loop.body += [f"{before} = {taken} != 0", f"{taken} = {before} | {true}"]
        return f"{true} > {before}"

    def _picked(self, x: Instruction, loop: Loop) -> str:
        source = x.args[0]
        if x.op is TAKE:
            axes = [(x.args[1], source.value.size, 1)]
        else:
            strides = self.layouts.view(source).strides
            axes = list(zip(x.params["key"], source.shape, strides, strict=True))
        terms = []
        for axis, (positions, length, stride) in enumerate(axes):
            i = f"{self.registers[x]}_{axis}"
            loop.body.append(f"{i} = {self._read(positions, x, loop, np.int64)}")
            if not (positions.is_constant and np.min(positions.value) >= 0):
                loop.body += [
                    f"if not -{length} <= {i} < {length}:",
                    f"    raise IndexError('An index is out of bounds for an axis of length {length}.')",
                    f"{i} += {length} * ({i} < 0)",
                ]
            terms.append(f"{i} * {stride}")
        place = self._place(source)
        return f"{place.pointer}[{' + '.join([*terms, place.start])}]"


def _cast(text: str, dtype: DTypeLike) -> str:
    return f"({text} != 0)" if np.dtype(dtype) == bool else f"{np.dtype(dtype)}({text})"


def _reduced(strides: Shape, ndim: int, axis: int | Shape) -> Shape:
    """The strides of a reduction's result, over the axes of its input."""
    axes, kept = np.atleast_1d(axis).tolist(), iter(strides)
    if len(strides) == ndim:
        return tuple(0 if i in axes else stride for i, stride in enumerate(strides))
    return tuple(0 if i in axes else next(kept) for i in range(ndim))


def _through_windows(strides: Shape, step: Shape) -> Shape:
    """The strides of some images, over the axes of their windows."""
    batch, channel, row, column = strides
    return channel, row, column, row * step[0], column * step[1], batch
