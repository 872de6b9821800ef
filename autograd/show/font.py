"""The font of every picture: DejaVu Sans, which comes with matplotlib.

Cards are sized for it on every machine. It is a wide font, so where a reader does not have it,
the narrower ones that stand in for it fit too.
"""

import functools
import importlib.util
from collections.abc import Callable
from pathlib import Path

lazy import matplotlib
lazy from matplotlib.ft2font import FT2Font
lazy from PIL import ImageFont

from autograd.show.scene import Span

NAME = "DejaVu Sans"
FAMILIES = f"{NAME},Arial,sans-serif"
LINE_SPACING = 1.17  # how many times its size a line is high, rounded up
_LARGE = 1000  # at this size, rounding to whole pixels does not matter
_UNKNOWN = "\uffff"  # a letter that no font has
_LINE_BREAKS = "\u2028\u2029"  # the font lists them, but they cannot be measured

type Widths = dict[str, dict[str, float]]
"""For "regular" and "bold", the width of each letter."""

_given: Widths | None = None


def folder() -> Path:
    """Where matplotlib keeps its fonts."""
    # Importing matplotlib would double the time to a first picture, so look in the usual place first.
    spec = importlib.util.find_spec("matplotlib")
    if spec and spec.origin and (usual := Path(spec.origin).parent / "mpl-data/fonts/ttf").is_dir():
        return usual
    return Path(matplotlib.get_data_path()) / "fonts" / "ttf"


def width(spans: list[Span], size: float) -> float:
    """How many points wide this text is in DejaVu Sans."""
    return sum(_ruler(span.bold)(span.text) for span in spans) * size / _LARGE


def all_widths() -> Widths:
    """A table for `use_widths`."""

    def measured(bold: bool) -> dict[str, float]:
        letters = [*map(chr, FT2Font(_file(bold)).get_charmap()), _UNKNOWN]
        return {x: _ruler(bold)(x) for x in letters if x not in _LINE_BREAKS}

    return {"regular": measured(False), "bold": measured(True)}


def use_widths(widths: Widths) -> None:
    """Measure text by this table from now on, as a browser has neither the font nor Pillow."""
    global _given
    _given = widths
    _ruler.cache_clear()


@functools.cache
def _ruler(bold: bool) -> Callable[[str], float]:
    if _given is not None:
        table = _given["bold" if bold else "regular"]
        letter = functools.cache(lambda x: table.get(x, table[_UNKNOWN]))
    else:
        letter = functools.cache(ImageFont.truetype(_file(bold), _LARGE).getlength)
    return lambda text: sum(map(letter, text))


def _file(bold: bool) -> str:
    return str(folder() / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"))
