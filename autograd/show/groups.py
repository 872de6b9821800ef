"""A graph as groups within groups: the modules that made it, and the runs of ops that repeat."""

import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeGuard

import numpy as np

from autograd.graph import Node, topological_order
from autograd.inspection import modules
from autograd.inspection.modules import Extent, LoggedCall
from autograd.inspection.notation import shortened
from autograd.inspection.repeats import repeat_at
from autograd.inspection.trace import Trace
from autograd.inspection.windowed import Windowed, windowed

_FEWEST_REPEATS, _FEWEST_REPEATED_OPS = 3, 9


@dataclass(eq=False)
class Group:
    """Nodes that can share one card."""

    title: str
    kind: str
    parts: list[Part]
    module: object = None
    calls: int = 1
    """How many calls of the module it holds, side by side, as for the samples of a batch."""
    window: Windowed | None = None
    """A convolution or a pooling is one op to a reader, and never opens."""
    leaves: list[Node] = field(default_factory=list)
    """The leaves that only this group uses, and no one group inside it."""


Part = Group | Node


def nodes_of(part: Part) -> list[Node]:
    """Every node in a part."""
    if isinstance(part, Node):
        return [part]
    return [*part.leaves, *(node for each in part.parts for node in nodes_of(each))]


def grouped(trace: Trace, log: Sequence[LoggedCall] = ()) -> Group:
    """The whole graph. Opening it shows the model's own modules, and whatever is beside them."""
    inner = [node for node in trace.nodes if node.op is not None and node is not trace.focus]
    # A focus cuts ops away, and with them the parameters that tell where a module's call ends.
    uncut = inner
    if trace.focus is not None:
        uncut = [node for node in topological_order(trace.root) if node.op is not None]
    extents = (
        modules.from_log(uncut, log) if log else modules.from_parameters(uncut, trace.names.models)
    )
    extents = list(_among(inner, extents, uncut))
    parts = _nested(inner, extents, list(windowed(inner)))
    if extents:
        parts = _side_by_side(parts, _ranks(trace))
    models = [p for p in parts if _is_module(p) and any(map(_is_module, _parts(p)))]
    if len(models) == 1:
        parts = [each for p in parts for each in (_parts(p) if p is models[0] else [p])]
    whole = Group("", "", _with_repeats(parts, whole=True))
    called = {id(extent.module): extent.module for extent in extents}.values()
    _place_leaves(whole, trace, {p for module in called for _, p in module.named_parameters()})
    return whole


def _among(kept: list[Node], extents: list[Extent], uncut: list[Node]) -> Iterator[Extent]:
    """The extents that still hold an op, with their positions among the ops that are kept."""
    births = [node.birth for node in kept]
    for extent in extents:
        first = bisect.bisect_left(births, uncut[extent.first].birth)
        last = bisect.bisect_right(births, uncut[extent.last].birth) - 1
        if first <= last:
            yield replace(extent, first=first, last=last)


def is_closed(part: Part) -> TypeGuard[Group]:
    """Whether it is a group that a reader could open."""
    return isinstance(part, Group) and part.window is None


def _is_module(part: Part) -> TypeGuard[Group]:
    return isinstance(part, Group) and part.module is not None


def _parts(part: Part) -> list[Part]:
    return part.parts if isinstance(part, Group) else []


def _nested(inner: list[Node], extents: list[Extent], windows: list[Windowed]) -> list[Part]:
    """Each op goes into the innermost call that holds it."""
    fused: dict[Node, Group] = {}
    present = set(inner) if windows else set()
    for window in windows:
        if window.nodes[-1] in present:
            nodes = [node for node in window.nodes if node in present]
            fused |= dict.fromkeys(nodes, Group(window.name, window.name, [*nodes], window=window))
    starting = defaultdict(list)
    for extent in reversed(extents):  # the outer ones first
        starting[extent.first].append(extent)
    whole = Group("", "", [])
    running = [(whole, len(inner))]
    for i, node in enumerate(inner):
        while running[-1][1] < i:
            running.pop()
        for extent in starting.get(i, ()):
            kind = type(extent.module).__name__
            title = f"{kind} {extent.path}" if extent.path[:1].isdigit() else extent.path or kind
            group = Group(title, kind, [], extent.module)
            running[-1][0].parts.append(group)
            running.append((group, min(extent.last, running[-1][1])))
        if node not in fused:
            running[-1][0].parts.append(node)
        elif node is fused[node].parts[-1]:
            running[-1][0].parts.append(fused[node])
    return whole.parts


