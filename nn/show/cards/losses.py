"""The loss of one sample, as the formula that a textbook gives for it.

A formula is only used if it gives the loss and the deltas of the pass. For any other loss the
cards give both as numbers, with no working.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from autograd import hooks, ops
from autograd.inspection.formula import Term
from autograd.ops import Array
from nn import loss_functions, losses
from nn.running import LossFunction
from nn.show.cards.layers import SampleLayer

Formula = Callable[..., Term | Array]
"""It computes if it is given numbers, and writes itself down if it is given terms."""


class Rule(NamedTuple):
    """One output's term of the loss, and its derivative, from that output and its target."""

    term: Formula
    derivative: Formula
    squash: str = ""
    """"softmax" or "σ", if the term takes the probability p that this makes of the output."""


SQUARED = Rule(lambda a, y: (a - y) ** 2, lambda a, y: 2 * (a - y))
HALF_SQUARED = Rule(lambda a, y: (a - y) ** 2 / 2, lambda a, y: a - y)
ABSOLUTE = Rule(lambda a, y: ops.absolute(a - y), lambda a, y: ops.sign(a - y))
HINGE = Rule(lambda a, y: ops.maximum(0, 1 - y * a), lambda a, y: -y * (y * a < 1))
BINARY = Rule(
    lambda a, y: -y * ops.log(a) - (1 - y) * ops.log(1 - a), lambda a, y: (a - y) / (a * (1 - a))
)
LOGISTIC = Rule(BINARY.term, lambda p, y: p - y, "σ")
SOFTMAX = Rule(lambda p, y: -y * ops.log(p), lambda p, y: p - y, "softmax")

_YES = Rule(lambda a, y: -ops.log(a), lambda a, y: -1 / a)
_NO = Rule(lambda a, y: -ops.log(1 - a), lambda a, y: 1 / (1 - a))
# What a rule comes down to at a target of 0 or 1.
_SIMPLER = {
    (BINARY, 1.0): _YES,
    (BINARY, 0.0): _NO,
    (LOGISTIC, 1.0): LOGISTIC._replace(term=_YES.term),
    (LOGISTIC, 0.0): LOGISTIC._replace(term=_NO.term),
    (SOFTMAX, 1.0): SOFTMAX._replace(term=_YES.term),
    (SOFTMAX, 0.0): SOFTMAX._replace(term=lambda p, y: y),
}
_KNOWN = {
    SQUARED: (losses.MSELoss, loss_functions.mse_loss),
    HALF_SQUARED: (losses.QuadraticLoss, loss_functions.quadratic_loss),
    ABSOLUTE: (losses.L1Loss, loss_functions.l1_loss),
    HINGE: (losses.HingeLoss, loss_functions.hinge_loss),
    BINARY: (losses.BCELoss, loss_functions.binary_cross_entropy),
    LOGISTIC: (losses.BCEWithLogitsLoss, loss_functions.binary_cross_entropy_with_logits),
    SOFTMAX: (losses.CrossEntropyLoss, loss_functions.cross_entropy),
}


@dataclass
class LossFormula:
    """L = Σ weight·term(output, target) / count"""

    rule: Rule
    outputs: Array
    """What the rule takes from each neuron."""
    targets: Array
    weights: Array | None
    count: int
    """The number of outputs if the loss is their mean, and else 1."""

    def rule_at(self, j: int) -> Rule:
        """The rule for output j, as simple as its target allows."""
        return _SIMPLER.get((self.rule, float(self.targets[j])), self.rule)

    def terms(self) -> Array:
        """Each output's term, with its weight."""
        return self._weighted(lambda rule: rule.term)

    def deltas(self) -> Array:
        """What the loss passes to each output."""
        return self._weighted(lambda rule: rule.derivative) / self.count

    def _weighted(self, part: Callable[[Rule], Formula]) -> Array:
        pairs = enumerate(zip(self.outputs, self.targets, strict=True))
        numbers = np.array([part(self.rule_at(j))(a, y) for j, (a, y) in pairs], float)
        return numbers if self.weights is None else numbers * self.weights


def find_formula(
    loss_fn: LossFunction, last: SampleLayer, y: Array, loss: float
) -> LossFormula | None:
    """The formula that gives this sample's `loss`, and what arrives at its `last` layer."""
    for candidate in _candidates(loss_fn, last, y, loss):
        deltas = last.at_a if candidate.rule.squash else last.arriving
        found = [candidate.terms().sum() / candidate.count, *candidate.deltas()]
        if np.allclose(found, [loss, *deltas], rtol=1e-4, atol=3e-7):  # float32 is that rough
            return candidate
    return None


def softmax(scores: Array) -> Array:
    """The probabilities."""
    return np.asarray(ops.softmax(scores, axis=(0,)))


def _candidates(
    loss_fn: LossFunction, last: SampleLayer, y: Array, loss: float
) -> Iterator[LossFormula]:
    rules = [rule for rule, (kind, f) in _KNOWN.items() if type(loss_fn) is kind or loss_fn is f]
    if not rules and loss > 1e-3:  # near 0, any formula would fit
        rules = [SQUARED, HALF_SQUARED, BINARY, LOGISTIC, SOFTMAX]
    if isinstance(loss_fn, losses.NLLLoss):
        rules = [SOFTMAX]
    for rule in rules:
        targets = _targets(loss_fn, rule, y, last.width)
        if targets is None or (rule is LOGISTIC and last.softmax):
            continue
        outputs = {"": last.output, "σ": ops.sigmoid(last.a), "softmax": softmax(last.a)}
        counts = [1, last.width]
        if rule is not HALF_SQUARED and getattr(loss_fn, "reduction", "mean") == "mean":
            counts = counts if rule is SOFTMAX else counts[::-1]
        for count in counts:
            yield LossFormula(rule, outputs[rule.squash], targets, None, count)
            if (weights := _weights(loss_fn, rule, y, last.width)) is not None:
                yield LossFormula(rule, outputs[rule.squash], targets, weights, count)


def _targets(loss_fn: LossFunction, rule: Rule, y: Array, width: int) -> Array | None:
    """A target for each output. A label becomes 1 for its class, and 0 for the others."""
    if y.size == 1 < width and rule is SOFTMAX:
        y = np.arange(width) == y.item()
    if y.size != width:
        return None
    smoothing: float = getattr(loss_fn, "label_smoothing", 0.0)
    return np.asarray((1 - smoothing) * y.astype(float) + smoothing / width)


def _weights(loss_fn: LossFunction, rule: Rule, y: Array, width: int) -> Array | None:
    weight = getattr(loss_fn, "weight", None) if isinstance(loss_fn, losses.Loss) else None
    if weight is None or weight.size not in (1, width):
        return None
    weights = np.resize(hooks.read(weight), width).astype(float)
    if rule is SOFTMAX and y.size == 1 and y.item() in range(width):
        return np.full(width, weights[int(y.item())])
    return weights
