"""Forward mode, from the rules of the backward pass.

A backward pass from the seed u gives Jᵀu, which is linear in u. So the gradient of (Jᵀu)·v with
respect to u is Jv, whatever u is: how fast the outputs move when the inputs move by v.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.calls import (
    Block,
    Call,
    as_block,
    block_gradients,
    element,
    holds,
    is_one_array,
    shapes_of,
    variable,
)
from autograd.graph import Node, enable_grad, is_tracked, topological_order
from autograd.value import Value


class ForwardMode:
    @enable_grad()
    def __init__(self, call: Call) -> None:
        self._call = call
        as_values = holds(Value, call.variables)
        self._seeds = [variable(_ones_like(output), as_values) for output in call.outputs]
        self._pulled_back = block_gradients(_dot(call.outputs, self._seeds), call.variables, True)

    @enable_grad()
    def along(self, tangents: Sequence[Block]) -> list[Block]:
        """Jv: for each output, its tangent."""
        return block_gradients(_dot(self._pulled_back, tangents), self._seeds, self._call.symbolic)

    def along_one(self, block: int, index: tuple[int, ...]) -> list[Block]:
        """The same, if only that element of that variable moves, by 1."""
        root = element(self._pulled_back[block], index)
        return block_gradients(root, self._seeds, self._call.symbolic)


def _ones_like(output: Block) -> object:
    return np.ones(output.shape, output.dtype if output.dtype.kind == "f" else float)


@np.errstate(all="ignore")  # as in a backward pass, an inf or a NaN shows in the result
def _dot(lefts: Sequence[Block], rights: Sequence[Block]) -> object:
    return sum(np.sum(left * right) for left, right in zip(lefts, rights, strict=True))


def matching_tangents(primals: Sequence[object], tangents: Sequence[object]) -> list[Block]:
    """A block for each block of the arguments, in their order."""
    if len(primals) != len(tangents):
        raise ValueError(f"There are {len(primals)} arguments, and {len(tangents)} tangents.")
    return [block for pair in zip(primals, tangents, strict=True) for block in _matching(*pair)]


def _matching(primal: Any, tangent: Any) -> list[Block]:
    if isinstance(primal, dict) and isinstance(tangent, dict) and primal.keys() == tangent.keys():
        return [block for key in primal for block in _matching(primal[key], tangent[key])]
    is_nested = [
        isinstance(x, (dict, list, tuple)) and not is_one_array(x) for x in (primal, tangent)
    ]
    if not any(is_nested) and as_block(primal).shape == as_block(tangent).shape:
        return [as_block(tangent)]
    are_sequences = isinstance(primal, (list, tuple)) and isinstance(tangent, (list, tuple))
    if are_sequences and is_nested[0] and len(primal) == len(tangent):
        return [block for pair in zip(primal, tangent, strict=True) for block in _matching(*pair)]
    raise ValueError(
        f"A tangent has the shape of its argument: {shapes_of(primal)}, and not {shapes_of(tangent)}."
    )


def uses_only_built_in_ops(call: Call) -> bool:
    """A learner's own rule may take only plain numbers, and forward mode gives it nodes."""
    with enable_grad():
        total = _dot(call.outputs, [np.ones(output.shape) for output in call.outputs])
    nodes: list[Node] = topological_order(total) if is_tracked(total) else []
    return all(node.op is None or node.op.builtin for node in nodes)
