"""What a learner's class has so far. A part that is not there yet is no mistake."""

import inspect
import textwrap
from dataclasses import dataclass

from autograd import ops
from autograd.checking.engines.expression import Expression, pruned, step
from autograd.checking.engines.operations import OPERATIONS, Operation, on_nodes
from autograd.checking.engines.running import BACKWARD, Crash, Engine, Mistake

# How a method turns down a kind of operand, as micrograd's ** does a node.
_REFUSALS = (AssertionError, AttributeError, TypeError, ValueError)
_MOST_OTHERS = 8


@dataclass(frozen=True, repr=False)
class EngineReport:
    """What `check_engine` found right, and what it could not try."""

    name: str
    checked: tuple[str, ...]
    """Such as "a * b", "3 - a", "a.tanh()" and "backward()"."""
    missing: tuple[str, ...]
    """What the class does not have yet, written the same way."""
    unknown: tuple[str, ...]
    """Its other public methods, whose meaning we do not know."""
    expressions: int
    """How many different random expressions came out right."""

    def __repr__(self) -> str:
        numbers = "values and gradients" if "backward()" in self.checked else "values"
        others = list(self.unknown[:_MOST_OTHERS])
        if len(self.unknown) > _MOST_OTHERS:
            others.append(f"{len(self.unknown) - _MOST_OTHERS} more")
        lists = {"Checked": self.checked, "Not there yet": self.missing, "Not checked": others}
        lines = [f"{self.name}: the {numbers} are right in {self.expressions} random expressions."]
        for heading, items in lists.items():
            if items:
                unbroken = ", ".join(item.replace(" ", "\N{NBSP}") for item in items)
                text = textwrap.fill(f"{heading}: {unbroken}", 88, subsequent_indent="  ")
                lines.append(text.replace("\N{NBSP}", " "))
        return "\n".join(lines)


class Abilities:
    """The operations that run, whether or not their numbers are right."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._require_constructor()
        self.operations = self._operations_that_run()
        if not self.operations:
            raise Mistake(
                f"{engine.name} has no operator yet, so there is nothing to check. "
                "Start with __add__(self, other)."
            )
        self.has_backward = self._has_backward()
        grad = getattr(engine.cls, "grad", None)
        self.grad_is_read_only = isinstance(grad, property) and grad.fset is None

    def report(self, expressions: int) -> EngineReport:
        """For a class in which no mistake was found."""
        present = {"backward()": self.has_backward}
        present |= {str(each): each in self.operations for each in OPERATIONS}
        known = {"backward", *(each.method for each in OPERATIONS)}
        methods = [name for name, _ in inspect.getmembers(self.engine.cls, inspect.isfunction)]
        return EngineReport(
            self.engine.name,
            tuple(name for name in present if present[name]),
            tuple(name for name in present if not present[name]),
            tuple(name for name in methods if name not in known and not name.startswith("_")),
            expressions,
        )

    def _require_constructor(self) -> None:
        try:
            self.engine.run(Expression((2.0,), ()))
        except Crash as crash:
            if isinstance(crash.error, TypeError) and not self._takes_one_number():
                raise Mistake(
                    f"{self.engine.name}(2.0) has to make a leaf, but: {crash.error}.\n"
                    "Take the number first, and give each other argument a default, as in "
                    '`def __init__(self, data, _children=(), _op=""):`.'
                ) from None
            raise

    def _takes_one_number(self) -> bool:
        try:
            inspect.signature(self.engine.cls).bind(2.0)
        except TypeError, ValueError:
            return False
        return True

    def _operations_that_run(self) -> list[Operation]:
        """If a - b is made of + and *, it runs more lines than they do. So they are put first."""
        lines: dict[Operation, int] = {}
        crashes: dict[Operation, Crash] = {}
        for operation in OPERATIONS:
            if getattr(self.engine.cls, operation.method, None) is None:
                continue
            try:
                self.engine.run(alone(operation))
            except Crash as crash:
                if crash.is_endless:
                    raise
                crashes[operation] = crash
            lines[operation] = self.engine.guard.lines
        in_order = sorted(lines, key=lines.__getitem__)
        running = [each for each in in_order if each not in crashes]
        faults = [each for each in crashes if not _is_not_there_yet(each, crashes[each], running)]
        if faults:
            method = min(faults, key=in_order.index).method
            # a + b comes before a + 3, which may fail only because it is not there yet.
            raise next(crashes[each] for each in faults if each.method == method)
        return running

    def _has_backward(self) -> bool:
        if getattr(self.engine.cls, "backward", None) is None:
            return False
        try:
            self.engine.run(alone(self.operations[0]), BACKWARD)
        except Crash as crash:
            if isinstance(crash.error, NotImplementedError):
                return False
            raise
        return True


def alone(operation: Operation) -> Expression:
    """L = a * b, with a = 2 and b = 3."""
    return pruned((2.0, 3.0), [step(operation, 0, 1)])


def _is_not_there_yet(operation: Operation, crash: Crash, running: list[Operation]) -> bool:
    """A stub, or a kind of operand that a method does not take: `a + 3`, once `a + b` runs."""
    if isinstance(crash.error, NotImplementedError):
        return True
    # With __rpow__, a ** b may run and leave a node in .data.
    garbled = crash.error is None and operation is on_nodes(ops.power)
    refused = garbled or isinstance(crash.error, _REFUSALS)
    return refused and any(each.method == operation.method for each in running)
