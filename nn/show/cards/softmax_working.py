"""The lines of a softmax, which takes all the neurons of a layer at once."""

import numpy as np

from autograd import ops
from autograd.inspection.formula import Term
from autograd.inspection.notation import Math, fill, multiplied
from autograd.ops import Array
from nn.show.cards.facts import Fact, FactSheet, added_with_rest, derivative_by, rest_of, terms
from nn.show.cards.losses import softmax
from nn.show.cards.neuron import Neuron
from nn.show.cards.sample import SamplePass

_LARGEST_SCORE = 50  # a calculator cannot take the exp of much more


class SoftmaxWorking:
    """Gives each of the `neurons` of layer k its p."""

    def __init__(
        self, sample: SamplePass, k: int, sheet: FactSheet, neurons: dict[int, Neuron]
    ) -> None:
        self.layer, self.sheet, self.neurons = sample.layers[k], sheet, neurons
        self.left_out = self.layer.width - len(neurons)
        in_logs = self.layer.softmax is not None and self.layer.softmax.op is ops.log_softmax
        self.gives_logs = in_logs and not sample.squashed_by_loss(k)
        top = float(np.round(self.layer.a.max()))
        self._shift = top if abs(top) > _LARGEST_SCORE else 0.0
        self.letter = next(iter(neurons.values())).a.name
        self.total = self._total()
        """Σ exp(z)"""
        self.share: Fact | None = None
        """What it takes from each delta that goes back through it."""
        for j, neuron in neurons.items():
            operands = {self.letter: neuron.a.result, self.total.name: self.total.result}
            p = sheet.number(softmax(self.layer.a)[j])
            neuron.p = sheet.computed("p", lambda z, total: self._power(z) / total, operands, p)
            if self.gives_logs:
                log_p = sheet.number(self.layer.output[j])
                neuron.log_p = sheet.computed("log(p)", ops.log, {"p": p}, log_p)

    def _power[Amount: (Term, Array)](self, score: Amount) -> Amount:
        """p stays the same if every score is shifted alike."""
        if self._shift:
            score = score - self._shift if self._shift > 0 else score + abs(self._shift)
        power: Amount = ops.exp(score)
        return power

    def _total(self) -> Fact:
        powers = self._power(self.layer.a)
        scores = [neuron.a.result for neuron in self.neurons.values()]
        rest = [self.sheet.number(rest_of(powers, self.neurons))] if self.left_out else []
        n = len(scores)

        def write(parts: list[Math]) -> Math:
            written = [self._power(score).math for score in terms(parts[:n], scores)]
            return added_with_rest([*written, *parts[n:]], self.left_out)

        def redo(*xs: Array) -> Array:
            return np.asarray(self._power(np.array(xs[:n])).sum() + sum(xs[n:]))

        name = f"Σ {self._power(Term(fill(self.letter), 0.0)).math.text}"
        return self.sheet.fact(name, write, scores + rest, redo, self.sheet.number(powers.sum()))

    def go_back(self) -> None:
        """Take what has arrived at the neurons back to their scores."""
        layer, sheet = self.layer, self.sheet
        arriving = "∂L/∂log(p)" if self.gives_logs else "∂L/∂p"
        shares = layer.arriving if self.gives_logs else layer.arriving * layer.output
        parts = []
        for j, neuron in self.neurons.items():
            if self.gives_logs:
                parts.append(neuron.arriving)
            else:
                parts.append(sheet.answer(shares[j]))
                sheet.fact("", multiplied, [neuron.output, neuron.arriving], np.multiply, parts[-1])
        if self.left_out:
            parts.append(sheet.number(rest_of(shares, self.neurons)))
        rule = f"Σ {arriving}" if self.gives_logs else f"Σ p·{arriving}"
        share = sheet.summed("S", parts, sheet.answer(shares.sum()), self.left_out)
        self.share = share._replace(rule=rule)

        back = _back_through_log_softmax if self.gives_logs else _back_through_softmax
        for j, neuron in self.neurons.items():
            assert neuron.p is not None
            operands = {"p": neuron.p.result, arriving: neuron.arriving, "S": share.result}
            result = sheet.answer(layer.at_a[j])
            neuron.through_softmax = sheet.computed(
                derivative_by(self.letter), back, operands, result
            )


def _back_through_softmax(p: Term, arriving: Term, share: Term) -> Term:
    return p * (arriving - share)


def _back_through_log_softmax(p: Term, arriving: Term, share: Term) -> Term:
    return arriving - p * share
