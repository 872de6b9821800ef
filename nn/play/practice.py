"""The Practice tab: a generated problem, which the page marks as `chalkgrad exercise`'s pages do."""

import autograd as ag
from autograd.exercises import KINDS, Exercise
from autograd.exercises.as_html import problem_data
from autograd.exercises.sheet import MEANING
from autograd.marking import RULES
from autograd.show import player_data
from nn.play.request import Reply, Request

_MOST_PROBLEMS = 1_000_000


def kinds(request: Request) -> Reply:
    return {"kinds": [*KINDS]}


def answer(request: Request) -> Reply:
    """The problem, and its picture: with blanks, or `solved`."""
    problem = _problem(request)
    is_solved = request.flag("solved")
    scene = ag.draw(problem.loss, blanks=not is_solved, in_full=True).scene
    return {
        "problem": problem_data(problem),
        "meaning": MEANING,
        "rules": RULES,
        "picture": player_data(scene),
        "frame": scene.still if is_solved else scene.backward_from,
    }


def program(request: Request) -> Reply:
    """Copy as Python: the same problem, marking what has been typed."""
    pairs = zip(_problem(request).asked, request.texts("typed"), strict=False)
    answers = {name: typed for name, typed in pairs if typed.strip()}
    lines = [
        "import autograd as ag",
        "",
        f"problem = ag.exercise({request.text('kind')!r}, seed={_seed(request)})",
        "print(problem)",
        f"print(problem.mark({answers!r}, hints=True))",
    ]
    return {"program": "\n".join(lines) + "\n"}


def _problem(request: Request) -> Exercise:
    return ag.exercise(request.choice("kind", KINDS), _seed(request))


def _seed(request: Request) -> int:
    return request.whole("number", 1, _MOST_PROBLEMS)
