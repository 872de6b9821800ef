"""Reading and setting a node's numbers without a copy, as an optimizer has to.

`.data` and `.grad` copy, because a learner may write into what they return. These functions do not.
In return, never write into an array that you got from them, or gave to them.
"""

from typing import Any

from autograd.graph import BY_BACKWARD, Node
from autograd.operators import Arithmetic
from autograd.ops import Numbers

_USED = frozenset({"used"})


def read(node: Node) -> Any:
    """The node's numbers: a float or an array."""
    return node.read_data()


def rebind(node: Node, data: Numbers) -> None:
    """Give the node new numbers. Graphs that were built from the old ones keep those."""
    node.write_data(data)


def is_computed(node: Node) -> bool:
    """Whether it is a step of a computation, even if no graph was kept."""
    return node.is_step or node.op is not None


def read_grad(node: Node) -> Any:
    """The node's gradient, or None if it has none."""
    grad = node.read_grad()
    return +grad if isinstance(grad, Arithmetic) else grad  # an op, so that jit sees it being read


def rebind_grad(node: Node, grad: Numbers) -> None:
    """Give the node a new gradient."""
    node.write_grad(grad)


def spend_grad(node: Node) -> Any:
    """The node's gradient, which counts as used from now until it is zeroed."""
    grad = read_grad(node)
    if grad is not None:
        node.grad_sources = _USED
    return grad


def grad_is_stale(node: Node) -> bool:
    """Whether the gradient still holds one that was handed to `spend_grad`."""
    if not node.grad_sources >= _USED:
        return False
    # An array that is out on loan may have been zeroed, or filled anew, since it was used.
    return node.grad_sources >= BY_BACKWARD or not getattr(node, "grad_is_lent", False)
