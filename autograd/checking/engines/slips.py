"""What is wrong with one operation's formula. A slip is named if it fits at every point tried."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.checking.engines.expression import Expression, pruned, step
from autograd.checking.engines.operations import OPERATIONS, Operation
from autograd.checking.engines.running import BACKWARD, FORWARD_ONLY, Crash, Engine, Failure
from autograd.ops import Op

_POINTS = [(2.0, 3.0), (3.0, 2.0), (-1.5, 0.5), (0.5, -2.0), (-3.0, -1.5), (0.0, 2.0), (1.5, 0.0)]


class _Point(NamedTuple):
    """The operands, the right result and slope, and the number that their class gave."""

    xs: list[float]
    y: float
    slope: float
    found: float


_Slips = Iterator[tuple[str, Callable[[_Point], float]]]
"""Each slip's words, and the number that it would give."""


def at_several_points(operation: Operation) -> list[Expression]:
    """The operation alone, on numbers of both signs and on 0."""
    expressions = []
    for leaves, constant in zip(_POINTS, itertools.cycle(operation.constants)):
        for each in dict.fromkeys([operation.constants[0], constant]):
            only = step(operation, 0, 1)._replace(constant=each)
            if operation.domain(*only.operands(leaves)):
                expressions.append(pruned(leaves, [only]))
    return expressions


def cause_in_one_step(engine: Engine, failure: Failure) -> str:
    """Why an expression of one step is wrong."""
    expression, (node, attribute, _, _) = failure.expression, failure.wrong
    operation = expression.steps[0].operation
    called = operation.title(expression.steps[0].code(expression.names))
    if attribute == "data" and node < len(expression.leaves):
        if failure.ending:
            return f"The backward pass of {called} changes .data. Deltas belong in .grad."
        return f"{called} changes its input. Leave that as it is, and return a new node."
    if attribute == "data":
        points = list(_points(engine, expression, None))
        return f"The value of {called} is wrong{_fitting(_value_slips(operation.op), points)}."
    points = list(_points(engine, expression, node))
    slips = _slope_slips(operation.op, operation.node_positions[node], points)
    name = expression.names[node]
    return f"The rule of {called} is wrong for {name}{_fitting(slips, points)}."


def _points(engine: Engine, first: Expression, leaf: int | None) -> Iterator[_Point]:
    """With their grad for a leaf, or else with their result."""
    for expression in [first, *at_several_points(first.steps[0].operation)]:
        try:
            run = engine.run(expression, FORWARD_ONLY if leaf is None else BACKWARD)
        except Crash:  # a wrong formula has poles of its own
            continue
        xs, y = expression.steps[0].operands(expression.leaves), expression.values[-1]
        if leaf is None:
            yield _Point(xs, y, math.nan, run.values[-1])
        else:
            yield _Point(xs, y, expression.grads[leaf], run.grads[leaf] or 0.0)


@np.errstate(all="ignore")
def _fitting(slips: _Slips, points: Sequence[_Point]) -> str:
    if len(points) < 3:  # so few could fit by chance
        return ""
    for words, gives in slips:
        if all(math.isclose(gives(p), p.found, rel_tol=1e-4, abs_tol=1e-6) for p in points):
            return f": {words}"
    return ""


def _value_slips(op: Op) -> _Slips:
    yield "its operands are the wrong way round", lambda p: op(*reversed(p.xs))
    yield "it has the wrong sign", lambda p: -p.y
    for other in dict.fromkeys(each.op for each in OPERATIONS):
        if len(other.rules) == len(op.rules):
            yield f"it computes {other.name}", functools.partial(_result_of, other)
    if op is ops.log:
        yield "it should be the natural logarithm", lambda p: p.y / math.log(10)


def _result_of(op: Op, point: _Point) -> float:
    return float(op(*point.xs))


def _slope_slips(op: Op, position: int, points: Sequence[_Point]) -> _Slips:
    def slope(y: float, xs: Sequence[float], at: int = position) -> float:
        return float(op.local(at, y, xs, {}))

    yield (
        "no delta arrives. The rule has to be stored on the result, and add to this input's .grad",
        lambda p: 0,
    )
    yield "it has the wrong sign", lambda p: -p.slope
    if op is ops.multiply:
        yield "it takes the input's own value, not the other factor", lambda p: p.xs[position]
    yield "it passes the delta on as it is, with no local derivative", lambda p: 1
    yield "it takes the result in the place of the slope", lambda p: p.y
    yield "it multiplies by the result's .data, not by its .grad", lambda p: p.slope * p.y
    if len(op.rules) == 2:
        yield "it takes the other operand's slope", lambda p: slope(p.y, p.xs, 1 - position)
    else:
        yield "its formula has the input in the place of the result", lambda p: slope(p.xs[0], p.xs)
        yield (
            "its formula has the result in the place of the input",
            lambda p: slope(op(p.y), [p.y]),
        )
    if op is ops.power and position == 0:
        yield "the exponent has to drop by 1, as in n * x ** (n - 1)", lambda p: p.xs[1] * p.y
        yield "it lacks the factor n of n * x ** (n - 1)", lambda p: op(p.xs[0], p.xs[1] - 1)
    if points[0].slope:
        factor = points[0].found / points[0].slope
        yield f"it gives {factor:.4g} times what it should", lambda p: factor * p.slope
