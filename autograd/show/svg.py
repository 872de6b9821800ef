"""Tidy Graphviz's SVG, so that it reads well in any browser and the player can change its text.

Graphviz places each change of colour at a fixed point, which leaves gaps and overlaps when the
reader's font differs. Here every line becomes one piece of text.
"""

import itertools
from collections.abc import Iterator
from xml.etree import ElementTree

from autograd.show import bitmaps
from autograd.show.dot import heading, to_dot
from autograd.show.font import FAMILIES
from autograd.show.render import render
from autograd.show.scene import Grid, Line, Scene


def keyed_rows(scene: Scene) -> Iterator[tuple[str, Line | Grid]]:
    """Every row of the scene, under the id that it has in the SVG."""
    parts = [("title", heading(scene))]
    parts += [(card.key, card.rows) for card in scene.cards]
    parts += [(arrow.key, arrow.rows) for arrow in scene.arrows]
    return ((f"{key}_{i}", row) for key, rows in parts for i, row in enumerate(rows))


def to_svg(scene: Scene) -> str:
    """The still picture."""
    root = ElementTree.fromstring(render(to_dot(scene), "svg"))
    rows = {f"a_{key}": row for key, row in keyed_rows(scene)}
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib.pop("font-family", None)
    for group in list(root.iter("g")):
        group[:] = [child for child in group if child.tag != "title"]  # Graphviz's are our keys
        if (row := rows.get(group.get("id", ""))) is not None:
            _rewrite(group, row, scene.still)
    title = ElementTree.Element("title")
    title.text = scene.title
    root.insert(0, title)
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "font-family": FAMILIES, "role": "img"}
    root.set("text-rendering", "geometricPrecision")  # or small text outgrows its card
    return ElementTree.tostring(root, "unicode")


def _rewrite(group: ElementTree.Element, row: Line | Grid, frame: int) -> None:
    box, *content = group[0]
    group.set("id", group.attrib["id"].removeprefix("a_"))
    if isinstance(row, Grid) and row.png:
        group[:] = [_image(content[0], row)] if frame >= row.since else []
        return
    if isinstance(row, Grid):
        group[:] = content
        for cell, number in itertools.pairwise(content):
            if not row.widths and (cell.tag, number.tag) == ("polygon", "text"):
                number.attrib |= _centred_in(cell)
        return
    baseline = content[0].attrib["y"] if content else "0"
    place = {"x": f"{min(_xs(box)) + 1:.1f}"} if row.width else _centred_in(box)
    text = ElementTree.Element("text", place | {"y": baseline, "font-size": str(row.size)})
    text.set("style", "white-space:pre")
    for span in row.at(frame):
        style = {"fill": span.color} | ({"font-weight": "bold"} if span.bold else {})
        ElementTree.SubElement(text, "tspan", style).text = span.text
    group[:] = [text]
    if row.fill:
        group.insert(0, ElementTree.Element("g", id=f"{group.get('id')}_fill"))
        group[0].append(box)


def _image(cell: ElementTree.Element, row: Grid) -> ElementTree.Element:
    corners = [map(float, point.split(",")) for point in cell.attrib["points"].split()]
    xs, ys = zip(*corners, strict=True)
    box = {"x": min(xs), "y": min(ys), "width": max(xs) - min(xs), "height": max(ys) - min(ys)}
    image = ElementTree.Element("image", {name: f"{x:.2f}" for name, x in box.items()})
    image.attrib |= {"preserveAspectRatio": "none", "style": "image-rendering:pixelated"}
    image.set("href", bitmaps.data_url(row))
    return image


def _centred_in(box: ElementTree.Element) -> dict[str, str]:
    xs = _xs(box)
    return {"x": f"{(min(xs) + max(xs)) / 2:.1f}", "text-anchor": "middle"}


def _xs(box: ElementTree.Element) -> list[float]:
    return [float(point.split(",")[0]) for point in box.attrib["points"].split()]
