"""Find the layers of neurons in a bare graph, whether it is made of Values or of Tensors."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import ops
from autograd.graph import Node, is_tracked
from autograd.inspection.trace import Trace
from autograd.tensor import Tensor

ACTIVATIONS = (ops.sigmoid, ops.tanh, ops.relu, ops.leaky_relu, ops.elu, ops.gelu, ops.softplus)
PRODUCTS = (ops.linear, ops.matmul)


@dataclass
class Layer:
    """Neurons at one depth. Each matrix has a row for each sample and a column for each neuron."""

    node: Any
    """The activation, or one of them if the neurons are Values."""
    depth: int
    z: Any
    a: Any
    arriving: Any
    """∂loss/∂a"""
    delta: Any
    """∂loss/∂z"""
    weights: list[Any]
    """For each neuron, something that is equal where their weights are."""


def depths(trace: Trace) -> dict[Node, int]:
    """For each node, the most activations and matrix products on any way to it."""
    depth: dict[Node, int] = {}
    for node in trace.nodes:
        below = max((depth[x] for x in node.inputs if is_tracked(x)), default=0)
        depth[node] = below + (node.op in ACTIVATIONS or node.op in PRODUCTS)
    return depth


def layers(trace: Trace, depth: dict[Node, int]) -> list[Layer]:
    neurons = [
        n for n in trace.nodes if n.op in ACTIVATIONS and np.size(n.result) and not _is_margin(n)
    ]
    if isinstance(trace.root, Tensor):
        return [_of_tensor(trace, node, depth[node]) for node in neurons]
    # The same neuron appears once for each sample. It is known by the leaves in its weighted sum.
    leaves: dict[Node, tuple[int, int]] = {}  # a hash of which they are, and one of their numbers
    for node in trace.nodes:
        if node.op is None:
            leaves[node] = id(node), hash(trace.value(node))
        elif node.op not in ACTIVATIONS:
            parts = [leaves[x] for x in node.inputs if is_tracked(x) and x in leaves]
            leaves[node] = parts[0][0] if parts else 0, hash(tuple(number for _, number in parts))
    found: dict[Any, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for node in neurons:
        found[depth[node], node.op][leaves.get(node.inputs[0], (0, 0))[0]].append(node)
    return [_of_values(trace, list(units.values()), at, leaves) for (at, _), units in found.items()]


def _is_margin(node: Any) -> bool:
    """relu(1 − y·score) is a hinge loss. That it is 0 is good news."""
    z = node.inputs[0]
    return (
        node.op is ops.relu
        and z.op in (ops.add, ops.subtract)
        and any(type(x) in (int, float) and x > 0 for x in z.inputs)
    )


def _of_tensor(trace: Trace, node: Any, depth: int) -> Layer:
    z = node.inputs[0]
    axis = 1 if z.ndim == 4 else -1  # an image's channels are its neurons

    def matrix(array: Any) -> Any:
        array = np.moveaxis(np.atleast_1d(array), axis, -1)
        return array.reshape(-1, array.shape[-1])

    arrays = node.seen[0], node.result, trace.grads[node], trace.grads[z]
    sums, outputs, arriving, delta = map(matrix, arrays)
    while z.op in (ops.add, ops.reshape, ops.transpose) and is_tracked(z.inputs[0]):
        z = z.inputs[0]
    weights: list[Any] = list(range(sums.shape[1]))
    if z.op in PRODUCTS:
        rows = z.seen[1] if z.op is ops.linear else z.seen[0] if axis == 1 else z.seen[1].T
        weights = [row.tobytes() for row in rows] if len(rows) == len(weights) else weights
    return Layer(node, depth, sums, outputs, arriving, delta, weights)


def _of_values(
    trace: Trace, units: list[list[Any]], depth: int, leaves: dict[Node, tuple[int, int]]
) -> Layer:
    samples = list(zip(*units, strict=False))
    numbers = [
        [(n.seen[0], n.result, trace.grads[n], trace.grads[n.inputs[0]]) for n in row]
        for row in samples
    ]
    z, a, arriving, delta = np.moveaxis(np.array(numbers), -1, 0)
    weights = [leaves.get(node.inputs[0], (0, i))[1] for i, node in enumerate(samples[0])]
    return Layer(samples[0][0], depth, z, a, arriving, delta, weights)
