"""The page that marks itself, and the player's guesses, in each browser and at each size."""

import json
import random
import re

import numpy as np
import pytest

import autograd as ag
from autograd.exercises import KINDS, write_folder
from autograd.marking import RULES, page_data
from autograd.marking.answers import read
from autograd.show import bundle, from_formula, player_data
from autograd.show.web.page import FOLDER
from tests.teaching import student


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exercises")
    write_folder(folder, list(KINDS), seed=1)
    formula = "z = w*x + b; a = sigmoid(z); (a - y)^2 + w^2"
    loss, _ = from_formula(formula, {"w": 0.8, "x": 1.5, "b": -0.4, "y": 1}, ["x", "y"])
    ag.draw(loss).save(folder / "player.html")
    return folder


def type_into(screen, selector, text):
    screen.click(selector)
    screen.run("(s) => document.querySelector(s).select()", selector)
    screen.press(*text, "Enter")


def papers(problem, chance):
    """Right, rounded, with each slip, with gaps, and with numbers that are off or unreadable."""
    right = problem.answers
    found = [
        right,
        {name: -x for name, x in right.items()},
        {n: np.transpose(x) for n, x in right.items()},
    ]
    if problem.title != "Matrices":
        slipped = (
            student.with_a_slip(problem, slip, 0, student.to_digits(3)) for slip in student.SLIPS
        )
        found += [right | each[0] for each in slipped if each]
    for _ in range(6):
        factors = (1, 1, 1, 1.004, 1.03, 2, 0)
        found.append(
            {n: x * chance.choice(factors) for n, x in right.items() if chance.random() < 0.9}
        )
    for answers in found:
        write = {"float_kind": f"{{:.{chance.choice([1, 2, 3, 3, 4])}g}}".format}
        yield {name: np.array2string(np.array(x), formatter=write) for name, x in answers.items()}


@pytest.mark.parametrize("kind", KINDS)
def test_the_page_marks_as_python_does(screen, folder, kind):
    screen.open(folder / "practice-01.html")
    problem = ag.exercise(kind, 2)
    typed = [
        {name: re.sub(r"\s+", " ", text) for name, text in paper.items()}
        for paper in papers(problem, random.Random(0))
    ]
    marking = bundle(FOLDER / "marking.js")
    script = f"(qs, papers, rules) => papers.map((p) => {marking}.markPaper(qs, p, rules, false))"
    rows = [[paper.get(name, "") for name in problem.asked] for paper in typed]
    for paper, on_page in zip(
        typed, screen.run(script, page_data(problem.questions), rows, RULES), strict=True
    ):
        marks = problem.mark(paper)
        has_gaps = len(paper) < len(problem.asked) or {"0", "-0"} & set(paper.values())
        for theirs, ours in zip(on_page, marks.each.values(), strict=True):
            if not has_gaps:
                assert ours.feedback.endswith(theirs["feedback"]), paper
            # Past a gap, only Python looks for slips in the steps that were left out.
            is_found_past_a_gap = has_gaps and (theirs["outcome"], ours.outcome) == (
                "wrong",
                "carried",
            )
            assert theirs["outcome"] == ours.outcome or is_found_past_a_gap, paper


def test_the_page_reads_a_number_as_python_does(screen, folder):

    screen.open(folder / "practice-01.html")
    texts = [
        "0.20",
        "−1.33 × 10⁻¹",
        "- 0,13",
        "3 / 8",
        "120",
        "120.0",
        ".5",
        "1e3",
        "1 2; 3 4",
        "0",
    ]
    texts += ["[[1, 2], [3, 4]]", "1,234", "1/0", "a", "1 2; 3", "1e999", "[]", "1/2/3", "½", "+2."]
    script = f"(texts) => texts.map((x) => {bundle(FOLDER / 'answers.js')}.readAnswer(x))"
    for text, on_page in zip(texts, screen.run(script, texts), strict=True):
        if "error" in on_page:
            with pytest.raises(ValueError, match="no number"):
                read("w", text)
        else:
            ours = read("w", text)
            assert (
                on_page["values"] == ours.value.ravel().tolist()
                and on_page["digits"] == ours.digits
            )
            assert on_page["units"] == pytest.approx(ours.unit.ravel())


def test_a_student_works_the_page_and_a_reload_loses_nothing(screen, folder):
    screen.open(folder / "practice-01.html")
    problem = ag.exercise("chain", 1)
    first, second, *_ = (f"section .answer:nth-child({n}) input" for n in (3, 4))
    type_into(screen, first, f"{-problem.answers['s']:.3g}")
    assert screen.text(".feedback").startswith("✗ That is what you get if a sign is lost")
    assert f"{problem.answers['s']:.3g}" not in screen.text(".feedback")
    type_into(screen, second, f"{-problem.answers['v']:.3g}")
    assert screen.texts(".feedback")[1].startswith("✓ It follows")
    screen.click(".hint")
    assert (
        screen.texts(".feedback")[2].startswith("u is used in")
        and screen.text(".bar b") == "1 of 6 marks"
    )
    assert screen.run("() => document.documentElement.scrollWidth") <= screen.width
    screen.open(folder / "practice-01.html")
    assert float(screen.each(first, "part.value")[0]) == pytest.approx(-problem.answers["s"], 0.01)


def test_guessing_first_in_the_player(screen, folder):
    screen.open(folder / "player.html")
    screen.click(".guessing")
    assert screen.text(".guess span") == "What is δ(v3)?"
    for _ in range(2):
        type_into(screen, ".guess input", "1")
    assert screen.text(".guess span") == "What is the delta from v4 to w?"
    type_into(screen, ".guess input", "0.8")
    assert "the exponent is not brought down" in screen.text(".guess p")
    assert "1.6" not in screen.text(".guess p") + screen.text(".caption")
    type_into(screen, ".guess input", "1.6")
    assert screen.text(".guess p") == "Right." and "1.6" in screen.text(".caption")
    screen.press(*["PageDown"] * 5)
    assert screen.text(".guess span") == "What is δ(w)?"
    type_into(screen, ".guess input", "-0.199")
    assert "all of its deltas add up" in screen.text(".guess p")
    assert screen.run("() => document.documentElement.scrollHeight") <= screen.height


def test_an_exercise_or_a_forward_pass_holds_no_guesses():
    x = ag.Value(3.0, "x")
    assert len(player_data(ag.draw(x * x).scene)["guesses"]) == 2
    for options in ({"blanks": True}, {"forward_only": True}):
        assert not player_data(ag.draw(x * x, **options).scene)["guesses"]


@np.errstate(all="ignore")
def test_a_graph_with_inf_in_it_still_gives_a_page():
    x = ag.Value(0.0, "x")
    json.dumps(
        player_data(ag.draw((x.sqrt() + 1 / x) * 2 + x * x).scene)["guesses"], allow_nan=False
    )
