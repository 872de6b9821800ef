"""Read the graph that a learner's class has built, from .data, .grad, ._prev, ._op and .label."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from autograd.checking.engines.running import as_number
from autograd.inspection.names import variables_of_the_caller


class TheirValue(Protocol):
    """A node of a micrograd-style class."""

    data: float


@dataclass(frozen=True)
class TheirNode:
    """One of their nodes, as plain data."""

    name: str
    value: float
    grad: float | None
    op: str
    inputs: tuple[int, ...]
    """Places in the graph. They may be in any order, and one that is used twice may be here once."""
    is_frozen: bool


def is_their_node(x: object) -> bool:
    """Whether it looks like a node of a micrograd-style class, even one that lacks a part."""
    holds_a_number = as_number(getattr(x, "data", None)) is not None
    return not isinstance(x, type) and (holds_a_number or hasattr(x, "_prev"))


def read_graph(root: object, most_nodes: int) -> list[TheirNode]:
    """Each node after its inputs, so the root is last."""
    if not hasattr(root, "_prev"):
        raise TypeError(
            f"This {type(root).__name__} has no ._prev. To be drawn, a node keeps its inputs in "
            '._prev, and the name of its operation, such as "+" or "tanh", in ._op.'
        )
    inputs_of = _walk(root, most_nodes)
    nodes = [node for node, _ in inputs_of.values()]
    places = {key: place for place, key in enumerate(inputs_of)}
    return [
        TheirNode(
            name,
            _value(node),
            _grad(node),
            _op(node),
            tuple(places[id(each)] for each in inputs),
            getattr(node, "requires_grad", True) is False,
        )
        for (node, inputs), name in zip(inputs_of.values(), _names(nodes), strict=True)
    ]


def _walk(root: object, most_nodes: int) -> dict[int, tuple[object, list[object]]]:
    """Nodes go by `id`, since their class may have an __eq__ of its own."""
    finished: dict[int, tuple[object, list[object]]] = {}
    inputs = {id(root): _inputs(root, most_nodes)}
    path = [(root, iter(inputs[id(root)]))]
    while path:
        node, waiting = path[-1]
        source = next(waiting, None)
        if source is None:
            finished[id(node)] = node, inputs[id(node)]
            path.pop()
        elif id(source) not in inputs:
            inputs[id(source)] = _inputs(source, most_nodes)
            path.append((source, iter(inputs[id(source)])))
        elif id(source) not in finished:
            raise ValueError(
                f"This graph has a cycle: following ._prev from the node that holds "
                f"{_value(source):g} leads back to it. An operator has to make a new node, whose "
                "._prev is its own and holds only its inputs."
            )
        if len(inputs) > most_nodes:
            raise _too_large(most_nodes)
    arrows = sum(map(len, inputs.values()))
    if arrows > 2 * most_nodes:
        raise _too_large(most_nodes)
    return finished


def _too_large(most_nodes: int) -> ValueError:
    return ValueError(
        f"This graph has more than {most_nodes} nodes or {2 * most_nodes:,} arrows, which is the "
        "limit for a class of your own. Draw one neuron or one sample, or use check_engine."
    )


def _inputs(node: object, most_nodes: int) -> list[object]:
    held = getattr(node, "_prev", None)
    if held is None:
        return []
    if not isinstance(held, Iterable) or isinstance(held, str | Iterator):
        raise TypeError(
            f"._prev has to be a tuple, list or set of a node's inputs, not a {type(held).__name__}. "
            "A tuple of one needs its comma: (self,)."
        )
    inputs = list(itertools.islice(held, 2 * most_nodes + 1))
    if len(inputs) > 2 * most_nodes:
        raise _too_large(most_nodes)
    inputs = [each for each in inputs if each is not None and as_number(each) is None]
    if isinstance(held, set | frozenset):  # or each run would give another picture
        inputs.sort(key=lambda each: (_label(each), _op(each), _value(each)))
    return inputs


def _value(node: object) -> float:
    data = getattr(node, "data", None)
    if (value := as_number(data)) is None:
        has = f"a {type(data).__name__} there" if data is not None else "none"
        raise TypeError(
            f"To be drawn, each node needs one number in .data, and a {type(node).__name__} in "
            f"this graph has {has}."
        )
    return value


def _grad(node: object) -> float | None:
    grad = getattr(node, "grad", None)
    if grad is not None and as_number(grad) is None:
        raise TypeError(
            f"To be drawn, .grad has to be a number or None, not a {type(grad).__name__}. "
            "Does a rule use a node in the place of its .data?"
        )
    return as_number(grad)


def _op(node: object) -> str:
    op = getattr(node, "_op", None)
    return "" if op is None else str(getattr(op, "__name__", op))


def _label(node: object) -> str:
    label = getattr(node, "label", None)
    return "" if label is None else str(label)


def _names(nodes: list[object]) -> list[str]:
    """The label, the caller's variable, or else x1 for a leaf and v1 for a result."""
    variables = {id(value): name for name, value in reversed(variables_of_the_caller())}
    chosen = [_label(node) or variables.get(id(node)) for node in nodes]
    names: list[str] = []
    for node, name in zip(nodes, chosen, strict=True):
        if name:
            options = itertools.chain([name], (f"{name}#{i}" for i in itertools.count(2)))
        else:
            letter = "v" if getattr(node, "_prev", None) else "x"
            first = ["L"] if node is nodes[-1] else []
            options = itertools.chain(first, (f"{letter}{i}" for i in itertools.count(1)))
        names.append(next(x for x in options if x not in names and (name or x not in chosen)))
    return names
