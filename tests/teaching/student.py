"""A student with a pencil, who shares no code with the marker, and makes the slips that we choose."""

import math
import random
import re

import autograd as ag

SLIPS = ("sign", "fork", "no delta from above", "value for slope", "other factor")
FORWARD = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "power": lambda a, n: a**n,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "tanh": math.tanh,
    "sigmoid": lambda a: 1 / (1 + math.exp(-a)),
    "relu": lambda a: max(a, 0),
}
SLOPES = {
    "add": lambda y, a, b: (1, 1),
    "subtract": lambda y, a, b: (1, -1),
    "multiply": lambda y, a, b: (b, a),
    "divide": lambda y, a, b: (1 / b, -a / b**2),
    "power": lambda y, a, n: (n * a ** (n - 1), None),
    "exp": lambda y, a: (y,),
    "log": lambda y, a: (1 / a,),
    "sqrt": lambda y, a: (0.5 / y,),
    "tanh": lambda y, a: (1 - y * y,),
    "sigmoid": lambda y, a: (y * (1 - y),),
    "relu": lambda y, a: (float(a > 0),),
}


def to_digits(digits):
    return lambda x: float(f"{x:.{digits}g}")


def edges(loss):
    return [(step.node, step.position) for step in ag.trace(loss).steps]


def worked(loss, rounded=lambda x: x, slip=None, at=None):
    """The δ of each named node. `at` is the edge on which the slip is made."""
    nodes, values = ag.trace(loss).nodes, {}

    def inputs(node):
        return [values.get(x, x.data) if isinstance(x, ag.Value) else x for x in node.inputs]

    for node in nodes:
        values[node] = rounded(FORWARD[str(node.op)](*inputs(node))) if node.op else node.data
    deltas = {loss: 1.0}
    for node, position in edges(loss):
        slope = rounded(SLOPES[str(node.op)](values[node], *inputs(node))[position])
        delta = deltas[node]
        passed = {
            "sign": -delta * slope,
            "fork": 0,
            "no delta from above": slope,
            "value for slope": delta * values[node],
            "other factor": delta * inputs(node)[position],
            None: delta * slope,
        }[slip if at and at[0] is node and at[1] == position else None]
        source = node.inputs[position]
        deltas[source] = rounded(deltas.get(source, 0) + rounded(passed))
    return {node.name: deltas[node] for node in nodes[:-1] if node.name}


def places_for(slip, loss):
    """The edges on which a person could make it."""
    found = edges(loss)
    sources = [node.inputs[position] for node, position in found]
    fits = {
        "fork": lambda node, source: sum(x is source for x in sources) > 1,
        "value for slope": lambda node, source: str(node.op) in ("sigmoid", "tanh", "power", "log"),
        "other factor": lambda node, source: str(node.op) == "multiply",
    }.get(slip, lambda node, source: True)
    return [edge for edge, source in zip(found, sources, strict=True) if fits(edge[0], source)]


def with_a_slip(problem, slip, seed, rounded=lambda x: x):
    """Answers with this slip in them, at a place where it shows. None if there is no such place."""
    right, places = worked(problem.loss), places_for(slip, problem.loss)
    random.Random(seed).shuffle(places)
    for place in places:
        exact = worked(problem.loss, slip=slip, at=place)
        changed = [name for name in right if exact[name] != right[name]][::-1]
        if changed and abs(exact[changed[0]] / right[changed[0]] - 1) > 0.15:
            return worked(problem.loss, rounded, slip, place), changed[0]
    return None


def from_the_text(text):
    """The δs and new weights of a printed problem, by nudging each name in its formulas."""
    text = text.replace("−", "-").replace("·", "*").replace("²", "**2").replace("³", "**3")
    text = text.replace("σ", "sigmoid")
    lines = re.findall(r"^\s*(\w+) = ([^=\n]+)$", text.replace(", ", "\n"), re.MULTILINE)

    def loss(nudged, by):
        names = dict(FORWARD)
        for name, formula in lines:
            names[name] = eval(formula, names) + (by if name == nudged else 0)
        return names

    answers = {}
    for name in re.findall(r"δ\((\w+)\)", text.replace("δ(v) = ∂", "").replace("δ(v) stands", "")):
        answers[name] = (loss(name, 1e-6)["L"] - loss(name, -1e-6)["L"]) / 2e-6
    for name in re.findall(r"new (\w+)", text):
        rate = float(re.search(r"rate (\d\.\d+)", text)[1])
        answers[f"new {name}"] = loss(None, 0)[name] - rate * answers[name]
    return answers
