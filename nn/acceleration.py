"""When `fit` hands its step to `ag.jit`, and to which back end."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

import autograd as ag
from autograd import hooks
from nn.module import Module
from nn.optim import Optimizer

Step = Callable[[Any, Any], tuple[Any, Any]]

_FEWEST_STEPS = 100
_SECONDS_TO_COMPILE = 1.5


def accelerated(
    step: Step, parts: tuple[Module, Any, Optimizer], steps: int, jit: bool | str | None
) -> Step:
    if jit is not None:
        return ag.jit(step, backend="numpy" if jit is True else jit) if jit else step
    model, loss_fn, optimizer = parts
    # Anything of the user's own could hold Python state, which a replay would not follow.
    if steps < _FEWEST_STEPS or not all(map(_is_built_in, [*model.modules(), loss_fn, optimizer])):
        return step
    weights = sum(np.size(hooks.read(parameter)) for parameter in model.parameters())
    # Reckoned and not timed, so that a seed gives the same run on a busy machine too.
    repays = steps * (15e-6 + 1e-9 * weights) > _SECONDS_TO_COMPILE
    jitted: Step = ag.jit(step, backend="numba" if repays and _has_numba() else "numpy")

    def replayed_if_possible(x: Any, y: Any) -> tuple[Any, Any]:
        nonlocal jitted
        try:
            return jitted(x, y)
        except ag.JitError:  # softmax on Values, say. The refused call has changed nothing.
            jitted = step
            return step(x, y)

    return replayed_if_possible


def _is_built_in(part: Any) -> bool:
    ours = isinstance(part, Module | Optimizer) and type(part).__module__.startswith("nn.")
    return ours and not any(callable(x) and not isinstance(x, Module) for x in vars(part).values())


def _has_numba() -> bool:
    try:
        return bool(importlib.import_module("numba"))
    except ImportError:
        return False
