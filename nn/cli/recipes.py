"""The settings of `chalkgrad train`, each data set's defaults, and the network that they make."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import nn
from nn.data.samples import Samples
from nn.show.report import MOST_MEMORY, MOST_MOMENTS

MOST_LAYERS = 200
MOST_WEIGHTS = 50_000_000
MOST_GIGABYTES = 4

IMAGES = ("digits", "mnist", "fashion-mnist")
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "leaky-relu": nn.LeakyReLU,
    "gelu": nn.GELU,
}
OPTIMIZERS: dict[str, Callable[..., nn.optim.Optimizer]] = {
    "sgd": nn.optim.SGD,
    "rmsprop": nn.optim.RMSprop,
    "adam": nn.optim.Adam,
    "adamw": nn.optim.AdamW,
}
STARTS: dict[str, Callable[[nn.Parameter], object] | None] = {
    "scaled": None,
    "normal": nn.init.normal_,
    "xavier": nn.init.xavier_uniform_,
    "he": nn.init.kaiming_normal_,
}


@dataclass(frozen=True)
class Settings:
    """One field for each flag."""

    data: str
    hidden: list[int]
    lr: float
    epochs: int
    batch_size: int
    activation: str = "tanh"
    loss: str = "cross-entropy"
    optimizer: str = "adam"
    # From the usual small weights, tanh is nearly a line, and one start in four on the moons stays one.
    init: str = "he"
    momentum: float | None = None
    weight_decay: float | None = None
    samples: int | None = None
    seed: int = 0


_CLASSIC = Settings(
    "digits",
    [30],
    lr=3.0,
    epochs=40,
    batch_size=10,
    activation="sigmoid",
    loss="quadratic",
    optimizer="sgd",
    init="scaled",
)
RECIPES = {
    "xor": Settings("xor", [4], lr=1.0, epochs=1000, batch_size=4, optimizer="sgd"),
    "moons": Settings("moons", [6], lr=0.03, epochs=200, batch_size=32),
    "circles": Settings("circles", [5], lr=0.03, epochs=200, batch_size=32),
    "spiral": Settings("spiral", [16, 16], lr=0.01, epochs=300, batch_size=32),
    "digits": _CLASSIC,
    "mnist": replace(_CLASSIC, data="mnist", hidden=[100], epochs=15),
    "fashion-mnist": Settings(
        "fashion-mnist", [128], lr=0.001, epochs=15, batch_size=64, activation="relu", init="scaled"
    ),
}


class Setup(NamedTuple):
    """All that a run needs."""

    model: nn.Sequential
    loss_fn: nn.Module
    optimizer: nn.optim.Optimizer
    training: Samples
    test: Samples | None


def settings_for(data: str, **given: Any) -> Settings:
    """The data set's defaults, changed by each setting that is given and is not None."""
    return replace(RECIPES[data], **{name: x for name, x in given.items() if x is not None})


def prepare(settings: Settings) -> Setup:
    """Load the data, and build the network, its loss and its optimizer."""
    if settings.momentum is not None and settings.optimizer.startswith("adam"):
        raise ValueError("--momentum is for sgd and rmsprop. Add --optimizer sgd.")
    nn.seed(settings.seed)
    load = getattr(nn.data, settings.data.replace("-", "_"))
    images = settings.data in IMAGES
    if images:
        (x, y), test = load()
    else:
        x, y = load()
        test = None if settings.data == "xor" else load()
    x, y = x[: settings.samples], y[: settings.samples]
    sizes = [x.shape[1], *settings.hidden, 10 if images else 1]
    check_size(sizes, min(settings.batch_size, len(x)), settings.epochs)

    loss_fn: nn.Module
    if settings.loss == "quadratic":
        loss_fn = nn.QuadraticLoss()
        if images:
            y, test = nn.data.one_hot(y, 10), (test[0], nn.data.one_hot(test[1], 10))
    else:
        loss_fn = nn.CrossEntropyLoss() if images else nn.BCELoss()
    model = _network(sizes, settings, squashed=not isinstance(loss_fn, nn.CrossEntropyLoss))
    extras = {"momentum": settings.momentum, "weight_decay": settings.weight_decay}
    given = {name: x for name, x in extras.items() if x}
    optimizer = OPTIMIZERS[settings.optimizer](model.parameters(), settings.lr, **given)
    return Setup(model, loss_fn, optimizer, (x, y), test)


def _network(sizes: list[int], settings: Settings, squashed: bool) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes):
        if layers:
            layers.append(ACTIVATIONS[settings.activation]())
        layers.append(nn.Linear(inputs, outputs))
    if squashed:
        layers.append(nn.Sigmoid())
    model = nn.Sequential(*layers)
    if start := STARTS[settings.init]:
        for parameter in model.parameters():
            if parameter.ndim == 2 or settings.init == "normal":
                start(parameter)
    return model


def check_size(sizes: list[int], batch_size: int, epochs: int) -> None:
    """Refuse a network with layers of these widths if the run would be too large for a laptop."""
    layers, weights = len(sizes) - 1, sum(n * m for n, m in itertools.pairwise(sizes))
    if layers > MOST_LAYERS or weights > MOST_WEIGHTS:
        raise ValueError(
            f"That network is too large: it has {layers:,} layers and {weights:,} weights. The "
            f"limits are {MOST_LAYERS} and {MOST_WEIGHTS:,}. Give fewer or smaller --hidden."
        )
    # Bytes, from the peaks of real runs with Adam and GELU, which take the most.
    for_weights = 48 * weights + min(4 * weights * min(epochs, MOST_MOMENTS), MOST_MEMORY)
    for_batch = 48 * sum(sizes[1:]) * batch_size
    for_report = 40_000 * sum(sizes[1:])  # it keeps each value and δ, on hundreds of samples
    gigabytes = (for_weights + max(for_batch, for_report)) / 1e9
    if gigabytes > MOST_GIGABYTES:
        flags = "--batch-size or --hidden" if for_batch > for_report else "--hidden"
        raise ValueError(
            f"That run is too large: it could take {gigabytes:,.1f} GB of memory, and the limit is "
            f"{MOST_GIGABYTES} GB. Give a smaller {flags}."
        )
