"""The picture of a graph that a learner's own class has built, with their numbers on the cards."""

import math
from collections.abc import Sequence

from autograd import ops
from autograd.checking.engines.expression import Step
from autograd.checking.engines.judging import Judgement, Verdict
from autograd.inspection import notation
from autograd.inspection.arithmetic import MOST_DIGITS, Equation, Number, Sheet
from autograd.inspection.notation import ATOM, NEGATION, PRODUCT, SUM, Math
from autograd.show import scene
from autograd.show.arrays import number_rows
from autograd.show.folding import MOST_NODES
from autograd.show.graph_cards import wrapped
from autograd.show.options import Options
from autograd.show.picture import Picture
from autograd.show.scene import BROKEN, FAINT, Arrow, Card, Grid, Line, Scene, Span, line

_MOST_NAMED = 4


def draw_their_graph(root: object, digits: int, options: Options) -> Picture:
    """Their numbers are only read. Their class is run on nodes of our own, to settle doubts."""
    judgement = Judgement(root, MOST_NODES)
    backward = judgement.after_backward and not options.forward_only
    view = _EngineView(judgement, Sheet(digits), backward)
    # The view has left out the backward pass by itself, and kept its notes.
    return Picture(Options(options.direction, options.legend).apply(view.scene))


def refuse_options(**options: object) -> None:
    """Those that need a backward pass of our own."""
    for name, given in options.items():
        if given is not None:
            raise ValueError(
                f"{name}= is for chalkgrad's own Values and Tensors. For a node of your own class, "
                "draw takes digits=, direction=, legend= and forward_only=."
            )


