"""Choose the layout that fills a slide: across, down or wrapped, whichever gives the largest text."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from autograd.ops import Array
from autograd.show import crowding, font
from autograd.show.dot import heading, to_dot
from autograd.show.render import NoGraphvizError, render
from autograd.show.scene import Grid, Line, Point, Route, Scene
from autograd.show.wrapping import Strip, Wrap

SLIDE = 1280, 720
LEGIBLE = 12
"""The height in pixels under which text cannot be read from the back of a hall."""
DIRECTIONS = ("right", "down")

_AMPLE = 15  # larger text than this is no reason to prefer a layout
_MARGIN = 38
_FEW_CARDS = 24  # with more than these, no saving of room makes a slide legible


def text_height(scene: Scene) -> float:
    """How many pixels high the smallest text is, when the picture is fitted to a slide."""
    _, _, width, height = map(float, json.loads(render(to_dot(scene), "json0"))["bb"].split(","))
    return scene.smallest_text() * zoom_to_fit(width, height)


def card_widths(scene: Scene) -> dict[str, float]:
    """How many points wide each card is, by its key."""
    nodes = json.loads(render(to_dot(scene), "json0"))["objects"]
    return {node["id"]: 72 * float(node["width"]) for node in nodes}


def is_legible(scene: Scene) -> bool:
    """Whether its text can be read on a slide. Without Graphviz, nothing says that it cannot."""
    try:
        return text_height(scene) >= LEGIBLE
    except NoGraphvizError:
        return True


def heading_size(scene: Scene) -> tuple[float, float]:
    """About how wide and how high the title, the legend and the notes are, in points."""
    return _size(heading(scene))


def zoom_to_fit(width: float, height: float) -> float:
    """How many pixels a point takes, when a drawing of this size is fitted to a slide."""
    return min(SLIDE[0] / (width + _MARGIN), SLIDE[1] / (height + _MARGIN))


def fill_slide(scene: Scene, direction: str | None = None) -> Scene:
    """The scene with a place for each card and arrow. One that is laid out by hand stays as it is.

    With a `direction`, "right" or "down", the forward pass runs that way and is not wrapped.
    """
    if not scene.arrows or scene.cards[0].at is not None:
        return scene
    scene = crowding.with_stubs(replace(scene, downward=direction == "down"))
    try:
        layouts = list(_in_ranks(scene, direction, 1))
        for more in (_with_rows_in_cards, _in_rows):
            marked = any(arrow.mark for arrow in scene.arrows) and len(scene.cards) <= _FEW_CARDS
            if marked and not any(layout.is_legible for layout in layouts):
                layouts += more(crowding.with_rows_in_cards(scene), direction)
    except NoGraphvizError:  # it can still be saved as DOT
        return scene
    return max(layouts, key=_Candidate.merit).pinned()


class _Placed:
    """Where Graphviz puts a scene's cards and arrows, as (along the forward pass, across it)."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        graph = json.loads(render(to_dot(replace(scene, title="", legend=[], notes=[])), "json0"))
        nodes = {node["id"]: node for node in graph["objects"]}
        self.centres = {key: self._point(node["pos"]) for key, node in nodes.items()}
        self.sizes = {
            k: (72 * float(n["width"]), 72 * float(n["height"])) for k, n in nodes.items()
        }
        boxes = [self._box(self.centres[key], *self.sizes[key]) for key in nodes]
        self.curves: dict[str, Array] = {}
        self.tips: dict[str, Array] = {}
        self.labels: dict[str, Array] = {}
        rows = {arrow.key: arrow.rows for arrow in scene.arrows}
        for edge in graph["edges"]:
            key, points = edge["id"], np.array([*map(self._point, edge["pos"].split())])
            self.curves[key] = points
            if edge["pos"][0] in "se":  # the first point is the tip of its head
                self.tips[key], self.curves[key] = points[0], points[1:]
                boxes.append(np.sort(points[[0, -1 if scene.forward_only else 1]], axis=0))
            if "lp" in edge:
                self.labels[key] = self._point(edge["lp"])
                width, height = _size(rows[key])
                boxes.append(self._box(self.labels[key], width + 4, height + 6))
        self.strip = Strip(np.array(boxes), list(self.curves.values()))

    def _point(self, text: str) -> Array:
        x, y = map(float, text.split(",")[-2:])
        return np.array([-y, x] if self.scene.downward else [x, -y])

    def _box(self, centre: Array, width: float, height: float) -> Array:
        half = np.array([height, width] if self.scene.downward else [width, height]) / 2
        return np.array([centre - half, centre + half])

    def layouts(self, most_pieces: int, plainness: float) -> Iterator[_Candidate]:
        """The ways to wrap it."""
        head_width, head_height = heading_size(self.scene)
        size = self.scene.smallest_text()
        for wrap in self.strip.wraps(most_pieces):
            width, height = wrap.size[::-1] if self.scene.downward else wrap.size
            text = size * zoom_to_fit(max(width, head_width) + 4, height + head_height + 12)
            yield _Candidate(self, wrap, text, plainness * (0.8 if wrap.cuts else 1))


