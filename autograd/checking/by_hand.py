"""Pose the check of a hand-written gradient, which works on plain numpy arrays."""

import contextlib
import copy
import math

import numpy as np

from autograd.arrays.arguments import as_operand
from autograd.checking.inputs import CopiedCall, in_order_of_leaves
from autograd.checking.problem import Problem, like_result, parts
from autograd.graph import Node
from autograd.hooks import read
from autograd.inspection.shapes import lacks_a_sum
from autograd.intake import real_array
from autograd.ops import Array, Rule, Shape
from autograd.support import nesting


def with_grad(call: CopiedCall, grad: Rule) -> Problem:
    """`grad(*inputs)` gives the gradients of the sum of the results."""

    def by_hand(seed: Array) -> list[Array]:
        _run_forward_again(call)
        return _gradients("grad", grad(*call.plain_args()), call)

    return Problem(call.leaves, _forward(call), by_hand, only_the_sum=True)


def with_backward(call: CopiedCall, backward: Rule) -> Problem:
    """`backward(delta, *inputs)` gives the gradients for a delta in the shape of the result."""
    forward = _forward(call)
    result = forward()
    shapes = [as_operand(part).shape for part in parts(result)]
    ends = np.cumsum([math.prod(shape) for shape in shapes])

    def by_hand(seed: Array) -> list[Array]:
        pieces = np.split(seed.copy(), ends[:-1])
        deltas = [piece.reshape(shape)[()] for piece, shape in zip(pieces, shapes, strict=True)]
        args = [like_result(result, deltas), *call.plain_args()]
        untouched = copy.deepcopy(args)
        _run_forward_again(call)
        grads = backward(*args)
        for name, now, before in zip(["delta", *call.names], args, untouched, strict=True):
            if _has_changed(now, before):
                raise AssertionError(
                    f"Your backward function writes into its argument {name}, which other parts "
                    f"of a backward pass still need. Work on {name}.copy(), or make a new array: "
                    "a = a * b in the place of a *= b."
                )
        return _gradients("backward", grads, call)

    return Problem(call.leaves, forward, by_hand)


def _forward(call: CopiedCall) -> Rule:
    """On Tensors, where `f` takes them: a graph tells how much rounding to expect."""
    try:
        call.run()
    except Exception:  # a fault of f's own comes up again on the plain arrays
        return lambda: call.f(*call.plain_args())
    return call.run


def _run_forward_again(call: CopiedCall) -> None:
    """A layer may keep what its forward pass saw for its backward pass, so that has to come last."""
    with contextlib.suppress(Exception):  # f may work on Tensors only
        call.f(*call.plain_args())


def _has_changed(now: object, before: object) -> bool:
    pairs = zip(nesting.leaves(now), nesting.leaves(before), strict=False)
    return any(
        isinstance(new, np.ndarray) and not np.array_equal(new, old, equal_nan=True)
        for new, old in pairs
    )


def _gradients(option: str, result: object, call: CopiedCall) -> list[Array]:
    leaves = call.leaves
    if call.is_nested:
        result = tuple(in_order_of_leaves(result))
    several = isinstance(result, tuple) or (
        len(leaves) > 1 and isinstance(result, list | np.ndarray)
    )
    grads = list(result) if several and np.iterable(result) else [result]
    if len(leaves) == 1 and len(grads) > 1 and all(map(np.isscalar, grads)):
        grads = [grads]  # the elements of one gradient
    if len(grads) != len(leaves) or any(grad is None for grad in grads):
        raise ValueError(
            f"{option}= has to return one gradient for each of: {', '.join(leaves.values())}. "
            "An array of integers counts as labels, and gets none."
        )
    arrays = [np.array(read(g) if isinstance(g, Node) else real_array(g), float) for g in grads]
    for array, (leaf, name) in zip(arrays, leaves.items(), strict=True):
        if array.shape != (shape := np.shape(read(leaf))):
            raise AssertionError(
                f"Your gradient for {name} has shape {array.shape}, but {name} has shape {shape}."
                + _advice(array.shape, shape)
            )
    return arrays


def _advice(given: Shape, wanted: Shape) -> str:
    if given == wanted[::-1]:
        return " Is a transpose missing?"
    if lacks_a_sum(given, wanted):
        return " Is there a missing sum, over the axes along which it was broadcast?"
    return ""
