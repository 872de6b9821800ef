"""An expression as plain data. It gives the lines that are run and pasted, and the right numbers."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograd.checking.engines.operations import Operation
from autograd.graph import enable_grad
from autograd.value import Value

_LETTERS = "abcdefghijk"
_TOLERANCE = 1e-4  # of the largest number in an expression: loose enough for float32


class Step(NamedTuple):
    """One operation on earlier nodes, which go by their place in the expression."""

    operation: Operation
    inputs: tuple[int, ...]
    constant: float = 0

    def operands[Part](self, nodes: Sequence[Part]) -> list[Part | float]:
        """Its inputs among `nodes`, with its plain number in its place."""
        operands: list[Part | float] = [nodes[i] for i in self.inputs]
        if self.operation.constant_at is not None:
            operands.insert(self.operation.constant_at, self.constant)
        return operands

    def value(self, values: Sequence[float]) -> float:
        """Its result, if the nodes hold these values."""
        with np.errstate(all="ignore"):
            return float(self.operation.op(*self.operands(values)))

    def slopes(self, values: Sequence[float], result: float) -> list[float]:
        """The local derivative for each of its inputs."""
        op, xs = self.operation.op, self.operands(values)
        with np.errstate(all="ignore"):
            return [float(op.local(i, result, xs, {})) for i in self.operation.node_positions]

    def code(self, names: Sequence[str]) -> str:
        """a * b"""
        return self.operation.template.format(*self.operands(names))


def step(operation: Operation, *inputs: int) -> Step:
    """A step on as many of these inputs as the operation takes, and its first constant."""
    return Step(operation, inputs[: len(operation.node_positions)], operation.constants[0])


@dataclass(frozen=True)
class Expression:
    """Its nodes are the leaves, and then the result of each step. The last is called L."""

    leaves: tuple[float, ...]
    steps: tuple[Step, ...]

    @functools.cached_property
    def names(self) -> list[str]:
        """What each node is called."""
        count = len(self.leaves) + len(self.steps) - 1
        return [_LETTERS[i] if i < len(_LETTERS) else f"v{i}" for i in range(count)] + ["L"]

    def leaf_lines(self, class_name: str) -> list[str]:
        """a = Value(2.0)"""
        return [f"{self.names[i]} = {class_name}({x!r})" for i, x in enumerate(self.leaves)]

    def step_lines(self) -> list[str]:
        """L = a * b"""
        numbered = enumerate(self.steps, len(self.leaves))
        return [f"{self.names[i]} = {each.code(self.names)}" for i, each in numbered]

    @functools.cached_property
    def values(self) -> list[float]:
        """What each node should hold."""
        values = list(self.leaves)
        for each in self.steps:
            values.append(each.value(values))
        return values

    @functools.cached_property
    def grads(self) -> list[float]:
        """What each node's grad should be, by chalkgrad's own backward pass."""
        nodes = [Value(x) for x in self.leaves]
        with enable_grad(), np.errstate(all="ignore"):
            for each in self.steps:
                nodes.append(each.operation.op(*each.operands(nodes)))
            nodes[-1].backward()
        return [node.grad for node in nodes]

    def deltas_into(self, node: int) -> list[float]:
        """The deltas that add up to a node's grad, in the order of the steps that use it."""
        return [
            self.grads[user] * slope
            for user, each in enumerate(self.steps, len(self.leaves))
            for source, slope in zip(
                each.inputs, each.slopes(self.values, self.values[user]), strict=True
            )
            if source == node
        ]

    def agrees(self, found: float | None, expected: float) -> bool:
        """Whether two of its numbers are the same but for rounding. No grad counts as 0."""
        return abs((found or 0.0) - expected) <= self._tolerance

    @functools.cached_property
    def _tolerance(self) -> float:
        return _TOLERANCE * max(map(abs, self.values + self.grads))


def on_leaves(step: Step, values: Sequence[float]) -> Expression:
    """One step of a larger expression, with a leaf in the place of each input."""
    leaves = tuple(values[i] for i in step.inputs)
    return Expression(leaves, (step._replace(inputs=tuple(range(len(leaves)))),))


def pruned(leaves: Sequence[float], steps: Sequence[Step]) -> Expression:
    """The expression of the last step, without the nodes that it does not depend on."""
    numbered = dict(enumerate(steps, len(leaves)))
    used = {max(numbered)}
    for node in reversed(numbered):
        if node in used:
            used.update(numbered[node].inputs)
    places = {node: place for place, node in enumerate(sorted(used))}
    return Expression(
        tuple(x for node, x in enumerate(leaves) if node in used),
        tuple(
            each._replace(inputs=tuple(places[i] for i in each.inputs))
            for node, each in numbered.items()
            if node in used
        ),
    )
