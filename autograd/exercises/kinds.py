"""Drawing problems at random, with numbers that are kind to a hand and a calculator."""

import itertools
import operator
import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from autograd import ops
from autograd.exercises.problem import Exercise
from autograd.inspection.trace import Trace, trace
from autograd.show.parsing import from_formula
from autograd.tensor import Tensor

MOST_SHEETS = 500

_SMALL = (-4, -3, -2, -1.5, -0.5, 0.5, 1.5, 2, 3, 4, 5)
_INPUTS = (-2, -1.5, -0.5, 0.5, 1.5, 2)
_WEIGHTS = tuple(tenths / 10 for tenths in range(-9, 10) if abs(tenths) > 1)
_JOINS = ("{} + {}", "{} - {}", "{} * {}", "{} * {}", "{} / {}")
_BENDS = ("{}^2", "{}^2", "{}^3", "exp({})", "log({})", "sqrt({})", "sigmoid({})", "tanh({})")


class _Lots:
    """Python promises that random() gives the same numbers in every version, but not choice()."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed).random

    def one[Choice](self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self._random() * len(choices))]

    def values(self, names: str, choices: Sequence[float]) -> dict[str, float]:
        """No two of the same size, so that a slip cannot give the right answer by luck."""
        values: dict[str, float] = {}
        for name in names.split():
            taken = set(map(abs, values.values()))
            values[name] = self.one([x for x in choices if abs(x) not in taken] or choices)
        return values

    def matrix(self, *shape: int) -> ops.Array:
        numbers = [self.one((-3, -2, -1, 1, 2, 3)) for _ in range(int(np.prod(shape)))]
        return np.reshape(numbers, shape).astype(float)


def _from_steps(
    title: str,
    steps: list[str],
    values: dict[str, float],
    data: str = "",
    rate: float | None = None,
) -> Exercise | None:
    loss, nodes = from_formula("; ".join(steps), values, constants=data.split())
    if not _is_kind(trace(loss)):
        return None
    return Exercise(title, loss, list(nodes.values()), rate)


def _chain(lots: _Lots) -> Exercise | None:
    steps = [
        "u = " + lots.one(_JOINS).format("x", "y"),
        "v = " + lots.one(_BENDS).format("u"),
        "s = " + lots.one(_JOINS[1:]).format(*lots.one([("v", "w"), ("w", "v")])),
        "L = " + lots.one(_BENDS[:3]).format("s"),
    ]
    return _from_steps("A chain", steps, lots.values("x y w", _SMALL))


def _graph(lots: _Lots) -> Exercise | None:
    forked = lots.one("uux")
    steps = [
        "u = " + lots.one(_JOINS).format("x", "y"),
        "v = " + lots.one(_BENDS).format("u"),
        "s = " + lots.one(_JOINS[1:]).format(*lots.one([(forked, "w"), ("w", forked)])),
        "L = " + lots.one(_JOINS[2:]).format("v", "s"),
    ]
    return _from_steps("A graph with a fork", steps, lots.values("x y w", _SMALL))


def _neuron(lots: _Lots) -> Exercise | None:
    activation = lots.one(("sigmoid", "sigmoid", "tanh"))
    steps = ["z = w1*x1 + w2*x2 + b", f"a = {activation}(z)", "L = (a - y)^2"]
    values = lots.values("x1 x2", _INPUTS) | {"y": lots.one((0, 1))}
    return _from_steps("A neuron", steps, values | lots.values("w1 w2 b", _WEIGHTS), "x1 x2 y")


def _network(lots: _Lots) -> Exercise | None:
    activation = lots.one(("sigmoid", "tanh", "relu"))
    steps = [
        *("z1 = w11*x1 + w12*x2 + b1", "z2 = w21*x1 + w22*x2 + b2"),
        *(f"h1 = {activation}(z1)", f"h2 = {activation}(z2)"),
        *("a = u1*h1 + u2*h2 + c", "L = (a - y)^2 / 2"),
    ]
    values = lots.values("x1 x2", _INPUTS) | {"y": lots.one((-1, 1, 2))}
    values |= lots.values("w11 w12 b1 w21 w22 b2", _WEIGHTS) | lots.values("u1 u2 c", _WEIGHTS)
    made = _from_steps("A network, and one update", steps, values, "x1 x2 y", rate=0.5)
    # Every answer, and so every step, has to show in two digits.
    return made if made and all(abs(q.right) >= 0.05 for q in made.questions) else None


def _shapes(lots: _Lots) -> Exercise | None:
    samples, inputs, outputs = lots.one([(2, 3, 2), (3, 2, 3), (2, 2, 3), (3, 3, 2), (2, 3, 3)])
    x = Tensor(lots.matrix(samples, inputs), "X", requires_grad=True)
    weight = Tensor(lots.matrix(inputs, outputs), "W", requires_grad=True)
    bias = Tensor(lots.matrix(outputs), "b", requires_grad=True)
    y = x @ weight + bias
    target = Tensor(y.numpy() - lots.matrix(samples, outputs), "T")
    loss = ((y - target) ** 2).sum() / 2
    y.name, loss.name = "Y", "L"
    return Exercise("Matrices", loss, [x, weight, bias, target, y])


def _is_kind(record: Trace) -> bool:
    """No number is tiny or huge, no branch is dead, and no sum cancels."""
    sizes = np.abs([*map(record.value, record.nodes), *(float(s.passed) for s in record.steps)])
    if not np.all((sizes >= 0.02) & (sizes <= 200)):
        return False
    if any(np.abs(step.local or 0) < 0.1 for step in record.steps):  # the flat end of a tanh, say
        return False
    sums = [(node.result, node.seen) for node in record.nodes if node.op in (ops.add, ops.subtract)]
    for node, steps in record.arrivals.items():
        passed = [float(step.passed) for step in steps]
        sums.append((record.grads[node], passed))
        if min(map(abs, passed)) < max(map(abs, passed)) / 5:  # or leaving it out would not show
            return False
    return all(abs(total) >= max(map(abs, terms)) / 5 for total, terms in sums)


KINDS: dict[str, Callable[[_Lots], Exercise | None]] = {
    "chain": _chain,
    "graph": _graph,
    "neuron": _neuron,
    "network": _network,
    "shapes": _shapes,
}


def problems(kind: str, seed: int) -> Iterator[Exercise]:
    """Those of sheets 1, 2, 3 and so on. No two are the same."""
    if kind not in KINDS:
        raise ValueError(f"The kinds of exercise are {', '.join(KINDS)}, and not {kind!r}.")
    lots, seen = _Lots(f"{kind} {operator.index(seed)}"), set()
    while True:
        if (made := KINDS[kind](lots)) and (text := made.text()) not in seen:
            seen.add(text)
            yield made


def require_sheet_number(name: str, number: int) -> None:
    if not (isinstance(number, int | np.integer) and 1 <= number <= MOST_SHEETS):
        raise ValueError(f"{name} is a whole number from 1 to {MOST_SHEETS}, not {number!r}.")


def exercise(kind: str = "graph", seed: int = 0, sheet: int = 1) -> Exercise:
    """A problem to work by hand: the same one that `chalkgrad exercise` prints on that sheet.

    `kind` is "chain", "graph", "neuron", "network" or "shapes".

    >>> problem = exercise("neuron", seed=1)
    >>> problem.asked
    ['a', 'z', 'w1', 'w2', 'b']
    >>> problem.mark(problem.answers).score
    1.0
    """
    require_sheet_number("sheet", sheet)
    return next(itertools.islice(problems(kind, seed), sheet - 1, None))
