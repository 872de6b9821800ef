"""What a library on top of the engine needs in order to update parameters quickly and safely.

`.data` and `.grad` copy, because a learner may write into what they return. These functions do not.
In return, never write into an array that you got from them, or gave to them.
"""

from typing import Any

import numpy as np

from autograd.graph import MIXED, Node
from autograd.numpy_api.arguments import as_operand as as_operand
from autograd.ops import Rule


def read(node: Node) -> Any:
    """The node's numbers: a float or an array."""
    return node._kept()


def rebind(node: Node, data: Any) -> None:
    """Give the node new numbers. Graphs that were built from the old ones keep those."""
    node._set_data(data)


def read_grad(node: Node) -> Any:
    """The node's gradient, or None if it has none."""
    return node._kept_grad()


def rebind_grad(node: Node, grad: Any) -> None:
    node._set_grad(grad)


def grad_is_stale(node: Node) -> bool:
    """Whether the gradient still holds one that was handed to `spend_grad`."""
    if node._spent is None or not np.any(node._grad):
        return False
    return node._spent is MIXED or np.array_equal(node._grad, node._spent, equal_nan=True)


def spend_grad(node: Node) -> Any:
    """The node's gradient, which counts as used from now until it is zeroed."""
    node._spent = node._kept_grad()
    return node._spent


def afresh(function: Rule, *args: Any) -> Any:
    """`function(*args)`, with numbers in the place of nodes."""
    return function(*[read(arg) if isinstance(arg, Node) else arg for arg in args])
