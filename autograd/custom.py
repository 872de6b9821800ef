"""Add an op of your own, in one line. It works on Values and Tensors, in pictures and in checks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from autograd.graph import Node
from autograd.hooks.replaying import afresh, recorder
from autograd.ops import Array, Op, Operand, Rule, pointwise, structural


def elementwise(name: str, forward: Rule, *derivatives: Rule) -> Op:
    """An op on each element: `forward(*inputs)`, then one `derivative(y, *inputs)` per input.

    >>> from autograd import grad
    >>> cube = elementwise("cube", lambda x: x**3, lambda y, x: 3 * x**2)
    >>> grad(cube)(2.0)
    12.0
    """
    _check_definition(name, forward, derivatives)

    def kernel(*xs: Array) -> object:
        y = _on_each_element(forward, _arity_checked(name, xs, derivatives))
        shape = np.broadcast_shapes(*map(np.shape, xs))
        if np.shape(y) != shape:
            raise ValueError(
                f"{name} turned shape {shape} into {np.shape(y)}, so it is not elementwise. "
                "Define it with ag.primitive."
            )
        return _as_result(name, y, xs)

    def checked(derivative: Rule, position: int) -> Rule:
        def rule(y: Array, *xs: Array) -> object:
            local = _run(name, derivative, (y, *xs), _on_each_element)
            shape, wanted = getattr(local, "shape", ()), getattr(y, "shape", ())
            if shape not in ((), wanted, *(getattr(x, "shape", ()) for x in xs)):
                raise ValueError(
                    f"The derivative of {name} for input {position} has shape {shape}, but the "
                    f"result has shape {wanted}. Give one derivative for each element."
                )
            return local

        return rule

    rules = map(checked, derivatives, range(len(derivatives)))
    return replace(pointwise(name, partial(afresh, kernel), *rules), builtin=False)


def primitive(name: str, forward: Rule, *rules: Rule) -> Op:
    """An op on whole arrays: `forward(*inputs)`, then one `rule(delta, y, *inputs)` per input.

    A rule returns the delta that its input receives, in the shape of that input.

    >>> flip = primitive("flip", lambda x: x[::-1], lambda delta, y, x: delta[::-1])
    """
    _check_definition(name, forward, rules)

    def kernel(*xs: Array) -> object:
        return _as_result(name, _on_copies(forward, _arity_checked(name, xs, rules)), xs)

    def checked(given: Rule, position: int) -> Rule:
        def rule(delta: Array, y: Array, *xs: Array) -> object:
            passed = _run(name, given, (delta, y, *xs), _on_copies)
            shape, wanted = getattr(passed, "shape", ()), getattr(xs[position], "shape", ())
            if shape != wanted:
                raise ValueError(
                    f"The rule of {name} for input {position} returned shape {shape}, but that "
                    f"input has shape {wanted}. If it was used many times over, sum the deltas of "
                    "its uses. If it was summed, broadcast the delta."
                )
            return passed

        return rule

    wrapped = map(checked, rules, range(len(rules)))
    return replace(structural(name, partial(afresh, kernel), *wrapped), builtin=False)


def _check_definition(name: str, forward: Rule, rules: Sequence[Rule]) -> None:
    if not (isinstance(name, str) and rules and all(map(callable, (forward, *rules)))):
        raise TypeError("An op takes a name, a forward function, and one function for each input.")


def _arity_checked(name: str, xs: Sequence[Array], rules: Sequence[Rule]) -> Sequence[Array]:
    if len(xs) != len(rules):
        raise TypeError(f"{name} got {len(xs)} inputs, and has rules for {len(rules)}.")
    return xs


def _run(name: str, rule: Rule, args: Sequence[Array], on_numbers: Rule) -> object:
    """Run a learner's rule on numbers, or on whatever stands in for them."""
    if recorder.get() and not any(isinstance(arg, Node) for arg in args):
        return afresh(_run_on, name, rule, on_numbers, *args)
    if not any(isinstance(arg, Operand) for arg in args):
        result = _numbers(f"A rule of {name}", on_numbers(rule, args))
        return (
            result if any(hasattr(arg, "shape") for arg in args) or result.ndim else float(result)
        )
    try:
        return rule(*args)
    except (TypeError, ValueError, AttributeError) as error:
        raise TypeError(
            f"A rule of {name} only runs on plain numbers. That is enough for a backward pass, "
            "but here the rule itself has to be followed. Write it with numpy's functions: "
            "np.where in the place of `if`, and np.cos in the place of math.cos."
        ) from error


def _run_on(name: str, rule: Rule, on_numbers: Rule, *args: Array) -> object:
    with np.errstate(all="ignore"):
        return _run(name, rule, args, on_numbers)


def _on_copies(function: Rule, args: Sequence[Array]) -> Any:
    # Copies, since it may write into them; numpy's scalars, since Python's raise or go complex.
    return function(*(np.array(arg)[()] for arg in args))


def _on_each_element(function: Rule, args: Sequence[Array]) -> Any:
    """Try whole arrays. A function with an `if` or a math.cos needs the elements one by one."""
    elements = np.broadcast(*args)
    if elements.size != 1:
        try:
            return _on_copies(function, args)
        except TypeError, ValueError:
            pass
    return np.reshape([function(*each) for each in elements], elements.shape)


def _numbers(whose: str, result: object) -> Array:
    array = np.array(result)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{whose} returned {repr(result)[:60]}. It has to return real numbers.")
    return array


def _as_result(name: str, y: Array, xs: Sequence[Array]) -> object:
    """A float array, or the result could not carry a gradient."""
    dtype = np.result_type(*(np.asarray(x) if isinstance(x, (list, tuple)) else x for x in xs), 0.0)
    return y if dtype.hasobject else _numbers(name, y).astype(dtype, copy=False)[()]
