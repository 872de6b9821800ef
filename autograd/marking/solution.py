"""The line that a teacher writes for one δ: from the named nodes above it, past the unnamed ones."""

import functools
import math
from collections.abc import Collection, Sequence

import numpy as np

from autograd import ops
from autograd.graph import Node
from autograd.inspection import formula, notation
from autograd.inspection.arithmetic import Sheet
from autograd.inspection.formula import Term
from autograd.inspection.notation import POWER, PRODUCT, SUM, Math, fill
from autograd.inspection.trace import Step, Trace, input_terms
from autograd.ops import Numbers

_LONGEST_INLINE = 40
_MOST_TERMS = 6


class Solutions:
    """A node without a name is written as its formula, since a learner has never heard of v1."""

    def __init__(self, record: Trace, named: Collection[Node] = ()) -> None:
        self.record = record
        self._written: dict[Node, Math] = {}
        self._named = {record.root, *named, *filter(record.names.chosen, record.nodes)}
        for node in record.nodes:
            inlined = None if node in self._named or node.op is None else self._formula(node)
            if inlined is None or len(inlined.text) > _LONGEST_INLINE:
                self._named.add(node)
                inlined = notation.name(record.names(node))
            self._written[node] = inlined

    def _terms(self, node: Node) -> list[Term | Numbers]:
        terms = zip(node.inputs, node.seen, input_terms(node, self.record.names), strict=True)
        return [
            Term(self._written[x], seen) if isinstance(x, Node) and x in self._written else term
            for x, seen, term in terms
        ]

    def _formula(self, node: Node) -> Math:
        assert node.op is not None
        return formula.applied(node.op, self._terms(node), node.params)

    def written(self, node: Node) -> Math:
        """z, or w·x"""
        return self._written[node]

    def input_of(self, node: Node, position: int) -> str:
        return formula.written(self._terms(node)[position]).text

    def delta(self, node: Node) -> Math:
        """δ(z)"""
        return fill("δ({})", self._written[node], latex=r"\delta({})")

    def definition(self, node: Node) -> Math:
        """z = w·x + b, or w·x"""
        if node not in self._named:
            return self._written[node]
        return fill("{} = {}", self._written[node], self._formula(node).within(SUM))

    def chain(self, step: Step) -> list[Step]:
        """The steps from the nearest node that has a name or is a fork, down to this step."""
        steps = [step]
        while steps[0].node not in self._named and len(self.record.arrivals[steps[0].node]) == 1:
            steps.insert(0, self.record.arrivals[steps[0].node][0])
        return steps

    def sender(self, step: Step) -> str:
        """What to call the place that a delta comes from."""
        return self.definition(step.node).text

    def rule(self, steps: Sequence[Step]) -> Math:
        """δ(z) × x + δ(L) × 2·w"""
        terms = [self._rule(self.chain(step)) for step in steps[:_MOST_TERMS]]
        return notation.joined(" + ", terms + ([fill("…")] if steps[_MOST_TERMS:] else []))

    def _rule(self, chain: list[Step]) -> Math:
        so_far = self.delta(chain[0].node)
        for step in chain:
            node = step.node
            delta, y = Term(so_far, step.delta), Term(self._written[node], node.result)
            rule = formula.derivative(
                step.op, step.position, delta, y, self._terms(node), node.params
            )
            if step.op is ops.reduce_sum and step is not chain[-1] and not np.ndim(step.delta):
                continue  # each term of a total gets its delta as it is
            if not step.op.elementwise:
                so_far = rule
            elif rule.text != "1":
                sign = "⊙" if isinstance(step.local, np.ndarray) else "×"
                factors = (
                    so_far.within(PRODUCT),
                    rule.within(POWER if "−" in rule.text[:1] else PRODUCT),
                )
                so_far = fill(f"{{}} {sign} {{}}", *factors, tightness=PRODUCT)
            if axes := step.summed_axes:
                along = notation.words(f", axis {', '.join(map(str, axes))}")
                so_far = fill("{}({}{})", notation.words("sum"), so_far, along)
        return so_far

    def line(self, label: Math, steps: Sequence[Step], result: Numbers) -> Math:
        """δ(w) = δ(z) × x + δ(L) × 2·w = 0.214 × 1.5 + 1 × 1.6 = 1.92"""
        if not steps:
            return fill("{} = {}", label, notation.numbers(result))
        chains = [self.chain(step) for step in steps]
        start = fill("{} = {}", label, self.rule(steps))
        if steps[_MOST_TERMS:] or not all(step.is_product for chain in chains for step in chain):
            return fill("{} = {}", start, notation.numbers(result))
        terms = [[chain[0].delta, *_factors(chain)] for chain in chains]
        if len(terms) == len(terms[0]) == 1:
            return fill("{} = {}", start, notation.numbers(result))
        lengths = list(map(len, terms))
        template = " + ".join(" × ".join(["{}"] * length) for length in lengths)
        operands = [factor for term in terms for factor in term]
        redo = functools.partial(_sum_of_products, lengths)
        return fill("{} = {}", start, Sheet().equation(template, operands, redo, result).math)


def _factors(chain: list[Step]) -> list[Numbers]:
    """The local derivatives, without those that are 1 by their formula."""
    return [step.local for step in chain if step.local is not None and step.formula != "1"]


def _sum_of_products(lengths: list[int], *numbers: float) -> float:
    remaining = iter(numbers)
    return sum(math.prod(next(remaining) for _ in range(length)) for length in lengths)
