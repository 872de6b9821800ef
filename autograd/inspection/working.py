"""The working for a trace: each line that a teacher would write. Pictures and text share them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from autograd.graph import Node
from autograd.inspection import formula, notation
from autograd.inspection.formula import Term
from autograd.inspection.notation import BLANK, NEGATION, Math, fill, words
from autograd.inspection.trace import Step, Trace, input_terms


@dataclass(frozen=True)
class NumberFormat:
    """How numbers are written. In an exercise, whatever belongs to the backward pass is blank."""

    digits: int = 3
    blanks: bool = False

    def __post_init__(self) -> None:
        if self.digits not in range(1, 18):
            raise ValueError(f"digits has to be a whole number from 1 to 17, not {self.digits!r}.")

    def given(self, x: ArrayLike) -> Math:
        """A number that an exercise shows."""
        return notation.numbers(x, self.digits)

    def answer(self, x: ArrayLike) -> Math:
        """A number that an exercise leaves blank."""
        return BLANK if self.blanks else self.given(x)

    def telling_apart(self, old: ArrayLike, new: ArrayLike) -> "NumberFormat":
        """This format, with up to three more digits if it takes them to show a change."""
        formats = (
            NumberFormat(n, self.blanks) for n in range(self.digits, min(self.digits + 3, 17) + 1)
        )
        return next((each for each in formats if each.given(old) != each.given(new)), self)

    def sum(self, terms: Sequence[ArrayLike], most: int = 4) -> Math:
        """1.6 + 0.321, or a blank for each term."""
        if self.blanks:
            return notation.joined(" + ", [BLANK] * min(len(terms), most))
        return notation.written_sum(terms, self.digits, most)


@dataclass(frozen=True)
class Working:
    """Writes the lines for one trace."""

    trace: Trace
    format: NumberFormat

    def name(self, node: object) -> Math:
        """w"""
        return notation.name(self.trace.names(node))

    def partial(self, of: Node, by: Node) -> Math:
        """∂L/∂w"""
        latex = r"\frac{{\partial {}}}{{\partial {}}}"
        return fill("∂{}/∂{}", self.name(of), self.name(by), latex=latex)

    def delta(self, node: Node) -> Math:
        """δ(w)"""
        return fill("δ({})", self.name(node), latex=r"\delta_{{{}}}")

    def definition(self, node: Node) -> Math:
        """m = w·x"""
        if node.op is None:
            return self.name(node)
        right = formula.applied(node.op, input_terms(node, self.trace.names), node.params)
        return fill("{} = {}", self.name(node), right)

    def forward(self, node: Node) -> Math:
        """m = w·x = 0.8·1.5 = 1.2"""
        parts = [self.definition(node)]
        if node.op is not None and node.op.elementwise and np.ndim(node.result) == 0:
            numbers = [Term(self.format.given(x), x) for x in node.seen]
            parts.append(formula.applied(node.op, numbers, node.params))
        parts.append(self.format.given(self.trace.value(node)))
        return notation.joined(" = ", list({part.text: part for part in parts}.values()))

    def whole_formula(self) -> Math:
        """L = σ(w·x + b) + w², or just L if that would be long."""
        inlined: dict[int, Term] = {}
        for node in self.trace.nodes:
            if node.op is not None:
                inputs = zip(node.inputs, input_terms(node, self.trace.names), strict=True)
                args = [inlined.get(id(x), own) for x, own in inputs]
                inlined[id(node)] = Term(formula.applied(node.op, args, node.params), node.result)
                if len(inlined[id(node)].math.text) > 60 or len(inlined) > 60:
                    return self.name(self.trace.root)
        root = self.trace.root
        return (
            fill("{} = {}", self.name(root), inlined[id(root)].math) if inlined else self.name(root)
        )

    def rule(self, step: Step) -> Math:
        """∂a/∂z = a·(1 − a), or for an op on whole arrays, δ @ Wᵀ"""
        written = BLANK if self.format.blanks else step.math()
        if not step.op.elementwise:
            return written
        return fill("{} = {}", self.partial(step.node, step.input), written)

    def is_product(self, step: Step) -> bool:
        """Whether the step is one number times another."""
        return step.op.elementwise and np.ndim(step.delta) == 0

    def product(self, step: Step) -> Math:
        """0.214 × 1.5, or for arrays, δ ⊙ ∂a/∂z and the axes that it is summed along"""
        if self.is_product(step) and step.local is not None:
            return fill(
                "{} × {}",
                self.format.answer(step.delta),
                self.format.answer(step.local).within(NEGATION),
            )
        product = fill("δ ⊙ {}", self.partial(step.node, step.input))
        if not (axes := step.summed_axes):
            return product
        along = f"axis {axes[0]}" if len(axes) == 1 else f"axes {', '.join(map(str, axes))}"
        return fill("{}{}", product, words(f", summed along {along} (a broadcast)"))

    def passing(self, step: Step) -> Math:
        """0.214 × 1.5 = 0.321"""
        how = self.product(step) if step.op.elementwise else self.rule(step)
        return fill("{} = {}", how, self.format.answer(step.passed))

    def gradient(self, node: Node, most: int = 4) -> Math:
        """1.6 + 0.321 = 1.92"""
        terms = [step.passed for step in self.trace.arrivals.get(node, ())]
        total = self.format.answer(self.trace.grads[node])
        return fill("{} = {}", self.format.sum(terms, most), total) if len(terms) > 1 else total

    def outcome(self, step: Step) -> Math:
        """δ(w) = 1.6 so far, waiting for 1 more"""
        if step.complete:
            return fill("{} = {}", self.delta(step.input), self.gradient(step.input))
        waiting = words(f" so far, waiting for {step.still_to_come:,} more")
        return fill("{} = {}{}", self.delta(step.input), self.format.answer(step.total), waiting)
