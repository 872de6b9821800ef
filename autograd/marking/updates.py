"""The question that ends a step of training: what does this weight become?"""

from collections.abc import Collection, Iterator

import numpy as np

from autograd.inspection import notation
from autograd.inspection.arithmetic import Sheet
from autograd.inspection.notation import ATOM, Math, fill
from autograd.marking.deltas import DeltaQuestion
from autograd.marking.question import Question, Slip, Written
from autograd.marking.rounding import forms_for, pencils
from autograd.ops import Array


class UpdateQuestion(Question):
    """w − rate × δ(w), which is answered under the name "new w"."""

    def __init__(self, gradient: DeltaQuestion, rate: float) -> None:
        self.gradient, self.rate = gradient, rate
        self.old = np.asarray(gradient.paper.record.value(gradient.node), float)
        self.name, self._weight = f"new {gradient.name}", notation.name(gradient.name).within(ATOM)
        self.label = fill("{}{}", notation.words("new "), self._weight)
        self.right = np.asarray(self.old - rate * gradient.right)

    def _their_gradient(self, written: Written) -> Array:
        if self.gradient.name in written:
            return written[self.gradient.name]
        return self.gradient.following_from(written)

    def following_from(self, written: Written) -> Array:
        return np.asarray(self.old - self.rate * self._their_gradient(written))

    def slips(self, written: Written) -> Iterator[Slip]:
        grad = self._their_gradient(written)
        words = "you step along the gradient, which makes the loss larger"
        # Whoever has the rule wrong has it wrong for every weight, so the key is the same for all.
        yield Slip("sign", words, self.old + self.rate * grad, "update: sign")
        yield Slip("rate", "the learning rate is left out", self.old - grad, "update: rate")
        words = "you give the step, and not the new weight"
        yield Slip("step only", words, -self.rate * grad, "update: step only")

    def with_rounding(self, digits: int, given: Collection[str]) -> Array:
        grads = self.gradient.with_rounding(digits, given)
        grads = (
            self.gradient.right[None] if self.gradient.name in given else np.unique(grads, axis=0)
        )
        forms = forms_for(self.right, digits)
        each = [pencil for form in forms for pencil in pencils(form)[:3]]
        steps = [self.rate * grads, *(pencil(self.rate * pencil(grads)) for pencil in each)]
        return np.asarray(self.old - np.concatenate(steps))

    def solution(self) -> Math:
        sheet = Sheet()
        operands = [sheet.number(x) for x in (self.old, self.rate, self.gradient.right)]
        line = sheet.equation("{} − {} × {}", operands, lambda w, rate, g: w - rate * g, self.right)
        rule = fill("{} − {} × {}", self._weight, notation.words("rate"), self.gradient.label)
        return fill("{} = {} = {}", self.label, rule, line.math)

    def hint(self) -> str:
        return "Move the weight against its gradient, by the learning rate times that gradient."
