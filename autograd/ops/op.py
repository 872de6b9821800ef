"""What an op is: a name, a way to print it, a kernel that computes it, and one rule per input.

Rules are written with operators and other ops only, and choose with `where`, since `if` suits only a
plain constant. So what you pass in decides what a rule gives back: floats for floats, arrays for arrays,
nodes for nodes (a higher derivative), and symbols for symbols (the formula on an edge).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""A numpy array of any dtype. Where a rule takes one, a Tensor or a symbol can stand in for it."""
Numbers = float | Array
"""What a node holds: a float in a Value, and an array in a Tensor."""
Rule = Callable[..., Any]
Params = Mapping[str, Any]
"""An op's settings that are not differentiated, such as `axis`."""
NO_PARAMS: Params = {}

PYTHON_NUMBERS = {float, int, bool}

Form = Literal["float", "array", "either"]


class Operand:
    """Anything that gives ops a meaning of its own: a Value, a Tensor, a symbol in a formula."""

    __slots__ = ()

    def apply_op(self, op: Op, inputs: Sequence[Any], params: Params = NO_PARAMS) -> Any:
        """The result of `op`, one of whose inputs is this."""
        raise NotImplementedError

    def release(self, to: str) -> Any:
        """The plain number or array, for a use that nothing can follow. It raises if that matters."""
        raise TypeError(f"{to} needs numbers, and a {type(self).__name__} has none to give.")

    def held_as(self, form: Form) -> object:
        """What a node holds, if it is given this for its numbers."""
        return self.release("Making an array or a Tensor of it")


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Op:
    """One operation and its derivatives. Call it like a function."""

    name: str
    symbol: str
    kernel: Rule
    """Computes the result from arrays."""
    rules: tuple[Rule, ...]
    """One per input that can have a gradient. A comparison has none."""
    scalar: Rule
    """Computes the result from Python floats, where that is quicker than the kernel."""
    elementwise: bool = False
    variadic: bool = False
    """Takes any number of inputs, which share `rule(delta, y, inputs, position)`."""
    builtin: bool = True

    def __call__(self, *inputs: object, **params: Any) -> Any:
        """Run it on these inputs, with settings such as `axis=`."""
        return self.compute(inputs, params)

    def compute(self, inputs: Sequence[object], params: Params) -> Any:
        """What the inputs are decides what an op does."""
        only_floats, has_objects = True, False
        for x in inputs:
            if type(x) in PYTHON_NUMBERS:
                continue
            only_floats = False
            if type(x) is np.ndarray:
                has_objects = has_objects or x.dtype.hasobject
            elif isinstance(x, Operand):
                return x.apply_op(self, inputs, params)
            else:
                has_objects = has_objects or isinstance(x, (list, tuple))
        if only_floats:
            try:
                return self.scalar(*inputs, **params)
            except ArithmeticError, ValueError:  # Python's log(0) raises, and numpy's is −inf
                return _via(self.kernel)(*inputs, **params)
        if "key" in params:  # an index is an input too
            for part in params["key"]:
                if isinstance(part, Operand):
                    return part.apply_op(self, inputs, params)
        if has_objects and self.elementwise:
            return self.map(inputs, params)
        return self.kernel(*inputs, **params)

    def map(self, args: Sequence[object], params: Params) -> object:
        """Apply an elementwise op to lists, or to arrays of Values, one element at a time."""
        arrays = [np.asarray(arg) for arg in args]
        if not any(array.dtype == object for array in arrays):
            return self.kernel(*arrays, **params)
        return np.frompyfunc(lambda *each: self(*each, **params), len(args), 1)(*arrays)

    def pass_back(
        self, position: int, delta: Any, y: object, xs: Sequence[object], params: Params
    ) -> Any:
        """The delta that input `position` receives, given the result `y` and the inputs `xs`."""
        if self.elementwise:  # the chain rule: the delta from above, times the local derivative
            local = self.local(position, y, xs, params)
            return delta if type(local) is int and local == 1 else delta * local
        if self.variadic:
            return self.rules[0](delta, y, xs, position, **params)
        return self.rules[position](delta, y, *xs, **params)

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


def _via(kernel: Rule) -> Rule:
    return lambda *xs, **params: np.asarray(kernel(*map(np.float64, xs), **params)).item()
