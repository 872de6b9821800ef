"""A number that remembers how it was computed. Read this file first.

    >>> w, b = Value(0.5), Value(1.0)
    >>> loss = (w * 3 + b) ** 2
    >>> loss.backward()
    >>> loss.data, w.grad, b.grad
    (6.25, 15.0, 5.0)

Forward, each operation makes a new Value that points at its inputs (`apply_op`). Backward, each Value
hands every input its own gradient times a local derivative (`backward`). The derivatives themselves
are in `ops/`, one line each.
"""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import numpy as np

from autograd import arrays, ops
from autograd.errors import MixedNodesError
from autograd.graph import Node, births, is_tracked, refuse_under_jit, topological_order, tracking
from autograd.ops import Op, Operand, Params, Rule, recorder

_NOTHING_MORE: tuple[tuple[Any, ...], tuple[float, ...], Params] = ((), (), {})


class Value(Node):
    """One float in a graph: `.data` is the number, and `.grad` is ∂loss/∂number."""

    # The first two inputs, and the numbers that they held, have slots of their own. In tuples they
    # would triple the objects that the garbage collector visits, and double the time of a step.
    __slots__ = ("_a", "_a_seen", "_b", "_b_seen", "_more")
    _a: Any
    _b: Any
    _a_seen: float
    _b_seen: float
    _more: tuple[tuple[Any, ...], tuple[float, ...], Params]  # further inputs, theirs, settings

    def __init__(
        self,
        data: float,
        name: str | None = None,
        requires_grad: bool = True,
        *,
        label: str | None = None,
    ) -> None:
        self._data = data if type(data) is float else _as_float(data)
        if isinstance(name, tuple):  # micrograd's Value(data, children, op)
            raise TypeError(
                "A Value's second argument is its name. For a new op, use ag.elementwise."
            )
        self._grad = 0.0
        self.name = label if name is None else name
        self.op = self._spent = None
        self.tracked = bool(requires_grad)
        self.birth = next(births)
        if tape := recorder.get():
            tape.made(self)

    # Forward: compute the number, and remember where it came from.

    def apply_op(self, op: Op, args: Sequence[Any], params: Params) -> Any:
        if tape := recorder.get():
            args = tape.beside_values(args)
        if op.elementwise and any(isinstance(arg, np.ndarray | list | tuple) for arg in args):
            return op.map(args, params)  # beside an array, we get an array of Values
        seen = [arg.read_data() if isinstance(arg, Value) else _as_float(arg) for arg in args]
        y = op(*seen, **params)
        if not op.rules:
            return y  # a comparison
        node = Value(y, None, tracking.get() and any(map(is_tracked, args)))
        if node.tracked:
            node.op, node.result, node.birth = op, node._data, next(births)
            node._a, node._a_seen = args[0], seen[0]
            node._b, node._b_seen = (args[1], seen[1]) if len(args) > 1 else (None, 0.0)
            wide = len(args) > 2 or params
            node._more = (tuple(args[2:]), tuple(seen[2:]), params) if wide else _NOTHING_MORE
        else:
            node.birth = -1
        return node

    def _binary(self, op: Op, a: Any, b: Any) -> Any:
        """`apply_op` again, unrolled for the case that fills most graphs: a + b, a * b and so on."""
        x = a._data if type(a) is Value else float(a) if type(a) is int else a
        y = b._data if type(b) is Value else float(b) if type(b) is int else b
        if type(x) is not float or type(y) is not float or recorder.get():
            return self.apply_op(op, (a, b), {})
        try:
            result = op.scalar(x, y)
        except (ArithmeticError, ValueError):
            return self.apply_op(op, (a, b), {})
        if not (tracking.get() and (self.tracked or is_tracked(b))):
            return self.apply_op(op, (a, b), {})
        node = object.__new__(Value)
        node._data = node.result = result
        node._a, node._b = a, b
        node._a_seen, node._b_seen = x, y
        node.op, node._more, node.birth = op, _NOTHING_MORE, next(births)
        node._grad, node.tracked = 0.0, True
        node.name = node._spent = None
        return node

    # Backward: the chain rule.

    @np.errstate(all="ignore")
    def backward(self, seed: float = 1.0) -> None:
        """Give every Value behind this one its `.grad`. Leaves add it to what they have."""
        self.require_graph()
        seed = self.first_delta(seed)
        order: list[Value] = topological_order(self)
        for node in order:
            if node.op is not None:
                node._grad = 0.0
            else:
                node._before_deltas()
        self._grad += seed
        for node in reversed(order):  # by its turn, all of a node's deltas have arrived
            if node.op is None:
                continue
            delta, y, xs = node._grad, node.result, node.seen
            for position, source in enumerate(node.inputs):
                if isinstance(source, Value) and source.tracked:
                    source._grad += node.op.pass_back(position, delta, y, xs, node.params)

    # The rest is bookkeeping.

    @property
    def inputs(self) -> tuple[Any, ...]:  # type: ignore[override]
        if self.op is None:
            return ()
        return (self._a,) if self._b is None else (self._a, self._b) + self._more[0]

    @property
    def seen(self) -> tuple[float, ...]:  # type: ignore[override]
        return (self._a_seen,) if self._b is None else (self._a_seen, self._b_seen) + self._more[1]

    @property
    def params(self) -> Params:  # type: ignore[override]
        return self._more[2]

    @property
    def data(self) -> float:
        return self.item()

    @data.setter
    def data(self, number: float) -> None:
        self._set_data(_as_float(number))

    @property
    def grad(self) -> float:
        refuse_under_jit(".grad")
        grad: float = self._grad
        return grad

    @grad.setter
    def grad(self, number: float | None) -> None:
        if number is None or (type(number) in (int, float) and number == 0):
            self._clear_grad(0.0)
        else:
            self._set_grad(_as_float(number))

    def item(self) -> float:
        """The number, with no link to the graph."""
        refuse_under_jit(".data or .item()")
        number: float = self._data
        return number

    def detach(self) -> "Value":
        """A Value with the same number, through which no gradient flows."""
        return Value(self.read_data(), requires_grad=False)

    def first_delta(self, seed: Any) -> float:
        return 1.0 if seed is None else _as_float(seed)

    def release(self, to: str) -> float:
        self._refuse_to_leave(to)
        return self.item()

    def _update(self, op: Op, other: Any) -> Self:
        # Under no_grad, `p -= lr * p.grad` changes p. But `total = bias; total += w * x` must not
        # change the bias there. What tells them apart is the plain number on the right.
        if not tracking.get() and self.op is None and self.birth >= 0:
            if not isinstance(other, Node):
                self.data = op(self.read_data(), _as_float(other))
                return self
            if op is ops.subtract and self.tracked:
                raise TypeError(
                    "Under no_grad(), `p -= another Value` could be an update of p or a new sum. "
                    "Write `p.data -= other.data` for the one, or `p = p - other` for the other."
                )
        result: Self = self._binary(op, self, other)
        return result

    def __array_function__(
        self, function: Rule, types: object, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> Any:
        if function in arrays.ELEMENTWISE:
            return arrays.FUNCTIONS[function](*args, **kwargs)
        # numpy's own code can compute with Values, once they are inside arrays.
        return function(*map(_boxed, args), **{key: _boxed(arg) for key, arg in kwargs.items()})

    def __eq__(self, other: object) -> Any:
        return self is other if isinstance(other, Node) else super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return self is not other if isinstance(other, Node) else super().__ne__(other)

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return bool(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __repr__(self) -> str:
        name = f", name={self.name!r}" if self.name else ""
        return f"Value(data={self._data}, grad={self._grad}{name})"


def _as_float(number: Any) -> float:
    if isinstance(number, np.ndarray) and number.ndim == 0:
        number = number[()]
    if isinstance(number, float | int | numbers.Real | np.bool_):
        return float(number)
    if isinstance(number, Value):
        return number.release("Using it as the data of another Value")
    if isinstance(number, Node):
        raise MixedNodesError
    if (tape := recorder.get()) and isinstance(number, Operand):
        return cast(float, tape.number(number))
    raise TypeError(
        f"A Value holds one real number, and this is a {type(number).__name__}. "
        "For several numbers, use a Tensor or a list of Values."
    )


def _boxed(arg: Any) -> Any:
    if isinstance(arg, list | tuple):
        return type(arg)(map(_boxed, arg))
    return np.asarray(arg) if isinstance(arg, Value) else arg
