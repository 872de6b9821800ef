"""chalkgrad's engine: write ordinary Python, and see the chain rule at work on it."""

from autograd import dataflow, hooks, ops
from autograd.checking import gradcheck
from autograd.compiler import jit
from autograd.custom import elementwise, primitive
from autograd.errors import JitError, LeftGraphError, MixedNodesError
from autograd.functional import grad, hessian, jacobian, value_and_grad
from autograd.graph import Node, enable_grad, no_grad
from autograd.numpy_api.reductions import log_softmax, logsumexp, softmax
from autograd.ops import relu, sigmoid, softplus, tanh
from autograd.show import diagnose, draw, explain, trace
from autograd.tensor import Tensor
from autograd.value import Value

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
    "explain",
    "grad",
    "gradcheck",
    "hessian",
    "hooks",
    "jacobian",
    "jit",
    "log_softmax",
    "logsumexp",
    "no_grad",
    "ops",
    "primitive",
    "relu",
    "sigmoid",
    "softmax",
    "softplus",
    "tanh",
    "trace",
    "value_and_grad",
]
