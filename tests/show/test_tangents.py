"""`forward_from=`: tangents in pictures and in worked solutions."""

import re
import subprocess

import numpy as np
import pytest
from hypothesis import assume, given, settings

import autograd as ag
import nn
from autograd.inspection.tangents import tangent_trace
from autograd.show import text_height
from nn.cli import main
from tests import random_graphs
from tests.browser import opened
from tests.op_cases import CASES, bound, parts
from tests.screens import program
from tests.show.calculator import MARK, NUMBER, Calculator
from tests.show.models import arrows, captions, cards, neuron, noise, texts
from tests.show.reading import evaluate
from tests.show.test_player import OVERLAPS, SHOWN
from tests.show.test_true_as_printed import graphs


def product():
    a, b = ag.Value(2.0, "a"), ag.Value(1.0, "b")
    c, d = a + b, b + 1
    c.name, d.name = "c", "d"
    loss = c * d
    loss.name = "L"
    return loss, a, b


def layer():
    w, x = ag.Tensor([[0.5, -1], [2, 0.3]], "W", True), ag.Tensor([1.0, 2.0], "x")
    h = (w @ x).tanh()
    return (ag.softmax(h) * h).sum(), w


def test_each_arrow_multiplies_and_a_join_adds():
    loss, _, b = product()
    picture = ag.draw(loss, forward_from=b)
    assert cards(picture) == {
        "a": ["2", "τ 0"],
        "b": ["1", "τ 1"],
        "c = a + b": ["3", "τ 1"],
        "d = b + 1": ["2", "τ 1"],
        "L = c·d": ["6", "τ 5", "= 2 + 3"],
    }
    assert ["④ ∂L/∂d = c", "1 × 3 = 3"] in arrows(picture)
    assert captions(picture)[-2].endswith("to L. τ(L) = 2 so far, waiting for 1 more.")
    assert "dir=forward" in picture.source and "dir=back" not in picture.source
    assert b.grad == 0


def test_it_may_start_midway_with_a_seed_and_uses_the_numbers_that_were_seen():
    w = ag.Value(3.0, "w")
    z = 2 * w
    loss = z * z + w
    w.data = 100.0
    assert ag.explain(loss, forward_from=w).text().endswith("∂loss/∂w = 24 + 1 = 25")
    assert cards(ag.draw(loss, forward_from=w))["w"] == ["3", "τ 1"]
    assert ag.explain(loss, 0.5, forward_from=z).text().endswith("τ(loss) = 6")
    assert ag.explain(loss, ag.Value(2.0), forward_from=z).text().endswith("τ(loss) = 24")
    assert ag.explain(w, forward_from=w).text().endswith("∂w/∂w = 1")


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@np.errstate(all="ignore")
def test_the_tangent_of_every_op_is_that_of_jvp(case):
    rng = np.random.default_rng(0)

    @settings(max_examples=3)
    @given(case.inputs)
    def check(inputs):
        f, tensors = bound(case.f, inputs)
        xs = [t.numpy() + rng.uniform(1e-3, 2e-3, t.shape) for t in tensors]
        for i, x in enumerate(xs):

            def alone(x, i=i):
                result = f(*map(ag.Tensor, xs[:i]), x, *map(ag.Tensor, xs[i + 1 :]))
                return np.concatenate([np.ravel(part) for part in parts(result)]) * 1.0

            start, direction = ag.Tensor(x, requires_grad=True), rng.normal(size=np.shape(x))
            result, expected = alone(start), ag.jvp(alone, (x,), (direction,))[1]
            if getattr(result, "requires_grad", False) and np.isfinite(expected).all():
                found = tangent_trace(result, direction, start).grads[result]
                np.testing.assert_allclose(found, expected, atol=1e-9 * (1 + abs(expected).sum()))
                assert ag.explain(result, direction, forward_from=start).latex()

    check()


def tame(graph):
    tangents = tangent_trace(graph[0], None, graph[1]).grads.values()
    assume(all(x == 0 or 1e-200 < abs(x) < 1e200 for x in tangents))
    return graph


@given(graphs())
def test_a_solution_holds_on_a_calculator(graph):
    loss, start = tame(graph)
    student = Calculator()
    student.check_solution(ag.explain(loss, 0.37219, forward_from=start).text().replace("τ", "δ"))
    assert student.checked >= 4


