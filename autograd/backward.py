"""The backward pass: the chain rule, applied once to every edge of the graph."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.graph import Node

Operands = Callable[[Node], tuple[Any, Sequence[Any]]]
"""Gives the result and the inputs that a node's rules are run on."""

Watcher = Callable[[Node, int, Any, Any, Any], None]
"""Is told of each edge: the node, the input's position, the delta in, the delta out, the sum."""


def as_numbers(node: Node) -> tuple[Any, Sequence[Any]]:
    return node.result, node.seen


@np.errstate(all="ignore")  # an inf or a NaN shows in the gradient, and `diagnose` finds its source
def backpropagate(
    order: Sequence[Node],
    seed: Any,
    operands: Operands = as_numbers,
    watch: Watcher | None = None,
    ends: Collection[Node] = (),
) -> dict[Node, Any]:
    """The gradient of the last node of a topological order, with respect to each node in it.

    Going through the order backward, a node's turn comes after all that use it. So its deltas have
    all arrived, and their sum can be passed on.
    """
    grads: dict[Node, Any] = dict.fromkeys(order)
    grads[order[-1]], stops = seed, set(ends)
    # Each t[i] would pass back an array the size of t. They wait here, to be added up in one go.
    picks: dict[Node, list[tuple[Any, ops.Key]]] = {}
    for node in reversed(order):
        if node in picks:
            passed = ops.put_back(picks.pop(node), np.shape(node._data))
            grads[node] = passed if grads[node] is None else grads[node] + passed
        if (op := node.op) is None or node in stops:
            continue
        delta = grads[node]
        y, xs = operands(node)
        for position, source in enumerate(node.inputs):
            if not (isinstance(source, Node) and source in grads):
                continue
            if op is ops.index and not watch:
                picks.setdefault(source, []).append((delta, node.params["key"]))
            else:
                passed = match_input(
                    op.pass_back(position, delta, y, xs, node.params), xs[position]
                )
                so_far = grads[source]
                grads[source] = passed if so_far is None else so_far + passed
                if watch:
                    watch(node, position, delta, passed, grads[source])
    return grads


def match_input(delta: Any, x: Any) -> Any:
    """Give a delta the shape and dtype of the input that it is for."""
    if not hasattr(x, "shape"):
        return delta
    if delta.shape != x.shape:
        delta = ops.unbroadcast(delta, x.shape)
    return delta if delta.dtype == x.dtype else ops.astype(delta, dtype=x.dtype)
