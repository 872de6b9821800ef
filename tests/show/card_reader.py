"""A student who has the text of the neuron cards and a calculator, and nothing else."""

import re
from dataclasses import dataclass, field

import numpy as np

from tests.show.calculator import NUMBER, assert_lands
from tests.show.models import arrows, captions, cards, texts
from tests.show.reading import FUNCTIONS, evaluate

BLANK = "____"
ACTIVATIONS = {
    "leaky_relu": lambda z, slope: np.where(z > 0, z, slope * z),
    "elu": lambda z, alpha: np.where(z > 0, z, alpha * np.expm1(z)),
    "softplus": lambda z: np.logaddexp(0, z),
    "gelu": lambda z: z * FUNCTIONS["Φ"](z),
}
_LABEL = re.compile(
    r" \(([\d,]+ more|penalty|\w+\.(w\d+|b))\)|\b(slope|mask|scale|share)\d* (?=−?\d)"
)
_SIGN = " [=≈] "


def calculate(text, **names):
    """The name of a factor or a term does not go into the calculator."""
    return evaluate(_LABEL.sub("", text).replace("×", "·"), ACTIVATIONS | names)


def holds(line, **names):
    """Check each side of `name = rule = numbers = result` that can be redone. Returns how many."""
    if "≈" in line:
        return 0
    *sides, result = line.split(" = ")
    checked = 0
    for side in sides:
        if not re.search("[∂∇Σ]", side):
            try:
                redone = calculate(side, **names)
            except NameError:
                continue
            if not callable(redone):  # "sum" is the name of a line
                assert_lands(redone, result, line)
                checked += 1
    return checked


@dataclass
class Neuron:
    """What a card says. All of it is text."""

    name: str
    forward: dict = field(default_factory=dict)
    rule: str = "z"
    weights: dict = field(default_factory=dict)
    gradients: dict = field(default_factory=dict)
    constants: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)

    @property
    def output(self):
        return list(self.forward.values())[-1]

    @property
    def values(self):
        return {name: evaluate(x) for name, x in (self.forward | self.constants).items()}


def read_neuron(header, rows):
    name, *parts = header.split("   ")
    neuron = Neuron(name)
    for part in parts:
        letter, *rule, value = re.split(_SIGN, part)
        neuron.forward[letter] = value
        if letter == "a":
            neuron.rule = rule[0]
    for row in rows:
        if weight := re.match(
            rf"(w\d+|b)\s+({NUMBER})\s*(?:∇ = (.*?))?(\s+(mean|sum|batch|frozen).*)?$", row
        ):
            neuron.weights[weight[1]] = weight[2]
            if weight[3]:
                neuron.gradients[weight[1]] = weight[3]
        elif re.match("mask|scale|constant", row):
            neuron.constants = dict(part.split(" = ") for part in row.split("   "))
        else:
            neuron.lines.append(row)
    return neuron


