"""Frames as an animated GIF."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

_PAUSE, _LAST_PAUSE = 1800, 5000  # milliseconds


def animated(pngs: Sequence[bytes]) -> bytes:
    """All frames share one palette, which is quick, and keeps a card's fill from flickering."""
    palette = _palette([*pngs[:: len(pngs) // 4 + 1], *pngs[-2:]])
    first, *rest = (_read(png).quantize(palette=palette, dither=Image.Dither.NONE) for png in pngs)
    pauses = [_PAUSE] * len(rest) + [_LAST_PAUSE]
    file = io.BytesIO()
    first.save(
        file, "GIF", save_all=True, append_images=rest, duration=pauses, loop=0, optimize=False
    )
    return file.getvalue()


def _read(png: bytes) -> Image.Image:
    return Image.open(io.BytesIO(png)).convert("RGB")


def _palette(pngs: Sequence[bytes]) -> Image.Image:
    """The commonest colours of these frames exactly, and a spread of the others."""
    frames = Image.fromarray(np.vstack([np.asarray(_read(png)).reshape(-1, 1, 3) for png in pngs]))
    counted = sorted(frames.getcolors(frames.height) or [], reverse=True)
    colours = np.array([colour for _, colour in counted])
    spread = Image.fromarray(colours[None].astype(np.uint8)).quantize(
        224, Image.Quantize.MAXCOVERAGE
    )
    kept = colours[:1]
    for colour in [*colours[:32], *np.reshape(spread.getpalette() or [], (-1, 3))]:
        # Pillow looks a colour up roughly, so a close neighbour could take its place.
        if np.abs(kept - colour).max(axis=1).min() > 6:
            kept = np.vstack([kept, colour])
    palette = Image.new("P", (1, 1))
    palette.putpalette(kept.ravel().tolist())
    return palette
