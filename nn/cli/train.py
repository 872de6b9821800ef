"""`chalkgrad train`: train a network on a data set or a table, and write its pictures and report."""

import math
import shlex
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path

lazy import matplotlib.pyplot as plt

import nn
from autograd.inspection.notation import printable
from autograd.show import Picture
from nn.cli.recipes import (
    ACTIVATIONS,
    IMAGES,
    OPTIMIZERS,
    RECIPES,
    STARTS,
    Settings,
    Setup,
    prepare,
    settings_for,
)
from nn.cli.tables import add_table_flags, read_table, score_lines, table_flags
from nn.data.tables.table import Table
from nn.files import replacing
from nn.show.report import Reporter, progress

_FILES = {
    "model.safetensors": "the weights",
    "report.html": "move through the training",
    "backward.svg": "the backward pass",
    "backward.png": "the same, as an image",
    "backward.html": "step through it",
    "curves.png": "the learning curve",
}


def add_command(commands: _SubParsersAction[ArgumentParser]) -> None:
    """Add `train` and its flags."""
    command = commands.add_parser(
        "train",
        help="train a network, and draw its backward pass",
        description="Each data set has defaults of its own, which the run prints.",
    )
    flag = command.add_argument
    flag("data", help=f"a CSV file, or one of {', '.join(RECIPES)}")
    flag(
        "--hidden",
        nargs="+",
        type=_widths,
        metavar="N",
        help="the width of each hidden layer, or 0 for none",
    )
    flag("--activation", choices=ACTIVATIONS, type=str.lower)
    flag("--loss", choices=["cross-entropy", "quadratic"], type=str.lower)
    flag("--optimizer", choices=OPTIMIZERS, type=str.lower)
    flag(
        "--init",
        choices=STARTS,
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
    add_table_flags(command)
    command.set_defaults(run=_run)


def _at_least(least: int, kind: type[float]) -> Callable[[str], float]:
    def number(text: str) -> float:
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


def _data(options: Namespace) -> tuple[str, Table | None]:
    """The name of a built-in data set, or else a file's name and its table."""
    name, path = options.data.lower().replace("_", "-"), Path(options.data).expanduser()
    if path.is_file() and (options.target or name not in RECIPES):
        return path.name, read_table(options)
    if name not in RECIPES:
        raise ValueError(
            f"There is no file {path}. Give a CSV file, or one of {', '.join(RECIPES)}."
        )
    if flags := table_flags(options):
        raise ValueError(f"{flags} is for a CSV file, and {name} is built in.")
    return name, None


def _run(options: Namespace) -> None:
    given = {field.name: getattr(options, field.name) for field in fields(Settings)}
    if options.hidden is not None:
        given["hidden"] = [width for some in options.hidden for width in some]
    given["data"], table = _data(options)
    settings = settings_for(table=table, **given)
    setup = prepare(settings, table)
    out = options.out.expanduser() if options.out else _new_folder(Path(settings.data).stem)
    out.mkdir(parents=True, exist_ok=True)
    flags = f"{table_flags(options)} {_as_flags(settings)}".strip()
    print(printable(f"Training on {settings.data}: {flags}"), flush=True)
    before = {name: _version(out / name) for name in _FILES}
    try:
        _train_and_write(settings, setup, table, out)
    finally:
        _list_files(out, before)
    if table:
        print(printable(f"For new rows: chalkgrad predict {shlex.quote(str(out))} FILE"))


def _new_folder(data: str) -> Path:
    folder, count = Path("runs", data), 1
    while folder.exists():
        count += 1
        folder = Path("runs", f"{data}-{count}")
    return folder


def _as_flags(settings: Settings) -> str:
    flags = asdict(settings)
    del flags["data"]
    flags["hidden"] = ",".join(map(str, settings.hidden)) or 0
    return " ".join(f"--{k.replace('_', '-')} {x}" for k, x in flags.items() if x is not None)


def _version(path: Path) -> tuple[int, int] | None:
    """What changes when the file is replaced."""
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


def _list_files(out: Path, before: dict[str, tuple[int, int] | None]) -> None:
    written = [name for name in _FILES if _version(out / name) != before[name]]
    if written:
        print(printable(f"Wrote, in {out}:"))
    for name in written:
        print(f"  {name:20}{_FILES[name]}")
    if older := [name for name in _FILES if name not in written and (out / name).is_file()]:
        print(f"From an earlier run: {', '.join(older)}")


def _train_and_write(settings: Settings, setup: Setup, table: Table | None, out: Path) -> None:
    model, loss_fn, optimizer, training, test = setup
    title = f"Training on {settings.data}"
    names = nn.data.CLOTHES if settings.data == "fashion-mnist" else []
    reporter = Reporter(model, loss_fn, optimizer, training, test, title, names, table)
    # A net that has learned a toy problem has next to no δ left to show.
    untrained = None if settings.data in IMAGES else _backward_pass(settings, setup)
    start = time.perf_counter()
    try:
        try:
            history = nn.fit(
                model,
                loss_fn,
                optimizer,
                *training,
                settings.epochs,
                settings.batch_size,
                validation=test,
                callbacks=[reporter],
            )
            seconds = time.perf_counter() - start
        finally:  # however it ended, and before all that could be made again from them
            _save_weights(model, table, out / "model.safetensors")
    except nn.Diverged as error:
        with suppress(ValueError):  # the loss may refuse such outputs, and that is not the news
            reporter.write(out / "report.html", error.history, failure=str(error))
        raise

    if history.stopped:
        print(f"Interrupted {progress(history)}, at {seconds:.1f} s")
    else:
        print(f"{history.epochs} {'epoch' if history.epochs == 1 else 'epochs'} in {seconds:.1f} s")
    if not history.epochs:  # there is nothing to report or to plot
        raise KeyboardInterrupt
    for line in score_lines(model, table, settings.samples) if table else _scores(setup):
        print(printable(line), flush=True)
    reporter.write(out / "report.html", history)
    _save_picture(untrained or _backward_pass(settings, setup), out)
    _save_curves(history, out / "curves.png")


def _scores(setup: Setup) -> Iterator[str]:
    for name, samples in {"training": setup.training, "test": setup.test}.items():
        if samples:
            loss, accuracy = nn.evaluate(setup.model, setup.loss_fn, *samples)
            yield f"{name} loss {loss:.4g}, accuracy {accuracy:.2%}"


def _save_weights(model: nn.Module, table: Table | None, path: Path) -> None:
    encoding = table.encoding if table else None
    try:
        nn.save(model, path, encoding=encoding)
    except KeyboardInterrupt:  # it takes a moment, and they may have taken hours
        nn.save(model, path, encoding=encoding)
        raise


def _backward_pass(settings: Settings, setup: Setup) -> Picture:
    x, y = setup.training
    if (
        settings.data == "xor"
    ):  # the sample (1, 1): an input of 0 would give its weights no gradient
        return nn.draw(setup.model, setup.loss_fn, x, y, sample=-1, lr=settings.lr)
    return nn.draw(setup.model, setup.loss_fn, x[:1], y[:1], lr=settings.lr)


def _save_picture(picture: Picture, out: Path) -> None:
    for suffix in ("svg", "png", "html"):
        with replacing(out / f"backward.{suffix}") as draft:
            picture.save(draft)


def _save_curves(history: nn.History, path: Path) -> None:
    plt.switch_backend("agg")  # no window, and so no need of a screen
    with replacing(path) as draft:
        nn.plot.save(nn.plot.curves(history), draft)
