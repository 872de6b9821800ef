"""Read a trace as layers of neurons, whether it is made of Values or of Tensors.

A neuron takes a weighted sum z to an output a, and its δ is ∂L/∂z. The z of a layer, and its a,
are each a list of nodes: one Tensor, or a Value for each neuron, sample after sample.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from autograd import ops
from autograd.graph import Node, downstream
from autograd.inspection.notation import size_of
from autograd.inspection.trace import Step, Trace
from autograd.inspection.weighted_sum import ACTIVATIONS, MATRIX_PRODUCTS, WeightedSum, holds_images
from autograd.ops import Array, Numbers, Shape
from autograd.value import Value

SOFTMAXES = (ops.softmax, ops.log_softmax)


class NeuronLayer:
    """Neurons side by side. Each matrix has a row for each sample and a column for each neuron.

    `path` has an entry for each op between z and a: the step from each of its nodes to its input.
    """

    def __init__(
        self, trace: Trace, outputs: list[Node], path: list[list[Step]], width: int
    ) -> None:
        self.trace, self.outputs, self.path, self.width = trace, outputs, path, width
        self.sums = [step.input for step in path[0]] if path else outputs
        self.z = self._matrix([trace.value(z) for z in self.sums])
        self.a = self._matrix([trace.value(a) for a in outputs])
        self.arriving = self._matrix([trace.grads[a] for a in outputs])
        """∂L/∂a"""
        self.delta = self._matrix([trace.grads[z] for z in self.sums])
        """∂L/∂z"""
        nodes = [steps[0].node for steps in path]
        self.activation = ", ".join(
            str(n.op) for n in nodes if is_activation(n) or n.op in SOFTMAXES
        )
        """Its name, such as "tanh". It is empty if there is none."""

    def slope(self) -> Array | None:
        """∂a/∂z, or None if the activation mixes the neurons, as softmax does."""
        if any(steps[0].op in SOFTMAXES for steps in self.path):
            return None
        slope = np.ones(self.z.shape)
        for steps in self.path:
            if steps[0].op.elementwise:
                slope *= self._matrix([np.full(np.shape(step.delta), step.local) for step in steps])
        return slope

    def neurons(self) -> list[WeightedSum]:
        """What z is made of: one sum for a Tensor, or one for each Value of the first sample."""
        return [WeightedSum(self.trace, z) for z in self.sums[: self.width]]

    def _matrix(self, numbers: Sequence[Numbers]) -> Array:
        array = np.asarray(numbers)
        if holds_images(z := self.trace.value(self.sums[0])):
            array = np.moveaxis(array.reshape(z.shape), 1, -1)
        return array.reshape(-1, self.width)


class DenseLayer(NeuronLayer):
    """A layer with z = x·wᵀ + b. `w` has a row for each neuron, and `x` for each sample."""

    def __init__(
        self, trace: Trace, outputs: list[Node], path: list[list[Step]], width: int
    ) -> None:
        super().__init__(trace, outputs, path, width)
        neurons, samples = self.neurons(), [WeightedSum(trace, z) for z in self.sums[::width]]
        self.inputs = [x for sample in samples for x in sample.inputs]
        self.biases = [bias for neuron in neurons for bias in neuron.biases]
        seen = [node.seen[1 - at] for sample in samples for node, at in sample.products]
        self.x = np.reshape(seen, (len(self.z), -1))
        self.w = np.vstack([neuron.w for neuron in neurons])

    def of_weights(self, read: Callable[[Node], Numbers]) -> Array:
        """The numbers that `read` gives for each parameter, laid out as `w`, with the biases last."""

        def spread(leaf: Node) -> Array:
            return np.broadcast_to(read(leaf), np.shape(self.trace.value(leaf)))

        neurons = self.neurons()
        matrix = np.vstack([neuron.by_neuron([*map(spread, neuron.weights)]) for neuron in neurons])
        if not self.biases:
            return matrix
        biases = np.resize([*map(spread, self.biases)], self.width)
        return np.column_stack([matrix, biases])


def is_activation(node: Node) -> bool:
    """Inside a model, any function of one number that is applied to each element is an activation."""
    return (
        bool(node.op and node.op.elementwise)
        and len(node.inputs) == 1
        and node.op is not ops.astype
    )


def before_activation(node: Node) -> Node:
    """The z of an output a. Its gradient is the δ of the neuron or the layer."""
    z: Node = node.inputs[0] if is_activation(node) else node
    return z


def gradient_size(trace: Trace, nodes: Iterable[Node]) -> float:
    """The norm of the gradients of some nodes together. For a layer's sums, that is ‖δ‖."""
    return size_of([size_of(trace.grads[node]) for node in nodes])


def computed_from(trace: Trace, leaves: Collection[Node]) -> set[Node]:
    """The nodes that depend on some leaves, and those leaves."""
    return set(downstream(trace.nodes, leaves))


