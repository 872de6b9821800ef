"""What a library on top of the engine needs in order to update parameters quickly and safely.

`.data` and `.grad` copy, because a learner may write into what they return. These functions do not.
In return, never write into an array that you got from them, or gave to them.
"""

from typing import Any

import numpy as np

from autograd.arrays import arguments
from autograd.graph import MIXED, Node, peek, setting
from autograd.ops import Rule, recorder
from autograd.tensor import Tensor


def read(node: Node) -> Any:
    """The node's numbers: a float or an array."""
    return node.read_data()


def rebind(node: Node, data: Any) -> None:
    """Give the node new numbers. Graphs that were built from the old ones keep those."""
    node._set_data(data)


def is_computed(node: Node) -> bool:
    """Whether it is the result of an op, even if no graph was kept."""
    return node.op is not None or node.birth < 0 or getattr(node, "is_step", False)


def read_grad(node: Node) -> Any:
    """The node's gradient, or None if it has none."""
    return node.read_grad()


def rebind_grad(node: Node, grad: Any) -> None:
    node._set_grad(grad)


def grad_is_stale(node: Node) -> bool:
    """Whether the gradient still holds one that was handed to `spend_grad`."""
    if tape := recorder.get():
        tape.adopt_grad(node)
    if node._spent is None or not np.any(grad := peek(node._grad)):
        return False
    return node._spent is MIXED or np.array_equal(grad, peek(node._spent), equal_nan=True)


def spend_grad(node: Node) -> Any:
    """The node's gradient, which counts as used from now until it is zeroed."""
    node._spent = node.read_grad()
    return node._spent


# The rest matters only under `jit`, which replays ops, and no other Python.


def as_operand(x: Any) -> Any:
    """A Tensor as it is, and anything else as an array. Under `jit`, that array stays live."""
    if isinstance(x, Tensor):
        return x
    x = arguments.as_operand(x)
    return (
        tape.array(x)
        if (tape := recorder.get()) and x.dtype.kind in "fiub" and not isinstance(x, Tensor)
        else x
    )


def afresh(function: Rule, *args: Any) -> Any:
    """`function(*args)`, at every replay too. It returns a number, an array of one shape, or None."""
    if not (tape := recorder.get()):
        return function(*args)
    if any(getattr(arg, "ndim", 0) for arg in args):
        return tape.call(_on_copies, (function, *args))
    return tape.call(function, args)


def _on_copies(function: Rule, *args: Any) -> Any:
    # It may keep or return an array that it is given, whose memory a replay goes on to reuse.
    return function(*(arg.copy("K") if isinstance(arg, np.ndarray) else arg for arg in args))


def check(function: Rule, *args: Any) -> None:
    """The same for a function that only raises. It is given numbers in the place of nodes."""
    numbers = [arg.read_data() if isinstance(arg, Node) else arg for arg in args]
    if tape := recorder.get():
        tape.call(function, numbers, only_checks=True)
    else:
        function(*numbers)


def watch(settings: dict[Any, Any] | list[Any], but: tuple[str, ...] = ()) -> None:
    """Have `jit` record again when anything in `settings` has changed."""
    if tape := recorder.get():
        tape.watch(settings, but)


def lasting() -> Any:
    """A context in which to make nodes that outlive the call, such as an optimizer's memory."""
    return setting(recorder, None)
