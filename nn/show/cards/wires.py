"""The way that each wire takes between two cards."""

import math

from autograd.show.scene import Point, Route
from nn.show.cards.layout import BORDER, LANE, Box, Plan, detour
from nn.show.cards.rows import ROW

_HEAD = 9  # the length of an arrow's head

Curve = list[Point]
"""Cubic Bézier pieces, from the source of a wire to its user."""


def wire(plan: Plan, b: int, source: int, user: int, forward: bool) -> tuple[Curve, Point | None]:
    """From a card of block b to its weight's row in a card of the next. And its label's place.

    It starts near the δ that it brings, or at the a that it takes if it shows the `forward` pass.
    """
    sources, users = plan.blocks[b : b + 2]
    start, end, way = sources.card(source), users.card(user), sources.way
    if sources.band != users.band:
        top = _spread(start.left, start.right, user, users.count), start.bottom
        bottom = _spread(end.left, end.right, source, sources.count), end.top
        return _down(top, bottom, plan.bands[sources.band][1], plan.bands[users.band][0]), None
    if plan.loss_below and users is plan.blocks[-1]:
        return _round_the_side(start, end, way, source, sources.count), None
    finish = end.side(-way), end.top + BORDER + ROW * (source + 1.5)
    if users is plan.blocks[-1]:
        finish = finish[0], _spread(end.top, end.bottom, source, sources.count)
    height = start.top + BORDER + ROW / 2
    if b and not forward:
        pitch = LANE if sources.lane else min(14, (start.bottom - start.top - ROW) / users.count)
        height = start.bottom - BORDER - ROW / 2 - pitch * (users.count - 1 - user)
    first = start.side(way), height
    bend = first[0] + way * (sources.lane or _HEAD + 3), height
    label = (first[0] + bend[0]) / 2 + way * _HEAD / 2, height - LANE / 2 + 1
    return [first, *_straight(first, bend), *_across(bend, finish)], label


def bundle(plan: Plan, b: int) -> Curve:
    """One broad arrow that stands for all the wires between block b and the next."""
    sources, users = plan.blocks[b : b + 2]
    start, end, way = sources.box, users.box, sources.way
    if end.top > start.bottom:
        x = (max(start.left, end.left) + min(start.right, end.right)) / 2
        first, last = (x, start.bottom + 2), (x, end.top - 2)
    else:
        y = (max(start.top, end.top) + min(start.bottom, end.bottom)) / 2
        first, last = (start.side(way) + 4 * way, y), (end.side(-way) - 4 * way, y)
    return [first, *_straight(first, last)]


def route(curve: Curve, label: Point | None, head: str | None) -> Route:
    """The curve on the page. It stops short of its "source" or its "user" for a head there."""
    points, tip = [on_the_page(point) for point in curve], None
    if head:
        end, beside = (0, 1) if head == "source" else (-1, -2)
        tip, (x, y) = points[end], points[beside]
        share = _HEAD / math.dist(tip, (x, y))
        points[end] = tip[0] + share * (x - tip[0]), tip[1] + share * (y - tip[1])
        if share > 1:  # or the line would turn back on itself
            points[beside] = points[end]
    return Route(points, tip, label and on_the_page(label))


def on_the_page(point: Point) -> Point:
    """In a scene, y grows upwards."""
    return point[0], -point[1]


def _spread(low: float, high: float, index: int, count: int) -> float:
    """The place of one of `count` wires that meet a card's edge."""
    pitch = min(16, (high - low - 16) / count)
    return (low + high) / 2 + pitch * (index - (count - 1) / 2)


def _straight(start: Point, end: Point) -> Curve:
    middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    return [middle, middle, end]


def _across(start: Point, end: Point) -> Curve:
    middle = (start[0] + end[0]) / 2
    return [(middle, start[1]), (middle, end[1]), end]


def _down(start: Point, end: Point, gap_top: float, gap_bottom: float) -> Curve:
    """It only bends in the gap between two bands, where no card is."""
    out, back = (start[0], gap_top + _HEAD + 3), (end[0], gap_bottom - 1)
    middle = (out[1] + back[1]) / 2
    bend = [(out[0], middle), (back[0], middle), end if end[1] <= gap_bottom else back]
    rest = _straight(back, end) if end[1] > gap_bottom else []
    return [start, *_straight(start, out), *bend, *rest]


def _round_the_side(output: Box, loss: Box, way: int, index: int, count: int) -> Curve:
    """From one of `count` outputs to a loss that stands below them."""
    if count == 1:
        first, last = (output.x, output.bottom), (output.x, loss.top)
        return [first, *_straight(first, last)]
    first, last = (
        (output.side(way), output.bottom - BORDER - ROW / 2),
        (loss.side(way), _spread(loss.top, loss.bottom, count - 1 - index, count)),
    )
    x = way * max(way * first[0], way * last[0]) + way * detour(count, index)
    upper, lower = (x, first[1] + 20), (x, last[1] - 20)
    turn_down = [(x, first[1]), (x, first[1]), upper]
    return [first, *turn_down, *_straight(upper, lower), (x, last[1]), (x, last[1]), last]
