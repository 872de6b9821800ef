"""The font of every picture: DejaVu Sans, which comes with matplotlib.

Cards are sized for it on every machine. It is a wide font, so where a reader does not have it,
the narrower ones that stand in for it fit too.
"""

import functools
from collections.abc import Callable
from pathlib import Path

lazy import matplotlib
lazy from PIL import ImageFont

from autograd.show.scene import Span

NAME = "DejaVu Sans"
FAMILIES = f"{NAME},Arial,sans-serif"
LINE_SPACING = 1.17  # how many times its size a line is high, rounded up
_LARGE = 1000  # at this size, rounding to whole pixels does not matter


def folder() -> Path:
    """Where matplotlib keeps its fonts."""
    return Path(matplotlib.get_data_path()) / "fonts" / "ttf"


def width(spans: list[Span], size: float) -> float:
    """How many points wide this text is in DejaVu Sans."""
    return sum(_ruler(span.bold)(span.text) for span in spans) * size / _LARGE


@functools.cache
def _ruler(bold: bool) -> Callable[[str], float]:
    file = folder() / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    letter = functools.cache(ImageFont.truetype(str(file), _LARGE).getlength)
    return lambda text: sum(map(letter, text))
