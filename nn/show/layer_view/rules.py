"""What a layer passes back, as a formula. It comes from running its ops' own rules on symbols.

x is the layer's input, z its output before any activation, a its output, and δ is ∂L/∂z.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from autograd import Node, ops
from autograd.inspection import formula, notation
from autograd.inspection.formula import Term
from autograd.inspection.notation import shortened
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from autograd.ops import Numbers, Op
from autograd.show import Step
from nn.module import Module
from nn.show.units import Unit, Units

_MOST_OPS, _LONGEST = 6, 72
_DELTA = notation.fill("δ")

IN_WORDS: dict[Op | None, str] = {
    ops.reshape: "δ, reshaped",
    ops.index: "δ, added into {result}",
    ops.reduce_sum: "δ, to each term of its sum",
    ops.reduce_mean: "δ/{count}, to each term of its mean",
    ops.softmax: "a ⊙ (δ − Σ δ ⊙ a)",
    ops.log_softmax: "δ − exp(a)·Σ δ",
}
"""For a layer that is just this op, whose own formula would be full of axes and shapes."""


class Rules:
    """Writes the rules of one pass. A plain number in a rule has `digits` digits."""

    def __init__(self, units: Units, digits: int) -> None:
        self.units, self.trace, self.digits = units, units.trace, digits
        attributes = (item for module in units.run.model.modules() for item in vars(module).items())
        self._constants = {id(x): name for name, x in attributes} | {id(units.run.x): "input"}
        self._declared = {unit: _declared_rule(unit.module) for unit in units.order}

    def slope(self, unit: Unit) -> str:
        """The derivative of a layer's activation, such as a·(1 − a)."""
        step = self.trace.arrivals[unit.sums[0]][0]
        delta, a, z = Term(_DELTA, step.delta), step.node.result, step.node.seen[0]
        local = formula.derivative(
            step.op, 0, delta, _term("a", a), [_term("z", z)], step.node.params
        )
        return local.within(notation.PRODUCT).text

    def passed_back(self, unit: Unit, steps: Sequence[Step]) -> str:
        """What these steps, which leave the unit, carry. Each of several weights has its own rule."""
        by_input: dict[Node, list[Step]] = defaultdict(list)
        for step in steps:
            by_input[step.input].append(step)
        rules = {x: self._rule(unit, each) for x, each in by_input.items()}
        if len(rules) > 1 and id(steps[0].input) not in self.units.owner:
            weights = sorted(rules, key=lambda x: -np.size(self.trace.grads[x]))
            return "; ".join(f"{self.weight_name(x)}: {rules[x]}" for x in weights)
        return "; ".join(dict.fromkeys(rules.values()))

    def weight_name(self, parameter: Node) -> str:
        """The end of its path, such as bias."""
        return shortened(self.trace.names(parameter).rpartition(".")[2])

    def _rule(self, unit: Unit, steps: Sequence[Step]) -> str:
        to_a_layer = id(steps[0].input) in self.units.owner
        if to_a_layer and self._declared[unit]:
            return self._declared[unit]
        nodes = self.units.own_ops(unit)
        if unit.window:
            return unit.window.rule(unit.window.images if to_a_layer else steps[0].input)
        if len(nodes) == 1 and nodes[0].op in IN_WORDS:
            return IN_WORDS[nodes[0].op].format(
                result=self._applied(unit, nodes[0]).math.text,
                count=np.size(nodes[0].seen[0]) // max(np.size(nodes[0].result), 1),
            )
        if len(nodes) <= _MOST_OPS and len(unit.sums) == 1:
            written = re.sub(r"\((\w+)ᵀ\)ᵀ", r"\1", self._total(unit, steps).math.text)
            if len(written) <= _LONGEST:
                return written
        return f"δ, through its {len(nodes):,} ops"

    def _total(self, unit: Unit, steps: Sequence[Step]) -> Term:
        passed = [self._passed(unit, step).math for step in steps]
        return Term(passed[0] if len(passed) == 1 else notation.added(passed), steps[0].passed)

    def _passed(self, unit: Unit, step: Step) -> Term:
        node = step.node
        if node is unit.sums[0]:
            delta = Term(_DELTA, step.delta)
        else:
            delta = self._total(unit, self.trace.arrivals[node])
        if step.op is ops.astype:
            return delta
        y, xs = self._value(unit, node), self._inputs(unit, node)
        local = formula.derivative(step.op, step.position, delta, y, xs, node.params)
        if not step.op.elementwise:  # then it is no factor, but the whole δ that is passed on
            return Term(local, step.passed)
        if local.text == "1":
            math = delta.math
        elif local.text == "−1":
            math = formula.applied(ops.negative, [delta], {})
        elif step.op is ops.divide and step.position == 0:
            math = formula.applied(ops.divide, [delta, xs[1]], {})
        else:
            math = formula.applied(ops.multiply, [delta, Term(local, np.asarray(step.local))], {})
        if axes := step.summed_axes:
            kept = ", keepdims=True" if 1 in np.shape(step.passed) else ""
            math = notation.fill(
                f"sum({{}}, axis={axes[0] if len(axes) == 1 else axes}{kept})", math
            )
        return Term(math, step.passed)

    def _value(self, unit: Unit, node: Node) -> Term:
        if node is unit.sums[0]:
            return _term("z" if unit.activation else "a", node.result)
        return self._applied(unit, node)

    def _applied(self, unit: Unit, node: Node) -> Term:
        assert node.op is not None
        return Term(formula.applied(node.op, self._inputs(unit, node), node.params), node.result)

    def _inputs(self, unit: Unit, node: Node) -> list[Term | Numbers]:
        return [
            self._input(unit, node, x, seen) for x, seen in zip(node.inputs, node.seen, strict=True)
        ]

    def _input(self, unit: Unit, node: Node, x: object, seen: Numbers) -> Term | Numbers:
        owner = self.units.owner.get(id(x))
        if not self.trace.follows(x):
            is_the_input = node.op is ops.linear and x is node.inputs[0]
            return _term("x", seen) if is_the_input else self._constant(x, seen)
        if owner is None:
            name = self.weight_name(x)
            is_matrix = name == "weight" and (
                node.op in MATRIX_PRODUCTS or node.op is ops.transpose
            )
            return _term("W", seen) if is_matrix else _named(name, seen)
        if owner is unit:
            return self._value(unit, x)
        return _term("x", seen) if len(self.units.inputs(unit)) == 1 else _named(owner.name, seen)

    def _constant(self, x: object, seen: Numbers) -> Term | Numbers:
        """A number is written out. An array goes by its attribute's name, or by what it does."""
        if np.ndim(seen) == 0:
            return float(notation.decimal(seen, self.digits))
        if id(x) in self._constants:
            return _named(self._constants[id(x)], seen)
        array = np.asarray(seen)
        kept = np.unique(array[array != 0])
        if len(kept) != 1 or np.all(array):
            return _term("constant", seen)
        scale = float(notation.decimal(kept[0], self.digits))
        mask = _term("mask", seen)
        return mask if scale == 1 else Term(formula.applied(ops.multiply, [mask, scale], {}), seen)


def _term(name: str, value: Numbers) -> Term:
    return Term(notation.name(name), value)


def _named(name: str, value: Numbers) -> Term:
    """A name that the user chose, in quotes if a rule has that letter for something else."""
    if name in ("a", "x", "z"):
        return Term(notation.fill(f"‘{name}’"), value)
    return _term(name, value)


def _declared_rule(module: Module | None) -> str:
    """A layer of many ops may say its rule in words. That does not cover a subclass's own forward."""
    for kind in type(module).__mro__:
        if "backward_rule" in vars(kind):
            return shortened(str(getattr(module, "backward_rule", None) or ""), _LONGEST)
        if "forward" in vars(kind):
            break
    return ""
