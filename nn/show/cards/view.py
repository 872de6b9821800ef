"""Put the cards and wires of a network together into a scene."""

import functools
import itertools
from dataclasses import replace

from autograd.inspection.layers import DenseLayer
from autograd.show import NumberFormat, Options, scene
from autograd.show.layout import heading_size
from autograd.show.scene import FAINT, RULE, Arrow, Card, Frame, Line
from nn.inspection import Pass
from nn.show.cards import wires
from nn.show.cards.batch import Batch
from nn.show.cards.heading import headed_scene
from nn.show.cards.layout import BORDER, ENOUGH, LANE, Block, best_plan
from nn.show.cards.neuron import Neuron
from nn.show.cards.questions import guesses
from nn.show.cards.rows import ROW, Rows, color_of, width_of
from nn.show.cards.sample import SamplePass
from nn.show.cards.story import LOSS, Story, card_key, wire_key
from nn.show.cards.working import NetworkWorking

_SIDES = 18  # what a card is wider than its rows
_LANE_MARGIN = 10
_BUNDLE = 7  # the width of an arrow that stands for many

_FEW_ARRIVALS = 100  # with more deltas passed back, guesses and a second plan take seconds


class NeuronView:
    """The `scene` of one sample's pass through a stack of dense layers."""

    def __init__(
        self,
        run: Pass,
        layers: list[DenseLayer],
        sample: int,
        format: NumberFormat,
        lr: float,
        options: Options,
    ) -> None:
        self.working = NetworkWorking(SamplePass(run, layers, sample), format)
        batch, self.options = Batch(self.working, layers), options
        self.scene = headed_scene(self.working, batch)
        self.story = Story(self.working, batch, self.scene)
        if not options.forward_only:
            self.story.go_back(lr)
        arrivals = [fact for each in self.working.neurons() for fact in each.arrivals.values()]
        self._scale = scene.largest(fact.result.value for fact in arrivals)
        is_large = len(arrivals) > _FEW_ARRIVALS
        if not (options.forward_only or format.blanks or is_large):
            self.scene.guesses = functools.partial(guesses, self.story)
        if not self.story.batched:
            self._choose_plan(lr, narrow=False)
        elif is_large or self._choose_plan(lr, narrow=False) < ENOUGH:
            self._choose_plan(lr, narrow=True)
            self.scene.still = self.story.batched - 1
        self._lay_out()
        self.scene = options.apply(self.scene)

    def _choose_plan(self, lr: float, narrow: bool) -> float:
        """Write the cards, and find their places. Returns the height of their text on a slide."""
        self.rows = Rows(self.story, lr, narrow)
        plain, laned = self._cards(with_arrivals=True), self._cards(with_arrivals=False)
        legend = self.scene.legend if self.options.legend else []
        heading = heading_size(replace(self.scene, legend=legend, cards=plain[0]))
        self.plan = best_plan(
            [*map(_block, plain)], self._with_lanes(laned), heading, self.options.direction
        )
        self.cards = [laned[b] if x.lane else plain[b] for b, x in enumerate(self.plan.blocks)]
        return self.plan.text_height(heading)

    def _lay_out(self) -> None:
        for block, cards in zip(self.plan.blocks, self.cards, strict=True):
            for index, card in enumerate(cards):
                box, card.width = block.card(index), block.card_width
                card.at = wires.on_the_page((box.x, box.top + _height(card) / 2))
                for row in _lines(card):
                    row.width = 0 if block is self.plan.blocks[0] else block.card_width - _SIDES
                self.scene.cards.append(card)
        for b in range(len(self.cards) - 1):
            if self.plan.has_wires(b):
                self.scene.arrows += self._wires(b)
            else:
                self._bundle(b)

    def _cards(self, with_arrivals: bool) -> list[list[Card]]:
        """The inputs, each layer, and the loss."""
        inputs = [
            Card(card_key(-1, i), [*self.rows.input(i)], scene.CONSTANT)
            for i in self.working.inputs
        ]
        layers = [
            [self._neuron(neuron, with_arrivals) for neuron in layer.values()]
            for layer in self.working.layers
        ]
        return [inputs, *layers, [Card(LOSS, [*self.rows.loss()], scene.LOSS)]]

    def _neuron(self, neuron: Neuron, with_arrivals: bool) -> Card:
        card = Card(card_key(neuron.k, neuron.j), [*self.rows.neuron(neuron, with_arrivals)])
        if neuron.delta and neuron.name in self.story.summed:
            card.border, card.since = color_of(neuron.delta.result), self.story.summed[neuron.name]
        if not any(weight.grad for weight in neuron.weights.values()):
            card.fill, card.dashed = scene.CONSTANT, True
        return card

    def _labels(self, k: int) -> list[Line]:
        """The working of each delta that comes back to layer k."""
        return [
            self.rows.arrival(neuron, user)
            for neuron in self.working.layers[k].values()
            for user in neuron.arrivals
            if (neuron.name, user) in self.story.arrived
        ]

    def _with_lanes(self, cards: list[list[Card]]) -> dict[int, Block]:
        """The blocks whose cards are high enough to have that working beside them."""
        laned = {}
        for k, (block, users) in enumerate(itertools.pairwise(map(_block, cards[1:-1]))):
            if (labels := self._labels(k)) and users.count * LANE <= block.card_height:
                laned[k + 1] = replace(block, lane=width_of(labels) + _LANE_MARGIN)
        return laned

    def _wires(self, b: int) -> list[Arrow]:
        """Between block b, which holds layer b − 1, and the next."""
        layers, k, arrows = self.working.layers, b - 1, []
        sources = list(layers[k] if b else self.working.inputs)
        users = list(layers[b]) if b < len(layers) else [0]
        for (s, j), (u, user) in itertools.product(enumerate(sources), enumerate(users)):
            curve, label = wires.wire(self.plan, b, s, u, self.options.forward_only)
            ends = self.cards[b + 1][u].key, self.cards[b][s].key
            arrow, flows = Arrow(wire_key(k, j, user), *ends, since=0), False
            if b and (layers[k][j].name, user) in self.story.arrived:
                self._carry(arrow, layers[k][j], user, self.plan.blocks[b].lane)
                flows = True
            arrow.route = wires.route(curve, label if arrow.rows else None, self._head(flows))
            arrows.append(arrow)
        return arrows

    def _carry(self, arrow: Arrow, neuron: Neuron, user: int, lane: float) -> None:
        passed = neuron.arrivals[user].result
        arrow.since, arrow.color = self.story.arrived[neuron.name, user], color_of(passed)
        arrow.width = 1.5 if passed.sheet.blanks else scene.width(passed.value, self._scale)
        if lane:
            arrow.rows = [replace(self.rows.arrival(neuron, user), width=lane - _LANE_MARGIN)]

    def _head(self, flows: bool) -> str | None:
        if self.options.forward_only:
            return "user"
        return "source" if flows else None

    def _bundle(self, b: int) -> None:
        """One arrow in place of the wires of block b, in the picture and in each frame."""
        key, frames = f"e{b}", self.scene.frames
        used = []
        for i, (caption, active) in enumerate(frames):
            others = [each for each in active if not each.startswith(f"{key}x")]
            if len(others) < len(active):
                frames[i] = Frame(caption, (*others, key))
                used.append(i)
        ends = self.cards[b + 1][0].key, self.cards[b][-1].key
        arrow = Arrow(key, *ends, [], FAINT if used else RULE, _BUNDLE, min(used, default=0))
        arrow.route = wires.route(wires.bundle(self.plan, b), None, self._head(bool(used)))
        self.scene.arrows.append(arrow)


def _lines(card: Card) -> list[Line]:
    return [row for row in card.rows if isinstance(row, Line)]


def _height(card: Card) -> float:
    return ROW * len(card.rows) + 2 * BORDER


def _block(cards: list[Card]) -> Block:
    width = width_of(row for card in cards for row in _lines(card)) + _SIDES
    return Block(len(cards), width, max(map(_height, cards)))
