"""Derivatives as functions: `grad(f)` is f′, and `grad(grad(f))` is f″.

They take and return floats and arrays. Given nodes, or a function that uses tracked nodes from
outside, such as a model's weights, they return nodes, so that no gradient is lost. Then the rules
run on nodes, so the backward pass builds a graph of its own, which can be differentiated in turn.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays.arguments import as_operand
from autograd.backward import as_numbers, backpropagate
from autograd.errors import LeftGraphError, MixedNodesError
from autograd.graph import (
    Node,
    births,
    downstream,
    is_tracked,
    setting,
    topological_order,
    tracking,
)
from autograd.ops import Operand, Rule
from autograd.pruning import past_wide_joins
from autograd.tensor import Tensor
from autograd.value import Value

Argnums = int | Sequence[int]

differentiating = ContextVar("differentiating", default=False)
"""True inside a function whose derivative is being taken. Results must then stay in the graph."""


def grad(f: Rule, argnums: Argnums = 0) -> Rule:
    """The gradient of `f`, which returns one number, with respect to the arguments at `argnums`.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """
    both = value_and_grad(f, argnums)
    return lambda *args, **kwargs: both(*args, **kwargs)[1]


def value_and_grad(f: Rule, argnums: Argnums = 0) -> Rule:
    """As `grad`, but it returns the value of `f` too, from the same forward pass."""

    def both(*args: object, **kwargs: object) -> tuple[object, object]:
        call = _Call(f, argnums, args, kwargs)
        if call.output.size != 1:
            raise ValueError(
                f"A gradient is that of one number, and the function returned shape "
                f"{call.output.shape}. Sum the result, or use ag.jacobian."
            )
        value = call.element((0,) * call.output.ndim)
        if call.symbolic:
            return value, call.returned(call.gradients(value))
        numbers = value.read_data() if isinstance(value, Node) else value
        return _plain(numbers), call.returned(call.gradients(value))

    return both


def jacobian(f: Rule, argnums: Argnums = 0) -> Rule:
    """Every ∂output/∂input, with the output's axes first. It takes a backward pass per output."""

    def derivatives(*args: object, **kwargs: object) -> Any:
        call = _Call(f, argnums, args, kwargs)
        rows = []
        for index in np.ndindex(call.output.shape):
            element = call.element(index)
            rows.append(call.gradients(element if call.symbolic else past_wide_joins(element)))
        return call.returned(
            [
                _shaped([row[i] for row in rows], call.output.shape + variable.shape)
                for i, variable in enumerate(call.variables)
            ]
        )

    return derivatives


def hessian(f: Rule, argnums: Argnums = 0) -> Rule:
    """Every second derivative of `f`, which returns one number: the Jacobian of its gradient."""
    if not isinstance(argnums, Sequence):
        return jacobian(grad(f, argnums), argnums)
    rows = [jacobian(grad(f, i), argnums) for i in argnums]
    return lambda *args, **kwargs: tuple(row(*args, **kwargs) for row in rows)


def gradients(root: object, wanted: Sequence[Node], symbolic: bool) -> list[Any]:
    """∂root/∂node for each wanted node, as numbers or as nodes. No `.grad` changes."""
    grads: dict[Node, Any] = {}
    if is_tracked(root) and wanted:
        oldest = min(node.birth for node in wanted)
        order = downstream(topological_order(root, born_since=oldest), wanted)
        if order:
            seed = np.ones(root.shape, root.dtype) if isinstance(root, Tensor) else 1.0
            grads = backpropagate(order, seed, _as_nodes if symbolic else as_numbers)
    return [grads[node] if node in grads else _zero_like(node) for node in wanted]


def as_tensors_or_values(run: Callable[[bool], Any], values: bool) -> Any:
    """Plain numbers enter a function as Tensors. If they meet Values there, they enter as Values."""
    if not values:
        try:
            return run(False)
        except MixedNodesError:
            pass
    return run(True)


def holds(kind: type, x: object) -> bool:
    """Whether `x` is of this kind, or is a list or an array with one inside."""
    if isinstance(x, np.ndarray):
        return x.dtype == object and holds(kind, list(x.flat))
    return (
        any(holds(kind, part) for part in x) if isinstance(x, list | tuple) else isinstance(x, kind)
    )


