"""A card as a column: its name, what the layer gives, and below that its δ."""

import math
from collections.abc import Sequence

from autograd.show.scene import FAINT, Card, Grid, Line, Span
from nn.show.layer_view.cards import Cards
from nn.show.layer_view.parts import Part
from nn.show.layer_view.rows import (
    Rows,
    lines,
    padded,
)


def as_columns(cards: Cards, parts: Sequence[Part], backward_from: int) -> list[Card]:
    """A card for each part. Figures line up from card to card."""
    columns = [_column(cards, part) for part in parts]
    if cards.style.show != "norms":
        columns = padded(columns, [0, 0, backward_from, backward_from])
    return [
        cards.card(part, [row for section in column for row in section])
        for part, column in zip(parts, columns, strict=True)
    ]


def _column(cards: Cards, part: Part) -> list[Rows]:
    """Its four sections: its name, its output, its δ as a figure, and its δ in words and numbers."""
    width, events, since = cards.figures.width, cards.events[part], cards.completed_in(part)
    if not part.units:
        head = [
            *lines(Span(part.title, bold=True), width),
            *lines(Span("shared", FAINT), width),
        ]
        return [head, [], [], [*cards.sum_rows(part, "∇"), *cards.norm_rows(part)]]
    last, foot = part.units[-1], list[Line | Grid]()
    has_delta = cards.delta[part] is not None
    if part.is_a_run and has_delta and cards.style.show == "norms" and not cards.pen.blanks:
        shares = [cards.scale.share(size) for size in cards.inside[part]]
        foot += cards.figures.staircase(shares, since)
    foot += cards.sum_rows(part, "arriving" if last.activation else "δ")
    if (slope := cards.slope(part)) and not cards.figures.are_crowded:
        foot += lines(Span(slope, FAINT), width, since)
    figure = cards.figures.delta(last, _shape(cards, part), since) if has_delta else []
    output = cards.figures.output(last, _shape(cards, part), events.computed)
    passes = [] if cards.figures.are_crowded else cards.rule_rows(part)
    return [_head(cards, part), output, figure, [*foot, *cards.norm_rows(part), *passes]]


def _head(cards: Cards, part: Part) -> Rows:
    title, width = part.title, cards.figures.width
    if not part.closed and (cards.style.show != "norms" or cards.is_crowded):
        title = ", ".join(unit.brief_title for unit in part.units)
    notes = [cards.figures.shape_note(part.units[-1].shape), *cards.weight_notes(part)]
    shapes_before = {source.units[-1].shape for source in cards.folding.sources[part]}
    if cards.is_crowded and shapes_before == {part.units[-1].shape}:
        del notes[0]
    rows = lines(Span(title, bold=True), width)
    return rows + [row for note in notes for row in lines(Span(note, FAINT), width)]


def _shape(cards: Cards, part: Part) -> tuple[int, ...]:
    """A layer such as Dropout that follows a Flatten is drawn as the maps that it came from."""
    last, sources = part.units[-1], cards.folding.sources[part]
    if len(sources) == 1 and not (part.closed or last.parameters):
        before = _shape(cards, sources[0]) if len(last.shape) == 2 else ()
        if len(before) == 4 and math.prod(before) == math.prod(last.shape):
            return before
    return last.shape
