"""A finished picture, and the files that it can become."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from autograd.show import bitmaps
from autograd.show.dot import to_dot
from autograd.show.render import render
from autograd.show.scene import Scene
from autograd.show.svg import to_svg
from autograd.show.web import Player, to_html
lazy from autograd.show import gif

MOST_FRAMES = 300
_STILLS = (".svg", ".png", ".pdf", ".dot")


class _ImageSize(NamedTuple):
    """How large an image is, if nobody asks for a dpi."""

    dpi: int
    most_pixels: int


_PNG, _GIF, _IN_A_NOTEBOOK = _ImageSize(144, 5000), _ImageSize(96, 1280), _ImageSize(96, 2000)


class Picture:
    """What `draw` returns. In a notebook it shows by itself."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    @property
    def source(self) -> str:
        """The picture in Graphviz's DOT language."""
        return to_dot(self.scene)

    def svg(self) -> str:
        """The picture as SVG text."""
        return to_svg(self.scene)

    def player(self) -> Player:
        """Step through the forward and the backward pass in a notebook."""
        return Player(to_html(self.scene), self._repr_png_())

    def save(self, path: str | os.PathLike[str], dpi: int | None = None) -> Path:
        """Write a .svg, .png, .pdf or .dot picture, a .html page to step through, or a .gif.

        `dpi` is the dots per inch of a PNG or a GIF. Without it, a PNG has 144 and is 5,000 pixels
        across at most, and a GIF 1,280. The other kinds are sharp at any size.
        """
        path = Path(path).expanduser()
        suffix = _suffix(path, (*_STILLS, ".html", ".gif"))
        _require_dpi(dpi)
        if suffix in (".html", ".svg"):
            return _write(path, (to_html if suffix == ".html" else to_svg)(self.scene).encode())
        return _write(path, self._gif(dpi) if suffix == ".gif" else self._still(suffix, None, dpi))

    def save_frames(self, path: str | os.PathLike[str], dpi: int | None = None) -> list[Path]:
        """Write each step with its caption, for slides: step.png gives step-01.png and so on."""
        path = Path(path).expanduser()
        suffix, frames = _suffix(path, _STILLS), self._frames()
        _require_dpi(dpi)
        digits = max(2, len(str(len(frames))))
        return [
            _write(path.with_stem(f"{path.stem}-{i + 1:0{digits}}"), self._still(suffix, i, dpi))
            for i in frames
        ]

    def _frames(self) -> range:
        if len(self.scene.frames) > MOST_FRAMES:
            raise ValueError(
                f"This picture has {len(self.scene.frames):,} steps, and the limit for frames and "
                f"GIFs is {MOST_FRAMES}. Draw less of it, or save it as .html."
            )
        return range(len(self.scene.frames))

    def _still(
        self, suffix: str, frame: int | None, dpi: int | None, size: _ImageSize = _PNG
    ) -> bytes:
        if suffix == ".dot":
            return to_dot(self.scene, frame).encode()
        with bitmaps.as_files(self.scene) as images:
            source = to_dot(self.scene, frame, images)
            drawn = render(source, suffix[1:], dpi or size.dpi, None if dpi else size.most_pixels)
        return bitmaps.embedded(drawn, self.scene) if suffix == ".svg" else drawn

    def _gif(self, dpi: int | None) -> bytes:
        return gif.animated([self._still(".png", i, dpi, _GIF) for i in self._frames()])

    _repr_svg_ = svg

    def _repr_png_(self) -> bytes:
        """For a notebook that is not trusted, such as a downloaded one, which shows no SVG."""
        return self._still(".png", None, None, _IN_A_NOTEBOOK)

    def __repr__(self) -> str:
        return f"Picture({len(self.scene.cards)} cards; see it with .save('picture.svg'))"


def _require_dpi(dpi: object) -> None:
    if dpi is not None and not (isinstance(dpi, int | float | np.integer) and 10 <= dpi <= 1200):
        raise ValueError(f"dpi is the dots per inch, a number from 10 to 1200, not {dpi!r}.")


def _suffix(path: Path, allowed: tuple[str, ...]) -> str:
    if path.suffix.lower() not in allowed:
        raise ValueError(f"Cannot tell what to write to {path}. End it in {', '.join(allowed)}.")
    return path.suffix.lower()


def _write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
