"""Find a softmax in a graph, whether it is one op or is written out, as it always is for Values."""

import math
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.graph import Node, is_tracked
from autograd.inspection.trace import Step, Trace
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from autograd.ops import Array, Op, Shape
from autograd.value import Value


class Softmax(NamedTuple):
    """A softmax, its log, or the cross-entropy that has one inside."""

    node: Node
    scores: tuple[Node, ...]
    """What it takes: one Tensor, or a Value for each class."""
    axes: Shape
    is_log: bool

    @property
    def name(self) -> str:
        """What to call it."""
        if self.node.op is ops.cross_entropy:
            return str(self.node.op)
        return "log_softmax" if self.is_log else "softmax"

    def rows(self, trace: Trace) -> Array:
        """The scores, with a row for each group that competes."""
        numbers = np.array([trace.value(x) for x in self.scores], float)
        if isinstance(self.node, Value):
            return numbers[None]
        scores = np.moveaxis(numbers[0], self.axes, range(-len(self.axes), 0))
        classes = math.prod(numbers[0].shape[axis] for axis in self.axes)
        return np.reshape(scores, (-1, classes))


def op_of(x: object) -> Op | None:
    """The op that made `x`. A leaf or a constant has none."""
    return x.op if isinstance(x, Node) else None


def as_softmax(node: Node) -> Softmax | None:
    """`node` as a softmax, if it is one."""
    if node.op in (ops.softmax, ops.log_softmax):
        return Softmax(node, (node.inputs[0],), node.params["axis"], node.op is ops.log_softmax)
    if node.op is ops.cross_entropy:
        return Softmax(node, (node.inputs[0],), (1,), is_log=True)
    if node.op is ops.divide and op_of(node.inputs[0]) is ops.exp:  # eˣ / Σeˣ
        own, total = node.inputs[0].inputs[0], node.inputs[1]
    elif node.op is ops.subtract and op_of(node.inputs[1]) is ops.log:  # x − log Σeˣ
        own, total = node.inputs[0], node.inputs[1].inputs[0]
    else:
        return None
    powers, axes = _powers_in(total)
    scores = tuple(_unshifted(power.inputs[0]) for power in powers)
    if not any(x is own or x is _unshifted(own) for x in scores):
        return None
    return Softmax(node, scores, axes, is_log=node.op is ops.subtract)


def _powers_in(total: object) -> tuple[list[Node], Shape]:
    """The exps that `total` adds up, and along which axes. There are none if it is no such sum."""
    if isinstance(total, Value):
        powers: list[Node] = []
        pending = [total]
        while pending:
            term = pending.pop()
            if op_of(term) is ops.add and len(pending) < 1000:
                pending += reversed(term.inputs)
            elif op_of(term) is ops.exp:
                powers.append(term)
            elif isinstance(term, Node) or term != 0:  # Python's sum() starts from 0
                return [], ()
        return powers, ()
    while isinstance(total, Node) and total.op in (ops.reshape, ops.index):  # as in [:, None]
        total = total.inputs[0]
    if isinstance(total, Node) and total.op is ops.reduce_sum and op_of(total.inputs[0]) is ops.exp:
        return [total.inputs[0]], total.params["axis"]
    return [], ()


def _unshifted(x: Node) -> Node:
    """The x of x − the largest x."""
    scores: Node = x.inputs[0] if op_of(x) is ops.subtract and is_tracked(x.inputs[0]) else x
    return scores


def after_the_weights(trace: Trace) -> set[Node]:
    """The nodes from which a way leads to the loss through no weight and no gate.

    A softmax among them gives the model's answer. One before them may be an attention's.
    """
    return trace.reached_by(_has_no_weight)


def _has_no_weight(step: Step) -> bool:
    factors = set(filter(is_tracked, step.node.inputs))
    is_gate = step.op is ops.multiply and len(factors) > 1
    return not is_gate and step.op not in (*MATRIX_PRODUCTS, ops.einsum)
