"""Slips in a loss that is written by hand, or called the wrong way round."""

from collections.abc import Iterator

import numpy as np

from autograd import Node, ops
from autograd.diagnosis import Finding
from autograd.diagnosis.reach import name_of, reach_of
from autograd.inspection.notation import number
from autograd.ops import Array
from nn.diagnosis.examination import Examination
from nn.diagnosis.targets import comparisons
from nn.running import as_array


def slips(case: Examination) -> Iterator[Finding]:
    """They show in the δ of the outputs, where there is a target for each."""
    for node in case.in_the_loss:
        is_for_targets = node.op in (ops.binary_cross_entropy, ops.logistic_loss)
        if is_for_targets and not isinstance(node.inputs[0], Node):
            yield _wrong(
                "The targets stand where the predictions belong, and the predictions where the "
                "targets do. Cross-entropy is not the same both ways round.",
                "Give the predictions first: loss_fn(output, y).",
            )
            return
    if not isinstance(case.output, Node | np.ndarray) or case.y.size < 2:
        return
    outputs, deltas = as_array(case.output).ravel(), case.deltas(case.output).ravel()
    if outputs.size != case.y.size or not case.outputs or not deltas.any():
        return
    y, loss = case.y.ravel().astype(float), number(case.loss_value).text
    errors = outputs - y
    is_a_difference = any(node.op is ops.subtract for node in case.in_the_loss)
    if is_a_difference and np.ptp(deltas) == 0 and case.only_summed(case.outputs):
        yield _wrong(
            f"The loss, {loss}, adds up the errors with their signs. Every output gets the same δ, "
            f"{number(deltas[0]).text}, whatever its target, so training drives them all one way "
            "without end.",
            "Square each error before the sum, as nn.MSELoss() does.",
        )
    elif case.loss_value < 0 and np.all(deltas * errors < 0) and any(comparisons(case)):
        yield _wrong(
            f"The loss, {loss}, falls as the errors grow. Training lowers it, so it moves every "
            "output away from its target.",
            "Change its sign.",
        )
    elif _ignores_the_zeros(case, deltas, y):
        yield _wrong(
            f"The {np.sum(y == 0):,} targets of 0 send back no δ, so the loss is lowest when the "
            "model says 1 to everything. −y·log p is only half of binary cross-entropy.",
            "Add the other half, −(1 − y)·log(1 − p), or use nn.BCELoss().",
        )


def _ignores_the_zeros(case: Examination, deltas: Array, y: Array) -> bool:
    """After a softmax that would be right: there, raising one class lowers the others."""
    limits = reach_of(next(iter(case.outputs))).limits
    return (
        set(y.tolist()) == {0, 1}
        and not deltas[y == 0].any()
        and [name_of(limit) for limit in limits[-1:]] == ["sigmoid"]
        and any(node.op is ops.log for node in case.in_the_loss)
        and bool(np.any(as_array(case.output).ravel()[y == 0] > 0.1))  # they are not just learned
    )


def _wrong(cause: str, repair: str) -> Finding:
    return Finding("wrong-loss", "the loss", cause, repair)
