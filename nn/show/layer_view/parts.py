"""Which layers share a card at each depth, and the arrows between the cards.

The modules and the repeats are those of the ops view. Here a layer is the smallest thing to open.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from autograd import Node, ops
from autograd.inspection.notation import shortened
from autograd.show import Step
from autograd.show.groups import Group, grouped
from nn.show.units import Unit, Units


class Room(NamedTuple):
    """How many cards suit a slide, and how many can be drawn in good time."""

    on_a_slide: int
    most: int

    def holds(self, folding: Folding) -> bool:
        """Whether it has no more than the most cards, and twice as many arrows."""
        return len(folding.parts) <= self.most and len(folding.links) <= 2 * self.most


ROOM = {"norms": Room(20, 200), "histograms": Room(16, 60), "maps": Room(14, 40)}


@dataclass(eq=False)
class Part:
    """What gets a card: a layer, a closed group of layers, or weights that several cards use."""

    key: str
    title: str
    units: list[Unit] = field(default_factory=list)
    closed: bool = False
    is_a_run: bool = False
    """Whether it is closed and no module: a repeat, or the middle of a long model."""
    parent: str | None = None
    """The key of the group that holds it at the depth before."""
    parameters: list[Node] = field(default_factory=list)
    """Those that no other card uses."""


@dataclass(eq=False)
class Link:
    """All that one card passes back to another. A constant source has no steps."""

    user: Part
    source: Part
    steps: list[Step] = field(default_factory=list)


class Folding:
    """The model with `depth` levels of its groups open."""

    def __init__(self, units: Units, depth: int, parts: list[Part], is_deepest: bool) -> None:
        self.units, self.depth, self.is_deepest = units, depth, is_deepest
        self.part_of = {unit: part for part in parts for unit in part.units}
        self.parts = self._with_shared_weights(parts)
        """In the order of the forward pass."""

    def _with_shared_weights(self, parts: list[Part]) -> list[Part]:
        """Weights with the same users, if those are several, get a card before the first of them."""
        users: dict[Node, dict[Part, None]] = defaultdict(dict)
        for part in parts[:-1]:
            for unit in part.units:
                for parameter in unit.parameters:
                    users[parameter][part] = None
        sets: dict[tuple[Part, ...], list[Node]] = defaultdict(list)
        for parameter, among in users.items():
            sets[tuple(among)].append(parameter)
        before: dict[Part, list[Part]] = defaultdict(list)
        for i, ((first, *others), parameters) in enumerate(sets.items()):
            if others:
                names = sorted(map(self.units.trace.names, parameters), reverse=True)
                title = shortened(", ".join(names), 44)
                before[first].append(Part(f"w{i}", title, parameters=parameters))
            else:
                first.parameters = parameters
        return [each for part in parts for each in (*before[part], part)]

    @cached_property
    def links(self) -> list[Link]:
        """In the order of the backward pass."""
        between: dict[tuple[Part, Part], list[Step]] = defaultdict(list)
        for (user, source), steps in self.units.steps.items():
            if self.part_of[user] is not self.part_of[source]:
                between[self.part_of[user], self.part_of[source]] += steps
        for weights in (part for part in self.parts if not part.units):
            for parameter in weights.parameters:
                for step in self.units.trace.arrivals[parameter]:
                    between[self.part_of[self.units.owner[id(step.node)]], weights].append(step)
        place = {part: i for i, part in enumerate(self.parts)}
        links = [Link(user, source, steps) for (user, source), steps in between.items()]
        return sorted(links, key=lambda link: (-place[link.user], place[link.source]))

    @property
    def is_chain(self) -> bool:
        """Whether each card passes its δ to the one before it, and to no other."""
        pairs = zip(self.parts[:0:-1], self.parts[-2::-1], strict=True)
        return [(link.user, link.source) for link in self.links] == list(pairs)

    @cached_property
    def sources(self) -> dict[Part, list[Part]]:
        """For each card, the layers that feed it."""
        sources = defaultdict(list)
        for link in self.links:
            if link.source.units:
                sources[link.user].append(link.source)
        return sources

    def feeds(self, source: Part, user: Part) -> bool:
        """Whether one card's output reaches another, by any way."""
        behind = set(self.sources[user])
        for part in reversed(self.parts):
            if part in behind:
                behind.update(self.sources[part])
        return source in behind


