"""One pass of a model over a batch, and what the checks ask about it."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

import autograd as ag
from autograd import Node, hooks
from autograd.diagnosis.finding import place
from autograd.diagnosis.reach import is_linear, name_of
from autograd.diagnosis.softmaxes import Softmax, after_the_weights, as_softmax
from autograd.inspection.layers import computed_from
from autograd.inspection.notation import shortened
from autograd.inspection.trace import Trace
from autograd.ops import Array
from nn.inspection import flat
from nn.layers.recurrent import Sweep, sweeps
from nn.module import Call, Module, calls
from nn.running import LossFunction, as_array, is_scalar, on_batches


class Examination:
    """Runs the model and its loss, on copies of the data. `columns` are the names of x's, if any."""

    def __init__(
        self,
        model: Module,
        loss_fn: LossFunction,
        x: Array,
        y: Array,
        columns: tuple[object, ...] = (),
    ) -> None:
        self.model, self.loss_fn, self.x, self.y, self.columns = model, loss_fn, x, y, columns
        self.parameters = {node: path for path, node in model.named_parameters()}
        """Those that the model had before the call."""
        self.is_scalar = is_scalar(model)
        self.calls: list[Call] = []
        self.sweeps: list[Sweep] = []
        self._trace: Trace | None = None
        self._start = _now()
        with hooks.setting(calls, self.calls), hooks.setting(sweeps, self.sweeps):
            self.output = on_batches(model, y.shape[1:])(x.copy())
        self._end = _now()
        self.loss = loss_fn(self.output, y.copy())

    def again(self, extra: int = 0) -> Examination | None:
        """Another pass, with some samples more. It is None if the model cannot take that."""
        x, y = self.x, self.y
        try:
            if extra:
                x, y = (np.resize(part, (len(part) + extra, *part.shape[1:])) for part in (x, y))
            return Examination(self.model, self.loss_fn, x, y)
        except Exception:  # the learner's code may count on the size of its batch, in any way
            return None

    @property
    def trace(self) -> Trace:
        """The backward pass."""
        # Not a cached_property: a trace names nodes after its caller's variables, here functools'.
        if self._trace is None:
            names = {self.output: "output"} if isinstance(self.output, Node) else {}
            self._trace = ag.trace(self.loss, names=names | self.parameters)
        return self._trace

    @property
    def samples(self) -> int:
        """How many there are, or 0 if x and y do not have a row for each."""
        return len(self.x) if self.x.ndim and self.x.shape[:1] == self.y.shape[:1] else 0

    @property
    def loss_value(self) -> float:
        """The loss as a number."""
        return float(as_array(self.loss).item())

    @cached_property
    def outputs(self) -> set[Node]:
        """The nodes that the model returned and the loss used."""
        return {x for x in flat(self.output) if self.trace.follows(x)}

    def deltas(self, part: Array | Node) -> Array:
        """The δ of a node, or of an array of Values. What the loss did not use has zeros."""
        grads = self.trace.grads
        deltas = [
            grads[x] if isinstance(x, Node) and x in grads else np.zeros(as_array(x).shape)
            for x in flat(part)
        ]
        return np.array(deltas).reshape(as_array(part).shape)

    def only_summed(self, nodes: Collection[Node]) -> bool:
        """Whether nothing but sums and constant factors lies between these nodes and the loss."""
        return all(map(is_linear, computed_from(self.trace, nodes).difference(nodes)))

    def is_new(self, node: Node) -> bool:
        """Whether the model made it during this call."""
        return self._start < node.birth < self._end

    @cached_property
    def in_the_loss(self) -> list[Node]:
        """The nodes that the loss function computed."""
        return [node for node in self.trace.nodes if node.birth > self._end and node.op]

    @cached_property
    def softmaxes(self) -> list[Softmax]:
        """Each softmax once, although one of Values has a node for each class."""
        found = filter(None, map(as_softmax, self.trace.nodes))
        return list({(id(each.scores[0]), each.axes): each for each in found}.values())

    @cached_property
    def last(self) -> set[Node]:
        """The nodes that no more weights follow."""
        return after_the_weights(self.trace)

    def path_of(self, module: Module) -> str | None:
        """Where the model holds a module, if it does."""
        return next((path for path, each in self.model.named_modules() if each is module), None)

    def layer_of(self, node: Node) -> str | None:
        """The layer that is nothing but this step, as in "Softmax (layer 3)"."""
        for module, _, output in self.calls:
            if any(x is node for x in flat(output)):
                if module.parameters() or module.children():
                    return None
                path, kind = self.path_of(module), type(module).__name__
                return f"{kind} (layer {shortened(path)})" if path else kind
        return None

    def name(self, node: Node) -> str:
        """What the learner wrote for a step: a layer, or else a function."""
        return self.layer_of(node) or name_of(node)

    def place(self, node: Node) -> str:
        """Where a finding is."""
        return self.layer_of(node) or place(self.trace, node)


def _now() -> int:
    """Nodes are numbered as they are made, so a new one tells the time."""
    return ag.Value(0.0).birth
