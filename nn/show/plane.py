"""What a model says across the plane, for inputs of two numbers."""

import numpy as np

from autograd import ops
from autograd.ops import Array

CLASS_COLORS = (
    "#c85200",
    "#1f63ad",
    "#2e8b57",
    "#a3148c",
    "#b8860b",
    "#5f9ed1",
    "#595959",
    "#ff8fa3",
    "#7b5ea7",
    "#8c564b",
)


def bounds(x: Array) -> list[float]:
    """Left, right, bottom and top, with a margin around the points."""
    if x.ndim != 2 or x.shape[1] != 2:
        raise ValueError(f"A plane shows inputs of shape (samples, 2), and these have {x.shape}.")
    low, high = x.min(0).astype(float), x.max(0).astype(float)
    margin = np.where(high > low, 0.2 * (high - low), 1)
    return list(map(float, np.column_stack([low - margin, high + margin]).flat))


def grid(x: Array, side: int) -> Array:
    """The centres of side × side cells, row by row from the bottom."""
    left, right, bottom, top = bounds(x)
    shares = (np.arange(side) + 0.5) / side
    across, up = np.meshgrid(left + shares * (right - left), bottom + shares * (top - bottom))
    return np.column_stack([across.ravel(), up.ravel()]).astype(np.result_type(x, np.float32))


def labels_of(y: Array) -> Array:
    """Classes 0, 1, ... from labels, one-hot rows, or targets of 0 and 1 or of −1 and 1."""
    y = y.reshape(len(y), -1)
    return y.argmax(1) if y.shape[1] > 1 else np.maximum(y[:, 0], 0).astype(int)


def probabilities(outputs: Array, threshold: float | None = None) -> Array:
    """A row of class probabilities for each output. Those that all lie in [0, 1] are taken as such."""
    outputs = np.nan_to_num(np.reshape(outputs, (len(outputs), -1)).astype(float))
    squashed = outputs.min() >= 0 and outputs.max() <= 1
    if outputs.shape[1] > 1:
        if squashed:
            return np.asarray(outputs / np.maximum(outputs.sum(1, keepdims=True), 1e-30))
        return np.asarray(ops.softmax(outputs, axis=(1,)))
    if threshold is None:
        threshold = 0.5 if squashed else 0
    yes = (
        outputs
        if squashed and threshold == 0.5
        else ops.sigmoid((outputs - threshold) * (4 if threshold else 1))
    )
    return np.hstack([1 - yes, yes])
