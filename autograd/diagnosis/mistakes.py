"""Mistakes that show in one place of the graph. Each check yields its findings, the earliest first."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping

import numpy as np

from autograd import ops
from autograd.diagnosis.finding import Finding, listed, place
from autograd.diagnosis.softmaxes import op_of
from autograd.graph import Node, is_tracked
from autograd.inspection import notation
from autograd.inspection.layers import is_activation
from autograd.inspection.names import is_named
from autograd.inspection.trace import Trace
from autograd.inspection.working import NumberFormat, Working
from autograd.ops import Numbers, Shape
from autograd.value import Value

_TOO_LARGE = "The numbers have grown too large. Lower the learning rate, or scale the inputs down."
_POSITIVE = (
    "Keep its input above 0: add a small number, or clip it. Do so on both sides of a where."
)
_REPAIRS = {
    ops.log: f"{_POSITIVE} For the log of a softmax, use ag.log_softmax.",
    ops.log2: _POSITIVE,
    ops.log10: _POSITIVE,
    ops.sqrt: _POSITIVE,
    ops.power: "A fractional or negative power needs a base above 0. Clip the base, or add to it.",
    ops.divide: "Keep the divisor away from 0, for instance by adding a small number to it.",
    ops.exp: "Take the largest input away first, or use ag.softmax, ag.logsumexp or ag.sigmoid.",
}
_FLAT = (ops.step, ops.sign, ops.floor, ops.ceil, ops.floor_divide)


def non_finite(trace: Trace) -> Iterator[Finding]:
    """The ops that make a NaN or an inf, forward or backward."""
    # An inf that was given, as in a mask, is no fault as long as the result is finite.
    harmless = is_finite(trace.value(trace.root))
    working = Working(trace, NumberFormat())
    for node in trace.nodes:
        if node.op is None or is_finite(node.result):
            continue
        given = [
            (x, seen) for x, seen in zip(node.inputs, node.seen, strict=True) if not is_finite(seen)
        ]
        nan = bool(np.isnan(node.result).any())
        if not given or (nan and not any(np.isnan(seen).any() for _, seen in given)):
            index = np.unravel_index(np.argmin(np.isfinite(node.result)), np.shape(node.result))
            numbers = [
                np.broadcast_to(x, np.shape(node.result))[index]
                for x in node.seen
                if node.op is not None and node.op.elementwise
            ]
            source = " and ".join(notation.number(x).text for x in numbers) or "its inputs"
            cause = f"Going forward, {node.op} made {'NaN' if nan else 'inf'} from {source}."
            yield Finding("non-finite", place(trace, node), cause, _repair(node, numbers))
        elif nan or not harmless:
            x = next((x for x, seen in given if np.isnan(seen).any()), given[0][0])
            name = working.name(x).text if is_named(x) else "a constant"
            cause = f"{name} held NaN or inf before it reached {place(trace, node)}."
            repair = "Look for missing values in the data, or an earlier update that diverged."
            yield Finding("non-finite", name, cause, repair)
    broken = {node for node, grad in trace.grads.items() if not is_finite(grad)}
    for step in trace.steps:
        if step.input in broken and not is_finite(step.total):
            cause = (
                f"The forward pass is finite, but going backward {step.node.op} passes NaN or inf "
                f"to {working.name(step.input).text}, by {working.rule(step).text}."
            )
            yield Finding("non-finite", place(trace, step.node), cause, _repair(step.node, []))


def is_finite(x: Numbers) -> bool:
    """Whether there is no NaN or inf in it."""
    return math.isfinite(x) if isinstance(x, float) else bool(np.isfinite(x).all())


def _repair(node: Node, numbers: list[float]) -> str:
    if node.op is ops.power and numbers and abs(numbers[0]) > 1e9:
        return _TOO_LARGE
    if node.op in _REPAIRS:
        return _REPAIRS[node.op]
    if is_activation(node) and node.op is not ops.square:
        return f"Keep its inputs inside its domain. Or: {_TOO_LARGE.lower()}"
    return _TOO_LARGE


def column_against_row(trace: Trace) -> Iterator[Finding]:
    """Predictions of shape (n, 1) against targets of shape (n,), or the other way round."""
    crossings = _crossed_values if isinstance(trace.root, Value) else _crossed_tensors
    for node, (left, right), n in crossings(trace):
        cause = (
            f"Shapes {left} and {right} broadcast to {(n, n)}, so each prediction "
            "is compared with every target, and not with its own."
        )
        repair = "Give both the same shape, with .ravel() or .reshape(-1, 1)."
        yield Finding("broadcast", place(trace, node), cause, repair)


def _crossed_tensors(trace: Trace) -> Iterator[tuple[Node, list[Shape], int]]:
    for node in trace.nodes:
        if node.op and node.op.elementwise and np.ndim(node.result) == 2 and len(node.inputs) == 2:
            n, shapes = len(node.result), [np.shape(x) for x in node.seen]
            crossed = n > 1 and set(shapes) in ({(n, 1), (n,)}, {(n, 1), (1, n)})
            # With x[:, None], or with both sides learning, every pair was probably meant.
            added_axis = any(
                isinstance(x, Node) and x.op is ops.index and np.ndim(x.result) > np.ndim(x.seen[0])
                for x in node.inputs
            )
            # n inputs times n weights is a layer that happens to be as wide as its batch.
            weighted = node.op is ops.multiply and all(op_of(x) is None for x in node.inputs)
            if crossed and not (added_axis or weighted or all(map(is_tracked, node.inputs))):
                yield node, shapes, n


def _crossed_values(trace: Trace) -> Iterator[tuple[Node, list[Shape], int]]:
    """Values keep no shapes. The sign is n predictions, each taken from the same n numbers."""
    differences: dict[Node, list[Node]] = defaultdict(list)
    targets: dict[Node, list[float]] = defaultdict(list)
    for step in trace.steps:
        if step.node.op is ops.subtract and step.input.op is not None:
            other = step.node.inputs[1 - step.position]
            if not isinstance(other, Node):
                differences[step.input].append(step.node)
                targets[step.input].append(other)
    alike = Counter(map(tuple, targets.values()))
    for prediction, numbers in targets.items():
        if (n := len(numbers)) > 2 and alike[tuple(numbers)] == n:
            yield differences[prediction][0], [(n, 1), (n,)], n


def unused(expected: Mapping[Node, str], used: Container[Node]) -> Iterator[Finding]:
    """Parameters that should learn, and that the loss was not computed from."""
    if absent := [
        name for node, name in expected.items() if node.requires_grad and node not in used
    ]:
        yield Finding(
            "no-gradient",
            listed(absent),
            "The loss was not computed from these parameters, so they will never learn.",
            "Use them in the forward pass, and look for .detach(), .item() or .numpy() on the way.",
        )


def all_frozen(expected: Mapping[Node, str]) -> Finding:
    """The finding for a model in which nothing can learn."""
    return Finding(
        "no-gradient",
        listed([*expected.values()]),
        "Every parameter is frozen, so nothing can learn.",
        "Set requires_grad = True on those that should.",
    )


def behind_a_flat_op(trace: Trace) -> Iterator[Finding]:
    """Leaves that deltas reach only through an op whose derivative is 0."""
    reached = trace.reached_by(lambda step: step.op not in _FLAT)
    flat = [step.node for step in trace.steps if step.node in reached and step.op in _FLAT]
    blocked = [trace.names(node) for node in trace.nodes if node.op is None and node not in reached]
    if blocked and flat:
        yield Finding(
            "no-gradient",
            listed(blocked),
            f"Every path to them goes through a flat op, such as {place(trace, flat[0])}, "
            "whose derivative is 0.",
            "Put a smooth function in its place, such as a sigmoid.",
        )
