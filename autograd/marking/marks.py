"""A whole paper: each answer in turn, so that a mistake counts once, where it was made."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from autograd.inspection.notation import printable, shortened
from autograd.marking import answers as reading
from autograd.marking.answers import Answer
from autograd.marking.question import Mark, Outcome, Question, SoFar
from autograd.ops import Array


@dataclass(frozen=True, repr=False)
class Marks:
    """It prints as feedback, and is true at full marks. `marks["w"]` is one answer's verdict."""

    each: dict[str, Mark]

    def _names(self, outcome: Outcome) -> list[str]:
        return [name for name, mark in self.each.items() if mark.outcome == outcome]

    @property
    def wrong(self) -> list[str]:
        """The names at which a mistake was made. One that is only carried on is not among them."""
        return self._names("wrong")

    @property
    def carried(self) -> list[str]:
        """The names whose answers follow rightly from a mistake. They get their marks."""
        return self._names("carried")

    @property
    def missing(self) -> list[str]:
        """The names that were asked, and not answered."""
        return self._names("missing")

    @property
    def score(self) -> float:
        """From 0 to 1, over all that was answered or asked."""
        return 1 - (len(self.wrong) + len(self.missing)) / len(self.each)

    def __getitem__(self, name: str) -> Mark:
        return self.each[name]

    def __bool__(self) -> bool:
        return self.score == 1

    def __repr__(self) -> str:
        lines = [
            f"{mark.outcome:9}{mark.feedback}".replace("\n", "\n" + " " * 9)
            for mark in self.each.values()
        ]
        total = f"{round(self.score * len(self.each))} of {len(self.each)} marks"
        return printable("\n".join([total, *lines]))


def marked(
    questions: Sequence[Question],
    answers: Mapping[str, object],
    asked: Collection[str],
    hints: bool = False,
) -> Marks:
    """`questions` are all that may be answered, each after those that it follows from."""
    require_mapping(answers)
    _require_known([*answers, *asked], [question.name for question in questions])
    is_single = {question.name: question.right.size == 1 for question in questions}
    given = {name: reading.read(name, x, is_single[name]) for name, x in answers.items()}
    so_far = SoFar()
    marks = {}
    for question in questions:
        name = question.name
        if name not in given and name not in asked:
            continue
        _require_markable(question)
        if (answer := given.get(name)) is None:
            help = question.hint() if hints else question.solution().text
            marks[name] = Mark("missing", f"{question.label.text} is not answered.\n{help}")
            continue
        answer = _shaped_like(answer, question.right)
        mark = question.judge(answer, so_far, hints)
        marks[name] = replace(
            mark, feedback=f"You wrote {question.stated(answer)}. {mark.feedback}"
        )
    if not marks:
        raise ValueError("There is nothing to mark: nothing was answered, and nothing is asked.")
    return Marks(marks)


def require_mapping(answers: object) -> None:
    if not isinstance(answers, Mapping):
        raise TypeError(
            f'Give the answers by name, as in {{"w": 0.32}}, not as a {type(answers).__name__}.'
        )


def _require_known(names: Sequence[object], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            lowered = {each.lower(): each for each in known}
            like = difflib.get_close_matches(str(name)[:100].lower(), lowered, 1, 0.5)
            listed = ", ".join(map(shortened, known[:30])) + (", ..." if known[30:] else "")
            raise ValueError(
                f"Nothing that can be answered is called {shortened(repr(name))}. "
                + (f"Did you mean {lowered[like[0]]!r}? " if like else "")
                + f"The names are: {listed}."
            )


def _require_markable(question: Question) -> None:
    if not 0 < question.right.size <= reading.MOST_NUMBERS:
        raise ValueError(
            f"{question.label.text} has {question.right.size:,} numbers, and marking takes from 1 "
            f"to {reading.MOST_NUMBERS:,}. Name what is to be answered with asked=."
        )
    if not np.isfinite(question.right).all():
        raise ValueError(
            f"{question.label.text} is not finite, so no answer could be right. "
            "ag.diagnose(loss) names the op that made it so."
        )


def _shaped_like(answer: Answer, right: Array) -> Answer:
    """On paper a list of numbers is neither a row nor a column, and [3] is 3."""
    given = answer.value
    is_flat = given.ndim <= 1 or right.ndim <= 1
    if is_flat and given.squeeze().shape == right.squeeze().shape:
        return Answer(given.reshape(right.shape), answer.unit.reshape(right.shape), answer.digits)
    return answer
