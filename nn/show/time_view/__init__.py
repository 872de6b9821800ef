"""δ along a sequence: back through the steps of a recurrence, or straight to each position.

`recurrence` and `attention` each tell their story on a `chart`. `glances` finds attention in a pass.
"""

from collections.abc import Sequence

from autograd.inspection.notation import shortened, some
from autograd.show import NumberFormat, Options
from autograd.show.scene import Scene
from nn.inspection import Pass
from nn.module import Module
from nn.show.time_view.attention import AttentionStory
from nn.show.time_view.glances import Glance, find_glances
from nn.show.time_view.recurrence import MOST_LANES, RecurrenceStory
from nn.through_time import Chain


def time_scene(
    run: Pass,
    chains: Sequence[Chain],
    layer: Module | str | int | None,
    sample: int,
    pen: NumberFormat,
    options: Options,
) -> Scene:
    """The recurrences in `layer`, or in the whole model. If there are none, its first attention."""
    if options.direction == "down":
        raise ValueError('In the time view the steps run across. Leave out direction="down".')
    found: list[Chain | Glance] = [*chains, *find_glances(run, sample)]
    if not found:
        raise ValueError(
            "The time view is for a recurrent layer, a cell that is called in a loop, or attention, "
            'and δ comes back through none in this model. Use view="layers".'
        )
    wanted = [each for each in found if layer is None or _is_in(each, layer)]
    if not wanted:
        raise ValueError(
            "layer is the path of a recurrent layer, a cell or an attention, or its module. This "
            f"model has {_listed(found)}."
        )
    lanes = [each for each in wanted if isinstance(each, Chain)][:MOST_LANES]
    if isinstance(first := wanted[0], Glance):
        scene = AttentionStory(first, pen).scene
    else:
        scene = RecurrenceStory(run, lanes, pen).scene
    if others := [each for each in wanted[1:] if each not in lanes]:
        scene.notes.append(f"Not shown: {_listed(others)}. Choose one with layer=.")
    return options.apply(scene)


def _is_in(found: Chain | Glance, layer: Module | str | int) -> bool:
    if isinstance(layer, Module):
        return found.module in layer.modules()
    return str(layer) in (found.name, found.path) or found.path.startswith(f"{layer}.")


def _listed(found: Sequence[Chain | Glance]) -> str:
    return some([f'"{shortened(each.name, 40)}"' for each in found], 4)
