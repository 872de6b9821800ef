"""The record of one sweep of forward mode. It has the edges of a backward pass, the other way round.

A node's tangent, τ, is how fast it moves when the node at the start moves. Along an edge it is
multiplied by the local derivative, and where edges join their tangents add up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike

from autograd.backward import match_input
from autograd.calls import gradients
from autograd.graph import Node, downstream, enable_grad, topological_order
from autograd.inspection.names import NodeNames
from autograd.inspection.trace import Step, Trace, require_loss, trace
from autograd.intake import real_array
from autograd.ops import Array, Numbers, Op
from autograd.tensor import Tensor


@dataclass(slots=True, eq=False, repr=False)
class TangentStep(Step):
    """The input at `position` passes its tangent to `node`. `delta` holds that tangent."""

    @property
    def sender(self) -> Node:
        return self.input

    @property
    def receiver(self) -> Node:
        return self.node

    def pass_on(self, tangent: Numbers, y: Numbers, *xs: Numbers) -> Numbers:
        return _pass_forward(self.node, self.position, tangent, y, xs)


def _pass_forward(
    node: Node, position: int, tangent: Numbers, y: Numbers, xs: Sequence[Numbers]
) -> Numbers:
    """One input's share of the node's tangent, from the rule that the backward pass uses."""
    op = cast(Op, node.op)
    if op.elementwise:
        passed = tangent * op.local(position, y, xs, node.params)
        return np.broadcast_to(passed, np.shape(y)) if np.ndim(y) else float(passed)
    # The rule gives Jᵀu, and the gradient of (Jᵀu)·τ with respect to u is Jτ.
    with enable_grad():
        u = Tensor(np.ones(np.shape(y)), requires_grad=True)
        back = match_input(op.pass_back(position, u, y, xs, node.params), xs[position])
        share: Array = gradients(np.sum(back * tangent), [u], symbolic=False)[0]
    return share


class TangentTrace(Trace):
    """A sweep from the first node to the last. `grads` holds each node's tangent."""

    SYMBOL: ClassVar[str] = "τ"
    NOUN: ClassVar[str] = "tangents"

    @property
    def start(self) -> Node:
        return self.nodes[0]

    def value(self, node: Node) -> Any:
        if node.op is None and self.steps:  # the start, which is the only leaf
            return self.steps[0].node.seen[self.steps[0].position]
        return super().value(node)


def sweep(
    loss: Node,
    seed: ArrayLike | None,
    focus: Node | None,
    forward_from: Node | None,
    names: Mapping[Node, str] | None = None,
) -> Trace:
    """The record that `draw` and `explain` show: of tangents with `forward_from`, else of deltas."""
    if forward_from is None:
        return trace(loss, seed, focus=focus, names=names)
    if focus is not None:
        raise ValueError(
            "A focus is for the backward pass. Forward mode keeps only the paths from its own "
            "start, so leave the focus out."
        )
    return tangent_trace(loss, seed, forward_from, names)


def tangent_trace(
    loss: Node, seed: ArrayLike | None, start: Node, names: Mapping[Node, str] | None = None
) -> TangentTrace:
    """Give `start` the tangent `seed`, or else 1 in each element, and follow it to `loss`."""
    require_loss(loss)
    order = topological_order(loss)
    record = TangentTrace(_paths_from(start, order), NodeNames(order, names or {}), start)
    record.grads[start] = _first_tangent(seed, getattr(start, "shape", ()))
    _flow(record)
    return record


@np.errstate(all="ignore")  # an inf or a NaN shows in the tangent
def _flow(record: TangentTrace) -> None:
    """In the order of the forward pass, each node adds up what its inputs pass to it."""
    tangents = record.grads
    for node in record.nodes[1:]:
        op = cast(Op, node.op)
        total: Numbers = 0.0
        for position, source in enumerate(node.inputs):
            if isinstance(source, Node) and source in tangents:
                passed = _pass_forward(node, position, tangents[source], node.result, node.seen)
                total = total + passed
                number, arrivals = len(record.steps) + 1, record.arrivals[node]
                step = TangentStep(
                    number,
                    node,
                    op,
                    position,
                    tangents[source],
                    passed,
                    total,
                    arrivals,
                    record.names,
                )
                record.steps.append(step)
                arrivals.append(step)
        tangents[node] = total
    record.count_what_is_to_come()


def _paths_from(start: object, order: list[Node]) -> list[Node]:
    if not isinstance(start, Node):
        raise TypeError(
            "forward_from takes one Value or Tensor, as in forward_from=w, and got a "
            f"{type(start).__name__}. A sweep of forward mode starts at one node."
        )
    if not (nodes := downstream(order, [start])):
        raise ValueError(
            f"No tangent flows from {start.called()} to the result. forward_from has to be a node "
            "that the result was computed from, and that requires a gradient."
        )
    return nodes


def _first_tangent(seed: ArrayLike | None, shape: tuple[int, ...]) -> Numbers:
    given = seed.read_data() if isinstance(seed, Node) else seed
    tangent = np.ones(shape) if given is None else real_array(given).astype(float)
    if tangent.shape != shape:
        raise ValueError(
            f"With forward_from, the seed is the tangent that this node starts with. It needs the "
            f"node's shape, {shape}, and has {tangent.shape}. Leave it out to move each element by 1."
        )
    return tangent if shape else float(tangent)
