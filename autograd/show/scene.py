"""A picture as plain data: cards, arrows, and the frame from which each part of them shows.

One scene gives the still picture, the numbered frames and the player, so they cannot disagree.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from autograd.inspection.notation import size_of

# Blue against orange can be told apart with any common kind of colour blindness.
POSITIVE, NEGATIVE, MIXED, BROKEN = "#1f63ad", "#c85200", "#4f5d75", "#a3148c"
INK, FAINT, RULE, WHITE = "#1f2733", "#667080", "#c5ccd6", "#ffffff"
LEAF, CONSTANT, LOSS, ACTIVE = "#ebf2fb", "#f4f5f8", "#fff6e2", "#ffe58f"


class Span(NamedTuple):
    """Text in one colour and weight."""

    text: str
    color: str = INK
    bold: bool = False


@dataclass
class Line:
    """A line of text, which may change: `versions` maps a frame to what it says from then on."""

    versions: dict[int, list[Span]]
    size: float = 12
    width: float = 0
    """A line that is given a width, in points, starts at the left of it. Any other is centred."""
    height: float = 0
    """In points. Without one, it has a little room above and below."""
    fill: str = ""
    """The colour behind it, from its last version on."""

    def at(self, frame: int) -> list[Span]:
        """What the line says in a frame."""
        reached = [since for since in self.versions if since <= frame]
        return self.versions[max(reached)] if reached else []


def line(*spans: Span | str, size: float = 12, since: int = 0) -> Line:
    """A line that shows from the frame `since` on, and never changes."""
    return Line({since: [Span(s) if isinstance(s, str) else s for s in spans]}, size)


@dataclass
class Grid:
    """Rows of cells, each with its text and its fill: a matrix, a heat map or a bar."""

    rows: list[list[tuple[Span, str]]]
    since: int = 0
    widths: list[int] | None = None
    """The width of each column, in points. Without them, cells fit their text."""
    height: int = 0
    size: float = 12
    png: bytes = b""
    """Pixels that fill its one cell. See `bitmaps.py`."""

    @property
    def has_text(self) -> bool:
        """Whether any cell has something to read."""
        return any(span.text for row in self.rows for span, _ in row)


@dataclass
class Card:
    """A node of the picture, with its rows of text and numbers."""

    key: str
    rows: list[Line | Grid]
    fill: str = WHITE
    border: str = RULE
    shape: str = "box"
    """"box", "label" for a small box, or "text" for no outline."""
    dashed: bool = False
    since: int = 0
    """The frame from which it has its colours."""
    at: tuple[float, float] | None = None
    """Its centre in points, in a scene that is laid out by hand."""
    width: float = 0
    """Its least width in points. Arrows meet a box that has one at its sides."""
    split: int | None = None
    """The rows from this one on stand in a second column."""
    name: str = ""
    """What to call it where a long arrow is cut short."""
    opens: bool = False
    """Whether it is a closed group, which is open at the next depth."""
    parent: str | None = None
    """The key of the group that holds it at the depth before."""


@dataclass
class Arrow:
    """It points the way that the delta flows: from the card `user` back to the card `source`."""

    key: str
    user: str
    source: str
    rows: list[Line | Grid] = field(default_factory=list)
    color: str = RULE
    width: float = 1
    since: int | None = None
    """The frame in which its delta flows. None if no delta does."""
    mark: str = ""
    """What stays on it if its rows have to move into the card that it leaves, such as ③."""
    stub: str | None = None
    """The key of a small card at which it ends, in place of a long way to `source`."""
    route: Route | None = None


Point = tuple[float, float]


class Route(NamedTuple):
    """Where a layout has put an arrow, in points."""

    curve: list[Point]
    """Cubic Bézier pieces from `source` to `user`: a start, and three more points for each."""
    tip: Point | None
    """Where its head ends."""
    label: Point | None


class Frame(NamedTuple):
    """One step of the story."""

    caption: str
    active: tuple[str, ...] = ()
    """The keys of the cards and arrows that this frame is about."""


@dataclass
class Scene:
    """All that a picture shows, in every frame."""

    title: str
    legend: list[str]
    cards: list[Card] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    still: int = 0
    """The frame that the still picture shows: the end of the backward pass."""
    downward: bool = False
    """Whether the forward pass runs from top to bottom, and not from left to right."""
    notes: list[str] = field(default_factory=list)
    """Lines under the title that are part of the working, and stay when the legend is off."""
    backward_from: int | None = None
    """The first frame of the backward pass."""
    forward_only: bool = False
    """Whether arrows point the way that values flow."""
    detours: bool = False
    """Whether arrows between cards that are placed by hand go round the cards in their way."""
    working_in_cards: bool = False
    """Whether the rows of the arrows have moved into the cards, to save room."""
    depth: int = 0
    """How many levels of groups are open."""
    other_depths: Callable[[], dict[int, Scene]] = field(default=dict, compare=False, repr=False)
    guesses: Callable[[], dict[int, dict[str, object]]] = field(
        default=dict, compare=False, repr=False
    )
    """For some frames, the question that the player may ask before it shows them."""

    def depths(self) -> dict[int, Scene]:
        """The same pass at each depth that can be drawn. The others are made now."""
        return dict(sorted({**self.other_depths(), self.depth: self}.items()))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"other_depths": dict, "guesses": dict}  # making them takes the graph

    def smallest_text(self) -> float:
        """The size in points of the smallest text on a card or an arrow."""
        rows = [row for card in self.cards for row in card.rows]
        rows += [row for arrow in self.arrows for row in arrow.rows]
        return min((row.size for row in rows if isinstance(row, Line) or row.has_text), default=12)

    def add_frame(self, caption: str, *active: str) -> int:
        """Add a step, and return its number."""
        self.frames.append(Frame(caption, active))
        return len(self.frames) - 1


def sign_color(x: ArrayLike) -> str:
    """Blue for positive, orange for negative, slate for both and grey for zero."""
    array = np.asarray(x)
    if not np.isfinite(array).all():
        return BROKEN
    up, down = (array > 0).any(), (array < 0).any()
    if up:
        return MIXED if down else POSITIVE
    return NEGATIVE if down else FAINT


def largest(deltas: Iterable[ArrayLike]) -> float:
    """The size that widths and tints are measured against."""
    return max(filter(math.isfinite, map(size_of, deltas)), default=0.0)


def share(x: ArrayLike, scale: float) -> float:
    """The size of `x` against `scale`, from 0 to 1."""
    size = size_of(x)
    return min(size / scale, 1.0) if scale and math.isfinite(size) else float(size != 0)


def width(x: ArrayLike, scale: float) -> float:
    """How many points wide the arrow is that carries `x`."""
    return round(0.9 + 3.6 * math.pow(share(x, scale), 0.7), 2)


def tint(color: str, strength: float) -> str:
    """A colour between white, at 0, and `color`, at 1."""
    channels = (int(color[i : i + 2], 16) for i in (1, 3, 5))
    return "#" + "".join(f"{round(255 + (c - 255) * strength):02x}" for c in channels)
