"""Layers that are made in the wrong place, stand in the wrong place, or are missing."""

from collections.abc import Iterator

import numpy as np

from autograd import Node, Tensor
from autograd.diagnosis import Finding
from autograd.diagnosis.finding import listed, percent
from autograd.inspection.layers import dense_layers
from autograd.inspection.notation import shape
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from nn.diagnosis.examination import Examination
from nn.diagnosis.labels import has_learned
from nn.inspection import flat
from nn.layers.regularisers import Dropout
from nn.module import Parameter
from nn.running import as_array

_MAKE_IT_ONCE = "Make it once, in __init__, as self.name = ..., and use self.name in forward()."


def still_held(case: Examination) -> dict[Node, str]:
    """The parameters that forward() has not replaced. Those that it has get a finding of their own."""
    held = set(case.model.parameters())
    return {node: path for node, path in case.parameters.items() if node in held}


def made_in_forward(case: Examination) -> Iterator[Finding]:
    """Weights that the call itself made, and a Dropout that the model does not hold."""
    if made := _new_weights(case):
        count = sum(np.size(case.trace.value(node)) for node in made)
        numbers = "1 number" if count == 1 else f"{count:,} numbers"
        second = case.again()
        if second and not _new_weights(second):
            cause = (
                f"The first call of forward() makes this, with {numbers} to learn. Until then it "
                "is not in model.parameters(), so an optimizer that is made now will never train it."
            )
            repair = f"{_MAKE_IT_ONCE} Or call the model once before you make the optimizer."
        else:
            cause = (
                f"forward() makes this, with {numbers} to learn, so it is new at every call. No "
                "optimizer holds the new one, so it never learns."
            )
            repair = _MAKE_IT_ONCE
        yield Finding("made-in-forward", listed([*dict.fromkeys(made.values())]), cause, repair)
    for module, _, _ in case.calls:
        if isinstance(module, Dropout) and module.p and case.path_of(module) is None:
            cause = (
                "The model does not hold this layer, so model.eval() cannot switch it off. It "
                f"drops {percent(module.p)} of its inputs in predictions too."
            )
            yield Finding("made-in-forward", module.describe(), cause, _MAKE_IT_ONCE)
            return


def _new_weights(case: Examination) -> dict[Node, str]:
    """Each with what the learner wrote to make it."""
    leaves = [node for node in case.trace.nodes if node.op is None and case.is_new(node)]
    made = {node: _as_written(case, node) for node in leaves if _is_a_weight(case, node)}
    if leaves:
        new = set(leaves)
        for module in {id(call.module): call.module for call in case.calls}.values():
            own = module.parameters(recurse=False)
            if module is not case.model and all(map(case.is_new, own)):
                made |= {node: module.describe() for node in own if node in new}
    return made


def _is_a_weight(case: Examination, leaf: Node) -> bool:
    """A plain Tensor may be an input whose gradient is wanted, unless it stands where a weight does."""
    steps = case.trace.arrivals.get(leaf, [])
    return isinstance(leaf, Parameter) or any(
        step.op in MATRIX_PRODUCTS and step.position > 0 for step in steps
    )


def _as_written(case: Examination, leaf: Node) -> str:
    return f"a {type(leaf).__name__} of shape {shape(np.shape(case.trace.value(leaf))).text}"


def dropout_on_outputs(case: Examination) -> Iterator[Finding]:
    """A Dropout that no weights follow."""
    for module, _, output in case.calls:
        if isinstance(module, Dropout) and module.training and module.p:
            nodes = [x for x in flat(output) if isinstance(x, Node)]
            if any(node in case.last for node in nodes) and _is_the_answer(case, nodes[0], output):
                yield Finding(
                    "dropout-last",
                    case.place(nodes[0]),
                    f"No weights come after this Dropout, so it sets {percent(module.p)} of the "
                    "answers themselves to 0, at random. No later layer can make up for them, so "
                    "the loss stays high and jumps about.",
                    "Move it before the last layer with weights.",
                )
                return


def _is_the_answer(case: Examination, node: Node, dropped: object) -> bool:
    """A branch that is added to a skip, or a map that is pooled, is only a part of the answer."""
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


def no_activation(case: Examination) -> Iterator[Finding]:
    """Dense layers with nothing between them. A bottleneck is meant: it limits the rank."""
    if not case.samples:
        return
    stack = dense_layers(case.trace, flat(case.output), case.parameters, case.samples)
    if len(stack) < 2 or any(layer.path for layer in stack[:-1]) or has_learned(case):
        return
    sizes = [stack[0].x.shape[1], *(layer.width for layer in stack)]
    if min(sizes[1:-1]) >= min(sizes[0], sizes[-1]):
        yield Finding(
            "no-activation",
            f"the layers {'-'.join(map(str, sizes))}",
            f"No activation stands between these {len(stack)} layers. A weighted sum of weighted "
            f"sums is a weighted sum, so they can fit no more than one Linear({sizes[0]}, "
            f"{sizes[-1]}) can: straight lines and planes.",
            "Put an activation, such as ReLU or tanh, after each layer but the last.",
        )
