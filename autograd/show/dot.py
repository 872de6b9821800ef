"""A scene in Graphviz's language. Every frame has the same layout: what is to come is transparent."""

import functools
import html
import itertools
import textwrap
from pathlib import Path

lazy import graphviz

from autograd.show import bitmaps, font
from autograd.show.render import line_spacing
from autograd.show.scene import (
    ACTIVE,
    FAINT,
    INK,
    RULE,
    WHITE,
    Arrow,
    Card,
    Grid,
    Line,
    Scene,
    Span,
    line,
)

_CLEAR = "transparent"
_TABLE = '<TABLE BORDER="0" CELLBORDER="0" CELLSPACING="{}" CELLPADDING="{}"{}>{}</TABLE>'
_LETTERS_TO_A_LINE, _LETTERS_TO_A_CAPTION = 140, 115


def to_dot(scene: Scene, frame: int | None = None, images: Path | None = None) -> str:
    """The still picture, or one frame with its caption. `images` is the folder of its bitmaps."""
    now = scene.still if frame is None else frame
    active = () if frame is None else scene.frames[frame].active
    pinned = scene.cards[0].at is not None
    in_our_font = {"fontname": font.FAMILIES}
    graph = graphviz.Digraph(graph_attr=in_our_font, node_attr=in_our_font, edge_attr=in_our_font)
    graph.attr(label=_label("title", heading(scene, frame), now), labelloc="t")
    graph.attr(bgcolor=WHITE, pad="0.25")
    if any(arrow.route for arrow in scene.arrows):
        graph.attr(layout="nop2")  # everything has its place already
    elif pinned:
        graph.attr(layout="neato", inputscale="72", outputorder="edgesfirst")
        graph.attr(splines="true" if scene.detours else "false", esep="+8")
    else:
        graph.attr(rankdir="TB" if scene.downward else "LR", nodesep="0.35", ranksep="0.25")
        if len(scene.arrows) > 100:  # a rougher search for the best order and spacing
            graph.attr(mclimit="0.1", nslimit="0.5")
    for card in scene.cards:
        label = _label(card.key, card.rows, now, split=card.split, images=images)
        graph.node(card.key, label, **_card(card, now, card.key in active))
    wide = {card.key for card in scene.cards if card.shape == "box" and card.width}
    for arrow in scene.arrows:
        note = _label(arrow.key, arrow.rows, now, padding=5) if arrow.rows else None
        tail = f"{arrow.source}:e" if arrow.source in wide else arrow.source
        head = f"{arrow.user}:w" if arrow.user in wide else arrow.user
        graph.edge(arrow.stub or tail, head, note, **_arrow(arrow, now, scene.forward_only))
    return str(graph.source)


def heading(scene: Scene, frame: int | None = None) -> list[Line | Grid]:
    """The title, and under it the legend or a frame's caption."""
    title = line(Span(scene.title, bold=True), size=16)
    if frame is None:
        size = max(10.5, min(scene.smallest_text(), 14))
        under = [
            line(Span(part, color), size=size)
            for texts, color in [(scene.legend, FAINT), (scene.notes, INK)]
            for text in texts
            for part in textwrap.wrap(text, _LETTERS_TO_A_LINE)
        ]
        return [title, *under, line(" ", size=6)]
    # Room for the longest caption is kept in every frame.
    captions = tuple(each.caption for each in scene.frames)
    lines = textwrap.wrap(captions[frame], _LETTERS_TO_A_CAPTION)
    pairs = itertools.zip_longest(_widest_lines(captions), lines, fillvalue=" ")
    rows = [Line({-2: [Span(widest)], -1: [Span(text)]}, 13) for widest, text in pairs]
    return [title, *rows, line(" ", size=6)]


@functools.lru_cache(maxsize=1)  # each frame asks
def _widest_lines(captions: tuple[str, ...]) -> list[str]:
    """Of all the captions' first lines the widest, then of their second lines, and so on."""
    wrapped = (textwrap.wrap(caption, _LETTERS_TO_A_CAPTION) for caption in captions)
    rows = itertools.zip_longest(*wrapped, fillvalue=" ")
    return [max(row, key=lambda text: font.width([Span(text)], 13)) for row in rows]


def _card(card: Card, now: int, active: bool) -> dict[str, str]:
    fill, border = (card.fill, card.border) if now >= card.since else (WHITE, RULE)
    attributes = {
        "id": card.key,
        "shape": "box",
        "style": "rounded,filled,dashed" if card.dashed else "rounded,filled",
        "fillcolor": ACTIVE if active else fill,
        "color": border,
        "margin": "0.12,0.07" if card.shape == "box" else "0.08,0.02",
        "width": f"{card.width / 72 or 0.3:.3f}",
        "height": "0.2",
    }
    if card.shape == "text":
        attributes |= {"shape": "plain", "style": ""}
    if card.at is not None:
        attributes["pos"] = f"{card.at[0]:.1f},{card.at[1]:.1f}!"
    return attributes


