"""Given a wrong gradient, find the op at fault."""

from dataclasses import dataclass

import numpy as np

from autograd.checking.causes import NOT_FINITE, likely_cause
from autograd.checking.compare import Comparison, Judgement
from autograd.checking.problem import Problem
from autograd.checking.slopes import Verdict
from autograd.graph import Node, is_tracked, topological_order
from autograd.ops import Numbers, where
from autograd.tensor import Tensor
from autograd.value import Value

_MOST_SUSPECTS, _SAMPLE = 300, 500


@dataclass
class Blame:
    """Who is at fault, and the mistake if it is known."""

    culprit: str
    cause: str | None
    on_a_kink: bool = False
    """No op is wrong, and one of them sits where it has no derivative."""


def blame(problem: Problem, order: int, found: Judgement) -> Blame:
    """Check each op by itself, on the numbers that it saw."""
    if problem.by_hand:
        culprit = "your gradient function" if problem.only_the_sum else "your backward function"
        return Blame(culprit, likely_cause(problem, found, order))
    root = problem.output().sum()
    nodes = [node for node in topological_order(root) if node.op] if is_tracked(root) else []
    nodes.sort(key=lambda node: node.op.builtin)  # a learner's own ops are the likelier suspects
    on_a_kink = in_doubt = False
    for node in nodes[:_MOST_SUSPECTS]:
        alone = _by_itself(node)
        for _ in range(order - 1):
            alone = alone.derivative()
        for judged in Comparison(alone).judgements(_SAMPLE):
            if judged.verdict is Verdict.WRONG:
                return Blame(f"the rule of {node.op}", likely_cause(alone, judged, order))
            on_a_kink |= judged.verdict in (Verdict.KINK, Verdict.DOMAIN)
            if not node.op.builtin:
                sampled = np.size(node.result) > _SAMPLE
                in_doubt |= sampled or judged.verdict not in (Verdict.RIGHT, Verdict.FLAT)
    cause = None
    if not np.isfinite(found.claimed):
        cause = NOT_FINITE
        if any(node.op is where for node in nodes):
            cause += ", perhaps on the unused side of a where"
    if len(nodes) > _MOST_SUSPECTS:
        return Blame(f"none of the first {_MOST_SUSPECTS} ops", cause, on_a_kink)
    if not (cause or in_doubt):
        cause = "the graph is cut: look for .item(), .data, .numpy(), .detach() or no_grad()"
    return Blame("no single op: none is wrong by itself", cause, on_a_kink)


def _by_itself(node: Node) -> Problem:
    op = node.op
    assert op is not None

    def leaf(seen: Numbers) -> Node:
        if isinstance(node, Value):
            return Value(float(seen))
        return Tensor(seen, requires_grad=True, dtype=float)

    inputs = [leaf(x) if is_tracked(n) else x for n, x in zip(node.inputs, node.seen, strict=True)]
    leaves = {x: f"input {i}" for i, x in enumerate(inputs) if isinstance(x, Node)}
    return Problem(leaves, lambda: op(*inputs, **node.params))
