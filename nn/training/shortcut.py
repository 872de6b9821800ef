"""Taking a stretch of batches in one native call. Python between the steps costs more than they do."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress

import numpy as np

import autograd as ag
from autograd import Tensor
from autograd.ops import Array
from nn.randomness import generator
from nn.training.blas import one_blas_thread
from nn.training.compiling import Compiled
from nn.training.going_back import Moment
from nn.training.scoring import Scorer

_FEWEST_STEPS = 8


class Shortcut:
    def __init__(self, step: Compiled, scores: Scorer) -> None:
        self.step, self.safety, self.scores = step, step.net, scores
        self._repeated: ag.Repeated | None = None
        self._rates = [(group, "lr") for group in step.net.optimizer.param_groups]
        self._is_possible = True
        self.borrowed = ExitStack()
        """What it holds until the run ends."""

    def batches_left(self, stretches: Iterable[Array]) -> Iterator[Array]:
        """Take the steps that can be taken at once, and give the rows of each other batch."""
        for stretch in stretches:
            if self._is_possible and len(stretch) >= _FEWEST_STEPS and self.step.wants_numba():
                while len(stretch) and (taken := self._take(stretch)):
                    stretch = stretch[taken:]
            yield from stretch

    def _take(self, stretch: Array) -> int:
        """How many of its first batches were taken. None are if that would meet a NaN or an error."""
        start, random = self.safety.latest, generator().bit_generator.state
        repeated = self._repeated = self._repeated or ag.Repeated(self.step.step, self._rates)
        batches, result = stretch[: repeated.most_steps], None
        self.safety.optimizer.zero_grad()  # so that every call starts from the same state
        # Step by step, the same error comes again, at the batch that causes it.
        with suppress(ValueError, IndexError):
            result = repeated(batches, *self.safety.data)
            if result is None and self._record(repeated, stretch, random):
                batches = stretch[: repeated.most_steps]
                result = repeated(batches, *self.safety.data)
        match result:
            case (Tensor() as losses, Tensor() as outputs) if np.isfinite(losses.raw_data).all():
                before_the_last = functools.partial(
                    self._redone, repeated, start, random, batches[:-1]
                )
                self.safety.optimizer.steps_fitted += len(batches)
                self.safety.after_steps(before_the_last, batches[-1])
                self.scores.add_many(batches, losses.raw_data.ravel(), outputs.raw_data)
                return len(batches)
        start.restore()
        generator().bit_generator.state = random
        return 0

    def _record(self, repeated: ag.Repeated, stretch: Array, random: Mapping[str, object]) -> bool:
        self._is_possible = False
        learning = {p for p in self.safety.model.parameters() if p.requires_grad}
        # The gradients that the optimizer does not clear would have to add up from step to step.
        if self.step.may_compile() and learning <= set(self.safety.optimizer.parameters()):
            self.borrowed.enter_context(one_blas_thread())
            self._is_possible = repeated.record(stretch, *self.safety.data)
        if not (self._is_possible and repeated.can_use_two_threads):
            self.borrowed.close()
        generator().bit_generator.state = random
        self.step.is_spared = self._is_possible
        return self._is_possible

    def _redone(
        self, repeated: ag.Repeated, start: Moment, random: Mapping[str, object], batches: Array
    ) -> Moment:
        """The weights between two steps of a native call are gone, but can be had again."""
        start.restore()
        generator().bit_generator.state = random
        self.safety.optimizer.zero_grad()
        if len(batches):
            repeated(batches, *self.safety.data)
        return self.safety.keeper.now()
