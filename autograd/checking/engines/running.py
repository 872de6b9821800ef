"""Run an expression on a learner's class, and compare its numbers with the right ones."""

import functools
import numbers
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from types import CodeType
from typing import NamedTuple

import numpy as np

from autograd.checking.engines.expression import Expression
from autograd.checking.engines.guard import OUR_LINES, EndlessLoop, Guard

FORWARD_ONLY: tuple[str, ...] = ()
BACKWARD = ("L.backward()",)
"""Endings: the lines that are run after those of an expression."""

_RUNS_TO_BE_SURE = 48


class Mistake(Exception):
    """Its text is all that the learner is told."""


class Crash(Mistake):
    """Their code gave no numbers. `error` is what it raised, if it raised."""

    def __init__(self, text: str, lines: Sequence[str], error: BaseException | None = None) -> None:
        super().__init__(f"{text}\nTo see it again:\n  {'; '.join(lines)}")
        self.error = error
        self.is_endless = isinstance(error, EndlessLoop)


@dataclass
class Run:
    """Their numbers for each node of an expression, and their node L."""

    values: list[float]
    grads: list[float | None]
    root: object = field(compare=False)


class WrongNumber(NamedTuple):
    """`attribute` is "data" or "grad"."""

    node: int
    attribute: str
    found: float | None
    expected: float


@dataclass
class Failure:
    """An expression that came out wrong, and the runs in which it did."""

    class_name: str
    expression: Expression
    ending: tuple[str, ...]
    runs: list[Run]
    wrong: WrongNumber
    is_steady: bool
    """Whether every run was wrong. The order of a set changes from one to the next."""

    def mistake(self, cause: str = "") -> Mistake:
        """The numbers, their cause if it is known, and the lines to paste."""
        expression, (node, attribute, found, expected) = self.expression, self.wrong
        what = f"{expression.names[node]}.{attribute}"
        said = "None" if found is None else f"{found + 0.0:.6g}"
        should = f"should be {expected + 0.0:.6g}"
        kind = "value" if attribute == "data" else "gradient"
        text = [f"{self.class_name} gives a wrong {kind}: {what} is {said}, and {should}."]
        if cause:
            text.append(cause)
        code = "; ".join(
            [*expression.leaf_lines(self.class_name), *expression.step_lines(), *self.ending]
        )
        paste = [code, f"print({what})  # {should}"]
        if not self.is_steady or any(run != self.runs[0] for run in self.runs):
            text.append("The numbers differ from run to run, as the order of a set does.")
        numbers = [(run.values if attribute == "data" else run.grads)[node] for run in self.runs]
        if not self.is_steady or any(expression.agrees(each, expected) for each in numbers):
            paste = [
                "runs = []",
                f"for _ in range(1000): {code}; runs.append((L, float({what} or 0)))",
                f"print({{number for _, number in runs}})  # {should} alone",
            ]
        return Mistake("\n".join([*text, "To see it again:", *(f"  {each}" for each in paste)]))