class _Call:
    """One forward pass of `f`, on fresh nodes in the place of the arguments at `argnums`."""

    def __init__(
        self, f: Rule, argnums: Argnums, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> None:
        self.several = isinstance(argnums, Sequence)
        positions = list(argnums) if isinstance(argnums, Sequence) else [operator.index(argnums)]
        if not all(-len(args) <= i < len(args) for i in positions):
            raise TypeError(f"argnums={argnums}, but {len(args)} arguments were given by position.")
        positions = [i % len(args) for i in positions]
        self.symbolic = differentiating.get() or holds(Node, [*args, *kwargs.values()])

        def run(as_values: bool) -> None:
            fresh = self.fresh = {i: _variable(args[i], as_values) for i in positions}
            self.variables = [fresh[i] for i in positions]
            given = [_unboxed(fresh[i]) if i in fresh else arg for i, arg in enumerate(args)]
            self.output = as_operand(f(*given, **kwargs))

        start = next(births)
        with setting(tracking, True), setting(differentiating, True):
            as_tensors_or_values(run, holds(Value, args))
        if tracking.get() and not self.symbolic:
            self.symbolic = _reaches_back(self.output, start)
        if not holds(Node, self.output) and self.output.dtype.kind not in "fiub":
            raise TypeError(f"The function has to return numbers, and it returned {self.output}.")
        if type(self.output) is np.ndarray and not holds(Node, self.output):
            self._refuse_a_cut_graph(f, args, kwargs)

    def _refuse_a_cut_graph(
        self, f: Rule, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> None:
        """Plain numbers have the slope 0. That is right for a constant, or on one side of a jump."""

        def moves_with(nudge: float) -> bool:
            with setting(tracking, True), setting(differentiating, True):
                nudged = {i: _unboxed(np.add(x, nudge)) for i, x in self.fresh.items()}
                result = as_operand(f(*(nudged.get(i, x) for i, x in enumerate(args)), **kwargs))
            return not holds(Node, result) and bool(np.any(abs(result * 1.0 - self.output) > 0))

        if moves_with(1e-3) and moves_with(-1e-3):
            raise LeftGraphError(
                "The result changes with the input, but has no graph behind it, so its gradient "
                "would come out as 0. Look in the function for .item(), .data or .numpy()."
            )

    def element(self, index: tuple[int, ...]) -> Any:
        with setting(tracking, True):
            return self.output[index] if index or type(self.output) is np.ndarray else self.output

    def gradients(self, root: object) -> list[Any]:
        """For each variable, an array or a Tensor of its shape."""
        leaves = [[v] if isinstance(v, Tensor) else list(v.flat) for v in self.variables]
        nodes = [node for some in leaves for node in some]
        found = dict(zip(nodes, gradients(root, nodes, self.symbolic), strict=True))
        if self.symbolic:  # a constant gradient joins the graph too, with the derivative 0
            found = {n: g if is_tracked(g) else ops.where(True, g, n) for n, g in found.items()}
        return [
            found[v] if isinstance(v, Tensor) else _shaped([found[n] for n in v.flat], v.shape)
            for v in self.variables
        ]

    def returned(self, results: Sequence[object]) -> object:
        plain = [r if isinstance(r, Node) else _plain(r) for r in results]
        return tuple(plain) if self.several else plain[0]


def _reaches_back(output: Any, start: int) -> bool:
    """Whether the output depends on a tracked node that is older than `start`."""
    pending = [x for x in ([output] if isinstance(output, Node) else output.flat) if is_tracked(x)]
    found = set(pending)
    for node in pending:  # the list grows as we walk it
        if node.birth < start:
            return True
        new = {source for source in node.inputs if is_tracked(source)} - found
        found |= new
        pending += new
    return False


def _shaped(parts: list[object], shape: ops.Shape) -> object:
    return as_operand(parts).reshape(shape)


def _plain(x: object) -> object:
    """A Python number, or an array of the caller's own. A stand-in gives a stand-in for either."""
    if isinstance(x, Operand):
        return np.copy(x) if getattr(x, "ndim", 0) else x.held_as("float")  # type: ignore[call-overload]
    array = np.array(x)
    return array if array.ndim else array.item()


def _variable(arg: object, as_values: bool) -> Any:
    """A Tensor, or an array of Values, that is this call's alone. So calls can be nested."""
    x = as_operand(arg)
    if isinstance(x, Tensor) or not as_values:
        return _fresh(x, Tensor)
    return np.reshape([_fresh(element, Value) for element in x.ravel().tolist()], x.shape)


def _fresh(x: Any, kind: type[Tensor | Value]) -> Any:
    return ops.identity(x) if is_tracked(x) else kind(x, requires_grad=True)


def _unboxed(variable: object) -> object:
    return variable[()] if type(variable) is np.ndarray else variable


def _zero_like(node: Node) -> object:
    return np.zeros(node.shape, node.dtype) if isinstance(node, Tensor) else 0.0


def _as_nodes(node: Node) -> tuple[object, Sequence[object]]:
    inputs = zip(node.inputs, node.seen, strict=True)
    return _holding(node, node.result), [_holding(n, x) if is_tracked(n) else x for n, x in inputs]


def _holding(node: Node, seen: object) -> Node:
    """The node, or a stand-in for it if its numbers have changed since the forward pass."""
    if node.raw_data is seen:
        return node
    stand_in: Node = ops.identity(node)
    stand_in.raw_data = stand_in.result = seen
    return stand_in
