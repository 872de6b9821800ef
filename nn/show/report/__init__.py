"""Train a model, and write one page on which a slider moves through its training."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd.show import fill_page
from nn.data.samples import Samples
from nn.data.tables.table import Table
from nn.files import replacing
from nn.inspection import undisturbed
from nn.module import Module
from nn.optim import Optimizer
from nn.running import LossFunction, mode, remember_columns, require_model, samples_for
from nn.show.report.moments import Moments
from nn.show.report.notes import note_on_the_loss, summary
from nn.show.report.packing import Json
from nn.show.report.tables import about, require_its_samples
from nn.training import Diverged, History, fit
from nn.training.going_back import Keeper

MOST_MOMENTS = 40
MOST_BYTES = 4_800_000
MOST_MEMORY = 1_000_000_000
"""Each moment is a copy of the weights, so a large model gets fewer: as many as fit into this."""


def report(
    model: Module,
    loss_fn: LossFunction,
    optimizer: Optimizer,
    x: ArrayLike,
    y: ArrayLike,
    epochs: int = 10,
    batch_size: int | None = 32,
    *,
    path: str | os.PathLike[str] = "report.html",
    title: str = "Training report",
    names: Sequence[object] = (),
    table: Table | None = None,
    **options: Any,
) -> History:
    """`nn.fit`, which takes the `options`, and then one offline HTML page at `path`.

    `names` are those of the classes. With the `table` that the samples are from, the page uses its
    names, units and row numbers. A run that diverges gets its page too, before the error.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise ValueError(f"The report is a web page. End its path in .html, not as in {path}.")
    require_model(model)
    remember_columns(model, x, y)
    data, validation = samples_for(model, x, y), options.get("validation")
    if table is not None:
        require_its_samples(table, data, validation)
    path.parent.mkdir(parents=True, exist_ok=True)
    reporter = Reporter(model, loss_fn, optimizer, data, validation, title, names, table)
    options["callbacks"] = [*options.get("callbacks", ()), reporter]
    try:
        history = fit(model, loss_fn, optimizer, x, y, epochs, batch_size, **options)
    except Diverged as error:
        with suppress(ValueError):  # the loss may refuse such outputs, and that is not the news
            reporter.write(path, error.history, failure=str(error))
        raise
    try:
        reporter.write(path, history, went_back=bool(options.get("patience")))
    except BaseException as error:
        vars(error)["history"] = history
        error.add_note("The model is trained, and the History is in this exception's .history.")
        raise
    return history


class Reporter:
    """A callback for `fit` that keeps the weights of some epochs, to make the page from later."""

    def __init__(
        self,
        model: Module,
        loss_fn: LossFunction,
        optimizer: Optimizer,
        data: Samples,
        validation: Samples | None,
        title: str,
        names: Sequence[object],
        table: Table | None = None,
    ) -> None:
        self.table = table
        if table is not None and not len(names):
            names = table.encoding.classes
        self.model, self.loss_fn, self.data, self.validation = model, loss_fn, data, validation
        self.title, self.names = title[:200], [str(name)[:40] for name in names]
        self.summary = summary(model, loss_fn, optimizer)  # before the rate falls
        self.keeper = Keeper(model)
        self.moments = {0: self.keeper.now()}
        size = sum(np.asarray(x).nbytes for _, x in self.moments[0].numbers)
        self.most = min(MOST_MOMENTS, max(2, MOST_MEMORY // max(size, 1)))

    def __call__(self, model: Module, history: History) -> None:
        """Keep this epoch. Any epoch may be the last, so the moments are thinned as they come."""
        self.moments[history.epochs] = self.keeper.now()
        if len(self.moments) > self.most:
            del self.moments[_least_missed(sorted(self.moments), kept=history.epochs)]

    def write(
        self, path: Path, history: History, *, went_back: bool = False, failure: str = ""
    ) -> None:
        """Write the page. `went_back` says that `fit` had patience, and `failure` what ended it."""
        kept, notes = max(self.moments), [failure[:2000]]
        if history.stopped == "interrupt":
            notes.append(f"Stopped by interrupt, {progress(history)}.")
        else:
            if history.stopped:
                notes.append(f"Stopped by {history.stopped}.")
            if went_back and history.val_loss:
                kept = int(np.argmin(history.val_loss)) + 1
                notes.append(f"The model went back to its best epoch, {kept}.")
                self.moments[kept] = self.keeper.now()
        held_out = samples_for(self.model, *self.validation) if self.validation else None
        with undisturbed(self.model), mode(self.model, training=False):
            moments = Moments(self.model, self.loss_fn, self.data, held_out, self.table)
            frames = {}
            for epoch, kept_numbers in sorted(self.moments.items()):
                kept_numbers.restore()
                frames[epoch] = {"epoch": epoch, **moments.now()}
        if not failure:
            notes.append(note_on_the_loss(history.loss, moments.losses[0], moments.losses[-1]))
        data = moments.fixed() | {
            "title": self.title,
            "summary": self.summary,
            "names": self.names,
            "table": about(self.table) if self.table else None,
            "curves": _curves(history),
            "kept": kept,
            "ending": " ".join(filter(None, notes)),
        }
        page = _page(self.title, data, frames, kept)
        with replacing(path) as draft:
            draft.write_bytes(page)


def progress(history: History) -> str:
    """How far an interrupted run came."""
    return f"after epoch {history.epochs}" if history.epochs else "in the first epoch"


def _least_missed(epochs: list[int], kept: int) -> int:
    """The epoch that would leave the smallest gap. Most happens early, so gaps are in √epoch."""
    gaps = {
        epoch: math.sqrt(after) - math.sqrt(before)
        for before, epoch, after in zip(epochs, epochs[1:], epochs[2:], strict=False)
        if epoch != kept
    }
    return min(gaps, key=lambda epoch: gaps[epoch])


def _page(title: str, data: Json, frames: dict[int, Json], kept: int) -> bytes:
    """The page, with as many of the moments as there is room for."""
    folder = Path(__file__).parent
    while True:
        whole = data | {"frames": list(frames.values())}
        page = fill_page(title, folder / "report.js", whole, [folder / "report.css"]).encode()
        if (len(page) <= MOST_BYTES and len(frames) <= MOST_MOMENTS) or len(frames) <= 3:
            return page
        del frames[_least_missed(list(frames), kept)]


def _curves(history: History) -> dict[str, list[tuple[int, float]]]:
    """About a thousand points of each curve at most, and always the last."""
    stride = 1 + history.epochs // 1000
    curves = {}
    for name, scores in history.curves().items():
        points = [(i, float(f"{x:.6g}")) for i, x in enumerate(scores, 1) if np.isfinite(x)]
        curves[name] = points[(len(points) - 1) % stride :: stride]
    return curves