class _EngineView:
    def __init__(self, judgement: Judgement, sheet: Sheet, backward: bool) -> None:
        self.judgement, self.nodes, self.sheet = judgement, judgement.nodes, sheet
        self.backward, self.verdict = backward, judgement.verdict
        if self.verdict and self.verdict.attribute == "grad" and not backward:
            self.verdict = None
        self.names = [notation.name(node.name) for node in self.nodes]
        self.values = [sheet.number(node.value) for node in self.nodes]
        self.grads = [sheet.number(node.grad or 0.0) for node in self.nodes]
        self.expected = self._expected(self.verdict) if self.verdict else []
        self.products = self._products() if backward else {}
        self.sums = self._sums()
        self._state_values()

        heading = "Backward" if backward else "Forward"
        title = f"{heading} pass of {self.names[-1].text}, by your {judgement.engine.name}"
        self.scene = Scene(title, self._legend(), notes=self._notes(), forward_only=not backward)
        self.scene.add_frame("The forward pass starts from the values that are given.")
        self.scene.cards = [self._card(place) for place in range(len(self.nodes))]
        self.scene.arrows = [
            Arrow(f"e{user}-{i}", f"n{user}", f"n{source}", color=FAINT, width=1.2, since=0)
            for user in range(len(self.nodes))
            for i, source in enumerate(self._inputs(user))
        ]
        if backward:
            self._backward()
        self.scene.still = len(self.scene.frames) - 1

    # The numbers. All their sums are stated before any is printed, so that each holds as printed.

    def _expected(self, verdict: Verdict) -> list[Number]:
        """With digits enough to differ from the learner's number."""
        found = (self.values if verdict.attribute == "data" else self.grads)[verdict.node]
        expected = [self.sheet.number(x) for x in verdict.expected]
        while found.digits < MOST_DIGITS and any(x.rounded() == found.rounded() for x in expected):
            for number in (found, *expected):
                number.digits += 1
        return expected

    def _step(self, place: int) -> Step | None:
        """A node's meaning, if it has just one."""
        steps = self.judgement.meanings[place]
        return steps[0] if len(steps) == 1 else None

    def _inputs(self, place: int) -> Sequence[int]:
        step = self._step(place)
        return step.inputs if step else self.nodes[place].inputs

    def _is_marked(self, place: int, attribute: str) -> bool:
        return self.verdict is not None and self.verdict[:2] == (place, attribute)

    def _products(self) -> dict[tuple[int, int], Equation]:
        """δ × local derivative, for each input of each node whose own δ is right."""
        products = {}
        for user, delta in self.judgement.right_grads.items():
            ways = self.judgement.slopes(user)
            if len(ways) == 1:
                above = self.grads[user] if self.nodes[user].grad else self.sheet.number(delta)
                for i, (_, slope) in enumerate(ways[0]):
                    if not math.isnan(slope):
                        products[user, i] = self.sheet.product([above, slope], delta * slope)
        return products

    def _sums(self) -> dict[int, Equation]:
        """What the deltas add up to, at each fork that was checked."""
        sums = {}
        for place in range(len(self.nodes)):
            edges = self._edges_into(place)
            if len(edges) < 2 or not all(edge in self.products for edge in edges):
                continue
            terms = [self.products[edge].result for edge in edges]
            if self._is_marked(place, "grad"):
                sums[place] = self.sheet.total(terms, self.expected[0])
            elif place in self.judgement.right_grads and self.nodes[place].grad:
                sums[place] = self.sheet.total(terms, self.grads[place])
        return sums

    def _state_values(self) -> None:
        for place in range(len(self.nodes)):
            if step := self._step(place):
                result = self.expected[0] if self._is_marked(place, "data") else self.values[place]
                self.sheet.equation(
                    "", step.operands(self.values), step.operation.op.kernel, result
                )

    # The cards, the arrows and the frames.

    def _card(self, place: int) -> Card:
        node, key, since = self.nodes[place], f"n{place}", 0
        if node.inputs:
            caption = (
                f"Forward: {self._definition(place)}, and yours is {self.values[place].math.text}."
            )
            if self._is_marked(place, "data"):
                caption = self._sentence()
            since = self.scene.add_frame(caption, key)
        rows = wrapped(self._definition(place), bold=True) + number_rows(self.values[place], since)
        fill = scene.WHITE if node.inputs else scene.LEAF
        if place == len(self.nodes) - 1:
            fill = scene.LOSS
        card = Card(key, rows, fill, name=self.names[place].within(SUM).text)
        if self._is_marked(place, "data"):
            self._mark(card, since)
        elif place in self.judgement.unchecked_values:
            card.rows.append(line(Span("value not checked", FAINT), since=since))
        return card

    def _definition(self, place: int) -> str:
        node, name = self.nodes[place], self.names[place]
        if not node.inputs:
            return notation.shortened(node.name)
        if step := self._step(place):
            return f"{name.text} = {_formula(step, self.names)}"
        inputs = [self.names[i].text for i in node.inputs]
        return f"{name.text} = ‘{notation.shortened(node.op or '?')}’ of {_listed(inputs)}"

    def _mark(self, card: Card, since: int) -> None:
        card.rows.append(line(Span(self._correction(), BROKEN, True), since=since))
        card.fill, card.border, card.since = scene.tint(BROKEN, 0.1), BROKEN, since

    def _backward(self) -> None:
        """A frame for each node, in which its deltas arrive and its grad shows."""
        scale = scene.largest(each.result.value for each in self.products.values())
        arrows = {arrow.key: arrow for arrow in self.scene.arrows}
        self.scene.backward_from = len(self.scene.frames)
        for place in reversed(range(len(self.nodes))):
            card, edges = self.scene.cards[place], self._edges_into(place)
            keys = [f"e{user}-{i}" for user, i in edges]
            since = self.scene.add_frame(self._caption(place), card.key, *keys)
            for key, edge in zip(keys, edges, strict=True):
                arrows[key].since = since
                if product := self.products.get(edge):
                    _carry(arrows[key], product, scale, since)
            card.rows += self._grad_rows(place, since)
            if self._is_marked(place, "grad"):
                self._mark(card, since)
            if total := self.sums.get(place):
                card.rows += wrapped(f"{total.sign} {total.left.text}", FAINT, since=since)

    def _edges_into(self, place: int) -> list[tuple[int, int]]:
        """Each as the user, and the position among its inputs."""
        users = reversed(self.judgement.users[place])
        return [(user, i) for user in users for i, x in enumerate(self._inputs(user)) if x == place]

    def _grad_rows(self, place: int, since: int) -> list[Line | Grid]:
        if self.nodes[place].grad is None:
            return [line(Span("no grad", FAINT), since=since)]
        if self._is_dropped(place):
            return [line(Span("δ not kept", FAINT), since=since)]
        if place in self.judgement.right_grads or self._is_marked(place, "grad"):
            return number_rows(self.grads[place], since, symbol="δ")
        return [line(Span(f"δ {self.grads[place].math.text} ?", FAINT), since=since)]

    def _is_dropped(self, place: int) -> bool:
        return bool(self.judgement.right_grads.get(place)) and not self.nodes[place].grad

    # The words.

    def _caption(self, place: int) -> str:
        name = self.names[place].within(ATOM).text
        if self._is_marked(place, "grad"):
            return self._sentence()
        if self.nodes[place].grad is None or self._is_dropped(place):
            return f"Your class has kept no grad for {name}."
        outcome = "is right" if place in self.judgement.right_grads else "was not checked"
        return f"Backward: your {name}.grad is {self.grads[place].math.text}, which {outcome}."

    def _correction(self) -> str:
        certain = self.verdict is not None and self.verdict.is_certain
        numbers = _listed([each.math.text for each in self.expected], "or")
        return f"should be {numbers}" if certain else f"this graph gives {numbers}"

    def _sentence(self) -> str:
        if self.verdict is None:
            return "Each number that could be checked is right."
        place, attribute, _, certain = self.verdict
        found = (self.values if attribute == "data" else self.grads)[place].math.text
        said = f"{self.names[place].within(ATOM).text}.{attribute} is {found}"
        if certain:
            return f"The first wrong number: {said}, and {self._correction()}."
        if attribute == "data":
            why = "Has a .data changed since, or is the op not what _op says?"
        else:
            why = (
                "Your class gets it right on a fresh copy. Was it set by hand, by an earlier "
                "backward(), or by that of a later node?"
            )
        return f"{said}, but {self._correction()}. {why}"

    def _notes(self) -> list[str]:
        judgement = self.judgement
        unknown = [self.names[i].text for i in sorted(judgement.unchecked_values)]
        unchecked = self.backward and len(judgement.right_grads) < len(self.nodes)
        notes = [self._sentence()]
        if self.verdict:
            notes.append("What follows it was not checked.")
        elif unknown:
            behind = " The grads behind that are unchecked too." if self.backward else ""
            notes.append(f"_op and _prev do not say enough to check {_listed(unknown)}.{behind}")
        elif unchecked:
            notes.append("The grads with a ? could not be checked.")
        else:
            notes = [
                "Every value and every grad is right." if self.backward else "Every value is right."
            ]
        if judgement.has_old_grads:
            notes.append(
                "Only leaves have grads. They are taken for those of an earlier backward()."
            )
        elif not judgement.after_backward:
            notes.append("No node has a grad yet. If backward() has run, look at its seed.")
        return notes

    def _legend(self) -> list[str]:
        if not self.backward:
            return ["each card: your .data"]
        return [
            "each card: your .data, then δ = your .grad, with a ? if it was not checked",
            "each arrow: δ from above × local derivative = δ that should be passed on",
        ]


def _carry(arrow: Arrow, product: Equation, scale: float, since: int) -> None:
    delta = product.result
    arrow.color, arrow.width = scene.sign_color(delta.value), scene.width(delta.value, scale)
    passed = Span(delta.math.text, arrow.color, True)
    arrow.rows = [line(f"{product.left.text} {product.sign} ", passed, since=since)]


def _formula(step: Step, names: Sequence[Math]) -> str:
    op = step.operation.op
    xs = [x if isinstance(x, Math) else notation.number(x, 6) for x in step.operands(names)]
    if op is ops.negative:
        return f"−{xs[0].within(NEGATION).text}"
    if len(xs) == 1:
        return f"{op.symbol}({xs[0].text})"
    if op is ops.power and step.constant == 2:
        return f"{xs[0].within(ATOM).text}²"
    symbol = f" {op.symbol} " if op in (ops.add, ops.subtract) else op.symbol
    return symbol.join(x.within(ATOM if op is ops.power else PRODUCT).text for x in xs)


def _listed(items: list[str], word: str = "and") -> str:
    if len(items) > _MOST_NAMED:
        items = [*items[: _MOST_NAMED - 1], f"{len(items) - _MOST_NAMED + 1} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]
