"""A layout that stays still while the numbers change, for a picture that follows a slider.

It is made once for each shape of graph, with a long number in the place of every number.
"""

import re
from dataclasses import replace

from autograd.show import crowding
from autograd.show.layout import card_widths, fill_slide
from autograd.show.scene import Grid, Line, Scene, Span

_NUMBER = re.compile(r"(?<![\w.])−?\d[\d.]*")
_ALONE, _AMONG_OTHERS = "−0.00888", "−0.888"  # of the numbers in one line, few are long at once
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
    """Lines are not counted, since a sum of long numbers may take one more."""

    def grids(rows: list[Line | Grid]) -> list[list[int]]:
        return [[*map(len, row.rows)] for row in rows if isinstance(row, Grid)]

    cards = [(card.key, card.name, grids(card.rows)) for card in scene.cards]
    arrows = [(arrow.key, arrow.user, arrow.source, grids(arrow.rows)) for arrow in scene.arrows]
    return [scene.title, scene.forward_only, cards, arrows]


def _roomy_layout(scene: Scene, direction: str | None) -> Scene:
    # A card's first row is its formula, whose numbers do not change.
    cards = [replace(x, rows=x.rows[:1] + _lengthened(x.rows[1:])) for x in scene.cards]
    arrows = [replace(x, rows=_lengthened(x.rows)) for x in scene.arrows]
    layout = fill_slide(replace(scene, cards=cards, arrows=arrows), direction)
    widths = card_widths(layout)
    cards = [replace(card, width=widths[card.key]) for card in layout.cards]
    return replace(layout, cards=cards, guesses=dict)  # the questions would keep the graph alive


def _lengthened(rows: list[Line | Grid]) -> list[Line | Grid]:
    def line_of(row: Line) -> Line:
        return replace(row, versions={at: _with_long_numbers(x) for at, x in row.versions.items()})

    return [line_of(row) if isinstance(row, Line) else row for row in rows]


def _with_long_numbers(spans: list[Span]) -> list[Span]:
    text = "".join(span.text for span in spans)
    if "∂" in text:  # a rule, whose numbers do not change
        return spans
    number = _ALONE if len(_NUMBER.findall(text)) == 1 else _AMONG_OTHERS
    return [span._replace(text=_NUMBER.sub(number, span.text)) for span in spans]
