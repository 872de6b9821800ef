"""Find the convolutions and poolings in a graph. Each is half a dozen ops on sliding windows."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.graph import Node

_POOLINGS = {
    ops.first_max: ("max_pool2d", "δ to the largest of each window"),
    ops.reduce_mean: ("avg_pool2d", "δ shared evenly over each window"),
}


class Windowed(NamedTuple):
    """One convolution or pooling."""

    name: str
    nodes: list[Node]
    """The ops that it is made of, in order. The last is its result."""
    images: Node | None
    """None if no delta flows into them, for then the graph does not keep them."""
    to_images: str
    """The rule for the δ that they get."""
    weight: object = None
    bias: object = None

    def rule(self, source: object) -> str:
        """In words, the δ that one of its inputs gets."""
        if source is self.weight:
            return "Σ δ × its window"
        return "Σ δ over each map" if source is self.bias else self.to_images


def windowed(order: Collection[Node]) -> Iterator[Windowed]:
    """Every convolution and pooling among these nodes."""
    biased = {id(node.inputs[0]): node for node in order if _adds_to_each_map(node)}
    for node in order:
        # Both end by moving the batch from the last axis to the first, or by dropping it.
        if node.op not in (ops.transpose, ops.index) or np.ndim(node.seen[0]) != 4:
            continue
        if node.op is ops.transpose and node.params["axes"] != (3, 0, 1, 2):
            continue
        if found := _convolution(node, biased.get(id(node))) or _pooling(node):
            yield found


def _adds_to_each_map(node: Node) -> bool:
    return node.op is ops.add and getattr(node.seen[1], "shape", ())[1:] == (1, 1)


def _made_by(x: object, *wanted: ops.Op) -> list[Node]:
    """x, its first input, and so on, if these ops made them. The oldest comes first."""
    chain: list[Node] = []
    for op in wanted:
        if not (isinstance(x, Node) and x.op is op):
            return []
        chain.insert(0, x)
        x = x.inputs[0]
    return chain


def _pooling(end: Node) -> Windowed | None:
    for op, (name, rule) in _POOLINGS.items():
        if chain := _made_by(end.inputs[0], op, ops.reshape, ops.windows):
            return Windowed(name, [*chain, end], chain[0].inputs[0], rule)
    return None


def _convolution(end: Node, with_bias: Node | None) -> Windowed | None:
    if not (chain := _made_by(end.inputs[0], ops.reshape, ops.matmul)):
        return None
    filters = _made_by(chain[0].inputs[0], ops.reshape)
    windows = _made_by(chain[0].inputs[1], ops.reshape, ops.windows)
    tracked = getattr(chain[0].inputs[1], "requires_grad", False)
    if not windows and (tracked or not filters or np.ndim(filters[0].seen[0]) != 4):
        return None
    nodes, bias = [*filters, *windows, *chain, end], None
    if with_bias is not None:
        reshaped = _made_by(with_bias.inputs[1], ops.reshape)
        nodes += [*reshaped, with_bias]
        bias = reshaped[0].inputs[0] if reshaped else with_bias.inputs[1]
    return Windowed(
        "conv2d",
        sorted(nodes, key=lambda node: node.birth),
        windows[0].inputs[0] if windows else None,
        "δ × filter, added into each window",
        (filters or chain)[0].inputs[0],
        bias,
    )
