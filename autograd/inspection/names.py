"""What to call each node: its name, its path in a model, the caller's variable, or else v1, v2…"""

import functools
import inspect
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from autograd.graph import Node

_LARGEST_CONTAINER = 1000


class Names:
    """The names of one graph's nodes, and of the constant arrays beside them."""

    def __init__(self, order: Sequence[Node], given: Mapping[Node, str]) -> None:
        self._order = order
        self._known = _from_the_caller(order) | {id(node): name for node, name in given.items()}

    def __call__(self, node: object) -> str:
        if (own := self.chosen(node)) is not None:
            return own
        return self._generated[id(node)]

    def chosen(self, node: object) -> str | None:
        """The name that a person gave it, one way or another."""
        own = node.name if isinstance(node, Node) else None
        return self._known.get(id(node)) if own in (None, "") else str(own)

    @functools.cached_property
    def _generated(self) -> dict[int, str]:
        generated = {}
        members = {id(x): x for node in self._order for x in (*node.inputs, node) if is_named(x)}
        taken = {self.chosen(x) for x in members.values()}
        counts: Counter[str] = Counter()
        for key, x in members.items():
            if self.chosen(x) is None:
                letter = "c"  # a constant; an input is x, and a result v
                if isinstance(x, Node) and x.requires_grad:
                    letter = "x" if x.op is None else "v"
                name = "L" if x is self._order[-1] and "L" not in taken else None
                while name is None or name in taken:
                    counts[letter] += 1
                    name = f"{letter}{counts[letter]}"
                generated[key] = name
        return generated


def is_named(x: object) -> bool:
    """Nodes and arrays have names. A plain number is written as it is."""
    return isinstance(x, Node) or (not isinstance(x, float | int) and np.asarray(x).ndim > 0)


def _from_the_caller(order: Sequence[Node]) -> dict[int, str]:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in ("autograd", "nn"):
        frame = frame.f_back
    scopes = (frame.f_locals, frame.f_globals) if frame else ()
    # A notebook keeps its old outputs under _, _3 and Out.
    variables = [
        (name, value)
        for scope in scopes
        for name, value in list(scope.items())
        if name.isidentifier() and not name.startswith("_") and name != "Out"
    ]
    present = {id(x) for node in order for x in (node, *node.inputs)}
    found: dict[int, str] = {}
    for name, value in [*_paths(variables, present), *variables, *_inside(variables, depth=2)]:
        if id(value) in present:
            found.setdefault(id(value), name)
    return found


def _paths(variables: list[tuple[str, object]], present: set[int]) -> Iterator[tuple[str, object]]:
    """The parameters of the caller's models. With several models, each path starts with its own."""
    models = [
        (name, [(path, p) for path, p in named_parameters(value) if id(p) in present])
        for name, value in variables
        if (named_parameters := getattr(type(value), "named_parameters", None))
    ]
    models = sorted((model for model in models if model[1]), key=lambda model: -len(model[1]))
    count = len({id(p) for _, pairs in models for _, p in pairs})
    for name, pairs in models:
        several = count > len(models[0][1])
        yield from ((f"{name}.{path}" if several else path, p) for path, p in pairs)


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
