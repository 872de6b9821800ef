"""The record of one backward pass. Every picture, text and diagnosis is made from it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from autograd import ops
from autograd.backward import backpropagate
from autograd.graph import Node, downstream, topological_order
from autograd.inspection import formula, notation
from autograd.inspection.formula import Symbol
from autograd.inspection.names import Names, is_named
from autograd.inspection.notation import Math


@dataclass(slots=True, eq=False, repr=False)
class Step:
    """One edge of the backward pass: `node` passes a delta to its input at `position`."""

    number: int
    node: Any
    position: int
    delta: Any
    """The delta from above: the gradient of `node`."""
    passed: Any
    """The delta passed on."""
    total: Any
    """The sum of the deltas that have reached the input so far."""
    names: Callable[[Any], str]
    complete: bool = False
    """Whether that sum is now the input's gradient."""

    @property
    def input(self) -> Any:
        return self.node.inputs[self.position]

    @property
    def local(self) -> Any:
        """The local derivative. It is None for an op such as matmul, where it is no mere factor."""
        node = self.node
        if not node.op.elementwise:
            return None
        with np.errstate(all="ignore"):
            local = node.op.local(self.position, node.result, node.seen, node.params)
        return np.array(local, float) if np.ndim(local) else float(local)

    @property
    def formula(self) -> str:
        """The local derivative as a formula or, where there is none, the delta passed on."""
        return self.math().text

    def math(self) -> Math:
        node = self.node
        delta = Symbol(notation.fill("δ"), self.delta)
        y = Symbol(notation.name(self.names(node)), node.result)
        xs = symbols(node, self.names)
        return formula.derivative(node.op, self.position, delta, y, xs, node.params)

    @property
    def summed_axes(self) -> tuple[int, ...]:
        """The axes along which an elementwise op broadcast the input. The delta is summed there."""
        return (
            ops.copied_axes(np.shape(self.delta), np.shape(self.passed))
            if self.node.op.elementwise
            else ()
        )

    def __repr__(self) -> str:
        node, source = (notation.shortened(self.names(x)) for x in (self.node, self.input))
        passed = notation.numbers(self.passed).text
        return notation.printable(
            f"Step({self.number}: {node} → {source}, {self.formula}, passes {passed})"
        )


def symbols(node: Any, names: Callable[[Any], str]) -> list[Any]:
    """A node's inputs, with a symbol for each that has a name."""
    pairs = zip(node.inputs, node.seen, strict=True)
    return [Symbol(notation.name(names(x)), seen) if is_named(x) else seen for x, seen in pairs]


@dataclass(eq=False, repr=False)
class Trace:
    """A backward pass, edge by edge."""

    nodes: list[Any]
    """The nodes that deltas flow through, each after its inputs. The last is the loss."""
    names: Names
    focus: Node | None
    steps: list[Step] = field(default_factory=list)
    grads: dict[Node, Any] = field(default_factory=dict)
    arrivals: dict[Node, list[Step]] = field(default_factory=lambda: defaultdict(list))
    """For each node, the steps that bring it a delta."""

    @property
    def root(self) -> Any:
        return self.nodes[-1]

    def value(self, node: Any) -> Any:
        """What the forward pass saw of a node, however its `.data` has changed since."""
        if node.op is not None:
            return node.result
        if steps := self.arrivals.get(node):
            return steps[0].node.seen[steps[0].position]
        return node.read_data()

    def __repr__(self) -> str:
        return f"Trace({len(self.nodes):,} nodes, {len(self.steps):,} steps)"


def trace(
    loss: Node,
    seed: Any = None,
    *,
    focus: Node | None = None,
    names: Mapping[Any, str] | None = None,
) -> Trace:
    """Run the backward pass of `loss` and record it. No `.grad` changes.

    `focus` keeps only the paths to one node. `names` gives names to nodes that have none.

    >>> from autograd import Value
    >>> x = Value(3.0, "x")
    >>> [(step.formula, step.passed, step.total) for step in trace(x * x).steps]
    [('x', 3.0, 3.0), ('x', 3.0, 6.0)]
    """
    if not isinstance(loss, Node):
        raise TypeError(
            f"Expected a Value or a Tensor, such as a loss, and got a {type(loss).__name__}. "
            "For a model, use nn.draw or nn.diagnose."
        )
    loss.require_graph()
    order = topological_order(loss)
    record = Trace(order, Names(order, names or {}), focus)
    if focus is not None:
        record.nodes = downstream(order, [focus]) if isinstance(focus, Node) else []
        if not record.nodes:
            raise ValueError(
                "No delta reaches the focus. It has to be a node that the loss was computed from, "
                "and that requires a gradient."
            )

    def watch(node: Node, position: int, delta: Any, passed: Any, total: Any) -> None:
        step = Step(len(record.steps) + 1, node, position, delta, passed, total, record.names)
        record.steps.append(step)
        record.arrivals[node.inputs[position]].append(step)

    record.grads = backpropagate(record.nodes, loss.first_delta(seed), watch=watch)
    for steps in record.arrivals.values():
        steps[-1].complete = True
    return record
