"""A layout that stays still while the numbers change, for a picture that follows a slider.

It is made once for each shape of graph, with a long number in the place of every number.
"""

import re
from dataclasses import replace

from autograd.show import crowding
from autograd.show.layout import card_widths, fill_slide
from autograd.show.scene import Grid, Line, Scene, Span

_NUMBER = re.compile(r"(?<![\w.])−?\d[\d.]*")
_LONG_NUMBER = "−0.888"
_MOST_LAYOUTS = 16

_layouts: dict[str, Scene] = {}


def fill_slide_steadily(scene: Scene, direction: str | None) -> Scene:
    """As `fill_slide`, with the same places for each scene that differs only in its numbers."""
    shape = repr([direction, *_shape_of(scene)])
    if shape not in _layouts:
        if len(_layouts) >= _MOST_LAYOUTS:
            _layouts.clear()
        _layouts[shape] = _roomy_layout(scene, direction)
    layout = _layouts[shape]
    scene = crowding.with_stubs(scene)
    if layout.working_in_cards:
        scene = crowding.with_rows_in_cards(scene)
    cards = [
        replace(card, at=placed.at, width=placed.width)
        for card, placed in zip(scene.cards, layout.cards, strict=True)
    ]
    arrows = [
        replace(arrow, route=placed.route, rows=arrow.rows if placed.rows else [])
        for arrow, placed in zip(scene.arrows, layout.arrows, strict=True)
    ]
    return replace(scene, cards=cards, arrows=arrows, downward=layout.downward)


def _shape_of(scene: Scene) -> list[object]:
    cards = [(card.key, card.name, len(card.rows)) for card in scene.cards]
    arrows = [(arrow.key, arrow.user, arrow.source, len(arrow.rows)) for arrow in scene.arrows]
    return [scene.title, scene.forward_only, cards, arrows]


def _roomy_layout(scene: Scene, direction: str | None) -> Scene:
    # A card's first row is its formula, whose numbers do not change.
    cards = [replace(x, rows=[*x.rows[:1], *map(_lengthened, x.rows[1:])]) for x in scene.cards]
    arrows = [replace(x, rows=[*map(_lengthened, x.rows)]) for x in scene.arrows]
    layout = fill_slide(replace(scene, cards=cards, arrows=arrows), direction)
    widths = card_widths(layout)
    cards = [replace(card, width=widths[card.key]) for card in layout.cards]
    return replace(layout, cards=cards, guesses=dict)  # the questions would keep the graph alive


def _lengthened(row: Line | Grid) -> Line | Grid:
    def lengthened(span: Span) -> Span:
        is_a_rule = "∂" in span.text
        return span if is_a_rule else span._replace(text=_NUMBER.sub(_LONG_NUMBER, span.text))

    if isinstance(row, Grid):
        return row
    versions = {frame: [*map(lengthened, spans)] for frame, spans in row.versions.items()}
    return replace(row, versions=versions)