def _arrow(arrow: Arrow, now: int, forward: bool) -> dict[str, str]:
    place = {"id": arrow.key}
    if arrow.route:
        curve, tip, label = arrow.route
        points = [f"{x:.1f},{y:.1f}" for x, y in curve]
        if tip:
            points.insert(0, f"{'e' if forward else 's'},{tip[0]:.1f},{tip[1]:.1f}")
        place["pos"] = " ".join(points)
        if label:
            place["lp"] = f"{label[0]:.1f},{label[1]:.1f}"
    if arrow.since is None:
        return place | {"dir": "none", "style": "dashed", "color": RULE}
    flowing = now >= arrow.since
    return place | {
        "dir": "forward" if forward else "back",
        "color": arrow.color if flowing else RULE,
        "penwidth": str(arrow.width if flowing else 1),
        "arrowsize": "0.8",
    }


def _label(
    key: str,
    rows: list[Line | Grid],
    now: int,
    padding: int = 0,
    split: int | None = None,
    images: Path | None = None,
) -> str:
    cells = [
        # TITLE makes Graphviz keep the ID, and the unseen fill tells `svg.py` where the cell is.
        f'<TR><TD ID="{key}_{i}" TITLE="." BGCOLOR="{_fill(row, now)}"'
        + (_line(row, now) if isinstance(row, Line) else _grid(row, now, images))
        + "</TD></TR>"
        for i, row in enumerate(rows)
    ]
    table = _TABLE.format(0, 1, "", "".join(cells[:split]))
    if split is not None:
        # Empty rows take up the slack in a shorter column, or its own rows would stretch.
        slack = "<TR><TD></TD></TR>" * 4 if len(cells) - split < split else ""
        second = _TABLE.format(0, 0, "", slack + "".join(cells[split:]) + slack)
        table = _TABLE.format(0, 0, "", f'<TR><TD WIDTH="300">{table}</TD><TD>{second}</TD></TR>')
    return f"<{_TABLE.format(0, padding, '', f'<TR><TD>{table}</TD></TR>') if padding else table}>"


def _fill(row: Line | Grid, now: int) -> str:
    if isinstance(row, Line) and row.fill and now >= max(row.versions):
        return row.fill
    return "#ffffff01"


def _line(row: Line, now: int) -> str:
    widest = max(row.versions.values(), key=lambda spans: font.width(spans, row.size))
    spans = row.at(now) or [span._replace(color=_CLEAR) for span in widest]
    room = font.width(widest, row.size) + 2
    if len(row.versions) > 1:
        room += 8 + room / 20  # more than Graphviz finds for any version, so that nothing moves
    text = "".join(_span(span, row.size) for span in spans)
    width = f'WIDTH="{row.width:.0f}" ALIGN="LEFT"' if row.width else f'WIDTH="{room:.0f}"'
    return f' {width} HEIGHT="{row.height or row.size * 1.2 + 4:.0f}">{text}'


def _grid(grid: Grid, now: int, images: Path | None) -> str:
    def cell(span: Span, fill: str, column: int) -> str:
        if now < grid.since:
            span, fill = span._replace(color=_CLEAR), _CLEAR
        if grid.widths:
            size = f' WIDTH="{grid.widths[column]}" HEIGHT="{grid.height}" ALIGN="LEFT"'
        else:
            size = f' WIDTH="{font.width([span], grid.size) + 4:.0f}"'
        if grid.png and images and now >= grid.since:
            file = html.escape((images / bitmaps.file_name(grid)).as_posix())
            return f'<TD FIXEDSIZE="TRUE"{size}><IMG SCALE="BOTH" SRC="{file}"/></TD>'
        return f'<TD BGCOLOR="{fill}"{size}>{_span(span, grid.size) if span.text else ""}</TD>'

    rows = "".join(
        f"<TR>{''.join(cell(*each, i) for i, each in enumerate(row))}</TR>" for row in grid.rows
    )
    if not grid.widths:
        return ">" + _TABLE.format(1, 2, "", rows)
    # The empty cells on both sides take up the slack, so the grid keeps its own size.
    return ">" + _TABLE.format(
        0, 0, "", f"<TR><TD></TD><TD>{_TABLE.format(0, 0, '', rows)}</TD><TD></TD></TR>"
    )


def _span(span: Span, size: float) -> str:
    # Even inside HTML, Graphviz reads \N and \G as the names of the node and the graph.
    text = html.escape(span.text or " ", quote=False).replace("\\", "\\\\").replace("]", "&#93;")
    text = f"<B>{text}</B>" if span.bold else text
    if line_spacing() > font.LINE_SPACING:  # a taller font must not stretch the cards
        size = round(size * font.LINE_SPACING / line_spacing(), 1)
    return f'<FONT COLOR="{span.color}" POINT-SIZE="{size}">{text}</FONT>'
