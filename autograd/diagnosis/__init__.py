"""What went wrong in a backward pass: where, why, and what to do about it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from autograd.diagnosis import health, mistakes
from autograd.diagnosis.finding import Finding, Findings
from autograd.graph import Node
from autograd.inspection.trace import trace

__all__ = ["Finding", "Findings", "diagnose"]


def diagnose(
    loss: Node,
    seed: Any = None,
    *,
    parameters: Iterable[tuple[str, Node]] = (),
    names: Mapping[Any, str] | None = None,
) -> Findings:
    """A list of what is wrong with `loss`, empty if nothing is. It prints as prose.

    `parameters` are named leaves that a gradient ought to reach. No `.grad` changes.
    """
    expected = {node: name for name, node in parameters}
    if expected and isinstance(loss, Node) and not loss.requires_grad:
        return Findings([*mistakes.unused(expected, used=())] or [mistakes.all_frozen(expected)])
    record = trace(loss, seed, names={**expected, **(names or {})})
    with np.errstate(all="ignore"):
        broken = list(mistakes.non_finite(record))
        return Findings(
            [
                *broken,
                *mistakes.applied_twice(record),
                *mistakes.column_against_row(record),
                *mistakes.unused(expected, used=record.grads),
                *mistakes.behind_a_flat_op(record),
                *([] if broken else health.findings(record)),  # sizes mean nothing beside a NaN
            ]
        )
