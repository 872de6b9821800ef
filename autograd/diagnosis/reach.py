"""Which numbers a node could hold, whatever the weights: a sigmoid's stay between 0 and 1."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.diagnosis.softmaxes import as_softmax, op_of
from autograd.graph import Node, is_tracked
from autograd.inspection.notation import number

_FARTHEST = 24  # how many ops to look back

# These move numbers about, or pool them, and so stay within what they are given.
MOVES = (ops.reshape, ops.transpose, ops.index, ops.astype, ops.identity, ops.broadcast_to)
_POOLS = (ops.windows, ops.reduce_mean, ops.reduce_max, ops.reduce_min, ops.first_max)

# These only rise or only fall, so their extremes are at the ends of what they are given.
_SCALINGS = (ops.add, ops.subtract, ops.multiply, ops.divide, ops.negative)
_SQUASHES = (ops.sigmoid, ops.tanh, ops.relu, ops.softplus, ops.elu, ops.exp)
_CLIPS = (ops.clip, ops.maximum, ops.minimum)

_SUMS = (ops.reduce_sum, ops.reduce_mean, ops.where, ops.concatenate, ops.windows)
_FLOORS = {ops.absolute: 0.0, ops.square: 0.0, ops.gelu: -0.17}


class Reach(NamedTuple):
    """The numbers from `low` to `high`."""

    low: float = -math.inf
    high: float = math.inf
    limits: tuple[Node, ...] = ()
    """The nodes that narrowed it, from first to last."""

    def __str__(self) -> str:
        low, high = number(self.low).text, number(self.high).text
        if self.high == math.inf:
            return f"at {low} or above"
        return f"at {high} or below" if self.low == -math.inf else f"between {low} and {high}"


def reach_of(node: object, depth: int = 0) -> Reach:
    """Bounds that `node` cannot pass. Where they cannot be told, they are infinite."""
    if not isinstance(node, Node) or node.op is None or depth > _FARTHEST:
        return Reach()
    if (softmax := as_softmax(node)) and node.op is not ops.cross_entropy:
        return Reach(-math.inf, 0, (node,)) if softmax.is_log else Reach(0, 1, (node,))
    if _is_a_sigmoid_by_hand(node):
        return Reach(0, 1, (node,))
    if _is_a_relu_by_hand(node):
        return Reach(0, math.inf, (node,))
    if node.op in _FLOORS:
        return Reach(_FLOORS[node.op], math.inf, (node,))
    sources = list(filter(is_tracked, node.inputs))
    if node.op is ops.concatenate and len(sources) == len(node.inputs):
        parts = [reach_of(x, depth + 1) for x in sources]
        return _between([end for part in parts for end in part[:2]], parts[0].limits)
    if len(sources) != 1:
        return Reach()
    if node.op in (*MOVES, *_POOLS):
        inner = reach_of(sources[0], depth + 1)
        padded = np.any(node.params.get("padding", 0)) and node.params.get("fill") == 0
        return _between([inner.low, inner.high, 0], inner.limits) if padded else inner
    if node.op in (*_SQUASHES, *_CLIPS) or _is_a_scaling(node):
        inner = reach_of(sources[0], depth + 1)
        ends = [
            inner[:2] if is_tracked(x) else (np.min(seen), np.max(seen))
            for x, seen in zip(node.inputs, node.seen, strict=True)
        ]
        corners = np.array(list(itertools.product(*ends)), float).T
        limits = inner.limits if node.op in _SCALINGS else (*inner.limits, node)
        return _between(node.op.kernel(*corners, **node.params).tolist(), limits)
    return Reach()


def _is_a_sigmoid_by_hand(node: Node) -> bool:
    """1 / (1 + exp(−z))"""
    if node.op is not ops.divide or op_of(total := node.inputs[1]) is not ops.add:
        return False
    constants = [x for x in (node.inputs[0], *total.inputs) if op_of(x) is not ops.exp]
    return len(constants) == 2 and all(isinstance(x, int | float) and x == 1 for x in constants)


def _is_a_relu_by_hand(node: Node) -> bool:
    """z·(z > 0) or where(z > 0, z, 0). On a few numbers, dropout might do the same by chance."""
    if node.op not in (ops.multiply, ops.where) or np.size(node.result) < 16:
        return False
    z = next(seen for x, seen in zip(node.inputs, node.seen, strict=True) if is_tracked(x))
    return bool(np.min(z) < 0 < np.max(z)) and np.array_equal(node.result, ops.relu(z))


def is_linear(node: Node) -> bool:
    """Whether it only moves numbers, adds them up, or scales them by a constant."""
    if node.op is ops.divide:
        return not is_tracked(node.inputs[1])
    if _is_a_relu_by_hand(node):
        return False
    if node.op is ops.multiply:
        return not all(map(is_tracked, node.inputs))
    return node.op in (*MOVES, *_SCALINGS, *_SUMS)


def _is_a_scaling(node: Node) -> bool:
    """Whether it shifts or scales by a constant. A factor of 0 is dropout's, for this once."""
    if node.op is ops.divide:
        return not is_tracked(node.inputs[1]) and bool(np.all(np.greater(node.seen[1], 0)))
    if node.op is ops.multiply:
        return bool(np.any(node.seen[1 if is_tracked(node.inputs[0]) else 0]))
    return node.op in _SCALINGS


def _between(ends: list[float], limits: tuple[Node, ...]) -> Reach:
    ends = [end for end in ends if not math.isnan(end)]  # 0 × ∞
    if not ends or (min(ends), max(ends)) == (-math.inf, math.inf):
        return Reach()
    return Reach(min(ends), max(ends), limits)


def name_of(limit: Node) -> str:
    """The op's name. One that is written out has the same name."""
    if softmax := as_softmax(limit):
        return softmax.name
    if _is_a_sigmoid_by_hand(limit):
        return "sigmoid"
    return "relu" if _is_a_relu_by_hand(limit) else str(limit.op)
