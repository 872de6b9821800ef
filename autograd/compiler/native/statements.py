"""What each instruction becomes inside its loop: one line that computes one element."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from autograd import ops
from autograd.compiler.native.grouping import Grouping
from autograd.compiler.native.layouts import (
    ADD_PRODUCT,
    ASSEMBLIES,
    COMPARISONS,
    PRODUCTS,
    REDUCTIONS,
    Layouts,
    dense_strides,
    fixed_number,
    slowest_first,
)
from autograd.compiler.native.loops import (
    IN_HALVES,
    MOST_FLOAT32_TERMS,
    Loop,
    Place,
    Reduction,
    Scratch,
    block,
    fill,
)
from autograd.compiler.numpy_backend import INFIX
from autograd.compiler.program import TAKE, Instruction, value_of
from autograd.ops import Shape

# numpy's power takes the square root for this exponent, from some version on. It differs from C's
# pow at −inf and at −0.
_HALF_IS_SQRT = bool(np.signbit(np.power(np.array([-0.0, -0.0]), 0.5)).all())
_FEWEST_HALVED = 150_000  # multiplications: a few microseconds
_CASTS = {np.dtype(name): name for name in ("float32", "float64", "int64", "bool_")}
_LOGIC = {ops.logical_and: "{} & {}", ops.logical_or: "{} | {}", ops.logical_not: "~{}"}
_SIGNS = {op: f"{{}} {sign} {{}}" for op, sign in (INFIX | COMPARISONS).items()}
_SIGNS |= {ops.negative: "-{}", ops.square: "{0} * {0}", ops.absolute: "absolute({})"}


class _Matrices(NamedTuple):
    """A matrix, or a batch of them."""

    place: Place
    strides: Shape


@dataclass
class Statements:
    """Writes the instructions of one kernel into its loops."""

    grouping: Grouping
    memory: dict[Instruction, Place]
    registers: dict[Instruction, str]
    scratch: Scratch
    _copies: dict[Instruction, Place] = field(default_factory=dict)

    @property
    def layouts(self) -> Layouts:
        return self.grouping.layouts

    def write(self, x: Instruction) -> None:
        """Add the statements for `x` to its loop."""
        loop = self.grouping.loops[self.grouping.loop_of[x]]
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
        """Calls of `products.py`, after a copy of b if it lies in neither of the ways that suit."""
        a, b = x.args[-2:]
        y, left, right = (_Matrices(self._place(m), self._strides(m, x.shape)) for m in (x, a, b))
        nests, is_dots = [], self.layouts.suits_dot_products(a, b)
        if x.shape[-1] == 1:
            right = _Matrices(right.place, (*right.strides[:-1], 0 if is_dots else 1))
        elif right.strides[-1] != 1 and not is_dots:
            copies = self._copies if x.op is ops.matmul else {}  # only those keep their order
            if b not in copies:
                copies[b] = self.scratch.reserve(x.value.dtype.name, b.value.size)
                nests.append(self._moving(b, "=", copies[b], dense_strides(b.shape)))
            right = _Matrices(copies[b], _broadcast(dense_strides(b.shape), b.shape, x.shape))
        # A long running sum loses digits. A dot product keeps eight of them side by side.
        terms, longest = b.shape[-2], MOST_FLOAT32_TERMS * (8 if is_dots else 1)
        if terms <= longest:
            return [*nests, self._multiplying(x, (y, left, right), range(0, terms, terms))]
        if x.op is ops.matmul:
            nests.append(fill(y.place, x.value.size, "0"))
        rest = terms % longest
        nests.append(self._multiplying(x, (y, left, right), range(0, terms - rest, longest)))
        if rest:
            nests.append(self._multiplying(x, (y, left, right), range(terms - rest, terms, rest)))
        return nests

    def _multiplying(
        self, x: Instruction, matrices: tuple[_Matrices, _Matrices, _Matrices], terms: range
    ) -> list[str]:
        """A product for each matrix of the batch, and for each step of `terms`."""
        y, a, b = matrices
        loop = Loop((*x.shape[:-2], len(terms)), tuple(range(len(x.shape) - 1)), in_vectors=False)
        arguments = []
        for each, per_term in ((y, 0), (a, a.strides[-1]), (b, b.strides[-2])):
            place = Place(each.place.pointer, each.place.offset + terms.start * per_term)
            index = loop.index(place, (*each.strides[:-2], terms.step * per_term))
            row, column = each.strides[-2:]
            arguments.append(f"Matrix({place.pointer}.further({index}), {row}, {column})")
        factor = None
        if x.op is ADD_PRODUCT:
            factor = self._read(x.args[1], x, loop, x.value.dtype)
        elif terms.step < x.args[1].shape[-2]:  # a part of each sum, to add to the other parts
            factor = _cast("1", x.value.dtype)
        sizes = (*x.shape[-2:], terms.step)
        is_halved = self.layouts.without_numpy and math.prod(sizes) >= _FEWEST_HALVED
        half = ", half" if is_halved else ""
        loop.body.append(f"product({', '.join(arguments)}, {sizes}, {factor}{half})")
        lines = loop.lines(self.scratch)
        return block(IN_HALVES, lines) if is_halved else lines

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

    def _strides(self, x: Instruction, shape: Shape) -> Shape:
        return _broadcast(self.layouts.view(x).strides, x.shape, shape)

    def _element(self, x: Instruction, loop: Loop, strides: Shape) -> str:
        return loop.element(self._place(x), strides)

    def _read(self, arg: Instruction | float, x: Instruction, loop: Loop, dtype: DTypeLike) -> str:
        """The element of `arg` that `x` needs, as this dtype."""
        if not isinstance(arg, Instruction):
            return _cast(str(arg), dtype)
        if arg.is_number:
            return _cast(self.memory[arg].pointer, dtype)
        if self.grouping.in_register(arg, x):
            text = self.registers[arg]
        elif loop.shape and not arg.shape:  # read once, before the loop
            text = f"{self.registers[x]}_from_{len(loop.before)}"
            place = self._place(arg)
            loop.before.append(f"{text} = {place.pointer}[{place.start}]")
        else:
            text = self._element(arg, loop, self._strides(arg, loop.shape))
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
            return self._picked(x, loop)
        if op is ops.first_true:
            return self._first_true(x, loop)
        if op is ops.where:
            yes, no = (self._read(arg, x, loop, dtype) for arg in x.args[1:])
            return f"where({self._read(x.args[0], x, loop, bool)}, {yes}, {no})"
        if op in (ops.astype, ops.identity):
            return self._read(x.args[0], x, loop, dtype)
        if op in _LOGIC:
            return _LOGIC[op].format(*(self._read(arg, x, loop, bool) for arg in x.args))
        common = np.result_type(*map(value_of, x.args)) if op in COMPARISONS else dtype
        wide = common if common.kind == "f" else np.int64  # True and False count as 1 and 0
        args = [self._read(arg, x, loop, wide) for arg in x.args]
        if op is ops.power and _HALF_IS_SQRT and fixed_number(x.args[1]) == 0.5:
            return f"sqrt({args[0]})"
        text = _SIGNS[op].format(*args) if op in _SIGNS else f"{op.name}({', '.join(args)})"
        return _cast(text, bool) if dtype.kind == "b" and op not in COMPARISONS else text

    def _first_true(self, x: Instruction, loop: Loop) -> str:
        others = np.take(x.value, 0, x.params["axis"])
        place = self.scratch.reserve("bool", others.size)
        loop.before += fill(place, others.size, "False")
        strides = _reduced(dense_strides(others.shape), len(x.shape), x.params["axis"])
        taken = loop.element(place, strides)
        true, before = self._read(x.args[0], x, loop, bool), f"{self.registers[x]}_taken"
        loop.body += [f"{before} = {taken}", f"{taken} = {before} | {true}"]
        loop.in_turn.add(x.params["axis"] % len(x.shape))
        return f"{true} & ~{before}"

    def _picked(self, x: Instruction, loop: Loop) -> str:
        source = x.args[0]
        if x.op is TAKE:
            axes = [(x.args[1], source.value.size, 1)]
        else:
            strides = self.layouts.view(source).strides
            axes = list(zip(x.params["key"], source.shape, strides, strict=True))
        terms = []
        for positions, length, stride in axes:
            i = self._read(positions, x, loop, np.int64)
            if not (positions.is_constant and np.min(positions.value) >= 0):
                i, loop.may_raise = f"position({i}, {length})", True
            terms.append(f"{i} * {stride}")
        place = self._place(source)
        return f"{place.pointer}[{' + '.join([*terms, place.start])}]"


def _cast(text: str, dtype: DTypeLike) -> str:
    return f"{_CASTS[np.dtype(dtype)]}({text})"


def _broadcast(strides: Shape, shape: Shape, to: Shape) -> Shape:
    """The strides of an array, over the axes of a shape that it is broadcast to."""
    own = (stride if length > 1 else 0 for stride, length in zip(strides, shape, strict=True))
    return (0,) * (len(to) - len(shape)) + tuple(own)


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
