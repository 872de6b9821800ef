"""Small expressions, each of which shows one usual mistake.

A mistake is named only if the wrong number is the one that it would give. The sweep is tried with
+ and * alone, before the other operations, since those may be built from them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from autograd import ops
from autograd.checking.engines.abilities import Abilities, alone
from autograd.checking.engines.expression import Expression, on_leaves, pruned, step
from autograd.checking.engines.operations import Operation, on_nodes
from autograd.checking.engines.running import BACKWARD, FORWARD_ONLY, Failure, Mistake
from autograd.checking.engines.slips import at_several_points, cause_in_one_step

_TRIES_FOR_THE_ORDER = 32  # a wrong sweep may be right by luck, in some orders of a set
_SORT = "Sort the nodes so that each comes after its inputs, and run the rules from last to first."


class _Finding(NamedTuple):
    failure: Failure
    cause: str = ""


class Experiments:
    """They go from the simplest up, so that each can count on what those before it have shown."""

    def __init__(self, abilities: Abilities) -> None:
        self.abilities, self.engine = abilities, abilities.engine
        self.operations = abilities.operations
        self.basic = [x for x in map(on_nodes, [ops.add, ops.multiply]) if x in self.operations]
        self.link = self.basic[-1] if self.basic else None
        """What joins the nodes of an experiment: * if the class has it, and else +."""

    def run(self) -> None:
        """Raise the first `Mistake` that is found."""
        if failure := self.engine.failure(Expression((-0.3125,), ()), FORWARD_ONLY, tries=1):
            raise failure.mistake("__init__ has to keep the number in .data as it is.")
        for operation in self.operations:
            _raise_the_clearest(self._alone(operation, FORWARD_ONLY))
        if not self.abilities.has_backward:
            return
        _raise_the_clearest(self._start())
        _raise_the_clearest(self._sweep())
        for operation in self.operations:
            if operation not in self.basic:
                _raise_the_clearest(self._alone(operation, BACKWARD))
                _raise_the_clearest(self._among_others(operation))

    def explain(self, failure: Failure) -> Mistake:
        """A failure that was found at random. If one of its steps fails alone, that is shown."""
        values = failure.expression.values
        for each in failure.expression.steps:
            single = on_leaves(each, values)
            for ending in dict.fromkeys([FORWARD_ONLY, failure.ending]):
                if (smaller := self.engine.failure(single, ending)) and smaller.is_steady:
                    return smaller.mistake(cause_in_one_step(self.engine, smaller))
        return failure.mistake("Each step is right alone, so the mistake is in how they combine.")

    def _start(self) -> Iterator[_Finding]:
        """The seed, and what else would spoil every gradient alike."""
        expression = alone((self.basic or self.operations)[0])
        failure = self.engine.failure(expression)
        if failure is None or failure.wrong.attribute == "data":
            return
        leaf, seed = failure.wrong.node, failure.runs[0].grads[-1]
        start, right = self.engine.run(expression).grads[leaf], expression.grads[leaf]
        if start and _gives(failure, leaf, [start + right, start + start * right]):
            yield _Finding(failure, f"A new node's grad starts at {start:g}. Start it at 0.")
        elif _gives(failure, leaf, [0]) and self._arrives_if_seeded(expression, "L", leaf):
            cause = "The seed is missing. backward() has to start with self.grad = 1: dL/dL is 1."
            yield _Finding(failure, cause)
        elif seed is not None and seed != 1 and _gives(failure, leaf, [seed * right]):
            yield _Finding(failure, f"The seed is wrong: L.grad is {seed:g}, but dL/dL is 1.")
        elif self._all_are_scaled_by(0):
            cause = "No operation passes a delta on. Does backward() run the rules of the nodes?"
            yield _Finding(failure, cause)
        elif self._all_are_scaled_by(2):
            cause = "A node is visited twice: for every operation, L passes on double its delta."
            yield _Finding(failure, cause)

    def _arrives_if_seeded(self, expression: Expression, name: str, leaf: int) -> bool:
        """Whether a delta reaches the leaf, if we give the node of this name its grad by hand."""
        if self.abilities.grad_is_read_only:
            return False
        return bool(self.engine.run(expression, (f"{name}.grad = 1.0", *BACKWARD)).grads[leaf])

    def _all_are_scaled_by(self, factor: float) -> bool:
        if len({each.method for each in self.operations}) < 2:
            return False
        return all(
            each.agrees(self.engine.run(each, BACKWARD).grads[0], factor * each.grads[0])
            for each in map(alone, self.basic if len(self.basic) == 2 else self.operations)
        )

    def _sweep(self) -> Iterator[_Finding]:
        if self.link is None:
            return
        if not self.abilities.grad_is_read_only:
            yield from self._second_pass(self.link)
        for operation in self.basic:
            yield from self._alone(operation, BACKWARD)
        for operation in self.basic:
            yield from self._among_others(operation)
        yield from self._long_chain(self.link)
        yield from self._equal_numbers(self.link)
        yield from self._forks(self.link)

    def _among_others(self, operation: Operation) -> Iterator[_Finding]:
        if self.link is not None:
            yield from self._delta_from_above(operation, self.link)
            for position in range(len(operation.node_positions)):
                yield from self._delta_goes_on(operation, position, self.link)
            for position in range(len(operation.node_positions)):
                yield from self._deltas_add(operation, position, self.link)
        if len(operation.node_positions) == 2:
            yield from self._same_input_twice(operation)

    def _alone(self, operation: Operation, ending: tuple[str, ...]) -> Iterator[_Finding]:
        for expression in at_several_points(operation):
            if failure := self.engine.failure(expression, ending, tries=4 if ending else 1):
                cause = cause_in_one_step(self.engine, failure) if failure.is_steady else ""
                yield _Finding(failure, cause)
                return

    def _second_pass(self, link: Operation) -> Iterator[_Finding]:
        """Two steps of training: the leaves stay, and the rest is built anew."""
        expression = alone(link)
        again = (*BACKWARD, "a.grad = b.grad = 0.0", *expression.step_lines(), *BACKWARD)
        if self.engine.failure(expression, tries=_TRIES_FOR_THE_ORDER):
            return
        if failure := self.engine.failure(expression, again):
            cause = (
                "The first backward() is right, and the second is not, so something is left over. "
                "A default such as `order=[]`, or a list on the class, lasts from call to call."
            )
            yield _Finding(failure, cause)

    def _delta_from_above(self, operation: Operation, link: Operation) -> Iterator[_Finding]:
        """So far the result's delta was 1, which hides whether the rule multiplies by it."""
        scaled = step(link, 3, 2) if link.op is ops.multiply else step(link, 3, 3)
        expression = pruned((2.0, 3.0, 5.0), [step(operation, 0, 1), scaled])
        if not (failure := self.engine.failure(expression)):
            return
        leaf, result = failure.wrong.node, len(expression.leaves)
        delta, cause = expression.grads[result], ""
        arrived = _gives(failure, result, [delta]) and failure.is_steady
        if arrived and _gives(failure, leaf, [expression.grads[leaf] / delta]):
            cause = (
                f"The rule of {operation.title()} leaves out the delta from above. The chain rule "
                "multiplies the local derivative by the result's .grad."
            )
        elif arrived and all(run.grads[leaf] for run in failure.runs):
            cause = f"The rule of {operation.title()} is right only if the result's .grad is 1."
        yield _Finding(failure, cause)

    def _delta_goes_on(
        self, operation: Operation, position: int, link: Operation
    ) -> Iterator[_Finding]:
        """So far the inputs were leaves, which hides whether the sweep goes on to them."""
        if not (failure := self.engine.failure(_on_a_result(operation, position, link))):
            return
        cause = ""
        if _gives(failure, 0, [0]):
            others = [_on_a_result(each, i, link) for each in self.basic for i in (0, 1)]
            cause = self._too_late(failure)
            if not cause and any(self.engine.run(each, BACKWARD).grads[0] for each in others):
                cause = (
                    f"The sweep does not go on to {failure.expression.names[-2]}. The result of "
                    f"{operation.title()} has to remember each of its inputs."
                )
            cause = cause or (
                "The sweep stops after the rule of L. Each result has to remember its inputs, and "
                "backward() has to run the rule of every node behind L, from last to first."
            )
        yield _Finding(failure, cause)

    def _too_late(self, failure: Failure) -> str:
        """Whether the first step's rule does run: it passes on a delta that is there in time."""
        expression = failure.expression
        first_result = expression.names[len(expression.leaves)]
        if _gives(failure, 0, [0]) and self._arrives_if_seeded(expression, first_result, 0):
            return (
                f"The order is wrong: a node's rule runs before any delta has reached it. {_SORT}"
            )
        return ""

    def _long_chain(self, link: Operation) -> Iterator[_Finding]:
        """No order but the right one takes a delta down all of it."""
        steps = [step(link, 0, 1), *(step(link, node, 1) for node in range(2, 9))]
        if failure := self.engine.failure(Expression((2.0, 1.25), tuple(steps))):
            yield _Finding(failure, self._too_late(failure))

    def _deltas_add(
        self, operation: Operation, position: int, link: Operation
    ) -> Iterator[_Finding]:
        """L gives the leaf a delta, and in any order the operation's own comes after it."""
        expression = pruned((2.0, 3.0), [step(operation, 0, 1), step(link, 2, position)])
        if failure := self.engine.failure(expression):
            cause, name = "", expression.names[position]
            no_fork = pruned((2.0, 3.0, 5.0), [step(operation, 0, 1), step(link, 3, 2)])
            last_delta = expression.deltas_into(position)[:1]
            if _gives(failure, position, last_delta) and not self.engine.failure(no_fork):
                cause = (
                    f"`=` where `+=` belongs: {name} is used twice, and the delta from "
                    f"{operation.title()} replaces the one that was there. Deltas have to add up."
                )
            yield _Finding(failure, cause)

    def _same_input_twice(self, operation: Operation) -> Iterator[_Finding]:
        expression = Expression((3.0,), (step(operation, 0, 0),))
        if failure := self.engine.failure(expression):
            cause = ""
            if _gives(failure, 0, expression.deltas_into(0)):
                cause = (
                    f"When both operands of {operation.title()} are one node, it gets only one of "
                    "its two deltas. A set, or the keys of a dict, would hold that node once."
                )
            yield _Finding(failure, cause)

    def _equal_numbers(self, link: Operation) -> Iterator[_Finding]:
        steps = (step(link, 0, 1), step(link, 2, 3), step(link, 4, 5))
        if failure := self.engine.failure(Expression((2.0, 3.0, 2.0, 3.0), steps)):
            cause = ""
            if not self.engine.failure(Expression((2.0, 3.0, 0.5, 1.5), steps)):
                cause = (
                    "With other numbers it is right: two nodes that hold the same number are taken "
                    "for one. Tell nodes apart by what they are, not by .data or by an __eq__."
                )
            yield _Finding(failure, cause)

    def _forks(self, link: Operation) -> Iterator[_Finding]:
        """c is used twice. What reaches a shows how much c has passed on."""
        shapes = [
            [(0, 1), (2, 1), (2, 3)],
            [(0, 1), (2, 1), (3, 2)],
            [(0, 1), (2, 1), (1, 2), (3, 4)],  # wrong whichever branch goes first
            [(0, 1), (2, 1), (3, 1), (2, 4)],  # wrong level by level, too
            [(0, 1), (2, 1), (3, 1), (4, 2)],
            [(0, 1), (2, 2)],
        ]
        for shape in shapes:
            expression = Expression((2.0, 3.0), tuple(step(link, *inputs) for inputs in shape))
            if failure := self.engine.failure(expression, tries=_TRIES_FOR_THE_ORDER):
                yield _Finding(failure, _cause_at_a_fork(failure))


