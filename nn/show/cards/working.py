"""Every line of arithmetic for one sample. Cards and captions share them, digit for digit."""

import numpy as np

from autograd.inspection import notation
from autograd.inspection.arithmetic import Number
from autograd.inspection.notation import NEGATION, POWER, PRODUCT, Math, fill, multiplied
from autograd.ops import Array
from autograd.show import NumberFormat
from nn.show.cards.facts import Fact, FactSheet, added_with_rest, labelled, rest_of, terms
from nn.show.cards.loss_working import LossWorking
from nn.show.cards.neuron import Neuron, Weight
from nn.show.cards.sample import Place, SamplePass
from nn.show.cards.softmax_working import SoftmaxWorking

MOST_NEURONS = 10
_MOST_USES = 2  # of a shared weight, that its row names


class NetworkWorking:
    """The `inputs`, the `layers` of neurons and the `loss`. Of a wide layer it has only some."""

    def __init__(self, sample: SamplePass, format: NumberFormat) -> None:
        self.sample, self.format = sample, format
        self.sheet = FactSheet(format.digits, format.blanks)
        self.inputs = {i: self.sheet.number(sample.inputs[i]) for i in _largest(sample.inputs)}
        self.layers: list[dict[int, Neuron]] = []
        self.softmaxes: dict[int, SoftmaxWorking] = {}
        for k, layer in enumerate(sample.layers):
            self.layers.append({j: self._forward(k, j) for j in _largest(layer.delta)})
            if sample.has_softmax(k):
                self.softmaxes[k] = SoftmaxWorking(sample, k, self.sheet, self.layers[k])
        self.loss = LossWorking(sample, self.sheet, self.layers[-1])
        for k in reversed(range(len(self.layers))):
            self._backward(k)
        for neuron in self.neurons():
            for weight in neuron.weights.values():
                self._gradient(neuron, weight)
        self.sheet.make_workable()

    def neurons(self) -> list[Neuron]:
        """All that have a card, from the first layer to the last."""
        return [neuron for layer in self.layers for neuron in layer.values()]

    def left_out(self, k: int) -> int:
        """How many neurons of layer k have no card. Layer −1 is the inputs."""
        if k < 0:
            return len(self.sample.inputs) - len(self.inputs)
        return self.sample.layers[k].width - len(self.layers[k])

    def _forward(self, k: int, j: int) -> Neuron:
        layer, sheet = self.sample.layers[k], self.sheet
        inputs = {i: x.output for i, x in self.layers[k - 1].items()} if k else dict(self.inputs)
        if layer.has_bias:
            inputs[len(layer.x) - 1] = sheet.number(1)
        weights = {}
        for i, x in inputs.items():
            place = Place(k, j, i)
            weights[i] = Weight(place, self.sample.row_name(place), sheet.number(layer.w[j, i]), x)
        z = self._weighted_sum(k, j, weights)
        constants = {name: sheet.number(x[j]) for name, x in layer.activation.constants.items()}

        def activate(z: Array, *values: Array) -> Array:
            return layer.activation.apply(z, dict(zip(constants, values, strict=True)))

        a = z
        if layer.activation.stages:
            a = sheet.computed("a", activate, {"z": z.result} | constants, sheet.number(layer.a[j]))
        return Neuron(k, j, self.sample.name(k, j), weights, z, constants, a)

    def _weighted_sum(self, k: int, j: int, weights: dict[int, Weight]) -> Fact:
        layer, left_out = self.sample.layers[k], self.left_out(k - 1)
        products = [weight for weight in weights.values() if weight.name != "b"]
        added = [weight.value for weight in weights.values() if weight.name == "b"]
        if left_out:
            added.append(self.sheet.number(rest_of(layer.w[j] * layer.x, weights)))
        n = len(products)

        def write(parts: list[Math]) -> Math:
            pairs = zip(parts[:n], parts[n : 2 * n], strict=True)
            return added_with_rest([*(_times(w, x) for w, x in pairs), *parts[2 * n :]], left_out)

        def redo(*xs: Array) -> Array:
            return np.asarray(np.dot(xs[:n], xs[n : 2 * n]) + sum(xs[2 * n :]))

        operands = [*(each.value for each in products), *(each.input for each in products), *added]
        return self.sheet.fact("z", write, operands, redo, self.sheet.number(layer.z[j]))

    def _backward(self, k: int) -> None:
        layer = self.sample.layers[k]
        neurons = [neuron for neuron in self.layers[k].values() if layer.reached[neuron.j]]
        for neuron in neurons:
            if k == self.sample.last:
                neuron.arrivals[0] = self.loss.passes(neuron)
            else:
                self._arrivals(neuron)
        if neurons and layer.softmax and not self.sample.squashed_by_loss(k):
            self.softmaxes[k].go_back()
        for neuron in neurons:
            self._delta(neuron)

    def _arrivals(self, neuron: Neuron) -> None:
        sheet, k, j = self.sheet, neuron.k, neuron.j
        users, left_out = self.sample.layers[k + 1], self.left_out(k + 1)
        passed = users.w[:, j] * users.delta
        for user in self.layers[k + 1].values():
            assert user.delta is not None
            factors = [user.weights[j].value, user.delta.result]
            neuron.arrivals[user.j] = sheet.fact(
                "", multiplied, factors, np.multiply, sheet.answer(passed[user.j])
            )
        parts = [arrival.result for arrival in neuron.arrivals.values()]
        if left_out:
            parts.append(sheet.number(rest_of(passed, neuron.arrivals)))
        if len(parts) > 1:
            total = sheet.answer(self.sample.layers[k].arriving[j])
            neuron.arrived = sheet.summed("sum", parts, total, left_out)

    def _delta(self, neuron: Neuron) -> None:
        layer = self.sample.layers[neuron.k]
        factors: dict[str, Number] = {}
        for i, stage in reversed(list(enumerate(layer.activation.stages))):
            if stage.is_a_scale:
                factors[stage.factor] = neuron.constants[stage.factor]
            elif stage.factor:
                neuron.slopes[stage.factor] = self._slope(neuron, i)
                factors[stage.factor] = neuron.slopes[stage.factor].result
        arriving = neuron.through_softmax.result if neuron.through_softmax else neuron.arriving
        if not factors:
            neuron.delta = Fact("δ", arriving)
            return

        def write(parts: list[Math]) -> Math:
            named = [fill(f"{name} {{}}", x) for name, x in zip(factors, parts[1:], strict=True)]
            return multiplied([parts[0], *named])

        delta = self.sheet.answer(layer.delta[neuron.j])
        operands = [arriving, *factors.values()]
        neuron.delta = self.sheet.fact("δ", write, operands, lambda *xs: np.prod(xs), delta)

    def _slope(self, neuron: Neuron, i: int) -> Fact:
        activation = self.sample.layers[neuron.k].activation
        stage, names = activation.stages[i], list(neuron.constants)
        operands = [neuron.z.result, neuron.a.result, *neuron.constants.values()]

        def write(parts: list[Math]) -> Math:
            z, a, *constants = terms(parts, operands)
            return activation.slope_formula(i, z, a, dict(zip(names, constants, strict=True)))

        def redo(z: Array, a: Array, *constants: Array) -> Array:
            return activation.slope(i, z, a, dict(zip(names, constants, strict=True)))

        rule = activation.slope_rule(i, self.sample.layers[neuron.k].z)
        if "′" in rule:  # a learner's own rule that has no formula, so an exercise gives the number
            return Fact(stage.factor, self.sheet.number(stage.local[neuron.j]))
        slope = self.sheet.answer(stage.local[neuron.j])
        return self.sheet.fact(stage.factor, write, operands, redo, slope, rule)

    def _gradient(self, neuron: Neuron, weight: Weight) -> None:
        (k, j, i), sheet, sample = weight.place, self.sheet, self.sample
        if neuron.delta is None or not sample.layers[k].learns[j, i]:
            return
        extras: dict[str, Number] = {}
        others = sample.other_uses(weight.place)
        for use in others[:_MOST_USES]:
            user = self.layers[use.k].get(use.j)
            if user and user.delta and use.i in user.weights:
                factors = [user.delta.result, user.weights[use.i].input]
                part = sheet.answer(sample.part(use))
                weight.uses[use] = sheet.fact("", multiplied, factors, np.multiply, part)
                extras[sample.weight_name(use)] = part
        if rest := [use for use in others if use not in weight.uses]:
            extras[f"{len(rest):,} more"] = sheet.number(sum(map(sample.part, rest)))
        if penalty := sample.penalties[k][j, i]:
            extras["penalty"] = sheet.number(float(penalty))

        def write(parts: list[Math]) -> Math:
            first = multiplied(parts[:2])
            return notation.added([first, *map(labelled, parts[2:], extras)])

        operands = [neuron.delta.result, weight.input, *extras.values()]
        grad = sheet.answer(sample.gradient(weight.place))
        weight.grad = sheet.fact("∇", write, operands, lambda d, x, *more: d * x + sum(more), grad)


def _largest(numbers: Array) -> list[int]:
    """The places of the numbers that are shown."""
    return sorted(np.argsort(-np.abs(numbers), kind="stable")[:MOST_NEURONS].tolist())


def _times(weight: Math, x: Math) -> Math:
    """−0.6·(−2), whose sign can become the minus of a sum."""
    tightness = NEGATION if weight.tightness == NEGATION else PRODUCT
    return fill("{}·{}", weight, x.within(POWER), tightness=tightness)
