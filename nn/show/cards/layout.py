"""Where the cards go. Of all the plans that suit a network, the one that fills a slide is taken.

The inputs, each layer and the loss are a block of cards each. Blocks stand side by side in a band,
and a long network goes on in the next band, the other way round. Here y grows downwards.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from autograd.show.layout import LEGIBLE, zoom_to_fit
from nn.show.cards.rows import TEXT

BORDER = 5
"""The room above a card's first row, and below its last."""
LANE = 24
"""The least height of an arrow that has its working above it."""

_SURELY = 1.01  # sizes are estimates
ENOUGH = _SURELY * LEGIBLE
"""With text of this height on a slide, a plan is legible."""

_BETWEEN_CARDS = 10
_BETWEEN_BANDS = 36
_BAND_WIDTHS = [round(700 * 1.07**i) for i in range(40)]
_FEW_NEURONS = 6  # a network of no more has to be legible, whatever that takes
_AMPLE = 14.5  # larger text than this is no reason to prefer a plan


class Box(NamedTuple):
    """A rectangle, in points."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def x(self) -> float:
        """The middle of its width."""
        return (self.left + self.right) / 2

    def side(self, way: int) -> float:
        """Its right for 1, and its left for −1."""
        return self.right if way > 0 else self.left


@dataclass
class Block:
    """Cards of one size, which are stacked in columns."""

    count: int
    card_width: float
    card_height: float
    lane: float = 0
    """The room beside it for the working on the arrows that come back to it."""
    stacked: int = 0
    """How many cards a column has."""
    band: int = 0
    way: int = 1
    """1 if the forward pass runs to the right here, and −1 if to the left."""
    left: float = 0
    top: float = 0

    @property
    def columns(self) -> int:
        """How many columns it takes."""
        return math.ceil(self.count / self.stacked)

    @property
    def width(self) -> float:
        """That of all its columns."""
        return self.columns * (self.card_width + _BETWEEN_CARDS) - _BETWEEN_CARDS

    @property
    def height(self) -> float:
        """That of a full column."""
        return self.stacked * self._pitch - self._pitch + self.card_height

    @property
    def box(self) -> Box:
        """The rectangle round all its cards."""
        return Box(self.left, self.top, self.left + self.width, self.top + self.height)

    @property
    def _pitch(self) -> float:
        return self.card_height + _BETWEEN_CARDS

    def card(self, index: int) -> Box:
        """Where its card goes, counting down each column in turn."""
        column, row = divmod(index, self.stacked)
        left = self.left + column * (self.card_width + _BETWEEN_CARDS)
        top = self.top + row * self._pitch
        return Box(left, top, left + self.card_width, top + self.card_height)


@dataclass
class Plan:
    """A place for each block."""

    blocks: list[Block]
    loss_below: bool = False
    """Whether the loss stands under the outputs, in their band."""
    bands: list[tuple[float, float]] = field(default_factory=list)
    """The top and bottom of each."""

    def has_wires(self, i: int) -> bool:
        """Whether there is a way for a wire between each card of block i and each of the next."""
        source, user = self.blocks[i : i + 2]
        if source.band == user.band:
            return source.columns == user.columns == 1
        return source.stacked == user.stacked == 1

    def text_height(self, heading: tuple[float, float]) -> float:
        """How many pixels high the text is on a slide, under a heading of this size."""
        boxes = [block.box for block in self.blocks]
        width = max(box.right for box in boxes) - min(box.left for box in boxes)
        if self.loss_below and self.blocks[-2].columns == 1:
            width += detour(self.blocks[-2].count, 0)
        height = max(box.bottom for box in boxes) + heading[1]
        return TEXT * zoom_to_fit(max(width, heading[0]), height)

    def merit(self, heading: tuple[float, float]) -> tuple[int, float]:
        """A plainer plan wins, unless the other has much larger text or is the only legible one."""
        text = self.text_height(heading)
        plainness = 1 + 0.04 * sum(block.lane > 0 for block in self.blocks)
        if len(self.bands) > 1:
            plainness *= 0.8
        if not all(map(self.has_wires, range(len(self.blocks) - 1))):
            plainness *= 0.7
        goals = [_SURELY * TEXT] if plainness >= 1 else []
        if sum(block.count for block in self.blocks[1:-1]) <= _FEW_NEURONS:
            goals.append(ENOUGH)
            plainness = plainness if text >= ENOUGH else 1
        return sum(text >= goal for goal in goals), plainness * min(text, _AMPLE)


def detour(count: int, index: int) -> float:
    """How far the wire from a loss that is below them swings out, to reach one of several outputs."""
    return 22 + 9 * (count - 1 - index) if count > 1 else 0


def best_plan(
    plain: list[Block], laned: dict[int, Block], heading: tuple[float, float], direction: str | None
) -> Plan:
    """`laned` has another size for each block that may have its working on the arrows."""
    if direction == "down":
        return _downwards(plain)
    plans = []
    tallest_first = sorted(laned, key=lambda b: laned[b].card_height - plain[b].card_height)
    for count in range(len(laned) + 1):
        blocks = [laned[b] if b in tallest_first[:count] else x for b, x in enumerate(plain)]
        columns = [1] * len(blocks[1:-1])
        plans += [_in_bands(blocks, columns, loss_below) for loss_below in (True, False)]
    if direction is None:
        plans += [_downwards(plain), *_wrapped(plain)]
    return max(plans, key=lambda plan: plan.merit(heading))


def _fan(sources: Block, users: Block) -> float:
    """The room in which wires change their height. A lane with one wire needs less."""
    steepness = 0.02 if sources.lane and users.count == 1 else 0.05
    return min(38 + steepness * max(sources.height, users.height), 100)


def _wrapped(blocks: list[Block]) -> Iterator[Plan]:
    for columns in _column_counts([block.count for block in blocks[1:-1]]):
        for inputs_above, loss_below in itertools.product((False, True), (True, False)):
            for widest in _BAND_WIDTHS:
                plan = _in_bands(blocks, columns, loss_below, inputs_above, widest)
                yield plan
                if len(plan.bands) == 1 + inputs_above:  # a wider band would change nothing
                    break


def _column_counts(widths: list[int]) -> Iterable[Sequence[int]]:
    """The ways to set each layer in columns. A large network only tries those of even height."""
    if sum(widths) <= _FEW_NEURONS:
        return itertools.product(*(range(1, width + 1) for width in widths))
    return [[math.ceil(width / most) for width in widths] for most in range(max(widths), 0, -1)]


def _downwards(sizes: list[Block]) -> Plan:
    plan, top = Plan([]), 0.0
    for band, size in enumerate(sizes):
        block = replace(size, stacked=1, band=band, top=top)
        block.left = -block.width / 2
        plan.blocks.append(block)
        plan.bands.append((top, top + block.height))
        top += block.height + 1.4 * _BETWEEN_BANDS
    return plan


def _in_bands(
    sizes: list[Block],
    columns: Sequence[int],
    loss_below: bool,
    inputs_above: bool = False,
    widest: float = math.inf,
) -> Plan:
    """Each layer in so many `columns`, in bands that are at most `widest` points wide."""
    blocks = [replace(size, stacked=size.count) for size in sizes]
    for layer, count in zip(blocks[1:-1], columns, strict=True):
        layer.stacked = math.ceil(layer.count / count)
    if inputs_above:
        blocks[0].stacked, blocks[1].band = 1, 1
    _place_along(blocks[int(inputs_above) : -1 if loss_below else None], widest)
    plan = Plan(blocks, loss_below)
    _place_across(plan)
    return plan


def _place_along(blocks: list[Block], widest: float) -> None:
    """Give each block its band, and its place in it."""
    start = 0.0
    for before, block in itertools.pairwise(blocks):
        near = before.box.side(before.way) + before.way * (before.lane + _fan(before, block))
        block.band, block.way = before.band, before.way
        if abs(near + before.way * block.width - start) > widest:
            block.band, block.way = before.band + 1, -before.way
            start = near = before.box.side(before.way)
        block.left = near if block.way > 0 else near - block.width


def _place_across(plan: Plan) -> None:
    """Stack the bands, and centre each block in its own."""
    outputs, loss = plan.blocks[-2:]
    in_line = plan.blocks[:-1] if plan.loss_below else plan.blocks
    gap = 14 if outputs.count > 1 and outputs.columns == 1 else 32  # wires go round, or through it
    below = loss.height + gap if plan.loss_below else 0
    top = 0.0
    for _, band in itertools.groupby(in_line, lambda block: block.band):
        heights = [(block, block.height + (below if block is outputs else 0)) for block in band]
        tallest = max(height for _, height in heights)
        for block, height in heights:
            block.top = top + (tallest - height) / 2
        plan.bands.append((top, top + tallest))
        top += tallest + _BETWEEN_BANDS
    if plan.loss_below:
        loss.band, loss.way, loss.top = outputs.band, outputs.way, outputs.box.bottom + gap
        # A wide card juts out away from the wires that come to the outputs.
        spare = (outputs.width - loss.width) / 2
        loss.left = outputs.left + spare - outputs.way * min(spare, 0)