@pytest.mark.slow
@settings(max_examples=25)
@given(graphs())
def test_a_picture_holds_on_a_calculator(graph):
    loss, start = tame(graph)
    student = Calculator()
    student.check_picture(ag.draw(loss, forward_from=start), "τ")
    assert student.checked >= 7  # as many as a single sum has


def check_array_steps(text):
    """Redo each share of a tangent from its rule, and return how many there were."""
    given, forward, sweep, _ = (part.split("\n")[1:] for part in text.split("\n\n"))
    student, tangents = Calculator(), {}
    for line in given + forward:
        sides = re.split(" [=≈] ", line.strip())
        student.learn(sides[0], sides[-1])
    for line in sweep:
        *working, outcome = re.split(" {3,}", line.strip())
        name, *sides = re.split(" [=≈] ", outcome.split(" so far")[0])
        student.check_chain(outcome.split(" so far")[0])
        is_first = name not in tangents
        tangents[name] = np.array(evaluate(sides[-1]), float)
        if not working or not is_first or re.search("≈|applied to|in its place", line):
            continue
        rule = working[1]
        if len(working) == 3:
            rule = f"τ({working[0].split()[1]}) · ({rule.split(' = ', 1)[1]})"
        known = {f"tangent_{key[2:-1]}": x for key, x in tangents.items()}
        student.check(
            re.sub(r"τ\((\w+)\)", r"tangent_\1", rule).split(", broadcast")[0], sides[-1], **known
        )
    return student.checked


@pytest.mark.slow
@settings(max_examples=40)
@given(random_graphs.programs(random_graphs.STEPS), random_graphs.seeds)
def test_a_solution_with_arrays_holds(steps, seed):
    a, b = (ag.Tensor(x, requires_grad=True) for x in random_graphs.start(seed, (3, 3)))
    loss = (random_graphs.run(steps, [a, b]) + a).sum()
    text = ag.explain(loss, noise(3, 3), forward_from=a, max_lines=500).text()
    assume(not re.search("′|array of norm", text))
    assert check_array_steps(text) >= 2


def test_the_rules_of_a_layer_and_of_softmax_hold():
    x, w, b = (ag.Tensor(noise(*shape), requires_grad=True) for shape in [(2, 3), (2, 3), (2,)])
    y = np.cumsum(ag.softmax(ag.ops.linear(x, w, b)).T, 1).mean(axis=1)
    for start in (x, w, b):
        text = ag.explain(y, noise(*start.shape, seed=1), forward_from=start).text()
        assert check_array_steps(text) == 5
    with pytest.raises(AssertionError, match="comes out as"):
        check_array_steps(text.replace("cumsum(τ", "cumprod(τ"))


def test_an_array_says_its_direction_and_the_check_follows_it():
    loss, w = layer()
    loss.backward()
    assert "every element of W moves by 1" in "".join(texts(ag.draw(loss, forward_from=w)))
    for direction in (np.ones((2, 2)), np.array([[0, 2], [0, 0]])):
        text = ag.explain(loss, direction, forward_from=w, check=True).text()
        slope = re.search(rf"= ({NUMBER})   measured slope \1$", text)[1]
        assert evaluate(slope) == pytest.approx(np.sum(w.grad * direction), rel=5e-3)
    assert "W moves in the direction τ(W)" in text


def test_the_check_finds_a_wrong_rule_and_plain_numbers_will_do():
    wrong = ag.elementwise("cube", lambda x: x**3, lambda y, x: 2 * float(x) ** 2)
    x = ag.Value(2.0)
    text = ag.explain(wrong(x), forward_from=x, check=True).text()
    assert text.endswith("= 8   measured slope 12, which disagrees")


def test_an_exercise_holds_no_answer(tmp_path):
    loss, w, _ = neuron()
    page = ag.draw(loss, forward_from=w, blanks=True).save(tmp_path / "a.html").read_text()
    solution = ag.explain(loss, forward_from=w, blanks=True)
    for text in (page, solution.text(), solution.latex()):
        assert not re.search(r"[ >](0\.321|0\.214|1\.92)\b", text)
    assert "1 × ____ = ____" in solution.text()
    assert "τ 1.92086" in texts(ag.draw(loss, forward_from=w, digits=6))


