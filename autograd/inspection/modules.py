"""Which module made which nodes. The engine does not record that, so it is worked out here.

A module's call makes nodes that are born one after another. With a log of the calls, their
extents are exact. Without one, they are read from where each module's parameters are used.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from autograd.graph import Node
from autograd.inspection.names import FoundModel
from autograd.inspection.trace import behind

_LOOK_AROUND = 12  # how many ops before or after its parameters a module may still claim


@runtime_checkable
class ModuleLike(Protocol):
    """What is needed of a module."""

    def named_modules(self) -> Sequence[tuple[str, ModuleLike]]: ...
    def named_parameters(self, *, recurse: bool = True) -> Sequence[tuple[str, Node]]: ...


LoggedCall = tuple[ModuleLike, Sequence[object], object]
"""A module, its inputs and its output."""


@dataclass(eq=False)
class Extent:
    """One call of a module: the positions of its first and last op, among the graph's ops."""

    module: ModuleLike
    path: str
    first: int
    last: int
    used: dict[Node, None] = field(default_factory=dict)
    """The parameters that it has used, in order."""


def from_log(inner: Sequence[Node], log: Sequence[LoggedCall]) -> list[Extent]:
    """The extents of logged calls. A call comes after those that it made."""
    position = {node: i for i, node in enumerate(inner)}
    paths: dict[int, str] = {}
    for module, _, _ in reversed(log):
        if id(module) not in paths:
            paths |= {
                id(each): path for path, each in module.named_modules() if id(each) not in paths
            }
    extents = []
    for module, inputs, output in log:
        start = max((x.birth for x in _nodes_in(inputs)), default=0)
        used = [node for node in _nodes_in(output) if node in position]
        made = [position[node] for node in behind(used, start + 1) if node in position]
        if made:
            extents.append(Extent(module, paths[id(module)], min(made), max(made)))
    return extents


def _nodes_in(x: object) -> Iterator[Node]:
    if isinstance(x, Node):
        yield x
    elif isinstance(x, list | tuple | dict) or (isinstance(x, np.ndarray) and x.dtype == object):
        for part in x.values() if isinstance(x, dict) else x:
            yield from _nodes_in(part)


Lineage = list[tuple[str, ModuleLike]]
"""A module and those that hold it, with their paths, the outermost first."""


def from_parameters(inner: Sequence[Node], models: Sequence[FoundModel]) -> list[Extent]:
    """The extents of calls that nobody logged. A call comes after those that it made."""
    owners = _owners(models)
    sizes = Counter(
        key for lines in owners.values() for key in {id(m) for ln in lines for _, m in ln}
    )
    uses: Counter[Node] = Counter()
    running: list[Extent] = []
    finished: list[Extent] = []
    for i, node in enumerate(inner):
        if not (parameters := [x for x in _nodes_in(node.inputs) if x in owners]):
            continue
        weight = parameters[0]
        lineage = owners[weight][uses[weight] % len(owners[weight])]  # tied weights take turns
        uses[weight] += 1
        level = 0
        for call, (_, module) in zip(running, lineage, strict=False):
            starts_again = next(iter(call.used)) is weight and len(call.used) >= sizes[id(module)]
            if call.module is not module or starts_again:
                break
            level += 1
        finished += reversed(running[level:])
        running[level:] = [Extent(module, path, i, i) for path, module in lineage[level:]]
        for call in running:
            call.last = i
            call.used |= dict.fromkeys(parameters)
    finished += reversed(running)
    _widen(finished, inner, set(owners))
    return finished


def _owners(models: Sequence[FoundModel]) -> dict[Node, list[Lineage]]:
    """For each parameter in the graph, the modules that hold it."""
    owners: dict[Node, list[Lineage]] = defaultdict(list)
    for name, model, parameters in models:
        new = {p for _, p in parameters if p not in owners}
        if not new or not isinstance(model, ModuleLike):
            continue
        modules = dict(model.named_modules())
        for path, module in modules.items():
            steps = path.split(".") if path else []
            prefixes = [".".join(steps[:n]) for n in range(len(steps) + 1)]
            lineage = [
                (prefix or name, modules[prefix])
                for prefix in prefixes
                # A ModuleList or a ModuleDict is never called.
                if prefix in modules
                and not type(modules[prefix]).__name__.endswith(("List", "Dict"))
            ]
            for _, parameter in module.named_parameters(recurse=False):
                if parameter in new and lineage:
                    owners[parameter].append(lineage)
    return dict(owners)


def _widen(calls: list[Extent], inner: Sequence[Node], parameters: set[Node]) -> None:
    """Give each call the ops around its parameters that are plainly its own."""
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    for call in calls:
        first, last, innermost = call.first, call.last, len(call.module.named_modules()) == 1
        call.first, call.last = starts.get(first, first), ends.get(last, last)
        if innermost:
            call.first = _start_of_normalising(call.first, inner, parameters)
        call.last = _end(call, inner, parameters, innermost)
        starts[first], ends[last] = call.first, call.last


def _sources(node: Node) -> list[Node]:
    return [x for x in _nodes_in(node.inputs) if x.requires_grad]


def _start_of_normalising(first: int, inner: Sequence[Node], parameters: set[Node]) -> int:
    """A layer that scales an array has, before that, ops that use its one input several times."""
    start, scaling = first, inner[first]
    if not (scaling.op and scaling.op.elementwise and np.ndim(scaling.result)):
        return first
    inputs = [x for x in _sources(scaling) if x not in parameters]
    for i in range(first - 1, max(first - _LOOK_AROUND, 0) - 1, -1):
        if parameters.intersection(_sources(inner[i])):
            break
        inputs = [x for x in inputs if x is not inner[i]] + _sources(inner[i])
        if len(inputs) > 1 and len(set(inputs)) == 1:
            start = i
    return start


def _end(call: Extent, inner: Sequence[Node], parameters: set[Node], innermost: bool) -> int:
    """A neuron ends with its sum and its activation, and a block with its skip connection."""
    inside = set(inner[call.first : call.last + 1])
    read = {x for node in inside for x in _sources(node)} - parameters
    end = call.last
    for i, node in enumerate(inner[end + 1 : end + 1 + _LOOK_AROUND], end + 1):
        sources = set(_sources(node))
        if not sources <= inside | read:
            break
        if innermost:
            if str(node.op) == getattr(call.module, "activation", None):
                return i
            if len(sources) < 2 or not sources <= inside:
                break
            end = i
        elif sources & read and sources - read:
            end = i
        inside.add(node)
    return end