def _ranks(trace: Trace) -> dict[Node, int]:
    """The longest way from a leaf to each node."""
    ranks = dict.fromkeys(trace.nodes, 0)
    for step in sorted(trace.steps, key=lambda step: step.node.birth):
        ranks[step.node] = max(ranks[step.node], ranks[step.input] + 1)
    return ranks


def _side_by_side(parts: list[Part], ranks: dict[Node, int]) -> list[Part]:
    """Calls of one module that are equally deep in the graph become one group."""
    merged: dict[Hashable, Part] = {}
    for part in parts:
        if not (isinstance(part, Group) and part.module is not None):
            merged[part] = part
        elif nodes := nodes_of(part):
            first = merged.setdefault((id(part.module), max(map(ranks.__getitem__, nodes))), part)
            if first is not part and isinstance(first, Group):
                first.parts += part.parts
                first.calls += 1
    for group in filter(_is_module, merged.values()):
        group.parts = _side_by_side(group.parts, ranks)
    return list(merged.values())


def kind_of(part: Part) -> str:
    """What to call a part in a list of a group's contents."""
    return shortened(part.kind if isinstance(part, Group) else str(part.op or "leaf"))


def _with_repeats(parts: list[Part], whole: bool = False) -> list[Part]:
    """Each run of three or more like stretches becomes a group."""
    codes: dict[Hashable, int] = {}
    likeness = []
    for part in parts:
        if isinstance(part, Group):
            part.parts = part.parts if part.window else _with_repeats(part.parts)
            nodes = nodes_of(part)
            like: Hashable = part.kind, len(nodes), np.shape(nodes[-1].result)
        else:
            like = part.op, getattr(part.result, "shape", ())
        likeness.append(codes.setdefault(like, len(codes)))
    result: list[Part] = []
    start = 0
    while start < len(parts):
        period, times = repeat_at(likeness, start, _FEWEST_REPEATS)
        run = parts[start : start + period * times]
        small = (
            sum(len(nodes_of(part)) for part in run[:_FEWEST_REPEATED_OPS]) < _FEWEST_REPEATED_OPS
        )
        if times < _FEWEST_REPEATS or (small and not any(map(_is_module, run))):
            run = run[:1]
            result += run
        elif len(run) == len(parts) and not whole:
            result += run  # the group that holds them says as much
        else:
            kinds = [kind_of(part) for part in run[:period]]
            once = ", ".join(kinds) if period <= 3 else f"{kinds[0]} … {kinds[-1]}"
            title = f"{once if period == 1 else f'({once})'} × {times:,}"
            result.append(Group(title, title, run))
        start += len(run)
    return result


def _holders(
    group: Group, around: tuple[Group, ...] = ()
) -> Iterator[tuple[Node, tuple[Group, ...]]]:
    around = around if group.window else (*around, group)
    for part in group.parts:
        if isinstance(part, Group):
            yield from _holders(part, around)
        else:
            yield part, around


def _place_leaves(whole: Group, trace: Trace, weights: set[Node]) -> None:
    """A weight goes into the innermost group that has all its uses, and so does a nameless leaf.

    One that is shared along a repeat stays outside it, to show where its deltas add.
    """
    holders = dict(_holders(whole))
    for leaf in trace.nodes:
        if leaf in holders:
            continue
        uses = trace.arrivals.get(leaf, [])
        users = {holders[step.node] for step in uses}
        common = [level[0] for level in zip(*users, strict=False) if len(set(level)) == 1]
        if leaf is trace.focus or (leaf not in weights and trace.names.chosen(leaf)):
            common = []
        while len(uses) > 1 and common and common[-1].module is None:
            common.pop()
        (common[-1] if common else whole).leaves.append(leaf)
