"""Train a model, and write one page on which a slider moves through its training."""

import html
import os
from pathlib import Path
from typing import Any

import numpy as np

from autograd.show import fill_page
from nn import state
from nn.data.samples import checked
from nn.inspection import undisturbed
from nn.module import Module
from nn.optim import Optimizer
from nn.running import LossFunction, mode
from nn.show.report.moments import Moments
from nn.training import History, fit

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
    **options: Any,
) -> History:
    """`nn.fit`, which takes the `options`, and then one offline HTML page at `path`."""
    path, (x, y) = Path(path).expanduser(), checked(x, y)
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise ValueError(f"The report is a web page. End its path in .html, not as in {path}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    held_out = options.get("validation")
    moments = Moments(model, loss_fn, (x, y), held_out and checked(*held_out))
    nodes = [*model.parameters(), *model.buffers()]
    # Most happens early, so the early epochs are looked at more closely.
    wanted = set(np.ceil(np.linspace(0, 1, MOST_MOMENTS) ** 2 * epochs).tolist())
    saved = {0: state.snapshot(nodes)}

    def remember(model: Module, history: History) -> None:
        if history.epochs in wanted or epochs <= MOST_MOMENTS:
            saved[history.epochs] = state.snapshot(nodes)

    options["callbacks"] = [*options.get("callbacks", ()), remember]
    history = fit(model, loss_fn, optimizer, x, y, epochs, batch_size, **options)
    went_back = options.get("patience") and history.val_loss and history.stopped != "interrupt"
    saved[int(np.argmin(history.val_loss)) + 1 if went_back else history.epochs] = state.snapshot(
        nodes
    )
    with undisturbed(model), mode(model, training=False):
        frames = []
        for epoch, numbers in sorted(saved.items()):
            state.assign(numbers)
            frames.append({"epoch": epoch, **moments.now()})
    stride = 1 + history.epochs // 1000
    curves = {
        name: [[i + 1, _plain(x)] for i, x in enumerate(xs)][::-stride][::-1]
        for name, xs in history.curves().items()
    }
    about = " → ".join(module.describe() for module in (model.children() or [model])[:12])
    summary = html.escape(f"{about[:400]} · {type(loss_fn).__name__} · {optimizer!r}")
    while True:
        data = {"frames": frames, "curves": curves, **moments.fixed()}
        page = fill_page(
            Path(__file__).with_name("report.html"), title[:200], data, summary=summary
        ).encode()
        if len(page) <= MOST_BYTES or len(frames) <= 2:
            break
        frames = [*frames[:-1:2], frames[-1]]
    path.write_bytes(page)
    return history


def _plain(x: float) -> float | None:
    return float(f"{x:.5g}") if np.isfinite(x) else None
