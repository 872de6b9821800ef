"""What the report shows of a model at one moment of its training, as plain data for the page."""

import base64
import math
from typing import Any

import numpy as np

from autograd.inspection.layers import DenseLayer
from nn.data.samples import Samples
from nn.inspection import Pass, inspect
from nn.layers.dense import Embedding
from nn.module import Module
from nn.running import LossFunction, as_array, is_scalar, predict
from nn.show import plane
from nn.show.drawing import draw
from nn.show.units import Units
from nn.training.accuracy import Above
from nn.training.scoring import evaluate, reading_for

_TILES, _TILE_SIDE, _PATTERNS = 16, 20, 30


class Moments:
    def __init__(
        self, model: Module, loss_fn: LossFunction, data: Samples, held_out: Samples | None
    ) -> None:
        self.model, self.loss_fn, self.scalar = model, loss_fn, is_scalar(model)
        x, y = data
        self.scored = held_out or data
        self.score_name = "validation" if held_out else "training"
        shape = predict(model, x[:1]).shape
        shape = (
            y[:1].shape if self.scalar and shape == (1,) else shape
        )  # one Value suits a column too
        one_answer = len(shape) <= 2 and (y[0].size == 1 or bool(np.all(y.sum(1) == 1)))
        reading = reading_for(loss_fn, shape, y)
        self.classes = one_answer and reading is not None
        self.threshold = reading.threshold if isinstance(reading, Above) else None
        # There is nothing between two indices, so an Embedding has no plane and no curve.
        smooth = not any(isinstance(module, Embedding) for module in model.modules())
        self.kind = "samples"
        if smooth and x.shape[1:] == (2,) and self.classes:
            self.kind = "plane"
        elif smooth and x[0].size == y[0].size == math.prod(shape) == 1:
            self.kind = "curve"
        count = 256 if self.kind == "samples" else 400
        count = 32 if self.scalar or x[0].size > 1024 else count
        self.x, self.y = (_spread(part, count) for part in data)
        pixels = self.x.mean(1) if x.ndim == 4 else self.x
        side = math.isqrt(pixels[0].size)
        square = 5 <= side <= 64 and side * side == pixels[0].size and x.dtype.kind == "f"
        self.images = (pixels - pixels.min()) / (np.ptp(pixels) or 1) if square else None
        self.side = 24 if self.scalar else 80
        self.across = np.linspace(self.x.min(), self.x.max(), 100, dtype=np.float32)

    def fixed(self) -> dict[str, Any]:
        """What is the same at every moment."""
        fixed: dict[str, Any] = {
            "kind": self.kind,
            "colors": plane.CLASS_COLORS,
            "scored": self.score_name,
        }
        targets = (
            plane.labels_of(self.y).tolist()
            if self.classes and self.kind != "curve"
            else _numbers(self.y.reshape(len(self.y), -1)[:, 0])
        )
        fixed |= {"targets": targets, "classes": self.classes}
        if self.kind == "plane":
            return fixed | {"points": _numbers(self.x), "bounds": plane.bounds(self.x)}
        if self.kind == "curve":
            return fixed | {"points": _numbers(self.x.ravel()), "across": _numbers(self.across)}
        return fixed | ({} if self.images is None else {"images": list(map(_bytes, self.images))})

    def now(self) -> dict[str, Any]:
        model, loss_fn = self.model, self.loss_fn
        run = inspect(model, loss_fn, self.x, self.y)
        score = evaluate(
            model, loss_fn, *(_spread(part, 200 if self.scalar else 10_000) for part in self.scored)
        )
        outputs = as_array(run.output).reshape(len(self.x), -1)
        grads = (
            np.vectorize(lambda node: run.trace.grads.get(node, 0), [float])(run.output)
            if self.scalar
            else run.trace.grads[run.output]
        )
        layers = run.dense_layers()
        errors = np.linalg.norm(
            np.reshape(layers[-1].delta if layers else grads, (len(self.x), -1)).astype(float),
            axis=1,
        )
        sample = int(np.argmax(errors))
        moment = {
            "sample": sample,
            "loss": _numbers(score.loss) if math.isfinite(score.loss) else None,
            "accuracy": score.accuracy,
            "deltas": {
                name: _numbers(size) for name, size in list(Units(run).deltas().items())[:40]
            },
            "errors": _numbers(errors),
            "picture": draw(model, loss_fn, self.x, self.y, sample=sample).svg(),
        }
        if self.kind == "curve":
            line = predict(model, self.across.reshape(-1, *self.x.shape[1:]))
            return moment | {"line": _numbers(line.ravel())}
        if self.images is not None and layers and layers[0].x[0].size == self.images[0].size:
            moment["patterns"] = _neurons(run, layers[0], layers[0].w[:_PATTERNS])
        if not self.classes:
            return moment | {"said": _numbers(outputs[:, 0])}
        if self.kind == "samples":
            return moment | {
                "said": plane.probabilities(outputs, self.threshold).argmax(1).tolist()
            }
        chances = plane.probabilities(predict(model, plane.grid(self.x, self.side)), self.threshold)
        sure = (chances.max(1) * chances.shape[1] - 1) / (chances.shape[1] - 1)
        moment |= {"winner": _bytes(chances.argmax(1) % 10 / 255), "sure": _bytes(sure)}
        return moment | ({"network": self._network(run, layers)} if 0 < len(layers) <= 7 else {})

    def _network(self, run: Pass, layers: list[DenseLayer]) -> list[dict[str, Any]]:
        """For each neuron: its output across the plane, its δ at each point, and its weights."""
        cells = plane.grid(self.x, 12 if self.scalar else _TILE_SIDE)
        targets = self.y[np.zeros(len(cells), int)]
        across = inspect(self.model, self.loss_fn, cells, targets).dense_layers()
        network = []
        for layer, tiles in zip(layers, across, strict=True):
            a = tiles.a.T[:_TILES]
            neurons = _neurons(run, layer, 2 * a - 1 if layer.activation == "sigmoid" else a)
            network.append(neurons | {"weights": _numbers(layer.w[:_TILES, :_TILES])})
        return network


def _neurons(run: Pass, layer: DenseLayer, tiles: Any) -> dict[str, Any]:
    """The first neurons of a layer, one for each of `tiles`, with their δ on each sample."""
    reached = layer.sums[0] in run.reached  # no delta comes below what learns
    delta = np.where(reached, layer.delta.T[: len(tiles)], 0)
    return {
        "tiles": list(map(_signed, tiles)),
        "deltas": list(map(_signed, delta)),
        "sizes": _numbers(np.linalg.norm(delta.astype(float), axis=1)),
        "activation": layer.activation,
        "reached": reached,
        "more": layer.width - len(tiles),
    }


def _spread(array: Any, count: int) -> Any:
    """At most `count` rows, from all over the array, in case it is sorted by class."""
    return array[np.unique(np.linspace(0, len(array) - 1, count).astype(int))]


def _numbers(array: Any) -> Any:
    return np.vectorize(lambda x: float(f"{x:.4g}"), [float])(
        np.nan_to_num(array, posinf=3e38, neginf=-3e38)
    ).tolist()


def _bytes(shares: Any) -> str:
    """Numbers from 0 to 1, in one byte each."""
    return base64.b64encode(
        np.rint(255 * np.clip(np.nan_to_num(shares), 0, 1)).astype(np.uint8).tobytes()
    ).decode()


def _signed(numbers: Any) -> str:
    return _bytes(0.5 + numbers / (2 * np.abs(numbers).max() or 1))
