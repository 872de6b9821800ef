"""The numbers on the cards as questions, for `nn.mark` and for guesses in the player."""

import functools
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from autograd.inspection.arithmetic import Number
from autograd.inspection.notation import Math, fill
from autograd.marking import Guess, Question, Slip, Written, by_frame, rounding
from autograd.ops import Array
from nn.show.cards import slips
from nn.show.cards.facts import Fact
from nn.show.cards.neuron import Neuron
from nn.show.cards.story import Story
from nn.show.cards.working import NetworkWorking

_MOST_SUSPECTS = 40


class CardPaper:
    """The `questions` by name, each after those that it follows from."""

    def __init__(self, working: NetworkWorking) -> None:
        self.working, self.lines = working, working.sheet.sources
        self.questions: dict[str, CardQuestion] = {}
        self.weights: list[str] = []
        """The names of those that learn."""
        for neuron in working.neurons():
            for letter, fact in {"z": neuron.z, "a": neuron.a}.items():
                self._ask(f"{neuron.name}.{letter}", fact, _FORWARD[letter])
        for neuron in working.neurons():
            if neuron.p is not None:
                self._ask(f"{neuron.name}.p", neuron.p, _FORWARD["p"])
        self._ask("L", working.loss.total, "Put the outputs and the targets into the loss.")
        self._forward = set(self.lines).intersection(self.behind(working.loss.total.result, {}))
        for layer in reversed(working.layers):
            for neuron in layer.values():
                self._ask_of_what_arrives(neuron)
            for neuron in layer.values():
                self._ask_of_the_delta(neuron)
        for neuron in working.neurons():
            self._ask_of_the_weights(neuron)
        self.at_the_loss = list(slips.in_the_loss(working))
        self.missteps = [*self.at_the_loss, *slips.in_the_neurons(working)]

    def _ask(self, name: str, fact: Fact, hint: str, label: str = "{}") -> None:
        self.questions[name] = CardQuestion(self, name, label.format(name), fact, hint)

    def _ask_of_what_arrives(self, neuron: Neuron) -> None:
        name, sample = neuron.name, self.working.sample
        for j, fact in neuron.arrivals.items():
            if neuron.k == sample.last:
                hint = f"Take the derivative of the loss by what {name} gives it."
                self._ask(f"L->{name}", fact, hint, f"the delta from the loss to {name}")
            else:
                user = sample.name(neuron.k + 1, j)
                hint = f"Multiply the δ of {user} by its weight for {name}."
                self._ask(f"{user}->{name}", fact, hint, f"the delta from {user} to {name}")
        if neuron.arrivals and neuron.k != sample.last:
            total = neuron.arrived or next(iter(neuron.arrivals.values()))
            self._ask(
                f"{name}.sum", total, f"Add up weight × δ over the neurons that {name} feeds."
            )

    def _ask_of_the_delta(self, neuron: Neuron) -> None:
        if neuron.delta is None:
            return
        for factor, slope in neuron.slopes.items():
            self._ask(f"{neuron.name}.{factor}", slope, "Take the activation's derivative at z.")
        for factor, constant in neuron.constants.items():
            self._ask(f"{neuron.name}.{factor}", Fact(factor, constant), "It is on the card.")
        source = "the loss" if neuron.k == self.working.sample.last else "the next layer"
        hint = f"Take all that {source} passes back to {neuron.name}"
        hint += ", times its slope." if neuron.slopes else "."
        facts = [neuron.delta, neuron.through_softmax, neuron.arrived, *neuron.arrivals.values()]
        worked = next((fact for fact in facts if fact and fact.line), neuron.delta)
        self._ask(neuron.name, worked, hint, "δ({})")

    def _ask_of_the_weights(self, neuron: Neuron) -> None:
        for weight in neuron.weights.values():
            if weight.grad is not None:
                self.weights.append(self.working.sample.weight_name(weight.place))
                hint = f"Multiply the δ of {neuron.name} by the input that this weight is for."
                hint = "A bias is a weight whose input is 1." if weight.name == "b" else hint
                self._ask(self.weights[-1], weight.grad, hint, "∇({})")

    def known(self, written: Written) -> dict[Number, float]:
        return {self.questions[name].fact.result: float(x) for name, x in written.items()}

    def behind(self, number: Number, known: Mapping[Number, float]) -> list[Number]:
        """It, and the numbers that it takes to reach it from known ones. The nearest come first."""
        found = [number] if number not in known else []
        for each in found:  # the list grows as we walk it
            operands = self.lines[each].operands if each in self.lines else []
            found += [x for x in dict.fromkeys(operands) if x not in known and x not in found]
        return found

    def reader(
        self,
        known: Mapping[Number, float],
        misstep: slips.Misstep | None = None,
        pencil: rounding.Pencil = float,
    ) -> slips.Reader:
        """Each number as a learner has it, who has written some down and works out the others."""

        @functools.cache
        def read(number: Number) -> float:
            if number in known:
                return known[number]
            if misstep is not None and number in misstep.instead:
                return misstep.instead[number](read)
            if number in self.lines:
                return float(pencil(slips.redone(self.lines[number], read)))
            return float(f"{float(number.value):.7g}")  # in float32, 0.2 is 0.200000003

        return read

    def rounded_readers(self, form: str, known: Mapping[Number, float]) -> list[slips.Reader]:
        """People who start from the numbers in full, rounded, or as the cards print them."""
        given = {x for line in self.lines.values() for x in line.operands if x not in self.lines}
        long = [x for x in given if rounding.is_long(x.value)]
        printed = {x: float(x.rounded()) for x in (*given, *self._forward)}
        readers = [self.reader({**printed, **known})]
        for pencil in rounding.pencils(form):
            starts = [{}, printed, {x: float(pencil(float(x.value))) for x in long}]
            readers += [self.reader({**start, **known}, pencil=pencil) for start in starts]
        return readers


