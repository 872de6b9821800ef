"""What an op is: a name, a way to print it, a kernel that computes it, and one rule per input.

Rules are written with operators and other ops only, and choose with `where`, never with `if` on a
number. So what you pass in decides what a rule gives back: floats for floats, arrays for arrays,
nodes for nodes (a higher derivative), and symbols for symbols (the formula on an edge).
"""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""A numpy array of any dtype. Where a rule takes one, a Tensor or a symbol can stand in for it."""
Numbers = float | Array
"""What a node holds: a float in a Value, and an array in a Tensor."""
Rule = Callable[..., Any]
Params = Mapping[str, Any]
"""An op's settings that are not differentiated, such as `axis`."""

PYTHON_NUMBERS = (float, int, bool)

recorder: ContextVar[Any] = ContextVar("recorder", default=None)
"""The tape, while `jit` records a function. On a first reading, skip the lines that mention it."""


class Operand:
    """Anything that gives ops a meaning of its own: a Value, a Tensor, a symbol in a formula."""

    __slots__ = ()

    def apply_op(self, op: "Op", args: Sequence[Any], params: Params) -> Any:
        raise NotImplementedError

    def release(self, to: str) -> Any:
        """The plain number or array, for a use that nothing can follow. It raises if that matters."""
        raise TypeError(f"{to} needs numbers, and a {type(self).__name__} has none to give.")


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Op:
    """One operation and its derivatives. Call it like a function."""

    name: str
    symbol: str
    kernel: Callable[..., Any]
    """Computes the result from arrays."""
    rules: tuple[Rule, ...]
    """One per input that can have a gradient. A comparison has none."""
    scalar: Callable[..., Any]
    """Computes the result from Python floats, where that is quicker than the kernel."""
    elementwise: bool = False
    variadic: bool = False
    """Takes any number of inputs, which share `rule(delta, y, inputs, position)`."""
    builtin: bool = True

    def __call__(self, *args: Any, **params: Any) -> Any:
        arrays = False
        for arg in args:
            if isinstance(arg, Operand):
                return arg.apply_op(self, args, params)
            arrays = arrays or type(arg) not in PYTHON_NUMBERS
        if not arrays:
            return on_floats(self.scalar, self.kernel, args, params)
        if self.elementwise and any(map(_may_hold_nodes, args)):
            return self.map(args, params)
        return self.kernel(*args, **params)

    def map(self, args: Sequence[Any], params: Params) -> Any:
        """Apply an elementwise op to lists, or to arrays of Values, one element at a time."""
        arrays = [np.asarray(arg) for arg in args]
        if not any(array.dtype == object for array in arrays):
            return self.kernel(*arrays, **params)
        return np.frompyfunc(lambda *each: self(*each, **params), len(args), 1)(*arrays)

    def pass_back(
        self, position: int, delta: Any, y: Any, xs: Sequence[Any], params: Params
    ) -> Any:
        """The delta that input `position` receives, given the result `y` and the inputs `xs`."""
        if self.elementwise:
            local = self.local(position, y, xs, params)
            return delta if type(local) is int and local == 1 else delta * local
        if self.variadic:
            return self.rules[0](delta, y, xs, position, **params)
        rule = self.rules[position]
        return rule(delta, y, *xs, **params) if params else rule(delta, y, *xs)

    def local(self, position: int, y: Any, xs: Sequence[Any], params: Params) -> Any:
        """The local derivative of an elementwise op: ∂y/∂xs[position]."""
        rule = self.rules[position]
        try:
            return rule(y, *xs, **params)
        except ArithmeticError:  # Python's 1 / 0 raises, and numpy's is inf
            numbers = [np.float64(x) if type(x) in PYTHON_NUMBERS else x for x in (y, *xs)]
            local = rule(*numbers, **params)
            return float(local) if isinstance(local, float) else local

    def __repr__(self) -> str:
        return self.name


def pointwise(
    name: str, kernel: Rule, *rules: Rule, scalar: Rule | None = None, symbol: str = ""
) -> Op:
    """An op on each element. Each `rule(y, *inputs)` is a local derivative, ∂y/∂input."""
    return Op(name, symbol or name, kernel, rules, scalar or _via(kernel), elementwise=True)


def structural(
    name: str, kernel: Rule, *rules: Rule, symbol: str = "", variadic: bool = False
) -> Op:
    """An op on whole arrays. Each `rule(delta, y, *inputs)` is the delta that an input receives."""
    return Op(name, symbol or name, kernel, rules, _via(kernel), variadic=variadic)


def on_floats(quick: Rule, careful: Rule, floats: Sequence[float], params: Params) -> Any:
    """Compute with Python's floats, but take numpy's inf or NaN where Python would raise."""
    try:
        return quick(*floats, **params)
    except (ArithmeticError, ValueError):
        return _via(careful)(*floats, **params)


def _via(kernel: Rule) -> Rule:
    return lambda *xs, **params: np.asarray(kernel(*map(np.float64, xs), **params)).item()


def _may_hold_nodes(arg: Any) -> bool:
    return arg.dtype.hasobject if type(arg) is np.ndarray else isinstance(arg, list | tuple)
