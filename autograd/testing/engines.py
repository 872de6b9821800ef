"""Check a learner's own engine: first with small experiments, and then on random expressions."""

import functools
import inspect
import sys
from collections.abc import Mapping, Sequence

from hypothesis import assume, given
from hypothesis import strategies as st

from autograd.checking.engines.abilities import Abilities, EngineReport
from autograd.checking.engines.experiments import Experiments
from autograd.checking.engines.expression import Expression, Step, pruned
from autograd.checking.engines.operations import Operation
from autograd.checking.engines.running import (
    BACKWARD,
    FORWARD_ONLY,
    Crash,
    Engine,
    Failure,
    Mistake,
)
from autograd.testing.searching import repeatable, temporary_storage

_MOST_STEPS, _LARGEST_VALUE = 8, 50
_NUMBERS = st.integers(-10, 10).map(float) | st.integers(-300, 300).map(lambda n: n / 100)


def check_engine(cls: type, *, examples: int = 150) -> EngineReport:
    """Test your own micrograd-style class, as far as it is built, and name its first mistake.

    `cls(2.0)` has to make a node with `.data` and, once there is a `backward()`, with `.grad`.
    A mistake raises an AssertionError that ends with lines to paste. Otherwise the report says
    what was checked, and what is not there yet. Every run draws the same `examples` expressions.
    """
    __tracebackhide__ = True
    if not isinstance(cls, type):
        raise TypeError(
            f"check_engine takes the class itself, as in check_engine(Value), and got an object "
            f"of type {type(cls).__name__}."
        )
    if not isinstance(examples, int) or examples < 1:
        raise ValueError(f"examples is how many expressions to draw: 1 or more, not {examples!r}.")
    try:
        abilities = Abilities(Engine(cls, _name(cls, sys._getframe(1).f_globals)))
        experiments = Experiments(abilities)
        experiments.run()
        return abilities.report(_search(experiments, examples))
    except Mistake as mistake:
        text = str(mistake)
    raise AssertionError(text)  # out here, it carries none of our frames


class _Found(Exception):
    """Its argument is the expression that failed."""


def _search(experiments: Experiments, examples: int) -> int:
    """Raise the smallest mistake that hypothesis finds, or else count the expressions tried."""
    ending = BACKWARD if experiments.abilities.has_backward else FORWARD_ONLY

    @functools.cache  # hypothesis needs the same answer each time, whatever a set's order
    def outcome(expression: Expression) -> Failure | Crash | None:
        try:
            return experiments.engine.failure(expression, ending, tries=2)
        except Crash as crash:
            if crash.is_endless:  # each try at shrinking it would take as long again
                raise _GiveUp(crash) from None
            return crash

    @repeatable(examples)
    @given(_expressions(experiments.abilities.operations))
    def check(expression: Expression) -> None:
        if outcome(expression):
            raise _Found(expression)

    try:
        with temporary_storage():
            check()
    except _GiveUp as stop:
        raise stop.args[0] from None
    except _Found as found:
        smallest = outcome(found.args[0])
        if isinstance(smallest, Failure):
            raise experiments.explain(smallest) from None
        raise Mistake(str(smallest)) from None
    return outcome.cache_info().currsize


class _GiveUp(BaseException):
    """Ends a search at once, since hypothesis shrinks only an Exception."""


@st.composite
def _expressions(draw: st.DrawFn, operations: Sequence[Operation]) -> Expression:
    """An input is counted back from the newest node, so that chains and forks are common."""
    leaves = draw(st.lists(_NUMBERS, min_size=1, max_size=3))
    back = st.sampled_from([0, 0, 0, 0, 1, 1, 1, 2, 3, 4, 6])
    choices = st.tuples(st.sampled_from(operations), back, back, st.integers(0, 6))
    values, steps = list(leaves), []
    drawn = st.lists(choices, min_size=1, max_size=_MOST_STEPS)
    longest = st.lists(choices, min_size=_MOST_STEPS, max_size=_MOST_STEPS)
    for operation, left, right, constant in draw(drawn | longest):
        inputs = [len(values) - 1 - each % len(values) for each in (left, right)]
        step = Step(
            operation,
            tuple(inputs[: len(operation.node_positions)]),
            operation.constants[constant % len(operation.constants)],
        )
        if operation.domain(*step.operands(values)) and abs(step.value(values)) <= _LARGEST_VALUE:
            values.append(step.value(values))
            steps.append(step)
    assume(steps)
    return pruned(leaves, steps)


def _name(cls: type, scope: Mapping[str, object]) -> str:
    """What the caller would type for the class: Value, MyValue or engine.Value."""
    names = {name: value for name, value in scope.items() if not name.startswith("_")}
    for name, module in list(names.items()):
        if inspect.ismodule(module) and name.isidentifier():
            names[f"{name}.{cls.__name__}"] = vars(module).get(cls.__name__)
    return next((name for name in [cls.__name__, *names] if names.get(name) is cls), cls.__name__)
