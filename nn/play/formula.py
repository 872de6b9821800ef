"""The Formula tab: the backward pass of a typed formula, at the values of its inputs."""

import autograd as ag
from autograd.show import from_formula, inputs_of, player_data
from nn.play.request import Reply, Request


def answer(request: Request) -> Reply:
    """The picture and the worked solution. An input that the page has no value for starts at 1."""
    text = request.text("text")
    given = {each.text("name"): each for each in request.parts("inputs")}
    values = {n: given[n].number("value") if n in given else 1.0 for n in inputs_of(text)}
    fixed = [name for name in values if name in given and given[name].flag("fixed")]
    result, _ = from_formula(text, values, fixed)
    return {
        "inputs": [{"name": n, "value": x, "fixed": n in fixed} for n, x in values.items()],
        "picture": player_data(ag.draw(result, in_full=True).scene),
        "solution": ag.explain(result).text(),
    }
