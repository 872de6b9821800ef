"""The settings of `chalkgrad train`, each data set's defaults, and the network that they make."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import nn
from nn.data.samples import Samples
from nn.data.tables.table import Table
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


def settings_for(data: str, table: Table | None = None, **given: Any) -> Settings:
    """The data set's defaults, changed by each setting that is given and is not None."""
    recipe = _recipe_for(data, table) if table else RECIPES[data]
    return replace(recipe, **{name: x for name, x in given.items() if x is not None})


def _recipe_for(path: str, table: Table) -> Settings:
    """Some thousands of steps. A small table is soon learned by heart, which weight decay delays."""
    rows = len(table.training_rows)
    batch_size = 32 if rows < 10_000 else 256
    return Settings(
        path,
        [16],
        lr=0.01,
        epochs=min(100, max(10, math.ceil(3000 * batch_size / rows))),
        batch_size=batch_size,
        loss="cross-entropy" if table.encoding.classes else "quadratic",
        weight_decay=float(f"{0.3 / rows:.1g}"),
    )


def prepare(settings: Settings, table: Table | None = None) -> Setup:
    """Load the data, unless it is a `table`, and build the network, its loss and its optimizer."""
    if settings.momentum is not None and settings.optimizer.startswith("adam"):
        raise ValueError("--momentum is for sgd and rmsprop. Add --optimizer sgd.")
    nn.seed(settings.seed)
    (x, y), test = (table.training, table.test) if table else _built_in(settings.data)
    outputs = 10 if settings.data in IMAGES else 1
    if table:
        outputs = len(table.encoding.target.labels)
    is_regression = table is not None and outputs == 1
    if is_regression and settings.loss != "quadratic":
        raise ValueError(
            "Cross-entropy is for classes, and the target is a number. Leave out --loss, or name "
            "the target in --words."
        )
    x, y = x[: settings.samples], y[: settings.samples]
    sizes = [x.shape[1], *settings.hidden, outputs]
    check_size(sizes, min(settings.batch_size, len(x)), settings.epochs)

    loss_fn: nn.Module
    if settings.loss == "quadratic":
        loss_fn = nn.QuadraticLoss()
        if test and outputs > 1:
            y, test = nn.data.one_hot(y, outputs), (test[0], nn.data.one_hot(test[1], outputs))
    else:
        loss_fn = nn.CrossEntropyLoss() if outputs > 1 else nn.BCELoss()
    squashed = not (is_regression or isinstance(loss_fn, nn.CrossEntropyLoss))
    model = _network(sizes, settings, squashed)
    extras = {"momentum": settings.momentum, "weight_decay": settings.weight_decay}
    given = {name: x for name, x in extras.items() if x}
    optimizer = OPTIMIZERS[settings.optimizer](model.parameters(), settings.lr, **given)
    return Setup(model, loss_fn, optimizer, (x, y), test)


def _built_in(data: str) -> tuple[Samples, Samples | None]:
    load = getattr(nn.data, data.replace("-", "_"))
    if data in IMAGES:
        training, test = load()
        return training, test
    return load(), None if data == "xor" else load()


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