_FORWARD = {
    "z": "Add up weight × input, and the bias.",
    "a": "Put z into the activation.",
    "p": "Turn the scores into probabilities.",
}


class CardQuestion(Question):
    """What is this number on a card?"""

    def __init__(self, paper: CardPaper, name: str, label: str, fact: Fact, hint: str) -> None:
        self.paper, self.fact, self._hint = paper, fact, hint
        self.name, self.label = name, fill(label)
        self.right = np.asarray(fact.result.value, float)

    def _worked(self, written: Written, misstep: slips.Misstep | None = None) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(
                self.paper.reader(self.paper.known(written), misstep)(self.fact.result)
            )

    def following_from(self, written: Written) -> Array:
        return self._worked(written)

    def slips(self, written: Written) -> Iterator[Slip]:
        behind = self.paper.behind(self.fact.result, self.paper.known(written))
        distances = {number: i for i, number in enumerate(behind)}
        suspects = [each for each in self.paper.missteps if distances.keys() & each.instead.keys()]

        def distance(misstep: slips.Misstep) -> int:
            """A slip at the loss shows everywhere, and so is as likely as one in this line."""
            is_at_the_loss = misstep in self.paper.at_the_loss
            return (
                0 if is_at_the_loss else min(distances.get(x, len(behind)) for x in misstep.instead)
            )

        followed = self._worked(written)
        general = [Slip("sign", "a sign is lost", np.asarray(-followed))]
        if (count := len(self.paper.working.sample.batch.x)) > 1:
            words = f"you divide by the batch's {count} samples, though the cards are for one"
            general.append(Slip("batch", words, np.asarray(followed / count), "batch"))
        found = [
            Slip(x.kind, x.words, self._worked(written, x), str(id(x)), distance(x) == 0)
            for x in sorted(suspects, key=distance)[:_MOST_SUSPECTS]
        ]
        yield from sorted([*found, *general], key=lambda slip: not slip.is_near)

    def with_rounding(self, digits: int, given: Collection[str]) -> Array:
        paper, number = self.paper, self.fact.result
        known = paper.known({name: paper.questions[name].right for name in given})
        forms = rounding.forms_for(self.right, digits) or [".6g"]
        readers = [read for form in forms for read in paper.rounded_readers(form, known)]
        line = None if number in known else paper.lines.get(number)
        with np.errstate(all="ignore"):
            found = [slips.redone(line, read) if line else read(number) for read in readers]
        return np.array([self.right, *found])

    def solution(self) -> Math:
        text = self.fact._replace(name=self.label.text).text()
        return Math(text, text)

    def hint(self) -> str:
        return self._hint


def guesses(story: Story) -> dict[int, dict[str, object]]:
    """For each frame of the backward pass, the number that it is about to show."""
    paper, names = CardPaper(story.working), {}
    sample = story.working.sample
    for neuron in story.working.neurons():
        for j in neuron.arrivals:
            user = "L" if neuron.k == sample.last else sample.name(neuron.k + 1, j)
            names[story.arrived[neuron.name, j]] = f"{user}->{neuron.name}"
        if neuron.name in story.summed:
            names[story.summed[neuron.name]] = neuron.name
        if neuron.name in story.learned:
            first = next(weight for weight in neuron.weights.values() if weight.grad)
            names[story.learned[neuron.name]] = sample.weight_name(first.place)
    return by_frame({frame: _after_its_operands(paper, name) for frame, name in names.items()})


def _after_its_operands(paper: CardPaper, name: str) -> Guess:
    """The cards show the δs of the neurons before it."""
    question = paper.questions[name]
    deltas = [paper.questions[each.name] for each in paper.working.neurons() if each.delta]
    others = [each for each in deltas if each.fact.result is not question.fact.result]
    return Guess(question, {each.name: each.right for each in others})
