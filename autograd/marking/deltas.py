"""`mark`: the questions of a backward pass, one for the δ of each node."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.graph import Node
from autograd.inspection.notation import Math
from autograd.inspection.trace import Step, Trace, trace
from autograd.marking import slips
from autograd.marking.by_hand import carried_on, steps_behind
from autograd.marking.marks import Marks, marked, require_mapping
from autograd.marking.question import Question, Slip, Written
from autograd.marking.rounding import RoundedPasses, forms_for
from autograd.marking.solution import Solutions
from autograd.ops import Array, Numbers

MOST_NODES, MOST_NUMBERS = 500, 10_000
_MOST_SUSPECTS = 24


def mark(
    loss: Node,
    answers: Mapping[str, object] | Mapping[Node, object],
    *,
    asked: Iterable[str | Node] | None = None,
    seed: ArrayLike | None = None,
    hints: bool = False,
) -> Marks:
    """Mark deltas that were worked by hand: for each name, ∂loss/∂that. No `.grad` changes.

    An answer is right if it agrees to the digits written, two at least. Rounding along the way
    costs nothing, and a mistake that is carried on rightly counts once. `asked` names what has to
    be answered, by default the leaves. With `hints=True`, the feedback gives no answer away.

    >>> from autograd import Value
    >>> x = Value(3.0, "x")
    >>> marks = mark(x * x, {"x": 3})
    >>> marks.score, marks["x"].slips[0]
    (0.0, 'fork')
    """
    require_mapping(answers)
    record = trace(loss, seed)

    def name_of(key: str | Node) -> str:
        if isinstance(key, Node) and key not in record.grads:
            raise ValueError(f"No δ reaches {key.called()}, so there is nothing to mark for it.")
        return record.names(key) if isinstance(key, Node) else key

    named = {name_of(key): answer for key, answer in answers.items()}
    if len(named) < len(answers):
        raise ValueError("One node is answered twice, as itself and by its name.")
    if asked is None:
        asked = [node for node in record.nodes if node.op is None]
    wanted = [name_of(key) for key in ([asked] if isinstance(asked, str | Node) else asked)]
    return marked(Paper(record, {*named, *wanted}).questions, named, wanted, hints)


def fits_a_paper(record: Trace) -> bool:
    return (
        len(record.nodes) <= MOST_NODES and sum(map(np.size, record.grads.values())) <= MOST_NUMBERS
    )


class Paper:
    """A backward pass, set as questions. `in_use` are names that the learner knows."""

    def __init__(self, record: Trace, in_use: Collection[str] = ()) -> None:
        if not fits_a_paper(record):
            raise ValueError(
                f"Marking takes a graph of up to {MOST_NODES} nodes and {MOST_NUMBERS:,} numbers. "
                "For a gradient that a program computed, use ag.gradcheck."
            )
        self.record = record
        self.nodes = {record.names(node): node for node in reversed(record.nodes)}
        self.solutions = Solutions(record, [x for name, x in self.nodes.items() if name in in_use])
        self.rounded = RoundedPasses(record)
        self.largest = max(
            float(np.max(np.abs(grad), initial=0, where=np.isfinite(grad)))
            for grad in record.grads.values()
        )
        self.questions = [DeltaQuestion(self, node) for node in self.nodes.values()]

    def known(self, written: Written) -> dict[Node, Numbers]:
        return {self.nodes[name]: x[()] for name, x in written.items() if name in self.nodes}

    def slips(self, steps: Sequence[Step], known: Mapping[Node, Numbers]) -> Iterator[Slip]:
        """In these steps, and in those before them for which no answer was written down."""
        record, solutions = self.record, self.solutions
        suspects = steps_behind(record, steps, known)[:_MOST_SUSPECTS]
        near = {each for step in steps for each in solutions.chain(step)}
        missteps: list[slips.Misstep] = []
        for step in suspects:
            arrivals = record.arrivals[step.input]
            if step is arrivals[0] and set(arrivals) <= set(suspects):
                name = solutions.written(step.input).text
                missteps += slips.at_a_fork(arrivals, name, solutions.sender)
            missteps += slips.in_a_step(step, solutions.sender(step), solutions.input_of)
        for kind, words, instead in missteps:
            key = f"{kind} {[step.number for step in instead]}"
            value = carried_on(record, steps, known, instead)
            yield Slip(kind, words, value, key, is_near=not near.isdisjoint(instead))


class DeltaQuestion(Question):
    """What is the δ of this node?"""

    def __init__(self, paper: Paper, node: Node) -> None:
        record = paper.record
        self.paper, self.node, self.steps = paper, node, record.arrivals.get(node, [])
        self.name, self.label = record.names(node), paper.solutions.delta(node)
        self.right = np.asarray(record.grads[node], float)
        self.zero = 16 * float(np.finfo(np.result_type(record.grads[node])).eps) * paper.largest

    def following_from(self, written: Written) -> Array:
        if not self.steps:
            return self.right
        return carried_on(self.paper.record, self.steps, self.paper.known(written), {})

    def slips(self, written: Written) -> Iterator[Slip]:
        found = list(self.paper.slips(self.steps, self.paper.known(written)))
        yield from (slip for slip in found if slip.is_near)
        yield Slip("sign", "a sign is lost", np.asarray(-self.following_from(written)))
        value = np.asarray(self.paper.record.value(self.node), float)
        yield Slip("value for slope", f"you give the value of {self.name}, and not its δ", value)
        yield from (slip for slip in found if not slip.is_near)

    def with_rounding(self, digits: int, given: Collection[str]) -> Array:
        paper = self.paper
        nodes = [paper.nodes[name] for name in given if name in paper.nodes]
        known = {node: paper.record.grads[node] for node in nodes}
        found = paper.rounded.sums(self.steps, known, forms_for(self.right, digits))
        return np.array([self.right, *(found if self.steps else [])])

    def solution(self) -> Math:
        return self.paper.solutions.line(self.label, self.steps, self.right)

    def hint(self) -> str:
        if not self.steps:
            return "The backward pass starts here: how fast does a number change with itself?"
        solutions = self.paper.solutions
        places = dict.fromkeys(solutions.sender(solutions.chain(step)[0]) for step in self.steps)
        chains = [step for each in self.steps for step in solutions.chain(each)]
        advice = "Multiply the δ from there by the local derivative"
        if any(step.op in (ops.matmul, ops.linear) for step in chains):
            advice = "Multiply the δ from there by the other matrix, turned so that the shapes fit"
        if len(self.steps) > 1 or any(step.summed_axes for step in chains):
            advice += ", and add up over its uses"
        return f"{self.name} is used in {' and in '.join(list(places)[:4])}. {advice}."
