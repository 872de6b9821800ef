"""The backward pass of any Module, one card for each layer, with its sizes on a log scale."""

from collections import Counter, defaultdict
from dataclasses import replace

from autograd import Node
from autograd.inspection import notation
from autograd.inspection.notation import shortened, size_of
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from autograd.ops import Numbers
from autograd.show import NumberFormat, Step, scene
from autograd.show.scene import FAINT, MIXED, Arrow, Card, Grid, Line, Scene, Span, line
from nn.inspection import Pass, flat
from nn.show.ending import add_loss, add_update
from nn.show.log_scale import LogScale
from nn.show.units import Unit, Units

MOST_LAYERS = 40
_FOLD, _PALE = "fold", "#9aa7bd"


class LayerView:
    """Builds the `scene` of a pass, with a card for each of its units."""

    def __init__(self, run: Pass, pen: NumberFormat, lr: float) -> None:
        self.run, self.pen, self.units = run, pen, Units(run)
        order, ends = self.units.order, MOST_LAYERS // 4
        self.folded = order[ends:-ends] if len(order) > MOST_LAYERS else []
        self.keys = {unit: f"u{i}" for i, unit in enumerate(order)}
        self.keys |= dict.fromkeys(self.folded, _FOLD) | {self.units.loss: "loss"}
        shown = [unit for unit in order[:-1] if self.keys[unit] != _FOLD]
        self.delta = {unit: self.units.gradient_size(unit.sums) for unit in shown}
        self.gradient = {unit: self.units.gradient_size(unit.parameters) for unit in shown}
        self.users = Counter(parameter for unit in order[:-1] for parameter in unit.parameters)
        self.scale = LogScale([*self.delta.values(), *self.gradient.values()], pen)
        title = f"Backward pass of {shortened(type(run.model).__name__)}, layer by layer"
        self.scene = Scene(title, self._legend(), downward=True)
        for unit in shown:
            shape = notation.shape(unit.shape).text
            self.scene.add_frame(f"Forward: {_title(unit)} gives shape {shape}.", self.keys[unit])
        loss = add_loss(self.scene, run, pen)
        self.arrivals: dict[Unit, list[int]] = defaultdict(list)  # the frames that bring deltas
        self._backward()
        add_update(self.scene, run, pen, lr, loss)
        self.scene.cards += map(self._card, shown)
        if self.folded:
            count = line(Span(f"{len(self.folded):,} layers, folded", bold=True))
            self.scene.cards.append(Card(_FOLD, [count], scene.CONSTANT, FAINT, dashed=True))

    def _legend(self) -> list[str]:
        legend = [
            "each layer: δ = ∂L/∂z, before its activation, and ∇ = ∂L/∂parameters · "
            "each arrow: what it passes back"
        ]
        if not self.pen.blanks:
            legend.append(f"‖·‖ is the norm, and the bars are on {self.scale}")
        if self.folded:
            legend.append(
                f"Past {MOST_LAYERS} layers the middle is folded. nn.layer_deltas has every ‖δ‖."
            )
        return legend

    def _backward(self) -> None:
        place = {unit: i for i, unit in enumerate(self.units.order)}
        edges = sorted(self.units.steps, key=lambda edge: -place[edge[0]])
        between = {(self.keys[user], self.keys[source]): (user, source) for user, source in edges}
        between.pop((_FOLD, _FOLD), None)
        sizes = {ends: self._passed(self.units.steps[edge]) for ends, edge in between.items()}
        due = Counter(below for (_, below), size in sizes.items() if size is not None)
        for (above, below), size in sizes.items():
            (user, source), key = between[above, below], f"{above}to{below}"
            if size is None:
                self.scene.arrows.append(Arrow(key, above, below))
                continue
            due[below] -= 1
            rule = notation.BLANK.text if self.pen.blanks else self._rule(user, source)
            amount = self.pen.answer(size).text
            caption = f"{_title(user)} passes back {rule}, of norm {amount}, to {_title(source)}."
            if due[below]:
                caption += f" That waits for {due[below]} more before it can pass its δ on."
            elif source.activation and self.delta.get(source) is not None:
                caption += (
                    f" Its slope makes that ‖δ‖ = {self.pen.answer(self.delta[source] or 0).text}."
                )
            since = self.scene.add_frame(caption, below, key)
            self.arrivals[source].append(since)
            label = line(f"  {rule}", Span(f"   norm {amount}", FAINT), size=11, since=since)
            width = round(0.9 + 2.6 * self.scale.share(size), 2)
            self.scene.arrows.append(Arrow(key, above, below, [label], MIXED, width, since))

    def _passed(self, steps: list[Step]) -> float | None:
        totals: dict[Node, Numbers] = defaultdict(float)
        for step in steps:
            if step.input in self.run.reached:
                totals[step.input] = totals[step.input] + step.passed
        return size_of([size_of(total) for total in totals.values()]) if totals else None

    def _rule(self, user: Unit, source: Unit) -> str:
        if user is self.units.loss:
            # The ops after the last layers of Values have no card, and count as part of the loss.
            outputs = set(map(id, flat(self.run.output)))
            direct = all(id(step.input) in outputs for step in self.units.steps[user, source])
            return "∂L/∂ŷ" if direct else "∂L/∂a"
        if known := getattr(user.module, "backward_rule", None):
            return str(known)
        step, *more = self.units.steps[user, source]
        if more or not any(step.node is output for output in user.sums):
            return "δ, back through its ops"
        weighted = step.node.op in MATRIX_PRODUCTS and user.parameters
        written = _formula(step, "x", others="W" if weighted else "other")
        if not step.op.elementwise:
            return written
        return "δ" if written == "1" else f"δ ⊙ {written}"

    def _card(self, unit: Unit) -> Card:
        key, title = self.keys[unit], line(Span(_title(unit), bold=True))
        notes = [f"shape {notation.shape(unit.shape).text}"]
        if unit is self.units.input:
            return Card(key, [title, line(Span(notes[0], FAINT), size=10.5)], scene.CONSTANT)
        delta, gradient = self.delta[unit], self.gradient[unit]
        if unit.activation and delta is not None and not self.pen.blanks:
            steps = self.run.trace.arrivals[unit.sums[0]]
            notes.append(f"δ = arriving ⊙ {_formula(steps[0], 'z', others='c')}")
        if any(self.users[parameter] > 1 for parameter in unit.parameters):
            notes.append("shared")
        left: list[Line | Grid] = [title, line(Span(" · ".join(notes), FAINT), size=10.5)]
        *earlier, since = self.arrivals[unit] or [self.scene.still]
        if earlier:
            waiting = Span("waiting for more", FAINT, bold=True)
            added = Span("what arrives is added up", FAINT)
            left.append(Line({earlier[0]: [waiting], since: [added]}, 10.5))
        frozen = bool(unit.parameters) and self.run.frozen.issuperset(unit.parameters)
        right = [
            self.scale.remark("no δ comes this far")
            if delta is None
            else self.scale.bar("‖δ‖", delta, MIXED, since)
        ]
        if frozen or gradient is not None:
            right.append(
                self.scale.remark("frozen")
                if gradient is None
                else self.scale.bar("‖∇‖", gradient, _PALE, since)
            )
        fill = scene.LEAF if unit.parameters else scene.WHITE
        return Card(
            key,
            [*left, *right],
            scene.CONSTANT if frozen or delta is None else fill,
            FAINT if frozen else scene.RULE,
            dashed=frozen,
            split=len(left),
        )


def _title(unit: Unit) -> str:
    title = shortened(unit.title, 44)
    return title if unit.activation in unit.title else f"{title}, {shortened(unit.activation)}"


def _formula(step: Step, source: str, others: str) -> str:
    """A step's formula in the letters of a textbook, whatever its nodes are called."""
    names = {id(step.node): "a", id(step.input): source}
    written = replace(step, names=lambda node: names.get(id(node), others)).math()
    return written.within(notation.PRODUCT).text
