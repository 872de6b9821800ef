"""Group the nodes of a pass by the module that made them, which the graph alone cannot tell."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from autograd import Node, ops
from autograd.inspection.layers import SOFTMAXES, before_activation, gradient_size, is_activation
from autograd.inspection.notation import shortened, size_of
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from autograd.inspection.windowed import Windowed, windowed
from autograd.show import Step
from nn.inspection import Pass, flat
from nn.layers.activations import Activation
from nn.layers.attention import MultiheadAttention
from nn.layers.cells import Recurrent
from nn.module import Call, Module
from nn.neurons import Layer, Neuron
from nn.running import as_array, is_scalar

_MOVES = (ops.reshape, ops.transpose, ops.astype)
_MOST_OPS_IN_A_RUN = 3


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
    """The units of a pass in forward `order`, and the `owner` of each node, by its id."""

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
        self._claim_layers()
        if not self.scalar:
            self._claim_glue()
        self._claim(self.loss, [run.trace.root], set())
        self._merge_activations()
        self._name_windows()
        self._connect()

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

    def _claim_layers(self) -> None:
        paths = {id(module): path for path, module in self.run.model.named_modules()}
        inner = {id(n) for m in self.run.model.modules() if isinstance(m, Layer) for n in m.neurons}
        attentions = [m for m in self.run.model.modules() if isinstance(m, MultiheadAttention)]
        inner |= {id(attention.out_proj) for attention in attentions}
        per_row: dict[int, Unit] = {}  # a layer of Values is called once for each sample
        for call in self.run.calls:
            module, key = call.module, id(call.module)
            ours = key not in inner and (key in paths or isinstance(module, Activation))
            idle = any(call.output is x for x in call.inputs)
            if not ours or idle or not self._is_one_layer(module):
                continue
            if (unit := per_row.get(key)) is None:
                unit = Unit(": ".join(filter(None, [paths.get(key), module.describe()])), module)
                unit.path = paths.get(key, "")
                self.order.append(unit)
                if self.scalar:
                    per_row[key] = unit
            self._add(unit, call)

    def _is_one_layer(self, module: Module) -> bool:
        """A whole model that is written with bare parameters is not: its ops are read as layers."""
        if module.children():
            return isinstance(module, Layer | MultiheadAttention)
        is_built_in = type(module).forward.__module__.startswith("nn.")
        return is_built_in or self.scalar or module is not self.run.model

    def _add(self, unit: Unit, call: Call) -> None:
        inputs, outputs = flat(call.inputs), flat(call.output)
        self._claim(unit, outputs, set() if self.scalar else set(map(id, inputs)))
        nodes = list(filter(self.trace.follows, outputs))
        if isinstance(call.module, Layer | Neuron) and nodes and is_activation(nodes[0]):
            unit.activation = str(nodes[0].op)
        if isinstance(call.module, Recurrent | MultiheadAttention) and nodes:
            outputs.sort(
                key=lambda x: x is not nodes[0]
            )  # the card is about the first that is used
            nodes = nodes[:1]
        unit.outputs += outputs
        unit.sums += map(before_activation, nodes) if unit.activation else nodes
        unit.shape = (
            (len(self.run.x), len(outputs)) if self.scalar else getattr(outputs[0], "shape", ())
        )
        for x in inputs:
            if not self.trace.follows(x):
                self.steps.setdefault((unit, self.owner.get(id(x), self.input)), [])
        for output in outputs:
            self.owner.setdefault(id(output), unit)

    def _claim(self, unit: Unit, outputs: list[object], given: set[int]) -> None:
        """Give the unit all that lies behind its outputs and belongs to no other."""
        pending = list(outputs)
        for node in pending:
            if self.trace.follows(node) and id(node) not in self.owner:
                if node.op is None:
                    unit.parameters[node] = None
                elif id(node) not in given:
                    self.owner[id(node)] = unit
                    pending += node.inputs

    def _claim_glue(self) -> None:
        """The ops between layers, such as the + of a skip connection. A short run is one unit."""
        inside = set(filter(self.trace.follows, flat(self.run.output)))
        windows = {node: window for window in windowed(self.trace.nodes) for node in window.nodes}
        returned = {id(x) for call in self.run.calls for x in flat(call.output)}
        of_the_data = self._computed_from_the_data()
        for node in reversed(self.trace.nodes):
            if node not in inside or node.op is None:
                continue
            sources = list(filter(self.trace.follows, node.inputs))
            inside.update(sources)
            if id(node) in self.owner:
                continue
            users = {self.owner.get(id(step.node)) for step in self.trace.arrivals[node]}
            unit, window = users.pop() if len(users) == 1 else None, windows.get(node)
            if window and node is not window.nodes[-1]:
                unit = self.owner.get(id(window.nodes[-1]), self.loss)
            elif (
                window
                or unit is None
                or id(node) in returned
                or not self._belongs(node, unit, of_the_data)
            ):
                title = window.name if window else str(node.op)
                unit = Unit(title, None, np.shape(node.result), [node], [node], window=window)
                self.order.append(unit)
            elif node.op not in _MOVES and node in of_the_data:
                unit.title = f"{node.op}, {unit.title}"
            self.owner[id(node)] = unit
            unit.parameters |= {
                x: None for x in sources if x.op is None and x is not self.run.pixels
            }
            if any(map(self._is_the_input, node.inputs)) or self._weighs_data(node, of_the_data):
                self.steps.setdefault((unit, self.input), [])
        for unit in self.order:
            if unit.module is None and unit.parameters:
                unit.title = (
                    f"{', '.join(map(self.trace.names, reversed(unit.parameters)))}: {unit.title}"
                )

    def _is_the_input(self, x: object) -> bool:
        """The batch itself, or a copy in another shape or dtype."""
        numbers = (
            as_array(x) if isinstance(x, Node | np.ndarray) and not self.trace.follows(x) else None
        )
        return (
            numbers is not None
            and numbers.size == self.run.x.size
            and np.allclose(numbers.ravel(), self.run.x.ravel())
        )

    def _weighs_data(self, node: Node, of_the_data: set[Node]) -> bool:
        """Whether it is like x[:, t] @ U. numpy cut that from the batch, so no graph leads back."""
        if node.op not in MATRIX_PRODUCTS:
            return False
        nodes = list(filter(self.trace.follows, node.inputs))
        constants = [as_array(x) for x in node.inputs[:2] if not self.trace.follows(x)]
        # A first state, of zeros, is no part of the data.
        return of_the_data.isdisjoint(nodes) and any(x.any() for x in constants)

    def _computed_from_the_data(self) -> set[Node]:
        """All but the weights, and what is made of them alone, such as Wᵀ."""
        found = set(self.input.sums)
        for node in self.trace.nodes:
            constant_array = any(np.ndim(x) for x in node.inputs if not isinstance(x, Node))
            if (
                id(node) in self.owner
                or constant_array
                or not found.isdisjoint(filter(self.trace.follows, node.inputs))
            ):
                found.add(node)
        return found

    def _belongs(self, node: Node, unit: Unit, of_the_data: set[Node]) -> bool:
        """Whether an op joins the run after it. Each branch of a sum or a product stays apart."""
        if unit.module is not None:
            return False
        if node not in of_the_data or node.op is ops.astype:
            return True

        def joins(node: Node) -> bool:
            return len(of_the_data.intersection(filter(self.trace.follows, node.inputs))) > 1

        if (
            unit.window
            or _bends(unit.sums[0])
            or _bends(node)
            or (node.op is ops.add and joins(node))
        ):
            return False
        is_short = unit.title.count(",") + 1 < _MOST_OPS_IN_A_RUN
        return node.op in _MOVES or (is_short and not joins(self.trace.arrivals[node][0].node))

    def _name_windows(self) -> None:
        """A module that is one convolution or pooling is known as that, whatever its class."""
        for window in windowed(self.trace.nodes):
            unit = self.owner.get(id(window.nodes[-1]), self.loss)
            if unit.module is not None and set(self.own_ops(unit)) <= set(window.nodes):
                unit.window = window

    def _merge_activations(self) -> None:
        """An activation that is the only use of a layer's output becomes part of that layer."""
        for a in filter(is_activation, self.trace.nodes):
            z = before_activation(a)
            unit, layer = self.owner[id(a)], self.owner.get(id(z), self.input)
            alone = len(unit.outputs) == len(layer.outputs) == len(self.trace.arrivals[z]) == 1
            bare = layer is not unit and not layer.activation
            sums_up = layer.parameters or z.op is ops.add
            if alone and bare and sums_up and unit.outputs[0] is a and layer.outputs[0] is z:
                layer.activation, layer.outputs, self.owner[id(a)] = str(a.op), [a], layer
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


def _bends(node: Node) -> bool:
    return is_activation(node) or node.op in SOFTMAXES
