"""Targets that the outputs cannot reach, whatever the weights."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from autograd import Node, ops
from autograd.diagnosis import Finding
from autograd.diagnosis.reach import Reach, reach_of
from autograd.diagnosis.twice import through_sigmoid
from autograd.inspection.layers import computed_from
from autograd.inspection.notation import number
from autograd.ops import Array
from nn.diagnosis.examination import Examination

_DISTANCES = (ops.square, ops.absolute, ops.power, ops.norm)


class Comparison(NamedTuple):
    """A place where the loss holds predictions against targets."""

    predictions: Node
    targets: Array
    are_logits: bool = False

    def reach(self) -> Reach:
        """What the predictions could be, in the units of the targets."""
        reach = reach_of(self.predictions)
        return through_sigmoid(reach) if self.are_logits else reach


def comparisons(case: Examination) -> Iterator[Comparison]:
    """One for a Tensor, or one for each Value. They are read from the graph, so any loss will do."""
    from_outputs = computed_from(case.trace, case.outputs)
    for node in case.in_the_loss:
        learned = [isinstance(x, Node) and x in from_outputs for x in node.inputs]
        if sum(learned) != 1:
            continue
        predictions = node.inputs[learned.index(True)]
        users = [step.node for step in case.trace.arrivals.get(node, [])]
        if node.op is ops.softplus and np.size(node.result) == case.y.size:  # as with pos_weight
            if predictions in case.outputs and np.isin(case.y, (0, 1)).all():
                yield Comparison(predictions, case.y.ravel().astype(float), are_logits=True)
        elif len(learned) == 2 and (learned[0] or node.op in (ops.subtract, ops.multiply)):
            targets = np.ravel(node.seen[learned.index(False)]).astype(float)
            if node.op in (ops.binary_cross_entropy, ops.logistic_loss):
                yield Comparison(predictions, targets, are_logits=node.op is ops.logistic_loss)
            elif _is_a_distance(node, users) or _is_a_margin(case, node, users, targets):
                yield Comparison(predictions, targets)


def _is_a_distance(node: Node, users: list[Node]) -> bool:
    """(ŷ − y)², |ŷ − y|, or (ŷ − y)·(ŷ − y)"""
    return node.op is ops.subtract and any(
        user.op in _DISTANCES or (user.op is ops.multiply and user.inputs[0] is user.inputs[1])
        for user in users
    )


def _is_a_margin(case: Examination, node: Node, users: list[Node], signs: Array) -> bool:
    """1 − y·ŷ"""
    return (
        node.op is ops.multiply
        and any(user.op is ops.subtract and user.inputs[1] is node for user in users)
        and bool(np.all(np.abs(signs) == 1) and np.all(np.abs(case.y.astype(float)) == 1))
    )


def out_of_reach(case: Examination) -> list[Finding]:
    """Targets that lie past what the last activation can give, by more than a little noise."""
    pairs = [(each, each.reach()) for each in comparisons(case) if each.targets.size]
    if not pairs:
        return []
    targets = np.concatenate([each.targets for each, _ in pairs])
    misses = [np.abs(c.targets - np.clip(c.targets, reach.low, reach.high)) for c, reach in pairs]
    worst = int(np.argmax([miss.max() for miss in misses]))
    comparison, reach = pairs[worst]
    count = sum(np.count_nonzero(miss) for miss in misses)
    noise = (0.02 if count >= targets.size / 10 else 0.05) * (np.ptp(targets) or abs(targets[0]))
    if not reach.limits or not misses[worst].max() > noise:
        return []
    farthest = comparison.targets[misses[worst].argmax()]
    names = [case.name(limit) for limit in reach.limits]
    what = "the probabilities that the loss makes of the outputs" if comparison.are_logits else ""
    are_probabilities = targets.min() >= 0 and targets.max() <= 1
    if comparison.are_logits:
        repair = f"Remove {' and '.join(names)}. This loss takes raw scores, of any size and sign."
    elif len(names) > 1 and reach.limits[-1].op is ops.sigmoid and are_probabilities:
        repair = f"Remove {' and '.join(names[:-1])}, so that the sigmoid gets raw scores."
    else:
        repair = (
            f"Remove {' and '.join(names)}, so that the model ends with a weighted sum. Or, if "
            "that range is meant, scale the targets into it."
        )
    return [
        Finding(
            "out-of-reach",
            case.place(reach.limits[0]),
            f"After {' and '.join(names)}, {what or 'the outputs'} stay {reach}. {count:,} of "
            f"{targets.size:,} targets lie outside that, as far as {number(farthest).text}. The "
            "outputs cannot reach them, however long the model trains.",
            repair,
        )
    ]
