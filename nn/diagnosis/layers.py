"""Layers that are made in the wrong place, or have no activation between them."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from autograd import Node, ops
from autograd.diagnosis import Finding
from autograd.diagnosis.finding import listed
from autograd.diagnosis.reach import is_linear
from autograd.inspection.notation import counted, shape
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from nn.diagnosis.examination import Examination
from nn.diagnosis.progress import has_learned
from nn.module import Parameter
from nn.running import as_array

_MAKE_IT_ONCE = "Make it once, in __init__, as self.name = ..., and use self.name in forward()."


def still_held(case: Examination) -> dict[Node, str]:
    """The parameters that forward() has not replaced. Those that it has get a finding of their own."""
    held = set(case.model.parameters())
    return {node: path for node, path in case.parameters.items() if node in held}


def made_in_forward(case: Examination) -> Iterator[Finding]:
    """Weights that the call itself made."""
    if made := _new_weights(case):
        count = sum(np.size(case.trace.value(node)) for node in made)
        numbers = counted(count, "number")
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


def no_activation(case: Examination) -> Iterator[Finding]:
    """Layers with nothing but sums between them. A bottleneck is meant: it limits the rank."""
    inputs = _inputs_of_a_linear_stack(case)
    if len(inputs) < 2 or not case.samples or not isinstance(case.output, Node | np.ndarray):
        return
    narrowest = min(sum(np.size(node.result) for node in layer) for layer in inputs[1:])
    if narrowest >= min(case.x.size, as_array(case.output).size) and not has_learned(case):
        yield Finding(
            "no-activation",
            f"the {len(inputs)} layers with weights",
            "No activation stands between them. A weighted sum of weighted sums is a weighted "
            "sum, so together they can fit no more than a single layer can: straight lines and "
            "planes.",
            "Put an activation after each layer but the last, and use its result: h = F.relu(h).",
        )


def _inputs_of_a_linear_stack(case: Examination) -> list[set[Node]]:
    """What each layer takes from the one before. It is empty if anything between them bends."""
    weights: set[Node] = set(case.parameters)
    depth: dict[Node, int] = {}  # of the nodes that come after a layer
    bent: set[Node] = set()
    inputs: dict[int, set[Node]] = defaultdict(set)
    for node in filter(case.is_new, case.trace.nodes):
        sources = [x for x in node.inputs if isinstance(x, Node)]
        earlier = [x for x in sources if x in depth]
        is_product = node.op in MATRIX_PRODUCTS or (case.is_scalar and node.op is ops.multiply)
        if node.op in (ops.reshape, ops.transpose) and sources[0] in weights:
            weights.add(node)
        elif is_product and not weights.isdisjoint(sources):
            if not bent.isdisjoint(earlier):
                return []
            depth[node] = 1 + max((depth[x] for x in earlier), default=0)
            inputs[depth[node]].update(earlier)
        elif earlier:
            depth[node] = max(depth[x] for x in earlier)
            if not (is_linear(node) and bent.isdisjoint(earlier)):
                bent.add(node)
    return [inputs[level] for level in sorted(inputs)]
