"""PyTorch's `inplace=True`, for a graph that cannot be rewritten.

The input gets the result's numbers, so a forward pass is the same with a graph and without one.
But ops that used a tracked input before the change, and ops that use it after, point at one node,
and their deltas need different paths. So a twin takes its place under the result, and the input
itself refuses any delta.
"""

from collections.abc import Callable
from typing import NoReturn

from autograd import ops
from autograd.graph import births, tracking
from autograd.tensor import Tensor, wrap


def overwrite(x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """`function(x)`, whose numbers `x` gets too. Only the result can pass a delta back."""
    if getattr(x.raw_data, "is_given", False):  # jit cannot change what it is given
        return function(x)
    if not (x.requires_grad and tracking.get()):
        x.write_data(function(x).read_data())
        return x
    if x.op is None or x.op is ops.identity:  # the second is how a nested ag.grad marks its input
        raise RuntimeError(
            f"inplace=True would overwrite {x.called()}, whose gradient is wanted. "
            "Leave inplace=True out."
        )
    twin = wrap(x.result)
    twin.link(x.op, x.inputs, x.seen, x.params)
    twin.write_data(x.read_data())
    twin.name = x.name
    result = function(twin)
    x.write_data(result.read_data())
    x.link(_OVERWRITTEN, (twin,), (twin.read_data(),))
    x.birth = next(births)
    return result


def _refuse(*args: object) -> NoReturn:
    raise RuntimeError(
        "A Tensor that was overwritten with inplace=True is also used elsewhere, and no gradient can "
        "pass through it. Use only the result, as in x = relu(x), or leave inplace=True out."
    )


_OVERWRITTEN = ops.structural("overwritten", _refuse, _refuse)
