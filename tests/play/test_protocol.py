"""What the playground's Python answers."""

import json
import math
import re

import numpy as np
import pytest

import autograd as ag
import nn
from autograd.exercises import KINDS
from autograd.show import from_formula
from nn.play.examples import EXAMPLES
from nn.play.network.recipe import CHOICES, OWN_FILE
from nn.play.protocol import Playground
from tests.play.asking import BIRDS, SETTINGS, ask, inputs, network, own_file, run

NEURON = "z = w*x + b; a = sigmoid(z); L = (a - y)^2"
CHANGES = [
    {"step": 0, "layer": 0, "neuron": 1, "input": 0, "value": -0.75},
    {"step": 7, "rate": 0.01},
    {"step": 7, "layer": 1, "neuron": 0, "input": 3, "value": 2},
]


def test_a_step_of_descent_moves_only_what_learns():
    given = inputs(w=0.8, x=1.5, b=-0.4, y=1, fixed="xy")
    reply = ask("formula descent", text=NEURON, inputs=given, rate=0.5)
    a = 1 / (1 + math.exp(-0.8))
    delta = 2 * (a - 1) * a * (1 - a)
    assert reply["moved"] == pytest.approx({"w": 0.8 - 0.5 * delta * 1.5, "b": -0.4 - 0.5 * delta})
    assert reply["changes"] == ["w: 0.8 → 0.899", "b: −0.4 → −0.334", "L: 0.0961 → 0.0707"]


@pytest.mark.parametrize(("text", "op"), [("log(-w)", "log"), ("1/(w-w)", "divide")])
def test_a_formula_with_no_value_says_so_and_takes_no_step(text, op):
    state = {"text": text, "inputs": inputs(w=0.8), "rate": 0.1}
    assert f"{op} made" in ask("formula", **state)["warning"]
    assert "no step to take" in ask("formula descent", **state)["error"]
    assert ask("formula", text="w^2", inputs=inputs(w=0.8))["warning"] == ""


@pytest.mark.parametrize("text", [NEURON, "+".join(f"tanh(w*{c})" for c in "abcd"), "w*w/(1+w)"])
def test_the_arrows_stay_where_they_are_while_an_input_moves(text):
    def arrows(w):
        svg = ask("formula", text=text, inputs=inputs(w=w), quick=True)["picture"]["svg"]
        starts = re.findall(r'class="edge">\s*<path [^>]*? d="M([-\d.]+),([-\d.]+)', svg)
        return np.array(starts, float), svg

    (first, svg), *others = map(arrows, [1, -0.837, 2.95])
    assert len(first) >= 4
    for starts, other in others:
        assert other != svg and starts == pytest.approx(first, abs=1)  # in points


def test_a_steady_picture_says_what_a_plain_one_says():
    result, _ = from_formula(NEURON, {"w": 0.8, "x": 1.5, "b": -0.4, "y": 1})
    steady, plain = (ag.draw(result, steady=each).scene for each in (True, False))
    assert [x.rows for x in steady.cards + steady.arrows] == [
        x.rows for x in plain.cards + plain.arrows
    ]


@pytest.mark.parametrize(
    "text",
    [
        NEURON,
        "(-2)^2 * x - (w - (b - x))/(x*w) + -w^2 + (-w)^2",
        "k = 2*pi; ops = sin(k*x)²; print = ops; if = max(print, w) % 3",
        "u = x*x; ag = u + w; √ag × ln(w) ÷ e",
        "w",
    ],
)
def test_the_program_of_a_formula_gives_its_numbers(text, tmp_path, capsys):
    state = {"text": text, "inputs": inputs(w=0.8, x=1.4, b=-1 / 3, fixed="x")}
    run(ask("formula program", **state)["program"], tmp_path)
    printed, shown = capsys.readouterr().out, ask("formula", **state, worked=True)["solution"]
    numbers = [re.findall(r"−?\b\d[\d.]*", each) for each in (printed, shown)]
    assert numbers[0] == numbers[1] != []
    assert (tmp_path / "backward.html").exists()


