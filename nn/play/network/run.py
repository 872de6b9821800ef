"""A model that is trained by a recipe. The same recipe always gives the same weights."""

import itertools
import time

import numpy as np

import nn
from autograd.ops import Array
from nn.play.network import samples
from nn.play.network.recipe import (
    ACTIVATIONS,
    CROSS_ENTROPY,
    DISTANCES,
    OPTIMIZERS,
    STARTS,
    Changes,
    Settings,
    Weight,
)
from nn.randomness import own_generator
from nn.training.scoring import Scorer

DIVERGED = 1e9
"""A run ends at this loss, a little before its numbers overflow and say nothing more."""
_CURVE_GAP = 1.02


class Run:
    """`program.py` writes out the same steps, in the same order."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self._generator = settings, np.random.default_rng(settings.seed)
        with own_generator(self._generator):
            self.data = data = samples.load(settings)
            self.losses = [CROSS_ENTROPY, *DISTANCES] if data.classes else [*DISTANCES]
            self.loss = settings.loss if settings.loss in self.losses else self.losses[0]
            self.is_one_hot = data.has_labels and self.loss != CROSS_ENTROPY
            self.model = self._model()
            self.layers = [each for each in self.model if isinstance(each, nn.Linear)]
            for layer in self.layers:
                STARTS[settings.start](layer.weight)
                assert layer.bias is not None
                nn.init.zeros_(layer.bias)
        self.x, self.y = data.x, self.targets(data.y)
        self.loss_fn = self._loss_fn()
        self.optimizer = OPTIMIZERS[settings.optimizer](self.model.parameters(), lr=settings.rate)
        self.batch_size = min(settings.batch or len(self.x), len(self.x))
        epochs = itertools.repeat(nn.data.batches(self.x, self.y, self.batch_size))
        self._batches = itertools.chain.from_iterable(epochs)
        self.scorer = Scorer(self.model, self.loss_fn, self.x, self.y)
        self.step, self.has_diverged = 0, False
        self.changes: Changes = {}
        """Those that have been made."""
        self.curve: list[tuple[int, float]] = []
        """The loss on all the samples, at steps that lie further and further apart."""

    def targets(self, y: Array) -> Array:
        """As the loss takes them."""
        return nn.data.one_hot(y, len(self.data.classes)) if self.is_one_hot else y

    def _model(self) -> nn.Sequential:
        sizes = [self.data.x.shape[1], *self.settings.hidden]
        modules: list[nn.Module] = []
        for inputs, outputs in itertools.pairwise(sizes):
            modules.append(nn.Linear(inputs, outputs))
            if activation := ACTIVATIONS[self.settings.activation]:
                modules.append(activation())
        modules.append(nn.Linear(sizes[-1], len(self.data.classes) if self.data.has_labels else 1))
        if self.is_one_hot or (self.data.classes and not self.data.has_labels):
            modules.append(nn.Sigmoid())
        return nn.Sequential(*modules)

    def _loss_fn(self) -> nn.Module:
        if self.loss != CROSS_ENTROPY:
            return DISTANCES[self.loss]()
        return nn.CrossEntropyLoss() if self.data.has_labels else nn.BCELoss()

    def leads_to(self, settings: Settings, changes: Changes, step: int) -> bool:
        """Whether it can go on from here. A change at this very step may still be made anew."""

        def so_far(each: Changes) -> Changes:
            return {at: made for at, made in each.items() if at < self.step}

        if self.has_diverged:  # it has drawn a batch that it did not learn from
            return settings == self.settings and self.step <= step and changes == self.changes
        return (
            settings == self.settings
            and self.step <= step
            and so_far(changes) == so_far(self.changes)
            and self.changes.get(self.step, {}).keys() <= changes.get(self.step, {}).keys()
        )

    def go_to(self, step: int, changes: Changes, seconds: float) -> None:
        """Train up to that step, or for about that long, whichever is less."""
        deadline = time.monotonic() + seconds
        with own_generator(self._generator):
            self._make(changes)
            while self.step < step and not self.has_diverged:
                self._take_a_step()
                self._make(changes)
                if time.monotonic() > deadline:
                    break

    def _take_a_step(self) -> None:
        if not self.curve or self.step >= _CURVE_GAP * self.curve[-1][0]:
            self.curve.append((self.step, self.scorer.evaluate().loss))
        x, y = next(self._batches)
        self.optimizer.zero_grad()
        loss = self.loss_fn(self.model(x), y)
        if not loss.item() < DIVERGED:
            self.has_diverged = True
            return
        loss.backward()
        self.optimizer.step()
        self.step += 1

    def _make(self, changes: Changes) -> None:
        for what, value in changes.get(self.step, {}).items():
            if isinstance(what, Weight):
                parameter, index = self.find(what)
                parameter.data[index] = value
            else:
                self.optimizer.lr = value
            self.changes.setdefault(self.step, {})[what] = value

    def find(self, weight: Weight) -> tuple[nn.Parameter, tuple[int, ...]]:
        """The parameter that holds a weight, and where."""
        if weight.layer < len(self.layers):
            layer = self.layers[weight.layer]
            if weight.neuron < layer.out_features and weight.input < layer.in_features:
                return layer.weight, (weight.neuron, weight.input)
            if weight.neuron < layer.out_features and layer.bias is not None:
                return layer.bias, (weight.neuron,)
        raise ValueError("A weight was changed that this network does not have. Press Reset.")
