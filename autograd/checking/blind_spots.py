"""Some checks would pass whatever the rule said. They are refused, since they prove nothing."""

import contextlib
import functools

import numpy as np

from autograd.checking.compare import Comparison
from autograd.checking.problem import Point, Problem
from autograd.checking.slopes import EPSILON
from autograd.graph import Node
from autograd.hooks import read


class NothingToCheck(ValueError):
    """The check could not have failed, so it says nothing."""


def refuse_a_constant_sum(problem: Problem) -> None:
    """`grad=` is the gradient of the sum of the results, and softmax's always add up to 1."""
    # Beside the given point, where a tie such as a·1 + a·(−1) would look like a law.
    here, there = problem.nearby(1e-3), problem.nearby(2e-2)
    for leaf, name in problem.leaves.items():
        if _cancels(problem, here, {**here, leaf: there[leaf]}):
            raise ValueError(
                f"grad= checks the gradient of the sum of the results. They change with {name}, "
                "but their sum does not, so all zeros would pass for a gradient. Write a backward "
                "pass and give it as backward=lambda delta, *inputs: ..."
            )


class ZeroGradients:
    """A gradient of 0 that agrees with a slope of 0 counts, unless nothing else was possible."""

    def __init__(self, comparison: Comparison) -> None:
        self._problem, self._used = comparison.problem, comparison.passes[0]
        self._matters = functools.cache(functools.partial(_ever_matters, comparison.problem))

    def reason_to_skip(self, leaf: Node, position: int) -> str | None:
        """Why a zero for this number says nothing, or None if it counts."""
        if leaf not in self._used:
            return "not used by the function"
        if not self._matters(leaf):
            return "without effect on the result, as x is on softmax(x).sum()"
        if self._problem.only_the_sum:
            moved = np.array(read(leaf))
            moved.flat[position] += 0.02 * max(1, abs(moved.flat[position]))
            if _cancels(self._problem, {}, {leaf: moved}):
                return "cancelled in the sum of the results, where backward= would see it"
        return None


def _cancels(problem: Problem, here: Point, there: Point) -> bool:
    before = problem.results_at(here)
    changes = problem.results_at(there) - before
    noise = 8 * EPSILON * np.sum(np.abs(before))
    size = np.sum(np.abs(changes))
    return bool(size > 100 * noise and abs(np.sum(changes)) < noise + 1e-4 * size)


def refuse_an_untried_rule(comparison: Comparison) -> None:
    """Where every slope is 0, that may be because no delta gets as far as the learner's op."""
    for node in comparison.passes[0]:
        is_own_op = node.op is not None and not node.op.builtin
        if is_own_op and not any(np.any(grads[node]) for grads in comparison.passes):
            raise NothingToCheck(
                f"gradcheck could check nothing: every delta that reaches {node.op} is 0 here, so "
                "any rule would pass. Choose other inputs, or check that op by itself."
            )


def _ever_matters(problem: Problem, leaf: Node) -> bool:
    """A step, or a relu below 0, is flat only here. So look far away too."""
    rng = np.random.default_rng(0)
    here = problem.here()
    points = [problem.nearby(2)]
    for size in (1, -1, 10, -10, 1e4, -1e4):
        points.append({each: size * rng.uniform(0, 1, np.shape(x)) for each, x in here.items()})
        points.append({each: rng.normal(0, abs(size), np.shape(x)) for each, x in here.items()})
    for point in points:
        with contextlib.suppress(Exception):  # the function may refuse such a point in any way
            moved, kept = problem.results_at(point), problem.results_at({**point, leaf: here[leaf]})
            rounding = 1e-10 * (np.abs(kept) + np.max(np.abs(point[leaf])))
            if np.any(np.abs(moved - kept) > rounding):
                return True
    return False
