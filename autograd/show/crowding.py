"""Ways to save room in a scene that has too many arrows for a slide, or for Graphviz."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from autograd.show.scene import FAINT, Card, Grid, Line, Point, Scene, Span, line

_MOST_CROSSINGS = 400  # Graphviz's time grows steeply with the ranks that arrows pass through
_GUTTERS = 22, 90  # the least and the most room between cards in rows


def with_rows_in_cards(scene: Scene) -> Scene:
    """Each arrow keeps only its mark, and its working stands in the card that it leaves."""
    moved: dict[str, list[Line | Grid]] = defaultdict(list)
    names = {card.key: card.name for card in scene.cards}
    arrows, size = [], scene.smallest_text()
    for arrow in scene.arrows:
        if arrow.mark:
            way = "←" if scene.forward_only else "→"
            moved[arrow.user] += _saying_where(arrow.rows, f"{way} {names[arrow.source]}")
            mark = line(Span(arrow.mark, FAINT), size=size, since=arrow.since or 0)
            arrow = replace(arrow, rows=[mark])
        arrows.append(arrow)
    cards = [replace(card, rows=card.rows + moved[card.key]) for card in scene.cards]
    return replace(
        scene,
        cards=cards,
        arrows=arrows,
        legend=_adding(scene, "the working is in the cards"),
        working_in_cards=True,
    )


def _saying_where(rows: list[Line | Grid], other_end: str) -> list[Line | Grid]:
    """An arrow's rows with its other end, unless a ∂y/∂x or a τ(x) already names that."""
    *first, last = rows
    texts = (
        span.text
        for row in rows
        if isinstance(row, Line)
        for spans in row.versions.values()
        for span in spans
    )
    if isinstance(last, Grid) or any("∂" in text or "τ(" in text for text in texts):
        return rows
    versions = {at: [*spans, Span(f" {other_end}", FAINT)] for at, spans in last.versions.items()}
    return [*first, replace(last, versions=versions)]


def _adding(scene: Scene, remark: str) -> list[str]:
    """The legend, if there is one, with a remark after its shortest line."""
    shortest = min(scene.legend, key=len, default="")
    return [f"{text} · {remark}" if text is shortest else text for text in scene.legend]


def with_stubs(scene: Scene) -> Scene:
    """If arrows pass through too many ranks, the long ones end at a stub that names their card."""
    sources = defaultdict(list)
    for arrow in scene.arrows:
        sources[arrow.user].append(arrow.source)
    rank: dict[str, int] = defaultdict(int)  # the longest way from the loss
    for card in reversed(scene.cards):
        for source in sources[card.key]:
            rank[source] = max(rank[source], rank[card.key] + 1)
    crossed = [max(rank[arrow.source] - rank[arrow.user] - 1, 0) for arrow in scene.arrows]
    if sum(crossed) <= _MOST_CROSSINGS:
        return scene
    longest = next(n for n in (4, 2, 1, 0) if sum(k for k in crossed if k <= n) <= _MOST_CROSSINGS)
    named = {card.key: card for card in scene.cards if card.name}
    cards, arrows, size = list(scene.cards), [], scene.smallest_text()
    for arrow, count in zip(scene.arrows, crossed, strict=True):
        if count > longest and arrow.source in named:
            far, key = named[arrow.source], f"{arrow.source}-{arrow.key}"
            rows: list[Line | Grid] = [line(Span(far.name, FAINT), size=size)]
            cards.append(Card(key, rows, far.fill, FAINT, dashed=True, parent=far.parent))
            arrow = replace(arrow, stub=key)
        arrows.append(arrow)
    legend = _adding(scene, "a small dashed card stands for the card of that name")
    return replace(scene, cards=cards, arrows=arrows, legend=legend)


def in_rows(scene: Scene, sizes: Mapping[str, Point], columns: int, room: Point) -> Scene:
    """The cards in rows that run right and left in turn, spread over the room that there is."""
    order = _in_order_of_use(scene)
    rows = [order[i : i + columns] for i in range(0, len(order), columns)]
    widths = [[sizes[key][0] for key in row] for row in rows]
    heights = [max(sizes[key][1] for key in row) for row in rows]
    width = max(_room_taken(each, room[0]) for each in widths)
    ys = _centres(heights, _room_taken(heights, room[1]))
    places = {}
    for i, row in enumerate(rows):
        is_full = len(row) == columns
        xs = _centres(widths[i], width if is_full else _room_taken(widths[i], width))
        for key, x in zip(row, xs, strict=True):
            places[key] = width - x if i % 2 else x, -ys[i]
    cards = [replace(card, at=places[card.key]) for card in scene.cards]
    arrows = [replace(arrow, rows=[]) for arrow in scene.arrows]
    return replace(scene, cards=cards, arrows=arrows, detours=True)


def _in_order_of_use(scene: Scene) -> list[str]:
    """The keys of the cards, with each leaf just before its first use."""
    users, made = defaultdict(list), {arrow.user for arrow in scene.arrows}
    place: dict[str, float] = {card.key: i for i, card in enumerate(scene.cards)}
    for arrow in scene.arrows:
        users[arrow.source].append(place[arrow.user])
    place |= {key: min(users[key]) - 0.5 for key in users if key not in made}
    return sorted(place, key=place.__getitem__)


def _room_taken(lengths: list[float], room: float) -> float:
    least, most = (sum(lengths) + gutter * (len(lengths) - 1) for gutter in _GUTTERS)
    return min(max(room, least), most)


def _centres(lengths: list[float], room: float) -> list[float]:
    gutter = (room - sum(lengths)) / max(len(lengths) - 1, 1)
    return [sum(lengths[:i]) + i * gutter + length / 2 for i, length in enumerate(lengths)]
