"""A Session runs a graph: it computes only what is asked for, and holds the variables' values."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from autograd import ops
from autograd.dataflow.building import Assignment, Gradients, Placeholder, Variable, needed
from autograd.dataflow.symbols import (
    Feeds,
    Graph,
    Symbol,
    default_session,
    get_default_graph,
)
from autograd.graph import Node, enable_grad, setting
from autograd.show import Picture, draw
from autograd.support.nesting import leaves, nested
from autograd.tensor import Tensor


class Session:
    """Runs a graph, and holds the values of its variables."""

    def __init__(self, graph: Graph | None = None) -> None:
        self.graph = graph or get_default_graph()
        self._variables: dict[Symbol, Tensor] = {}
        self._blocks: list[ExitStack] = []

    def run(
        self, fetches: object, feeds: Feeds | None = None, *, feed_dict: Feeds | None = None
    ) -> Any:
        """The numbers of a symbol, or of all those in some lists and dicts.

        Assignments take effect together at the end, and not at all if the run fails.
        """
        fed = {**(feeds or {}), **(feed_dict or {})}
        values = self._compute(leaves(fetches), fed, learning=False)
        changes: dict[Symbol, Tensor] = {}
        for node in (node for node in values if isinstance(node, Assignment)):
            if node.variable in changes:
                raise ValueError(
                    f"This run assigns to {node.variable.name!r} twice. Run them one after the other."
                )
            changes[node.variable] = values[node]
        self._variables |= changes
        return nested(
            lambda x: values[x].numpy()[()] if isinstance(values[x], Tensor) else values[x], fetches
        )

    def draw(self, loss: Symbol, feeds: Feeds | None = None, **options: Any) -> Picture:
        """The backward pass from `loss` to the variables. It takes the options of `ag.draw`."""
        values = self._compute([loss], feeds or {}, learning=True)
        names: dict[Node, str] = {
            value: node.name for node, value in values.items() if isinstance(value, Tensor)
        }
        if "focus" in options:
            options["focus"] = values.get(options["focus"], options["focus"])
        return draw(values[loss], names=names, **options)

    def _compute(self, fetches: list[Symbol], feeds: Feeds, learning: bool) -> dict[Symbol, Tensor]:
        for node in (*fetches, *feeds):
            if not isinstance(node, Symbol):
                raise TypeError(f"Only symbols can be fetched or fed, not {repr(node)[:60]}.")
            if node.graph is not self.graph:
                raise ValueError(
                    f"{node.name!r} belongs to another graph than this session's. Use Session(that_graph)."
                )
        order = needed(fetches, feeds)
        passes = [node for node in order if isinstance(node, Gradients)]
        followed = {x for backward in passes for x in backward.inputs[1:]}
        starting = {node for node in order if isinstance(node, Assignment) and node not in feeds}
        values: dict[Symbol, Tensor] = {}
        with enable_grad():
            for node in order:
                if node in feeds:
                    value = _fed(node, feeds[node])
                elif isinstance(node, Variable) and node.initializer in starting:
                    value = _computed(node.initializer, values)  # another may start from this one
                elif isinstance(node, Variable):
                    value = self._held(node)
                elif isinstance(node, Gradients):
                    # It builds a graph of its own only if a later pass may go through it.
                    value = _computed(node, values, again=learning or node is not passes[-1])
                else:
                    value = _computed(node, values)
                if node in followed or (learning and isinstance(node, Variable)):
                    value = _tracked(value)
                values[node] = value
        return values

    def _held(self, variable: Variable) -> Tensor:
        if variable not in self._variables:
            raise RuntimeError(
                f"The variable {variable.name!r} is uninitialised in this session. Run "
                "global_variables_initializer() first, or its own .initializer."
            )
        return self._variables[variable].detach()

    def close(self) -> None:
        """Forget the variables' values."""
        self._variables.clear()

    @contextmanager
    def as_default(self) -> Iterator[Self]:
        """Inside `with session.as_default():`, `.eval()` runs in this session."""
        with setting(default_session, self):
            yield self

    def __enter__(self) -> Self:
        self._blocks.append(block := ExitStack())
        block.enter_context(self.as_default())
        block.enter_context(self.graph.as_default())
        return self

    def __exit__(self, *error: object) -> None:
        self._blocks.pop().close()


def _computed(node: Symbol, values: dict[Symbol, Tensor], **options: bool) -> Tensor:
    if node.compute is None:
        raise ValueError(
            f"The placeholder {node.name!r} was not fed. Give run() {{that placeholder: numbers}}."
        )
    try:
        value = node.compute(*(values[x] for x in node.inputs), **options)
    except (ValueError, IndexError) as error:
        error.add_note(f"while computing {node.name!r}")
        raise
    # np.zeros_like, say, gives a plain array.
    return Tensor(value) if isinstance(value, (np.ndarray, np.generic, int, float)) else value


def _tracked(value: Tensor) -> Tensor:
    return ops.identity(value) if value.requires_grad else Tensor(value, requires_grad=True)


def _fed(node: Symbol, numbers: ArrayLike) -> Tensor:
    value = Tensor(numbers)
    shape = value.shape if node.shape is None else node.shape
    if len(shape) != value.ndim or any(
        n not in (None, m) for n, m in zip(shape, value.shape, strict=True)
    ):
        raise ValueError(f"{node.name!r} takes shape {shape}, and was fed shape {value.shape}.")
    if not isinstance(node, (Placeholder, Variable)):
        return value
    cast = value.astype(node.dtype)
    if node.dtype.kind != "f" and (cast != value).any():
        raise ValueError(f"{node.name!r} takes {node.dtype}, and was fed numbers that are not.")
    return cast
