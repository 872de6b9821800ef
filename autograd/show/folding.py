"""Which nodes share a card, at each depth. A graph with no groups to fold keeps its two ends."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from autograd.graph import Node
from autograd.inspection.notation import size_of
from autograd.inspection.trace import Trace
from autograd.show.groups import Group, Part, is_closed, kind_of, nodes_of

MOST_NODES = 500


@dataclass
class Folding:
    """The graph with `depth` levels of its groups open."""

    trace: Trace
    depth: int
    parts: dict[Part, Group | None]
    """What gets a card, each with the group that it came out of at this depth."""
    middle: Group | None = None
    """What had to be folded with no regard to meaning."""

    @cached_property
    def part_of(self) -> dict[Node, Part]:
        """The part that each node is in."""
        return {node: part for part in self.parts for node in nodes_of(part)}

    @cached_property
    def arrows(self) -> int:
        """How many pairs of cards have an arrow between them."""
        ends = {(self.part_of[step.node], self.part_of[step.input]) for step in self.trace.steps}
        return sum(user is not source for user, source in ends)

    def fits(self, max_nodes: int) -> bool:
        """Whether it has that many cards at most, and no more arrows than such a graph usually has."""
        return len(self.parts) <= max_nodes and self.arrows <= 2 * max_nodes

    def opens(self, part: Part) -> bool:
        """Whether a part is a group that is open at the next depth."""
        return is_closed(part) and self.middle is None

    @property
    def is_open(self) -> bool:
        """Whether every op shows."""
        return self.middle is None and not any(map(self.opens, self.parts))


def foldings(trace: Trace, whole: Group) -> Iterator[Folding]:
    """The graph at depth 0, 1, 2 and so on, until every group is open or it is too large."""
    folding = Folding(trace, 0, dict.fromkeys(_inside(whole)))
    yield folding
    while not folding.is_open and len(folding.parts) <= MOST_NODES:
        parts: dict[Part, Group | None] = {}
        for part in folding.parts:
            if isinstance(part, Group) and folding.opens(part):
                parts |= dict.fromkeys(_inside(part), part)
            else:
                parts[part] = None
        folding = Folding(trace, folding.depth + 1, parts)
        yield folding


def _inside(group: Group) -> Iterator[Part]:
    yield from group.leaves
    for part in group.parts:
        if isinstance(part, Group) and len(part.parts) == 1 and not part.leaves:
            only = part.parts[0]
            part = only if isinstance(only, Node) or only.window else part  # a ReLU is just its op
        yield part


def choose(levels: list[Folding], max_nodes: int, depth: int | None) -> Folding:
    """The depth that was asked for. Else every op if they fit, or what suits a slide."""
    if depth is not None:
        folding = levels[min(depth, len(levels) - 1)]
        if folding.fits(MOST_NODES):
            return folding
        if folding.depth > 0:
            raise ValueError(
                f"At depth={depth} this graph has more than {MOST_NODES} cards or "
                f"{2 * MOST_NODES:,} arrows, which is the limit. Use a smaller depth, or focus=node."
            )
    if levels[-1].is_open and levels[-1].fits(max_nodes):
        return levels[-1]
    if not levels[0].fits(max_nodes):
        return _with_middle_folded(levels[0], max_nodes)
    room = max_nodes // 2
    small = [each for each in levels if each.fits(room) and len(each.parts) + each.arrows <= room]
    return small[-1] if small else levels[0]


def _with_middle_folded(folding: Folding, max_nodes: int) -> Folding:
    """Keep the nodes nearest the loss, and the chief leaves."""
    trace, room = folding.trace, max(1, min(max_nodes // 8, 24))
    distance = {trace.root: 0}
    nearest = [trace.root]
    for node in nearest:
        for x in node.inputs:
            inner = trace.follows(x) and x.op is not None
            if inner and x not in distance and len(nearest) < room and distance[node] < room // 2:
                distance[x] = distance[node] + 1
                nearest.append(x)

    def rank(leaf: Node) -> tuple[bool, float]:
        grad = trace.grads[leaf]
        size = abs(grad) if isinstance(grad, float) else size_of(grad)
        return trace.names.chosen(leaf) is not None, math.inf if math.isnan(size) else size

    leaves = [p for p in folding.parts if isinstance(p, Node) and (not p.op or p is trace.focus)]
    kept = {folding.part_of[node] for node in [*nearest, *heapq.nlargest(room, leaves, key=rank)]}
    middle = Group("", "", [part for part in folding.parts if part not in kept])
    if not middle.parts:
        return folding
    middle.title = f"{len(nodes_of(middle)):,} nodes, folded"
    parts = [*(part for part in folding.parts if part in kept), middle]
    return Folding(trace, 0, dict.fromkeys(parts), middle)


def contents(group: Group) -> list[str]:
    """What a group holds, by kind."""
    kinds = Counter(map(kind_of, group.parts))
    lines = [kind if count == 1 else f"{kind} × {count:,}" for kind, count in kinds.most_common(3)]
    others = len(group.parts) - sum(count for _, count in kinds.most_common(3))
    return [*lines, f"{others:,} more"] if others else lines