class Sheet:
    """The still picture of a network in which every neuron has a card."""

    def __init__(self, picture):
        self.picture, self.inputs, layers = picture, [], {}
        for title, rows in cards(picture).items():
            if re.match(r"x\d", title):
                self.inputs.append(title.split(" = ")[1])
            elif title.startswith("L = "):
                self.loss = rows
            else:
                layer = re.match(r"h\d+_|[a-z]+", title)[0]
                layers.setdefault(layer, []).append(read_neuron(title, rows))
        self.layers = list(layers.values())
        self.notes = [note for line in texts(picture) for note in line.split(";  ")]

    def inputs_of(self, k):
        before = [neuron.output for neuron in self.layers[k - 1]] if k else self.inputs
        return {f"w{i}": x for i, x in enumerate(before, 1)} | {"b": "1"}

    def slopes(self, neuron):
        """Each by the rule that stands over the picture."""
        rules = (
            re.match(rf"for {re.escape(neuron.rule)}, (slope\d*) = (.*)", x) for x in self.notes
        )
        return {rule[1]: float(calculate(rule[2], **neuron.values)) for rule in rules if rule}

    def check(self):
        """Redo every number of every card, arrow and caption. Returns how many lines that was."""
        checked = sum(self._check_neuron(k, each) for k, x in enumerate(self.layers) for each in x)
        checked += sum(holds(line) for lines in arrows(self.picture) for line in lines)
        checked += sum(holds(line) for line in self.loss if line.startswith("L "))
        for _, before, step, after in self.updates():
            assert_lands(calculate(f"{before} − {step}"), after, f"{before} − {step} = {after}")
        return checked + self.check_captions()

    def check_captions(self):
        checked = 0
        for caption in captions(self.picture):
            for clause in caption.rpartition(": ")[2].split(". ")[0].removesuffix(".").split("; "):
                if re.search(_SIGN, clause) and "←" not in clause:
                    redone = holds(re.sub(r"^(at|for|from|as) \S+, ", "", clause))
                    # Only a number that needs no working may stand alone.
                    assert redone or "≈" in clause or clause.count(" = ") <= 2, clause
                    checked += redone
        return checked

    def updates(self):
        """Each weight's row in the last frame: its name, before, the step, and after."""
        scene = self.picture.scene
        rows = (row.at(len(scene.frames) - 1) for card in scene.cards for row in card.rows)
        pattern = rf"(w\d+|b)\s+({NUMBER}) − ({NUMBER} × {NUMBER}) = ({NUMBER})"
        found = (re.fullmatch(pattern, "".join(span.text for span in row)) for row in rows)
        return [match.groups() for match in found if match]

    def _check_neuron(self, k, neuron):
        inputs, said = self.inputs_of(k), " ".join(captions(self.picture))
        z = sum(evaluate(w) * evaluate(inputs[name]) for name, w in neuron.weights.items())
        if f"≈ {neuron.forward['z']}" not in said:
            assert_lands(z, neuron.forward["z"], f"z of {neuron.name}")
        if "a" in neuron.forward and f"≈ {neuron.forward['a']}" not in said:
            assert holds(f"{neuron.rule} = {neuron.forward['a']}", **neuron.values)
        if not neuron.lines:
            return 1
        delta = re.split(_SIGN, neuron.lines[-1])[-1]
        checked = sum(holds(line.rpartition(": ")[2]) for line in neuron.lines)
        for name, slope in self.slopes(neuron).items():
            printed = re.search(rf"{name} ({NUMBER})", neuron.lines[-1])[1]
            if f"≈ {printed}" not in said:
                assert_lands(slope, printed, f"{name} of {neuron.name}")
        for name, line in neuron.gradients.items():
            assert line.startswith(f"δ × {inputs[name]} ")
            checked += holds(line, δ=evaluate(delta))
        return checked

    def work(self):
        """Fill in an exercise. Returns each δ and each ∇, by its name."""
        answers, parts = {}, {}
        for k, layer in reversed(list(enumerate(self.layers))):
            if not layer[0].lines:
                break
            arriving = [self._arriving(k, j, answers) for j in range(len(layer))]
            if any("with S = Σ p·∂L/∂p" in note for note in self.notes) and "p" in layer[0].forward:
                p = np.array([neuron.values["p"] for neuron in layer])
                arriving = p * (arriving - p @ arriving)
            for neuron, delta in zip(layer, arriving, strict=True):
                for name, given in re.findall(
                    rf"× ([a-z]+\d*) ({NUMBER}|{BLANK})", neuron.lines[-1]
                ):
                    delta *= self.slopes(neuron)[name] if given == BLANK else evaluate(given)
                answers[neuron.name] = delta
                for name, x in self.inputs_of(k).items():
                    parts[f"{neuron.name}.{name}"] = delta * evaluate(x)
        for neuron in (each for layer in self.layers for each in layer):
            for name, line in neuron.gradients.items():
                left = line.removesuffix(f" = {BLANK}")
                left = re.sub(rf"{BLANK} \((\S+)\)", lambda use: f"({parts[use[1]]})", left)
                answers[f"{neuron.name}.{name}"] = calculate(left, δ=answers[neuron.name])
        return answers

    def _arriving(self, k, j, deltas):
        if k + 1 < len(self.layers):
            users = self.layers[k + 1]
            return sum(evaluate(user.weights[f"w{j + 1}"]) * deltas[user.name] for user in users)
        from_the_loss = self.layers[k][j].lines[0].removesuffix(f" = {BLANK}")
        return float(calculate(from_the_loss.split(" = ")[-1]))
