"""Read a node as z = Σ w·x + b: one neuron on one sample if it is a Value, and else a whole layer."""

from collections.abc import Sequence

import numpy as np

from autograd import ops
from autograd.graph import Node
from autograd.inspection.trace import Trace
from autograd.ops import Array, Numbers
from autograd.value import Value

ACTIVATIONS = (ops.sigmoid, ops.tanh, ops.relu, ops.leaky_relu, ops.elu, ops.gelu, ops.softplus)
"""A bare graph does not say where the model ends, so only these are sure to be no part of the loss."""
MATRIX_PRODUCTS = (ops.linear, ops.matmul)


class WeightedSum:
    """The terms that add up to `z`: each of the `weights` times its input, and the `biases`."""

    def __init__(self, trace: Trace, z: Node) -> None:
        self.trace, self.z = trace, z
        self.products: list[tuple[Node, int]] = []
        """Each w·x, and the position of w among its inputs."""
        self.biases: list[Node] = []
        self._only_added = True
        pending, visited = [z], set[Node]()
        while pending:
            term = pending.pop()
            if not isinstance(term, Node) or term not in trace.grads or term in visited:
                self._only_added = False
                continue
            visited.add(term)
            if (position := self._weight_position(term)) is not None:
                self.products.append((term, position))
                pending += [bias for bias in term.inputs[2:] if bias is not None]
            elif _is_part_of_a_sum(term):
                self._only_added &= term.op is ops.add
                pending += reversed(term.inputs)
            else:
                self.biases.append(term)
        self.weights: list[Node] = [node.inputs[at] for node, at in self.products]
        self.inputs: list[object] = [node.inputs[1 - at] for node, at in self.products]
        self.w = self.by_neuron([node.seen[at] for node, at in self.products])

    def is_dense(self) -> bool:
        """Whether z is just x @ W + b or Σ w·x + b, with leaves for W, w and b. b may be missing."""
        one_matrix = len(self.products) == 1 and self.w.ndim == 2
        return (
            self._only_added
            and (bool(self.products) if isinstance(self.z, Value) else one_matrix)
            and len(self.biases) <= 1
            and all(map(self._is_leaf, self.weights + self.biases))
        )

    def by_neuron(self, numbers: Sequence[Numbers]) -> Array:
        """Numbers for each of the `weights`, such as their gradients, as a row for each neuron."""
        if isinstance(self.z, Value) or not self.products:
            return np.array([numbers])
        node, position = self.products[0]
        by_column = node.op is ops.matmul and position == 1
        return np.atleast_2d(np.transpose(numbers[0]) if by_column else numbers[0])

    def _weight_position(self, term: Node) -> int | None:
        """Which input of `term` is a weight, or None if it is no product."""
        if term.op in MATRIX_PRODUCTS:  # a convolution is filters @ windows
            return 0 if term.op is ops.matmul and holds_images(self.z.result) else 1
        if term.op is ops.multiply and isinstance(term, Value):
            return next((i for i, x in enumerate(term.inputs) if self._is_leaf(x)), None)
        return None

    def _is_leaf(self, x: object) -> bool:
        return self.trace.follows(x) and x.op is None


def holds_images(z: Numbers) -> bool:
    """Whether its axes are sample, channel, row and column. Then each channel is a neuron."""
    return np.ndim(z) == 4


def _is_part_of_a_sum(term: Node) -> bool:
    if isinstance(term, Value):  # a neuron that is written by hand may be (w·x − b) / 2
        return term.op is not None and term.op not in ACTIVATIONS
    return term.op in (ops.add, ops.reshape, ops.transpose)
