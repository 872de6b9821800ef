"""`chalkgrad train`: train a network on a built-in data set, and write its pictures and report."""

import itertools
import math
import time
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nn
from autograd.show.notation import printable

# From the usual small weights, tanh is nearly a line, and one start in four on the moons stays one.
_PLANE = {"activation": "tanh", "loss": "cross-entropy", "optimizer": "adam", "init": "he"}
RECIPES: dict[str, dict[str, Any]] = {
    "xor": _PLANE | {"hidden": [4], "optimizer": "sgd", "lr": 1.0, "epochs": 1000, "batch_size": 4},
    "moons": _PLANE | {"hidden": [6], "lr": 0.03, "epochs": 200, "batch_size": 32},
    "circles": _PLANE | {"hidden": [5], "lr": 0.03, "epochs": 200, "batch_size": 32},
    "spiral": _PLANE | {"hidden": [16, 16], "lr": 0.01, "epochs": 300, "batch_size": 32},
    "digits": {
        "hidden": [30],
        "activation": "sigmoid",
        "loss": "quadratic",
        "optimizer": "sgd",
        "lr": 3.0,
        "epochs": 40,
        "batch_size": 10,
    },
    "mnist": {
        "hidden": [100],
        "activation": "sigmoid",
        "loss": "quadratic",
        "optimizer": "sgd",
        "lr": 3.0,
        "epochs": 15,
        "batch_size": 10,
    },
    "fashion-mnist": {
        "hidden": [128],
        "activation": "relu",
        "loss": "cross-entropy",
        "optimizer": "adam",
        "lr": 0.001,
        "epochs": 15,
        "batch_size": 64,
    },
}
MOST_PARAMETERS = 50_000_000
_ACTIVATIONS = {
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "leaky-relu": nn.LeakyReLU,
    "gelu": nn.GELU,
}
_OPTIMIZERS: dict[str, Any] = {
    "sgd": nn.optim.SGD,
    "rmsprop": nn.optim.RMSprop,
    "adam": nn.optim.Adam,
    "adamw": nn.optim.AdamW,
}
_STARTS: dict[str, Any] = {
    "scaled": None,
    "normal": nn.init.normal_,
    "xavier": nn.init.xavier_uniform_,
    "he": nn.init.kaiming_normal_,
}


def add_command(commands: Any) -> None:
    command = commands.add_parser(
        "train",
        help="train a network, and draw its backward pass",
        description="Each data set has defaults of its own, which the run prints.",
    )
    flag = command.add_argument
    flag("data", choices=RECIPES, type=lambda name: name.lower().replace("_", "-"))
    flag(
        "--hidden",
        nargs="+",
        type=_widths,
        metavar="N",
        help="the width of each hidden layer, or 0 for none",
    )
    flag("--activation", choices=_ACTIVATIONS, type=str.lower)
    flag("--loss", choices=["cross-entropy", "quadratic"], type=str.lower)
    flag("--optimizer", choices=_OPTIMIZERS, type=str.lower)
    flag(
        "--init",
        choices=_STARTS,
        type=str.lower,
        help="scaled is uniform within 1/sqrt(inputs); normal is N(0, 1)",
    )
    flag("--lr", type=_at_least(0, float), help="the learning rate")
    flag("--momentum", type=_at_least(0, float), help="for sgd and rmsprop")
    flag("--weight-decay", type=_at_least(0, float))
    flag("--epochs", type=_at_least(1, int))
    flag("--batch-size", type=_at_least(1, int))
    flag("--samples", type=_at_least(1, int), metavar="N", help="train on the first N samples only")
    flag("--seed", type=_at_least(0, int), default=0, help="(default 0)")
    flag(
        "--out", type=Path, metavar="DIR", help="where to write (default: a new folder under runs/)"
    )
    command.set_defaults(run=_run)


def _at_least(least: int, kind: type) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not least <= kind(text) < math.inf:
            raise ArgumentTypeError(f"has to be {least} or more, not {text.strip()}")
        return kind(text)

    number.__name__ = kind.__name__
    return number


def _widths(text: str) -> list[int]:
    parts = text.replace(",", " ").split()
    if not all(part.isdecimal() for part in parts):
        raise ArgumentTypeError(f"takes whole numbers, as in 16 16, not {text.strip()}")
    return [int(part) for part in parts if int(part)]


def settings_for(data: str, **given: Any) -> Namespace:
    defaults = {
        "init": "scaled",
        "momentum": None,
        "weight_decay": None,
        "samples": None,
        "seed": 0,
    }
    return Namespace(
        data=data, **defaults | RECIPES[data] | {k: x for k, x in given.items() if x is not None}
    )


