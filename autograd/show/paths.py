"""A gradient as a sum over paths: each path from the loss gives the product of its derivatives."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd.backward import match_input
from autograd.inspection import notation
from autograd.inspection.chalk import Chalk
from autograd.inspection.notation import Math, fill, joined, words
from autograd.inspection.trace import Step, Trace

MOST_PATHS = 10


def sum_over_paths(chalk: Chalk) -> list[Math]:
    """One line for each of the first paths to the focus, and then their sum."""
    trace, pen = chalk.trace, chalk.pen
    lines, terms = [], []
    for path in itertools.islice(_paths(trace), MOST_PATHS):
        terms.append(_delta_along(trace, path))
        route = _elided([trace.root, *(step.input for step in path)], chalk.name, " → ")
        amount = pen.answer(terms[-1])
        if len(path) > 1 and all(map(chalk.is_product, path)):
            factors = _elided(path, lambda step: pen.answer(step.local), " × ")
            amount = fill("{} = {}", factors, amount)
        lines.append(fill("{}:  {}", route, amount, latex=r"{}:\quad {}"))
    total = trace.grads[trace.nodes[0]]
    if rest := _count(trace) - len(terms):
        with np.errstate(all="ignore"):
            terms.append(total - sum(terms))
        many = f"{rest:,}" if rest < 10**15 else notation.number(rest).text.replace("e", "·10^")
        many = many if rest < 10**299 else "countless"
        lines.append(
            fill("{}{}{}", notation.name(many), words(" more paths:  "), pen.answer(terms[-1]))
        )
    sides = [
        chalk.partial(trace.root, trace.focus),
        pen.sum(terms, MOST_PATHS + 1),
        pen.answer(total),
    ]
    return [*lines, joined(" = ", sides if len(terms) > 1 else sides[::2])]


def _paths(trace: Trace) -> Iterator[list[Step]]:
    leaving: dict[Any, list[Step]] = defaultdict(list)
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
    ways: dict[Any, int] = defaultdict(int, {trace.root: 1})
    for step in trace.steps:
        ways[step.input] = min(ways[step.input] + ways[step.node], 10**300)
    return ways[trace.focus]


@np.errstate(all="ignore")
def _delta_along(trace: Trace, path: list[Step]) -> Any:
    delta = trace.grads[trace.root]
    for step in path:
        node, seen = step.node, step.node.seen
        passed = node.op.pass_back(step.position, delta, node.result, seen, node.params)
        delta = match_input(passed, seen[step.position])
    return delta


def _elided(items: list[Any], write: Any, separator: str) -> Math:
    if len(items) <= 9:
        return joined(separator, [*map(write, items)])
    return joined(separator, [*map(write, items[:4]), fill("…"), *map(write, items[-4:])])
