"""The steps of the neuron view: what each caption says, and from which frame each line shows."""

from autograd.show.scene import Frame, Scene
from nn.show.cards.batch import Batch
from nn.show.cards.neuron import Neuron, Weight
from nn.show.cards.working import NetworkWorking
from nn.show.ending import Ending, tell_update

LOSS = "loss"
_MOST_SINGLE_ARRIVALS = 10  # between two layers. Past that, a neuron gets all of its own at once
_MOST_EXAMPLES = 3


def card_key(k: int, j: int) -> str:
    """The key of the card of neuron j in layer k, where layer −1 is the inputs."""
    return f"n{k + 1}x{j}"


def wire_key(k: int, j: int, user: int) -> str:
    """The key of the wire that comes back to that card from a neuron of the next layer."""
    return f"e{k + 1}x{j}x{user}"


class Story:
    """Adds the frames to a scene. A neuron that a step never comes to is missing from its table."""

    def __init__(self, working: NetworkWorking, batch: Batch, scene: Scene) -> None:
        self.working, self.batch, self.scene = working, batch, scene
        self.computed: dict[str, int] = {}
        """By a neuron's name, the frame in which it gets its z and a."""
        self.normalised: dict[int, int] = {}
        """By layer, that in which a softmax gives it p."""
        self.arrived: dict[tuple[str, int], int] = {}
        """By a neuron's name and its user, that in which a delta is passed back to it."""
        self.summed: dict[str, int] = {}
        """That in which a neuron gets its δ."""
        self.learned: dict[str, int] = {}
        """That in which its weights get their ∇."""
        self.batched: int | None = None
        self.ending: Ending | None = None
        inputs = [card_key(-1, i) for i in working.inputs]
        scene.add_frame("The forward pass starts from the inputs.", *inputs)
        for k in range(len(working.layers)):
            self._forward(k)
        self.scored = self._loss()
        scene.still, scene.backward_from = self.scored, self.scored + 1

    def go_back(self, lr: float) -> None:
        """Tell the rest: the backward pass, the batch, and the update."""
        waiting: list[Neuron] = []
        for k in reversed(range(len(self.working.layers))):
            neurons = [each for each in self.working.layers[k].values() if each.delta]
            if neurons and neurons[0].through_softmax:  # each of them needs what all have got
                for neuron in neurons:
                    self._arrivals(neuron)
            for neuron in neurons:
                if not neuron.through_softmax:
                    self._arrivals(neuron)
                self._delta(neuron)
                waiting = [each for each in [*waiting, neuron] if not self._gradients(each)]
        weights = [w for each in self.working.neurons() for w in each.weights.values() if w.grad]
        example = max(weights, key=self._interest, default=None)
        if self.batch.size > 1:
            self._batch(example)
        shown = ""
        if example:
            before, step, after = self.batch.update(example, lr)
            shown = f" For {self._name(example)}: {before} − {step} = {after}."
        self.ending = tell_update(self.scene, self.batch.run, self.working.format, lr, shown)

    def _interest(self, weight: Weight) -> tuple[bool, float]:
        """An example should not be a bias, or have a gradient of 0."""
        assert weight.grad is not None
        return weight.name != "b", abs(float(weight.grad.result.value))

    def _name(self, weight: Weight) -> str:
        return self.working.sample.weight_name(weight.place)

    def _say(self, opening: str, lines: list[str], *active: str) -> int:
        return self.scene.add_frame(f"{opening}: {'; '.join(lines)}.", *active)

    def _forward(self, k: int) -> None:
        neurons, softmax = self.working.layers[k].values(), self.working.softmaxes.get(k)
        for neuron in neurons:
            facts = [neuron.z] if neuron.a is neuron.z else [neuron.z, neuron.a]
            if neuron.p and not softmax:
                facts.append(neuron.p)
            self.computed[neuron.name] = self._say(
                f"Forward, at {neuron.name}", [fact.text() for fact in facts], card_key(k, neuron.j)
            )
        if softmax:
            lines = [softmax.total.text()]
            for neuron in list(neurons)[:_MOST_EXAMPLES]:
                assert neuron.p is not None
                lines.append(f"at {neuron.name}, {neuron.p.text(rule=False)}")
            keys = [card_key(k, neuron.j) for neuron in neurons]
            self.normalised[k] = self._say("Softmax makes probabilities", lines, *keys)

    def _loss(self) -> int:
        loss, outputs = self.working.loss, self.working.layers[-1]
        lines = [f"at {outputs[j].name}, {term.text()}" for j, term in loss.terms.items()]
        whose = "this sample's" if self.batch.size > 1 and self.batch.sample.has_own_loss else "the"
        return self._say(f"Forward, {whose} loss", [*lines, loss.total.text()], LOSS)

    def _arrivals(self, neuron: Neuron) -> None:
        k, card = neuron.k, card_key(neuron.k, neuron.j)
        if k == self.working.sample.last:
            self.arrived[neuron.name, 0] = self._say(
                f"The loss passes back to {neuron.name}",
                [neuron.arrivals[0].text()],
                card,
                wire_key(k, neuron.j, 0),
            )
            return
        users = self.working.layers[k + 1]
        if len(users) > 1 and len(users) * len(self.working.layers[k]) > _MOST_SINGLE_ARRIVALS:
            lines = [f"from {users[u].name}, {fact.text()}" for u, fact in neuron.arrivals.items()]
            wires = [wire_key(k, neuron.j, user) for user in users]
            frame = self._say(f"Weight × δ goes back to {neuron.name}", lines, card, *wires)
            self.arrived |= {(neuron.name, user): frame for user in users}
            return
        for count, (user, fact) in enumerate(neuron.arrivals.items(), 1):
            caption = f"{users[user].name} passes weight × δ back to {neuron.name}: {fact.text()}."
            if to_come := len(users) - count:
                caption += f" That waits for {to_come} more before it has its δ."
            wire = wire_key(k, neuron.j, user)
            self.arrived[neuron.name, user] = self.scene.add_frame(caption, card, wire)

    def _delta(self, neuron: Neuron) -> None:
        assert neuron.delta is not None
        if neuron.delta.line is None and not (neuron.arrived or neuron.through_softmax):
            # With no slope to apply, what has just arrived is its δ.
            frame = self.summed[neuron.name] = len(self.scene.frames) - 1
            caption, active = self.scene.frames[frame]
            if all(arrival.name != "δ" for arrival in neuron.arrivals.values()):
                self.scene.frames[frame] = Frame(f"{caption} That is its δ.", active)
            return
        facts = [neuron.arrived]
        if neuron.through_softmax:
            facts += [self.working.softmaxes[neuron.k].share, neuron.through_softmax]
        if neuron.delta.line or not neuron.through_softmax:
            facts += [*neuron.slopes.values(), neuron.delta]
        lines = [fact.text() for fact in facts if fact]
        key = card_key(neuron.k, neuron.j)
        self.summed[neuron.name] = self._say(f"At {neuron.name}", lines, key)

    def _gradients(self, neuron: Neuron) -> bool:
        """False if a shared weight still waits for the δ of another neuron."""
        weights = [weight for weight in neuron.weights.values() if weight.grad]
        uses = [use for weight in weights for use in weight.uses]
        if any(self.working.layers[use.k][use.j].name not in self.summed for use in uses):
            return False
        lines = []
        for weight in weights[: 1 if uses else _MOST_EXAMPLES]:
            assert weight.grad is not None
            for use, fact in weight.uses.items():
                lines.append(f"as {self.working.sample.weight_name(use)}, {fact.text()}")
            lines.append(f"for {weight.name}, {weight.grad.text()}")
        if weights:
            opening = f"Each weight of {neuron.name} gets δ × its input"
            self.learned[neuron.name] = self._say(opening, lines, card_key(neuron.k, neuron.j))
        return True

    def _batch(self, example: Weight | None) -> None:
        batch, keys = self.batch, [LOSS]
        opening = f"The batch takes the {batch.kind} over its {batch.size:,} samples"
        if not batch.kind:
            opening = f"The batch's loss is no plain mean or sum over its {batch.size:,} samples"
        lines = [batch.loss_line().text()]
        if example:
            lines.append(f"for {self._name(example)}, {batch.gradient_line(example).text()}")
            keys.insert(0, card_key(example.place.k, example.place.j))
        self.batched = self._say(opening, lines, *keys)
