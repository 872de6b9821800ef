"""Gradient clipping, under PyTorch's names. Call these between backward() and step()."""

from collections.abc import Iterable

import numpy as np

from autograd import Node, hooks, ops
from autograd.ops import Numbers


def clip_grad_norm_(parameters: Iterable[Node] | Node, max_norm: float) -> float:
    """Scale all the gradients down together to a norm of at most `max_norm`. Returns the old norm."""
    grads = _gradients(parameters, max_norm)
    norm: float = ops.sqrt(sum(map(_sum_of_squares, grads.values())))
    scale = ops.minimum(max_norm / (norm + 1e-6), 1.0)
    for parameter, grad in grads.items():
        scaled = grad * scale
        hooks.rebind_grad(
            parameter, scaled if isinstance(grad, float) else scaled.astype(grad.dtype)
        )
    return norm


def clip_grad_value_(parameters: Iterable[Node] | Node, clip_value: float) -> None:
    """Bring each element of each gradient into ±`clip_value`."""
    for parameter, grad in _gradients(parameters, clip_value).items():
        hooks.rebind_grad(parameter, ops.clip(grad, -float(clip_value), float(clip_value)))


def _sum_of_squares(grad: Numbers) -> float:
    # In float64: the gradients that need clipping most are those whose squares overflow float32.
    return grad * grad if isinstance(grad, float) else np.square(grad.astype(float)).sum()


def _gradients(parameters: Iterable[Node] | Node, limit: float) -> dict[Node, Numbers]:
    if not limit >= 0:
        raise ValueError(f"The limit to clip at has to be 0 or more, not {limit}.")
    nodes = [parameters] if isinstance(parameters, Node) else parameters
    return {node: grad for node in nodes if (grad := hooks.read_grad(node)) is not None}
