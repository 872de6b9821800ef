"""Copy as Python, for a formula: its graph, written back as the code that builds it."""

import ast
import keyword
from collections.abc import Collection

from autograd import Value, ops

_OPERATORS: dict[object, ast.operator] = {
    ops.add: ast.Add(),
    ops.subtract: ast.Sub(),
    ops.multiply: ast.Mult(),
    ops.divide: ast.Div(),
    ops.power: ast.Pow(),
    ops.mod: ast.Mod(),
}
_TAKEN = {"ag", "ops", "print", "result", *keyword.kwlist}


def program_of(result: Value, fixed: Collection[str]) -> str:
    """A program that prints the worked solution of `result`, and saves its picture.

    No delta is to flow into the inputs that are named in `fixed`.
    """
    given: dict[Value, str] = {}
    steps: dict[Value, str] = {}

    def expression(x: object) -> ast.expr:
        if not isinstance(x, Value):
            return _number(x)
        if x.op is None:
            if not x.name:
                return _number(x.data)
            option = "" if x.requires_grad and x.name not in fixed else ", requires_grad=False"
            given[x] = f"{_variable(x)} = ag.Value({ast.unparse(_number(x.data))}{option})"
        elif not x.name and x is not result:
            return computation(x)
        elif x not in steps:
            steps[x] = f"{_variable(x)} = {ast.unparse(computation(x))}"
        return ast.Name(_variable(x))

    def computation(node: Value) -> ast.expr:
        inputs = [*map(expression, node.inputs)]
        if node.op in _OPERATORS:
            return ast.BinOp(inputs[0], _OPERATORS[node.op], inputs[1])
        if node.op is ops.negative:
            return ast.UnaryOp(ast.USub(), inputs[0])
        return ast.Call(ast.Name(f"ops.{node.op}"), inputs)

    name = ast.unparse(expression(result))
    body = "\n".join([*given.values(), "", *steps.values()])
    imports = "import autograd as ag" + ("\nfrom autograd import ops" if "ops." in body else "")
    return (
        f'{imports}\n\n{body}\n\nprint(ag.explain({name}))\nag.draw({name}).save("backward.html")\n'
    )


def _variable(node: Value) -> str:
    if not node.name:
        return "result"
    return node.name if node.name.isidentifier() and node.name not in _TAKEN else f"_{node.name}"


def _number(x: object) -> ast.expr:
    """With a sign of its own, so that it gets its brackets in (-2) ** x."""
    assert isinstance(x, int | float)
    size = ast.Constant(int(abs(x)) if abs(x) < 1e15 and x == int(x) else abs(float(x)))
    return ast.UnaryOp(ast.USub(), size) if x < 0 else size