def by_depth(trace: Trace) -> dict[int, list[Node]]:
    """The activations and matrix products, by the most of them on any way from the inputs."""
    depth: dict[Node, int] = {}
    levels: dict[int, list[Node]] = defaultdict(list)
    for node in trace.nodes:
        depth[node] = max((depth.get(x, 0) for x in node.inputs if isinstance(x, Node)), default=0)
        if node.op in ACTIVATIONS or node.op in MATRIX_PRODUCTS:
            depth[node] += 1
            levels[depth[node]].append(node)
    return levels


def activated_layers(trace: Trace) -> list[NeuronLayer]:
    """The layers that end in an activation, in any graph, from the shallowest to the deepest."""
    # A neuron of Values appears once for each sample. It is known by the first leaf in its sum.
    first_leaf: dict[Node, Node | None] = {}
    for node in trace.nodes:
        if node.op not in ACTIVATIONS:
            leaves = (first_leaf[x] for x in node.inputs if isinstance(x, Node) and x in first_leaf)
            first_leaf[node] = next(leaves, None) if node.op else node
    found: dict[object, dict[Node | None, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for depth, nodes in by_depth(trace).items():
        for a in nodes:
            if a.op in ACTIVATIONS and np.size(a.result) and not _is_margin(a):
                layer = (depth, a.op) if isinstance(a, Value) else a
                found[layer][first_leaf.get(before_activation(a))].append(a)
    return [_activated_layer(trace, list(neurons.values())) for neurons in found.values()]


def _activated_layer(trace: Trace, neurons: list[list[Node]]) -> NeuronLayer:
    outputs = [a for sample in zip(*neurons, strict=False) for a in sample]
    shape: Shape = np.shape(outputs[0].result) or (len(neurons),)
    width = shape[1] if holds_images(outputs[0].result) else shape[-1]
    steps = [step for a in outputs for step in trace.arrivals[a.inputs[0]] if step.node is a]
    return NeuronLayer(trace, outputs, [steps], width)


def _is_margin(node: Node) -> bool:
    """relu(1 − y·score) is a hinge loss. That it is 0 is good news."""
    z = before_activation(node)
    return (
        node.op is ops.relu
        and z.op in (ops.add, ops.subtract)
        and any(type(x) in (int, float) and x > 0 for x in z.inputs)
    )


def dense_layers(
    trace: Trace, outputs: Sequence[object], parameters: Collection[Node], samples: int
) -> list[DenseLayer]:
    """The layers behind `outputs`, from first to last. There are none unless they are a plain stack."""
    learned = computed_from(trace, parameters)
    layers: list[DenseLayer] = []
    while nodes := [x for x in outputs if isinstance(x, Node) and x in learned]:
        layer = _dense_layer(trace, nodes, samples) if len(nodes) == len(outputs) else None
        # The neurons of the layer above must be all that passes a delta to this one.
        if layer is None or (layers and len(trace.arrivals[nodes[0]]) > len(layers[0].neurons())):
            return []
        layers.insert(0, layer)
        outputs = layer.inputs
    return layers


def _dense_layer(trace: Trace, outputs: list[Node], samples: int) -> DenseLayer | None:
    """Go back from a, op by op, to the weighted sum."""
    nodes, path = outputs, list[list[Step]]()
    while not WeightedSum(trace, nodes[0]).is_dense():
        steps = [step for node in nodes if (step := _only_step(trace, node))]
        if len(steps) != len(nodes) or len({step.op for step in steps}) > 1:
            return None
        path.insert(0, steps)
        nodes = [step.input for step in steps]
    sums = [WeightedSum(trace, z) for z in nodes]
    width = len(nodes) // samples if isinstance(nodes[0], Value) else len(sums[0].w)
    if sum(np.size(z.result) for z in nodes) != samples * width or not _is_a_grid(sums, width):
        return None
    return DenseLayer(trace, outputs, path, width)


def _only_step(trace: Trace, node: Node) -> Step | None:
    """The step back through an op that makes one number from each, if nothing else uses its input."""
    sources = [x for x in node.inputs if isinstance(x, Node)]
    steps = [step for x in sources for step in trace.arrivals.get(x, ())]
    if len(steps) != 1 or np.size(steps[0].passed) != np.size(node.result):
        return None
    if isinstance(node, Value):  # a number that is added may be a skip from the model's input
        return steps[0] if is_activation(node) else None
    others = (*SOFTMAXES, ops.reshape, ops.astype)
    return steps[0] if steps[0].op.elementwise or node.op in others else None


def _is_a_grid(sums: list[WeightedSum], width: int) -> bool:
    """Whether all samples meet the same `width` neurons, and all neurons get the same inputs."""
    leaves = [list(map(id, z.weights + z.biases)) for z in sums]
    inputs = [[id(x) if isinstance(x, Node) else x for x in z.inputs] for z in sums]
    return all(
        z.is_dense()
        and len(z.biases) == len(sums[0].biases)
        and leaves[i] == leaves[i % width]
        and inputs[i] == inputs[i - i % width]
        for i, z in enumerate(sums)
    )
