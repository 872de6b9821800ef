"""What the report shows of a model at one moment of its training, as plain data for the page."""

import math
from dataclasses import replace

import numpy as np

from autograd.inspection.layers import DenseLayer
from autograd.ops import Array
from autograd.show import player_data
from nn.data.samples import Samples
from nn.data.tables.table import Table
from nn.inspection import Pass, flat, inspect
from nn.module import Module
from nn.running import LossFunction, as_array, is_scalar
from nn.show import plane
from nn.show.drawing import draw
from nn.show.report.answers import Answers, Canvas, Mistakes, as_images
from nn.show.report.packing import Json, as_signed_bytes, rounded
from nn.show.units import units_of
from nn.training.history import Score
from nn.training.scoring import Scorer

_MOST_LAYERS, _TILES, _TILE_SIDE, _PATTERNS = 7, 16, 20, 30


class Moments:
    """Scores come from the whole data, or much of it. Every δ comes from one batch, `x` and `y`."""

    def __init__(
        self,
        model: Module,
        loss_fn: LossFunction,
        data: Samples,
        held_out: Samples | None,
        table: Table | None,
    ) -> None:
        self.model, self.loss_fn, self.scalar = model, loss_fn, is_scalar(model)
        x, y = data
        answers = Answers(model, loss_fn, data)
        count = 256 if answers.kind == "samples" else 400
        if self.scalar or x[0].size > 1024:
            count = 32
        batch = _some_rows(len(x), count)
        self.x, self.y = x[batch], y[batch]
        self.rows = table.training_rows[batch] if table else batch
        self.images = [] if table else as_images(self.x)
        self.canvas = Canvas(answers, self.x, self.y)
        self.size = len(x)
        self.losses: list[float] = []
        """The training loss at each moment so far."""
        rows = _some_rows(len(x), 200 if self.scalar else 10_000)
        self.scorers = {"training": Scorer(model, loss_fn, x[rows], y[rows])}
        if held_out:  # all of it, as `fit` does
            self.scorers["validation"] = Scorer(model, loss_fn, *held_out)
            rows = np.arange(len(held_out[0]))
        x, y = held_out or data
        samples = x[rows], y[rows]
        if table:
            rows = table.test_rows if held_out else table.training_rows[rows]
        self.mistakes = Mistakes(answers, samples, rows)

    def fixed(self) -> Json:
        """What is the same at every moment. It comes after the moments, whose mistakes it shows."""
        return self.canvas.fixed() | {
            "size": self.size,
            "scored": len(self.scorers["training"].x),
            "rows": self.rows.tolist(),
            "images": self.images,
            "mistakeImages": self.mistakes.images() if self.images else {},
        }

    def now(self) -> Json:
        """The model as it is."""
        model, loss_fn = self.model, self.loss_fn
        scores = {name: scorer.evaluate() for name, scorer in self.scorers.items()}
        self.losses.append(scores["training"].loss)
        run = inspect(model, loss_fn, self.x, self.y)
        layers = run.dense_layers()
        at_the_output = layers[-1].delta if layers else _output_grads(run)
        errors = np.linalg.norm(self._own(at_the_output).reshape(len(self.x), -1), axis=1)
        sample = int(np.argmax(errors))
        # Forty sets of questions to guess would take the room of a third of the moments.
        scene = replace(draw(model, loss_fn, self.x, self.y, sample=sample).scene, guesses=dict)
        moment: Json = {
            "scores": {name: _plain(score) for name, score in scores.items()},
            "mistakes": self.mistakes.now(),
            **self.canvas.now(24 if self.scalar else 80),
            "sample": sample,
            "errors": rounded(errors),
            "deltas": [(name, rounded(size)) for name, size in units_of(run).deltas().items()],
            "picture": player_data(scene),
        }
        if self.canvas.kind == "plane" and 0 < len(layers) <= _MOST_LAYERS:
            moment["layers"] = self._network(run, layers)
        elif self.images and layers and layers[0].x[0].size == _pixels(self.x):
            moment["layers"] = [self._neurons(run, layers[0], layers[0].w[:_PATTERNS])]
        return moment

    def _own(self, delta: Array) -> Array:
        """Each sample's δ for its own loss, as the neuron cards have it: a mean's 1/n is undone."""
        factor = 1 if self.scorers["training"].is_summed else len(self.x)
        return np.asarray(factor * delta, float)

    def _network(self, run: Pass, layers: list[DenseLayer]) -> list[Json]:
        """Each neuron's tile is its output across the plane."""
        cells = plane.grid(self.x, 12 if self.scalar else _TILE_SIDE)
        targets = self.y[np.zeros(len(cells), int)]
        across = inspect(self.model, self.loss_fn, cells, targets).dense_layers()
        network = []
        for layer, tiles in zip(layers, across, strict=True):
            a = tiles.a.T[:_TILES]
            neurons = self._neurons(run, layer, 2 * a - 1 if layer.activation == "sigmoid" else a)
            network.append(neurons | {"weights": rounded(layer.w[:_TILES, :_TILES])})
        return network

    def _neurons(self, run: Pass, layer: DenseLayer, tiles: Array) -> Json:
        """The first neurons of a layer, one for each of `tiles`, with their δ on each sample."""
        reached = layer.sums[0] in run.reached  # no delta comes below what learns
        delta = np.where(reached, layer.delta.T[: len(tiles)], 0)
        return {
            "tiles": list(map(as_signed_bytes, tiles)),
            "deltas": list(map(as_signed_bytes, delta)),
            "peaks": rounded(np.abs(self._own(delta)).max(1)),
            "sizes": rounded(np.linalg.norm(delta.astype(float), axis=1)),
            "activation": layer.activation,
            "reached": reached,
            "more": layer.width - len(tiles),
        }


def _plain(score: Score) -> Json:
    loss, accuracy = score
    return {"loss": rounded(loss) if math.isfinite(loss) else None, "accuracy": accuracy}


def _output_grads(run: Pass) -> Array:
    outputs = flat(run.output) if is_scalar(run.model) else flat(run.output)[:1]
    return np.array(
        [
            run.trace.grads[x] if run.trace.follows(x) else np.zeros_like(as_array(x))
            for x in outputs
        ]
    )


def _pixels(x: Array) -> int:
    return math.prod(x.shape[2:] if x.ndim == 4 else x.shape[1:])


def _some_rows(size: int, count: int) -> Array:
    """At most `count` rows, by lot: the data may be sorted by class, or take the classes in turn."""
    return np.sort(np.random.default_rng(0).permutation(size)[:count])