def _raise_the_clearest(findings: Iterator[_Finding]) -> None:
    """A finding with a cause is clearer than one without, and then one that shows in every run."""
    unclear = []
    for failure, cause in findings:
        if cause and failure.is_steady:
            raise failure.mistake(cause)
        unclear.append(_Finding(failure, cause))
    if unclear:
        failure, cause = max(unclear, key=lambda each: (bool(each.cause), each.failure.is_steady))
        raise failure.mistake(cause)


def _gives(failure: Failure, node: int, predicted: Sequence[float]) -> bool:
    """Whether the values are right, and in each wrong run the node's grad is one of these."""
    agrees = failure.expression.agrees
    return failure.wrong.attribute == "grad" and all(
        any(agrees(run.grads[node], each) for each in predicted) for run in failure.runs
    )


def _cause_at_a_fork(failure: Failure) -> str:
    expression = failure.expression
    parts, total = expression.deltas_into(2), expression.grads[2]
    slope = expression.grads[0] / total
    if _gives(failure, 0, [slope * (total + part) for part in [*parts, total]]):
        return (
            "A node is visited twice: c is used twice, and its rule runs once for each use. It has "
            "to run once, when all its deltas are in. Keep a set of the nodes that have been seen. "
            + _SORT
        )
    if _gives(failure, 0, [slope * part for part in [*parts, 0]]):
        return (
            "The order is wrong: c is used twice, and passes its delta on before both parts have "
            f"arrived. {_SORT}"
        )
    return ""


def _on_a_result(operation: Operation, position: int, link: Operation) -> Expression:
    """The operation, with a node that is no leaf at one position."""
    last = step(operation, 3, 2) if position == 0 else step(operation, 2, 3)
    return pruned((0.5, 1.5, 3.0), [step(link, 0, 1), last])
