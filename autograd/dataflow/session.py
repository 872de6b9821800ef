"""A Session runs a graph: it computes only what is asked for, and holds the variables' values."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, Self

from autograd import ops
from autograd.dataflow.building import Assignment, Gradients, Placeholder, Variable, needed
from autograd.dataflow.symbols import Graph, Symbol, default_session, get_default_graph, nested
from autograd.graph import enable_grad, setting
from autograd.show import Picture, draw
from autograd.tensor import Tensor

Feeds = Mapping[Symbol, Any]


class Session:
    def __init__(self, graph: Graph | None = None) -> None:
        self.graph = graph or get_default_graph()
        self._variables: dict[Symbol, Tensor] = {}
        self._defaults = ExitStack()

    def run(
        self, fetches: Any, feeds: Feeds | None = None, *, feed_dict: Feeds | None = None
    ) -> Any:
        """The numbers of a symbol, or of all those in some lists and dicts.

        Assignments take effect together at the end, and not at all if the run fails.
        """
        wanted: list[Symbol] = []
        nested(wanted.append, fetches)
        values = self._compute(wanted, {**(feeds or {}), **(feed_dict or {})}, learning=False)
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
        names = {value: node.name for node, value in values.items() if isinstance(value, Tensor)}
        if "focus" in options:
            options["focus"] = values.get(options["focus"], options["focus"])
        return draw(values[loss], names=names, **options)

    def _compute(self, fetches: list[Symbol], feeds: Feeds, learning: bool) -> dict[Symbol, Any]:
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
        values: dict[Symbol, Any] = {}
        with enable_grad():
            for node in order:
                value = (
                    _fed(node, feeds[node]) if node in feeds else self._value(node, values, passes)
                )
                if node in followed or (learning and isinstance(node, Variable)):
                    value = (
                        ops.identity(value)
                        if value.requires_grad
                        else Tensor(value, requires_grad=True)
                    )
                values[node] = value
        return values

    def _value(self, node: Symbol, values: dict[Symbol, Any], passes: list[Gradients]) -> Any:
        if isinstance(node, Variable):
            if node not in self._variables:
                raise RuntimeError(
                    f"The variable {node.name!r} is uninitialised in this session. Run "
                    "global_variables_initializer() first, or its own .initializer."
                )
            return self._variables[node].detach()
        if node.compute is None:
            raise ValueError(
                f"The placeholder {node.name!r} was not fed. Give run() {{that placeholder: numbers}}."
            )
        # A backward pass builds a graph of its own only if a later one may go through it.
        again = {"again": node is not passes[-1]} if isinstance(node, Gradients) else {}
        try:
            return node.compute(*(values[x] for x in node.inputs), **again)
        except (ValueError, IndexError) as error:
            error.add_note(f"while computing {node.name!r}")
            raise

    def __enter__(self) -> Self:
        self._defaults.enter_context(setting(default_session, self))
        self._defaults.enter_context(self.graph.as_default())
        return self

    def __exit__(self, *error: object) -> None:
        self._defaults.close()


def _fed(node: Symbol, numbers: Any) -> Tensor:
    value = Tensor(numbers)
    shape = value.shape if node.shape is None else node.shape
    if len(shape) != value.ndim or any(
        n not in (None, m) for n, m in zip(shape, value.shape, strict=True)
    ):
        raise ValueError(f"{node.name!r} takes shape {shape}, and was fed shape {value.shape}.")
    if not isinstance(node, Placeholder):
        return value
    cast: Tensor = value.astype(node.dtype)
    if node.dtype.kind != "f" and (cast != value).any():
        raise ValueError(f"{node.name!r} takes {node.dtype}, and was fed numbers that are not.")
    return cast
