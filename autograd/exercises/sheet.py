"""One student's problems, and the words that stand above them in every format."""

from typing import NamedTuple

from autograd.exercises.problem import Exercise

MEANING = "δ(v) stands for ∂L/∂v. Give each answer to three significant digits, or exactly."


class Sheet(NamedTuple):
    seed: int
    number: int
    problems: list[Exercise]

    @property
    def title(self) -> str:
        return f"Backpropagation by hand: sheet {self.number}, seed {self.seed}"
