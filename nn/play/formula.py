"""The Formula tab: the backward pass of a typed formula, at the values of its inputs."""

import itertools
import math
from dataclasses import replace

import autograd as ag
from autograd.show import NumberFormat, from_formula, inputs_of, player_data
from nn.play.formula_program import program_of
from nn.play.request import Reply, Request

# For new inputs. If they were all 1, a difference would be 0, and so would most deltas.
_FIRST_VALUES = (2.0, 1.5, 0.5, 1.2, 0.8, 0.3, 1.8)


def answer(request: Request) -> Reply:
    """The picture and the worked solution. A `quick` one, for a drag, has no questions to guess."""
    result, inputs = _graph(request)
    scene = ag.draw(result, in_full=True, steady=True).scene
    if request.flag("quick"):
        scene = replace(scene, guesses=dict)
    warning = _warning(result)
    result.backward()
    return {
        "warning": warning,
        "inputs": [_input(name, x) for name, x in inputs.items()],
        "picture": player_data(scene),
        "solution": ag.explain(result).text() if request.flag("worked") else "",
    }


def descend(request: Request) -> Reply:
    """The inputs after one step of gradient descent, and a line of working for each."""
    rate, pen = request.number("rate"), NumberFormat()
    result, inputs = _graph(request)
    if not math.isfinite(result.data):
        raise ValueError(f"There is no step to take. {_warning(result)}")
    result.backward()
    learning = {name: x for name, x in inputs.items() if x.requires_grad}
    moved = {name: x.data - rate * x.grad for name, x in learning.items()}
    if broken := [name for name, value in moved.items() if not math.isfinite(value)]:
        raise ValueError(
            f"That step would leave {broken[0]} with no finite value. "
            "Lower the rate, or move the inputs to where the formula has a slope."
        )
    values = {name: x.data for name, x in inputs.items()} | moved
    after, _ = from_formula(request.text("text"), values)

    def change(name: str, old: float, new: float) -> str:
        return f"{name}: {pen.answer(old).text} → {pen.answer(new).text}"

    changes = [change(name, inputs[name].data, value) for name, value in moved.items()]
    return {
        "moved": moved,
        "changes": [*changes, change(result.name or "result", result.data, after.data)],
    }


def program(request: Request) -> Reply:
    """Copy as Python. Its graph has nothing fixed, or a step on fixed inputs would be a mere number."""
    _, inputs = _graph(request)
    result, _ = from_formula(request.text("text"), {name: x.data for name, x in inputs.items()})
    fixed = [name for name, x in inputs.items() if not x.requires_grad]
    return {"program": program_of(result, fixed)}


def _graph(request: Request) -> tuple[ag.Value, dict[str, ag.Value]]:
    """The result, and each input."""
    text = request.text("text")
    if not text.strip():
        raise ValueError("Type a formula, such as (w*x + b)^2.")
    given = {each.text("name"): each for each in request.parts("inputs")}
    values = dict(zip(inputs_of(text), itertools.cycle(_FIRST_VALUES)))
    values |= {name: given[name].number("value") for name in values if name in given}
    fixed = [name for name in values if name in given and given[name].flag("fixed")]
    if len(fixed) == len(values):  # then nothing would have a δ
        fixed = []
    result, variables = from_formula(text, values, fixed)
    return result, {name: variables[name] for name in values}


def _warning(result: ag.Value) -> str:
    """The rules of the backward pass give numbers even where the formula has no value."""
    if math.isfinite(result.data):
        return ""
    causes = [each.cause for each in ag.diagnose(result) if each.kind == "non-finite"]
    return " ".join([*causes[:1], "The formula has no finite value here, so no δ is its slope."])


def _input(name: str, x: ag.Value) -> Reply:
    delta = NumberFormat().answer(x.grad).text
    return {"name": name, "value": x.data, "fixed": not x.requires_grad, "delta": delta}
