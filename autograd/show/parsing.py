"""Build a graph from a formula that someone typed. The text is parsed, and never run as code."""

import ast
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping
from typing import cast

import numpy as np

from autograd import ops
from autograd.inspection.notation import shortened
from autograd.value import Value

LONGEST_FORMULA = 1000
DEEPEST_FORMULA = 150

_FUNCTIONS = {op.name: op for op in ops.TABLE if op.elementwise and op.rules} | {
    "σ": ops.sigmoid,
    "ln": ops.log,
    "max": ops.maximum,
    "min": ops.minimum,
    "pow": ops.power,
    "asin": ops.arcsin,
    "acos": ops.arccos,
    "atan": ops.arctan,
}
_OPERATORS = {
    ast.Add: ops.add,
    ast.Sub: ops.subtract,
    ast.Mult: ops.multiply,
    ast.Div: ops.divide,
    ast.Pow: ops.power,
    ast.Mod: ops.mod,
}
_CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
# What a textbook or a word processor writes for each operator.
_SPELLINGS = str.maketrans({"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/"})
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")


def as_python(text: str) -> str:
    """A formula in Python's spelling: `x²` becomes `x**(2)`."""
    text = _SUPERSCRIPT.sub(lambda power: f"^({power[0]})", text)
    text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS)
    text = re.sub(r"√ *([\w.]+)", r"sqrt(\1)", text).replace("√", "sqrt")
    return " ".join(re.sub(r"\blambda\b", "λ", text).split())  # Python keeps that word for itself


def from_formula(text: str, values: Mapping[str, float]) -> tuple[Value, dict[str, Value]]:
    """The result of a formula such as `L = (w*x + b)^2`, and the Value of each variable.

    >>> from_formula("x^2 + 1", {"x": 3})[0].data
    10.0
    """
    if len(text) > LONGEST_FORMULA:
        raise ValueError(
            f"The formula has {len(text):,} characters. The limit is {LONGEST_FORMULA:,}."
        )
    name, right_side = re.findall(r"(?:(\w+)(?:\([\w, ]*\))? ?=(?!=))? ?(.*)", as_python(text))[0]
    tree = _parse(right_side, typed=text)
    variables = {as_python(name): Value(value, name) for name, value in values.items()}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    with np.errstate(all="ignore"):
        result = _build(tree, variables, depth=0)
    if unused := sorted(variables.keys() - used):
        raise ValueError(f"{shortened(unused[0])} has a value, but the formula does not use it.")
    if not isinstance(result, Value):
        raise ValueError("The formula has no variable, so there is nothing to differentiate.")
    result.name = result.name or name or None
    return result, variables


def _parse(python: str, typed: str) -> ast.expr:
    try:
        if "#" in python:  # Python would drop the rest as a comment
            raise SyntaxError("# is not an operator")
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(python, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = (
            " Write products with a * and functions with brackets, as in 2*sin(x)."
            if re.search(r"[\d)] ?[^\W\d]|[\d)] ?\(|\w \w", typed)
            else ""
        )
        problem = getattr(error, "msg", "it is nested too deeply")
        raise ValueError(
            f"Cannot read the formula {shortened(typed, 60)!r}: {problem}.{hint}"
        ) from None


def _build(tree: ast.expr, variables: Mapping[str, Value], depth: int) -> Value | float:
    if depth > DEEPEST_FORMULA:
        raise ValueError(f"The formula is nested more than {DEEPEST_FORMULA} operations deep.")

    def built(*parts: ast.expr) -> list[Value | float]:
        return [_build(part, variables, depth + 1) for part in parts]

    match tree:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return float(str(number))  # by way of text, so that a huge integer becomes inf
        case ast.Name(id=name) if name in variables or name in _CONSTANTS:
            return variables[name] if name in variables else _CONSTANTS[name]
        case ast.Name(id=name) if name in _FUNCTIONS:
            raise ValueError(
                f"{name} is a function. Write {name}(x), or {name}(x)^2 for its square."
            )
        case ast.Name(id=name):
            raise ValueError(
                f"{shortened(name)} has no value. Give it one, as in {shortened(name)}=1."
            )
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -built(operand)[0] if isinstance(sign, ast.USub) else built(operand)[0]
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            return cast(Value | float, _OPERATORS[type(operator)](*built(left, right)))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            op = _FUNCTIONS.get(name.lower())
            if op is None or op in (ops.leaky_relu, ops.elu):  # those need settings
                advice = (
                    f"For a product, write {name}*(...)"
                    if name in variables
                    else "Try exp, log, sqrt, sin, tanh, sigmoid, relu, abs or max"
                )
                raise ValueError(f"There is no function called {shortened(name)}. {advice}.")
            if len(args) != len(op.rules):
                raise ValueError(
                    f"{name} takes {len(op.rules)} argument(s), and was given {len(args)}."
                )
            return cast(Value | float, op(*built(*args)))
    part = ast.unparse(tree) if sum(1 for _ in ast.walk(tree)) < DEEPEST_FORMULA else "…"
    raise ValueError(
        f"{shortened(part, 40)!r} is not arithmetic. A formula has numbers, variables, "
        "+ - * / ^ and functions, and every product has its *."
    )
