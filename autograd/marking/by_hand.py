"""A backward pass as a person does it: from their own numbers, and with their slips."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from autograd.backward import match_input
from autograd.graph import Node
from autograd.inspection.trace import Step, Trace
from autograd.ops import Array, Numbers

Passing = Callable[[Numbers], Numbers]
"""Takes the delta from above, and gives the delta that is passed on."""


def passed_on(step: Step, delta: Numbers) -> Numbers:
    """What the step rightly passes on, if this is the delta from above."""
    node = step.node
    passed = step.op.pass_back(step.position, delta, node.result, node.seen, node.params)
    matched: Numbers = match_input(passed, node.seen[step.position])
    return matched


def steps_behind(record: Trace, steps: Sequence[Step], known: Mapping[Node, Numbers]) -> list[Step]:
    """These steps, and all that it takes to reach them from known deltas. The nearest come first."""
    found, reached = list(steps), set(known)
    for step in found:  # the list grows as we walk it
        if step.node not in reached:
            reached.add(step.node)
            found += record.arrivals.get(step.node, [])
    return found


@np.errstate(all="ignore")
def carried_on(
    record: Trace,
    steps: Sequence[Step],
    known: Mapping[Node, Numbers],
    instead: Mapping[Step, Passing],
) -> Array:
    """The sum that these steps pass on, going by the known deltas, with some steps done otherwise."""
    sums = {record.root: record.grads[record.root]}
    passed = {}
    for step in sorted(steps_behind(record, steps, known), key=lambda step: step.number):
        delta = known[step.node] if step.node in known else sums[step.node]
        passed[step] = instead[step](delta) if step in instead else passed_on(step, delta)
        sums[step.input] = sums.get(step.input, 0) + passed[step]
    return np.asarray(sum(passed[step] for step in steps), float)
