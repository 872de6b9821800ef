"""From one sample's gradients to those of its batch, and to the step that each weight takes."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from autograd.inspection import notation
from autograd.inspection.arithmetic import Number, Sheet, change
from autograd.inspection.layers import DenseLayer
from autograd.inspection.notation import Math, fill, multiplied
from autograd.ops import Array
from nn.inspection import Pass
from nn.show.cards.facts import Fact, FactSheet, labelled
from nn.show.cards.layers import SampleLayer
from nn.show.cards.neuron import Weight
from nn.show.cards.sample import Place, pass_of
from nn.show.cards.working import NetworkWorking

_MOST_TERMS = 4


class Update(NamedTuple):
    """0.900 − 0.1 × 0.107 = 0.889"""

    before: str
    step: str
    after: str


class Batch:
    """The batch's loss and gradients. An exercise gives them, as it has no other sample's numbers."""

    def __init__(self, working: NetworkWorking, layers: list[DenseLayer]) -> None:
        self.working, self.sample = working, working.sample
        self.run, self.size = self.sample.batch, len(self.sample.batch.x)
        self.layers = [SampleLayer(self.run, layer, self.sample.sample) for layer in layers]
        others = [i for i in range(self.size) if i != self.sample.sample]
        self._groups = [[self.sample.sample], others]
        if self.size <= _MOST_TERMS:
            self._groups = [[i] for i in range(self.size)]
        self._passes = [self._pass_of(group) for group in self._groups]
        self.kind = self._kind()
        """"mean" or "sum" if it is that of the samples' own losses, and else empty."""

    def _pass_of(self, group: list[int]) -> Pass | None:
        return self.sample.run if group == [self.sample.sample] else pass_of(self.run, group)

    def _kind(self) -> str:
        passes = [run for run in self._passes if run is not None]
        if not self.sample.has_own_loss or len(passes) < len(self._groups):
            return ""
        losses, counts = [run.loss for run in passes], [len(group) for group in self._groups]
        for kind, loss, share in [
            ("mean", np.dot(losses, counts) / self.size, 1 / self.size),
            ("sum", sum(losses), 1),
        ]:
            own, in_batch = self.sample.layers[-1].arriving, self.layers[-1].arriving
            if np.allclose([loss, *(share * own)], [self.run.loss, *in_batch], rtol=1e-4, atol=0):
                return kind
        return ""

    def gradient(self, place: Place) -> float:
        """What `backward()` leaves in a weight's `.grad`."""
        return float(self.layers[place.k].grad[place.j, place.i])

    def loss_line(self) -> Fact:
        """L = (0.3 + 0.182 + 0.4 + 0.1)/4 = 0.246"""
        return self._combined("L", self.working.loss.total.result, lambda run: run.loss)

    def gradient_line(self, weight: Weight) -> Fact:
        """∇ = (−0.1 + 0 + 0.3 + 0.2)/4 = 0.1"""
        assert weight.grad is not None
        k, j, i = weight.place

        def read(run: Pass) -> float:
            if run is self.run:
                return self.gradient(weight.place)
            return float(SampleLayer(run, run.dense_layers()[k], 0).grad[j, i])

        if self.kind:
            return self._combined("∇", weight.grad.result, read)
        return self._shared_out(weight.grad.result, weight.place)

    def _combined(self, name: str, own: Number, read: Callable[[Pass], float]) -> Fact:
        sheet = FactSheet(self.working.format.digits, self.working.format.blanks)
        result, mean = sheet.number(read(self.run)), self.kind == "mean"
        if not self.kind:
            return Fact(name, result)
        parts = []
        for group, run in zip(self._groups, self._passes, strict=True):
            assert run is not None
            parts.append(sheet.number(read(run) * (len(group) if mean else 1)))
            if run is self.sample.run:
                parts[-1].digits, parts[-1].blank = own.digits, own.blank
        left_out = self.size - 1 if self.size > _MOST_TERMS else 0
        if not mean:
            return sheet.summed(name, parts, result, left_out)
        return sheet.averaged(name, parts, self.size, result, left_out)

    def _shared_out(self, own: Number, place: Place) -> Fact:
        """For a loss in which samples count unequally: this sample's share, and the rest."""
        sheet = FactSheet(self.working.format.digits, self.working.format.blanks)
        result = sheet.number(self.gradient(place))
        alone, in_batch = self.sample.layers[-1].arriving, self.layers[-1].arriving
        share = np.dot(alone, in_batch) / np.dot(alone, alone)
        if not np.allclose(share * alone, in_batch, rtol=1e-4, atol=0):
            return Fact("∇", result)
        mine, rest = sheet.answer(own.value), sheet.number(result.value - share * own.value)

        def write(parts: list[Math]) -> Math:
            counted = multiplied([fill("share {}", parts[0]), parts[1]])
            return notation.added([counted, labelled(parts[2], f"{self.size - 1:,} more")])

        operands = [sheet.number(share), mine, rest]
        return sheet.fact("∇", write, operands, lambda c, x, rest: c * x + rest, result)

    def update(self, weight: Weight, lr: float) -> Update:
        """Before and after have the same digits, enough to show the step."""
        old, grad = float(weight.value.value), self.gradient(weight.place)
        sheet = Sheet(self.working.format.digits, self.working.format.blanks)
        rate = sheet.number(lr)
        slope = sheet.number(grad) if self.size > 1 else sheet.answer(grad)
        new = sheet.answer(old - lr * grad)
        before, after = change(old, float(new.value), sheet.digits)
        if sheet.blanks:
            before, after = weight.value.math, new.math
        else:
            new.digits = max(len(_as_printed(after).as_tuple().digits), sheet.digits)
            typed = float(_as_printed(before))

            def redo(lr: Array, grad: Array) -> Array:
                return np.asarray(typed - lr * grad)

            sheet.equation("", [rate, slope], redo, new)
        return Update(before.text, multiplied([rate.math, slope.math]).text, after.text)


def _as_printed(number: Math) -> Decimal:
    return Decimal(number.text.replace("−", "-"))
