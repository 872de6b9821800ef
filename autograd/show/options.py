"""What a lecturer may ask of any picture."""

from dataclasses import dataclass, replace

import numpy as np

from autograd.show.layout import DIRECTIONS, fill_slide
from autograd.show.scene import FAINT, RULE, WHITE, Grid, Line, Scene
from autograd.show.steady import fill_slide_steadily


@dataclass(frozen=True)
class Options:
    """The way that a picture runs, whether it has a legend, and whether it stops at the loss."""

    direction: str | None = None
    legend: bool = True
    forward_only: bool = False
    steady: bool = False
    """Whether the layout is to stay the same when only the numbers change."""

    def __post_init__(self) -> None:
        if self.direction not in (None, *DIRECTIONS):
            raise ValueError(
                f"direction is 'right' or 'down', the way that the forward pass runs, and not "
                f"{self.direction!r}. Leave it out for whatever fills a slide best."
            )

    def apply(self, scene: Scene) -> Scene:
        """The scene with these options, laid out for a slide."""
        if self.forward_only:
            scene = _forward_pass(scene)
        if not self.legend:
            scene = replace(scene, legend=[])
        if self.steady:
            return fill_slide_steadily(scene, self.direction)
        return fill_slide(scene, self.direction)


def require_depth(depth: object) -> None:
    """Refuse a `depth` that is neither None nor a count of levels."""
    if depth is not None and not (isinstance(depth, int | np.integer) and depth >= 0):
        raise ValueError(f"depth is how many levels to open: 0, 1, 2 and so on, not {depth!r}.")


def _forward_pass(scene: Scene) -> Scene:
    """Leave out all that shows from the frame `backward_from` on."""
    end = len(scene.frames) if scene.backward_from is None else scene.backward_from

    def early(rows: list[Line | Grid]) -> list[Line | Grid]:
        kept: list[Line | Grid] = []
        for row in rows:
            if isinstance(row, Grid):
                if row.since < end:
                    kept.append(row)
            elif versions := {at: spans for at, spans in row.versions.items() if at < end}:
                kept.append(replace(row, versions=versions))
        return kept

    cards = []
    ends = {key for arrow in scene.arrows for key in (arrow.user, arrow.source)}
    for card in scene.cards:
        rows, first_column = early(card.rows), len(early(card.rows[: card.split]))
        card = replace(card, rows=rows, split=first_column if first_column < len(rows) else None)
        if rows or card.key in ends:
            cards.append(card if card.since < end else replace(card, fill=WHITE, border=RULE))
    return replace(
        scene,
        title=scene.title.replace("Backward pass", "Forward pass", 1),
        guesses=dict,
        legend=[],
        notes=[],
        cards=cards,
        arrows=[
            replace(arrow, rows=early(arrow.rows), color=FAINT, width=1.2, since=0, mark="")
            for arrow in scene.arrows
        ],
        frames=scene.frames[:end],
        still=end - 1,
        forward_only=True,
    )
