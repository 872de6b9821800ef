"""Build a graph from a formula that someone typed. The text is parsed, and never run as code."""

import ast
import math
import re
import unicodedata
import warnings
from collections.abc import Collection, Mapping
from typing import NamedTuple, cast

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
# A semicolon ends a step, and so does a line if a name and = come next.
_STEP_END = re.compile(r"[;；]|\n(?=\s*\w+\s*=(?!=))")
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")


def as_python(text: str) -> str:
    """A formula in Python's spelling: `x²` becomes `x**(2)`."""
    text = _SUPERSCRIPT.sub(lambda power: f"^({power[0]})", text)
    text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS)
    text = re.sub(r"√ *([\w.]+)", r"sqrt(\1)", text).replace("√", "sqrt")
    return " ".join(re.sub(r"\blambda\b", "λ", text).split())  # Python keeps that word for itself


def from_formula(
    text: str, values: Mapping[str, float], constants: Collection[str] = ()
) -> tuple[Value, dict[str, Value]]:
    """The result of a formula such as `L = (w*x + b)^2`, and the Value of each variable.

    Steps may come first, each with a name: `z = w*x + b; z^2`. They count as variables too.
    No delta flows into the `constants`.

    >>> from_formula("y = x^2; y + 1", {"x": 3})[0].data
    10.0
    """
    *steps, last = _steps(text)
    variables = {
        as_python(name): Value(value, name, requires_grad=name not in constants)
        for name, value in values.items()
    }
    for position, step in enumerate(steps):
        _require_new_name(step, variables)
        variables[step.name] = _named(step, variables, later=[*steps[position:], last])
    result = _named(last, variables, later=[])
    trees = [node for step in (*steps, last) for node in ast.walk(step.tree)]
    if unused := sorted(variables.keys() - {x.id for x in trees if isinstance(x, ast.Name)}):
        raise ValueError(f"{shortened(unused[0])} has a value, but the formula does not use it.")
    if not result.requires_grad:
        raise ValueError("The formula has no variable, so there is nothing to differentiate.")
    return result, variables


def inputs_of(text: str) -> list[str]:
    """The names that a formula needs values for, in the order in which they are written.

    >>> inputs_of("z = w*x + b; sin(pi*z)")
    ['w', 'x', 'b']
    """
    steps, names = _steps(text), []
    for step in steps:
        nodes = list(ast.walk(step.tree))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        read = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        names += [node.id for node in sorted(read, key=lambda node: node.col_offset)]
    known = {step.name for step in steps} | _CONSTANTS.keys() | _FUNCTIONS.keys()
    return [name for name in dict.fromkeys(names) if name not in known]


class _Step(NamedTuple):
    name: str
    tree: ast.expr
    typed: str


def _steps(text: str) -> list[_Step]:
    if len(text) > LONGEST_FORMULA:
        raise ValueError(
            f"The formula has {len(text):,} characters. The limit is {LONGEST_FORMULA:,}."
        )
    return [_step(typed) for typed in _STEP_END.split(text) if typed.strip()] or [_step("")]


def _step(typed: str) -> _Step:
    name, right_side = re.findall(r"(?:(\w+)(?:\([\w, ]*\))? ?=(?!=))? ?(.*)", as_python(typed))[0]
    return _Step(name, _parse(right_side, typed.strip()), typed.strip())


def _require_new_name(step: _Step, variables: Mapping[str, Value]) -> None:
    if not step.name.isidentifier():
        raise ValueError(
            f"The step {shortened(step.typed, 40)!r} has no name, so nothing can use it. "
            "Write it as in z = w*x + b."
        )
    if step.name in variables:
        raise ValueError(f"{shortened(step.name)} has a value already. Give each step a new name.")


@np.errstate(all="ignore")
def _named(step: _Step, variables: Mapping[str, Value], later: list[_Step]) -> Value:
    used = {node.id for node in ast.walk(step.tree) if isinstance(node, ast.Name)}
    if early := [x.name for x in later if x.name in used - variables.keys()]:
        raise ValueError(f"{shortened(early[0])} is used before the step that computes it.")
    result = _build(step.tree, variables, depth=0)
    if not isinstance(result, Value):
        result = Value(result, requires_grad=False)
    elif result.name and step.name:  # a = z
        result = +result
    result.name = step.name or result.name
    return result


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
