"""A softmax or a sigmoid that feeds another, or a loss that applies its own."""

import math
from collections.abc import Iterator

import numpy as np

from autograd import ops
from autograd.diagnosis.finding import Finding, percent, place
from autograd.diagnosis.reach import Reach, name_of, reach_of
from autograd.diagnosis.softmaxes import Softmax, after_the_weights, as_softmax
from autograd.graph import Node
from autograd.inspection.trace import Trace
from autograd.value import Value

WIDEST = 5
"""Scores that can differ by more than this, such as 30·tanh(z), can give a confident answer."""


def applied_twice(trace: Trace) -> Iterator[Finding]:
    """Each such place, the earliest first."""
    last = after_the_weights(trace)
    for node in trace.nodes:
        softmax = as_softmax(node)
        if not softmax and node.op not in (ops.sigmoid, ops.logistic_loss, ops.softplus):
            continue
        reach = reach_of(softmax.scores[0] if softmax else node.inputs[0])
        first, second = name_of(reach.limits[-1]) if reach.limits else "", name_of(node)
        if softmax and softmax.is_log and first == "log_softmax":
            yield from _needless(trace, softmax)
        elif first == second or (first in ("softmax", "sigmoid") and node in last):
            # With constant weights, one neuron after another is σ(w·σ(z) + b).
            is_neuron = isinstance(node, Value) and not softmax and node.op is not ops.logistic_loss
            if reach.low == 0 and (reach.high == 1 if is_neuron else reach.high <= WIDEST):
                yield _squashed(trace, node, reach, softmax)


def _squashed(trace: Trace, node: Node, reach: Reach, softmax: Softmax | None) -> Finding:
    first = name_of(reach.limits[-1])
    if softmax:
        effect = at_best(reach, classes=softmax.rows(trace).shape[1])
    else:
        effect = f"the probability stays {through_sigmoid(reach)}"
    return Finding(
        "applied-twice",
        place(trace, node),
        f"{name_of(node)} expects raw scores, and these have been through {first} already. "
        f"They lie {reach}, so {effect}, and the deltas shrink.",
        f"Remove the first {first}. The second does that job.",
    )


def _needless(trace: Trace, softmax: Softmax) -> Iterator[Finding]:
    if np.allclose(np.exp(softmax.rows(trace)).sum(axis=1), 1, atol=1e-3):
        yield Finding(
            "applied-twice",
            place(trace, softmax.node),
            f"{softmax.name} expects raw scores, and these have been through log_softmax already: "
            "their exps add up to 1. A second one changes nothing, so the loss and the deltas are "
            "right, but the work is done twice.",
            "Remove the first log_softmax. Or keep it, with a loss that takes log-probabilities.",
        )


def at_best(reach: Reach, classes: int) -> str:
    """How sure a softmax can be, with one score at the top of its reach and the rest at the bottom."""
    best = 1 / (1 + (classes - 1) * math.exp(reach.low - reach.high))
    return f"none of the {classes:,} classes can get a probability over {percent(best)}"


def through_sigmoid(scores: Reach) -> Reach:
    """The probabilities that such scores stand for."""
    return Reach(float(ops.sigmoid(scores.low)), float(ops.sigmoid(scores.high)), scores.limits)
