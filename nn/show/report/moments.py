"""What the report shows of a model at one moment of its training, as plain data for the page."""

import base64
import math
from typing import Any

import numpy as np

from nn.data.samples import Samples
from nn.inspection import inspect
from nn.module import Module
from nn.running import LossFunction, as_array, evaluate, is_scalar, marker, predict, threshold
from nn.show import plane
from nn.show.dense_stack import Dense, dense_stack
from nn.show.drawing import draw
from nn.show.units import Units

_TILES, _TILE_SIDE = 16, 20


class Moments:
    def __init__(
        self, model: Module, loss_fn: LossFunction, data: Samples, held_out: Samples | None
    ) -> None:
        self.model, self.loss_fn, self.scalar = model, loss_fn, is_scalar(model)
        x, y = data
        self.scored = held_out or data
        self.score_name = "validation" if held_out else "training"
        self.classes = marker(loss_fn, predict(model, x[:1]).shape, y) is not None and y.ndim <= 2
        self.kind = "samples"
        if x.shape[1:] == (2,) and self.classes:
            self.kind = "plane"
        elif x[0].size == y[0].size == 1 and x.dtype.kind == "f":
            self.kind = "curve"
        count = 32 if self.scalar or self.kind == "samples" else 400
        self.x, self.y = (
            _spread(part, count) for part in (self.scored if self.kind == "samples" else data)
        )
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
            if self.classes
            else _numbers(self.y.reshape(len(self.y), -1)[:, 0])
        )
        fixed |= {"targets": targets, "classes": self.classes}
        if self.kind == "plane":
            return fixed | {"points": _numbers(self.x), "bounds": plane.bounds(self.x)}
        if self.kind == "curve":
            return fixed | {"points": _numbers(self.x.ravel()), "across": _numbers(self.across)}
        pixels = self.x.mean(1) if self.x.ndim == 4 else self.x
        side = math.isqrt(pixels[0].size)
        if 5 <= side <= 64 and side * side == pixels[0].size and pixels.dtype.kind == "f":
            fixed["images"] = [
                _bytes((each - pixels.min()) / (np.ptp(pixels) or 1)) for each in pixels
            ]
        return fixed

    def now(self) -> dict[str, Any]:
        model, loss_fn = self.model, self.loss_fn
        run = inspect(model, loss_fn, self.x, self.y)
        score = evaluate(
            model, loss_fn, *(part[: 200 if self.scalar else 10_000] for part in self.scored)
        )
        outputs = as_array(run.output).reshape(len(self.x), -1)
        grads = (
            np.vectorize(lambda node: run.trace.grads.get(node, 0), [float])(run.output)
            if self.scalar
            else run.trace.grads[run.output]
        )
        layers = dense_stack(run)
        errors = np.linalg.norm(
            np.reshape(layers[-1].delta if layers else grads, (len(self.x), -1)), axis=1
        )
        moment = {
            "loss": _numbers(score.loss),
            "accuracy": score.accuracy,
            "deltas": {
                name: _numbers(size) for name, size in list(Units(run).deltas().items())[:40]
            },
            "errors": _numbers(errors),
            "picture": draw(model, loss_fn, self.x, self.y, sample=int(np.argmax(errors))).svg(),
        }
        if self.kind == "curve":
            line = predict(model, self.across.reshape(-1, *self.x.shape[1:]))
            return moment | {"line": _numbers(line.ravel())}
        if not self.classes:
            return moment | {"said": _numbers(outputs[:, 0])}
        if self.kind == "samples":
            return moment | {
                "said": plane.probabilities(outputs, threshold(loss_fn)).argmax(1).tolist()
            }
        chances = plane.probabilities(
            predict(model, plane.grid(self.x, self.side)), threshold(loss_fn)
        )
        sure = (chances.max(1) * chances.shape[1] - 1) / (chances.shape[1] - 1)
        moment |= {"winner": _bytes(chances.argmax(1) % 10 / 255), "sure": _bytes(sure)}
        return moment | ({"network": self._network(layers)} if 0 < len(layers) <= 7 else {})

    def _network(self, layers: list[Dense]) -> list[dict[str, Any]]:
        """For each neuron: its output across the plane, its δ at each point, and its weights."""
        cells = plane.grid(self.x, 12 if self.scalar else _TILE_SIDE)
        across = dense_stack(
            inspect(self.model, self.loss_fn, cells, self.y[np.zeros(len(cells), int)])
        )
        network = []
        for layer, tiles in zip(layers, across, strict=True):
            a, delta = tiles.a.T[:_TILES], layer.delta.T[:_TILES]
            a = 2 * a - 1 if layer.activation == "sigmoid" else a
            peaks = np.abs(delta).max(1)
            described = {
                "tiles": [_bytes(0.5 + each / (2 * np.abs(each).max() or 1)) for each in a],
                "deltas": [
                    _bytes(0.5 + each / (2 * peak or 1))
                    for each, peak in zip(delta, peaks, strict=True)
                ],
                "sizes": _numbers(np.linalg.norm(delta, axis=1)),
                "weights": _numbers(layer.weights[:_TILES, :_TILES]),
                "more": len(layer.weights) - len(a),
            }
            network.append(described)
        return network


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
