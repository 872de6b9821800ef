"""A gradient as a sum over paths: each path from the loss gives the product of its derivatives."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from autograd.backward import match_input
from autograd.graph import Node
from autograd.inspection import notation
from autograd.inspection.notation import Math, fill, joined, words
from autograd.inspection.trace import Step, Trace
from autograd.inspection.working import Working
from autograd.ops import Numbers

MOST_PATHS = 10


@np.errstate(all="ignore")
def sum_over_paths(working: Working) -> list[Math]:
    """One line for each of the first paths to the focus, and then their sum."""
    trace, format = working.trace, working.format
    lines, terms = [], []
    for path in itertools.islice(_paths(trace), MOST_PATHS):
        terms.append(_delta_along(trace, path))
        route = _elided([working.name(trace.root), *(working.name(s.input) for s in path)], " → ")
        amount = format.answer(terms[-1])
        if len(path) > 1 and all(map(working.is_product, path)):
            factors = _elided([format.answer(np.asarray(step.local)) for step in path], " × ")
            amount = fill("{} = {}", factors, amount)
        lines.append(fill("{}:  {}", route, amount, latex=r"{}:\quad {}"))
    total = trace.grads[trace.nodes[0]]
    if rest := _count(trace) - len(terms):
        terms.append(total - sum(terms))
        many = f"{rest:,}" if rest < 10**15 else notation.number(rest).text.replace("e", "·10^")
        many = many if rest < 10**299 else "countless"
        lines.append(
            fill("{}{}{}", notation.name(many), words(" more paths:  "), format.answer(terms[-1]))
        )
    sides = [
        working.partial(trace.root, trace.nodes[0]),
        format.sum(terms, MOST_PATHS + 1),
        format.answer(total),
    ]
    return [*lines, joined(" = ", sides if len(terms) > 1 else sides[::2])]


def _paths(trace: Trace) -> Iterator[list[Step]]:
    leaving: dict[Node, list[Step]] = defaultdict(list)
    for step in trace.steps:
        leaving[step.node].append(step)
    path: list[Step] = []
    pending = [(0, step) for step in reversed(leaving[trace.root])]
    if not pending:
        yield path
    while pending:
        depth, step = pending.pop()
        path[depth:] = [step]
        if step.input is trace.focus:
            yield list(path)
        pending += [(depth + 1, later) for later in reversed(leaving[step.input])]


def _count(trace: Trace) -> int:
    ways: dict[Node, int] = defaultdict(int, {trace.root: 1})
    for step in trace.steps:
        ways[step.input] = min(ways[step.input] + ways[step.node], 10**300)
    return ways[trace.nodes[0]]


def _delta_along(trace: Trace, path: list[Step]) -> Numbers:
    delta = trace.grads[trace.root]
    for step in path:
        node = step.node
        passed = step.op.pass_back(step.position, delta, node.result, node.seen, node.params)
        delta = match_input(passed, node.seen[step.position])
    return delta


def _elided(parts: list[Math], separator: str) -> Math:
    return joined(separator, parts if len(parts) <= 9 else [*parts[:4], fill("…"), *parts[-4:]])
