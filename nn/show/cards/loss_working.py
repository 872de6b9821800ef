"""The lines of a sample's loss, and of what it passes back to each output."""

from autograd import ops
from autograd.inspection.arithmetic import Number
from autograd.inspection.formula import Term
from autograd.ops import Array
from nn.show.cards.facts import Fact, FactSheet, derivative_by, rest_of
from nn.show.cards.losses import LOGISTIC, SOFTMAX, Formula, LossFormula
from nn.show.cards.neuron import Neuron
from nn.show.cards.sample import SamplePass


class LossWorking:
    """The loss as a `total` of `terms`, one for each output that counts in it."""

    def __init__(self, sample: SamplePass, sheet: FactSheet, outputs: dict[int, Neuron]) -> None:
        self.sample, self.sheet, self.formula = sample, sheet, sample.formula
        self.terms: dict[int, Fact] = {}
        self.total = Fact("L", sheet.number(sample.run.loss))
        for j, neuron in outputs.items():
            self._prepare(j, neuron)
        self.title = sample.batch.loss_title.replace("ŷ", next(iter(outputs.values())).last.name)
        if self.formula:
            self._state(self.formula, outputs)

    def _prepare(self, j: int, neuron: Neuron) -> None:
        """Give an output all that its term needs."""
        formula, sheet = self.formula, self.sheet
        if formula is None:
            if self.sample.y.size == self.sample.layers[-1].width:
                neuron.target = sheet.number(float(self.sample.y[j]))
            return
        neuron.target = sheet.number(formula.targets[j])
        if formula.weights is not None:
            neuron.loss_weight = sheet.number(formula.weights[j])
        if formula.rule is LOGISTIC:
            p = sheet.number(formula.outputs[j])
            neuron.p = sheet.computed("p", ops.sigmoid, {neuron.a.name: neuron.a.result}, p)

    def _state(self, formula: LossFormula, outputs: dict[int, Neuron]) -> None:
        values, sheet = formula.terms(), self.sheet
        counted = [j for j, y in enumerate(formula.targets) if y or formula.rule is not SOFTMAX]
        alone = len(counted) == formula.count == 1
        for j in sorted(outputs.keys() & counted):
            result = self.total.result if alone else sheet.number(values[j])
            self.terms[j] = self._line("", formula.rule_at(j).term, outputs[j], result)
        if not self.terms:
            return
        first = next(iter(self.terms))
        if alone:
            self.total = self.terms.pop(first)._replace(name="L")
            where = f" of {outputs[first].name}" if formula.rule is SOFTMAX else ""
            self.title = f"L = {self.total.rule}{where}"
            return
        parts = [term.result for term in self.terms.values()]
        if left_out := len(counted) - len(parts):
            parts.append(sheet.number(rest_of(values, self.terms)))
        self.total = sheet.averaged("L", parts, formula.count, self.total.result, left_out)
        rules = {term.rule for term in self.terms.values()}
        each = rules.pop() if len(rules) == 1 else "cross-entropy"
        self.title = f"L = {'sum' if formula.count == 1 else 'mean'} of {each}"

    def passes(self, neuron: Neuron) -> Fact:
        """What the loss passes back to an output. With no formula, an exercise gives it."""
        delta = self.sample.from_loss()[neuron.j]
        squashed = self.sample.squashed_by_loss(neuron.k)
        name = derivative_by(neuron.a.name if squashed else neuron.last.name)
        if self.formula is None:
            return Fact(name, self.sheet.number(delta))
        derivative = self.formula.rule_at(neuron.j).derivative
        return self._line(name, derivative, neuron, self.sheet.answer(delta), self.formula.count)

    def _line(
        self, name: str, part: Formula, neuron: Neuron, result: Number, count: int = 1
    ) -> Fact:
        assert neuron.target is not None
        operands = {neuron.last.name: neuron.output, "y": neuron.target}
        if neuron.loss_weight:
            operands["weight"] = neuron.loss_weight

        def compute(output: Array, y: Array, weight: Array | None = None) -> Term | Array:
            amount = part(output, y) if weight is None else weight * part(output, y)
            return amount if count == 1 else amount / count

        return self.sheet.computed(name, compute, operands, result)
