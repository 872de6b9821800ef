"""Pixels on a card, for arrays with too many numbers to have a cell each.

To the layout a bitmap is one empty cell. An SVG holds its pixels, and for a PNG or a PDF Graphviz
reads them from a file.
"""

import base64
import hashlib
import io
import re
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
lazy from PIL import Image

from autograd.ops import Array
from autograd.show.scene import CONSTANT, Grid, Scene, Span

_PIXELS_TO_A_POINT = 3  # Graphviz blurs what it enlarges, so it gets them enlarged


def bitmap(colors: Array, width: int, height: int, since: int = 0) -> Grid:
    """A row of a card, so many points wide and high. `colors` is (rows, columns, RGB or RGBA)."""
    png = _as_png(np.asarray(colors, np.uint8))
    return Grid([[(Span(""), CONSTANT)]], since, [width], height, png=png)


def _as_png(pixels: Array) -> bytes:
    """Written without Pillow, which the playground's static site does not have."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)

    rows, columns, channels = pixels.shape
    color_type = {3: 2, 4: 6}[channels]
    header = struct.pack(">IIBBBBB", columns, rows, 8, color_type, 0, 0, 0)
    lines = b"".join(b"\0" + row.tobytes() for row in pixels)  # the 0 stands for "no filter"
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def data_url(grid: Grid) -> str:
    """A bitmap as an SVG holds it."""
    return f"data:image/png;base64,{base64.b64encode(grid.png).decode()}"


def file_name(grid: Grid) -> str:
    """Graphviz remembers a file by its name, so the name stands for the content."""
    content = hashlib.sha256(grid.png).hexdigest()[:24]
    return f"{content}-{sum(grid.widths or [])}x{grid.height}.png"


def embedded(svg: bytes, scene: Scene) -> bytes:
    """Graphviz's own SVG, with the pixels in place of the names of their files."""
    urls = {file_name(grid).encode(): data_url(grid).encode() for grid in _bitmaps(scene)}
    return re.sub(
        rb'(?<=<image )xlink:href="[^"]*/([^"/]*)"',
        lambda link: b'style="image-rendering:pixelated" xlink:href="%s"' % urls[link[1]],
        svg,
    )


def _bitmaps(scene: Scene) -> list[Grid]:
    return [row for card in scene.cards for row in card.rows if isinstance(row, Grid) and row.png]


@contextmanager
def as_files(scene: Scene) -> Iterator[Path | None]:
    """A folder with the scene's bitmaps, for as long as Graphviz needs it. None if it has none."""
    if not (grids := _bitmaps(scene)):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        for grid in grids:
            size = _PIXELS_TO_A_POINT * sum(grid.widths or []), _PIXELS_TO_A_POINT * grid.height
            enlarged = Image.open(io.BytesIO(grid.png)).resize(size, Image.Resampling.NEAREST)
            enlarged.save(Path(folder, file_name(grid)), compress_level=1)
        yield Path(folder)
