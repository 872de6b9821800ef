"""The backward pass for arrays: the chain rule, applied once to every edge of the graph.

It is the loop of `Value.backward`. But it returns the gradients and stores none, so `grad` and the
pictures use it too.
"""

from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.graph import Node
from autograd.ops import Array, Numbers

Operands = Callable[[Node], tuple[object, Sequence[Any]]]
"""Gives the result and the inputs that a node's rules are run on."""

Watcher = Callable[[Node, int, Numbers, Numbers | None, Numbers | None], None]
"""Is told of each edge: the node, the input's position, the delta in, and unless they wait, the
delta out and the sum."""


def as_numbers(node: Node) -> tuple[object, Sequence[object]]:
    return node.result, node.seen


@np.errstate(all="ignore")  # an inf or a NaN shows in the gradient, and `diagnose` finds its source
def backpropagate[Kind: Node](
    order: Sequence[Kind],
    seed: object,
    operands: Operands = as_numbers,
    watch: Watcher | None = None,
    ends: Container[Node] = (),
) -> dict[Kind, Any]:
    """The gradient of the last node of a topological order, with respect to each node in it.

    Going through the order backward, a node's turn comes after all that use it. So its deltas have
    all arrived, and their sum can be passed on. The nodes in `ends` pass nothing on, like leaves.
    """
    grads: dict[Any, Any] = dict.fromkeys(order)
    grads[order[-1]] = seed
    # Each t[i] would pass back an array the size of t. These wait, and go into one array together.
    picks: dict[Node, list[tuple[Array, ops.Key]]] = {}
    for node in reversed(order):
        if node in picks:
            passed = ops.put_back(picks.pop(node), node.raw_data.shape)
            grads[node] = passed if grads[node] is None else grads[node] + passed
        if (op := node.op) is None or node in ends:
            continue
        delta = grads[node]
        result, seen = operands(node)
        for position, source in enumerate(node.inputs):
            if not (isinstance(source, Node) and source in grads):
                continue
            if op is ops.index:
                picks.setdefault(source, []).append((delta, node.params["key"]))
                if watch:
                    watch(node, position, delta, None, None)
                continue
            passed = op.pass_back(position, delta, result, seen, node.params)
            passed = match_input(passed, seen[position])
            grads[source] = passed if grads[source] is None else grads[source] + passed
            if watch:
                watch(node, position, delta, passed, None if source in picks else grads[source])
    return grads


def match_input(delta: Any, x: Any) -> Any:
    """Give a delta the shape and dtype of the input that it is for. Broadcast copies add up."""
    if not (hasattr(x, "shape") and hasattr(delta, "shape")):
        return delta
    if delta.shape != x.shape:
        delta = ops.unbroadcast(delta, x.shape)
    return delta if delta.dtype == x.dtype else ops.astype(delta, dtype=x.dtype)
