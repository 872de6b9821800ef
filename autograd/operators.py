"""Python's operators and numpy's elementwise functions, each handed to its op."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

from autograd import arrays, ops
from autograd.arrays.leaving import without_gradient
from autograd.ops import Op, Operand

_Operand = TypeVar("_Operand")


def _method(op: Op) -> Callable[[_Operand], _Operand]:
    def method(self: Any) -> Any:
        return self.apply_op(op, (self,), {})

    method.__name__ = op.name
    return method


class Arithmetic(Operand):
    """What Values, Tensors and symbols all can do."""

    __slots__ = ()
    __pandas_priority__ = 5000  # so that `series * node` is ours to compute

    def _binary(self, op: Op, a: Any, b: Any) -> Self:
        result: Self = self.apply_op(op, (a, b), {})
        return result

    def __add__(self, other: Any) -> Self:
        return self._binary(ops.add, self, other)

    def __radd__(self, other: Any) -> Self:
        return self._binary(ops.add, other, self)

    def __sub__(self, other: Any) -> Self:
        return self._binary(ops.subtract, self, other)

    def __rsub__(self, other: Any) -> Self:
        return self._binary(ops.subtract, other, self)

    def __mul__(self, other: Any) -> Self:
        return self._binary(ops.multiply, self, other)

    def __rmul__(self, other: Any) -> Self:
        return self._binary(ops.multiply, other, self)

    def __truediv__(self, other: Any) -> Self:
        return self._binary(ops.divide, self, other)

    def __rtruediv__(self, other: Any) -> Self:
        return self._binary(ops.divide, other, self)

    def __floordiv__(self, other: Any) -> Self:
        return self._binary(ops.floor_divide, self, other)

    def __rfloordiv__(self, other: Any) -> Self:
        return self._binary(ops.floor_divide, other, self)

    def __mod__(self, other: Any) -> Self:
        return self._binary(ops.mod, self, other)

    def __rmod__(self, other: Any) -> Self:
        return self._binary(ops.mod, other, self)

    def __pow__(self, other: Any) -> Self:
        return self._binary(ops.power, self, other)

    def __rpow__(self, other: Any) -> Self:
        return self._binary(ops.power, other, self)

    def _update(self, op: Op, other: Any) -> Self:
        """What `+=` and its kin do."""
        return self._binary(op, self, other)

    def __iadd__(self, other: Any) -> Self:
        return self._update(ops.add, other)

    def __isub__(self, other: Any) -> Self:
        return self._update(ops.subtract, other)

    def __imul__(self, other: Any) -> Self:
        return self._update(ops.multiply, other)

    def __itruediv__(self, other: Any) -> Self:
        return self._update(ops.divide, other)

    def __ifloordiv__(self, other: Any) -> Self:
        return self._update(ops.floor_divide, other)

    def __imod__(self, other: Any) -> Self:
        return self._update(ops.mod, other)

    def __ipow__(self, other: Any) -> Self:
        return self._update(ops.power, other)

    def __lt__(self, other: Any) -> Any:
        return ops.less(self, other)

    def __le__(self, other: Any) -> Any:
        return ops.less_equal(self, other)

    def __gt__(self, other: Any) -> Any:
        return ops.greater(self, other)

    def __ge__(self, other: Any) -> Any:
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

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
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

    def __matmul__(self, other: Any) -> Self:
        return self._binary(ops.matmul, self, other)

    def __rmatmul__(self, other: Any) -> Self:
        return self._binary(ops.matmul, other, self)

    def __and__(self, other: Any) -> Self:
        return self._binary(ops.bitwise_and, self, other)

    def __or__(self, other: Any) -> Self:
        return self._binary(ops.bitwise_or, self, other)

    def __imatmul__(self, other: Any) -> Self:
        return self._update(ops.matmul, other)

    def __iand__(self, other: Any) -> Self:
        return self._update(ops.bitwise_and, other)

    def __ior__(self, other: Any) -> Self:
        return self._update(ops.bitwise_or, other)

    def __invert__(self) -> Self:
        inverted: Self = ops.invert(self)
        return inverted


def _is_numeric(x: object) -> bool:
    return isinstance(x, Operand | int | float | list | tuple) or hasattr(x, "__array__")
