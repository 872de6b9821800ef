"""Give chalkgrad what a browser lacks. Only the site's workers import this."""

import json
from collections.abc import Callable
from pathlib import Path

from autograd.show import font, render

_FORMATS = ("svg", "json0", "plain")


def prepare(graphviz: Callable[[str, str], str]) -> None:
    """`graphviz(source, format)` is Viz.js, which is Graphviz compiled for the browser."""

    def draw(source: str, format: str) -> bytes:
        if format not in _FORMATS:
            raise ValueError(
                f"The playground cannot draw a {format.upper()}, which needs chalkgrad on your "
                "own computer. Here a picture shows by itself, as in `ag.draw(loss)`."
            )
        return graphviz(source, format).encode()

    widths = Path(__file__).parents[3] / "letter-widths.json"
    font.use_widths(json.loads(widths.read_bytes()))
    render.use_renderer(draw)
