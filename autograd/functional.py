"""Derivatives as functions: `grad(f)` is f′, and `grad(grad(f))` is f″.

They take floats and arrays, alone or in lists, tuples and dicts, and return the same arrangement.
Given nodes, or a function that uses tracked nodes from outside, such as a model's weights, they
return nodes, so that no gradient is lost.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.calls import Argnums, Call, block_gradients, element, shaped, shapes_of
from autograd.forward_mode import ForwardMode, matching_tangents, uses_only_built_in_ops
from autograd.ops import Rule
from autograd.pruning import past_wide_joins


def grad(f: Rule, argnums: Argnums = 0) -> Rule:
    """The gradient of `f`, which returns one number, with respect to the arguments at `argnums`.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0
    """
    both = value_and_grad(f, argnums)
    return lambda *args, **kwargs: both(*args, **kwargs)[1]


def value_and_grad(f: Rule, argnums: Argnums = 0) -> Rule:
    """As `grad`, but it returns the value of `f` too, from the same forward pass."""

    def both(*args: object, **kwargs: object) -> tuple[object, object]:
        call = Call(f, argnums, args, kwargs)
        if [output.size for output in call.outputs] != [1]:
            shapes = shapes_of(call.result)
            raise ValueError(
                f"A gradient is that of one number, and the function returned shape {shapes}. "
                "Return the loss alone, sum the result, or use ag.jacobian."
            )
        value = element(call.outputs[0], (0,) * call.outputs[0].ndim)
        grads = block_gradients(value, call.variables, call.symbolic)
        return call.given_back(value), call.like_arguments(grads)

    return both


def jvp(f: Rule, primals: Sequence[object], tangents: Sequence[object]) -> tuple[Any, Any]:
    """Forward mode: `f(*primals)`, and how fast it moves when each argument moves by its tangent.

    >>> jvp(lambda a, b: (a + b) * (b + 1), (2.0, 1.0), (0.0, 1.0))
    (6.0, 5.0)
    """
    if not (isinstance(primals, (tuple, list)) and isinstance(tangents, (tuple, list))):
        raise TypeError("Give the arguments and their tangents as tuples: ag.jvp(f, (x,), (dx,)).")
    direction = matching_tangents(primals, tangents)
    # A tangent may be a node too, and the call has to know that.
    call = Call(
        lambda *args, tangents: f(*args), range(len(primals)), primals, {"tangents": tangents}
    )
    moves = ForwardMode(call).along(direction)
    y, dy = (call.like_result([*map(call.given_back, x)]) for x in (call.outputs, moves))
    return y, dy


def jacobian(f: Rule, argnums: Argnums = 0) -> Rule:
    """Every ∂output/∂input, with the output's axes first.

    It takes a backward pass for each output or, if those are more, a forward one for each input.
    """

    def derivatives(*args: object, **kwargs: object) -> Any:
        call = Call(f, argnums, args, kwargs)
        inputs, outputs = (sum(x.size for x in each) for each in (call.variables, call.outputs))
        # Setting forward mode up costs about two passes.
        goes_forward = 0 < inputs < outputs - 2 and uses_only_built_in_ops(call)
        blocks = _by_columns(call) if goes_forward else _by_rows(call)
        return call.like_result([call.like_arguments(row) for row in blocks])

    return derivatives


def _by_rows(call: Call) -> list[list[object]]:
    """For each output and each variable, their block of the Jacobian."""
    blocks = []
    for output in call.outputs:
        rows = []
        for index in np.ndindex(output.shape):
            root = element(output, index)
            root = root if call.symbolic else past_wide_joins(root)
            rows.append(block_gradients(root, call.variables, call.symbolic))
        variables = enumerate(call.variables)
        blocks.append(
            [shaped([row[i] for row in rows], output.shape + x.shape) for i, x in variables]
        )
    return blocks


def _by_columns(call: Call) -> list[list[object]]:
    forward = ForwardMode(call)
    columns = [
        [forward.along_one(i, index) for index in np.ndindex(x.shape)]
        for i, x in enumerate(call.variables)
    ]

    def block(k: int, i: int) -> object:
        output, x = call.outputs[k], call.variables[i]
        turned = shaped([column[k] for column in columns[i]], (x.size, math.prod(output.shape)))
        return turned.T.reshape(output.shape + x.shape)

    return [[block(k, i) for i in range(len(columns))] for k in range(len(call.outputs))]


def hessian(f: Rule, argnums: Argnums = 0) -> Rule:
    """Every second derivative of `f`, which returns one number: the Jacobian of its gradient."""
    if not isinstance(argnums, Sequence):
        return jacobian(grad(f, argnums), argnums)
    rows = [jacobian(grad(f, i), argnums) for i in argnums]
    return lambda *args, **kwargs: tuple(row(*args, **kwargs) for row in rows)
