"""Keeping a Jacobian's cost in step with its size, when the function stacks one result per input."""

import numpy as np

from autograd import ops
from autograd.backward import backpropagate
from autograd.graph import Node, enable_grad, is_tracked
from autograd.ops import Array
from autograd.tensor import Tensor

_WIDE = 16


@enable_grad()
def past_wide_joins(root: object) -> object:
    """A node with the same gradients, which leaves out the parts of a np.stack that get no delta.

    Otherwise each row of a Jacobian would visit the graphs of all the other rows.
    """
    if not (isinstance(root, Tensor) and root.tracked and isinstance(root.raw_data, np.ndarray)):
        return root
    near: list[Node] = [root]
    found = set(near)
    for node in near:  # the list grows as we walk it
        if not _is_wide_join(node):
            new = set(filter(is_tracked, node.inputs)) - found
            found |= new
            near += new
    if not any(map(_is_wide_join, near)):
        return root
    ends = [node for node in near if node.op is None or _is_wide_join(node)]
    near.sort(key=lambda node: node.birth)
    deltas = backpropagate(near, root.first_delta(None), ends=set(ends))
    parts = [part for node in ends for part in _parts_with_deltas(node, deltas[node])]
    return sum((part * delta).sum() for part, delta in parts if isinstance(part, Tensor))


def _is_wide_join(node: Node) -> bool:
    return node.op is ops.concatenate and len(node.inputs) > _WIDE


def _parts_with_deltas(node: Node, delta: Array) -> list[tuple[object, Array]]:
    if node.op is None:
        return [(node, delta)]
    places = np.nonzero(delta)[node.params["axis"]]
    positions = np.unique(np.searchsorted(node.params["starts"], places, "right") - 1).tolist()
    return [(node.inputs[i], node.op.pass_back(i, delta, None, (), node.params)) for i in positions]
