"""A number, or a vector of them, whose operators write machine code. Generated loops run on these.

Left to itself, LLVM makes vectors of long loops only, and a layer's rows are short.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import DTypeLike

writer: ContextVar[ir.IRBuilder] = ContextVar("writer")
"""Where the machine code goes."""

_INT32 = ir.IntType(32)
_FLOATS = {4: ir.FloatType(), 8: ir.DoubleType()}


def _arithmetic(on_floats: str, on_integers: str) -> Callable[[Number, object], Number]:
    def method(self: Number, other: object) -> Number:
        if not isinstance(other, (Number, int, float)):
            return NotImplemented  # type: ignore[no-any-return]
        instruction = getattr(writer.get(), on_floats if self.is_float else on_integers)
        return Number(instruction(*_alike(self, other)), self.dtype)

    return method


def _comparison(sign: str) -> Callable[..., Any]:
    def method(self: Number, other: Number | float) -> Number:
        code = writer.get()
        on_floats = code.fcmp_unordered if sign == "!=" else code.fcmp_ordered  # for NaN
        compare = on_floats if self.is_float else code.icmp_signed
        return Number(compare(sign, *_alike(self, other)), "bool")

    return method


class Number:
    def __init__(self, code: ir.Value, dtype: DTypeLike) -> None:
        self.code, self.dtype = code, np.dtype(dtype)
        self.is_float = self.dtype.kind == "f"
        self.count: int = getattr(code.type, "count", 0)
        """How many numbers it has, side by side. A single one that is no vector has 0."""

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __truediv__ = _arithmetic("fsub", "sub"), _arithmetic("fdiv", "sdiv")
    __and__, __or__ = _arithmetic("and_", "and_"), _arithmetic("or_", "or_")
    __lshift__, __rshift__ = _arithmetic("shl", "shl"), _arithmetic("ashr", "ashr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _comparison("=="), _comparison("!=")

    def __neg__(self) -> Number:
        return Number(writer.get().fneg(self.code), self.dtype)

    def __invert__(self) -> Number:
        return Number(writer.get().not_(self.code), self.dtype)

    def view(self, dtype: DTypeLike) -> Number:
        """The same bits, read as another dtype."""
        return Number(writer.get().bitcast(self.code, type_of(dtype, self.count)), dtype)

    def lane(self, i: int) -> Number:
        """One number of a vector. A single number is the same in every lane."""
        if not self.count:
            return self
        return Number(writer.get().extract_element(self.code, _INT32(i)), self.dtype)

    def picked(self, lanes: Sequence[int], beyond: float = 0) -> Number:
        """These lanes of a vector. Those past its end are `beyond`."""
        order = ir.VectorType(_INT32, len(lanes))([min(i, self.count) for i in lanes])
        return Number(writer.get().shuffle_vector(*_alike(self, beyond), order), self.dtype)

    def spread(self, count: int) -> Number:
        """A single number in each of so many lanes. A vector stays as it is."""
        if self.count or not count:
            return self
        code = writer.get()
        first = code.insert_element(type_of(self.dtype, 1)(ir.Undefined), self.code, _INT32(0))
        everywhere = ir.VectorType(_INT32, count)(None)
        return Number(code.shuffle_vector(first, first, everywhere), self.dtype)


def type_of(dtype: DTypeLike, count: int = 0) -> ir.Type:
    kind, size = np.dtype(dtype).kind, np.dtype(dtype).itemsize
    single = _FLOATS[size] if kind == "f" else ir.IntType(1 if kind == "b" else 8 * size)
    return ir.VectorType(single, count) if count else single


def joined(lanes: Sequence[Number]) -> Number:
    """Single numbers as one vector."""
    vector = type_of(lanes[0].dtype, len(lanes))(ir.Undefined)
    for i, lane in enumerate(lanes):
        vector = writer.get().insert_element(vector, lane.code, _INT32(i))
    return Number(vector, lanes[0].dtype)


def _alike(first: Number, *others: Number | float) -> list[ir.Value]:
    """The code of each, with the dtype of the first and the same count."""
    numbers = [first, *(cast(x, first.dtype) for x in others)]
    count = max(x.count for x in numbers)
    return [x.spread(count).code for x in numbers]


def cast(x: Number | float, dtype: DTypeLike) -> Number:
    dtype, code = np.dtype(dtype), writer.get()
    if not isinstance(x, Number):
        with np.errstate(over="ignore"):
            return Number(type_of(dtype)(np.array(x, dtype).item()), dtype)
    if x.dtype == dtype:
        return x
    if dtype.kind == "b":
        nonzero: Number = x != 0
        return nonzero
    if dtype.kind == "i" and x.is_float:  # any whole number will do for NaN, as in numpy
        count = f"v{x.count}" if x.count else ""
        name = f"llvm.fptosi.sat.{count}i64.{count}f{8 * x.dtype.itemsize}"
        return Number(_call(name, [x.code], type_of(dtype, x.count)), dtype)
    ways = {"if": code.sitofp, "uf": code.uitofp, "bf": code.uitofp}
    ways |= {"ii": code.sext, "ui": code.zext, "bi": code.zext}
    ways["ff"] = code.fpext if dtype.itemsize > x.dtype.itemsize else code.fptrunc
    return Number(ways[x.dtype.kind + dtype.kind](x.code, type_of(dtype, x.count)), dtype)


def where(condition: Number, yes: Number, no: Number | float) -> Number:
    count = max(x.count for x in (condition, yes, cast(no, yes.dtype)))
    chosen = writer.get().select(condition.spread(count).code, *_alike(yes.spread(count), no))
    return Number(chosen, yes.dtype)


def _call(name: str, args: Sequence[ir.Value], result: ir.Type | None = None) -> ir.Value:
    code = writer.get()
    kind = ir.FunctionType(args[0].type if result is None else result, [x.type for x in args])
    return code.call(cgutils.get_or_insert_function(code.module, kind, name), args)


def _instruction(name: str) -> Callable[..., Number]:
    """What the processor does for a whole vector."""

    def function(x: Number, *others: Number | float) -> Number:
        args = _alike(x, *others)
        count = getattr(args[0].type, "count", 0)
        kind = f"v{count}" if count else ""
        return Number(_call(f"llvm.{name}.{kind}f{8 * x.dtype.itemsize}", args), x.dtype)

    return function


def _from_c(name: str) -> Callable[..., Number]:
    """What C's library does, for one number at a time."""

    def function(*args: Number) -> Number:
        if count := max(x.count for x in args):
            return joined([function(*(x.lane(i) for x in args)) for i in range(count)])
        dtype = args[0].dtype
        return Number(_call(f"{name}f" if dtype == np.float32 else name, _alike(*args)), dtype)

    return function


sqrt, absolute, copysign = map(_instruction, ("sqrt", "fabs", "copysign"))
times_plus = _instruction("fmuladd")
exp, expm1, log, log1p = map(_from_c, ("exp", "expm1", "log", "log1p"))
sin, cos, tanh, power = map(_from_c, ("sin", "cos", "tanh", "pow"))


def float32(x: Number | float) -> Number:
    return cast(x, np.float32)


def float64(x: Number | float) -> Number:
    return cast(x, np.float64)


def int64(x: Number | float) -> Number:
    return cast(x, np.int64)


def bool_(x: Number | float) -> Number:
    return cast(x, bool)


def add(a: Number, b: Number) -> Number:
    return a + b


def maximum(a: Number, b: Number) -> Number:
    """As in numpy, a NaN wins. Of two zeros it is the second, so that relu(−0) is 0."""
    return where((a > b) | (a != a), a, b)


def minimum(a: Number, b: Number) -> Number:
    return where((a < b) | (a != a), a, b)


def clip(x: Number, low: Number, high: Number) -> Number:
    return minimum(high, maximum(low, x))


def sign(x: Number) -> Number:
    return where(x != x, x, cast(x > 0, x.dtype) - cast(x < 0, x.dtype))