def _settings():
    yield from ({name: x} for name, choices in CHOICES.items() for x in choices if x != OWN_FILE)
    yield {"data": "3 classes", "loss": "squared", "batch": 0, "seed": 5, "hidden": [3, 2]}
    yield own_file(BIRDS, "kind")
    yield own_file(BIRDS, "mass", name='it\'s "a"\nname.csv')


@pytest.mark.parametrize("settings", [*_settings()], ids=lambda x: str([*x.values()][-1]))
def test_the_program_of_a_network_ends_at_its_loss(settings, tmp_path):
    (tmp_path / settings.get("fileName", "unused")).write_text(BIRDS)
    state = {"step": 25, "changes": CHANGES, **settings}
    program = network(what="network program", **state)["program"]
    made = run(program.partition("nn.draw(")[0], tmp_path)
    score = nn.evaluate(made["model"], made["loss_fn"], made["x"], made["y"])
    frame = network(**state)["frame"]
    assert (frame["loss"], frame["accuracy"]) == score
    deltas = nn.layer_deltas(made["model"], made["loss_fn"], made["x"][:300], made["y"][:300])
    assert frame["deltas"] == [*deltas.values()]


def test_a_reply_does_not_depend_on_what_was_asked_before():
    used, settings = Playground(), {"data": "moons", "optimizer": "Adam"}
    redone = [*CHANGES[:2], CHANGES[2] | {"value": -1}]
    history = [(0, []), (0, CHANGES[:1]), (7, CHANGES[:1]), (7, CHANGES), (7, redone)]
    history += [(30, redone), (30, CHANGES), (7, CHANGES[:2]), (3, [])]
    for step, changes in history:
        network(used, 5, data="spiral", depth=step == 30)  # another window
        state = {"step": step, "changes": changes, "depth": step == 7, **settings}
        assert network(used, **state) == network(**state)


def test_each_weight_names_its_row_on_a_card():
    reply = network(step=7, changes=CHANGES, hidden=[3, 2], depth=True)
    assert len(reply["weights"]) == 9 + 8 + 3
    for weight in reply["weights"]:
        spans = reply["picture"]["lines"][weight["row"]][0][1]
        name, value = "".join(span[0] for span in spans).replace("−", "-").split()
        assert weight["name"].endswith(f".{name}")
        assert float(value) == pytest.approx(weight["value"], rel=5e-3)
    assert network(hidden=[30], depth=True)["weights"] == []


def test_a_run_that_diverges_ends_with_a_message_and_a_picture():
    reply = network(step=500, data="a curve", hidden=[], rate=30, depth=True)
    assert "diverged" in reply["ending"] and reply["step"] < 20 and reply["picture"]["cards"]
    overflowed = network(changes=[CHANGES[0] | {"value": 1e300}], more=1, depth=True)
    assert overflowed["frame"]["loss"] is None
    assert [finding["kind"] for finding in overflowed["findings"]] == ["non-finite"]


def example(title, **changed):
    state = next(each["state"] for each in EXAMPLES if each["title"] == title)
    return network(**{"step": state["step"], **state["settings"], "depth": True} | changed)


def kinds(reply):
    return [finding["kind"] for finding in reply["findings"]]


def test_each_example_makes_its_point():
    fork, product = (ask("formula", **each["state"], worked=True) for each in EXAMPLES[:2])
    assert re.search(r"δ\(x\) = \d \+ \d = 7", fork["solution"])
    assert "∂L/∂x = 2" in product["solution"]
    assert kinds(example("Sigmoids vanish")) == ["vanishing"]
    assert kinds(example("Sigmoids vanish", activation="tanh")) == []
    assert example("ReLUs die", step=0)["frame"]["deltas"][0] > 0
    assert kinds(dead := example("ReLUs die")) == ["dead-relu"] and dead["frame"]["deltas"][0] == 0
    alike = example("A symmetric start never splits")
    assert kinds(alike) == ["symmetric"]
    assert len({x["value"] for x in alike["weights"] if re.match(r"h\d.w1", x["name"])}) == 1
    losses = [loss for _, loss in example("Too large a rate diverges")["frame"]["curve"]]
    assert np.all(np.diff(losses[1:]) > 0)  # the first step also mends the slope
    assert kinds(example("Too large a rate diverges")) == ["rising-loss"]
    assert example("Too large a rate diverges", step=50)["ending"]
    assert example("Too large a rate diverges", step=50, rate=0.3)["frame"]["loss"] < losses[0]
    assert example("XOR needs a hidden layer", step=500)["frame"]["accuracy"] < 1
    assert example("XOR needs a hidden layer", step=500, hidden=[3])["frame"]["accuracy"] == 1


