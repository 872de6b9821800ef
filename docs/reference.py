"""Write reference.md from the code's own signatures and docstrings: python docs/reference.py"""

import ast
import importlib
import inspect
import itertools
import re
import textwrap
from pathlib import Path

import numpy as np

import autograd as ag
import nn
from autograd import arrays
from autograd.exercises import Exercise
from autograd.marking import Marks
from autograd.show import Picture
from autograd.storage import ArrayNode

MODULES = """autograd autograd.testing autograd.dataflow autograd.hooks nn nn.data nn.functional
nn.init nn.optim nn.optim.lr_scheduler nn.plot nn.utils""".split()
CLASSES = [ag.Node, ag.Value, ag.Tensor, Picture, ag.dataflow.Graph, ag.dataflow.Session]
CLASSES += [ag.dataflow.Variable, nn.Module, nn.optim.Optimizer, nn.Perceptron, nn.History]
CLASSES += [nn.TensorBoard, Marks, Exercise]
# engine.md explains these. A program has no need of them.
INNER_WORKINGS = """start link apply_op first_delta in_place is_midway held_as receive notice_zeroing
read_only_copy""".split()


def public(module):
    """Each name in `__all__`, or without one, each that the module defines."""
    own = [k for k, x in vars(module).items() if getattr(x, "__module__", "") == module.__name__]
    return [name for name in getattr(module, "__all__", own) if not name.startswith("_")]


def signature(x):
    if isinstance(x, ag.ops.Op):
        return "(x)"
    if not callable(x) or (isinstance(x, type) and issubclass(x, Exception)):
        return ""
    try:
        parameters = inspect.signature(x.__init__ if isinstance(x, type) else x).parameters
    except ValueError:
        return "(...)"
    bare = [p.replace(annotation=p.empty) for p in parameters.values() if p.name != "self"]
    text = str(inspect.Signature(bare)).replace("<factory>", "[]")
    text = "()" if isinstance(x, type) and x.__init__ is object.__init__ else text
    return re.sub(r"<class '(.*?)'>", r"\1", text).replace("numpy.", "np.")


def sources(package):
    return Path(package.__file__).parent.glob("*.py")


def string_below(name):
    """The string below an op or a constant. Editors show it, but Python does not keep it."""
    for file in (file for package in (ag.ops, nn.data) for file in sources(package)):
        for statement, below in itertools.pairwise(ast.parse(file.read_text("utf-8")).body):
            if ast.unparse(statement).startswith(f"{name} = ") and isinstance(below, ast.Expr):
                return ast.literal_eval(below.value)
    return None


def row(name, x):
    documented = inspect.isroutine(x) or inspect.ismodule(x) or isinstance(x, type | property)
    text = x.__doc__ if documented else string_below(name)
    if not text:
        return None
    line = " ".join(text.split("\n\n")[0].split()).replace("|", r"\|")
    return f"| `{name}{signature(x)}` | {line} |"


def table(title, rows):
    return "\n".join([f"## {title}", "", "| Name | What it is |", "|---|---|", *rows])


def listed(names):
    return textwrap.fill(", ".join(f"`{name}`" for name in sorted(set(names))) + ".", 100)


def page():
    parts = [
        "# Reference",
        "Every public name. `help(name)` says more. `python docs/reference.py` writes this page.",
    ]
    for module in map(importlib.import_module, MODULES):
        rows = {name: row(name, getattr(module, name)) for name in public(module)}
        if bare := [name for name in rows if not rows[name]]:
            raise ValueError(f"Give these a docstring: {bare}")
        parts.append(table(module.__name__, rows.values()))
    for kind in CLASSES:
        members = vars(kind) | (vars(ArrayNode) if kind is ag.Tensor else {})
        members = {k: x for k, x in members.items() if k[0] != "_" and k not in INNER_WORKINGS}
        rows = [row(k, x) for k, x in members.items() if callable(x) or isinstance(x, property)]
        parts.append(table(f"On {kind.__name__}", filter(None, rows)))
        if kind is ag.Node:
            parts.append("A node also has its `name`, its `op` and its `inputs`.")
        elif kind in (ag.Value, ag.Tensor):
            known, one = (
                {*vars(kind), *vars(ArrayNode), *vars(ag.Node), *INNER_WORKINGS},
                kind(1 if kind is ag.Value else [[1]]),
            )
            names = [k for k in dir(kind) if k[0] != "_" and k not in known and hasattr(one, k)]
            parts.append("Besides the operators, it has:\n" + listed(names))
    functions = [*arrays.UFUNCS, *arrays.FUNCTIONS]
    names = ["linalg." * (not hasattr(np, f.__name__)) + f.__name__ for f in functions]
    parts += ["## numpy's functions", "These take a tracked Tensor:\n" + listed(names)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(page(), "utf-8")
