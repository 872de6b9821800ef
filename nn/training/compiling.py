"""When `fit` hands its step to `ag.jit`, and to which back end.

Back ends round differently. So the choice goes by how many steps the optimizer has taken, which a
saved run carries, and never by the clock or by how many epochs were asked for.
"""

import importlib
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

import autograd as ag
from autograd import Tensor, hooks
from autograd.ops import Array
from nn.module import Module
from nn.optim import Optimizer
from nn.randomness import generator
from nn.running import Outputs, is_scalar
from nn.training.going_back import SafetyNet

Step = Callable[[Array, Array], tuple[Tensor, Outputs]]

_SECONDS_TO_COMPILE = 2


class Compiled:
    """A training step that is compiled once it has run long enough to repay that."""

    def __init__(self, step: Step, net: SafetyNet, jit: bool | str | None) -> None:
        self.step, self.net, self.jit = step, net, jit
        self._jitted = cache(lambda backend: ag.jit(step, backend=backend))
        if jit:
            self._jitted("numpy" if jit is True else jit)  # a wrong name is refused now
        model = net.model
        self._is_built_in = self._has_only_built_in_parts()
        weights = sum(np.size(hooks.read(parameter)) for parameter in model.parameters())
        self._numpy_from = 10 if is_scalar(model) else 100
        self._numba_from = _SECONDS_TO_COMPILE / (40e-6 + 1e-9 * weights)
        self.is_spared = False
        """Whether a shortcut takes nearly all the steps, so that the rest are not worth numba."""

    def __call__(self, x: Array, y: Array) -> tuple[Tensor, Outputs]:
        backend = self._backend()
        result = self._replayed(backend, x, y) if backend else self.step(x, y)
        self.net.optimizer.steps_fitted += 1
        return result

    def _has_only_built_in_parts(self) -> bool:
        net = self.net
        return all(map(_is_built_in, [*net.model.modules(), net.loss_fn, net.optimizer]))

    def wants_numba(self) -> bool:
        return self._wanted_backend() == "numba"

    def may_compile(self) -> bool:
        """Look again, since a callback may have added a hook."""
        self._is_built_in = self._has_only_built_in_parts()
        return self._wanted_backend() is not None

    def _backend(self) -> str | None:
        wanted = self._wanted_backend()
        return "numpy" if wanted and self.is_spared else wanted

    def _wanted_backend(self) -> str | None:
        if self.jit is not None:
            return "numpy" if self.jit is True else self.jit or None
        steps = self.net.optimizer.steps_fitted
        # A user's own code may print, count or log at every step, which a replay would not do.
        if steps < self._numpy_from or not self._is_built_in:
            return None
        return "numba" if steps >= self._numba_from and _has_numba() else "numpy"

    def _replayed(self, backend: str, x: Array, y: Array) -> tuple[Tensor, Outputs]:
        jitted = self._jitted(backend)
        result: tuple[Tensor, Outputs] | None = jitted.replay(x, y)
        if result is not None:
            return result
        if not self.may_compile():
            return self.step(x, y)
        try:
            result = self._rehearsed(jitted, x, y) or jitted(x, y)
        except ag.JitError:  # softmax on Values, say. The refused call has changed nothing.
            if self.jit is not None:
                raise
            self.jit = False
            result = self.step(x, y)
        return result

    def _rehearsed(self, jitted: Any, x: Array, y: Array) -> Any:
        """Record the step and undo it, until it replays. A recorded call rounds otherwise."""
        random = generator().bit_generator
        before = random.state
        for _ in range(3 if self._is_built_in else 0):
            try:
                jitted(x, y)
            finally:
                self.net.latest.restore()
                random.state = before
            if result := jitted.replay(x, y):
                return result
        return None


def _is_built_in(part: object) -> bool:
    if not (isinstance(part, (Module, Optimizer)) and type(part).__module__.startswith("nn.")):
        return False
    defined = [x for kind in type(part).__mro__[:-1] for x in vars(kind).values()]
    functions = [x for x in defined if isinstance(x, FunctionType)]
    is_patched = any(
        not x.__globals__["__name__"].startswith(("nn.", "autograd.")) for x in functions
    )
    has_own_code = any(callable(x) and not isinstance(x, Module) for x in vars(part).values())
    return not (is_patched or has_own_code or vars(part).get("_hooks"))


@cache
def _has_numba() -> bool:
    try:
        return bool(importlib.import_module("numba"))
    except ImportError:
        return False