@pytest.mark.parametrize("kind", KINDS)
def test_practice_sets_the_problem_that_its_program_marks(kind, tmp_path, capsys):
    questions = ask("practice", kind=kind, number=3)["problem"]["questions"]
    rows = np.reshape(questions[0]["right"], questions[0]["shape"] or (1, 1))
    typed = ["; ".join(" ".join(f"{x:.4g}" for x in row) for row in rows), ""]
    problem = run(ask("practice program", kind=kind, number=3, typed=typed)["program"], tmp_path)
    assert problem["problem"].asked == [question["name"] for question in questions]
    assert len(re.findall("(?m)^right ", capsys.readouterr().out)) == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"hidden": [10**9]}, "from 1 to 64"),
        ({"hidden": [2] * 500}, "up to 8 hidden layers"),
        ({"hidden": ["four"]}, "not 'four'"),
        ({"step": 10**12}, "to 50,000"),
        ({"rate": -1}, "above 0"),
        ({"data": "/etc/passwd"}, "one of XOR"),
        ({"changes": [CHANGES[0] | {"neuron": 9}]}, "does not have"),
        ({"data": OWN_FILE}, "Choose a CSV file"),
        ({"data": OWN_FILE, "file": "../birds.csv"}, "damaged"),
        (own_file(b"PK\x03\x04", "kind"), "Your file is a workbook"),
        (own_file("a,b\n", "b"), "Your file has no data"),
        (own_file(BIRDS, "beak"), "There is no column"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_bad_network_gets_a_plain_message(settings, words):
    assert words in network(**settings)["error"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "Type a formula"),
        ("2x", "Write products with a *"),
        ("__import__('os').getcwd()", "is not arithmetic"),
        ("x+" * 600 + "x", "The limit is 1,000"),
        ("1 + 1", "no variable"),
    ],
    ids=["empty", "product", "code", "long", "constant"],
)
def test_a_bad_formula_gets_a_plain_message(text, words):
    assert words in ask("formula", text=text, inputs=[])["error"]


@pytest.mark.parametrize("text", ["log(x)", "1/x", "sqrt(x - 1)", "exp(exp(x + 9))", "abs(x)"])
def test_a_formula_with_no_value_or_no_slope_still_has_its_picture(text):
    assert ask("formula", text=text, inputs=inputs(x=0), worked=True)["picture"]["cards"]


def test_no_damaged_field_gets_past_the_checks():
    sound = {"text": "x*x", "inputs": inputs(x=2), "rate": 0.1, "kind": "chain", "number": 1}
    sound |= {"typed": [], "settings": SETTINGS, "step": 0, "more": 0, "changes": [], "sample": 0}
    playground = Playground()
    for junk in (None, "x", -1, 1e400, 10**400, [None], [{}], {"a": 1}):
        for what in ("formula descent", "network program", "practice program"):
            damaged = [sound | {name: junk} for name in sound]
            damaged += [sound | {"settings": SETTINGS | {name: junk}} for name in SETTINGS]
            for fields in damaged if what == "network program" else damaged[: len(sound)]:
                assert "could not work" not in ask(what, playground, **fields).get("error", "")
    for text in ("", "[]", "{", "[" * 100_000, '{"ask": "\\ud800"}'):
        assert json.loads(playground.handle(text)).keys() == {"error"}
