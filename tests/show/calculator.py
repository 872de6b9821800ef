"""A student with a calculator, who has only the printed text and none of the code that wrote it."""

import re
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np

from tests.show.reading import evaluate

NUMBER = r"−?\d+(?:\.\d+)?(?:e−?\d+)?"
MARK = r"(?:[①-⑩]|\(\d+\)) "


def assert_lands(redone, printed, line):
    """Within 2 in the last digit that is printed, for each number of the result."""
    numbers = [Decimal(x.replace("−", "-")) for x in re.findall(NUMBER, printed)]
    assert numbers, line
    redone = np.broadcast_to(redone, np.shape(evaluate(printed)))
    for x, number in zip(redone.flat, numbers, strict=True):
        # Zeros at the end are not printed, but they count: there are three digits at least.
        place = min(number.as_tuple().exponent, number.adjusted() - 2)
        allowed = 2 * 10.0**place if number else 1e-12
        assert abs(x - float(number)) <= allowed, f"{line} comes out as {x}"


class Calculator:
    """It knows the names that it has seen a value for. `checked` counts the lines redone."""

    def __init__(self):
        self.values, self.checked = {}, 0

    def learn(self, name, printed):
        self.values[name.strip("‘’")] = np.array(evaluate(printed), float)

    def work_out(self, formula, **more):
        """A name that is not one word counts only in brackets or in quotes."""
        formula = re.sub(r" \(\d+ more\)", "", formula).replace("×", "·")
        if re.match(rf"\[+{NUMBER}[],]", formula):  # a sum of arrays
            formula = re.sub(r"(^|\+ )(\[.*?\])(?= \+|$)", r"\1array(\2)", formula)
        known = dict(more)
        for i, (name, value) in enumerate(self.values.items()):
            if name.isidentifier() and name != "δ":
                known[name] = value
            known[f"named{i}"] = value
            formula = formula.replace(f"‘{name}’", f"named{i}")
            if not re.fullmatch(NUMBER, name) and name != "δ":
                formula = formula.replace(f"({name})", f"(named{i})")
        return evaluate(formula, known)

    def check(self, formula, printed, **more):
        assert_lands(self.work_out(formula, **more), printed, f"{formula} = {printed}")
        self.checked += 1

    def check_chain(self, text):
        """In `name = formula = numbers = result`, each side gives the result."""
        if "≈" not in text:
            _, *sides, result = text.split(" = ")
            for side in sides:
                self.check(side, result)

    def check_step(self, rule, arithmetic):
        """`∂y/∂x = formula`, and `δ × local = passed`."""
        product, passed = re.split(" [=≈] ", arithmetic)
        if "≈" not in arithmetic:
            self.check(product, passed)
        if "≈" not in rule:
            self.check(rule.split(" = ", 1)[1], product.split(" × ")[1])

    def check_picture(self, picture, symbol="δ"):
        """The cards, arrows and captions of a graph of single numbers."""
        root = ElementTree.fromstring(picture.svg())
        cards, arrows = (
            [
                " ".join("".join(text.itertext()) + "\n" for text in part.iterfind(".//{*}text"))
                for part in root.iterfind(f".//{{*}}g[@class='{kind}']")
            ]
            for kind in ("node", "edge")
        )
        read = [
            re.match(rf"(?s)(.*?)\n ({NUMBER})\n {symbol} ({NUMBER})\n(.*)", card) for card in cards
        ]
        for card in read:
            self.learn(card[1].split(" =")[0], card[2])
        for title, value, delta, rest in (card.groups() for card in read):
            if " =" in title and f"≈ {value}" not in str(picture.scene.frames):
                self.check(title.replace("\n", "").split(" = ", 1)[1], value)
            if (fork := re.split(MARK, rest)[0].replace("\n", "")).startswith(" = "):
                self.check(fork[3:], delta)
        steps = re.findall(rf"(?s){MARK}(∂.*?)\n ({NUMBER} × .*?)\n", "".join(cards + arrows))
        assert len(steps) == sum(arrow.since is not None for arrow in picture.scene.arrows)
        for rule, arithmetic in steps:
            self.check_step(rule.replace("\n", ""), arithmetic)
        for caption, _ in picture.scene.frames:
            if caption.startswith("Forward: "):
                self.check_chain(caption)
            if step := re.match(r"Step \d+: (.*), so .* passes (.*?) to ", caption):
                self.check_step(*step.groups())
            if fork := re.search(r"Now (.*)\.", caption):
                self.check_chain(fork[1])

    def check_solution(self, text):
        """A worked solution of single numbers, or of small arrays."""
        given, forward, backward, *ends = (part.split("\n")[1:] for part in text.split("\n\n"))
        for line in given + forward:
            sides = re.split(" [=≈] ", line.strip())
            self.learn(sides[0], sides[-1])
        for line in forward:
            self.check_chain(line)
        deltas = {}
        for line in backward:
            *working, outcome = re.split(" {3,}", line.strip())
            name, amount = re.fullmatch(r"δ\((.*?)\) [=≈] (.*?)( so far.*)?", outcome).groups()[:2]
            self.check_chain(outcome.split(" so far")[0])
            first_to_arrive, result = name not in deltas, re.split(" [=≈] ", amount)[-1]
            if len(working) == 3 and " × " in working[2]:
                self.check_step(*working[1:])
            elif working and first_to_arrive and "≈" not in outcome:
                user = re.match(r"\d+\. \(?(.*?)\)? → ", working[0])[1]
                self._check_array_step(working[1:], evaluate(deltas[user]), result)
            deltas[name] = result
        for line in (line for part in ends for line in part):
            self.check_chain(line.replace(":  ", " = "))

    def _check_array_step(self, working, delta, result):
        formula = working[0]
        if len(working) == 2:  # δ ⊙ ∂y/∂x, perhaps summed
            formula = f"δ·({formula.split(' = ', 1)[1]})"
            if axes := re.search(r"along ax[ie]s ([\d, ]+) ", working[1]):
                formula = f"reshape(sum({formula}, ({axes[1]},)), {np.shape(evaluate(result))})"
        self.check(formula, result, δ=np.array(delta, float))
