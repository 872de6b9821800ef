"""Ending a run before its last epoch: when patience runs out, or a callback says so."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from nn.module import Module
from nn.running import start_training
from nn.training.checks import require_matching_optimizer
from nn.training.going_back import SafetyNet
from nn.training.history import History

Callback = Callable[[Module, History], object]
"""Is called after each epoch. If it returns True, training stops."""


class Stopping:
    def __init__(self, net: SafetyNet, patience: int | None, callbacks: Iterable[Callback]) -> None:
        self.net, self.patience, self.callbacks = net, patience, list(callbacks)
        self._best, self._lowest, self._waited = net.latest, math.inf, 0

    def after_epoch(self) -> bool:
        """Whether to stop. If so, the history says why."""
        history = self.net.history
        if self.patience and self._is_out_of_patience(history.val_loss[-1]):
            history.stopped = "patience"
        if self.callbacks and self._callbacks_say_stop():
            history.stopped = "callback"
        return history.stopped is not None

    def go_back_to_the_best(self) -> None:
        if self.patience and self._lowest < math.inf:
            self._best.restore()

    def _is_out_of_patience(self, loss: float) -> bool:
        self._waited += 1
        if loss < self._lowest:
            self._best, self._lowest, self._waited = self.net.keeper.now(), loss, 0
        return self._waited == self.patience

    def _callbacks_say_stop(self) -> bool:
        net, model = self.net, self.net.model
        before = model.parameters()
        answers = [callback(model, net.history) for callback in self.callbacks]
        if any(isinstance(answer, (bool, np.bool_)) and answer for answer in answers):
            return True
        # They may have done anything to the model.
        if new := set(model.parameters()) - set(before):
            require_matching_optimizer(model, net.loss_fn, net.optimizer, new)
        start_training(model)
        net.look_again()
        return False
