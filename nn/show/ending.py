"""How the story of a network ends, at any zoom level: the update, and the loss after it."""

from typing import NamedTuple

from autograd.inspection.arithmetic import change
from autograd.inspection.notation import shortened
from autograd.show import NumberFormat, scene
from autograd.show.scene import Card, Scene, Span, line
from nn.inspection import Pass


class Ending(NamedTuple):
    """The frame of the update, that of the new loss, and the loss before and after."""

    updated: int
    scored: int
    loss: list[Span]


def add_loss(picture: Scene, run: Pass, pen: NumberFormat, reduction: str) -> Card:
    """The last frame of the forward pass, and the card that it fills in."""
    value = pen.given(run.loss).text
    how = f", as {reduction}" if reduction else ""
    since = picture.add_frame(f"Forward: the loss, {run.loss_title}, is {value}{how}.", "loss")
    title = line(Span(shortened(run.loss_title), bold=True))
    picture.cards.append(Card("loss", [title, line(value, since=since)], scene.LOSS))
    return picture.cards[-1]


def add_update(picture: Scene, run: Pass, pen: NumberFormat, lr: float, loss: Card) -> int:
    """The two frames after the still picture, and the new loss on its card. Returns the first."""
    ending = tell_update(picture, run, pen, lr)
    assert isinstance(loss.rows[1], scene.Line)
    loss.rows[1].versions[ending.scored] = ending.loss
    return ending.updated


def tell_update(
    picture: Scene, run: Pass, pen: NumberFormat, lr: float, example: str = ""
) -> Ending:
    """Add those two frames. The `example` of a step ends the caption of the first."""
    picture.still = len(picture.frames) - 1
    before, after = (x.text for x in change(run.loss, run.loss_after_update(lr), pen.digits))
    update = picture.add_frame(
        f"The update: each weight takes a step, w ← w − η·grad, with η = {lr:g}.{example}"
    )
    again = picture.add_frame(
        f"With the new weights, the loss goes from {before} to {after}.", "loss"
    )
    return Ending(update, again, [Span(f"{before} → "), Span(after, bold=True)])
