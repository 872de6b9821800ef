"""chalkgrad's engine: write ordinary Python, and see the chain rule at work on it."""

from typing import TYPE_CHECKING

from autograd import hooks, ops
from autograd.arrays import habits
from autograd.arrays.reductions import log_softmax, logsumexp, softmax
from autograd.custom import elementwise, primitive
from autograd.errors import LeftGraphError, MixedNodesError
from autograd.functional import grad, hessian, jacobian, value_and_grad
from autograd.graph import Node, enable_grad, no_grad
from autograd.hooks.replaying import JitError
from autograd.ops import relu, sigmoid, softplus, tanh
from autograd.support.allocator import keep_freed_memory
from autograd.support.lazy import on_first_use
from autograd.tensor import Tensor
from autograd.value import Value

if TYPE_CHECKING:
    from autograd import dataflow
    from autograd.checking.gradcheck import gradcheck
    from autograd.compiler import jit, undone
    from autograd.exercises import exercise
    from autograd.inspection.trace import trace
    from autograd.marking import mark
    from autograd.show import diagnose, draw
    from autograd.show.explain import explain
else:
    __getattr__, __dir__ = on_first_use(
        globals(),
        {
            "checking": "gradcheck",
            "compiler": "jit undone",
            "dataflow": "",
            "exercises": "exercise",
            "marking": "mark",
            "show": "diagnose draw explain trace",
            "testing": "",
        },
        habits.spelling_of,
    )
    del globals()["tensor"]  # the file tensor.py, which would hide the hint for ag.tensor(...)

keep_freed_memory()

__version__ = "0.1.0"

__all__ = [
    "JitError",
    "LeftGraphError",
    "MixedNodesError",
    "Node",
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
    "log_softmax",
    "logsumexp",
    "mark",
    "no_grad",
    "ops",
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
