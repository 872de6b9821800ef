"""Given a wrong gradient, find the op at fault and guess at the mistake."""

from typing import Any

import numpy as np

from autograd.checking.compare import Mismatch, Problem, Tally, mismatches
from autograd.checking.slopes import Verdict
from autograd.graph import Node, is_tracked, topological_order
from autograd.tensor import Tensor
from autograd.value import Value

_MOST_SUSPECTS = 300


def op_at_fault(problem: Problem, order: int) -> tuple[Node | None, Mismatch | None, bool]:
    """Check each op by itself, on the numbers that it saw.

    Returns the first node that fails and how, if any does; and whether any op sits on a kink.
    """
    root = problem.output().sum()
    nodes = [node for node in topological_order(root) if node.op] if is_tracked(root) else []
    nodes.sort(key=lambda node: node.op.builtin)  # a learner's own ops are the likelier suspects
    tally = Tally()
    for node in nodes[:_MOST_SUSPECTS]:
        alone = _by_itself(node)
        for _ in range(order - 1):
            alone = alone.derivative()
        if mismatch := next(mismatches(alone, tally, sample=500), None):
            return node, mismatch, False
    return None, None, any(tally.skipped[v.value] for v in (Verdict.KINK, Verdict.DOMAIN))


def _by_itself(node: Any) -> Problem:
    def leaf(seen: Any) -> Node:
        return Value(seen) if isinstance(node, Value) else Tensor(seen, None, True, float)

    inputs = [leaf(x) if is_tracked(n) else x for n, x in zip(node.inputs, node._seen, strict=True)]
    leaves = {f"input {i}": x for i, x in enumerate(inputs) if isinstance(x, Node)}
    return Problem(leaves, lambda: node.op(*inputs, **node._params))


def likely_cause(mismatch: Mismatch) -> str:
    """Read the mistake from the pattern of the claims over all the seeds."""
    wrong, seeds = mismatch.wrong, mismatch.seeds
    claimed, measured = mismatch.claimed[wrong], mismatch.measured[wrong]
    right_somewhere = np.any(~wrong & (mismatch.claimed != 0))
    if not np.isfinite(claimed).all():
        return "something divides by 0 or leaves its domain, perhaps on the unused side of a where"
    if not mismatch.claimed.any():
        return "the gradient is 0, so a term is missing or the graph is cut (.item(), .detach())"
    if right_somewhere and not wrong[(seeds >= 0).all(axis=1)].any():
        return "it is right only for positive deltas: look for abs(delta) or a test of its sign"
    ratios = claimed / measured
    if np.allclose(ratios, ratios[0], rtol=1e-4, atol=0) and 0 < abs(ratios[0]) < np.inf:
        return _cause_of_ratio(float(ratios[0]))
    if len(seeds) > 1 and np.allclose(mismatch.claimed, mismatch.claimed[0], atol=0):
        return "the rule ignores the delta from above, which it has to multiply by"
    alone = [i for i in np.flatnonzero(wrong) if np.count_nonzero(seeds[i]) == 1]
    lost = [i for i in alone if mismatch.claimed[i] == 0]
    if lost and any(mismatch.measured[i] == 0 for i in alone):
        return "the delta goes to the wrong element: look for a missing transpose or a wrong index"
    if lost or np.count_nonzero(mismatch.measured) > 4:
        return (
            "a missing sum: this number affects several results, and all their deltas must add up"
        )
    return "the formula is not the derivative of the forward function"


def _cause_of_ratio(ratio: float) -> str:
    if np.isclose(ratio, -1, rtol=1e-4):
        return "the sign is flipped"
    for times, size in ((ratio, "large"), (1 / ratio, "small")):
        if 2 <= round(times) <= 10_000 and np.isclose(times, round(times), rtol=1e-5):
            mean = ", as when a mean stands for a sum, or a sum is missing" * (round(times) > 2)
            return f"it is too {size} by a factor of {round(times)}{mean}"
    if abs(ratio - 1) < 0.05:
        return f"it is off by {abs(ratio - 1):.2%}: look for a rounded constant"
    return f"it is {ratio:.4g} times the slope here: look for a wrong formula or a missing sum"
