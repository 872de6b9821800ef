"""A finished picture, and the files that it can become."""

import os
from pathlib import Path

import numpy as np

from autograd.show import bitmaps
from autograd.show.dot import to_dot
from autograd.show.render import render
from autograd.show.scene import Scene
from autograd.show.svg import to_svg
from autograd.show.web import Player, to_html

MOST_FRAMES = 300
_GIF_SIDE = 1280
_STILLS = (".svg", ".png", ".pdf", ".dot")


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

        `dpi` is the dots per inch of a PNG, by default 144, or of a GIF, which by default is
        1280 pixels across at most. The other kinds are sharp at any size.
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

    def _still(self, suffix: str, frame: int | None, dpi: int | None) -> bytes:
        if suffix == ".dot":
            return to_dot(self.scene, frame).encode()
        with bitmaps.as_files(self.scene) as images:
            source = to_dot(self.scene, frame, (dpi or 144) if suffix == ".png" else None, images)
            drawn = render(source, suffix[1:])
        return bitmaps.embedded(drawn, self.scene) if suffix == ".svg" else drawn

    def _gif(self, dpi: int | None) -> bytes:
        from autograd.show import gif  # which takes Pillow

        frames = self._frames()
        if dpi is None:  # drawing at the final size is far quicker than shrinking each frame
            dpi = min(96, 24 * _GIF_SIDE // (gif.longer_side(self._still(".png", 0, 24)) + 1))
        return gif.animated([self._still(".png", frame, dpi) for frame in frames])

    _repr_svg_ = svg

    def _repr_png_(self) -> bytes:
        """For a notebook that is not trusted, such as a downloaded one, which shows no SVG."""
        return self._still(".png", None, dpi=96)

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