def test_pictures_fill_a_slide():
    for loss, start, *_ in (product(), neuron(), layer()):
        assert text_height(ag.draw(loss, forward_from=start).scene) >= 12


def test_a_network_folds_into_its_layers():
    mlp, x = nn.MLP(3, [4, 4, 1], "tanh"), ag.Value(1.0)
    y = mlp([x, -2.0, 0.5])
    y.backward()
    picture = ag.draw(y, forward_from=x)
    assert [card.name for card in picture.scene.cards] == ["x", "layers.0", "layers.1", "layers.2"]
    assert evaluate(cards(picture)["layers.2"][-1][2:]) == pytest.approx(x.grad, rel=5e-3)
    assert [re.sub(f"{MARK}|, .*", "", each[0]) for each in arrows(picture)] == [
        "τ 1",
        "4 tangents",
        "4 tangents",
    ]
    assert len(picture.scene.depths()) == 3


def test_an_arrow_into_a_convolution_carries_its_share():
    x, w = ag.Tensor(noise(1, 1, 4, 4)), ag.Tensor(noise(1, 1, 2, 2), requires_grad=True)
    size = np.linalg.norm(nn.functional.conv2d(x, np.ones(w.shape)).numpy())
    picture = ag.draw(nn.functional.conv2d(x, w), forward_from=w)
    assert f"Σ τ(w) × its window (‖τ‖ {size:.3g})" in captions(picture)[-1]


def test_a_long_graph_stays_within_the_limits():
    y = x = ag.Value(0.5)
    for i in range(1500):
        y = y.sin() if i.bit_count() % 2 else y + x
    assert len(ag.draw(y, forward_from=x).scene.cards) <= 48
    assert "more. Raise the line limit" in ag.explain(y, forward_from=x).text()


@pytest.mark.parametrize("show", [ag.draw, ag.explain])
def test_what_makes_no_sense_is_refused(show):
    loss, a, b = product()
    for options, words in [
        ({"forward_from": b, "focus": a}, "leave the focus out"),
        ({"forward_from": "b"}, "as in forward_from=w"),
        ({"forward_from": [a, b]}, "starts at one node"),
        ({"forward_from": ag.Value(1.0, "z")}, "No tangent flows from the Value 'z'"),
        ({"forward_from": b, "seed": [1, 0]}, r"shape, \(\), and has \(2,\)"),
    ]:
        with pytest.raises((TypeError, ValueError), match=words):
            show(loss, **options)
    with pytest.raises(ValueError, match="one of the two"):
        ag.draw(loss, forward_from=b, forward_only=True)


def test_the_command_draws_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert not main(["draw", "x*y", "x=2", "y=3", "--forward-from", "x"])
    assert "Tangents from x" in (tmp_path / "forward.svg").read_text("utf-8")
    assert main(["draw", "x*y", "x=2", "y=3", "--forward-from", "z"])
    assert "--forward-from takes one of the variables: x, y" in capsys.readouterr().err


@pytest.mark.slow
def test_the_latex_compiles(tmp_path):
    loss, w = layer()
    graphs = [neuron()[:2], (loss, w), (np.concatenate([w, w]).max(axis=0) * loss, w)]
    solutions = [ag.explain(y, forward_from=start, check=True).latex() for y, start in graphs]
    body = "".join(rf"\[{each}\]" for each in solutions)
    source = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "a.tex").write_text(source, "utf-8")
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode == 0


@pytest.mark.slow
def test_the_player_shows_a_join_waiting_and_then_its_sum(tmp_path):
    loss, _, b = product()
    with opened(ag.draw(loss, forward_from=b).save(tmp_path / "a.html")) as page:
        page.keyboard.press("End")
        assert {"τ 5", "= 2 + 3"} < set(page.evaluate(SHOWN))
        assert page.evaluate(OVERLAPS) == []
        page.keyboard.press("ArrowLeft")
        shown = set(page.evaluate(SHOWN))
        assert {"waiting", "2 so far"} < shown and "τ 5" not in shown
