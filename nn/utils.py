"""Gradient clipping, under PyTorch's names. Call these between backward() and step()."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from autograd import Node, hooks, ops


def clip_grad_norm_(parameters: Iterable[Node] | Node, max_norm: float) -> Any:
    """Scale all the gradients down together to a norm of at most `max_norm`. Returns the old norm."""
    grads = _gradients(parameters, max_norm)
    # In float64: the gradients that need clipping most are those whose squares overflow float32.
    norm = ops.sqrt(
        sum(np.square(g.astype(float)).sum() if _is_array(g) else g * g for g in grads.values())
    )
    scale = ops.minimum(max_norm / (norm + 1e-6), 1.0)
    for parameter, grad in grads.items():
        hooks.rebind_grad(
            parameter, (grad * scale).astype(grad.dtype) if _is_array(grad) else grad * scale
        )
    return norm


def clip_grad_value_(parameters: Iterable[Node] | Node, clip_value: float) -> None:
    """Bring each element of each gradient into ±`clip_value`."""
    for parameter, grad in _gradients(parameters, clip_value).items():
        hooks.rebind_grad(parameter, ops.clip(grad, -float(clip_value), float(clip_value)))


def _is_array(grad: object) -> bool:
    return not isinstance(grad, float)


def _gradients(parameters: Iterable[Node] | Node, limit: float) -> dict[Node, Any]:
    if not limit >= 0:
        raise ValueError(f"The limit to clip at has to be 0 or more, not {limit}.")
    nodes = [parameters] if isinstance(parameters, Node) else parameters
    return {node: grad for node in nodes if (grad := hooks.read_grad(node)) is not None}
