"""What a graph starts from, and what changes it: constants, placeholders, variables, gradients."""

import operator
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import calls
from autograd.dataflow.symbols import Symbol, get_default_graph, sample_like
from autograd.support.nesting import leaves
from autograd.tensor import Tensor


def constant(value: ArrayLike, dtype: DTypeLike | None = None, name: str | None = None) -> Symbol:
    """A symbol for fixed numbers."""
    tensor = Tensor(value, dtype=dtype)
    return Symbol("constant", name, (), tensor.detach, [sample_like(tensor)] * 2)


class Placeholder(Symbol):
    """What `placeholder` makes."""

    def __init__(
        self, dtype: DTypeLike, shape: Sequence[int | None] | None, name: str | None
    ) -> None:
        self.dtype = np.dtype(dtype)
        samples = []
        if shape is not None:
            if not isinstance(shape, Sequence) or any(n is not None and n < 0 for n in shape):
                raise ValueError(f"A shape is a list of sizes, or None for any. Not {shape!r}.")
            for batch in (2, 3):
                sizes = [batch if n is None else n for n in shape]
                samples.append(sample_like(np.broadcast_to(self.dtype.type(0), sizes)))
        super().__init__("placeholder", name, samples=samples)


def placeholder(
    dtype: DTypeLike = float,
    shape: Sequence[int | None] | None = None,
    name: str | None = None,
) -> Symbol:
    """A slot that is fed at each run. None in `shape` leaves that size open."""
    if isinstance(dtype, (list, tuple)) and shape is None:
        return Placeholder(float, dtype, name)  # placeholder([None, 3])
    return Placeholder(dtype, shape, name)


class Variable(Symbol):
    """Numbers that last from run to run. Each Session holds its own, once `initializer` has run."""

    def __init__(
        self,
        initial_value: Symbol | ArrayLike,
        name: str | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        start = initial_value
        if not isinstance(start, Symbol):
            like = start = Tensor(start, dtype=dtype)
        elif start.shape is None or None in start.shape:
            raise ValueError(
                f"A variable needs a fixed shape, and {start.name!r} has {start.shape}."
            )
        elif start.graph is not get_default_graph():
            raise ValueError(f"{start.name!r} belongs to another graph than the default one.")
        else:
            like = start.samples[0]
        self.dtype = np.dtype(dtype or like.dtype)
        super().__init__("variable", name, samples=[sample_like(like.astype(self.dtype))] * 2)
        self.initializer = Assignment(self, start, "initializer")

    def assign(self, value: Symbol | ArrayLike) -> Symbol:
        """Running this stores `value`. All else in the same run still sees the old numbers."""
        return Assignment(self, value, "assign")

    def assign_add(self, amount: Symbol | ArrayLike) -> Symbol:
        """Running this adds `amount`."""
        return self.assign(self + amount)

    def assign_sub(self, amount: Symbol | ArrayLike) -> Symbol:
        """Running this subtracts `amount`."""
        return self.assign(self - amount)


class Assignment(Symbol):
    """Running it stores a value in a variable."""

    def __init__(self, variable: Variable, value: Symbol | ArrayLike, kind: str) -> None:
        self.variable = variable
        if not isinstance(value, Symbol):
            given, fixed = [], self._checked(Tensor(value))
        elif value.graph is not variable.graph:
            raise ValueError(f"{value.name!r} and {variable.name!r} belong to different graphs.")
        else:
            given, fixed = [value], None
            if value.shape is not None and None not in value.shape:
                self._checked(value.samples[0])
        with variable.graph.as_default():
            super().__init__(
                kind,
                f"{kind} {variable.name}",
                given,
                lambda new=fixed: self._checked(new),
                variable.samples,
            )

    def _checked(self, new: Tensor) -> Tensor:
        variable = self.variable
        if new.shape != variable.shape:
            raise ValueError(
                f"Cannot assign shape {new.shape} to {variable.name!r}, of shape {variable.shape}."
            )
        if new.dtype.kind == "f" and variable.dtype.kind != "f":
            raise ValueError(
                f"{variable.name!r} holds whole numbers. For floats, start it from 0.0, not 0."
            )
        return Tensor(new.detach(), dtype=variable.dtype)


def assign(variable: Variable, value: Symbol | ArrayLike) -> Symbol:
    """A symbol that stores `value` in the variable when it is run."""
    if not isinstance(variable, Variable):
        raise TypeError(f"Only a Variable can be assigned to, not {variable!r}.")
    return variable.assign(value)


def group(*symbols: Symbol | Sequence[Symbol], name: str | None = None) -> Symbol:
    """One symbol that runs all of these, and gives None."""
    return Symbol("group", name, _listed(symbols, "group"), lambda *values: None)


def _listed(symbols: object, function: str) -> list[Symbol]:
    """The symbols in some nested lists."""
    found = leaves(symbols)
    if strangers := [x for x in found if not isinstance(x, Symbol)]:
        raise TypeError(f"{function} takes symbols, not {repr(strangers[0])[:60]}.")
    return found


def global_variables_initializer() -> Symbol:
    """Running it gives every variable that the default graph has so far its first value."""
    starts = [node.initializer for node in get_default_graph().nodes if isinstance(node, Variable)]
    return Symbol("initializer", "initialize", starts, lambda *values: None)


class Gradients(Symbol):
    """One backward pass from the first input. It gives the gradient of each of the others."""

    def __init__(self, y: Symbol, xs: Sequence[Symbol]) -> None:
        super().__init__("backward", None, [y, *xs], self._backward)

    def _backward(self, y: Tensor, *xs: Tensor, again: bool = False) -> list[Tensor]:
        grads = calls.gradients(y, xs, symbolic=again)
        return [grad if isinstance(grad, Tensor) else Tensor(grad) for grad in grads]


def gradients(ys: Symbol | Sequence[Symbol], xs: Symbol | Iterable[Symbol]) -> list[Symbol | None]:
    """A symbol for each ∂y/∂x, or None where y does not depend on x. y is the sum of all of `ys`."""
    y, *more = _listed(ys, "gradients")
    xs = _listed(xs if isinstance(xs, Symbol) else list(xs), "gradients")
    if more:
        y = sum((each.sum() for each in more), y.sum())
    behind = set(needed([y], ()))
    used = [x for x in xs if x in behind or x.graph is not y.graph]
    backward = Gradients(y, used)
    parts = {
        x: Symbol("gradient", f"∂{y.name}/∂{x.name}", [backward], operator.itemgetter(i), x.samples)
        for i, x in enumerate(used)
    }
    return [parts.get(x) for x in xs]


def needed(fetches: Iterable[Symbol], fed: Iterable[Symbol]) -> list[Symbol]:
    """All that has to be computed for the fetches, each after its inputs."""
    order, fed = list(dict.fromkeys(fetches)), set(fed)
    found = set(order)
    for node in order:
        for source in () if node in fed else node.inputs:
            if source not in found:
                found.add(source)
                order.append(source)
    return sorted(order, key=operator.attrgetter("position"))
