"""Plots of a model and of its training. Each returns matplotlib's Figure; most can draw into `ax`."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
lazy import matplotlib.pyplot as plt
lazy from matplotlib import colormaps
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import to_rgba_array
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import MaxNLocator

from autograd import Tensor
from autograd.ops import Array
from autograd.show import Picture
from autograd.show.scene import NEGATIVE, POSITIVE
from nn.arguments import as_indices, counts
from nn.data.samples import checked
from nn.module import Module
from nn.running import LossFunction, as_array, is_scalar, predict, samples_for
from nn.show import image_grid, plane
from nn.show.drawing import layer_deltas
from nn.training import History


def save[Shown: (Picture, Figure)](picture: Shown, path: str | os.PathLike[str]) -> Shown:
    """Write a plot or a drawing, making its folder, and return it for a notebook to show once."""
    if isinstance(picture, Picture):
        picture.save(path)
        return picture
    if not isinstance(picture, Figure):
        raise TypeError(
            f"Give a Figure or what draw returns, not {type(picture).__name__}. "
            "For axes, that is ax.figure. A model is saved by nn.save."
        )
    file = Path(path).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    picture.savefig(file, dpi=120)
    plt.close(picture)  # or a notebook would show it again at the end of the cell
    return picture


def _axes(ax: Axes | None, size: tuple[float, float], count: int = 1) -> tuple[Figure, list[Axes]]:
    """The axes that were given, or a new figure with `count` of them in a row."""
    if ax is not None:
        return cast("Figure", ax.figure), [ax]
    figure, axes = plt.subplots(1, count, figsize=size, layout="constrained", squeeze=False)
    return figure, list(axes.flat)


def _label_epochs(ax: Axes) -> None:
    ax.set_xlabel("epoch")
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    ax.grid(alpha=0.25)


def _plain_text(typed: object) -> str:
    return str(typed).replace("$", r"\$")  # or matplotlib would typeset it


def curves[Name](history: History | Mapping[Name, History], ax: Axes | None = None) -> Figure:
    """Loss and accuracy by epoch, of one run or of several named ones. In `ax`, the loss alone."""
    runs = {"": history} if isinstance(history, History) else history
    kinds = ["loss"]
    if ax is None and any(run.accuracy for run in runs.values()):
        kinds.append("accuracy")
    figure, axes = _axes(ax, (5 * len(kinds), 3.8), len(kinds))
    for kind, panel in zip(kinds, axes, strict=True):
        for i, (name, run) in enumerate(runs.items()):
            for prefix, part, style, color in (
                ("", "training", "-", POSITIVE),
                ("val_", "validation", "--", NEGATIVE),
            ):
                points, label = getattr(run, prefix + kind), part
                if name != "":
                    color, label = f"C{i}", _plain_text(f"{name}, {part}" if run.val_loss else name)
                if points:
                    epochs, marker = range(1, len(points) + 1), "o" if len(points) < 16 else None
                    panel.plot(epochs, points, style, color=color, marker=marker, label=label)
        panel.set(title=kind.capitalize(), ylabel=kind)
        _label_epochs(panel)
        if kind == "accuracy":
            panel.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
        if panel.lines:
            panel.legend()
        low, high = panel.dataLim.intervaly
        if kind == "loss" and 0 < 50 * low < high:
            panel.set_yscale("log")
    return figure


def boundary(
    model: Module,
    x: ArrayLike,
    y: ArrayLike,
    ax: Axes | None = None,
    *,
    threshold: float | None = None,
) -> Figure:
    """The class that the model gives to each point of the plane, paler where it is unsure.

    A single output means yes above `threshold`, which the title shows. By default that is ½ if the
    outputs lie in [0, 1] or close to targets of 0 and 1, and else 0.
    """
    x, y = samples_for(model, x, y)
    side = 50 if is_scalar(model) else 200
    outputs = predict(model, plane.grid(x, side))
    if threshold is None:
        threshold = _threshold(predict(model, x), y, outputs)
    chances = plane.probabilities(outputs, threshold).reshape(side, side, -1)
    left, right, bottom, top = plane.bounds(x)
    extent = (left, right, bottom, top)
    classes, labels, winner = chances.shape[-1], plane.labels_of(y), chances.argmax(-1)
    colors = to_rgba_array(plane.CLASS_COLORS)
    image = colors[winner % len(colors)]
    image[..., 3] = np.clip(0.06 + 0.3 * (chances.max(-1) * classes - 1) / (classes - 1), 0, 1)
    figure, (ax,) = _axes(ax, (4.8, 4.4))
    ax.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="bilinear")
    for k in np.unique(winner)[:-1]:
        lead = chances[..., k] - np.delete(chances, k, -1).max(-1)
        ax.contour(lead, [0], extent=extent, origin="lower", colors="#1f2733", linewidths=1)
    for k in np.unique(labels):
        ax.scatter(
            x[labels == k, 0],
            x[labels == k, 1],
            s=110 if len(x) < 20 else 26,
            color=colors[k % len(colors)],
            marker="os^Dv"[k % 5],
            edgecolors="white",
            linewidths=0.6,
            label=f"class {k}",
        )
    ax.set(
        title=f"Decision boundary{_threshold_note(outputs, threshold)}", xlabel="x₁", ylabel="x₂"
    )
    # In a row along the top margin, where it hides no point.
    tight = {"borderaxespad": 0.2, "handletextpad": 0, "columnspacing": 0.4, "fontsize": "small"}
    ax.legend(loc="upper center", ncols=5, markerscale=0.6 if len(x) < 20 else 1, **tight)
    return figure


def _threshold(outputs: Array, y: Array, shown: Array) -> float:
    """Where a single output turns to yes. `outputs` are for the targets, and `shown` are drawn."""
    if np.any(y < 0):
        return 0
    if shown.min() >= 0 and shown.max() <= 1:
        return 0.5
    # Least squares leaves the outputs near the targets, on both sides. A raw score for no is negative.
    fits_targets = outputs.size == y.size and np.mean((outputs.ravel() - y.ravel()) ** 2) < y.var()
    return 0.5 if fits_targets else 0


def _threshold_note(outputs: Array, threshold: float) -> str:
    return f" (class 1 above {threshold:g})" if outputs[0].size == 1 else ""


def images(
    arrays: ArrayLike | Tensor, titles: Sequence[object] = (), title: str = "", *, most: int = 40
) -> Figure:
    """The first `most` images in a grid. Flat rows are made square, and three channels are colour.

    Channels come first, (n, 3, h, w), or last if h and w are above 4. Other numbers of them go
    side by side. There, if any number is negative, blue is positive and orange negative.
    """
    first, title = _first_images(arrays, most, title)
    shown = image_grid.as_images(first)
    captions = [_plain_text(each) for each in list(titles)[:most]]
    return image_grid.draw_grid(shown, captions, title, signed=bool(np.any(shown < 0)))


def weights(layer: Module, title: str = "", *, most: int = 40) -> Figure:
    """What each neuron of a Linear layer, or each filter of a Conv2d, looks for."""
    weight = getattr(layer, "weight", None)
    if weight is None:
        raise TypeError("Give one layer that has a .weight, such as model[0].")
    title = f"{title or f'Weights of {layer.describe()}'}: blue positive, orange negative"
    first, title = _first_images(np.atleast_2d(as_array(weight)), most, title)
    return image_grid.draw_grid(image_grid.as_matrices(first), [], title, signed=True)


def _first_images(arrays: ArrayLike | Tensor, most: int, title: str) -> tuple[Array, str]:
    """Those to show, and a title that says if there are more."""
    counts(most=most)
    whole = as_array(arrays)
    if whole.ndim not in (2, 3, 4) or not whole.size:
        raise ValueError(
            f"Give one row, matrix or stack of channels for each image, not {whole.shape}."
        )
    if len(whole) > most:
        title += f" ({most} of {len(whole):,})"
    return whole[:most], _plain_text(title)


def confusion(
    model: Module,
    x: ArrayLike,
    y: ArrayLike,
    ax: Axes | None = None,
    *,
    names: Sequence[object] = (),
    threshold: float | None = None,
) -> Figure:
    """How often each class is taken for each other. `threshold` is as in `boundary`."""
    x, y = samples_for(model, x, y)
    outputs = predict(model, x)
    if threshold is None:
        threshold = _threshold(outputs, y, outputs)
    chances = plane.probabilities(outputs, threshold)
    classes = range(chances.shape[1])
    if len(names) not in (0, len(classes)):
        raise ValueError(
            f"The model tells {len(classes)} classes apart, and names has {len(names)}."
        )
    table = np.zeros((len(classes), len(classes)), int)
    np.add.at(table, (as_indices(plane.labels_of(y), len(classes), "label"), chances.argmax(1)), 1)
    figure, (ax,) = _axes(ax, (5.6, 5.2))
    ax.imshow(np.sqrt(table), cmap="Blues")
    if len(classes) <= 20:
        ticks = [_plain_text(name) for name in (names if len(names) else classes)]
        ax.set_xticks(classes, ticks, rotation=90 if max(map(len, ticks)) > 3 else 0)
        ax.set_yticks(classes, ticks)
        for row, column in np.argwhere(table):
            color = "white" if table[row, column] > table.max() / 3 else "black"
            ax.text(
                column,
                row,
                str(table[row, column]),
                ha="center",
                va="center",
                color=color,
                fontsize=8,
            )
    ax.set(
        title=f"Confusion matrix: {table.trace() / len(y):.1%} right{_threshold_note(outputs, threshold)}",
        xlabel="predicted",
        ylabel="true",
    )
    return figure


class DeltaLog(list[dict[str, float]]):
    """A callback for `fit` that notes each layer's ‖δ‖ on one batch, after every epoch."""

    def __init__(self, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike) -> None:
        self.batch = (loss_fn, *checked(x, y))

    def __call__(self, model: Module, history: History) -> None:
        self.append(layer_deltas(model, *self.batch))


def deltas(log: Sequence[Mapping[str, float]], ax: Axes | None = None) -> Figure:
    """Each layer's ‖δ‖ through training, from a DeltaLog."""
    layers = list(dict.fromkeys(name for sizes in log for name in sizes))
    figure, (ax,) = _axes(ax, (7, 4))
    colors = colormaps["viridis"](np.linspace(0, 0.85, len(layers)))
    for name, color in zip(layers, colors, strict=True):
        sizes = [each.get(name) or math.nan for each in log]
        ax.semilogy(
            range(1, len(log) + 1),
            sizes,
            color=color,
            marker="o" if len(log) < 16 else None,
            label=_plain_text(name),
        )
    ax.set(title="The size of δ in each layer", ylabel="‖δ‖")
    _label_epochs(ax)
    if layers:
        ax.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
