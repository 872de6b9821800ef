"""What people get wrong in a backward pass. Each slip is another way to do some of its steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autograd import ops
from autograd.backward import match_input
from autograd.graph import Node
from autograd.inspection.shapes import lacks_a_sum
from autograd.inspection.trace import Step
from autograd.marking.by_hand import Passing, passed_on
from autograd.ops import Array, Numbers, Shape

_LINEAR = (ops.add, ops.subtract, ops.negative, ops.identity, ops.multiply, ops.astype)
_WIDEST_FORK = 8


class Misstep(NamedTuple):
    kind: str
    words: str
    """Completes "That is what you get if ..."."""
    instead: Mapping[Step, Passing]


def at_a_fork(
    arrivals: Sequence[Step], name: str, sender: Callable[[Step], str]
) -> Iterator[Misstep]:
    """One delta is left out, or only one is kept."""
    if not 1 < len(arrivals) <= _WIDEST_FORK:
        return
    rule = f"{name} is used {len(arrivals)} times, and all of its deltas add up"
    for step in arrivals:
        others = {other: _nothing(other) for other in arrivals if other is not step}
        yield Misstep("fork", f"only the delta from {sender(step)} is counted: {rule}", others)
    for step in arrivals if len(arrivals) > 2 else ():
        words = f"the delta from {sender(step)} is left out: {rule}"
        yield Misstep("fork", words, {step: _nothing(step)})


def _nothing(step: Step) -> Passing:
    return lambda delta: 0 * step.passed


def in_a_step(step: Step, place: str, write: Callable[[Node, int], str]) -> Iterator[Misstep]:
    """`place` is the formula of the step's node, and `write` gives one of a node's inputs."""
    node, op, position = step.node, step.op, step.position
    own = node.seen[position]

    def slip(kind: str, words: str, passing: Passing) -> Misstep:
        return Misstep(kind, f"{words}, going back through {place}", {step: passing})

    def times(factor: Numbers) -> Passing:
        return lambda delta: match_input(delta * factor, own)

    yield slip("sign", "a sign is lost", lambda delta: -passed_on(step, delta))
    if op in (ops.matmul, ops.linear):
        for passing in _without_transposes(step):
            yield slip("transpose", "a transpose is missing or misplaced", passing)
    if op is ops.reduce_mean:
        count = np.size(own) // np.size(node.result)
        yield slip(
            "mean", f"the mean's 1/{count} is left out", lambda d: count * passed_on(step, d)
        )
    if not op.elementwise:
        return
    if step.summed_axes == (0,) and np.ndim(step.delta) == np.ndim(own) + 1:
        words = f"only the first row is counted: {write(node, position)} is used in every row"
        first_row = np.eye(np.shape(step.delta)[0])[0].reshape(-1, *[1] * np.ndim(own))
        yield slip("fork", words, lambda delta: passed_on(step, delta * first_row))
    words = "the local derivative is not multiplied by the δ from above"
    yield slip("no delta from above", words, lambda delta: passed_on(step, 0 * delta + 1))
    if op is ops.multiply:
        words = f"δ is multiplied by {write(node, position)} itself, and not by the other factor"
        yield slip("other factor", words, times(own))
    if op not in _LINEAR:
        words = "δ is multiplied by the value, and not by the slope"
        yield slip("value for slope", words, times(node.result))
    if op is ops.square or (op is ops.power and position == 0 and np.all(node.seen[1])):
        exponent = 2 if op is ops.square else node.seen[1]
        words = "the exponent is not brought down as a factor"
        yield slip("exponent", words, lambda delta: passed_on(step, delta / exponent))
    yield slip("no local derivative", "δ is passed on without the local derivative", times(1.0))


def _without_transposes(step: Step) -> Iterator[Passing]:
    """The other products of δ and the other matrix that have the right shape."""
    if step.position > 1 or any(np.ndim(x) != 2 for x in step.node.seen[:2]):
        return
    other: Array = step.node.seen[1 - step.position]
    products: list[Passing] = [
        lambda delta: delta @ other,
        lambda delta: other @ delta,
        lambda delta: delta @ other.T,
        lambda delta: other.T @ delta,
        lambda delta: np.transpose(delta) @ other,
        lambda delta: np.transpose(passed_on(step, delta)),
    ]
    for product in products:
        try:
            if np.shape(product(step.delta)) == np.shape(step.passed):
                yield product
        except ValueError:  # these two cannot be multiplied
            continue


def in_the_shape(given: Shape, wanted: Shape, name: str) -> tuple[str, str]:
    """The kind of slip and the words for it, when an answer has another shape than it should."""
    words = f"A δ has the shape of its node, and {name} is {_described(wanted)}."
    if given == wanted[::-1]:
        return "transpose", f"{words} A transpose is missing."
    if lacks_a_sum(given, wanted):
        return "fork", f"{words} Where a number was used several times, its deltas add up."
    return "shape", words


def _described(shape: Shape) -> str:
    if len(shape) == 1:
        return f"a list of {shape[0]}"
    return "×".join(map(str, shape)) or "one number"