def foldings(units: Units, show: str) -> list[Folding]:
    """The model at depth 0, 1, 2 and so on, until every group is open or it is too large."""
    around = _groups_around(units)
    groups = dict.fromkeys(group for each in around.values() for group in each)
    keys = {group: f"g{i}" for i, group in enumerate(groups)}
    deepest = max(map(len, around.values()))
    levels: list[Folding] = []
    for depth in range(deepest + 1):
        parts: dict[Group | Unit, Part] = {}
        for i, unit in enumerate(units.order):
            opened, closed = around[unit][:depth], around[unit][depth:]
            if closed:
                part = Part(keys[closed[0]], _title(closed[0]), closed=True)
                part.is_a_run = closed[0].module is None
            else:
                part = Part("loss" if unit is units.loss else f"u{i}", unit.full_title)
            part.parent = keys[opened[-1]] if opened and len(opened) == depth else None
            parts.setdefault(closed[0] if closed else unit, part).units.append(unit)
        cards = sorted(parts.values(), key=lambda part: units.place[part.units[-1]])
        if show == "maps":
            cards = _without_reshapes(cards, units)
        if depth == 0 and len(cards) > ROOM[show].on_a_slide:
            ends = _with_middle_folded(cards, ROOM[show].on_a_slide // 4)
            levels.append(Folding(units, 0, ends, is_deepest=False))
        levels.append(Folding(units, len(levels), cards, is_deepest=depth == deepest))
        if not ROOM[show].holds(levels[-1]):
            break
    return levels


def _groups_around(units: Units) -> dict[Unit, list[Group]]:
    """For each unit, the groups that hold it and some other, the outermost first."""
    firsts = {unit.sums[0]: unit for unit in units.order[1:] if unit.sums}

    def holders(group: Group, around: list[Group]) -> Iterator[tuple[Unit, list[Group]]]:
        for part in group.parts:
            if isinstance(part, Group):
                yield from holders(part, [*around, part])
            elif part in firsts:
                yield firsts[part], around

    # A model of Values has few layers and very many nodes, which take long to group.
    found = {} if units.scalar else dict(holders(grouped(units.trace, units.run.calls), []))
    sizes = Counter(group for groups in found.values() for group in groups)
    around: dict[Unit, list[Group]] = {unit: [] for unit in units.order}
    for unit, groups in found.items():
        for group in groups:
            # Opening a group has to show more than one card.
            if 1 < sizes[group] < min((sizes[outer] for outer in around[unit]), default=math.inf):
                around[unit].append(group)
    return around


def _title(group: Group) -> str:
    title = group.title if group.kind in group.title else f"{group.title}: {group.kind}"
    return shortened(title, 44) + (f", {group.calls:,} calls" if group.calls > 1 else "")


def _without_reshapes(parts: list[Part], units: Units) -> list[Part]:
    """A Flatten has nothing new to show, so it joins the card of the layer after it."""
    users: dict[Unit, list[Unit]] = defaultdict(list)
    for user, source in units.steps:
        users[source].append(user)
    kept: list[Part] = []
    for part in parts:
        first = kept[-1].units[0] if kept else units.input
        reshapes = {node.op for node in units.nodes[first]} == {ops.reshape}
        if reshapes and len(kept[-1].units) == 1 and users[first] == part.units != [units.loss]:
            part.units.insert(0, kept.pop().units[0])
        kept.append(part)
    return kept


def _with_middle_folded(parts: list[Part], ends: int) -> list[Part]:
    """A model that has no groups to fold keeps its two ends."""
    inside = [unit for part in parts[ends:-ends] for unit in part.units]
    middle = Part("fold", f"{len(inside):,} layers, folded", inside, closed=True, is_a_run=True)
    kept = [replace(part) for part in (*parts[:ends], *parts[-ends:])]
    for part in parts[ends:-ends]:
        part.parent = middle.key
    return [*kept[:ends], middle, *kept[ends:]]
