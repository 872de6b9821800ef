"""A gradient as a sum over paths: each path from the loss gives the product of its derivatives."""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from autograd.graph import Node
from autograd.inspection import notation
from autograd.inspection.arithmetic import Equation, Number, Operand, Sheet
from autograd.inspection.notation import SUM, Math, fill, joined, words
from autograd.inspection.trace import Step, Trace
from autograd.inspection.working import Working
from autograd.marking.by_hand import passed_on
from autograd.ops import Numbers

MOST_PATHS = 10


@np.errstate(all="ignore")
def sum_over_paths(working: Working) -> list[Math]:
    """One line for each of the first paths to the focus, and then their sum."""
    trace, sheet = working.trace, Sheet(working.format.digits, working.format.blanks)
    focus, seed = trace.nodes[0], trace.grads[trace.root]
    paths = list(itertools.islice(_paths(trace), MOST_PATHS))
    terms = [sheet.answer(_delta_along(trace, path)) for path in paths]
    amounts: list[Number | Equation] = []
    for path, term in zip(paths, terms, strict=True):
        factors: list[Operand] = [] if np.all(seed == 1) else [sheet.number(seed)]
        factors += [np.asarray(step.local) for step in path if step.is_product]
        if len(factors) > 1 and all(step.is_product for step in path):
            amounts.append(sheet.product(factors, term))
        else:
            amounts.append(term)
    routes = [_route(working, path) for path in paths]
    if rest := _count(trace) - len(paths):
        terms.append(sheet.answer(trace.grads[focus] - sum(term.value for term in terms)))
        amounts.append(terms[-1])
        many = fill(f"{rest:,}") if rest < 10**15 else notation.number(rest)
        routes.append(
            fill("{}{}", many if rest < 10**299 else words("countless"), words(" more paths"))
        )
    total = sheet.total(terms, trace.grads[focus], MOST_PATHS + 1) if len(terms) > 1 else terms[0]
    lines = [
        fill("{}:  {}", route, amount.math, latex=r"{}:\quad {}")
        for route, amount in zip(routes, amounts, strict=True)
    ]
    return [*lines, fill("{} = {}", working.final_name(focus), total.math)]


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
        delta = passed_on(step, delta)
    return delta


def _route(working: Working, path: list[Step]) -> Math:
    nodes = [working.trace.root, *(step.input for step in path)]
    first, last = (nodes, []) if len(nodes) <= 9 else (nodes[:4], nodes[-4:])
    start, end = ([working.name(node).within(SUM) for node in part] for part in (first, last))
    return joined(" → ", [*start, fill("…"), *end] if end else start)
