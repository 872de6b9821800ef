"""chalkgrad's engine: write ordinary Python, and see the chain rule at work on it."""

from typing import TYPE_CHECKING

from autograd import hooks, ops
from autograd.arrays import habits
from autograd.arrays.reductions import log_softmax, logsumexp, softmax
from autograd.custom import elementwise, primitive
from autograd.errors import LeftGraphError, MixedNodesError
from autograd.functional import grad, hessian, jacobian, jvp, value_and_grad
from autograd.graph import Node, enable_grad, no_grad
from autograd.hooks.replaying import JitError
from autograd.ops import relu, sigmoid, softplus, tanh
from autograd.tensor import Tensor
from autograd.value import Value

# These load when they are first used, so that importing autograd stays quick.
lazy from autograd import dataflow, show, testing  # noqa: F401
lazy from autograd.checking import gradcheck
lazy from autograd.compiler import Repeated, jit, undone
lazy from autograd.exercises import exercise
lazy from autograd.marking import mark
lazy from autograd.show import diagnose, draw, explain, trace
lazy from autograd.show.play import play

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise AttributeError(
            f"module 'autograd' has no attribute {name!r}{habits.spelling_of(name)}"
        )

    del globals()["tensor"]  # the file tensor.py, which would hide the hint for ag.tensor(...)

__version__ = "0.1.0"

__all__ = [
    "JitError",
    "LeftGraphError",
    "MixedNodesError",
    "Node",
    "Repeated",
    "Tensor",
    "Value",
    "dataflow",
    "diagnose",
    "draw",
    "elementwise",
    "enable_grad",
    "exercise",
    "explain",
    "grad",
    "gradcheck",
    "hessian",
    "hooks",
    "jacobian",
    "jit",
    "jvp",
    "log_softmax",
    "logsumexp",
    "mark",
    "no_grad",
    "ops",
    "play",
    "primitive",
    "relu",
    "sigmoid",
    "softmax",
    "softplus",
    "tanh",
    "trace",
    "undone",
    "value_and_grad",
]
