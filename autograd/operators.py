"""Python's operators and numpy's elementwise functions, each handed to its op."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from autograd import arrays, ops
from autograd.arrays.leaving import without_gradient
from autograd.ops import NO_PARAMS, Op, Operand, Params


def _method[Kind: Arithmetic](op: Op) -> Callable[[Kind], Kind]:
    def method(self: Kind) -> Kind:
        return self.apply_op(op, (self,))

    method.__name__ = op.name
    return method


class Arithmetic(Operand):
    """What Values, Tensors and symbols all can do."""

    __slots__ = ()
    __pandas_priority__ = 5000  # so that `series * node` is ours to compute

    def apply_op(self, op: Op, inputs: Sequence[Any], params: Params = NO_PARAMS) -> Self:
        raise NotImplementedError

    def __add__(self, other: object) -> Self:
        return self.apply_op(ops.add, (self, other))

    def __radd__(self, other: object) -> Self:
        return self.apply_op(ops.add, (other, self))

    def __sub__(self, other: object) -> Self:
        return self.apply_op(ops.subtract, (self, other))

    def __rsub__(self, other: object) -> Self:
        return self.apply_op(ops.subtract, (other, self))

    def __mul__(self, other: object) -> Self:
        return self.apply_op(ops.multiply, (self, other))

    def __rmul__(self, other: object) -> Self:
        return self.apply_op(ops.multiply, (other, self))

    def __truediv__(self, other: object) -> Self:
        return self.apply_op(ops.divide, (self, other))

    def __rtruediv__(self, other: object) -> Self:
        return self.apply_op(ops.divide, (other, self))

    def __floordiv__(self, other: object) -> Self:
        return self.apply_op(ops.floor_divide, (self, other))

    def __rfloordiv__(self, other: object) -> Self:
        return self.apply_op(ops.floor_divide, (other, self))

    def __mod__(self, other: object) -> Self:
        return self.apply_op(ops.mod, (self, other))

    def __rmod__(self, other: object) -> Self:
        return self.apply_op(ops.mod, (other, self))

    def __pow__(self, other: object) -> Self:
        return self.apply_op(ops.power, (self, other))

    def __rpow__(self, other: object) -> Self:
        return self.apply_op(ops.power, (other, self))

    def in_place(self, op: Op, other: object) -> Self:
        """What `+=` and its kin do."""
        return self.apply_op(op, (self, other))

    def __iadd__(self, other: object) -> Self:
        return self.in_place(ops.add, other)

    def __isub__(self, other: object) -> Self:
        return self.in_place(ops.subtract, other)

    def __imul__(self, other: object) -> Self:
        return self.in_place(ops.multiply, other)

    def __itruediv__(self, other: object) -> Self:
        return self.in_place(ops.divide, other)

    def __ifloordiv__(self, other: object) -> Self:
        return self.in_place(ops.floor_divide, other)

    def __imod__(self, other: object) -> Self:
        return self.in_place(ops.mod, other)

    def __ipow__(self, other: object) -> Self:
        return self.in_place(ops.power, other)

    def __lt__(self, other: object) -> Any:
        return ops.less(self, other)

    def __le__(self, other: object) -> Any:
        return ops.less_equal(self, other)

    def __gt__(self, other: object) -> Any:
        return ops.greater(self, other)

    def __ge__(self, other: object) -> Any:
        return ops.greater_equal(self, other)

    def __eq__(self, other: object) -> Any:
        return ops.equal(self, other) if _is_numeric(other) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return ops.not_equal(self, other) if _is_numeric(other) else NotImplemented

    __hash__ = object.__hash__

    def __float__(self) -> float:
        return float(self.release("float() or a function of the math module"))

    def __int__(self) -> int:
        return int(self.release("int()"))

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self.release("round()")), digits)

    __neg__, __pos__ = _method(ops.negative), _method(ops.identity)
    __abs__ = abs = _method(ops.absolute)
    relu, sigmoid, tanh = _method(ops.relu), _method(ops.sigmoid), _method(ops.tanh)

    # On an array of Values, np.exp looks for a method called exp, and so on.
    exp, exp2, expm1 = _method(ops.exp), _method(ops.exp2), _method(ops.expm1)
    log, log2, log10 = _method(ops.log), _method(ops.log2), _method(ops.log10)
    log1p, sqrt, cbrt = _method(ops.log1p), _method(ops.sqrt), _method(ops.cbrt)
    sin, cos, tan = _method(ops.sin), _method(ops.cos), _method(ops.tan)
    arcsin, arccos, arctan = _method(ops.arcsin), _method(ops.arccos), _method(ops.arctan)
    sinh, cosh, conjugate = _method(ops.sinh), _method(ops.cosh), __pos__
    arcsinh, arccosh, arctanh = _method(ops.arcsinh), _method(ops.arccosh), _method(ops.arctanh)

    def clip(self, min: Any = None, max: Any = None) -> Self:
        clipped: Self = arrays.selection.clip(self, min, max)
        return clipped

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: object, **kwargs: Any) -> object:
        if method == "__call__" and not kwargs and ufunc in arrays.UFUNCS:
            return arrays.UFUNCS[ufunc](*args)
        name = f"np.{ufunc.__name__}" + ("" if method == "__call__" else f".{method}")
        written = [args[0]] if method == "at" else kwargs.get("out", ())
        if any(isinstance(x, Operand) for x in written):
            raise TypeError(
                f"{name} would write into a Tensor behind the graph's back. Use the result that "
                "numpy returns, or write into t.data."
            )
        if "out" in kwargs:
            name += " into an existing array (for `array += node`, write `array = array + node`)"
        elif kwargs:
            name += f" with {', '.join(kwargs)}="
        return without_gradient(name, getattr(ufunc, method), args, kwargs)


class ArrayOperators(Arithmetic):
    """The operators that a single number lacks."""

    __slots__ = ()

    def __matmul__(self, other: object) -> Self:
        return self.apply_op(ops.matmul, (self, other))

    def __rmatmul__(self, other: object) -> Self:
        return self.apply_op(ops.matmul, (other, self))

    def __and__(self, other: object) -> Self:
        return self.apply_op(ops.bitwise_and, (self, other))

    def __or__(self, other: object) -> Self:
        return self.apply_op(ops.bitwise_or, (self, other))

    def __imatmul__(self, other: object) -> Self:
        return self.in_place(ops.matmul, other)

    def __iand__(self, other: object) -> Self:
        return self.in_place(ops.bitwise_and, other)

    def __ior__(self, other: object) -> Self:
        return self.in_place(ops.bitwise_or, other)

    def __invert__(self) -> Self:
        return self.apply_op(ops.invert, (self,))


def _is_numeric(x: object) -> bool:
    return isinstance(x, (Operand, int, float, list, tuple)) or hasattr(x, "__array__")
