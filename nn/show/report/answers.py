"""Reading a model's outputs as answers, and finding the wrong ones."""

import math
from collections import Counter

import numpy as np

from autograd.ops import Array
from nn.data.samples import Samples
from nn.inspection import flat
from nn.layers.dense import Embedding
from nn.module import Module
from nn.running import LossFunction, as_array, is_scalar, predict
from nn.show import plane
from nn.show.report.packing import Json, as_bytes, rounded
from nn.training.accuracy import Above, Highest
from nn.training.scoring import reading_for

_MOST_MISTAKES = 12


class Answers:
    """An answer is a class if the loss treats it as one, and else the first number of the output."""

    def __init__(self, model: Module, loss_fn: LossFunction, data: Samples) -> None:
        self.model, (x, y) = model, data
        shape = as_array(flat(predict(model, x[:1]))[0]).shape
        if is_scalar(model) and shape == (1,):
            shape = y[:1].shape  # one Value suits a column too
        reading = reading_for(loss_fn, shape, y)
        one_answer = len(shape) <= 2 and (y[0].size == 1 or bool(np.all(y.sum(1) == 1)))
        self.are_classes = one_answer and reading is not None
        self.are_single_numbers = y[0].size == math.prod(shape) == 1
        self.threshold = reading.threshold if isinstance(reading, Above) else None
        self.ignored = reading.ignored if isinstance(reading, Highest) else []
        # There is nothing between two indices, so an Embedding has no plane and no curve.
        smooth = not any(isinstance(module, Embedding) for module in model.modules())
        self.kind = "samples"
        """How a page can show them: on a "plane", as a "curve", or only for some "samples"."""
        if smooth and x.shape[1:] == (2,) and self.are_classes:
            self.kind = "plane"
        elif smooth and x[0].size == 1 and self.are_single_numbers:
            self.kind = "curve"

    def outputs(self, x: Array) -> Array:
        """A row for each sample. Of a model that returns several things, the first."""
        return as_array(flat(predict(self.model, x))[0]).reshape(len(x), -1)

    def chances(self, outputs: Array) -> Array:
        """Each class's probability."""
        return np.asarray(plane.probabilities(outputs, self.threshold))

    def said(self, outputs: Array) -> Array:
        """The answer in each row."""
        if not self.are_classes:
            return outputs[:, 0]
        if self.threshold is not None and outputs.shape[1] == 1:
            return np.where(outputs[:, 0] > self.threshold, 1, 0)
        return np.asarray(outputs.argmax(1))

    def wanted(self, y: Array) -> Array:
        """The right answer for each target."""
        return np.asarray(plane.labels_of(y)) if self.are_classes else y.reshape(len(y), -1)[:, 0]


class Canvas:
    """Some samples, and the model's answers around them, as data for the report and the playground."""

    def __init__(self, answers: Answers, x: Array, y: Array) -> None:
        self.answers, self.kind, self.x, self.y = answers, answers.kind, x, y
        self.across = np.linspace(x.min(), x.max(), 100, dtype=np.float32)

    def fixed(self) -> Json:
        """What training does not change."""
        fixed: Json = {
            "kind": self.kind,
            "classes": self.answers.are_classes,
            "colors": plane.CLASS_COLORS,
            "targets": rounded(self.answers.wanted(self.y)),
        }
        if self.kind == "plane":
            fixed |= {"points": rounded(self.x), "bounds": plane.bounds(self.x)}
        if self.kind == "curve":
            fixed |= {"points": rounded(self.x.ravel()), "across": rounded(self.across)}
        return fixed

    def now(self, side: int) -> Json:
        """What the model says. Each of a plane's side × side cells has a class, and how sure it is."""
        answers = self.answers
        now: Json = {"said": rounded(answers.said(answers.outputs(self.x)))}
        if self.kind == "plane":
            chances = answers.chances(answers.outputs(plane.grid(self.x, side)))
            sure = (chances.max(1) * chances.shape[1] - 1) / (chances.shape[1] - 1)
            now |= {"winner": as_bytes(chances.argmax(1) % 10 / 255), "sure": as_bytes(sure)}
        if self.kind == "curve":
            now["line"] = rounded(answers.outputs(self.across.reshape(-1, *self.x.shape[1:]))[:, 0])
        return now


class Mistakes:
    """The worst answers on some samples, which are the `rows` of a data set."""

    def __init__(self, answers: Answers, data: Samples, rows: Array) -> None:
        self.answers, self.rows = answers, rows
        self.x, self.y = data
        self.shown: set[int] = set()

    def now(self) -> Json | None:
        """Wrong classes with the surest first, or the numbers that are furthest off."""
        answers = self.answers
        if not (answers.are_classes or answers.are_single_numbers):
            return None
        outputs = answers.outputs(self.x)
        said, wanted = answers.said(outputs), answers.wanted(self.y)
        found: Json = {}
        if answers.are_classes:
            counted = ~np.isin(self.y.reshape(len(self.y), -1), answers.ignored).all(1)
            wrong = np.flatnonzero((said != wanted) & counted)
            badness = answers.chances(outputs).max(1)
            pairs = Counter(zip(wanted[wrong].tolist(), said[wrong].tolist(), strict=True))
            found = {"wrong": len(wrong), "of": int(counted.sum()), "pairs": pairs.most_common(3)}
        else:
            wrong, badness = np.arange(len(said)), np.abs(said - wanted)
        worst = wrong[np.argsort(-badness[wrong], kind="stable")[:_MOST_MISTAKES]].tolist()
        self.shown.update(worst)
        listed = [[int(self.rows[i]), rounded(said[i]), rounded(wanted[i])] for i in worst]
        return found | {"worst": listed}

    def images(self) -> dict[int, str]:
        """The samples that were shown at any moment, by their rows, if they are images."""
        shown = sorted(self.shown)
        return dict(zip(self.rows[shown].tolist(), as_images(self.x[shown]), strict=False))


def as_images(x: Array) -> list[str]:
    """Each sample in grey, or nothing if the samples are not square images."""
    pixels = x.mean(1) if x.ndim == 4 else x
    size = math.prod(pixels.shape[1:])
    side = math.isqrt(size)
    if not (len(x) and 5 <= side <= 64 and side * side == size and x.dtype.kind == "f"):
        return []
    return list(map(as_bytes, (pixels - pixels.min()) / (np.ptp(pixels) or 1)))
