"""Find attention in a pass, by its shape: softmax(Q @ Kᵀ) @ V, whoever wrote it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from autograd import Node, ops
from autograd.inspection.notation import size_of
from autograd.inspection.trace import behind
from autograd.ops import Array, Op
from nn.inspection import Pass, flat
from nn.layers.attention import MultiheadAttention
from nn.module import Module

# What a scale, a mask and dropout put around the softmax.
_ON_THE_WAY = (ops.add, ops.subtract, ops.multiply, ops.divide, ops.where, ops.astype)


@dataclass(eq=False)
class Glance:
    """One attention, for one sample. `scores` is Q @ Kᵀ, and `output` is weights @ V."""

    run: Pass
    scores: Node
    output: Node
    sample: int | None
    """None if the attention has no axis for samples."""
    module: Module
    path: str
    name: str

    @cached_property
    def weights(self) -> Array:
        """(heads, queries, keys)"""
        return self._by_head(self.output.seen[0])

    @cached_property
    def delta(self) -> Array:
        """The δ of the outputs, (heads, queries, width)."""
        return self._by_head(self.run.trace.grads[self.output])

    @cached_property
    def sizes(self) -> Array:
        """For each position, the norm of the δ that its value gets, and of that of its key."""
        to_values = self.weights.mT @ self.delta
        to_scores = self._by_head(self.run.trace.grads[self.scores])
        to_keys = to_scores.mT @ self._by_head(self.scores.seen[0])
        positions = range(self.weights.shape[-1])
        return np.array([[size_of(x[:, j]) for x in (to_values, to_keys)] for j in positions])

    def _by_head(self, x: object) -> Array:
        array = np.asarray(x)
        whole = np.broadcast_to(array, np.shape(self.output.result)[:-2] + array.shape[-2:])
        if self.sample is not None and self.sample >= len(whole):
            raise ValueError(f"There is no sample {self.sample} in a batch of {len(whole)}.")
        own = whole if self.sample is None else whole[self.sample]
        return own.reshape(-1, *array.shape[-2:]).astype(float)


def find_glances(run: Pass, sample: int) -> Iterator[Glance]:
    """In the order of the forward pass."""
    paths = {id(module): path for path, module in run.model.named_modules()}
    seen: Counter[str] = Counter()
    for output in run.trace.nodes:
        if output.op is not ops.matmul or min(map(np.ndim, output.seen)) < 2:
            continue
        softmax = _back_to(ops.softmax, output.inputs[0])
        scores = None if softmax is None else _back_to(ops.matmul, softmax.inputs[0])
        if scores is None or np.shape(scores.result) != np.shape(output.seen[0]):
            continue
        module = _maker(run, output)
        is_batched = np.ndim(output.result) > 2 and len(output.result) in run.x.shape[:2]
        if isinstance(module, MultiheadAttention):
            is_batched = np.ndim(output.result) == 4  # one of its axes is always for heads
        path = paths.get(id(module)) or "attention"
        seen[path] += 1
        name = path if seen[path] == 1 else f"{path} {seen[path]}"
        yield Glance(run, scores, output, sample if is_batched else None, module, path, name)


def _back_to(op: Op, x: object, most_ops: int = 5) -> Node | None:
    if not isinstance(x, Node) or x.op is op:
        return x if isinstance(x, Node) else None
    sources = x.inputs if x.op in _ON_THE_WAY and most_ops else ()
    found = (_back_to(op, source, most_ops - 1) for source in sources)
    return next((node for node in found if node is not None), None)


def _maker(run: Pass, node: Node) -> Module:
    """The innermost module that made a node."""
    for module, inputs, output in run.calls:
        is_later = any(isinstance(x, Node) and x.birth >= node.birth for x in flat(inputs))
        if not is_later and node in behind(flat(output), node.birth):
            return module
    return run.model
