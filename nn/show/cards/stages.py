"""What lies between a neuron's z and its a: an activation, a dropout mask, a scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from autograd import ops
from autograd.inspection import formula, notation
from autograd.inspection.formula import Term
from autograd.inspection.notation import Math
from autograd.ops import Array, Numbers
from autograd.show import Step


@dataclass
class Stage:
    """One op that makes one number from each. The arrays have a number for each neuron."""

    step: Step
    factor: str
    """What the cards call its local derivative. It is empty where that is always 1."""
    local: Array
    constants: dict[int, str]
    """The names of its other inputs, by their position. A nameless one is written as a number."""

    @property
    def is_a_scale(self) -> bool:
        """Whether it multiplies by a constant, which is then its local derivative too."""
        return self.factor.startswith(("mask", "scale"))

    def inputs[Amount: (Term, Array)](
        self, x: Amount, constants: Mapping[str, Amount]
    ) -> list[Amount | Numbers]:
        """What the op is given, when `x` comes from the neuron's z."""
        inputs: list[Amount | Numbers] = list(self.step.node.seen)
        inputs[self.step.position] = x
        for position, name in self.constants.items():
            inputs[position] = constants[name]
        return inputs

    def apply[Amount: (Term, Array)](self, x: Amount, constants: Mapping[str, Amount]) -> Amount:
        """What the stage makes of `x`."""
        if self.is_a_scale:
            return x * constants[self.factor]
        return cast("Amount", self.step.op(*self.inputs(x, constants), **self.step.node.params))


@dataclass
class Activation:
    """All the stages of a layer, from z to a, and each named constant in them."""

    stages: list[Stage]
    constants: dict[str, Array]

    def apply[Amount: (Term, Array)](
        self, z: Amount, constants: Mapping[str, Amount], until: int | None = None
    ) -> Amount:
        """a, or what enters the stage `until`."""
        for stage in self.stages[:until]:
            z = stage.apply(z, constants)
        return z

    def slope(self, i: int, z: Array, a: Array, constants: Mapping[str, Array]) -> Array:
        """The local derivative of stage i."""
        step, (inputs, result) = self.stages[i].step, self._around(i, z, a, constants)
        return np.asarray(step.op.local(step.position, result, inputs, step.node.params), float)

    def slope_formula(self, i: int, z: Term, a: Term, constants: Mapping[str, Term]) -> Math:
        """1 − a²"""
        step, (inputs, result) = self.stages[i].step, self._around(i, z, a, constants)
        delta = Term(notation.fill("δ"), 1.0)
        return formula.derivative(step.op, step.position, delta, result, inputs, step.node.params)

    def slope_rule(self, i: int, z: Array) -> str:
        """That formula in letters, with both cases if it has one for each side of 0."""
        z = np.append(z, [-1.0, 1.0])
        constants = {
            name: Term(notation.fill(name), np.resize(x, z.shape))
            for name, x in self.constants.items()
        }
        letter = Term(notation.fill("z"), z)
        a = Term(notation.fill("a"), self.apply(letter, constants).value)
        return self.slope_formula(i, letter, a, constants).text.replace(" ⊙ ", "·")

    def _around[Amount: (Term, Array)](
        self, i: int, z: Amount, a: Amount, constants: Mapping[str, Amount]
    ) -> tuple[list[Amount | Numbers], Amount]:
        result = a if i == len(self.stages) - 1 else self.apply(z, constants, i + 1)
        return self.stages[i].inputs(self.apply(z, constants, i), constants), result


def read_activation(path: Sequence[Sequence[Step]], width: int, row: int) -> Activation:
    """The stages of the sample in `row`. `path` is that of a `NeuronLayer`, without a softmax."""
    activation = Activation([], {})

    def of_the_sample(steps: Sequence[Step], numbers: Sequence[Numbers | None]) -> Array:
        shape = np.shape(steps[0].delta)
        spread = [np.broadcast_to(np.asarray(x, float), shape) for x in numbers]
        return np.asarray(np.reshape(spread, (-1, width))[row])

    for steps in path:
        step = steps[0]
        if step.op in (ops.reshape, ops.astype, ops.identity):
            continue
        others = {i: x for i, x in enumerate(step.node.seen) if i != step.position}
        stage = Stage(step, "", of_the_sample(steps, [each.local for each in steps]), {})
        if step.op is ops.multiply or (step.op is ops.divide and step.position == 0):
            kind = "mask" if _is_a_mask(others[1 - step.position]) else "scale"
            stage.factor = _unused(kind, activation)
            activation.constants[stage.factor] = stage.local
        else:
            shifts = step.op is ops.add or (step.op is ops.subtract and step.position == 0)
            stage.factor = "" if shifts else _unused("slope", activation)
            for position, x in others.items():
                if np.ndim(x):
                    name = stage.constants[position] = _unused("constant", activation)
                    activation.constants[name] = of_the_sample(steps, [x])
        activation.stages.append(stage)
    return activation


def _is_a_mask(x: Numbers) -> bool:
    """A mask has a number for each neuron, and all that it keeps it treats alike."""
    levels = set(np.unique(x).tolist())
    return np.ndim(x) > 0 and len(levels - {0}) <= 1 and (0 in levels or np.ndim(x) > 1)


def _unused(name: str, activation: Activation) -> str:
    """slope, then slope2"""
    taken = {*activation.constants, *(stage.factor for stage in activation.stages)}
    candidates = [name, *(f"{name}{n}" for n in range(2, len(taken) + 2))]
    return next(each for each in candidates if each not in taken)
