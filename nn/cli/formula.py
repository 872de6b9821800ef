"""`chalkgrad draw` and `chalkgrad explain`: the backward pass of a typed formula."""

import math
import re
from argparse import ArgumentParser, Namespace, _SubParsersAction

import numpy as np

import autograd as ag
from autograd.inspection.notation import printable, shortened
from autograd.show import as_python, from_formula


def add_commands(commands: _SubParsersAction[ArgumentParser]) -> None:
    """Add `draw` and `explain`, and their flags."""
    draw = commands.add_parser("draw", help="draw the backward pass of a formula")
    explain = commands.add_parser("explain", help="work through the backward pass of a formula")
    for command, run in ((draw, _draw), (explain, _explain)):
        command.add_argument("formula", help='such as "z = w*x + b; sigmoid(z)^2"')
        command.add_argument("values", nargs="*", metavar="name=value", help="such as w=0.8")
        command.add_argument("--focus", metavar="NAME", help="keep only the paths to one variable")
        command.add_argument(
            "--forward-from", metavar="NAME", help="forward mode: the tangents from one variable"
        )
        command.add_argument("--blanks", action="store_true", help="make an exercise of it")
        command.add_argument("--digits", type=int, default=3, help="significant digits (default 3)")
        command.set_defaults(run=run)
    draw.add_argument(
        "--out",
        help=".svg, .png, .pdf, .dot, .html or .gif (default backward.svg, or forward.svg)",
    )
    explain.add_argument(
        "--check", action="store_true", help="nudge each input, and measure the slope"
    )
    explain.add_argument("--latex", action="store_true", help="print LaTeX")


def not_a_flag(word: str) -> str:
    """A space in front keeps argparse from taking the formula -x*y for a flag."""
    return f" {word}" if re.match(r"-[^-]|--[^a-z]", word) and word != "-h" else word


def _draw(options: Namespace) -> None:
    result, focus, start = _graph(options)
    picture = ag.draw(
        result, focus=focus, forward_from=start, blanks=options.blanks, digits=options.digits
    )
    path = options.out or ("backward.svg" if start is None else "forward.svg")
    print(printable(f"Wrote {picture.save(path)}"))


def _explain(options: Namespace) -> None:
    result, focus, start = _graph(options)
    solution = ag.explain(
        result,
        focus=focus,
        forward_from=start,
        blanks=options.blanks,
        digits=options.digits,
        check=options.check,
        max_lines=1000,
    )
    print(printable(solution.latex()) if options.latex else solution)


def _graph(options: Namespace) -> tuple[ag.Value, ag.Value | None, ag.Value | None]:
    """The formula's result, the variable to focus on, and the one to go forward from."""
    result, variables = from_formula(options.formula, _values(options.values))

    def chosen(flag: str, name: str | None) -> ag.Value | None:
        if name is not None and as_python(name) not in variables:
            raise ValueError(f"{flag} takes one of the variables: {', '.join(variables)}.")
        return None if name is None else variables[as_python(name)]

    return result, chosen("--focus", options.focus), chosen("--forward-from", options.forward_from)


def _values(words: list[str]) -> dict[str, float]:
    """From a=1 b=2, and from `a = 1, b = 2` too."""
    values: dict[str, float] = {}
    text = re.sub(r" ?= ?", "=", as_python(" ".join(words)))
    for pair in filter(None, re.split(r"[,;]? |[,;](?!\d)", text)):
        name, _, number = pair.partition("=")
        if name in values:
            raise ValueError(f"{shortened(name)} is given two values.")
        values[name] = _number(number)
        if not name.isidentifier() or not math.isfinite(values[name]):
            raise ValueError(
                f"Cannot read {shortened(pair)!r}. Write a value as in x=1.5, and put the formula in quotes."
            )
    return values


@np.errstate(all="ignore")
def _number(text: str) -> float:
    """A number, or arithmetic on numbers, such as 1/3 or pi/2. NaN if it is neither."""
    try:
        return from_formula(f"({text}) + _", {"_": 0})[0].data
    except ValueError:
        return math.nan
