"""A finished picture, and the files that it can become."""

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from autograd.show.dot import to_dot
from autograd.show.web import Player, to_html
from autograd.show.render import render
from autograd.show.scene import Scene
from autograd.show.svg import to_svg

if TYPE_CHECKING:
    from PIL import Image

MOST_FRAMES = 300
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

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a .svg, .png, .pdf or .dot picture, a .html page to step through, or a .gif."""
        path = Path(path).expanduser()
        suffix = _suffix(path, (*_STILLS, ".html", ".gif"))
        if suffix in (".html", ".svg"):
            return _write(path, (to_html if suffix == ".html" else to_svg)(self.scene).encode())
        return _write(path, self._gif() if suffix == ".gif" else self._still(suffix, None))

    def save_frames(self, path: str | os.PathLike[str]) -> list[Path]:
        """Write each step with its caption, for slides: step.png gives step-01.png and so on."""
        path = Path(path).expanduser()
        suffix, frames = _suffix(path, _STILLS), self._frames()
        digits = max(2, len(str(len(frames))))
        return [
            _write(path.with_stem(f"{path.stem}-{i + 1:0{digits}}"), self._still(suffix, i))
            for i in frames
        ]

    def _frames(self) -> range:
        if len(self.scene.frames) > MOST_FRAMES:
            raise ValueError(
                f"This picture has {len(self.scene.frames):,} steps, and the limit for frames and "
                f"GIFs is {MOST_FRAMES}. Draw less of it, or save it as .html."
            )
        return range(len(self.scene.frames))

    def _still(self, suffix: str, frame: int | None, dpi: int = 144) -> bytes:
        source = to_dot(self.scene, frame, dpi if suffix == ".png" else None)
        return source.encode() if suffix == ".dot" else render(source, suffix[1:])

    def _gif(self) -> bytes:
        from PIL import Image

        def image(frame: int) -> "Image.Image":
            picture = Image.open(io.BytesIO(self._still(".png", frame, dpi=96))).convert("RGB")
            picture.thumbnail((1600, 1600))
            return _with_palette(picture)

        first, *rest = map(image, self._frames())
        durations = [1800] * len(rest) + [5000]
        file = io.BytesIO()
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
        return file.getvalue()

    _repr_svg_ = svg

    def _repr_png_(self) -> bytes:
        """For a notebook that is not trusted, such as a downloaded one, which shows no SVG."""
        return self._still(".png", None, dpi=96)

    def __repr__(self) -> str:
        return f"Picture({len(self.scene.cards)} cards; see it with .save('picture.svg'))"


def _with_palette(picture: "Image.Image") -> "Image.Image":
    """The commonest colours are kept exactly, or a card's fill would flicker from frame to frame."""
    from PIL import Image

    rough = picture.quantize(112, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    palette, indices = rough.getpalette() or [], np.array(rough)
    codes = np.asarray(picture) @ [1 << 16, 1 << 8, 1]
    colours, counts = np.unique(codes, return_counts=True)
    for colour in colours[np.argsort(-counts)[:16]].tolist():
        indices[codes == colour] = len(palette) // 3
        palette += colour.to_bytes(3)
    exact = Image.fromarray(indices)
    exact.putpalette(palette)
    return exact


def _suffix(path: Path, allowed: tuple[str, ...]) -> str:
    if path.suffix.lower() not in allowed:
        raise ValueError(f"Cannot tell what to write to {path}. End it in {', '.join(allowed)}.")
    return path.suffix.lower()


def _write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
