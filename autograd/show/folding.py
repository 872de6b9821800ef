"""A graph that is too large to read keeps its two ends, and its middle is folded into one card."""

import heapq
import math
from collections import Counter

from autograd.graph import Node
from autograd.inspection.notation import shortened, size_of
from autograd.inspection.trace import Trace


def unfolded(trace: Trace, max_nodes: int) -> set[Node]:
    """The nodes that get a card: all of them, or those nearest the loss and the chief leaves."""
    if len(trace.nodes) <= max_nodes:
        return set(trace.nodes)
    room = max(1, max_nodes // 8)
    depth = {trace.root: 0}
    nearest = [trace.root]
    for node in nearest:
        for source in node.inputs:
            inner = isinstance(source, Node) and source in trace.grads and source.op is not None
            if inner and source not in depth and len(nearest) < room and depth[node] < room // 2:
                depth[source] = depth[node] + 1
                nearest.append(source)

    def rank(leaf: Node) -> tuple[bool, float]:
        grad = trace.grads[leaf]
        size = abs(grad) if isinstance(grad, float) else size_of(grad)
        return trace.names.chosen(leaf) is not None, math.inf if math.isnan(size) else size

    leaves = [node for node in trace.nodes if node.op is None or node is trace.focus]
    return {*nearest, *heapq.nlargest(room, leaves, key=rank)}


def contents(folded: list[Node]) -> list[str]:
    """What the fold holds, by kind."""
    kinds = Counter("leaf" if node.op is None else node.op.name for node in folded)
    lines = [f"{count:,} {shortened(kind)}" for kind, count in kinds.most_common(4)]
    others = len(folded) - sum(count for _, count in kinds.most_common(4))
    return [*lines, f"{others:,} others"] if others else lines
