"""The picture of a backward pass, op by op: a card for each node, an arrow for each delta."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from autograd.graph import Node
from autograd.inspection import notation
from autograd.inspection.names import is_named
from autograd.inspection.trace import Step, trace
from autograd.inspection.working import NumberFormat, Working
from autograd.ops import Numbers
from autograd.show import folding, scene
from autograd.show.arrays import number_rows
from autograd.show.paths import sum_over_paths
from autograd.show.picture import Picture
from autograd.show.scene import FAINT, INK, Arrow, Card, Grid, Line, Scene, Span, line

MOST_NODES = 500
_FOLD = "fold"


def draw(
    loss: Node,
    seed: ArrayLike | None = None,
    *,
    focus: Node | None = None,
    blanks: bool = False,
    digits: int = 3,
    max_nodes: int = 48,
    names: Mapping[Node, str] | None = None,
) -> Picture:
    """Draw the backward pass of `loss`, before or after `backward()`. No `.grad` changes.

    `focus` keeps only the paths to one node. `blanks` makes an exercise of it. A graph of more
    than `max_nodes` nodes is folded.
    """
    if not 1 <= max_nodes <= MOST_NODES:
        raise ValueError(f"max_nodes goes from 1 to {MOST_NODES}. To see a part, use focus=.")
    working = Working(trace(loss, seed, focus=focus, names=names), NumberFormat(digits, blanks))
    return Picture(_GraphView(working, max_nodes).scene)


class _GraphView:
    def __init__(self, working: Working, max_nodes: int) -> None:
        self.working, self.trace, self.format = working, working.trace, working.format
        shown = folding.unfolded(self.trace, max_nodes)
        self.nodes = [node for node in self.trace.nodes if node in shown]
        self.folded = [node for node in self.trace.nodes if node not in shown]
        self.keys = {node: f"n{i}" for i, node in enumerate(self.nodes)}
        self.scene = Scene(f"Backward pass of {working.whole_formula().text}", self._legend())
        self.computed: dict[Node, int] = {}  # the frame in which each node gets its value
        self.flowed: dict[Step, int] = {}  # the frame in which each step is taken
        self._forward()
        self._backward()
        self.scene.cards += map(self._card, self.nodes)
        if self.folded:
            rows = [line(Span(f"{len(self.folded):,} nodes, folded", bold=True))]
            rows += [line(Span(text, FAINT), size=11) for text in folding.contents(self.folded)]
            self.scene.cards.append(Card(_FOLD, [*rows], scene.CONSTANT, FAINT, dashed=True))
        if self.trace.focus is None:
            self._constants()
        self.scene.still = len(self.scene.frames) - 1
        # Across, a deep graph is a thin strip, and so is a folded one with its long names.
        self.scene.downward = self._depth() > (4 if self.folded else 7)

    def _legend(self) -> list[str]:
        loss = self.working.name(self.trace.root).text
        legend = [
            f"each card: value, then δ = ∂{loss}/∂(card) · "
            "each arrow: δ from above × local derivative = δ passed on"
        ]
        if not self.format.blanks:
            mixed = ", slate both" if any(np.ndim(self.trace.grads[n]) for n in self.nodes) else ""
            legend.append(
                f"numbered in the order of the sweep · blue positive, orange negative{mixed} · width by size"
            )
        if self.folded:
            count = len(self.trace.nodes)
            unfold = f"max_nodes={count} shows them all, and " if count <= MOST_NODES else ""
            legend.append(
                f"{len(self.folded):,} of {count:,} nodes are folded: {unfold}focus=node shows the "
                "paths to one node. nn.draw shows a network by neurons or layers."
            )
        if self.trace.focus is not None:
            legend += [path.text for path in sum_over_paths(self.working)]
        return legend

    def _forward(self) -> None:
        self.scene.add_frame("The forward pass starts from the values that are given.")
        if self.folded:
            self.scene.add_frame(f"Forward through the {len(self.folded):,} folded nodes.", _FOLD)
        for node in self.nodes:
            if node.op is not None:
                caption = f"Forward: {self.working.forward(node).text}"
                self.computed[node] = self.scene.add_frame(caption, self.keys[node])

    def _backward(self) -> None:
        root, working = self.trace.root, self.working
        seed = self.format.given(self.trace.grads[root]).text
        start = f"The backward pass starts at {working.name(root).text}, with δ = {seed}."
        self.started = self.scene.add_frame(start, self.keys[root])
        between: dict[tuple[str, str], list[Step]] = defaultdict(list)
        for step in self.trace.steps:
            ends = self.keys.get(step.node, _FOLD), self.keys.get(step.input, _FOLD)
            if ends != (_FOLD, _FOLD):
                between[ends].append(step)
        # Two steps between the same cards get an arrow each, as in x·x. More are bundled.
        arrows = [
            (ends, bundle)
            for ends, steps in between.items()
            for bundle in ([steps] if len(steps) > 2 else [[step] for step in steps])
        ]
        arrows.sort(key=lambda arrow: arrow[1][-1].number)
        deltas = [_total(steps) for _, steps in arrows]
        scale = scene.largest(deltas)
        for ((user, source), steps), delta in zip(arrows, deltas, strict=True):
            key = f"e{steps[0].number}"
            since = self.scene.add_frame(self._caption(steps), source, key)
            self.flowed |= dict.fromkeys(steps, since)
            color, width = (
                (FAINT, 1.5)
                if self.format.blanks
                else (scene.sign_color(delta), scene.width(delta, scale))
            )
            rows = self._arrow_rows(steps, Span(self.format.answer(delta).text, color, True), since)
            self.scene.arrows.append(Arrow(key, user, source, rows, color, width, since))

    def _caption(self, steps: list[Step]) -> str:
        working, last = self.working, steps[-1]
        if len(steps) > 1:
            return f"Steps {steps[0].number:,} to {last.number:,}: {len(steps):,} deltas flow here."
        rule = f"{working.rule(last).text}, so " if last.op.elementwise else ""
        user, source = working.name(last.node).text, working.name(last.input).text
        text = (
            f"Step {last.number:,}: {rule}{user} passes {working.passing(last).text} to {source}."
        )
        if not last.complete:
            why = " It cannot pass its δ on before that." if last.input.op else ""
            return f"{text} {working.outcome(last).text}.{why}"
        return (
            f"{text} Now {working.outcome(last).text}."
            if len(self.trace.arrivals[last.input]) > 1
            else text
        )

    def _arrow_rows(self, steps: list[Step], passed: Span, since: int) -> list[Line | Grid]:
        step, working = steps[0], self.working
        if len(steps) > 1:
            rows = [line(Span(f"{len(steps):,} deltas", FAINT), size=11, since=since)]
            one_number = np.ndim(step.passed) == 0 and len({each.input for each in steps}) == 1
            return [*rows, line("sum ", passed, size=11, since=since)] if one_number else [*rows]
        mark = (
            chr(ord("①") + step.number - 1) if len(self.trace.steps) <= 10 else f"({step.number:,})"
        )
        rule = Span(working.rule(step).text, FAINT if step.op.elementwise else INK)
        rows = [line(Span(f"{mark} ", FAINT), rule, size=11, since=since)]
        if working.is_product(step):
            rows.append(line(f"{working.product(step).text} = ", passed, size=11, since=since))
        elif step.op.elementwise:
            rows += [
                line(part, size=11, since=since)
                for part in working.product(step).text.replace(", summed", "\nsummed").splitlines()
            ]
        return [*rows]

    def _card(self, node: Node) -> Card:
        value, grad = self.trace.value(node), self.trace.grads[node]
        arrivals = self.trace.arrivals.get(node, [])
        done = max((self.flowed[step] for step in arrivals), default=self.started)
        rows: list[Line | Grid] = [line(Span(self.working.definition(node).text, bold=True))]
        rows += number_rows(value, self.format, self.computed.get(node, 0))
        seed = node is self.trace.root and np.ndim(grad) == 0  # an exercise gives that away
        delta = number_rows(
            grad, NumberFormat(self.format.digits) if seed else self.format, done, delta=True
        )
        rows += delta
        if len(arrivals) > 1 and isinstance(delta[0], Line):
            rows.append(self._running_sum(arrivals, delta[0], done))
        fill = scene.LOSS if node is self.trace.root else scene.WHITE if node.op else scene.LEAF
        return Card(self.keys[node], rows, fill)

    def _running_sum(self, arrivals: list[Step], delta: Line, done: int) -> Line:
        """The line under δ. Until all the deltas are in, the two say that the node is waiting."""
        single = np.ndim(arrivals[0].passed) == 0
        terms = (
            self.format.sum([step.passed for step in arrivals]).text
            if single
            else f"sum of {len(arrivals):,} deltas"
        )
        total = Line({done: [Span(f"= {terms}", FAINT)]}, 10)
        latest = {self.flowed[step]: step for step in arrivals if self.flowed[step] < done}
        for frame, step in latest.items():
            so_far = self.format.answer(step.total if single else notation.size_of(step.total)).text
            delta.versions[frame] = [Span("waiting", FAINT, True)]
            total.versions[frame] = [Span(f"{so_far} so far", FAINT)]
        return total

    def _constants(self) -> None:
        """The inputs that no delta flows into."""
        keys: dict[int, str] = {}
        for node in self.nodes:
            inputs = list(zip(node.inputs, node.seen, strict=True))[:4] if node.op else []
            for position, (x, seen) in enumerate(inputs):
                if not is_named(x) or (isinstance(x, Node) and x in self.trace.grads):
                    continue
                if id(x) not in keys:
                    keys[id(x)] = f"c{len(keys)}"
                    name, note = (
                        Span(self.working.name(x).text, bold=True),
                        Span("no gradient", FAINT),
                    )
                    rows = [line(name), *number_rows(seen, self.format, 0), line(note, size=11)]
                    self.scene.cards.append(Card(keys[id(x)], rows, scene.CONSTANT))
                key = self.keys[node]
                self.scene.arrows.append(Arrow(f"{key}i{position}", key, keys[id(x)]))

    def _depth(self) -> int:
        depth: dict[str, int] = defaultdict(int)
        for arrow in self.scene.arrows:
            depth[arrow.source] = max(depth[arrow.source], depth[arrow.user] + 1)
        return max(depth.values(), default=0) + 1


@np.errstate(all="ignore")
def _total(steps: list[Step]) -> Numbers:
    """What an arrow carries. Deltas for different nodes cannot be added, and stand side by side."""
    if len({step.input for step in steps}) == 1:
        return sum(step.passed for step in steps)
    return np.concatenate([np.ravel(step.passed) for step in steps])
