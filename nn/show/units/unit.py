"""A pass as units, and what can be read from them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from autograd import Node, ops
from autograd.inspection.layers import gradient_size
from autograd.inspection.notation import shortened, size_of
from autograd.inspection.windowed import Windowed
from autograd.show import Step
from nn.inspection import Pass
from nn.module import Module
from nn.running import is_scalar


@dataclass(eq=False)
class Unit:
    """A layer with its activation, the ops between two layers, the input, or the loss."""

    title: str
    module: Module | None = None
    shape: tuple[int, ...] = ()
    sums: list[Node] = field(default_factory=list)
    """Its outputs before the activation. Their gradient is the unit's δ."""
    outputs: list[object] = field(default_factory=list)
    parameters: dict[Node, None] = field(default_factory=dict)
    activation: str = ""
    path: str = ""
    """Its module's place in the model, such as blocks.0.query."""
    window: Windowed | None = None
    """The convolution or pooling that is all it does, apart from its activation."""

    @property
    def full_title(self) -> str:
        """0: Linear(4, 8), tanh"""
        return self._with_activation(shortened(self.title, 56))

    @property
    def brief_title(self) -> str:
        """0: Linear, tanh"""
        if self.module is None:
            return self.full_title
        parts = filter(None, [self.path, type(self.module).__name__])
        return self._with_activation(shortened(": ".join(parts), 44))

    @property
    def name(self) -> str:
        """What a formula calls its output: query, Linear 0 or softmax."""
        last = self.path.rpartition(".")[2]
        if self.module is None:
            return self.activation or self.title.rpartition(" ")[2]
        return last if last.isidentifier() else f"{type(self.module).__name__} {last}".strip()

    def _with_activation(self, title: str) -> str:
        return title if self.activation in title else f"{title}, {shortened(self.activation)}"


class Units:
    """The units of a pass in forward `order`, and the `owner` of each node, by its id.

    It starts with the input alone, and `units_of` fills it in.
    """

    def __init__(self, run: Pass) -> None:
        self.run, self.trace, self.scalar = run, run.trace, is_scalar(run.model)
        self.input, self.loss = Unit("input", shape=run.x.shape), Unit(run.loss_title)
        self.owner: dict[int, Unit] = {id(run.x): self.input}
        if run.trace.follows(run.pixels):
            self.input.sums, self.owner[id(run.pixels)] = [run.pixels], self.input
        self.input.outputs = [run.x]
        self.steps: dict[tuple[Unit, Unit], list[Step]] = defaultdict(list)
        """For each user and source, the steps between them. A constant source has none."""
        self.order = [self.input]

    @cached_property
    def place(self) -> dict[Unit, int]:
        """Each unit's position in `order`."""
        return {unit: i for i, unit in enumerate(self.order)}

    @cached_property
    def nodes(self) -> dict[Unit, list[Node]]:
        """The ops of each unit, each after its inputs."""
        nodes = defaultdict(list)
        for node in self.trace.nodes:
            if node.op is not None:
                nodes[self.owner[id(node)]].append(node)
        return nodes

    def own_ops(self, unit: Unit) -> list[Node]:
        """A unit's ops without its activation, and without a mere change of dtype."""
        nodes = [node for node in self.nodes[unit] if node.op is not ops.astype]
        return nodes[:-1] if unit.activation else nodes

    def inputs(self, unit: Unit) -> set[Node]:
        """The nodes of other units that this one takes."""
        taken = (x for node in self.nodes[unit] for x in node.inputs if self.trace.follows(x))
        return {x for x in taken if self.owner.get(id(x), unit) is not unit}

    def claim(self, unit: Unit, outputs: list[object], given: set[int]) -> None:
        """Give the unit all that lies behind its outputs and belongs to no other."""
        pending = list(outputs)
        for node in pending:
            if self.trace.follows(node) and id(node) not in self.owner:
                if node.op is None:
                    unit.parameters[node] = None
                elif id(node) not in given:
                    self.owner[id(node)] = unit
                    pending += node.inputs

    def gradient_size(self, nodes: Iterable[Node]) -> float | None:
        """The norm of the gradients of some nodes together, or None if no delta reaches them."""
        reached = [node for node in nodes if node in self.run.reached]
        return gradient_size(self.trace, reached) if reached else None

    def deltas(self) -> dict[str, float]:
        """‖δ‖ of each layer that has parameters, from the first to the last."""
        sizes: dict[str, float] = {}
        for unit in self.order:
            if unit.parameters and (size := self.gradient_size(unit.sums)) is not None:
                sizes[unit.title] = size_of([size, sizes.get(unit.title, 0)])
        return sizes
