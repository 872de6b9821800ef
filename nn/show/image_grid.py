"""Arrays as a grid of images: in grey, in colour, or with a colour for each sign."""

import math
from collections.abc import Sequence

import numpy as np
lazy import matplotlib.pyplot as plt
lazy from matplotlib.colors import Colormap, LinearSegmentedColormap
lazy from matplotlib.figure import Figure

from autograd.ops import Array
from autograd.show.scene import NEGATIVE, POSITIVE


def as_images(arrays: Array) -> Array:
    """To (n, rows, columns), or if they are in colour to (n, rows, columns, channels)."""
    if arrays.ndim == 4:
        _, first, middle, last = arrays.shape
        if last in (1, 3, 4) and min(first, middle) > 4:  # too long to be channels
            arrays = np.moveaxis(arrays, -1, 1)
            if last == 4:
                return _colours(arrays)
        if arrays.shape[1] == 3:
            return _colours(arrays)
    return as_matrices(arrays)


def as_matrices(arrays: Array) -> Array:
    """To (n, rows, columns). Flat rows are made square, and channels go side by side."""
    if arrays.ndim == 2:
        count, length = arrays.shape
        side = math.isqrt(length)
        return arrays.reshape(count, side if side * side == length else 1, -1)
    if arrays.ndim == 4:
        with_gaps = np.pad(arrays.astype(float), [(0, 0)] * 3 + [(0, 1)], constant_values=np.nan)
        return np.concatenate(list(with_gaps.swapaxes(0, 1)), axis=-1)[..., :-1]
    return arrays


def _colours(arrays: Array) -> Array:
    """Channels last, from 0 to 1. What is not within 0 to 1, or bytes, is stretched to fit."""
    pixels = np.moveaxis(arrays, 1, -1).astype(float)
    finite = pixels[np.isfinite(pixels)]
    low, high = finite.min(initial=0), finite.max(initial=1)
    if low == 0 and 1 < high <= 255 and np.all(finite % 1 == 0):
        high = 255
    shares: Array = np.nan_to_num((pixels - low) / (high - low))
    return shares.clip(0, 1)


def peak_of(images: Array) -> float:
    """The size that gets the full colour. If it were the largest, one outlier would make the rest pale."""
    sizes = np.abs(images[np.isfinite(images) & (images != 0)], dtype=float)
    return float(np.quantile(sizes, 0.995)) if sizes.size else 1


def draw_grid(images: Array, titles: Sequence[str], title: str, signed: bool) -> Figure:
    """All on one scale. `signed` makes positive numbers blue, and negative ones orange."""
    stretch = min(max(images.shape[2] / images.shape[1], 1), 10)
    columns = min(len(images), round(10 / stretch))
    rows = math.ceil(len(images) / columns)
    size = (max(columns * stretch, 4, len(title) / 10), 0.5 + rows * (1.2 if titles else 1))
    figure, axes = plt.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)
    peak = peak_of(images)
    palette: Colormap | str = "gray_r"
    if signed:
        palette = LinearSegmentedColormap.from_list("", [NEGATIVE, "white", POSITIVE])
    for i, ax in enumerate(axes.flat):
        ax.set(xticks=[], yticks=[], visible=i < len(images))
        if i >= len(images):
            continue
        if images.ndim == 4:
            ax.imshow(images[i])
        else:
            ax.imshow(images[i], cmap=palette, vmin=-peak if signed else 0, vmax=peak)
        ax.set_title(titles[i] if i < len(titles) else "", fontsize=9)
    figure.suptitle(title)
    return figure
