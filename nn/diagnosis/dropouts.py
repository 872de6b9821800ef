"""Dropout that falls on the answers themselves, or that eval() cannot switch off."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from autograd import Node, Tensor, ops
from autograd.diagnosis import Finding
from autograd.diagnosis.finding import percent
from nn.diagnosis.examination import Examination
from nn.inspection import flat
from nn.layers.regularisers import Dropout
from nn.running import as_array, mode


class Dropping(NamedTuple):
    """One use of dropout."""

    output: object
    p: float
    layer: Dropout | None
    """It is None for F.dropout."""


def _droppings(case: Examination) -> Iterator[Dropping]:
    """A layer shows among the calls, and the function by its mask of 0 and 1/(1 − p)."""
    for module, _, output in case.calls:
        if isinstance(module, Dropout) and module.training and module.p:
            yield Dropping(output, module.p, module)
    for node in case.trace.nodes:
        if node.op is ops.multiply and isinstance(node, Tensor) and case.is_new(node):
            mask = node.inputs[1]
            if isinstance(mask, np.ndarray) and mask.shape == node.shape and mask.size >= 8:
                factors = np.unique(mask)
                if len(factors) == 2 and factors[0] == 0 and factors[1] > 1:
                    yield Dropping(node, 1 - 1 / float(factors[1]), None)


def misplaced(case: Examination) -> Iterator[Finding]:
    """At most one finding of each kind."""
    droppings = list(_droppings(case))
    for output, p, _ in droppings:
        nodes = [x for x in flat(output) if isinstance(x, Node)]
        if answers := [node for node in nodes if _is_an_answer(case, node, output)]:
            yield _on_the_answers(case, answers[0], p)
            break
    if any(layer is None or case.path_of(layer) is None for _, _, layer in droppings):
        yield from _in_eval_mode(case)


def _is_an_answer(case: Examination, node: Node, dropped: object) -> bool:
    """A branch that is added to a skip, or a map that is pooled, is only a part of the answer."""
    if node not in case.last:
        return False
    if isinstance(case.output, Tensor) and as_array(dropped).size != case.output.size:
        return False
    while node not in case.outputs:
        steps = case.trace.arrivals.get(node, [])
        if len(steps) != 1:
            return False
        node = steps[0].node
        if sum(isinstance(x, Node) and x.requires_grad for x in node.inputs) > 1:
            return False
    return True


def _on_the_answers(case: Examination, node: Node, p: float) -> Finding:
    return Finding(
        "dropout-last",
        case.place(node),
        f"No weights come after this dropout, so it sets {percent(p)} of the answers themselves to "
        "0, at random. No later layer can make up for them, so the loss stays high and jumps about.",
        "Move it before the last layer with weights.",
    )


def _in_eval_mode(case: Examination) -> Iterator[Finding]:
    with mode(case.model, training=False):
        first, second = case.again(), case.again()
        if first is None or second is None or first.loss_value == second.loss_value:
            return
        for _, p, layer in _droppings(first):
            if layer is None:
                repair = "Tell it the mode: F.dropout(h, p, training=self.training)."
            else:
                repair = "Make the layer once, in __init__, and keep it in an attribute."
            yield Finding(
                "dropout-in-eval",
                layer.describe() if layer is not None else "F.dropout",
                f"After model.eval() it still drops {percent(p)} of its inputs, so predictions are "
                "worse than they could be, and differ from call to call.",
                repair,
            )
            return
