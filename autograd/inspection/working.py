"""The working for a trace: each line that a teacher would write. Pictures and text share them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from autograd.graph import Node
from autograd.inspection import formula, notation
from autograd.inspection.arithmetic import Equation, Sheet
from autograd.inspection.formula import Term
from autograd.inspection.notation import ATOM, BLANK, SUM, Math, fill, words
from autograd.inspection.trace import Step, Trace, input_terms
from autograd.inspection.trace_numbers import TraceNumbers
from autograd.ops import Numbers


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


class Working:
    """Writes the lines for one trace, each of them true as printed.

    A number reads the same wherever it stands, so its digits depend on every line that has it.
    `nodes` and `steps` are those that will be shown. A sum is cut short after `most_terms`.
    """

    def __init__(
        self,
        trace: Trace,
        format: NumberFormat,
        nodes: Iterable[Node] = (),
        steps: Iterable[Step] = (),
        most_terms: int = 4,
    ) -> None:
        self.trace, self.format = trace, format
        self.numbers = TraceNumbers(trace, Sheet(format.digits, format.blanks), most_terms)
        for node in nodes:
            self.numbers.state_node(node)
        for step in steps:
            self.numbers.state_step(step)

    def name(self, node: object) -> Math:
        """w"""
        return notation.name(self.trace.names(node))

    def partial(self, of: Node, by: Node) -> Math:
        """∂L/∂w"""
        latex = r"\frac{{\partial {}}}{{\partial {}}}"
        return fill("∂{}/∂{}", self.name(of).within(ATOM), self.name(by).within(ATOM), latex=latex)

    def local(self, step: Step) -> Math:
        """∂a/∂z. In b = a + a, each arrow has only its own use's share of ∂b/∂a, and says so."""
        partial = self.partial(step.node, step.input)
        uses = [i for i, x in enumerate(step.node.inputs) if x is step.input]
        if len(uses) == 1:
            return partial
        return fill("{}{}", partial, words(f" (use {uses.index(step.position) + 1})"))

    def delta(self, node: Node) -> Math:
        """δ(w)"""
        return self.of(self.name(node))

    def of(self, name: Math) -> Math:
        """δ(v), for any name."""
        return fill("δ({})", name, latex=r"\delta_{{{}}}")

    def final_name(self, node: Node) -> Math:
        """∂L/∂w, or δ(w) where a seed makes the two differ."""
        root = self.trace.root
        return self.partial(root, node) if self.seeded_with_one else self.delta(node)

    def meaning(self, of: Math) -> Math:
        """What the δ of a node is: ∂L/∂v, perhaps times a seed."""
        template = "∂{}/∂{}" if self.seeded_with_one else "seed × ∂{}/∂{}"
        return fill(template, self.name(self.trace.root).within(ATOM), of)

    @property
    def seeded_with_one(self) -> bool:
        """Whether each δ is simply a derivative of the loss."""
        seed = self.trace.grads[self.trace.start]
        return bool(np.size(seed) == 1 and np.all(seed == 1))

    def terms(self, node: Node) -> list[Term | Numbers]:
        """A node's inputs: names, and constants with the digits that its lines need."""
        terms = input_terms(node, self.trace.names)
        self.numbers.sheet.settle()
        for position, term in enumerate(terms):
            if isinstance(term, float) and term not in formula.CONSTANTS:
                terms[position] = float(self.numbers.input(node, position).rounded())
        return terms

    def definition(self, node: Node) -> Math:
        """m = w·x"""
        if node.op is None:
            return self.name(node)
        right = formula.applied(node.op, self.terms(node), node.params)
        return fill("{} = {}", self.name(node), right.within(SUM))

    def forward(self, node: Node) -> Math:
        """m = w·x = 0.8·1.5 = 1.2"""
        line, computed = self.definition(node), self.numbers.forward.get(node)
        value = self.numbers.value(node).math
        if computed and node.op is not None and node.op.elementwise and np.ndim(node.result) == 0:
            terms = [Term(x.math, x.value) for x in computed.operands]
            filled_in = formula.applied(node.op, terms, node.params)
            if filled_in.text != value.text:
                line = fill("{} = {}", line, filled_in)
        return _equal(line, value, computed)

    def whole_formula(self) -> Math:
        """L = σ(w·x + b) + w², or just L if that would be long."""
        root = self.trace.root
        inlined: dict[int, Term] = {}
        for node in self.trace.nodes:
            if node.op is not None:
                inputs = zip(node.inputs, self.terms(node), strict=True)
                args = [inlined.get(id(x), own) for x, own in inputs]
                inlined[id(node)] = Term(formula.applied(node.op, args, node.params), node.result)
                if len(inlined[id(node)].math.text) > 60 or len(inlined) > 60:
                    return self.name(root)
        if not inlined:
            return self.name(root)
        return fill("{} = {}", self.name(root), inlined[id(root)].math.within(SUM))

    def rule(self, step: Step) -> Math:
        """∂a/∂z = a·(1 − a), or for an op on whole arrays, δ @ Wᵀ"""
        written = BLANK if self.format.blanks else step.math(self.terms(step.node)).within(SUM)
        if not step.op.elementwise:
            return written
        return _equal(self.local(step), written, self.numbers.rules.get(step))

    def product(self, step: Step) -> Math:
        """0.214 × 1.5, or for arrays, δ ⊙ ∂a/∂z and the axes that it is summed along"""
        if step in self.numbers.products:
            return self.numbers.products[step].left
        product = fill("δ ⊙ {}", self.local(step))
        if not (axes := step.summed_axes):
            return product
        along = f"axis {axes[0]}" if len(axes) == 1 else f"axes {', '.join(map(str, axes))}"
        return fill("{}{}", product, words(f", summed along {along} (a broadcast)"))

    def passing(self, step: Step) -> Math:
        """0.214 × 1.5 = 0.321"""
        how = self.product(step) if step.op.elementwise else self.rule(step)
        line = self.numbers.products.get(step) or self.numbers.array_rules.get(step)
        return _equal(how, self.numbers.passed(step).math, line)

    def gradient(self, node: Node) -> Math:
        """1.6 + 0.321 = 1.92"""
        fork, grad = self.numbers.forks.get(node), self.numbers.grad(node)
        if fork is None:
            return grad.math
        if notation.fits_a_line(grad.value):
            return fork.math
        # Only the terms' norms could be written, and norms do not add.
        count = len(self.trace.arrivals[node])
        return fill("{} = {}", words(f"sum of {count:,} {self.trace.NOUN}"), grad.math)

    def outcome(self, step: Step) -> Math:
        """δ(w) = 1.6 so far, waiting for 1 more"""
        if step.complete:
            amount = self.gradient(step.receiver)
        else:
            waiting = words(f" so far, waiting for {step.still_to_come:,} more")
            amount = fill("{}{}", self.numbers.so_far(step).math, waiting)
        return _equal(self.delta(step.receiver), amount, self.numbers.array_rules.get(step))


def _equal(left: Math, right: Math, line: Equation | None) -> Math:
    return fill(f"{{}} {line.sign if line else '='} {{}}", left, right)
