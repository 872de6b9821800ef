"""The backward pass of any Module, with a card for each layer.

`parts` decides which layers share a card, `rules` and `loss` write what each passes back, and `sums`
what adds up at a fork. `story` puts those in frames, and `columns`, `stairs` and
`loss_card` on cards.
"""

import functools
from dataclasses import replace

from autograd.ops import Array
from autograd.show import NumberFormat, Options
from autograd.show.layout import is_legible
from autograd.show.scene import Scene
from nn.inspection import Pass
from nn.module import Module
from nn.running import is_scalar
from nn.show.layer_view.cards import Style
from nn.show.layer_view.maps import looks_like_images
from nn.show.layer_view.parts import ROOM, Folding, foldings
from nn.show.layer_view.rules import Rules
from nn.show.layer_view.story import Story
from nn.show.units import units_of

_CLOSED_ON_A_SLIDE = 6  # a dozen closed blocks say no more than one card with Block × 12
_MOST_CARDS_TO_OPEN = 100  # in the player, whose page holds every depth


def what_to_show(model: Module, x: Array, asked: str | None) -> str:
    """What the cards hold: what was asked for, or else maps for images and norms for the rest."""
    if asked not in (None, "maps", "histograms", "norms"):
        raise ValueError(f"show is 'maps', 'histograms' or 'norms', not {asked!r}.")
    if is_scalar(model):
        if asked == "maps":
            raise ValueError('A model of Values has no maps. Use show="histograms" or "norms".')
        return asked or "norms"
    return asked or ("maps" if looks_like_images(x) else "norms")


def layer_scene(
    run: Pass,
    pen: NumberFormat,
    lr: float,
    options: Options,
    show: str,
    sample: int,
    depth: int | None,
) -> Scene:
    """The scene at `depth`, or else at the greatest depth that is legible on a slide."""
    units, room = units_of(run), ROOM[show]
    levels, rules = foldings(units, show), Rules(units, pen.digits)
    style = Style(pen, show, sample, options)

    def laid_out(folding: Folding, rows_allowed: bool) -> Scene:
        scene = Story(folding, rules, style, lr, rows_allowed).scene
        if not scene.downward:
            return options.apply(scene)
        rows = replace(options, direction="down").apply(scene)
        return rows if options.direction or is_legible(rows) else laid_out(folding, False)

    drawn = functools.cache(functools.partial(laid_out, rows_allowed=True))
    if depth is None:
        few = [
            each
            for each in levels[1:]
            if len(each.parts) <= room.on_a_slide
            and sum(part.closed for part in each.parts) <= _CLOSED_ON_A_SLIDE
        ]
        chosen = next((each for each in reversed(few) if is_legible(drawn(each))), levels[0])
    else:
        chosen = levels[min(depth, len(levels) - 1)]
        if chosen.depth > 0 and not room.holds(chosen):
            raise ValueError(
                f"At depth={chosen.depth} this model has {len(chosen.parts):,} cards and "
                f"{len(chosen.links):,} arrows, and with {show} the limits are {room.most} and "
                f"{2 * room.most}. Use a smaller depth. nn.layer_deltas has every layer's ‖δ‖."
            )
    others = [
        each
        for each in levels
        if each.depth < chosen.depth
        or (room.holds(each) and len(each.parts) <= _MOST_CARDS_TO_OPEN)
    ]
    scene = drawn(chosen)
    scene.other_depths = lambda: {each.depth: drawn(each) for each in others}
    return scene
