"""What to call each node: its name, its path in a model, the caller's variable, or else v1, v2…"""

import functools
import inspect
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autograd.graph import Node
from autograd.inspection.notation import shortened

_LARGEST_CONTAINER = 1000


class FoundModel(NamedTuple):
    """A variable that holds a model, and the paths of its parameters that are in the graph."""

    name: str
    model: object
    parameters: list[tuple[str, Node]]


class NodeNames:
    """The names of one graph's nodes, and of the constant arrays beside them."""

    def __init__(self, order: Sequence[Node], given: Mapping[Node, str]) -> None:
        self._order = order
        variables = variables_of_the_caller()
        present = {id(x) for node in order for x in (node, *node.inputs)}
        self.models = _models(variables, present)
        """The caller's models that have a parameter in the graph, the largest first."""
        self._known: dict[int, str] = {}
        for name, value in [*_paths(self.models), *variables, *_inside(variables, depth=2)]:
            if id(value) in present:
                self._known.setdefault(id(value), name)
        self._known |= {id(node): name for node, name in given.items()}

    def __call__(self, node: object) -> str:
        return self._distinct.get(id(node)) or self.chosen(node) or ""

    def chosen(self, node: object) -> str | None:
        """The name that a person gave it, one way or another."""
        own = node.name if isinstance(node, Node) else None
        return self._known.get(id(node)) if own in (None, "") else str(own)

    @functools.cached_property
    def _distinct(self) -> dict[int, str]:
        """A name for each that no other has. The second node that is called h is h#2."""
        members = {id(x): x for node in self._order for x in (*node.inputs, node) if is_named(x)}
        taken = {self.chosen(x) for x in members.values()}
        counts: Counter[str] = Counter()
        uses: Counter[str] = Counter()
        names = {}
        for key, x in members.items():
            if (name := self.chosen(x)) is not None:
                uses[printed := shortened(name)] += 1
                names[key] = name if uses[printed] == 1 else f"{name}#{uses[printed]}"
                continue
            letter = "c"  # a constant; an input is x, and a result v
            if isinstance(x, Node) and x.requires_grad:
                letter = "x" if x.op is None else "v"
            name = "L" if x is self._order[-1] else None
            while name is None or name in taken:
                counts[letter] += 1
                name = f"{letter}{counts[letter]}"
            names[key] = name
        return names


def is_named(x: object) -> bool:
    """Nodes and arrays have names. A plain number is written as it is."""
    return isinstance(x, Node) or (not isinstance(x, float | int) and np.asarray(x).ndim > 0)


def variables_of_the_caller() -> list[tuple[str, object]]:
    """The names and values in the nearest code that is not ours."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("autograd", "nn"):
        frame = frame.f_back
    scopes = (frame.f_locals, frame.f_globals) if frame else ()
    # A notebook keeps its old outputs under _, _3 and Out.
    return [
        (name, value)
        for scope in scopes
        for name, value in list(scope.items())
        if name.isidentifier() and not name.startswith("_") and name != "Out"
    ]


def _models(variables: list[tuple[str, object]], present: set[int]) -> list[FoundModel]:
    found = [
        FoundModel(name, value, [(path, p) for path, p in parameters(value) if id(p) in present])
        for name, value in variables
        if (parameters := getattr(type(value), "named_parameters", None))
    ]
    return sorted((each for each in found if each.parameters), key=lambda m: -len(m.parameters))


def _paths(models: list[FoundModel]) -> Iterator[tuple[str, object]]:
    """The parameters of the caller's models. With several models, each path starts with its own."""
    count = len({id(p) for model in models for _, p in model.parameters})
    for name, _, parameters in models:
        several = count > len(models[0].parameters)
        yield from ((f"{name}.{path}" if several else path, p) for path, p in parameters)


def _inside(variables: list[tuple[str, object]], depth: int) -> Iterator[tuple[str, object]]:
    for name, value in variables:
        if isinstance(value, np.ndarray) and value.dtype == object and value.ndim:
            value = list(value)
        if isinstance(value, list | tuple | dict) and len(value) <= _LARGEST_CONTAINER:
            items = value.items() if isinstance(value, dict) else enumerate(value)
            parts = [
                (f"{name}[{key!r}]", part)
                for key, part in items
                if not isinstance(part, float | int | str)
            ]
            yield from parts
            if depth > 1:
                yield from _inside(parts, depth - 1)
