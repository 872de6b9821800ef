"""Which answers are right? The loss function is asked, by trying it on made-up outputs.

A loss may be any callable, so its type says nothing. If its answers fit no known way of reading
outputs as classes, there is no accuracy.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from autograd import Tensor
from autograd.ops import Array, Shape

Trial = Callable[[object, Array], float]
"""The loss of some outputs against some targets, or NaN if it refuses them."""

_MOST_LABELS_TRIED = 100


@dataclass
class Highest:
    """The answer is the class with the highest output."""

    axis: int
    ignored: list[int]
    """The labels that the loss does not count, such as padding."""

    def marks(self, outputs: Array, y: Array) -> Array:
        labels = y.argmax(self.axis) if y.ndim == outputs.ndim else y
        right: Array = outputs.argmax(self.axis) == labels
        return right[~np.isin(labels, self.ignored)] if self.ignored else right


@dataclass
class Above:
    """The answer is yes above a threshold: 0 for a raw score, and ½ for a probability."""

    threshold: float

    def marks(self, outputs: Array, y: Array) -> Array:
        right: Array = (outputs > self.threshold) == (y == 1)
        return right


Reading = Highest | Above


def reading_of(trial: Trial, output_shape: Shape, y: Array) -> Reading | None:
    """How to read outputs of this shape, if the targets are labels, one-hot rows, or yes and no."""
    shape = (2, *output_shape[1:])  # the made-up batches have two samples
    if len(shape) == y.ndim + 1 and np.all(y % 1 == 0):
        axes = [axis for axis in (1, y.ndim) if shape[1:axis] + shape[axis + 1 :] == y.shape[1:]]
        readings = (_highest(trial, shape, axis, y) for axis in axes)
        return next((reading for reading in readings if reading), None)
    if shape[1:] != y.shape[1:]:
        return None
    if np.all((y == 0) | (y == 1)):
        if y.ndim == 2 and y.shape[1] > 1 and np.all(y.sum(1) == 1):
            return _highest(trial, shape, 1, y)
        if reading := _above(trial, shape, y.dtype, no=0):
            return reading
    return _above(trial, shape, y.dtype, no=-1) if np.all(np.abs(y) == 1) else None


def _highest(trial: Trial, shape: Shape, axis: int, y: Array) -> Highest | None:
    classes, one_hot = shape[axis], y.ndim == len(shape)

    def loss(label: int, answer: int) -> float:
        outputs, targets = np.full(shape, 0.2 / classes), np.full((2, *y.shape[1:]), label, y.dtype)
        np.moveaxis(outputs, axis, 0)[answer] += 0.8
        if one_hot:
            targets[:] = np.arange(classes) == label
        return trial(Tensor(outputs), targets)

    labels = np.unique(y.argmax(1) if one_hot else y).astype(int).tolist()
    tried = [label for label in labels if 0 <= label < classes][:_MOST_LABELS_TRIED]
    gains = {label: loss(label, (label + 1) % classes) - loss(label, label) for label in tried}
    if any(gain < -1e-9 for gain in gains.values()) or not any(g > 1e-9 for g in gains.values()):
        return None
    outside = [label for label in labels if not 0 <= label < classes]
    return Highest(axis, outside + [label for label, gain in gains.items() if not gain > 1e-9])


def _above(trial: Trial, shape: Shape, dtype: np.dtype[np.generic], no: int) -> Above | None:
    """The threshold is where the loss for yes mirrors the loss for no."""

    def loss(output: float, target: int) -> float:
        return trial(Tensor(np.full(shape, output)), np.full(shape, target).astype(dtype))

    weighted = None
    for threshold in (0.0, 0.5):
        wrong_yes, right_yes = loss(threshold - 0.25, 1), loss(threshold + 0.25, 1)
        wrong_no, right_no = loss(threshold + 0.25, no), loss(threshold - 0.25, no)
        if wrong_yes > right_yes and wrong_no > right_no:
            if math.isclose(wrong_yes, wrong_no, rel_tol=1e-5):
                return Above(threshold)
            if math.isclose(wrong_yes * right_no, wrong_no * right_yes, rel_tol=1e-5):
                weighted = Above(threshold)  # a mirror image, but one class counts for more
    return weighted