class Engine:
    """A learner's class, and what to call it in the lines to paste."""

    def __init__(self, cls: type, name: str) -> None:
        self.cls, self.name = cls, name
        self.guard = Guard(cls)
        self._random = random.Random(0)

    def failure(
        self, expression: Expression, ending: tuple[str, ...] = BACKWARD, tries: int = 4
    ) -> Failure | None:
        """What is wrong with an expression, if anything is in so many runs."""
        runs = [self.run(expression, ending, scatter=i > 0) for i in range(tries)]
        if not any(_first_wrong(expression, ending, run) for run in runs):
            return None
        runs += [self.run(expression, ending, scatter=True) for _ in range(_RUNS_TO_BE_SURE)]
        wrong = [(run, x) for run in runs if (x := _first_wrong(expression, ending, run))]
        wrong_runs = [run for run, _ in wrong]
        steady = len(wrong) == len(runs)
        return Failure(self.name, expression, ending, wrong_runs, wrong[0][1], steady)

    def run(self, expression: Expression, ending: Sequence[str] = (), scatter: bool = False) -> Run:
        """Run the very lines that a learner would paste. It raises a `Crash` if they fail.

        A set's order follows its members' addresses. `scatter` shuffles those, with spare nodes.
        """
        scope: dict[str, object] = {"Value": self.cls}
        done: list[str] = []
        spares = []
        values, grads = [], []

        def execute(line: str) -> None:
            done.append(line.replace("= Value(", f"= {self.name}("))
            exec(_compiled(line), scope)

        try:
            with self.guard.watching():
                lines = [*expression.leaf_lines("Value"), *expression.step_lines()]
                for name, line in zip(expression.names, lines, strict=True):
                    execute(line)
                    self._value(scope[name], name, done)
                    if scatter:
                        spares += [self.cls(1.0) for _ in range(self._random.randrange(4))]
                for line in ending:
                    execute(line)
                for i, name in enumerate(expression.names):
                    values.append(self._value(scope[name], name, done))
                    needed = bool(ending) and i < len(expression.leaves)
                    grads.append(self._grad(scope[name], name, done, needed))
        except Crash:
            raise
        except (Exception, EndlessLoop, SystemExit) as error:
            text = f"In your class, `{done[-1]}` {self.guard.describe(error)}"
            raise Crash(text, done, error) from None
        return Run(values, grads, scope["L"])

    def _value(self, node: object, name: str, done: list[str]) -> float:
        if not isinstance(node, self.cls) and not hasattr(node, "grad"):
            repair = f"Wrap the result in a new {self.cls.__name__}, which remembers its inputs."
            if node is None:
                repair = "Does the method lack its `return`?"
            text = f"`{done[-1]}` gives {_kind(node)}, and should give a {self.cls.__name__}."
            raise Crash(f"In your class, {text} {repair}", [*done, f"print({name})"])
        return self._number(node, name, "data", done)

    def _grad(self, node: object, name: str, done: list[str], needed: bool) -> float | None:
        grad = getattr(node, "grad", None)
        if not needed or (grad is None and hasattr(node, "grad")):
            return as_number(grad)
        return self._number(node, name, "grad", done)

    def _number(self, node: object, name: str, attribute: str, done: list[str]) -> float:
        lines = [*done, f"print({name}.{attribute})"]
        if not hasattr(node, attribute):
            start = "the number" if attribute == "data" else "0.0"
            text = f"Your class has no .{attribute}. In __init__, set self.{attribute} to {start}."
            raise Crash(text, lines)
        held = getattr(node, attribute)
        if (number := as_number(held)) is None:
            text = (
                f"after `{done[-1]}`, {name}.{attribute} is {_kind(held)}, and should be a number."
            )
            if isinstance(held, self.cls):
                text += " Does a formula use a node in the place of its .data?"
            raise Crash(f"In your class, {text}", lines)
        return number


def as_number(x: object) -> float | None:
    """The float that it holds, if it is one real number of any kind."""
    if isinstance(x, np.ndarray | np.generic) and x.size == 1:
        x = x.item()
    return float(x) if isinstance(x, numbers.Real | Decimal) else None


def _first_wrong(expression: Expression, ending: Sequence[str], run: Run) -> WrongNumber | None:
    for node, (value, expected) in enumerate(zip(run.values, expression.values, strict=True)):
        if not expression.agrees(value, expected):
            return WrongNumber(node, "data", value, expected)
    if ending:
        # Only the leaves: a right engine may drop the other grads, as PyTorch does.
        for node in range(len(expression.leaves)):
            if not expression.agrees(run.grads[node], expression.grads[node]):
                return WrongNumber(node, "grad", run.grads[node], expression.grads[node])
    return None


@functools.lru_cache(maxsize=1024)
def _compiled(line: str) -> CodeType:
    return compile(line, OUR_LINES, "exec")


def _kind(x: object) -> str:
    name = type(x).__name__
    return "None" if x is None else f"{'an' if name[0] in 'aeiouAEIOU' else 'a'} {name}"
