"""A number that remembers how it was computed. Read this file first.

    >>> w, b = Value(0.5), Value(1.0)
    >>> loss = (w * 3 + b) ** 2
    >>> loss.backward()
    >>> loss.data, w.grad, b.grad
    (6.25, 15.0, 5.0)

Going forward, each operation makes a new Value that points at its inputs. Going backward, each
Value hands every input a delta: its own gradient, times the local derivative. An operation and its
local derivatives together are an *op*, such as `ops.multiply`, and each op is one entry in `ops/`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from autograd import arrays, ops
from autograd.graph import BY_BACKWARD, NO_SOURCES, Node, topological_order, tracking
from autograd.intake import holds_several, take_in
from autograd.ops import NO_PARAMS, Op, Params, Rule


class Value(Node):
    """One float in a graph: `.data` is the number, and `.grad` is ∂loss/∂number."""

    __slots__ = ()

    def __init__(
        self,
        data: float,
        name: str | None = None,
        requires_grad: bool = True,
        *,
        label: str | None = None,
    ) -> None:
        if isinstance(name, tuple):  # micrograd's Value(data, children, op)
            raise TypeError(
                "A Value's second argument is its name. For a new op, use ag.elementwise."
            )
        self.start(take_in(data, "float"), grad=0.0)
        self.name = label if name is None else name
        self.tracked = bool(requires_grad)  # whether deltas flow into it

    # Forward. Each operator names its op. The others, such as 2 * w, -w and w.exp(), are written
    # the same way in operators.py, which Tensors share.

    def __add__(self, other: object) -> Self:
        return self.apply_op(ops.add, (self, other))

    def __sub__(self, other: object) -> Self:
        return self.apply_op(ops.subtract, (self, other))

    def __mul__(self, other: object) -> Self:
        return self.apply_op(ops.multiply, (self, other))

    def __truediv__(self, other: object) -> Self:
        return self.apply_op(ops.divide, (self, other))

    def __pow__(self, other: object) -> Self:
        return self.apply_op(ops.power, (self, other))

    def apply_op(self, op: Op, inputs: Sequence[object], params: Params = NO_PARAMS) -> Self:
        """Compute the result, and have it remember where it came from."""
        seen, tracked = [], False
        for x in inputs:
            if isinstance(x, Value):
                seen.append(x.raw_data)  # its number
                tracked = tracked or x.tracked
            elif type(x) is float or not holds_several(x):
                seen.append(take_in(x, "float"))
            else:  # beside a list or an array, the op goes element by element
                return op(*[_in_an_array(each) for each in inputs], **params)  # type: ignore[no-any-return]
        result = op.compute(seen, params)
        if not op.rules:  # a comparison has no derivative, and gives True or False
            return result  # type: ignore[no-any-return]
        node = Value.__new__(Value)
        node.start(take_in(result, "float"), grad=0.0)
        node.is_step = True  # an op made it, so it is nobody's parameter
        if tracked and tracking.get():  # not under no_grad()
            node.link(op, inputs, seen, params)
        return node  # type: ignore[return-value]

    # Backward: the chain rule.

    @np.errstate(all="ignore")  # an inf or a NaN shows in the gradient, with no warning
    def backward(self, seed: float = 1.0) -> None:
        """Give every Value behind this one its `.grad`. Leaves add it to what they have."""
        first_delta = self.first_delta(seed)
        order = topological_order(self)  # each node comes after its inputs
        for node in order:
            if node.op is None:
                node.grad_sources |= BY_BACKWARD  # a leaf keeps its sum, and now has a gradient
            else:
                node.raw_grad = 0.0  # any other node starts afresh
        self.raw_grad += first_delta
        for node in reversed(order):  # so by a node's turn, all of its deltas have arrived
            for position, source in enumerate(node.inputs):
                if isinstance(source, Value) and source.tracked:
                    source.raw_grad += node.op.pass_back(
                        position, node.raw_grad, node.result, node.seen, node.params
                    )

    def first_delta(self, seed: object) -> float:
        """∂loss/∂loss is 1, unless the caller gives another seed."""
        self.require_graph()
        delta: float = take_in(1.0 if seed is None else seed, "float")
        return delta

    # That is the whole engine. The rest lets you read and set the numbers.

    @property
    def data(self) -> float:
        """The number. Assign to it to change it."""
        return float(self.raw_data)

    @data.setter
    def data(self, number: float) -> None:
        self.raw_data = take_in(number, "float")

    @property
    def grad(self) -> float:
        """∂loss/∂this, after `backward()`. Assign 0 or None to clear it."""
        return float(self.raw_grad)

    @grad.setter
    def grad(self, number: float | None) -> None:
        if number is None or (isinstance(number, (int, float)) and number == 0):
            self.raw_grad, self.grad_sources = 0.0, NO_SOURCES
        else:
            self.write_grad(take_in(number, "float"))

    def item(self) -> float:
        """The number, with no link to the graph."""
        return self.data

    def detach(self) -> Value:
        """A Value with the same number, through which no gradient flows."""
        twin = Value(self.raw_data, requires_grad=False)
        twin.is_step = self.is_step
        return twin

    def release(self, to: str) -> float:
        self.refuse_to_leave(to)
        return self.data

    def in_place(self, op: Op, other: object) -> Self:
        # Under no_grad, `p -= lr * p.grad` changes p. But `total = bias; total += w * x` must not
        # change the bias there. What tells them apart is the plain number on the right.
        if not tracking.get() and not self.is_midway():
            if not isinstance(other, Node) and not holds_several(other):
                self.data = op(self.raw_data, take_in(other, "float"))
                return self
            if op is ops.subtract and self.tracked and not self.is_step:
                raise TypeError(
                    "Under no_grad(), `p -= another Value` could be an update of p or a new sum. "
                    "Write `p.data -= other.data` for the one, or `p = p - other` for the other."
                )
        return self.apply_op(op, (self, other))

    def __array_function__(
        self, function: Rule, types: object, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> object:
        if function in arrays.ELEMENTWISE:
            return arrays.FUNCTIONS[function](*args, **kwargs)
        # numpy's own code can compute with Values, once they are inside arrays.
        named = {key: _in_an_array(arg) for key, arg in kwargs.items()}
        return function(*map(_in_an_array, args), **named)

    # Two Values are equal only if they are the same one, so `in` and dicts tell them apart.

    def __eq__(self, other: object) -> Any:
        return self is other if isinstance(other, Node) else super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return self is not other if isinstance(other, Node) else super().__ne__(other)

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        name = f", name={self.name!r}" if self.name else ""
        return f"Value(data={self.raw_data!r}, grad={self.raw_grad!r}{name})"


def _in_an_array(x: object) -> object:
    if isinstance(x, (list, tuple)):
        return type(x)(map(_in_an_array, x))
    return np.asarray(x) if isinstance(x, Value) else x
