"""For a library on top of the engine: updating parameters quickly, and working under `jit`."""

from autograd.arrays.arguments import as_operand
from autograd.graph import setting
from autograd.hooks.replaying import afresh, check, lasting, refuse_under_jit, watch
from autograd.hooks.updating import (
    grad_is_stale,
    is_computed,
    read,
    read_grad,
    rebind,
    rebind_grad,
    spend_grad,
)

__all__ = [
    "afresh",
    "as_operand",
    "check",
    "grad_is_stale",
    "is_computed",
    "lasting",
    "read",
    "read_grad",
    "rebind",
    "rebind_grad",
    "refuse_under_jit",
    "setting",
    "spend_grad",
    "watch",
]