@dataclass
class _Candidate:
    """One layout to choose from, and how high its smallest text is on a slide."""

    placed: _Placed
    wrap: Wrap
    text: float
    plainness: float

    @property
    def is_legible(self) -> bool:
        """With a little to spare, since `text` is an estimate."""
        return self.text >= 1.02 * LEGIBLE

    def merit(self) -> tuple[bool, float, float]:
        """A plainer layout wins, unless the other has much larger text."""
        return self.is_legible, self.plainness * min(self.text, _AMPLE), -len(self.wrap.cuts)

    def pinned(self) -> Scene:
        """The scene, with everything in its place."""
        placed, scene = self.placed, self.placed.scene

        def on_the_page(point: Array) -> Point:
            along, across = map(float, point)
            return (across, -along) if scene.downward else (along, -across)

        def moved(point: Array | None) -> Point | None:
            return None if point is None else on_the_page(self.wrap.move(point))

        def route(key: str) -> Route:
            curve = [*map(on_the_page, self.wrap.bend(placed.curves[key]))]
            return Route(curve, moved(placed.tips.get(key)), moved(placed.labels.get(key)))

        cards = [replace(card, at=moved(placed.centres[card.key])) for card in scene.cards]
        arrows = [replace(arrow, route=route(arrow.key)) for arrow in scene.arrows]
        return replace(scene, cards=cards, arrows=arrows)


def _in_ranks(scene: Scene, direction: str | None, plainness: float) -> Iterator[_Candidate]:
    if direction:
        yield from _Placed(scene).layouts(1, plainness)
        return
    most_pieces = 3 + math.isqrt(len(scene.cards))
    yield from _Placed(scene).layouts(most_pieces, plainness)
    if len(scene.cards) <= 100:  # or a second try takes too long
        yield from _Placed(replace(scene, downward=True)).layouts(most_pieces, 0.9 * plainness)


def _with_rows_in_cards(scene: Scene, direction: str | None) -> Iterator[_Candidate]:
    return _in_ranks(scene, direction, 0.75)


def _in_rows(scene: Scene, direction: str | None) -> Iterator[_Candidate]:
    if direction is None:
        sizes = _Placed(scene).sizes
        room = SLIDE[0] - 2 * _MARGIN, SLIDE[1] - 2 * _MARGIN - heading_size(scene)[1]
        for columns in range(3, 8):
            yield from _Placed(crowding.in_rows(scene, sizes, columns, room)).layouts(1, 0.55)


def _size(rows: list[Line | Grid]) -> tuple[float, float]:
    """About how wide and how high some lines of text are."""
    lines = [row for row in rows if isinstance(row, Line)]
    widths = [font.width(spans, row.size) for row in lines for spans in row.versions.values()]
    return max(widths, default=0) + 4, sum(1.2 * row.size + 4 for row in lines)
