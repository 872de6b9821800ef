"""Train a model, and write one page on which a slider moves through its training."""

import html
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from autograd.show import fill_page
from nn import state
from nn.data.samples import checked
from nn.inspection import undisturbed
from nn.module import Module
from nn.optim import Optimizer
from nn.running import LossFunction, mode, require_model
from nn.show.report.moments import Moments
from nn.training import Diverged, History, fit

MOST_MOMENTS = 40
MOST_BYTES = 4_800_000


def report(
    model: Module,
    loss_fn: LossFunction,
    optimizer: Optimizer,
    x: Any,
    y: Any,
    epochs: int = 10,
    batch_size: int | None = 32,
    *,
    path: str | os.PathLike[str] = "report.html",
    title: str = "Training report",
    names: Sequence[object] = (),
    **options: Any,
) -> History:
    """`nn.fit`, which takes the `options`, and then one offline HTML page at `path`.

    `names` are those of the classes. A run that diverges gets its page too, before the error.
    """
    path, (x, y) = Path(path).expanduser(), checked(x, y)
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise ValueError(f"The report is a web page. End its path in .html, not as in {path}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    require_model(model)
    about = " → ".join(module.describe() for module in (model.children() or [model])[:12])
    loss_name = getattr(loss_fn, "__name__", type(loss_fn).__name__)
    summary = f"{about[:400]} · {loss_name} · {optimizer!r}"  # before a schedule lowers the rate
    nodes = [*model.parameters(), *model.buffers()]
    # Most happens early, so the early epochs are looked at more closely.
    wanted = set(np.ceil(np.linspace(0, 1, MOST_MOMENTS) ** 2 * epochs).tolist())
    saved = {0: state.snapshot(nodes)}

    def remember(model: Module, history: History) -> None:
        if history.epochs in wanted or epochs <= MOST_MOMENTS:
            saved[history.epochs] = state.snapshot(nodes)

    def write(history: History, kept: int, ending: str) -> None:
        held_out = options.get("validation")
        with undisturbed(model), mode(model, training=False):
            moments, frames = Moments(model, loss_fn, (x, y), held_out and checked(*held_out)), []
            for epoch, numbers in sorted(saved.items()):
                state.assign(numbers)
                frames.append({"epoch": epoch, **moments.now()})
        data = moments.fixed() | {"curves": _curves(history), "kept": kept, "ending": ending}
        data["names"] = [str(name)[:40] for name in names]
        path.write_bytes(_page(title, summary, data, frames))

    options["callbacks"] = [*options.get("callbacks", ()), remember]
    try:
        history = fit(model, loss_fn, optimizer, x, y, epochs, batch_size, **options)
    except Diverged as error:
        with suppress(ValueError):  # the loss may refuse such outputs, and that is not the news
            write(error.history, max(saved), str(error)[:2000])
        raise
    kept, ending = history.epochs, f"Stopped by {history.stopped}." * bool(history.stopped)
    if options.get("patience") and history.val_loss and history.stopped != "interrupt":
        kept = int(np.argmin(history.val_loss)) + 1
        ending += f" The model went back to its best epoch, {kept}."
    saved[kept] = state.snapshot(nodes)
    write(history, kept, ending)
    return history


def _page(title: str, summary: str, data: dict[str, Any], frames: list[dict[str, Any]]) -> bytes:
    """The page, with every other moment dropped for as long as it is too large."""
    template = Path(__file__).with_name("report.html")
    tools = template.with_name("drawing.js").read_text("utf-8")
    while True:
        whole = data | {"frames": frames}
        page = fill_page(template, title[:200], whole, summary=html.escape(summary), tools=tools)
        needed = (data["kept"], frames[-1]["epoch"])
        fewer = [each for i, each in enumerate(frames) if i % 2 == 0 or each["epoch"] in needed]
        if len(page.encode()) <= MOST_BYTES or len(fewer) == len(frames):
            return page.encode()
        frames = fewer


def _curves(history: History) -> dict[str, list[tuple[int, float]]]:
    stride = 1 + history.epochs // 1000
    return {
        name: [(i + 1, float(f"{x:.5g}")) for i, x in enumerate(xs) if np.isfinite(x)][::-stride][
            ::-1
        ]
        for name, xs in history.curves().items()
    }
