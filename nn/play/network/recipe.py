"""All that decides a network's weights: the settings, and what was changed at which step."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, Self

import nn
from nn.data.samples import Samples
from nn.optim import Optimizer
from nn.play.request import Request

MOST_LAYERS, MOST_NEURONS, MOST_STEPS, LARGEST_RATE = 8, 64, 50_000, 1000

DIGITS, OWN_FILE = "digits", "your CSV file"
TOYS: dict[str, Callable[[], Samples]] = {
    "XOR": nn.data.xor,
    "AND": partial(nn.data.gate, "and"),
    "moons": nn.data.moons,
    "circles": nn.data.circles,
    "spiral": nn.data.spiral,
    "3 classes": nn.data.blobs,
    "6 classes": partial(nn.data.blobs, classes=6, noise=0.4),
    "a curve": nn.data.noisy_curve,
}
ACTIVATIONS: dict[str, type[nn.Module] | None] = {
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
    "ReLU": nn.ReLU,
    "leaky ReLU": nn.LeakyReLU,
    "none": None,
}
STARTS: dict[str, Callable[..., object]] = {
    "Xavier": nn.init.xavier_normal_,
    "He": nn.init.kaiming_normal_,
    "tiny": partial(nn.init.normal_, std=0.01),
    "huge": partial(nn.init.normal_, std=5),
    "all 0.5": partial(nn.init.constant_, val=0.5),
    "all 0": nn.init.zeros_,
}
CROSS_ENTROPY = "cross-entropy"
DISTANCES = {"squared": nn.QuadraticLoss, "absolute": nn.L1Loss}
OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    "SGD": nn.optim.SGD,
    "momentum": partial(nn.optim.SGD, momentum=0.9),
    "RMSprop": nn.optim.RMSprop,
    "Adam": nn.optim.Adam,
}
CHOICES = {
    "data": [*TOYS, DIGITS, OWN_FILE],
    "activation": [*ACTIVATIONS],
    "start": [*STARTS],
    "loss": [CROSS_ENTROPY, *DISTANCES],
    "optimizer": [*OPTIMIZERS],
}


@dataclass(frozen=True)
class Settings:
    """A change to any of these starts the run again."""

    data: str
    activation: str
    start: str
    loss: str
    optimizer: str
    hidden: list[int]
    rate: float
    batch: int
    """0 for all the samples."""
    seed: int
    file: str
    """The bytes of a CSV file, in base 64."""
    file_name: str
    target: str

    @classmethod
    def read(cls, request: Request) -> Self:
        hidden = request.wholes("hidden", 1, MOST_NEURONS, called="Hidden layers")
        if len(hidden) > MOST_LAYERS:
            raise ValueError(f"The playground takes up to {MOST_LAYERS} hidden layers.")
        return cls(
            **{name: request.choice(name, choices) for name, choices in CHOICES.items()},
            hidden=hidden,
            rate=_rate(request),
            batch=request.whole("batch", 0, 1000),
            seed=request.whole("seed", 0, 1_000_000),
            file=request.text("file"),
            file_name=request.text("fileName"),
            target=request.text("target"),
        )


class Weight(NamedTuple):
    """Each is counted from 0. The input after a neuron's last is its bias."""

    layer: int
    neuron: int
    input: int


type Changes = dict[int, dict[Weight | Literal["rate"], float]]
"""For some steps, what the learner set when the run had come that far."""


def read_changes(request: Request, last_step: int) -> Changes:
    changes: Changes = defaultdict(dict)
    for change in request.parts("changes"):
        now = changes[change.whole("step", 0, last_step)]
        if "rate" in change.fields:
            now["rate"] = _rate(change)
        else:
            place = (change.whole(name, 0, 10_000) for name in Weight._fields)
            now[Weight(*place)] = change.number("value")
    return dict(changes)


def _rate(request: Request) -> float:
    rate = request.number("rate")
    if not 0 < rate <= LARGEST_RATE:
        raise ValueError(f"The rate has to be above 0, and {LARGEST_RATE:,} at most.")
    return rate
