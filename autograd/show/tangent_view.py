"""The picture of a sweep of forward mode: the graph view, with a tangent on each arrow."""

import numpy as np

from autograd.graph import Node
from autograd.inspection.arithmetic import Number
from autograd.inspection.notation import fill
from autograd.inspection.tangent_working import TangentWorking
from autograd.inspection.trace import Step
from autograd.inspection.windowed import Windowed
from autograd.ops import Numbers
from autograd.show.graph_cards import name
from autograd.show.graph_view import GraphView
from autograd.show.groups import Group
from autograd.show.scene import Scene


class TangentView(GraphView):
    """Makes the scene for a folding of a `TangentTrace`."""

    WORKING = TangentWorking
    SWEEP = "Forward mode"
    TO_SEE_A_PART = "drawing an earlier node shows a part"

    def empty_scene(self, formula: str) -> Scene:
        title = f"Tangents from {name(self.working, self.trace.start)} to {formula}"
        return Scene(title, self.legend(), depth=self.folding.depth, forward_only=True)

    def how_to_read(self) -> list[str]:
        cards = (
            f"each card: value, then its tangent τ = {self.working.meaning(fill('(card)')).text}"
        )
        arrows = "each arrow: τ × local derivative = τ passed on"
        has_direction = np.ndim(self.trace.grads[self.trace.start]) > 0  # which takes more words
        return [cards, arrows] if has_direction else [f"{cards} · {arrows}"]

    def shows_every_input(self) -> bool:
        """Those that do not move have the tangent 0, and are in the local derivatives."""
        return True

    def in_order(self, bundles: list[list[Step]]) -> list[list[Step]]:
        """A card gets all its tangents before the next gets any."""
        places = {part: place for place, part in enumerate(self.parts)}
        return sorted(
            bundles, key=lambda steps: (places[self.part_of[steps[0].node]], steps[-1].number)
        )

    def carried(self, steps: list[Step]) -> Number:
        """Into a group, whose rules do not show, an arrow carries the tangents as they are."""
        if self.shows_sum(steps[0].node):
            return super().carried(steps)
        numbers, senders = self.working.numbers, dict.fromkeys(step.input for step in steps)
        if isinstance(group := self.part_of[steps[0].node], Group) and group.window:
            return numbers.sheet.answer(self._through(group.window, steps))
        if len(senders) == 1:
            return numbers.grad(*senders)
        return numbers.sheet.answer(
            np.concatenate([np.ravel(self.trace.grads[x]) for x in senders])
        )

    def _through(self, window: Windowed, entering: list[Step]) -> Numbers:
        """What these steps add to the tangent of a convolution or a pooling."""
        shares = {step.node: step.passed for step in entering}
        for node in window.nodes:
            for step in self.trace.arrivals.get(node, ()):
                if step.input in shares:
                    passed = step.pass_on(shares[step.input], node.result, *node.seen)
                    shares[node] = shares.get(node, 0.0) + passed
        return shares[window.nodes[-1]]

    def amount(self, steps: list[Step], delta: Number) -> str:
        if not self.shows_sum(steps[0].node):
            steps = list({step.input: step for step in steps}.values())
        return super().amount(steps, delta)

    def shows_sum(self, receiver: Node) -> bool:
        """A group adds up its tangents out of sight."""
        return receiver in self.folding.parts

    def finish(self, flowed: dict[Step, int]) -> None:
        """A group's own steps are taken once its last tangent is in."""
        last = {self.part_of[step.node]: frame for step, frame in flowed.items()}
        for step in self.trace.steps:
            if not self.shows_sum(step.node):
                flowed[step] = last[self.part_of[step.node]]

    def window_rule(self, window: Windowed, step: Step) -> str:
        tangent = self.working.delta(step.input).text
        if step.input is window.bias:
            return f"{tangent}, all over its map"
        if window.name == "max_pool2d":
            return f"{tangent} at the largest of each window"
        if window.name == "avg_pool2d":
            return f"the mean of {tangent} over each window"
        if step.input is window.weight:
            return f"Σ {tangent} × its window"
        return f"Σ filter × its window of {tangent}"
