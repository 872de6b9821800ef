"""What went wrong in a backward pass: where, why, and what to do about it."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from autograd.diagnosis import health, mistakes
from autograd.diagnosis.finding import Finding, Findings
from autograd.diagnosis.twice import applied_twice
from autograd.graph import Node
from autograd.inspection.trace import Trace, trace

__all__ = ["Finding", "Findings", "diagnose", "findings_in"]


def diagnose(
    loss: Node,
    seed: ArrayLike | None = None,
    *,
    parameters: Iterable[tuple[str, Node]] = (),
    names: Mapping[Node, str] | None = None,
) -> Findings:
    """A list of what is wrong with `loss`, empty if nothing is. It prints as prose.

    `parameters` are named leaves that a gradient ought to reach. No `.grad` changes.
    """
    expected = {node: name for name, node in parameters}
    if expected and isinstance(loss, Node) and not loss.requires_grad:
        return Findings([next(mistakes.unused(expected, used=()), mistakes.all_frozen(expected))])
    return findings_in(trace(loss, seed, names={**expected, **(names or {})}), expected)


@np.errstate(all="ignore")
def findings_in(
    record: Trace, expected: Mapping[Node, str], has_learned: bool | None = None
) -> Findings:
    """What is wrong in a recorded pass. `has_learned` is whether the model beats guessing, if known."""
    broken = next(mistakes.non_finite(record), None)
    found = [
        broken,
        next(applied_twice(record), None),
        next(mistakes.column_against_row(record), None),
        *mistakes.unused(expected, used=record.grads),
        *mistakes.behind_a_flat_op(record),
    ]
    if broken is None:  # sizes mean nothing beside a NaN
        found += health.findings(record, has_learned)
    return Findings(finding for finding in found if finding is not None)
