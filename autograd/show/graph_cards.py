"""The cards of the ops view: one for a node, for a closed group, or for a constant."""

import functools
import textwrap
from collections.abc import Mapping

import numpy as np

from autograd.graph import Node
from autograd.inspection import notation
from autograd.inspection.notation import SUM, size_of
from autograd.inspection.tangents import TangentTrace
from autograd.inspection.trace import Step
from autograd.inspection.windowed import Windowed
from autograd.inspection.working import Working
from autograd.show import scene
from autograd.show.arrays import number_rows
from autograd.show.folding import contents
from autograd.show.groups import Group, Part, is_closed, kind_of, nodes_of
from autograd.show.scene import FAINT, INK, Card, Grid, Line, Span, line

_SHORTEST_LINE, _LETTERS_TO_A_LINE = 10, 34


def wrapped(text: str, color: str = INK, bold: bool = False, since: int = 0) -> list[Line | Grid]:
    """A formula, on several lines if it is long. They get narrower until the last is no scrap."""
    for letters in range(_LETTERS_TO_A_LINE, 2 * _SHORTEST_LINE - 1, -1):
        parts = textwrap.wrap(text, letters, break_long_words=False, break_on_hyphens=False)
        if len(parts) < 2 or len(parts[-1]) > _SHORTEST_LINE:
            break
    return [line(Span(part, color, bold), since=since) for part in parts]


