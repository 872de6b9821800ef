"""Sheets and keys as HTML to print, and a sheet as a page that marks itself."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import numpy as np

from autograd.exercises.problem import Exercise
from autograd.exercises.sheet import MEANING, Sheet
from autograd.inspection import notation
from autograd.inspection.notation import Math
from autograd.marking import RULES, page_data
from autograd.ops import Numbers
from autograd.show.web import fill_page

_FOLDER = Path(__file__).parent
_STYLE = _FOLDER / "sheet.css"


def sheets(each: Sequence[Sheet]) -> str:
    def page(sheet: Sheet) -> str:
        head = f'<h1>{sheet.title}</h1><p class="name">Name:</p><p>{MEANING}</p>'
        return head + _sections(sheet, (_statement(p) + _blanks(p) for p in sheet.problems))

    return _document("Exercise sheets", map(page, each))


def keys(each: Sequence[Sheet]) -> str:
    def page(sheet: Sheet) -> str:
        bodies = (_given(p) + _lines("solution", p.solution()) for p in sheet.problems)
        return f"<h1>Key. {sheet.title}</h1>{_sections(sheet, bodies)}"

    return _document("Keys", map(page, each))


def problem_data(problem: Exercise) -> dict[str, object]:
    """What `mountProblem` takes, ready for JSON."""
    return {
        "title": problem.title,
        "statement": _statement(problem),
        "solution": _lines("solution", problem.solution()),
        "questions": page_data(problem.questions),
    }


def practice(sheet: Sheet) -> str:
    problems = [*map(problem_data, sheet.problems)]
    data = {"title": sheet.title, "meaning": MEANING, "problems": problems, "rules": RULES}
    return fill_page(sheet.title, _FOLDER / "practice.js", data, [_STYLE])


def _document(title: str, pages: Iterable[str]) -> str:
    body = "\n".join(f'<article class="exercises">{page}</article>' for page in pages)
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{title}</title>\n'
        f"<style>{_STYLE.read_text('utf-8')}</style></head>\n<body>\n{body}\n</body></html>\n"
    )


def _sections(sheet: Sheet, bodies: Iterable[str]) -> str:
    pairs = enumerate(zip(sheet.problems, bodies, strict=True), 1)
    whose = f"<small>sheet {sheet.number}</small>"  # printed pages get separated
    return "".join(
        f"<section><h2>{i}. {p.title}{whose}</h2>{body}</section>\n" for i, (p, body) in pairs
    )


def _statement(problem: Exercise) -> str:
    reminders = "; ".join(escape(each.text) for each in problem.reminders())
    where = f"<p>Here {reminders}.</p>" if reminders else ""
    return f"{_given(problem)}{_lines('steps', problem.steps())}{where}<p>{problem.task()}</p>"


def _given(problem: Exercise) -> str:
    parts = (f"<span>{escape(name.text)} = {_numbers(x)}</span>" for name, x in problem.given())
    return f'<div class="given">{"".join(parts)}</div>'


def _numbers(x: Numbers) -> str:
    if not np.ndim(x):
        return notation.number(x).text
    rows = ("".join(f"<td>{notation.number(n).text}</td>" for n in row) for row in np.atleast_2d(x))
    return f'<table class="matrix">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'


def _lines(kind: str, lines: Iterable[Math]) -> str:
    return (
        f'<div class="{kind}">{"".join(f"<div>{escape(line.text)}</div>" for line in lines)}</div>'
    )


def _blanks(problem: Exercise) -> str:
    kind = "blanks tall" if problem.questions[0].right.ndim else "blanks"
    labels = "".join(
        f"<div>{escape(question.label.text)} =</div>" for question in problem.questions
    )
    return f'<div class="{kind}">{labels}</div>'
