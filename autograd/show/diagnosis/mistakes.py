"""Mistakes that show in one place of the graph."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from autograd import ops
from autograd.graph import Node, is_tracked
from autograd.show import notation
from autograd.show.chalk import Chalk, Pen
from autograd.show.diagnosis.finding import Finding, listed, place
from autograd.show.names import is_named
from autograd.show.trace import Trace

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
_MOVES = (ops.reshape, ops.transpose, ops.index, ops.astype, ops.identity)
_APPLIES = {
    ops.softmax: (ops.softmax, ops.log_softmax, ops.cross_entropy),
    ops.sigmoid: (ops.sigmoid, ops.logistic_loss, ops.cross_entropy),
}


def non_finite(trace: Trace) -> Iterator[Finding]:
    """The first op to make a NaN or an inf, forward or backward."""
    # An inf that was given, as in a mask, is no fault as long as the result is finite.
    harmless = _finite(trace.value(trace.root))
    chalk = Chalk(trace, Pen())
    for node in (node for node in trace.nodes if node.op is not None and not _finite(node._result)):
        given = [
            (x, seen) for x, seen in zip(node.inputs, node._seen, strict=True) if not _finite(seen)
        ]
        nan = bool(np.isnan(node._result).any())
        if not given or (nan and not any(np.isnan(seen).any() for _, seen in given)):
            index = np.unravel_index(np.argmin(np.isfinite(node._result)), np.shape(node._result))
            numbers = [
                np.broadcast_to(x, np.shape(node._result))[index]
                for x in node._seen
                if node.op.elementwise
            ]
            source = " and ".join(notation.number(x).text for x in numbers) or "its inputs"
            cause = f"Going forward, {node.op} made {'NaN' if nan else 'inf'} from {source}."
            yield Finding("non-finite", place(trace, node), cause, _repair(node, numbers))
            return
        if nan or not harmless:
            x = next((x for x, seen in given if np.isnan(seen).any()), given[0][0])
            name = chalk.name(x).text if is_named(x) else "a constant"
            cause = f"{name} held NaN or inf before it reached {place(trace, node)}."
            repair = "Look for missing values in the data, or an earlier update that diverged."
            yield Finding("non-finite", name, cause, repair)
            return
    for step in trace.steps:
        if not _finite(step.total):
            cause = (
                f"The forward pass is finite, but going backward {step.node.op} passes NaN or inf "
                f"to {chalk.name(step.input).text}, by {chalk.rule(step).text}."
            )
            yield Finding("non-finite", place(trace, step.node), cause, _repair(step.node, []))
            return


def _finite(x: Any) -> bool:
    return math.isfinite(x) if isinstance(x, float) else bool(np.isfinite(x).all())


def _repair(node: Any, numbers: list[Any]) -> str:
    if node.op is ops.power and numbers and abs(numbers[0]) > 1e9:
        return _TOO_LARGE
    return _REPAIRS.get(
        node.op,
        f"Keep its inputs inside its domain. Or: {_TOO_LARGE.lower()}"
        if node.op.elementwise and len(node.inputs) == 1 and node.op is not ops.square
        else _TOO_LARGE,
    )


def applied_twice(trace: Trace) -> Iterator[Finding]:
    for node in trace.nodes:
        source = node.inputs[0] if node.op else None
        while isinstance(source, Node) and source.op in _MOVES:
            source = source.inputs[0]
        if isinstance(source, Node) and source.op and node.op in _APPLIES.get(source.op, ()):
            cause = (
                f"{node.op} expects raw scores, and these have been through {source.op} already. "
                "Squashed twice, they can never give a confident answer, and the deltas shrink."
            )
            repair = f"Remove the first {source.op}. The losses on logits apply their own."
            yield Finding("applied-twice", place(trace, node), cause, repair)
            return


def column_against_row(trace: Trace) -> Iterator[Finding]:
    """Predictions of shape (n, 1) against targets of shape (n,), or the other way round."""
    for node in trace.nodes:
        if node.op and node.op.elementwise and np.ndim(node._result) == 2 and len(node.inputs) == 2:
            n, shapes = len(node._result), [np.shape(x) for x in node._seen]
            crossed = n > 1 and set(shapes) in ({(n, 1), (n,)}, {(n, 1), (1, n)})
            # With x[:, None], or with both sides learning, every pair was probably meant.
            added_axis = any(
                isinstance(x, Node)
                and x.op is ops.index
                and np.ndim(x._result) > np.ndim(x._seen[0])
                for x in node.inputs
            )
            if crossed and not added_axis and not all(map(is_tracked, node.inputs)):
                cause = (
                    f"Shapes {shapes[0]} and {shapes[1]} broadcast to {(n, n)}, so each prediction "
                    "is compared with every target, and not with its own."
                )
                repair = "Give both the same shape, with .ravel() or .reshape(-1, 1)."
                yield Finding("broadcast", place(trace, node), cause, repair)
                return


def unreached(trace: Trace, expected: Mapping[Node, str]) -> Iterator[Finding]:
    if absent := [
        name for node, name in expected.items() if node.requires_grad and node not in trace.grads
    ]:
        yield Finding(
            "no-gradient",
            listed(absent),
            "The loss was not computed from these parameters, so they will never learn.",
            "Use them in forward(), and look for .detach(), .item() or .numpy() on the way.",
        )
    reached, blocker = {trace.root}, None
    for step in trace.steps:
        if step.node in reached and step.node.op not in _FLAT:
            reached.add(step.input)
        elif step.node in reached and blocker is None:
            blocker = step.node
    if blocked := [
        trace.names(node) for node in trace.nodes if node.op is None and node not in reached
    ]:
        assert blocker is not None
        yield Finding(
            "no-gradient",
            listed(blocked),
            f"Every path to them goes through a flat op, such as {place(trace, blocker)}, "
            "whose derivative is 0.",
            "Put a smooth function in its place, such as a sigmoid.",
        )
