"""The picture of a backward pass, op by op: a card for each node, an arrow for each delta."""

import functools
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from autograd.graph import Node
from autograd.inspection.arithmetic import LARGEST_ARRAY, Number
from autograd.inspection.names import is_named
from autograd.inspection.notation import BLANK, fill
from autograd.inspection.trace import Step, totals
from autograd.inspection.windowed import Windowed
from autograd.inspection.working import NumberFormat, Working
from autograd.marking.guesses import guesses
from autograd.show import scene
from autograd.show.folding import MOST_NODES, Folding
from autograd.show.graph_cards import GraphCards, name, title, wrapped
from autograd.show.groups import Group, Part, is_closed, nodes_of
from autograd.show.paths import sum_over_paths
from autograd.show.scene import FAINT, INK, Arrow, Grid, Line, Scene, Span, line

_MOST_CARDS_WITH_ARRAYS = 120  # past it an array has only its shape and norm, to save time
_MOST_CARDS_WITH_GUESSES = 120  # past it they would double the time to save a page


class GraphView:
    """Makes the scene for one folding. `TangentView` overrides what is particular to deltas."""

    WORKING = Working
    SWEEP = "The backward pass"
    TO_SEE_A_PART = "focus=node shows the paths to one"

    def __init__(
        self, folding: Folding, format: NumberFormat, groups: Mapping[Group, str], most_numbers: int
    ) -> None:
        self.most_numbers = most_numbers
        self.folding, self.trace, self.part_of = folding, folding.trace, folding.part_of
        self.keys: dict[Part, str] = {
            node: f"n{i}" for i, node in enumerate(self.trace.nodes) if node in folding.parts
        }
        self.keys |= {p: groups.get(p, "fold") for p in folding.parts if isinstance(p, Group)}
        # The forward pass comes to a group with its first op.
        self.parts = sorted(folding.parts, key=_first_birth)
        self.bundles = self.in_order(self._bundles())
        nodes = [part for part in self.parts if isinstance(part, Node)]
        steps = [steps[0] for steps in self.bundles if self._shows_working(steps)]
        self.working = self.WORKING(self.trace, format, nodes, steps)
        for part in self.parts:
            if isinstance(part, Group) and part.window:
                self.working.numbers.state_window(part.window)
        self.outputs: dict[Part, dict[Node, None]] = defaultdict(dict)
        for node in [*(step.input for steps in self.bundles for step in steps), self.trace.root]:
            self.outputs[self.part_of[node]][node] = None
        for outputs in self.outputs.values():
            if len(outputs) == 1:
                self.working.numbers.state_fork(*outputs)

        whole = self.working.whole_formula() if len(nodes) == len(self.parts) else None
        heading = (whole or self.working.name(self.trace.root)).text
        self.scene = self.empty_scene(heading)
        computed = self._forward()
        cards = self._sweep()
        self._constants(cards)
        for part in self.parts:
            outputs_in_order = sorted(self.outputs[part], key=_first_birth)
            shows_sum = all(map(self.shows_sum, outputs_in_order))
            card = cards.card(
                self.keys[part], part, outputs_in_order, computed.get(part, 0), shows_sum
            )
            parent = folding.parts[part]
            card.opens, card.parent = folding.opens(part), groups[parent] if parent else None
            self.scene.cards.append(card)
        self.scene.still = len(self.scene.frames) - 1

    def empty_scene(self, formula: str) -> Scene:
        """The title, and what stands under it."""
        scene = Scene(f"Backward pass of {formula}", self.legend(), depth=self.folding.depth)
        if self.trace.focus is not None:
            scene.notes = [path.text for path in sum_over_paths(self.working)]
        return scene

    def _bundles(self) -> list[list[Step]]:
        """The steps of each arrow. Two out of one node get an arrow each, as in x·x."""
        between = defaultdict(list)
        for step in self.trace.steps:
            user, source = self.part_of[step.node], self.part_of[step.input]
            if user is not source:
                between[user, source].append(step)
        bundles = []
        for (user, _), steps in between.items():
            apart = isinstance(user, Node) and len(steps) == 2
            bundles += [[step] for step in steps] if apart else [steps]
        return bundles

    def in_order(self, bundles: list[list[Step]]) -> list[list[Step]]:
        """The arrows in the order of the sweep."""
        return sorted(bundles, key=lambda steps: steps[-1].number)

    def _shows_working(self, steps: list[Step]) -> bool:
        """A rule is written only where the node that it belongs to has a card."""
        return len(steps) == 1 and steps[0].node in self.folding.parts

    def how_to_read(self) -> list[str]:
        """The start of the legend."""
        return [
            f"each card: value, then δ = {self.working.meaning(fill('(card)')).text}"
            " · each arrow: δ from above × local derivative = δ passed on"
        ]

    def legend(self) -> list[str]:
        """The lines under the title."""
        working, folding, legend = self.working, self.folding, self.how_to_read()
        if not working.format.blanks:
            arrays = any(np.ndim(steps[0].passed) or len(steps) > 1 for steps in self.bundles)
            legend.append(
                "numbered in the order of the sweep · blue positive, orange negative"
                f"{', slate both' if arrays else ''} · width by size"
            )
        if self.most_numbers < LARGEST_ARRAY:
            legend[-1] += " · in_full=True writes the arrays out"
        if not folding.is_open:
            count = len(self.trace.nodes)
            hidden = sum(len(nodes_of(part)) for part in self.parts if is_closed(part))
            ways = [] if folding.middle else [f"depth={folding.depth + 1} opens a level"]
            if count <= MOST_NODES:
                ways.append(f"max_nodes={count} shows them all")
            ways.append(self.TO_SEE_A_PART)
            legend.append(f"{hidden:,} of {count:,} nodes are folded: {', '.join(ways)}")
        return legend

    def _forward(self) -> dict[Part, int]:
        """Add the frames of the forward pass, and return that in which each part gets its value."""
        self.scene.add_frame("The forward pass starts from the values that are given.")
        computed = {}
        for part in self.parts:
            if isinstance(part, Group):
                caption = (
                    f"Forward{' through' if is_closed(part) else ':'} {title(self.working, part)}"
                )
            elif part.op is not None:
                caption = f"Forward: {self.working.forward(part).text}"
            else:
                continue
            computed[part] = self.scene.add_frame(caption, self.keys[part])
        return computed

    def _sweep(self) -> GraphCards:
        start, working = self.trace.start, self.working
        seed = f"{self.trace.SYMBOL} = {working.numbers.grad(start).math.text}"
        started = self.scene.backward_from = self.scene.add_frame(
            f"{self.SWEEP} starts at {name(working, start)}, with {seed}.",
            self.keys[self.part_of[start]],
        )
        deltas = [self.carried(steps) for steps in self.bundles]
        scale = scene.largest(delta.value for delta in deltas)
        flowed: dict[Step, int] = {}
        for place, (steps, delta) in enumerate(zip(self.bundles, deltas, strict=True), 1):
            user, source = (self.keys[self.part_of[x]] for x in (steps[0].node, steps[0].input))
            arrow = Arrow(f"e{steps[0].number}", user, source, color=FAINT, width=1.5)
            receiver = self.keys[self.part_of[steps[0].receiver]]
            arrow.since = self.scene.add_frame(
                self._caption(place, steps, delta), receiver, arrow.key
            )
            flowed |= dict.fromkeys(steps, arrow.since)
            if not delta.blank:
                arrow.color = scene.sign_color(delta.value)
                arrow.width = scene.width(delta.value, scale)
            arrow.mark = chr(ord("①") + place - 1) if len(deltas) <= 10 else f"({place:,})"
            arrow.rows = self._arrow_rows(arrow, steps, delta, arrow.since)
            self.scene.arrows.append(arrow)
        self.finish(flowed)
        if len(self.parts) > _MOST_CARDS_WITH_ARRAYS:
            return GraphCards(working, flowed, started, most_numbers=0, heat_maps=False)
        return GraphCards(working, flowed, started, self.most_numbers, heat_maps=True)

    def finish(self, flowed: dict[Step, int]) -> None:
        """Once each arrow has its frame, add the questions that the player may ask."""
        # The page of an exercise must not hold its answers.
        if not self.working.format.blanks and len(self.parts) <= _MOST_CARDS_WITH_GUESSES:
            asked = {flowed[each[0]]: each[0] for each in self.bundles if self._shows_working(each)}
            self.scene.guesses = functools.partial(guesses, self.trace, asked)

    @np.errstate(all="ignore")
    def carried(self, steps: list[Step]) -> Number:
        """What an arrow carries. Deltas for different nodes cannot be added, and stand side by side."""
        numbers = self.working.numbers
        if len(steps) == 1:
            return numbers.passed(steps[0])
        if steps == self.trace.arrivals[steps[0].receiver]:
            return numbers.grad(steps[0].receiver)
        sums = totals(steps)
        if len(sums) == 1:
            return numbers.sheet.answer(*sums.values())
        return numbers.sheet.answer(np.concatenate([*map(np.ravel, sums.values())]))

    def _caption(self, place: int, steps: list[Step], delta: Number) -> str:
        working, last = self.working, steps[-1]
        sender, receiver = (name(working, self.part_of[x]) for x in (last.sender, last.receiver))
        rule, amount = "", self.amount(steps, delta)
        if self._shows_working(steps):
            amount = working.passing(last).text
            rule = f"{working.rule(last).text}, so " if last.op.elementwise else ""
        elif window_rule := self._rule_in_words(last):
            amount = f"{window_rule} ({amount})"
        text = f"Step {place:,}: {rule}{sender} passes {amount} to {receiver}."
        if not self.shows_sum(last.receiver):
            return text
        if not last.complete:
            goes_on = last.receiver.op and last.receiver is not self.trace.root
            why = f" It cannot pass its {self.trace.SYMBOL} on before that." if goes_on else ""
            return f"{text} {working.outcome(last).text}.{why}"
        fork = len(self.trace.arrivals[last.receiver]) > 1
        return f"{text} Now {working.outcome(last).text}." if fork else text

    def shows_sum(self, receiver: Node) -> bool:
        """Whether its card shows what has reached it so far."""
        return len(self.outputs[self.part_of[receiver]]) == 1

    def _rule_in_words(self, step: Step) -> str:
        user = self.part_of[step.node]
        if not (isinstance(user, Group) and user.window):
            return ""
        return BLANK.text if self.working.format.blanks else self.window_rule(user.window, step)

    def window_rule(self, window: Windowed, step: Step) -> str:
        """In words, what flows between a convolution or a pooling and one of its inputs."""
        return window.rule(step.input)

    def amount(self, steps: list[Step], delta: Number) -> str:
        """What an arrow says where it has no rule."""
        symbol = self.trace.SYMBOL
        is_single = delta.value.ndim == 0
        size = f"{symbol} {delta.math.text}" if is_single else f"‖{symbol}‖ {delta.norm.text}"
        return size if len(steps) == 1 else f"{len(steps):,} {self.trace.NOUN}, {size}"

    def _arrow_rows(
        self, arrow: Arrow, steps: list[Step], delta: Number, since: int
    ) -> list[Line | Grid]:
        step, working, mark = steps[0], self.working, arrow.mark
        if rule := self._rule_in_words(step):
            return wrapped(f"{mark} {rule}", since=since)
        if not self._shows_working(steps):
            amount = Span(self.amount(steps, delta), arrow.color, True)
            return [line(Span(f"{mark} ", FAINT), amount, since=since)]
        color = FAINT if step.op.elementwise else INK
        rows = wrapped(f"{mark} {working.rule(step).text}", color, since=since)
        if product := working.numbers.products.get(step):
            passed = Span(delta.math.text, arrow.color, True)
            rows.append(line(f"{product.left.text} {product.sign} ", passed, since=since))
        elif step.op.elementwise:
            rows += wrapped(working.product(step).text, since=since)
        return rows

    def shows_every_input(self) -> bool:
        """An exercise also needs the values that a focus leaves out."""
        return self.working.format.blanks

    def _constants(self, cards: GraphCards) -> None:
        """The inputs that no delta flows into."""
        keys: dict[int, str] = {}
        for node in self.parts:
            if not isinstance(node, Node) or node is self.trace.focus:
                continue
            for position, x in enumerate(node.inputs[:4]):
                tracked = isinstance(x, Node) and x.requires_grad
                needed = tracked and self.shows_every_input() and x not in self.part_of
                if not is_named(x) or (tracked and not needed):
                    continue
                if id(x) not in keys:
                    keys[id(x)] = f"c{len(keys)}"
                    self.scene.cards.append(cards.constant(keys[id(x)], node, position))
                key = self.keys[node]
                self.scene.arrows.append(Arrow(f"{key}i{position}", key, keys[id(x)]))


def _first_birth(part: Part) -> int:
    return part.birth if isinstance(part, Node) else _first_birth(part.parts[0])
