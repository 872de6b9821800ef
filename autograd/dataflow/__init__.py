"""Build first, run later, as in TensorFlow 1. A Session runs the graph on ordinary Tensors.

>>> with Graph().as_default():
...     x, w = placeholder(shape=[None]), Variable(3.0)
...     (slope,) = gradients((w * x).sum(), [w])
...     with Session() as session:
...         session.run(global_variables_initializer())
...         float(session.run(slope, {x: [1.0, 4.0]}))
5.0
"""

from autograd.dataflow.building import (
    Variable,
    assign,
    constant,
    global_variables_initializer,
    gradients,
    group,
    placeholder,
)
from autograd.dataflow.session import Session
from autograd.dataflow.symbols import Graph, Symbol, apply, get_default_graph, reset_default_graph

__all__ = [
    "Graph",
    "Session",
    "Symbol",
    "Variable",
    "apply",
    "assign",
    "constant",
    "get_default_graph",
    "global_variables_initializer",
    "gradients",
    "group",
    "placeholder",
    "reset_default_graph",
]
