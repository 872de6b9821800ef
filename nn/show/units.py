"""Group the nodes of a pass by the module that made them, which the graph alone cannot tell."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from autograd import Node
from autograd.inspection.layers import before_activation, gradient_size, is_activation
from autograd.inspection.notation import size_of
from autograd.show import Step
from nn.inspection import Pass, flat
from nn.layers.activations import Activation
from nn.module import Call, Module
from nn.neurons import Layer, Neuron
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


class Units:
    """The units of a pass in forward `order`, and the `owner` of each node, by its id."""

    def __init__(self, run: Pass) -> None:
        self.run, self.trace, self.scalar = run, run.trace, is_scalar(run.model)
        self.input, self.loss = Unit("input", shape=run.x.shape), Unit(run.loss_title)
        self.owner: dict[int, Unit] = {id(run.x): self.input}
        self.steps: dict[tuple[Unit, Unit], list[Step]] = defaultdict(list)
        """For each user and source, the steps between them. A constant source has none."""
        self.order = [self.input]
        self._claim_layers()
        if not self.scalar:
            self._claim_glue()
        self._claim(self.loss, [run.trace.root], set())
        self._merge_activations()
        self._connect()

    def _claim_layers(self) -> None:
        paths = {id(module): path for path, module in self.run.model.named_modules()}
        inner = {id(n) for m in self.run.model.modules() if isinstance(m, Layer) for n in m.neurons}
        per_row: dict[int, Unit] = {}  # a layer of Values is called once for each sample
        for call in self.run.calls:
            module, key = call.module, id(call.module)
            ours = key not in inner and (key in paths or isinstance(module, Activation))
            idle = any(call.output is x for x in call.inputs)
            if not ours or idle or not (isinstance(module, Layer) or not module.children()):
                continue
            if (unit := per_row.get(key)) is None:
                unit = Unit(": ".join(filter(None, [paths.get(key), module.describe()])), module)
                self.order.append(unit)
                if self.scalar:
                    per_row[key] = unit
            self._add(unit, call)

    def _add(self, unit: Unit, call: Call) -> None:
        inputs, outputs = flat(call.inputs), flat(call.output)
        self._claim(unit, outputs, set() if self.scalar else set(map(id, inputs)))
        nodes = list(filter(self.run.follows, outputs))
        if isinstance(call.module, Layer | Neuron) and nodes and is_activation(nodes[0]):
            unit.activation = str(nodes[0].op)
        unit.outputs += outputs
        unit.sums += map(before_activation, nodes) if unit.activation else nodes
        unit.shape = (
            (len(self.run.x), len(outputs)) if self.scalar else getattr(outputs[0], "shape", ())
        )
        for x in inputs:
            if not self.run.follows(x):
                self.steps.setdefault((unit, self.owner.get(id(x), self.input)), [])
        for output in outputs:
            self.owner.setdefault(id(output), unit)

    def _claim(self, unit: Unit, outputs: list[object], given: set[int]) -> None:
        """Give the unit all that lies behind its outputs and belongs to no other."""
        pending = list(outputs)
        for node in pending:
            if self.run.follows(node) and id(node) not in given:
                if node.op is None:
                    unit.parameters[node] = None
                elif id(node) not in self.owner:
                    self.owner[id(node)] = unit
                    pending += node.inputs

    def _claim_glue(self) -> None:
        """The ops between layers, such as the + of a skip connection. A run of them is one unit."""
        inside = set(filter(self.run.follows, flat(self.run.output)))
        for node in reversed(self.trace.nodes):
            if node not in inside or node.op is None:
                continue
            sources = list(filter(self.run.follows, node.inputs))
            inside.update(sources)
            if id(node) in self.owner:
                continue
            users = {self.owner.get(id(step.node)) for step in self.trace.arrivals[node]}
            unit = users.pop() if len(users) == 1 else None
            if unit is None or unit.module is not None:
                unit = Unit("", shape=np.shape(node.result), sums=[node], outputs=[node])
                self.order.append(unit)
            self.owner[id(node)] = unit
            unit.title = f"{node.op}, {unit.title}".strip(", ")
            unit.parameters |= {x: None for x in sources if x.op is None}
            if any(x is self.run.x for x in node.inputs):
                self.steps.setdefault((unit, self.input), [])

    def _merge_activations(self) -> None:
        """An activation that is the only use of a layer's output becomes part of that layer."""
        for a in filter(is_activation, self.trace.nodes):
            z = before_activation(a)
            unit, layer = self.owner[id(a)], self.owner.get(id(z), self.input)
            alone = len(unit.outputs) == len(layer.outputs) == len(self.trace.arrivals[z]) == 1
            bare = layer is not unit and layer.parameters and not layer.activation
            if alone and bare and unit.outputs[0] is a:
                layer.activation, self.owner[id(a)] = str(a.op), layer
                self.order.remove(unit)

    def _connect(self) -> None:
        for step in self.trace.steps:
            user, source = self.owner[id(step.node)], self.owner.get(id(step.input))
            if source is not None and source is not user:
                self.steps[user, source].append(step)
        # In the order of the forward pass. What has no graph behind it comes first.
        finished = {self.owner.get(id(node)): i for i, node in enumerate(self.trace.nodes)}
        self.order = [*sorted(self.order, key=lambda unit: finished.get(unit, -1)), self.loss]
        unmerged = set(self.order)
        self.steps = {ends: steps for ends, steps in self.steps.items() if ends[0] in unmerged}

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
