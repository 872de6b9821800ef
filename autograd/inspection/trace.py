"""The record of one backward pass. Every picture, text and diagnosis is made from it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeGuard, cast

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.backward import backpropagate, match_input
from autograd.graph import Node, downstream, topological_order
from autograd.inspection import formula, notation
from autograd.inspection.formula import Term
from autograd.inspection.names import NodeNames, is_named
from autograd.inspection.notation import Math
from autograd.ops import Array, Numbers, Op


@dataclass(slots=True, eq=False, repr=False)
class Step:
    """One edge of the backward pass: `node` passes a delta to its input at `position`."""

    number: int
    node: Node
    op: Op
    position: int
    delta: Numbers
    """The delta from above: the gradient of `node`."""
    # Each t[i] passes back an array the size of t. Kept, those of a loop would take n² of memory.
    kept_passed: Numbers | None
    kept_total: Numbers | None
    arrivals: list[Step]
    """All the steps to its receiver."""
    names: Callable[[Node], str]
    still_to_come: int = 0
    """How many more deltas will reach the input."""

    @property
    def passed(self) -> Numbers:
        """The delta passed on."""
        if self.kept_passed is not None:
            return self.kept_passed
        return _put_back([self])

    @property
    @np.errstate(all="ignore")
    def total(self) -> Numbers:
        """The sum of the deltas that have reached the input so far."""
        if self.kept_total is not None:
            return self.kept_total
        return sum_passed(self.arrivals[: len(self.arrivals) - self.still_to_come])

    @property
    def complete(self) -> bool:
        """Whether `total` is now the input's gradient."""
        return self.still_to_come == 0

    @property
    def input(self) -> Node:
        """The node that receives the delta."""
        return cast(Node, self.node.inputs[self.position])

    @property
    def sender(self) -> Node:
        """The node that the sweep comes from."""
        return self.node

    @property
    def receiver(self) -> Node:
        """The node that the sweep goes on to."""
        return self.input

    def pass_on(self, delta: Numbers, y: Numbers, *xs: Numbers) -> Numbers:
        """What it would pass on, if its node had these numbers."""
        unsummed = np.asarray(self.op.pass_back(self.position, delta, y, xs, self.node.params))
        return np.asarray(match_input(unsummed, np.asarray(xs[self.position], float)))

    @property
    @np.errstate(all="ignore")
    def local(self) -> Numbers | None:
        """The local derivative. It is None for an op such as matmul, where it is no mere factor."""
        if not self.op.elementwise:
            return None
        local = self.op.local(self.position, self.node.result, self.node.seen, self.node.params)
        return np.array(local, float) if np.ndim(local) else float(local)

    @property
    def is_product(self) -> bool:
        """Whether the step is one number times another."""
        return self.op.elementwise and np.ndim(self.node.result) == 0

    @property
    def formula(self) -> str:
        """The local derivative as a formula or, where there is none, the delta passed on."""
        return self.math().text

    def math(self, inputs: Sequence[Term | Numbers] = ()) -> Math:
        """That formula, as text and as LaTeX. `inputs` writes the node's inputs another way."""
        delta = Term(notation.fill("δ"), self.delta)
        y = Term(notation.name(self.names(self.node)), self.node.result)
        xs = inputs or input_terms(self.node, self.names)
        return formula.derivative(self.op, self.position, delta, y, xs, self.node.params)

    @property
    def summed_axes(self) -> tuple[int, ...]:
        """The axes along which an elementwise op broadcast the input. The delta is summed there."""
        if not self.op.elementwise:
            return ()
        return ops.copied_axes(np.shape(self.delta), np.shape(self.passed))

    def __repr__(self) -> str:
        node, source = (notation.shortened(self.names(x)) for x in (self.node, self.input))
        passed = notation.numbers(self.passed).text
        return notation.printable(
            f"Step({self.number}: {node} → {source}, {self.formula}, passes {passed})"
        )


def sum_passed(steps: Sequence[Step]) -> Numbers:
    """What some steps bring to one node, together."""
    deltas = [step.kept_passed for step in steps if step.kept_passed is not None]
    if picks := [step for step in steps if step.kept_passed is None]:
        deltas.append(_put_back(picks))
    return sum(deltas[1:], start=deltas[0])


def totals(steps: Sequence[Step]) -> dict[Node, Numbers]:
    """What these steps bring to each node."""
    sums: dict[Node, Numbers] = defaultdict(float)
    for step in steps:
        sums[step.receiver] = sums[step.receiver] + step.passed
    return sums


def _put_back(picks: Sequence[Step]) -> Array:
    places = [(np.asarray(step.delta), step.node.params["key"]) for step in picks]
    return ops.put_back(places, np.shape(picks[0].node.seen[0]))


