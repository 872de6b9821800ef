"""The lines that a teacher would write on the board for a trace. Pictures and text share them."""

import bisect
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.inspection import formula, notation
from autograd.inspection.formula import Symbol
from autograd.inspection.names import is_named
from autograd.inspection.notation import BLANK, NEGATION, Math, fill, words
from autograd.inspection.trace import Step, Trace, symbols


@dataclass(frozen=True)
class Pen:
    """How numbers are written. In an exercise, whatever belongs to the backward pass is blank."""

    digits: int = 3
    blanks: bool = False

    def __post_init__(self) -> None:
        if self.digits not in range(1, 18):
            raise ValueError(f"digits has to be a whole number from 1 to 17, not {self.digits!r}.")

    def given(self, x: Any) -> Math:
        return notation.numbers(x, self.digits)

    def answer(self, x: Any) -> Math:
        return BLANK if self.blanks else self.given(x)

    def telling_apart(self, old: Any, new: Any) -> "Pen":
        """This pen, with up to three more digits if it takes them to show a change."""
        pens = (Pen(n, self.blanks) for n in range(self.digits, min(self.digits + 3, 17) + 1))
        return next((pen for pen in pens if pen.given(old) != pen.given(new)), self)

    def sum(self, terms: list[Any], most: int = 4) -> Math:
        if self.blanks:
            return notation.joined(" + ", [BLANK] * min(len(terms), most))
        return notation.written_sum(terms, self.digits, most)


@dataclass(frozen=True)
class Chalk:
    trace: Trace
    pen: Pen

    def name(self, node: Any) -> Math:
        return notation.name(self.trace.names(node))

    def partial(self, of: Any, by: Any) -> Math:
        latex = r"\frac{{\partial {}}}{{\partial {}}}"
        return fill("∂{}/∂{}", self.name(of), self.name(by), latex=latex)

    def delta(self, node: Any) -> Math:
        return fill("δ({})", self.name(node), latex=r"\delta_{{{}}}")

    def definition(self, node: Any) -> Math:
        """m = w·x"""
        if node.op is None:
            return self.name(node)
        right = formula.applied(node.op, symbols(node, self.trace.names), node.params)
        return fill("{} = {}", self.name(node), right)

    def forward(self, node: Any) -> Math:
        """m = w·x = 0.8·1.5 = 1.2"""
        parts = [self.definition(node)]
        if node.op is not None and node.op.elementwise and np.ndim(node.result) == 0:
            numbers = [Symbol(self.pen.given(x), x) for x in node.seen]
            parts.append(formula.applied(node.op, numbers, node.params))
        return _equation(*parts, self.pen.given(self.trace.value(node)))

    def whole_formula(self) -> Math:
        """L = σ(w·x + b) + w², or just L if that would be long."""
        inlined: dict[int, Symbol] = {}
        for node in self.trace.nodes:
            if node.op is not None:
                inputs = zip(node.inputs, symbols(node, self.trace.names), strict=True)
                args = [inlined.get(id(x), own) if is_named(x) else own for x, own in inputs]
                inlined[id(node)] = Symbol(formula.applied(node.op, args, node.params), node.result)
                if len(inlined[id(node)].math.text) > 60 or len(inlined) > 60:
                    return self.name(self.trace.root)
        root = self.trace.root
        return (
            fill("{} = {}", self.name(root), inlined[id(root)].math) if inlined else self.name(root)
        )

    def rule(self, step: Step) -> Math:
        """∂a/∂z = a·(1 − a), or for an op on whole arrays, δ @ Wᵀ"""
        written = BLANK if self.pen.blanks else step.math()
        if not step.node.op.elementwise:
            return written
        return fill("{} = {}", self.partial(step.node, step.input), written)

    def is_product(self, step: Step) -> bool:
        """Whether the step is one number times another."""
        return bool(step.node.op.elementwise and np.ndim(step.delta) == 0)

    def product(self, step: Step) -> Math:
        """0.214 × 1.5, or for arrays, δ ⊙ ∂a/∂z and the axes that it is summed along"""
        if self.is_product(step):
            return fill(
                "{} × {}", self.pen.answer(step.delta), self.pen.answer(step.local).within(NEGATION)
            )
        product = fill("δ ⊙ {}", self.partial(step.node, step.input))
        if not (axes := step.summed_axes):
            return product
        along = f"axis {axes[0]}" if len(axes) == 1 else f"axes {', '.join(map(str, axes))}"
        return fill("{}{}", product, words(f", summed along {along} (a broadcast)"))

    def passing(self, step: Step) -> Math:
        """0.214 × 1.5 = 0.321"""
        how = self.product(step) if step.node.op.elementwise else self.rule(step)
        return fill("{} = {}", how, self.pen.answer(step.passed))

    def gradient(self, node: Any, most: int = 4) -> Math:
        """1.6 + 0.321 = 1.92"""
        terms = [step.passed for step in self.trace.arrivals.get(node, ())]
        total = self.pen.answer(self.trace.grads[node])
        return fill("{} = {}", self.pen.sum(terms, most), total) if len(terms) > 1 else total

    def outcome(self, step: Step) -> Math:
        """δ(w) = 1.6 so far, waiting for 1 more"""
        if step.complete:
            return fill("{} = {}", self.delta(step.input), self.gradient(step.input))
        waiting = words(f" so far, waiting for {self.still_to_come(step):,} more")
        return fill("{} = {}{}", self.delta(step.input), self.pen.answer(step.total), waiting)

    def still_to_come(self, step: Step) -> int:
        arrivals = self.trace.arrivals[step.input]
        return len(arrivals) - bisect.bisect(arrivals, step.number, key=lambda each: each.number)


def _equation(*sides: Math) -> Math:
    return notation.joined(" = ", list(dict.fromkeys(side._replace(tightness=0) for side in sides)))
