"""Find the first wrong number in a learner's graph: values going forward, then grads going back.

Each number is compared with what the numbers just before it give, so a mistake shows where it was
made. A number is wrong only if it fits no meaning of the graph, and certain to be the fault of their
class only if that does no better on a fresh copy.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from autograd import ops
from autograd.checking.engines.expression import Expression, Step, on_leaves
from autograd.checking.engines.meanings import meanings
from autograd.checking.engines.reading import read_graph
from autograd.checking.engines.running import BACKWARD, FORWARD_ONLY, Crash, Engine

_MOST_CHOICES = 64
_FRESH_RUNS = 16  # a wrong sweep may be right by luck, in some orders of a set
_AT_A_KINK = {ops.relu: (0.0, 0.5, 1.0), ops.absolute: (0.0, -1.0, 1.0)}


class Verdict(NamedTuple):
    """The first number that does not follow from those before it."""

    node: int
    attribute: str
    """Either "data" or "grad"."""
    expected: list[float]
    """More than one, if the graph has several meanings."""
    is_certain: bool
    """If not, a fresh run did not repeat it: the number may be old, or set by hand."""


class Judgement:
    """Their graph, what could be checked in it, and the verdict if a number is wrong."""

    def __init__(self, root: object, most_nodes: int) -> None:
        self.nodes = read_graph(root, most_nodes)
        self.engine = Engine(type(root), type(root).__name__)
        self.values = [node.value for node in self.nodes]
        self.meanings = [meanings(x, self.engine) if x.inputs else [] for x in self.nodes]
        self.users: list[list[int]] = [[] for _ in self.nodes]
        for user, node in enumerate(self.nodes):
            for source in dict.fromkeys(node.inputs):
                self.users[source].append(user)
        self.unchecked_values: set[int] = set()
        self.right_grads: dict[int, float] = {}
        """The grads that were checked, and found right."""
        self.verdict = min(self._wrong_values(), default=None)
        self.after_backward = any(node.grad for node in self.nodes)
        if self.after_backward and self.verdict is None:
            self.verdict = self._first_wrong_grad()
        only_leaves = not any(node.grad for node in self.nodes if node.inputs)
        self.has_old_grads = only_leaves and self.after_backward and not self._is_their_sweep()
        if self.has_old_grads:
            self.after_backward, self.right_grads = False, {}
            if self.verdict and self.verdict.attribute == "grad":
                self.verdict = None

    def slopes(self, user: int) -> list[list[tuple[int, float]]]:
        """For each meaning of a node, its inputs with their local derivatives."""
        return [
            list(zip(each.inputs, way, strict=True))
            for each in self.meanings[user]
            for way in self._right_slopes(each, self.values[user])
        ]

    def _right_slopes(self, step: Step, result: float) -> list[list[float]]:
        """At a kink there is a choice. Where there is no derivative, NaN leaves a grad unchecked."""
        op, xs = step.operation.op, step.operands(self.values)
        if op in _AT_A_KINK and xs[0] == 0:
            return [[slope] for slope in _AT_A_KINK[op]]
        slopes = step.slopes(self.values, result)
        if op is ops.power and xs == [0, 0]:
            slopes[0] = math.nan
        if op is ops.power and xs[0] <= 0 and len(slopes) == 2:
            slopes[1] = math.nan  # the exponent's slope holds the logarithm of the base
        return [slopes]

    def _is_their_sweep(self) -> bool:
        """Whether grads on the leaves alone are this graph's, and not those of the one before."""
        has_one = any(self.nodes[place].grad for place in self.right_grads)
        return self.verdict is None and has_one

    def _wrong_values(self) -> Iterator[Verdict]:
        """It keeps only those meanings of each node that give its value."""
        for place, node in enumerate(self.nodes):
            steps = self.meanings[place]
            results = [each.value(self.values) for each in steps]
            size = max(map(self._size, steps), default=0)
            fitting = [x for x, y in zip(steps, results, strict=True) if _near(node.value, y, size)]
            if fitting:
                self.meanings[place] = fitting
            elif results and all(map(math.isfinite, results)):
                certain = all(map(self._is_wrong_afresh, steps))
                yield Verdict(place, "data", list(dict.fromkeys(results)), certain)
            elif node.inputs:
                self.meanings[place] = []
                self.unchecked_values.add(place)

    def _size(self, step: Step) -> float:
        """How large the numbers in its formula are. That of a function such as tanh holds a 1."""
        sizes = [abs(self.values[i]) for i in step.inputs]
        return max(*sizes, 1.0) if len(step.operation.op.rules) == 1 else max(sizes)

    def _first_wrong_grad(self) -> Verdict | None:
        sizes = self._sizes_of_grads()
        for place, node in reversed(list(enumerate(self.nodes))):
            expected = self._possible_grads(place)
            if not expected or node.is_frozen or not math.isfinite(sizes[place]):
                continue
            # A slope near 0, such as 1 - tanh², is still rounded at the size of 1.
            size = 10 * sizes[place] + sum(abs(self.right_grads[i]) for i in self.users[place])
            if any(_near(node.grad or 0.0, each, size) for each in expected):
                self.right_grads[place] = node.grad or 0.0
            elif node.inputs and not node.grad and self._drops_inner_grads:
                if len(expected) == 1:
                    self.right_grads[place] = expected[0]
            else:
                return Verdict(place, "grad", expected, not self._grad_is_right_afresh(place))
        return None

    @functools.cached_property
    def _drops_inner_grads(self) -> bool:
        """Whether their class gives the leaves their grads and keeps no others, as PyTorch does."""
        known = [steps[0].operation for steps in self.meanings if steps]
        operation = next((each for each in known if len(each.node_positions) == 2), None)
        if operation is None:
            kept = any(node.grad for node in self.nodes[:-1] if node.inputs)
            return bool(self.nodes[0].grad) and not kept
        chain = Expression((2.0, 3.0), (Step(operation, (0, 1)), Step(operation, (2, 1))))
        try:
            grads = self.engine.run(chain, BACKWARD).grads
        except Crash:
            return False
        return bool(grads[0]) and not grads[2]

    def _sizes_of_grads(self) -> list[float]:
        """Each grad if no deltas cancelled. A class that goes path by path rounds at this size."""
        sizes = [0.0] * (len(self.nodes) - 1) + [1.0]
        for user in reversed(range(len(self.nodes))):
            for source, slope in itertools.chain(*self.slopes(user)):
                sizes[source] += sizes[user] * abs(slope)
        return sizes

    def _possible_grads(self, place: int) -> list[float]:
        """The sums that the deltas into a node may have."""
        if not self.users[place]:
            return [1.0]
        parts = []
        for user in self.users[place]:
            if user not in self.right_grads or not self.meanings[user]:
                return []
            above = self.right_grads[user]
            slopes = [sum(x for i, x in way if i == place) for way in self.slopes(user)]
            parts.append(list(dict.fromkeys(above * slope for slope in slopes)))
        if math.prod(map(len, parts)) > _MOST_CHOICES:
            return []
        sums = list(dict.fromkeys(map(sum, itertools.product(*parts))))
        return sums if all(map(math.isfinite, sums)) else []

    def _is_wrong_afresh(self, step: Step) -> bool:
        alone = on_leaves(step, self.values)
        try:
            value = self.engine.run(alone, FORWARD_ONLY).values[-1]
        except Crash:
            return False
        return not _near(value, alone.values[-1], self._size(step))

    def _grad_is_right_afresh(self, place: int) -> bool:
        """In the copy, a node that has no known meaning is a leaf."""
        leaves = [i for i, steps in enumerate(self.meanings) if not steps]
        results = [i for i, steps in enumerate(self.meanings) if steps]
        new = {old: i for i, old in enumerate(leaves + results)}
        steps = [self.meanings[i][0] for i in results]
        copy = Expression(
            tuple(self.values[i] for i in leaves),
            tuple(each._replace(inputs=tuple(new[i] for i in each.inputs)) for each in steps),
        )
        try:
            runs = [self.engine.run(copy, BACKWARD, scatter=True) for _ in range(_FRESH_RUNS)]
        except Crash:
            return False
        return all(_near(run.grads[new[place]] or 0.0, copy.grads[new[place]], 0) for run in runs)


def _near(found: float, expected: float, size: float) -> bool:
    """Loose enough for float32, whose error grows with the `size` of what went into a number."""
    return math.isclose(found, expected, rel_tol=1e-4, abs_tol=1e-6 * size)