def input_terms(node: Node, names: Callable[[Node], str]) -> list[Term | Numbers]:
    """A node's inputs, with a term for each that has a name."""
    pairs = zip(node.inputs, node.seen, strict=True)
    return [Term(notation.name(names(x)), seen) if is_named(x) else seen for x, seen in pairs]


def behind(ends: Iterable[object], born_since: int = 0) -> set[Node]:
    """Some nodes and all that they were computed from, back to a time of birth."""
    found: set[Node] = set()
    pending = list(ends)
    while pending:
        x = pending.pop()
        if isinstance(x, Node) and x.birth >= born_since and x not in found:
            found.add(x)
            pending += x.inputs
    return found


def replayed(nodes: Iterable[Node], given: Mapping[int, Array]) -> dict[int, Array]:
    """What these nodes would hold, if some before them held other numbers. Both go by `id`."""
    values = dict(given)
    for node in nodes:
        if node.op is not None:
            inputs = (
                values.get(id(x), seen) for x, seen in zip(node.inputs, node.seen, strict=True)
            )
            values[id(node)] = np.asarray(node.op.kernel(*inputs, **node.params))
    return values


@dataclass(eq=False, repr=False)
class Trace:
    """A backward pass, edge by edge."""

    SYMBOL: ClassVar[str] = "δ"
    NOUN: ClassVar[str] = "deltas"

    nodes: list[Node]
    """The nodes that deltas flow through, each after its inputs. The last is the loss."""
    names: NodeNames
    focus: Node | None
    steps: list[Step] = field(default_factory=list)
    grads: dict[Node, Numbers] = field(default_factory=dict)
    arrivals: dict[Node, list[Step]] = field(default_factory=lambda: defaultdict(list))
    """For each node, the steps that bring it a delta."""

    @property
    def root(self) -> Node:
        """The loss."""
        return self.nodes[-1]

    @property
    def start(self) -> Node:
        """The node that has the seed."""
        return self.root

    def follows(self, x: object) -> TypeGuard[Node]:
        """Whether `x` is one of its nodes."""
        return isinstance(x, Node) and x in self.grads

    def reached_by(self, is_open: Callable[[Step], bool]) -> set[Node]:
        """The loss, and the nodes that a delta reaches if it takes only the steps that are open."""
        reached = {self.root}
        for step in self.steps:
            if step.node in reached and is_open(step):
                reached.add(step.input)
        return reached

    def count_what_is_to_come(self) -> None:
        """Tell each step, once all are recorded, how many more reach its receiver."""
        for steps in self.arrivals.values():
            for later, step in enumerate(reversed(steps)):
                step.still_to_come = later

    def value(self, node: Node) -> Any:
        """What the forward pass saw of a node, however its `.data` has changed since."""
        if node.op is not None:
            return node.result
        if steps := self.arrivals.get(node):
            return steps[0].node.seen[steps[0].position]
        return node.read_data()

    def __repr__(self) -> str:
        return f"Trace({len(self.nodes):,} nodes, {len(self.steps):,} steps)"


def require_loss(loss: object) -> None:
    """Refuse anything but a node with a graph behind it."""
    if not isinstance(loss, Node):
        raise TypeError(
            f"Expected a Value or a Tensor, such as a loss, and got a {type(loss).__name__}. "
            "For a model, use nn.draw or nn.diagnose."
        )
    loss.require_graph()


def trace(
    loss: Node,
    seed: ArrayLike | None = None,
    *,
    focus: Node | None = None,
    names: Mapping[Node, str] | None = None,
) -> Trace:
    """Run the backward pass of `loss` and record it. No `.grad` changes.

    `focus` keeps only the paths to one node. `names` gives names to nodes that have none.

    >>> from autograd import Value
    >>> x = Value(3.0, "x")
    >>> [(step.formula, step.passed, step.total) for step in trace(x * x).steps]
    [('x', 3.0, 3.0), ('x', 3.0, 6.0)]
    """
    require_loss(loss)
    order = topological_order(loss)
    record = Trace(order, NodeNames(order, names or {}), focus)
    if focus is not None:
        record.nodes = downstream(order, [focus]) if isinstance(focus, Node) else []
        if not record.nodes:
            raise ValueError(
                "No delta reaches the focus. It has to be a node that the loss was computed from, "
                "and that requires a gradient."
            )

    def watch(
        node: Node, position: int, delta: Numbers, passed: Numbers | None, total: Numbers | None
    ) -> None:
        number, op = len(record.steps) + 1, cast(Op, node.op)
        arrivals = record.arrivals[node.inputs[position]]
        step = Step(number, node, op, position, delta, passed, total, arrivals, record.names)
        record.steps.append(step)
        arrivals.append(step)

    record.grads = backpropagate(record.nodes, loss.first_delta(seed), watch=watch)
    record.count_what_is_to_come()
    for node, steps in record.arrivals.items():
        steps[-1].kept_total = record.grads[node]
    return record
