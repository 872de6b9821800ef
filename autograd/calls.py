"""One call of a function whose derivative is wanted. `functional.py` is built from it.

Given nodes, the rules run on nodes. Then the backward pass builds a graph of its own, which can be
differentiated in turn.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from autograd import ops
from autograd.arrays.arguments import as_operand
from autograd.backward import as_numbers, backpropagate
from autograd.errors import LeftGraphError, MixedNodesError
from autograd.graph import (
    Node,
    births,
    downstream,
    is_tracked,
    setting,
    topological_order,
    tracking,
)
from autograd.ops import Array, Operand, Rule
from autograd.support.nesting import arranged, leaves, nested
from autograd.tensor import Tensor
from autograd.value import Value

Argnums = int | Sequence[int]
Block = Tensor | Array
"""One leaf of an argument or of a result: a Tensor, or an array of Values or of numbers."""

differentiating = ContextVar("differentiating", default=False)
"""True inside a function whose derivative is being taken. Results must then stay in the graph."""


def gradients(root: object, wanted: Sequence[Node], symbolic: bool) -> list[Any]:
    """∂root/∂node for each wanted node, as numbers or as nodes. No `.grad` changes."""
    grads: dict[Node, Any] = {}
    if is_tracked(root) and wanted:
        oldest = min(node.birth for node in wanted)
        order = downstream(topological_order(root, born_since=oldest), wanted)
        if order:
            seed = np.ones(root.shape, root.dtype) if isinstance(root, Tensor) else 1.0
            grads = backpropagate(order, seed, _as_nodes if symbolic else as_numbers)
    return [grads[node] if node in grads else _zero_like(node) for node in wanted]


def as_tensors_or_values(run: Callable[[bool], Any], values: bool) -> Any:
    """Plain numbers enter a function as Tensors. If they meet Values there, they enter as Values."""
    if not values:
        try:
            return run(False)
        except MixedNodesError:
            pass
    return run(True)


def holds(kind: type, x: object) -> bool:
    """Whether `x` is of this kind, or is a list, a dict or an array with one inside."""
    if isinstance(x, np.ndarray):
        return x.dtype == object and holds(kind, list(x.flat))
    if isinstance(x, (list, tuple, dict)):
        return any(holds(kind, part) for part in leaves(x))
    return isinstance(x, kind)


def is_one_array(x: object) -> bool:
    """[1, 2] is a vector, and so is a list of single nodes. [W, b] is two arrays."""
    if hasattr(x, "_make") or not isinstance(x, (list, tuple)) or not x:
        return False
    if any(isinstance(part, (list, tuple)) for part in x):
        return all(map(is_one_array, x)) and len(set(map(_lengths, x))) == 1
    return not any(isinstance(part, dict) or getattr(part, "ndim", 0) for part in x)


def shapes_of(x: object) -> object:
    """The shape of each array in `x`, arranged as they are."""
    return nested(lambda part: as_operand(part).shape, x, is_one_array)


def _lengths(x: object) -> ops.Shape:
    return (len(x), *_lengths(x[0])) if isinstance(x, (list, tuple)) else ()


class Call:
    """One forward pass of `f`, on fresh nodes in the place of the arguments at `argnums`."""

    def __init__(
        self, f: Rule, argnums: Argnums, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> None:
        positions = list(argnums) if isinstance(argnums, Sequence) else [operator.index(argnums)]
        if not all(-len(args) <= i < len(args) for i in positions):
            raise TypeError(f"argnums={argnums}, but {len(args)} arguments were given by position.")
        self._f, self._args, self._kwargs = f, args, kwargs
        self._positions, self._several = (
            [i % len(args) for i in positions],
            isinstance(argnums, Sequence),
        )
        given = [*args, *kwargs.values()]
        self.symbolic = differentiating.get() or holds(Node, given)
        """Whether what is returned has to stay in the graph."""
        start = next(births)
        as_tensors_or_values(self._run, holds(Value, given))
        if tracking.get() and not self.symbolic:
            self.symbolic = any(_reaches_back(output, start) for output in self.outputs)
        if not holds(Node, self.outputs):
            self._refuse_a_cut_graph()
        for output in self.outputs:
            if not holds(Node, output) and output.dtype.kind not in "fiub":
                raise TypeError(f"The function has to return numbers, and it returned {output}.")

    @setting(tracking, True)
    def _run(self, as_values: bool) -> None:
        self._fresh = {
            i: nested(lambda x: variable(x, as_values), self._args[i], is_one_array)
            for i in self._positions
        }
        self.variables: list[Block] = leaves([self._fresh[i] for i in self._positions])
        self.result = self._result(self._fresh)
        self.outputs: list[Block] = list(map(as_operand, leaves(self.result, is_one_array)))

    @setting(differentiating, True)
    def _result(self, fresh: Mapping[int, object]) -> object:
        args = [nested(_unboxed, fresh[i]) if i in fresh else x for i, x in enumerate(self._args)]
        return self._f(*args, **self._kwargs)

    @setting(tracking, True)
    def _refuse_a_cut_graph(self) -> None:
        """Plain numbers have the slope 0. That is right for a constant, or on one side of a jump."""

        def moves_with(nudge: float) -> bool:
            result = self._result(nested(lambda x: np.add(x, nudge), self._fresh))
            pairs = zip(map(as_operand, leaves(result, is_one_array)), self.outputs, strict=False)
            return not holds(Node, result) and any(
                np.any(abs(1.0 * new - old) > 0) for new, old in pairs
            )

        are_numbers = all(type(x) is np.ndarray and x.dtype.kind in "fiub" for x in self.outputs)
        if are_numbers and moves_with(1e-3) and moves_with(-1e-3):
            raise LeftGraphError(
                "The result changes with the input, but has no graph behind it, so its gradient "
                "would come out as 0. Look in the function for .item(), .data or .numpy()."
            )

    def like_arguments(self, blocks: Sequence[object]) -> object:
        """One block for each variable, arranged as the arguments are."""
        results = arranged([self._fresh[i] for i in self._positions], map(self.given_back, blocks))
        return tuple(results) if self._several else results[0]

    def like_result(self, parts: Sequence[object]) -> object:
        """One part for each output, arranged as the result is."""
        return arranged(self.result, parts, is_one_array)

    def given_back(self, block: object) -> object:
        """A node if the graph has to go on, and else plain numbers of the caller's own."""
        block = _unboxed(block)
        if self.symbolic and holds(Node, block):
            return block
        if isinstance(block, np.ndarray) and block.dtype.hasobject:
            return np.reshape([self.given_back(x) for x in block.flat], block.shape)
        return _plain(block.read_data() if isinstance(block, Node) else block)


