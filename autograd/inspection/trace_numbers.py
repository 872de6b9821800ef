"""The numbers of a trace, and every line that a reader can redo from them."""

import functools
from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike

from autograd.graph import Node
from autograd.inspection import notation
from autograd.inspection.arithmetic import LARGEST_ARRAY, Equation, Number, Operand, Sheet
from autograd.inspection.names import is_named
from autograd.inspection.trace import Step, Trace, replayed
from autograd.inspection.windowed import Windowed
from autograd.ops import Array

_TYPED_DIGITS = 6  # a constant that is no longer than this was probably typed, and is kept whole


class TraceNumbers:
    """One `Number` for each value and delta, so that it has the same digits wherever it stands."""

    def __init__(self, trace: Trace, sheet: Sheet, most_terms: int) -> None:
        self.trace, self.sheet, self.most_terms = trace, sheet, most_terms
        self._numbers: dict[Hashable, Number] = {}
        self.forward: dict[Node, Equation] = {}
        """A node's value, from its inputs."""
        self.rules: dict[Step, Equation] = {}
        """A local derivative, from the values in its formula."""
        self.products: dict[Step, Equation] = {}
        """δ × local derivative = δ passed on."""
        self.array_rules: dict[Step, Equation] = {}
        """The δ that a step between arrays passes on."""
        self.forks: dict[Node, Equation] = {}
        """The sum of the deltas that reach a node."""

    def _once(self, key: Hashable, number: Number) -> Number:
        return self._numbers.setdefault(key, number)

    def named(self, x: object, numbers: ArrayLike) -> Number:
        """What a node or a constant array holds."""
        return self._once(id(x), self.sheet.number(numbers))

    def value(self, node: Node) -> Number:
        """What a node of the trace holds."""
        return self.named(node, self.trace.value(node))

    def input(self, node: Node, position: int) -> Number:
        """What a node saw of one input."""
        x, seen = node.inputs[position], node.seen[position]
        if not is_named(x):
            constant = self.sheet.number(float(seen))
            if float(notation.decimal(seen, _TYPED_DIGITS)) == seen:
                constant.digits = max(constant.digits, _TYPED_DIGITS)
            return self._once((node, position), constant)
        shared = self.value(x) if self.trace.follows(x) else self.named(x, seen)
        if np.array_equal(shared.value, seen, equal_nan=True):
            return shared
        return self._once((node, position), self.sheet.number(seen))  # its .data was changed

    def passed(self, step: Step) -> Number:
        """The delta that a step passes on."""
        return self._once(step, self.sheet.answer(step.passed))

    def so_far(self, step: Step) -> Number:
        """The sum of the deltas that have reached the step's input."""
        if step is self.trace.arrivals[step.receiver][0]:
            return self.passed(step)
        return self._once((step, "so far"), self.sheet.answer(step.total))

    def grad(self, node: Node) -> Number:
        """A node's δ. An exercise gives that of the loss."""
        if node is self.trace.start:
            return self._once("seed", self.sheet.number(self.trace.grads[node]))
        return self.so_far(self.trace.arrivals[node][-1])

    def state_node(self, node: Node) -> None:
        """Have the node's value, and the sum of its deltas, hold as printed."""
        if (op := node.op) is not None and node not in self.forward:
            self.forward[node] = self.sheet.equation(
                "", self._inputs(node), lambda *xs: op.kernel(*xs, **node.params), self.value(node)
            )
        self.state_fork(node)

    def state_step(self, step: Step) -> None:
        """Have the step's rule, and the delta that it passes on, hold as printed."""
        node, sheet = step.node, self.sheet
        values = [self.value(node), *self._inputs(node)]

        def local(y: Array, *xs: Array) -> Array:
            return np.asarray(step.op.local(step.position, y, xs, node.params))

        if step.is_product:
            self.rules[step] = sheet.equation("", values, local, np.asarray(step.local))
            factors = [self.grad(step.sender), self.rules[step].result]
            self.products[step] = sheet.product(factors, self.passed(step))
        else:
            operands = [self.grad(step.sender), *values]
            self.array_rules[step] = sheet.equation("", operands, step.pass_on, self.passed(step))
        arrivals = self.trace.arrivals[step.receiver]
        if 1 < (count := len(arrivals) - step.still_to_come) <= self.most_terms:
            sheet.total([*map(self.passed, arrivals[:count])], self.so_far(step), count)
        self.state_fork(step.receiver)

    def state_window(self, window: Windowed) -> None:
        """Have a convolution or a pooling, and the deltas that leave it, hold as printed."""
        if np.size(window.nodes[-1].result) > LARGEST_ARRAY:
            return
        given = window.images, window.weight, window.bias
        sources = [x for x in given if self.trace.follows(x)]
        inputs, last = [self.value(x) for x in sources], window.nodes[-1]
        inside = set(window.nodes)
        steps = [step for step in self.trace.steps if step.node in inside]

        def forward(*xs: Array) -> dict[int, Array]:
            return replayed(window.nodes, dict(zip(map(id, sources), xs, strict=True)))

        def passed(wanted: Step, delta: Array, *xs: Array) -> Array:
            values, deltas = forward(*xs), {last: delta}
            for step in steps[: steps.index(wanted) + 1]:
                node = step.node
                seen = [
                    values.get(id(x), own) for x, own in zip(node.inputs, node.seen, strict=True)
                ]
                deltas[step.input] = np.asarray(step.pass_on(deltas[node], values[id(node)], *seen))
            return deltas[wanted.input]

        self.sheet.equation("", inputs, lambda *xs: forward(*xs)[id(last)], self.value(last))
        for step in steps:
            if step.receiver not in inside:
                redo = functools.partial(passed, step)
                self.sheet.equation("", [self.grad(last), *inputs], redo, self.passed(step))

    def state_fork(self, node: Node) -> None:
        """Have the sum of the node's deltas hold as printed."""
        arrivals, most = self.trace.arrivals.get(node, []), self.most_terms
        if len(arrivals) > 1 and node not in self.forks:
            terms: list[Operand] = [*map(self.passed, arrivals[:most])]
            terms += [step.passed for step in arrivals[most:]]
            self.forks[node] = self.sheet.total(terms, self.grad(node), most)

    def _inputs(self, node: Node) -> list[Number]:
        return [self.input(node, position) for position in range(len(node.inputs))]
