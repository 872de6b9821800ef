"""One problem: what is given, what is asked, and how it is worked."""

from collections.abc import Mapping, Sequence

import numpy as np

from autograd.graph import Node
from autograd.inspection import notation
from autograd.inspection.arithmetic import Sheet
from autograd.inspection.notation import Math, fill, printable, words
from autograd.inspection.trace import trace
from autograd.marking import Marks, Paper, Question, UpdateQuestion, marked
from autograd.ops import Numbers

_REMINDERS = {
    "sigmoid": Math("σ(z) = 1/(1 + e⁻ᶻ)", r"\sigma(z) = 1/(1 + e^{-z})"),
    "relu": Math("relu(z) = max(z, 0)", r"\mathrm{relu}(z) = \max(z, 0)"),
    "log": words("log is the natural logarithm"),
    "matmul": words("@ is the matrix product, b is added to each row, and each element is squared"),
}


class Exercise:
    """It prints as the problem. `.loss` is its graph, for `ag.draw` and `ag.explain`."""

    def __init__(
        self, title: str, loss: Node, nodes: Sequence[Node], rate: float | None = None
    ) -> None:
        """`nodes` are the given ones and the named steps. With a `rate`, it ends with an update."""
        self.title, self.loss, self.rate = title, loss, rate
        self._given = [node for node in nodes if node.op is None]
        self._steps = [*(node for node in nodes if node.op is not None), loss]
        self._paper = Paper(trace(loss))
        deltas = {question.node: question for question in self._paper.questions}
        leaves = [deltas[node] for node in self._given if node.requires_grad]
        self.questions: list[Question] = [*map(deltas.__getitem__, self._steps[-2::-1]), *leaves]
        if rate is not None:
            self.questions += [UpdateQuestion(leaf, rate) for leaf in leaves]

    @property
    def asked(self) -> list[str]:
        """The names to answer, in the order in which they can be worked out."""
        return [question.name for question in self.questions]

    @property
    def answers(self) -> dict[str, Numbers]:
        """The right answer for each name."""
        return {q.name: q.right.copy() if q.right.ndim else float(q.right) for q in self.questions}

    def mark(self, answers: Mapping[str, object], hints: bool = False) -> Marks:
        """As `ag.mark` does, over all that is asked."""
        return marked(self.questions, answers, self.asked, hints)

    def given(self) -> list[tuple[Math, Numbers]]:
        """Each name, with its numbers."""
        return [(notation.name(str(node.name)), node.read_data()) for node in self._given]

    def steps(self) -> list[Math]:
        """The formulas of the forward pass."""
        return [self._paper.solutions.definition(node) for node in self._steps]

    def reminders(self) -> list[Math]:
        """What its less usual symbols mean."""
        used = {str(node.op) for node in self._paper.record.nodes}
        return [reminder for op, reminder in _REMINDERS.items() if op in used]

    def task(self) -> str:
        """What to do, in words."""
        loss = notation.number(self.loss.item(), 3).text
        task = f"Work the forward pass, which gives L ≈ {loss}. Then find each δ."
        if self.rate is not None:
            return f"{task} Last, take one step of gradient descent, at the rate {self.rate:g}."
        return f"{task} Mind the shapes." if np.ndim(self._steps[0].result) else task

    def solution(self) -> list[Math]:
        """The value of each step, and then a line for each answer."""
        sheet = Sheet(digits=4)
        values = (sheet.number(node.result).math for node in self._steps)
        forward = [fill("{} = {}", *pair) for pair in zip(self.steps(), values, strict=True)]
        return [*forward, *(question.solution() for question in self.questions)]

    def text(self) -> str:
        """The whole problem."""
        given = (f"{name.text} = {notation.numbers(x).text}" for name, x in self.given())
        formulas = (f"  {line.text}" for line in (*self.steps(), *self.reminders()))
        wanted = ", ".join(question.label.text for question in self.questions)
        lines = [self.title, f"  {', '.join(given)}", *formulas, self.task()]
        return "\n".join([*lines, f"With δ(v) = ∂L/∂v, give {wanted}."])

    def __repr__(self) -> str:
        return printable(self.text())