@setting(tracking, True)
def element(block: Block, index: tuple[int, ...]) -> object:
    return block[index] if index or type(block) is np.ndarray else block


def block_gradients(root: object, blocks: Sequence[Block], symbolic: bool) -> list[Any]:
    """For each block of variables, an array or a Tensor of its shape."""
    nodes = [node for block in blocks for node in _nodes_of(block)]
    found = dict(zip(nodes, gradients(root, nodes, symbolic), strict=True))
    if symbolic:  # a constant gradient joins the graph too, with the derivative 0
        found = {n: g if is_tracked(g) else ops.where(True, g, n) for n, g in found.items()}
    return [
        found[x] if isinstance(x, Tensor) else shaped([found[n] for n in x.flat], x.shape)
        for x in blocks
    ]


def _nodes_of(block: Block) -> list[Any]:
    return [block] if isinstance(block, Node) else list(block.flat)


def _reaches_back(output: Block, start: int) -> bool:
    """Whether the output depends on a tracked node that is older than `start`."""
    pending = [x for x in _nodes_of(output) if is_tracked(x)]
    found = set(pending)
    for node in pending:  # the list grows as we walk it
        if node.birth < start:
            return True
        new = {source for source in node.inputs if is_tracked(source)} - found
        found |= new
        pending += new
    return False


def shaped(parts: list[object], shape: ops.Shape) -> Any:
    return as_operand(parts).reshape(shape)


def _plain(x: object) -> object:
    """A Python number, or an array of the caller's own. A stand-in gives a stand-in for either."""
    if isinstance(x, Operand):
        return np.copy(x) if getattr(x, "ndim", 0) else x.held_as("float")  # type: ignore[call-overload]
    array = np.array(x)
    return array if array.ndim else array.item()


def as_block(arg: object) -> Any:
    """One leaf of an argument or of a tangent, as something with a shape."""
    takes = "A transform takes real numbers and arrays, alone or in lists, tuples and dicts"
    if hasattr(arg, "parameters"):
        raise TypeError(
            f"{takes}. For the gradient of a model's weights, call loss.backward() and read each "
            "one's .grad."
        )
    x = as_operand(arg)
    if isinstance(x, np.ndarray) and x.dtype.kind in "OUS" and not holds(Operand, x):
        raise TypeError(
            f"{takes}, and not {repr(arg)[:40]}. Keep text, None and other objects in an argument "
            "that is not differentiated."
        )
    return x


def variable(arg: object, as_values: bool) -> Any:
    """A Tensor, or an array of Values, that is this call's alone. So calls can be nested."""
    x = as_block(arg)
    if isinstance(x, Tensor) or not as_values:
        return _fresh(x, Tensor)
    return np.reshape([_fresh(element, Value) for element in x.ravel().tolist()], x.shape)


def _fresh(x: Any, kind: type[Tensor | Value]) -> Any:
    return ops.identity(x) if is_tracked(x) else kind(x, requires_grad=True)


def _unboxed(x: object) -> object:
    return x[()] if type(x) is np.ndarray else x


def _zero_like(node: Node) -> object:
    return np.zeros(node.shape, node.dtype) if isinstance(node, Tensor) else 0.0


def _as_nodes(node: Node) -> tuple[object, Sequence[object]]:
    inputs = zip(node.inputs, node.seen, strict=True)
    return _holding(node, node.result), [_holding(n, x) if is_tracked(n) else x for n, x in inputs]


def _holding(node: Node, seen: object) -> Node:
    """The node, or a stand-in for it if its numbers have changed since the forward pass."""
    if node.raw_data is seen:
        return node
    stand_in: Node = ops.identity(node)
    stand_in.raw_data = stand_in.result = seen
    return stand_in
