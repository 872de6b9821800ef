import hashlib
import itertools
import subprocess

import numpy as np
import pytest

import autograd as ag
import nn.cli
from autograd.exercises import KINDS, write_folder
from autograd.exercises.kinds import problems
from autograd.show import from_formula
from tests.screens import program
from tests.teaching import student

SCALAR_KINDS = [kind for kind in KINDS if kind != "shapes"]


@pytest.mark.parametrize("kind", SCALAR_KINDS)
def test_a_problem_can_be_worked_from_its_text_alone(kind):
    for problem in itertools.islice(problems(kind, 3), 10):
        answers = student.from_the_text(problem.text())
        assert list(answers) == problem.asked
        assert problem.mark({name: f"{x:.3g}" for name, x in answers.items()})


@pytest.mark.parametrize("kind", KINDS)
def test_each_student_gets_their_own_with_kind_numbers(kind):
    made = list(itertools.islice(problems(kind, 1), 30))
    assert len({problem.text() for problem in made}) == 30
    assert ag.exercise(kind, 1, 30).text() == made[-1].text() != ag.exercise(kind, 2, 30).text()
    for problem in made:
        assert all(np.all(x * 10 == np.round(x * 10)) for _, x in problem.given())
        if kind != "shapes":
            assert all(0.02 <= abs(x) <= 400 for x in problem.answers.values())
            forks = any(len(steps) > 1 for steps in ag.trace(problem.loss).arrivals.values())
            assert forks == (kind == "graph")


def test_a_seed_gives_the_same_problems_on_any_computer():
    """Sheets that were handed out are marked later, so these must not change."""
    texts = "".join(ag.exercise(kind, 1, 5).text() for kind in KINDS)
    assert hashlib.sha256(texts.encode()).hexdigest()[:12] == "bd0c98660466"


def test_an_update_follows_from_the_learners_own_gradient():
    problem = ag.exercise("network")
    right = problem.answers
    old = right["new c"] + 0.5 * right["c"]
    marks = problem.mark(right | {"c": 2 * right["c"], "new c": old - right["c"]})
    assert (marks.wrong, marks.carried) == (["c"], ["new c"])
    assert problem.mark(right | {"new c": old - right["c"]})["new c"].slips == ("rate",)
    assert problem.mark(right | {"new c": old + 0.5 * right["c"]})["new c"].slips == ("sign",)
    assert problem.mark(right | {"new c": old}).wrong == ["new c"]


def test_the_command_writes_sheets_keys_and_pages(tmp_path):
    words = ["exercise", "--kind", "graph", "--count", "3", "--seed", "1", "--out", str(tmp_path)]
    assert nn.cli.main(words) == 0
    pages = [f"practice-0{n}.html" for n in (1, 2, 3)]
    assert sorted(p.name for p in tmp_path.iterdir()) == sorted(
        ["keys.html", "keys.tex", "sheets.html", "sheets.tex", *pages]
    )
    sheets, keys = ((tmp_path / f"{name}.html").read_text("utf-8") for name in ("sheets", "keys"))
    last_line = ag.exercise("graph", 1, 3).solution()[-1].text
    assert last_line in keys and last_line not in sheets and sheets.count("<article") == 3


@pytest.mark.parametrize("count", ["0", "501", "-1"])
def test_an_absurd_count_is_refused_and_nothing_is_written(tmp_path, capsys, count):
    assert nn.cli.main(["exercise", "--count", count, "--out", str(tmp_path / "out")]) == 1
    assert "from 1 to 500" in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_latex_compiles_with_nothing_over_the_margin(tmp_path):
    write_folder(tmp_path, list(KINDS), count=2)
    for name in ("sheets", "keys"):
        command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", name]
        log = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout
        assert "Overfull" not in log and f"Output written on {name}.pdf" in log


def test_named_steps_give_the_nodes_their_letters(capsys):
    formula = "z = w*x + b; a = sigmoid(z); (a - y)^2"
    assert nn.cli.main(["explain", formula, "w=0.8", "x=1.5", "b=-0.4", "y=1", "--focus", "z"]) == 0
    assert "∂a/∂z = a·(1 − a)" in capsys.readouterr().out
    for text in ("z = x*x\na = z\nL = a + z;", "k = 2; z = x^k;; z + z"):
        loss, nodes = from_formula(text, {"x": 3})
        loss.backward()
        assert (loss.data, nodes["x"].grad, nodes["z"].grad) == (18, 12, 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x + 1; x", "has no name"),
        ("z = x; z = z*z; z", "z has a value already"),
        ("x = 2*x; x", "x has a value already"),
        ("a = z; z = x; a", "z is used before"),
        ("z = z + x; z", "z is used before"),
        ("z = x; x^2", "does not use it"),
        ("z = x +; z", "Cannot read the formula 'z = x \\+'"),
    ],
)
def test_a_bad_step_is_named(text, words):
    with pytest.raises(ValueError, match=words):
        from_formula(text, {"x": 3})


@pytest.mark.parametrize("kind", KINDS)
def test_zeros_everywhere_earn_nothing(kind):
    problem = ag.exercise(kind, 7)
    zeros = {name: 0 * x for name, x in problem.answers.items()}
    assert problem.mark(zeros).score == 0


def test_one_wrong_rule_for_the_update_costs_one_mark():
    problem = ag.exercise("network", 7)
    right = problem.answers
    uphill = {name: x + right[name[4:]] for name, x in right.items() if name.startswith("new")}
    assert len(problem.mark(right | uphill).wrong) == 1


def test_rounding_starts_from_what_was_written():
    problem = ag.exercise("chain", 7, 6)
    assert problem.answers["y"] == pytest.approx(-3)
    assert problem.mark(problem.answers | {"y": "-3.6"}).wrong == ["y"]
    assert not ag.exercise("network", 7).mark({"w12": "-2.1", "new w12": "0.90"}).wrong


def test_feedback_on_a_matrix_says_where():
    problem = ag.exercise("shapes", 7)
    right = problem.answers
    assert problem.mark(right | {"b": ",".join(f"{x:g}" for x in right["b"])})
    right["W"][1, 0] += 1
    marks = problem.mark(right | {"b": right["Y"][0]}, hints=True)
    assert "number 1 in row 2" in marks["W"].feedback and marks["b"].slips == ("fork",)