class GraphCards:
    """Makes the cards, once it is known in which frame each step is taken."""

    def __init__(
        self,
        working: Working,
        flowed: Mapping[Step, int],
        started: int,
        most_numbers: int,
        heat_maps: bool,
    ) -> None:
        self.working, self.trace, self.numbers = working, working.trace, working.numbers
        self.flowed, self.started = flowed, started
        self._number_rows = functools.partial(
            number_rows, most_numbers=most_numbers, heat_maps=heat_maps
        )

    def card(
        self, key: str, part: Part, outputs: list[Node], computed: int, shows_sum: bool
    ) -> Card:
        """A part's card. `outputs` are its nodes that deltas reach from outside."""
        rows = wrapped(title(self.working, part), bold=True)
        closed = part if is_closed(part) else None
        if closed:
            rows += self._about(closed, outputs)
        if len(outputs) == 1:
            rows += self._number_rows(self.numbers.value(outputs[0]), computed)
            rows += self._delta_rows(outputs[0], shows_sum)
        else:
            rows += self._output_rows(outputs, computed)
        fill = scene.LEAF if isinstance(part, Node) and part.op is None else scene.WHITE
        if closed:
            rows += self._weight_rows(closed, outputs)
            fill = scene.CONSTANT
        if any(node is self.trace.root for node in outputs):
            fill = scene.LOSS
        border = FAINT if closed else scene.RULE
        return Card(key, rows, fill, border, name=name(self.working, part))

    def constant(self, key: str, node: Node, position: int) -> Card:
        """The card of an input that no delta flows into."""
        called = notation.shortened(self.trace.names(node.inputs[position]))
        rows = [
            line(Span(called, bold=True)),
            *self._number_rows(self.numbers.input(node, position), 0),
        ]
        tracked = getattr(node.inputs[position], "requires_grad", False)
        remark = "off the paths" if tracked else "no gradient"
        if isinstance(self.trace, TangentTrace):
            remark = "τ 0"
        rows.append(line(Span(remark, FAINT), since=self.started))
        return Card(key, rows, scene.CONSTANT, name=called)

    def _about(self, group: Group, outputs: list[Node]) -> list[Line | Grid]:
        about = [] if group.kind in group.title else [notation.shortened(group.kind)]
        if group.calls > 1:
            about.append(f"{group.calls:,} calls")
        alike = len(set(map(kind_of, group.parts))) == 1 and len(group.parts) > 1
        if not group.kind or (group.module is not None and alike):
            about += contents(group)
        if len(outputs) == 1:
            about.append(f"gives {self.working.name(outputs[0]).within(SUM).text}")
        return wrapped(", ".join(text.replace(" ", "\N{NBSP}") for text in about), FAINT)

    def _done(self, nodes: list[Node]) -> int:
        """The frame by which these nodes have all their deltas."""
        steps = (step for node in nodes for step in self.trace.arrivals.get(node, ()))
        return max((self.flowed.get(step, self.started) for step in steps), default=self.started)

    def _delta_rows(self, node: Node, shows_sum: bool) -> list[Line | Grid]:
        """δ and, at a fork, its sum. Until all the deltas are in, they say that it is waiting."""
        arrivals, done = self.trace.arrivals.get(node, []), self._done([node])
        rows = self._number_rows(self.numbers.grad(node), done, symbol=self.trace.SYMBOL)
        if len(arrivals) < 2 or not shows_sum or not isinstance(delta := rows[0], Line):
            return rows
        single, fork = np.ndim(arrivals[0].passed) == 0, self.numbers.forks[node]
        frames = {self.flowed.get(step): step for step in arrivals}
        if single and len(frames) == len(arrivals):
            first, *rest = wrapped(f"{fork.sign} {fork.left.text}", FAINT, since=done)
        else:
            first, *rest = wrapped(
                f"= sum of {len(arrivals):,} {self.trace.NOUN}", FAINT, since=done
            )
        for frame, step in frames.items():
            if frame is not None and frame < done and isinstance(first, Line):
                so_far = self.numbers.so_far(step)
                amount = so_far.math.text if single else f"‖{self.trace.SYMBOL}‖ {so_far.norm.text}"
                delta.versions[frame] = [Span("waiting", FAINT, True)]
                first.versions[frame] = [Span(f"{amount} so far", FAINT)]
        return [*rows, first, *rest]

    def _output_rows(self, outputs: list[Node], computed: int) -> list[Line | Grid]:
        """Several outputs stand side by side, as one array."""
        sheet, done = self.numbers.sheet, self._done(outputs)
        values = [self.trace.value(x) for x in outputs]
        grads = [self.trace.grads[x] for x in outputs]
        count = line(Span(f"{len(outputs):,} outputs", FAINT), since=computed)
        if any(map(np.ndim, values)):
            norm = sheet.answer([size_of(grad) for grad in grads]).norm.text
            return [count, line(Span(f"‖{self.trace.SYMBOL}‖ {norm}", bold=True), since=done)]
        shown = self._number_rows(sheet.number(values), computed)[1:]
        deltas = self._number_rows(sheet.answer(np.array(grads)), done, symbol=self.trace.SYMBOL)
        return [count, *shown, *deltas]

    def _weight_rows(self, group: Group, outputs: list[Node]) -> list[Line | Grid]:
        grads = [self.trace.grads[node] for node in nodes_of(group) if node.op is None]
        if not grads or not group.kind:
            return []
        count = sum(map(np.size, grads))
        norm = self.numbers.sheet.answer([*map(size_of, grads)]).norm
        noun = "weight" if group.module or isinstance(group.parts[0], Group) else "input"
        text = f"{notation.counted(count, noun)}, ‖∇‖ {norm.text}"
        return [line(Span(text, FAINT), since=self._done(outputs))]


def name(working: Working, part: Part) -> str:
    """What a caption calls a part."""
    if isinstance(part, Node):
        return working.name(part).within(SUM).text
    return (
        name(working, part.window.nodes[-1]) if part.window else notation.shortened(part.title, 48)
    )


def title(working: Working, part: Part) -> str:
    """The first line of a part's card."""
    if isinstance(part, Node) and part.op is None:
        return notation.shortened(working.trace.names(part))
    if isinstance(part, Node):
        return working.definition(part).text
    return _formula(working, part.window) if part.window else name(working, part)


def _formula(working: Working, window: Windowed) -> str:
    def called(x: object) -> str:
        return working.name(x).within(SUM).text

    inputs = ["images" if window.images is None else called(window.images)]
    if window.weight is not None:
        inputs.append(called(window.weight))
    bias = "" if window.bias is None else f" + {called(window.bias)}"
    return f"{working.name(window.nodes[-1]).text} = {window.name}({', '.join(inputs)}){bias}"
