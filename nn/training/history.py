"""The record of a run, and the bar that shows it as it grows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

lazy from tqdm import tqdm


class Score(NamedTuple):
    loss: float
    """For each sample, even if the loss function adds them up."""
    accuracy: float | None
    """The share of right answers. It is None unless the targets are classes."""


@dataclass(repr=False)
class History:
    """One number for each epoch. The accuracies stay empty unless the targets are classes."""

    loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_accuracy: list[float] = field(default_factory=list)
    stopped: str | None = None
    """Why training ended before its last epoch: "patience", "callback" or "interrupt"."""

    @property
    def epochs(self) -> int:
        """How many epochs have run."""
        return len(self.loss)

    def add(self, training: Score, validation: Score | None) -> None:
        """Note one more epoch."""
        curves = self.loss, self.accuracy, self.val_loss, self.val_accuracy
        for curve, number in zip(curves, [*training, *(validation or ())], strict=False):
            if number is not None:
                curve.append(number)

    def curves(self) -> dict[str, list[float]]:
        """The lists that are not empty, by name."""
        return {name: xs for name, xs in vars(self).items() if isinstance(xs, list) and xs}

    def summary(self) -> str:
        """The last epoch, in one line."""
        latest = ((name, xs[-1]) for name, xs in self.curves().items())
        return ", ".join(
            f"{name} {x:.2%}" if "accuracy" in name else f"{name} {x:.4g}" for name, x in latest
        )

    def __repr__(self) -> str:
        parts = [f"{self.epochs} epochs", self.summary()]
        if self.stopped:
            parts.append(f"stopped by {self.stopped}")
        return f"History({', '.join(part for part in parts if part)})"


def with_progress(epochs: int, history: History) -> Iterator[int]:
    """`range(epochs)`, with a bar that appears once training has taken half a second."""
    with tqdm(total=epochs, unit="epoch", delay=0.5) as bar:
        for epoch in range(epochs):
            try:
                yield epoch
            finally:  # the epoch at which training stops counts too
                bar.set_postfix_str(history.summary(), refresh=False)
                bar.update(history.epochs - bar.n)
