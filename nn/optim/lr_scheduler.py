"""Learning rates that change as training goes on. Call `step()` once an epoch, or let `fit` do it."""

import math
from collections.abc import Mapping
from typing import Any

from autograd import hooks
from nn.arguments import counts
from nn.optim.optimizer import Optimizer, current_rate


class LRScheduler:
    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer
        self.base_lrs = self.get_last_lr()
        self.last_epoch = 0

    def next_lr(self, current: float, base: float) -> float:
        raise NotImplementedError

    def step(self) -> None:
        hooks.afresh(self._advance)

    def _advance(self) -> None:
        self.last_epoch += 1
        for group, base in zip(self.optimizer.param_groups, self.base_lrs, strict=True):
            group["lr"] = self.next_lr(group["lr"], base)

    def get_last_lr(self) -> list[float]:
        return list(map(current_rate, self.optimizer.param_groups))

    def state_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        if saved.keys() != self.state_dict().keys():
            raise ValueError(
                f"The saved schedule is not a {type(self).__name__}: it has {', '.join(saved)}."
            )
        vars(self).update(saved)


class StepLR(LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1) -> None:
        counts(step_size=step_size)
        super().__init__(optimizer)
        self.step_size, self.gamma = int(step_size), float(gamma)

    def next_lr(self, current: float, base: float) -> float:
        return current if self.last_epoch % self.step_size else current * self.gamma


class CosineAnnealingLR(LRScheduler):
    """Lowers the rate to `eta_min` over `T_max` epochs, along half a cosine."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0) -> None:
        counts(T_max=T_max)
        super().__init__(optimizer)
        self.T_max, self.eta_min = int(T_max), float(eta_min)

    def next_lr(self, current: float, base: float) -> float:
        return (
            self.eta_min
            + (base - self.eta_min) * (1 + math.cos(math.pi * self.last_epoch / self.T_max)) / 2
        )
