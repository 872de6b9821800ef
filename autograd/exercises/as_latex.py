"""Sheets and keys as LaTeX documents, which need only amsmath."""

from collections.abc import Iterable, Sequence

from autograd.exercises.problem import Exercise
from autograd.exercises.sheet import MEANING, Sheet
from autograd.inspection import notation

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage{amsmath}
\setlength{\oddsidemargin}{-4mm}\setlength{\textwidth}{168mm}
\setlength{\topmargin}{-20mm}\setlength{\textheight}{240mm}
\setlength{\parindent}{0pt}\pagestyle{empty}\raggedbottom
\newenvironment{problem}[2]{\par\bigskip\begin{minipage}{\textwidth}
  \raggedright\setlength{\parskip}{5pt}\setlength{\lineskip}{4pt}\textbf{#1}\hfill{\small sheet #2}\par}
  {\end{minipage}}
\newcommand{\blank}[2]{\makebox[0.32\textwidth]{\rule{0pt}{#2}$#1 =$ \hrulefill\quad}\allowbreak}
\begin{document}
"""
_SYMBOLS = {"δ(v)": r"$\delta(v)$", "∂L/∂v": r"$\partial L/\partial v$", "δ": r"$\delta$"}
_SYMBOLS |= {"L ≈ ": r"$L \approx$ ", "−": "$-$"}


def sheets(each: Sequence[Sheet]) -> str:
    head = rf"Name: \rule{{70mm}}{{0.4pt}}\par\medskip {_prose(MEANING)}"
    return _document(_page(sheet, "", head, map(_statement, sheet.problems)) for sheet in each)


def keys(each: Sequence[Sheet]) -> str:
    return _document(_page(sheet, "Key. ", "", map(_key, sheet.problems)) for sheet in each)


def _document(pages: Iterable[str]) -> str:
    return _PREAMBLE + "\\clearpage\n".join(pages) + "\\end{document}\n"


def _page(sheet: Sheet, prefix: str, head: str, bodies: Iterable[list[str]]) -> str:
    lines = [rf"\section*{{{prefix}{sheet.title}}}", head]
    for i, (problem, body) in enumerate(zip(sheet.problems, bodies, strict=True), 1):
        lines += [
            rf"\begin{{problem}}{{{i}. {problem.title}}}{{{sheet.number}}}",
            "\\par\n".join(body),
            r"\end{problem}",
        ]
    return "\n".join(lines) + "\n"


def _given(problem: Exercise) -> str:
    parts = (
        rf"\mbox{{${name.latex} = {notation.numbers(x).latex}$}}" for name, x in problem.given()
    )
    return r"\quad ".join(parts)


def _statement(problem: Exercise) -> list[str]:
    steps = r"\qquad ".join(rf"\mbox{{${step.latex}$}}" for step in problem.steps())
    reminders = "; ".join(_reminder(each) for each in problem.reminders())
    height = "24mm" if problem.questions[0].right.ndim else "8mm"
    blanks = "".join(rf"\blank{{{each.label.latex}}}{{{height}}}" for each in problem.questions)
    where = f"Here {reminders}. " if reminders else ""
    return [_given(problem), steps, where + _prose(problem.task()), blanks]


def _reminder(reminder: notation.Math) -> str:
    """Words stay out of mathematics, where a line cannot break."""
    return (
        reminder.text
        if reminder.text.isascii() and "=" not in reminder.text
        else f"${reminder.latex}$"
    )


def _key(problem: Exercise) -> list[str]:
    return [_given(problem), "\\\\\n".join(f"${line.latex}$" for line in problem.solution())]


def _prose(text: str) -> str:
    for symbol, latex in _SYMBOLS.items():
        text = text.replace(symbol, latex)
    return text
