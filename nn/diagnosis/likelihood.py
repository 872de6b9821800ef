"""NLLLoss only picks each right class's number and negates it. It has to be given log-probabilities.

The loss may be any function, so it is known by its deltas: they reach the right classes only,
through nothing but sums and constant factors.
"""

from collections.abc import Iterator

import numpy as np

import autograd as ag
from autograd import Node, Tensor, ops
from autograd.diagnosis import Finding
from autograd.diagnosis.reach import name_of, reach_of
from autograd.inspection.notation import number
from autograd.ops import Array
from nn.diagnosis.examination import Examination
from nn.diagnosis.labels import labels_for
from nn.inspection import flat
from nn.running import as_array


def not_log_probabilities(case: Examination, explained: bool) -> Iterator[Finding]:
    """What the loss picks from is something else. `explained` is whether a cause is known already."""
    for part in _candidates(case):
        if (picked := _picked_from(case, part)) is None:
            continue
        used = [x for x in flat(part) if case.trace.follows(x)]
        if case.only_summed(used) and (used[0] in case.outputs or _is_the_only_way(case, used[0])):
            if finding := _judged(case, used[0], *picked, explained):
                yield finding
            return


def _candidates(case: Examination) -> list[Array | Tensor]:
    """The outputs, and then each step that the loss function takes with them."""
    of_values = [case.output] if isinstance(case.output, np.ndarray) else []
    nodes = [*flat(case.output), *case.in_the_loss]
    return [*of_values, *(x for x in nodes if isinstance(x, Tensor) and x in case.trace.grads)]


def _picked_from(case: Examination, part: Array | Tensor) -> tuple[Array, Array] | None:
    """The numbers and their deltas, in rows, if only the right classes get a delta."""
    if not part.ndim or not part.size:
        return None
    numbers, deltas = as_array(part), case.deltas(part)
    if not np.isfinite(numbers).all():
        return None
    for axis in (min(1, part.ndim - 1), -1):
        rows, row_deltas = (
            np.moveaxis(x, axis, -1).reshape(-1, part.shape[axis]) for x in (numbers, deltas)
        )
        if (labels := labels_for(rows, case.y)) is not None:
            others = labels[:, None] != np.arange(rows.shape[1])
            if row_deltas.any() and not row_deltas[others].any():
                return rows, row_deltas
    return None


def _is_the_only_way(case: Examination, node: Node) -> bool:
    """Whether all deltas pass through `node` on their way to the outputs."""
    reached = case.trace.reached_by(lambda step: step.node is not node)
    return reached.isdisjoint(case.outputs)


def _judged(
    case: Examination, node: Node, rows: Array, deltas: Array, explained: bool
) -> Finding | None:
    totals = np.exp(ag.logsumexp(rows.astype(float), axis=1))
    are_logs = np.allclose(totals, 1, atol=0.05) or node.op in (ops.log2, ops.log10)
    loss = number(case.loss_value).text
    if are_logs and deltas.min() >= 0:
        return Finding(
            "wrong-loss",
            "the loss",
            f"The loss, {loss}, rises with the log-probability of the right class. Training "
            "lowers the loss, so it teaches the model to be wrong.",
            "Put a minus in front, or use nn.NLLLoss().",
        )
    if are_logs or deltas.max() > 0:
        return None
    limits = reach_of(node).limits
    source = limits[-1] if limits else node
    if name_of(source) == "softmax":
        # 1 − p is a loss that someone may choose. Plain −p is NLLLoss without its log.
        if case.loss_value > 0:
            return None
        return Finding(
            "missing-log",
            case.place(source),
            f"The loss takes log-probabilities, and {case.name(source)} gives it probabilities: "
            f"the log is missing. So the loss is −p and not −log p. It is {loss} here, where a true "
            "one is never below 0, and the answers that are most wrong get almost no δ.",
            "Write nn.LogSoftmax or F.log_softmax in its place. Or remove it, and use "
            "nn.CrossEntropyLoss().",
        )
    total = totals[np.abs(totals - 1).argmax()]
    worst = number(total).text if total < 1e6 else "over a million"
    cause = (
        "The loss takes log-probabilities, whose exps add up to 1 over the classes. These add up "
        f"to {worst} in one row."
    )
    if name_of(source) == "log_softmax":
        repair = (
            f"Give {case.name(source)} the axis of the {rows.shape[1]} classes, and put it last."
        )
        return None if explained else Finding("softmax-axis", case.place(source), cause, repair)
    return Finding(
        "missing-log",
        case.place(source),
        f"{cause} So the loss, now {loss}, can fall just by raising every class's score, and "
        "nothing pushes the wrong classes down.",
        "Give the last layer's raw scores to nn.CrossEntropyLoss(), or to nn.LogSoftmax(1).",
    )
