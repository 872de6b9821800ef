"""`draw`: choose the sweep, the folding and the level of detail that make the picture."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from autograd.checking.engines.reading import TheirValue, is_their_node
from autograd.graph import Node
from autograd.inspection.arithmetic import LARGEST_ARRAY
from autograd.inspection.modules import LoggedCall
from autograd.inspection.tangents import sweep
from autograd.inspection.working import NumberFormat
from autograd.show.arrays import is_small
from autograd.show.engine_view import draw_their_graph, refuse_options
from autograd.show.folding import MOST_NODES, Folding, choose, foldings
from autograd.show.graph_view import GraphView
from autograd.show.groups import Group, grouped
from autograd.show.layout import is_legible
from autograd.show.options import Options, require_depth
from autograd.show.picture import Picture
from autograd.show.scene import Scene
from autograd.show.tangent_view import TangentView

_MOST_CARDS_ON_A_SLIDE = 16
_MOST_NODES_TO_OPEN = 200  # in the player, whose page holds every depth


def draw(
    loss: Node | TheirValue,
    seed: ArrayLike | None = None,
    *,
    focus: Node | None = None,
    forward_from: Node | None = None,
    blanks: bool = False,
    digits: int = 3,
    max_nodes: int = 48,
    depth: int | None = None,
    direction: str | None = None,
    legend: bool = True,
    forward_only: bool = False,
    in_full: bool = False,
    steady: bool = False,
    names: Mapping[Node, str] | None = None,
    calls: Sequence[LoggedCall] = (),
) -> Picture:
    """Draw the backward pass of `loss`, before or after `backward()`. No `.grad` changes.

    `focus` keeps only the paths to one node. `blanks` makes an exercise of it. A graph of more
    than `max_nodes` nodes folds into its modules and repeats, and `depth` opens that many levels
    of them. `direction` is "right" or "down"; by default it is whatever fills a slide best.
    `forward_only` stops at the loss. `in_full` writes out every small array, even where that makes
    the text too small for a slide. `names` and `calls` are for a library such as `nn`, which
    knows what its nodes are called and which module made them.

    `forward_from=w` draws forward mode instead: the tangents that flow from `w` to `loss`. `seed`
    is then the tangent of `w`, which is 1 in every element unless you give it.

    `steady` is for a live picture: every card stays in its place while only the numbers change.

    A node of your own micrograd-style class is drawn with its own numbers, from `.data`, `.grad`,
    `._prev`, `._op` and `.label`, and the first that is wrong is marked.
    """
    if not 1 <= max_nodes <= MOST_NODES:
        raise ValueError(f"max_nodes goes from 1 to {MOST_NODES}. To see a part, use focus=.")
    require_depth(depth)
    format = NumberFormat(digits, blanks)
    options = Options(direction, legend, forward_only, steady)
    if not isinstance(loss, Node) and is_their_node(loss):
        refuse_options(
            seed=seed,
            focus=focus,
            forward_from=forward_from,
            blanks=blanks or None,
            depth=depth,
            names=names,
        )
        return draw_their_graph(loss, digits, options)
    if forward_from is not None and forward_only:
        raise ValueError(
            "forward_only=True shows the values alone, and forward_from= shows their tangents too. "
            "Give one of the two."
        )
    record = sweep(cast(Node, loss), seed, focus, forward_from, names)
    view = GraphView if forward_from is None else TangentView
    levels = list(foldings(record, grouped(record, calls)))
    chosen = choose(levels, max_nodes, depth)
    groups = dict.fromkeys(p for each in levels for p in each.parts if isinstance(p, Group))
    keys = {group: f"g{i}" for i, group in enumerate(groups)}

    def drawn(folding: Folding, most_numbers: int = LARGEST_ARRAY) -> Scene:
        return options.apply(view(folding, format, keys, most_numbers).scene)

    def other_depths() -> dict[int, Scene]:
        if chosen.middle or not chosen.fits(_MOST_NODES_TO_OPEN):
            return {}
        others = [each for each in levels if each is not chosen and each.fits(_MOST_NODES_TO_OPEN)]
        return {each.depth: drawn(each) for each in others}

    shown = drawn(chosen)
    if not (in_full or blanks or len(chosen.parts) > _MOST_CARDS_ON_A_SLIDE or is_legible(shown)):
        briefer = (drawn(chosen, size - 1) for size in _sizes_written_out(chosen))
        shown = next(filter(is_legible, briefer), shown)
    shown.other_depths = other_depths
    return Picture(shown)


def _sizes_written_out(folding: Folding) -> list[int]:
    """The sizes of the arrays whose numbers may stand on a card, the largest first."""
    nodes = [part for part in folding.parts if isinstance(part, Node)]
    arrays = [np.asarray(folding.trace.value(node)) for node in nodes]
    arrays += [np.asarray(x) for node in nodes if node.op for x in node.seen]
    return sorted({x.size for x in arrays if x.size > 1 and is_small(x)}, reverse=True)