def prepare(settings: Namespace) -> tuple[nn.Sequential, Any, Any, Any, Any]:
    """The model, the loss, the optimizer, the training samples, and the test samples or None."""
    nn.seed(settings.seed)
    load = getattr(nn.data, settings.data.replace("-", "_"))
    images = settings.data in ("digits", "mnist", "fashion-mnist")
    (x, y), test = load() if images else (load(), None if settings.data == "xor" else load())
    x, y = x[: settings.samples], y[: settings.samples]
    sizes = [x.shape[1], *settings.hidden, 10 if images else 1]
    if len(sizes) > 200 or sum(n * m for n, m in itertools.pairwise(sizes)) > MOST_PARAMETERS:
        raise ValueError(
            f"That network is too large. The limits are 200 layers and {MOST_PARAMETERS:,} weights."
        )
    activation = _ACTIVATIONS[settings.activation]
    layers = [
        part for n, m in itertools.pairwise(sizes) for part in (nn.Linear(n, m), activation())
    ]
    quadratic = settings.loss == "quadratic"
    model = nn.Sequential(*layers[:-1], *[nn.Sigmoid()] * (quadratic or not images))
    for parameter in model.parameters():
        if _STARTS[settings.init] and (parameter.ndim == 2 or settings.init == "normal"):
            _STARTS[settings.init](parameter)
    if quadratic and images:
        y, test = nn.data.one_hot(y, 10), test and (test[0], nn.data.one_hot(test[1], 10))
    loss_fn = nn.QuadraticLoss() if quadratic else nn.CrossEntropyLoss() if images else nn.BCELoss()
    if settings.momentum is not None and settings.optimizer.startswith("adam"):
        raise ValueError("--momentum is for sgd and rmsprop. Add --optimizer sgd.")
    extras = {k: v for k, v in vars(settings).items() if k in ("momentum", "weight_decay") and v}
    return (
        model,
        loss_fn,
        _OPTIMIZERS[settings.optimizer](model.parameters(), settings.lr, **extras),
        (x, y),
        test,
    )


def _run(options: Namespace) -> None:
    given = {name: x for name, x in vars(options).items() if name not in ("run", "values", "out")}
    given["hidden"] = options.hidden and [width for some in options.hidden for width in some]
    settings = settings_for(**given)
    model, loss_fn, optimizer, (x, y), test = prepare(settings)
    folders = (Path("runs", settings.data + f"-{n}" * (n > 1)) for n in itertools.count(1))
    out = (
        options.out.expanduser()
        if options.out
        else next(each for each in folders if not each.exists())
    )
    out.mkdir(parents=True, exist_ok=True)
    flags = vars(settings) | {"hidden": ",".join(map(str, settings.hidden)) or 0, "data": None}
    print(
        f"Training on {settings.data}:",
        *(f"--{k.replace('_', '-')} {v}" for k, v in flags.items() if v is not None),
        flush=True,
    )
    start, times = time.perf_counter(), [0.0]
    try:
        history = nn.report(
            model,
            loss_fn,
            optimizer,
            x,
            y,
            settings.epochs,
            settings.batch_size,
            validation=test,
            path=out / "report.html",
            title=f"Training on {settings.data}",
            names=nn.data.CLOTHES if settings.data == "fashion-mnist" else (),
            callbacks=[lambda *_: times.append(time.perf_counter() - start)],
        )
    except nn.Diverged:
        if (out / "report.html").exists():
            print(printable(f"The epochs before it failed are in {out / 'report.html'}."))
        raise
    print(
        f"{history.epochs} epochs in {times[-1]:.1f} s"
        + ", and then interrupted" * bool(history.stopped)
    )
    for name, samples in {"training": (x, y), "test": test}.items():
        if samples:
            loss, accuracy = nn.evaluate(model, loss_fn, *samples)
            print(f"{name} loss {loss:.4g}, accuracy {accuracy:.2%}")
    nn.save(model, out / "model.safetensors")
    # For XOR, the sample (1, 1): an input of 0 would give its weights no gradient.
    one = slice(-1, None) if settings.data == "xor" else slice(1)
    picture = nn.draw(model, loss_fn, x[one], y[one], lr=settings.lr)
    for suffix in ("svg", "png", "html"):
        picture.save(out / f"backward.{suffix}")
    _save_curves(history, out / "curves.png")
    print(printable(f"Wrote, in {out}:"))
    print("  report.html                  move through the training")
    print("  backward.svg, backward.png   the backward pass")
    print("  backward.html                step through it")
    print("  curves.png                   the learning curve")
    print("  model.safetensors            the weights")


def _save_curves(history: nn.History, path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")  # no window, and so no need of a screen
    figure = nn.plot.curves(history)
    figure.savefig(path, dpi=130)
    plt.close(figure)
