"""What people get wrong on a neuron's card. Each slip is another way to work one of its lines."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autograd.inspection.arithmetic import Equation, Number
from nn.show.cards.facts import Fact
from nn.show.cards.neuron import Neuron, Weight
from nn.show.cards.working import NetworkWorking

Reader = Callable[[Number], float]
"""Gives a number as the learner has it."""


class Misstep(NamedTuple):
    kind: str
    words: str
    """Completes "That is what you get if ..."."""
    instead: Mapping[Number, Callable[[Reader], float]]


def redone(line: Equation, read: Reader) -> float:
    """What a line gives from the learner's numbers."""
    return float(np.asarray(line.redo(*(np.float64(read(x)) for x in line.operands))))


def in_the_neurons(working: NetworkWorking) -> Iterator[Misstep]:
    for neuron in working.neurons():
        if neuron.delta is not None:
            yield from _in_what_arrives(working, neuron)
            yield from _in_the_delta(neuron, neuron.delta)
            for weight in neuron.weights.values():
                yield from _in_a_gradient(neuron, neuron.delta.result, weight)


def _product(fact: Fact, kind: str, words: str, *factors: Number) -> Misstep:
    return Misstep(kind, words, {fact.result: lambda read: math.prod(map(read, factors))})


def _scaled(facts: Sequence[Fact], kind: str, words: str, factor: float) -> Misstep:
    def scaled(line: Equation) -> Callable[[Reader], float]:
        return lambda read: factor * redone(line, read)

    return Misstep(kind, words, {fact.result: scaled(fact.line) for fact in facts if fact.line})


def _sum(fact: Fact, words: str, parts: Sequence[Number]) -> Misstep:
    return Misstep("fork", words, {fact.result: lambda read: sum(map(read, parts))})


def in_the_loss(working: NetworkWorking) -> Iterator[Misstep]:
    """Whoever has the loss's derivative wrong has it wrong at every output."""
    facts = [neuron.arrivals[0] for neuron in working.layers[-1].values() if neuron.arrivals]
    formula = working.sample.formula
    yield _scaled(facts, "sign", "the loss's derivative has the other sign", -1)
    if formula and formula.count > 1:
        yield _scaled(facts, "mean", f"the mean's 1/{formula.count} is left out", formula.count)
    if any(fact.rule.startswith("2·") for fact in facts):
        yield _scaled(facts, "exponent", "the square's 2 is not brought down", 0.5)


def _in_what_arrives(working: NetworkWorking, neuron: Neuron) -> Iterator[Misstep]:
    name = neuron.name
    if neuron.k == working.sample.last:
        return
    users = working.layers[neuron.k + 1]
    for j, fact in neuron.arrivals.items():
        assert fact.line is not None
        weight, delta = fact.line.operands
        way = f"on the way from {users[j].name} to {name}"
        yield _scaled([fact], "sign", f"a sign is lost {way}", -1)
        yield _product(
            fact, "no delta from above", f"the weight is not multiplied by δ {way}", weight
        )
        yield _product(
            fact, "no local derivative", f"δ is not multiplied by the weight {way}", delta
        )
        words = f"δ is multiplied by the output of {name}, and not by the weight, {way}"
        yield _product(fact, "other factor", words, delta, neuron.output)
    if all(neuron.j in users and j in users[neuron.j].weights for j in neuron.arrivals):
        yield _transposed(neuron, users)
    if neuron.arrived is not None:
        rule = f"{name} feeds {len(users)} neurons, and all of their deltas add up"
        for j, fact in neuron.arrivals.items():
            yield _sum(neuron.arrived, f"only {users[j].name} is counted: {rule}", [fact.result])
            others = [each.result for each in neuron.arrivals.values() if each is not fact]
            yield _sum(neuron.arrived, f"{users[j].name} is left out: {rule}", others)


def _transposed(neuron: Neuron, users: dict[int, Neuron]) -> Misstep:
    row = users[neuron.j].weights
    pairs = [(row[j].value, user.delta.result) for j, user in users.items() if user.delta]
    return Misstep(
        "transpose",
        f"a transpose is missing: take the weights that leave {neuron.name}, one from each card",
        {neuron.arriving: lambda read: sum(read(weight) * read(delta) for weight, delta in pairs)},
    )


def _in_the_delta(neuron: Neuron, delta: Fact) -> Iterator[Misstep]:
    name = neuron.name
    for slope in neuron.slopes.values():
        words = f"the value of {name} stands in the place of its slope"
        yield _product(slope, "value for slope", words, neuron.a.result)
        if slope.line is not None:
            yield _z_for_a(slope.line, name)
    if delta.line is not None:
        arriving, *factors = delta.line.operands
        yield _scaled([delta], "sign", f"a sign is lost in the δ of {name}", -1)
        words = f"the slope of {name} is not multiplied by what arrives"
        yield _product(delta, "no delta from above", words, *factors)
        yield _product(delta, "no local derivative", f"the slope of {name} is left out", arriving)


def _z_for_a(slope: Equation, name: str) -> Misstep:
    z, a = slope.operands[:2]
    swapped = {z: a, a: z}
    return Misstep(
        "z for a",
        f"z and a are mixed up in the slope of {name}",
        {slope.result: lambda read: redone(slope, lambda x: read(swapped.get(x, x)))},
    )


def _in_a_gradient(neuron: Neuron, delta: Number, weight: Weight) -> Iterator[Misstep]:
    if (grad := weight.grad) is None or grad.line is None:
        return
    yield _scaled([grad], "sign", "a sign is lost in δ × input", -1)
    words = "δ is multiplied by the weight itself, and not by its input"
    yield _product(grad, "other factor", words, delta, weight.value)
    words = f"δ is multiplied by the output of {neuron.name}, and not by the weight's input"
    yield _product(grad, "output for input", words, delta, neuron.output)
    yield _product(grad, "no delta from above", "the input is not multiplied by δ", weight.input)
    yield _product(grad, "no local derivative", "δ is not multiplied by the input", delta)
    if len(grad.line.operands) > 2:
        words = "only δ × input is counted: this weight has other uses, and all their deltas add up"
        yield _product(grad, "fork", words, delta, weight.input)
