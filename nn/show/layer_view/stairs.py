"""A long chain with a row for each layer, so that the bars of its norms line up as stairs."""

from collections.abc import Sequence

from autograd.show.scene import FAINT, MIXED, Card, Span
from nn.show.layer_view.cards import Cards
from nn.show.layer_view.parts import Part
from nn.show.layer_view.rows import (
    CLEAR,
    Cell,
    aligned,
    cells,
    table,
)

_IN_ROWS = range(7, 14)  # fewer cards fill a slide better as columns, and more do not fit as rows
_TRACK = 170


def suits_rows(cards: Cards) -> bool:
    """Whether it is a chain that shows only norms, and is long or is asked to run down."""
    direction = cards.style.options.direction
    if cards.style.show != "norms" or direction == "right" or not cards.folding.is_chain:
        return False
    parts = cards.folding.parts
    has_a_chart = any(part.is_a_run for part in parts)
    return direction == "down" or (len(parts) in _IN_ROWS and not has_a_chart)


def as_rows(cards: Cards, parts: Sequence[Part]) -> list[Card]:
    """A card for each part, all but the input equally wide."""
    first, *layers = parts
    heads = [_row_head(cards, part) for part in layers]
    passes = [(cards.events[part].passes or ("", 0))[0] for part in layers]
    words = [
        [Span(cards.slope(part), FAINT), Span(f"passes back {rule}" if rule else "", MIXED)]
        for part, rule in zip(layers, passes, strict=True)
    ]
    made = [cards.card(first, [table([_row_head(cards, first)], 0)])]
    for part, head, (slope, rule) in zip(layers, aligned(heads), aligned(words), strict=True):
        bars = [cell for size in cards.sizes(part) for cell in _bar_or_remark(cards, *size)]
        rest = cells([slope, *bars, rule], cards.completed_in(part))
        made.append(cards.card(part, [cells(head, 0), rest], split=1))
    return made


def _row_head(cards: Cards, part: Part) -> list[Span]:
    notes = [cards.figures.shape_note(part.units[-1].shape), *cards.weight_notes(part)]
    return [Span(part.title, bold=True), Span(" · ".join(notes), FAINT)]


def _bar_or_remark(
    cards: Cards, label: str, size: float | None, color: str, absent: str
) -> list[Cell]:
    bar = cards.scale.bar(label, size or 0, color, _TRACK)
    room = sum(width for _, _, width in bar)
    return [
        *(bar if size is not None else [(Span(absent, FAINT), CLEAR, room)]),
        (Span(""), CLEAR, 12),
    ]
