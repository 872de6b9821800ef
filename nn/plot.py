"""Plots of a model and of its training. Each returns matplotlib's Figure; most can draw into `ax`."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from autograd.show import Picture
from autograd.show.scene import NEGATIVE, POSITIVE
from nn.arguments import as_indices
from nn.data.samples import checked
from nn.module import Module
from nn.running import LossFunction, as_array, is_scalar, predict
from nn.show import plane
from nn.show.drawing import layer_deltas
from nn.training import History

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Shown = TypeVar("_Shown", Picture, "Figure")


def save(picture: _Shown, path: str | os.PathLike[str]) -> _Shown:
    """Write a plot or a drawing, making its folder, and return it for a notebook to show once."""
    if isinstance(picture, Picture):
        picture.save(path)
        return picture
    import matplotlib.pyplot as plt
    from matplotlib.figure import Figure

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


def _axes(
    ax: Any = None, size: tuple[float, float] = (5.5, 4), **grid: Any
) -> tuple["Figure", Any]:
    import matplotlib.pyplot as plt

    if ax is not None:
        return ax.figure, ax
    figure, axes = plt.subplots(figsize=size, layout="constrained", **grid)
    return figure, axes


def _text(typed: object) -> str:
    return str(typed).replace("$", r"\$")  # or matplotlib would typeset it


def curves(history: History | Mapping[Any, History], ax: Any = None) -> "Figure":
    """Loss and accuracy by epoch, of one run or of several named ones. In `ax`, the loss alone."""
    runs = {"": history} if isinstance(history, History) else history
    kinds = ["loss", "accuracy"][: 1 + (ax is None and any(run.accuracy for run in runs.values()))]
    figure, axes = _axes(ax, (5 * len(kinds), 3.8), ncols=len(kinds))
    for kind, panel in zip(kinds, np.atleast_1d(axes), strict=True):
        for i, (name, run) in enumerate(runs.items()):
            for prefix, part, style in (("", "training", "-"), ("val_", "validation", "--")):
                if points := getattr(run, prefix + kind):
                    label = ", ".join(
                        filter(None, [_text(name), part * (bool(run.val_loss) or name == "")])
                    )
                    color = f"C{i}" if name != "" else NEGATIVE if prefix else POSITIVE
                    marker = "o" if len(points) < 16 else None
                    panel.plot(
                        range(1, len(points) + 1),
                        points,
                        style,
                        color=color,
                        marker=marker,
                        label=label,
                    )
        panel.set(title=kind.capitalize(), xlabel="epoch", ylabel=kind)
        panel.xaxis.get_major_locator().set_params(integer=True)
        panel.grid(alpha=0.25)
        if kind == "accuracy":
            panel.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
        if panel.lines:
            panel.legend()
        low, high = panel.dataLim.intervaly
        if kind == "loss" and 0 < 50 * low < high:
            panel.set_yscale("log")
    return figure


def boundary(
    model: Module, x: Any, y: Any, ax: Any = None, *, threshold: float | None = None
) -> "Figure":
    """The class that the model gives to each point of the plane, paler where it is unsure.

    A single output means yes above `threshold`: by default ½ if all lie in [0, 1], and else 0.
    """
    from matplotlib.colors import to_rgba_array

    x, y = checked(x, y)
    side = 50 if is_scalar(model) else 200
    chances = plane.probabilities(predict(model, plane.grid(x, side)), threshold)
    chances = chances.reshape(side, side, -1)
    classes, labels, winner = chances.shape[-1], plane.labels_of(y), chances.argmax(-1)
    colors = to_rgba_array(plane.CLASS_COLORS)
    image = colors[winner % len(colors)]
    image[..., 3] = np.clip(0.06 + 0.3 * (chances.max(-1) * classes - 1) / (classes - 1), 0, 1)
    figure, ax = _axes(ax, (4.8, 4.4))
    ax.imshow(
        image, extent=plane.bounds(x), origin="lower", aspect="auto", interpolation="bilinear"
    )
    for k in np.unique(winner)[:-1]:
        lead = chances[..., k] - np.delete(chances, k, -1).max(-1)
        ax.contour(
            lead, [0], extent=plane.bounds(x), origin="lower", colors="#1f2733", linewidths=1
        )
    for k in np.unique(labels):
        style = {"color": colors[k % len(colors)], "marker": "os^Dv"[k % 5], "edgecolors": "white"}
        ax.scatter(
            *x[labels == k].T,
            s=110 if len(x) < 20 else 26,
            linewidths=0.6,
            label=f"class {k}",
            **style,
        )
    ax.set(title="Decision boundary", xlabel="x₁", ylabel="x₂")
    # In a row along the top margin, where it hides no point.
    tight = {"borderaxespad": 0.2, "handletextpad": 0, "columnspacing": 0.4, "fontsize": "small"}
    ax.legend(loc="upper center", ncols=5, markerscale=0.6 if len(x) < 20 else 1, **tight)
    return figure


def images(
    arrays: Any, titles: Sequence[object] = (), title: str = "", *, most: int = 40
) -> "Figure":
    """The first `most` images in a grid. Flat rows are made square. Blue is positive, orange negative."""
    from matplotlib.colors import LinearSegmentedColormap

    arrays = as_array(arrays)
    shown, side = arrays[:most], math.isqrt(arrays.shape[-1])
    if shown.ndim == 2:
        shown = shown.reshape(len(shown), side if side * side == shown.shape[1] else 1, -1)
    if shown.ndim == 4:  # the channels of each, side by side, with a gap between them
        spaced = np.pad(1.0 * shown, [(0, 0)] * 3 + [(0, 1)], constant_values=np.nan)
        shown = np.concatenate(list(spaced.swapaxes(0, 1)), axis=-1)[..., :-1]
    if shown.ndim != 3 or not shown.size:
        raise ValueError(
            f"Give one row, matrix or stack of channels for each image, not {arrays.shape}."
        )
    stretch = min(max(shown.shape[2] / shown.shape[1], 1), 10)
    columns = min(len(shown), round(10 / stretch))
    rows = math.ceil(len(shown) / columns)
    size = (max(columns * stretch, 4, len(title) / 10), 0.5 + rows * (1.2 if len(titles) else 1))
    figure, axes = _axes(size=size, nrows=rows, ncols=columns, squeeze=False)
    signed, sizes = (shown < 0).any(), np.abs(shown[np.isfinite(shown) & (shown != 0)], dtype=float)
    peak = np.quantile(sizes, 0.995) if sizes.size else 1  # one outlier would make the rest pale
    palette = (
        LinearSegmentedColormap.from_list("", [NEGATIVE, "white", POSITIVE]) if signed else "gray_r"
    )
    for i, ax in enumerate(axes.flat):
        ax.set(xticks=[], yticks=[], visible=i < len(shown))
        if i < len(shown):
            ax.imshow(shown[i], cmap=palette, vmin=-peak * signed, vmax=peak)
            ax.set_title(_text(titles[i]) if i < len(titles) else "", fontsize=9)
    figure.suptitle(
        _text(title) + f" ({len(shown)} of {len(arrays):,})" * (len(shown) < len(arrays))
    )
    return figure


def weights(layer: Any, title: str = "", *, most: int = 40) -> "Figure":
    """What each neuron of a Linear layer, or each filter of a Conv2d, looks for."""
    if not hasattr(layer, "weight"):
        raise TypeError("Give one layer that has a .weight, such as model[0].")
    title = title or f"Weights of {layer.describe()}"
    return images(
        np.atleast_2d(as_array(layer.weight)),
        title=f"{title}: blue positive, orange negative",
        most=most,
    )


def confusion(
    model: Module, x: Any, y: Any, ax: Any = None, *, names: Sequence[object] = ()
) -> "Figure":
    """How often each class is taken for each other."""
    x, y = checked(x, y)
    chances = plane.probabilities(predict(model, x))
    classes = range(chances.shape[1])
    if len(names) not in (0, len(classes)):
        raise ValueError(
            f"The model tells {len(classes)} classes apart, and names has {len(names)}."
        )
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (as_indices(plane.labels_of(y), len(classes), "label"), chances.argmax(1)), 1)
    figure, ax = _axes(ax, (5.6, 5.2))
    ax.imshow(np.sqrt(counts), cmap="Blues")
    if len(classes) <= 20:
        ticks = [_text(name) for name in (names if len(names) else classes)]
        ax.set_xticks(classes, ticks, rotation=90 * (max(map(len, ticks)) > 3))
        ax.set_yticks(classes, ticks)
        for row, column in np.argwhere(counts):
            color = "white" if counts[row, column] > counts.max() / 3 else "black"
            ax.text(
                column, row, counts[row, column], ha="center", va="center", color=color, fontsize=8
            )
    ax.set(
        title=f"Confusion matrix: {counts.trace() / len(y):.1%} right",
        xlabel="predicted",
        ylabel="true",
    )
    return figure


class DeltaLog(list[dict[str, float]]):
    """A callback for `fit` that notes each layer's ‖δ‖ on one batch, after every epoch."""

    def __init__(self, loss_fn: LossFunction, x: Any, y: Any) -> None:
        self.batch = (loss_fn, *checked(x, y))

    def __call__(self, model: Module, history: History) -> None:
        self.append(layer_deltas(model, *self.batch))


def deltas(log: Sequence[Mapping[str, float]], ax: Any = None) -> "Figure":
    """Each layer's ‖δ‖ through training, from a DeltaLog."""
    from matplotlib import colormaps

    layers = list(dict.fromkeys(name for sizes in log for name in sizes))
    figure, ax = _axes(ax, (7, 4))
    for name, color in zip(
        layers, colormaps["viridis"](np.linspace(0, 0.85, len(layers))), strict=True
    ):
        sizes = [each.get(name) or math.nan for each in log]
        ax.semilogy(
            range(1, len(log) + 1),
            sizes,
            color=color,
            marker="o" * (len(log) < 16),
            label=_text(name),
        )
    ax.set(title="The size of δ in each layer", xlabel="epoch", ylabel="‖δ‖")
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.grid(alpha=0.25)
    if layers:
        ax.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
