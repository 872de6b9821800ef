"""Learning rates that change as training goes on. Call `step()` once an epoch, or let `fit` do it."""

import math
from collections.abc import Mapping

from autograd import hooks
from nn.arguments import counts
from nn.optim.optimizer import Optimizer, current_rate


class LRScheduler:
    """The base of the schedulers. To write your own, give `get_lr`, as in PyTorch."""

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        if last_epoch != -1:
            raise ValueError(
                f"A schedule starts at its beginning, not after epoch {last_epoch}. To resume a "
                "run, write nn.load(model, path, optimizer, scheduler)."
            )
        self.optimizer = optimizer
        self.base_lrs: list[float] = []
        self.last_epoch = last_epoch
        self._advance()

    def get_lr(self) -> list[float]:
        """Each group's rate for the epoch `last_epoch`, which counts from 0."""
        rates = self.get_last_lr()
        if self.last_epoch == 0:
            return rates
        return [self.next_lr(rate, base) for rate, base in zip(rates, self.base_lrs, strict=True)]

    def next_lr(self, current: float, base: float) -> float:
        """One group's next rate, from the one that it has and the one that it started with."""
        raise NotImplementedError(f"{type(self).__name__} needs a get_lr() method.")

    def step(self) -> None:
        """Go on to the next epoch's rates."""
        hooks.afresh(self._advance)

    def _advance(self) -> None:
        added = self.get_last_lr()[len(self.base_lrs) :]  # groups that are new to the schedule
        self.base_lrs = self.base_lrs + added
        self.last_epoch += 1
        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=True):
            group["lr"] = rate

    def get_last_lr(self) -> list[float]:
        """The rate that each group has now."""
        return list(map(current_rate, self.optimizer.param_groups))

    def state_dict(self) -> dict[str, object]:
        """Its settings, and how far it has come."""
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, saved: Mapping[str, object]) -> None:
        """Go on from where a state dict was taken. The rates are in the optimizer's."""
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
    """Lowers the rate to `eta_min` over `T_max` epochs, along half a cosine.

    Each rate follows from the one before, so a rate that was set by hand is carried on.
    """

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0) -> None:
        counts(T_max=T_max)
        super().__init__(optimizer)
        self.T_max, self.eta_min = int(T_max), float(eta_min)

    def next_lr(self, current: float, base: float) -> float:
        now, before = self._height(self.last_epoch), self._height(self.last_epoch - 1)
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:
            return current + (base - self.eta_min) * now  # up from the bottom, where before is 0
        return self.eta_min + (current - self.eta_min) * now / before

    def _height(self, epoch: int) -> float:
        """1 at the start, 0 at T_max, and 1 again at twice that."""
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2
