import itertools
from fractions import Fraction

import numpy as np
import pytest

import autograd as ag
from autograd.exercises.kinds import problems
from autograd.show import from_formula
from tests.teaching import student

KINDS = ("chain", "graph", "neuron", "network")


def some(kind, count):
    return list(itertools.islice(problems(kind, 7), count))


def neuron():
    """δ(a) = −0.620, δ(z) = δ(b) = −0.1326, and δ(w) = 1.6 − 0.1990 = 1.401."""
    formula = "z = w*x + b; a = sigmoid(z); (a - y)^2 + w^2"
    return from_formula(formula, {"w": 0.8, "x": 1.5, "b": -0.4, "y": 1}, ["x", "y"])[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "rounded",
    [*map(student.to_digits, (2, 3, 4)), lambda x: round(x, 3), lambda x: round(x, 4), float],
)
def test_right_answers_rounded_at_each_step_get_full_marks(kind, rounded):
    for problem in some(kind, 3 if kind == "network" else 12):
        answers = student.worked(problem.loss, rounded)
        assert (marks := ag.mark(problem.loss, answers)).score == 1, marks
        assert not marks.carried
        leaves = {name: answers[name] for name in ag.mark(problem.loss, {}).missing}
        assert (marks := ag.mark(problem.loss, leaves)), marks


@pytest.mark.parametrize("slip", student.SLIPS)
@pytest.mark.parametrize("rounded", [float, student.to_digits(3)])
def test_a_planted_slip_is_named_and_counts_once(slip, rounded):
    planted = alone = 0
    for seed, problem in enumerate(some("graph", 25) + some("neuron", 8) + some("network", 3)):
        if found := student.with_a_slip(problem, slip, seed, rounded):
            answers, where = found
            marks = ag.mark(problem.loss, answers)
            assert marks.wrong == [where] and slip in marks[where].slips, (problem, marks)
            assert marks.score == pytest.approx(1 - 1 / len(answers))
            planted, alone = planted + 1, alone + (marks[where].slips == (slip,))
    assert planted >= 15 and alone >= planted / 2, "another slip may fit too, but mostly does not"


def test_a_slip_is_found_at_a_step_that_was_not_written_down():
    marks = ag.mark(neuron(), {"b": -0.428}, asked=[])
    assert marks["b"].slips == ("value for slope",) and "a = σ(z)" in marks["b"].feedback


def test_a_number_that_no_slip_explains_gets_no_name():
    assert ag.mark(neuron(), {"b": 7.3})["b"].slips == ()


def test_a_second_mistake_counts_too():
    marks = ag.mark(neuron(), {"a": 0.62, "z": 0.133, "b": 0.133, "w": 1.6})
    assert (marks.wrong, marks.carried, marks["w"].slips[0]) == (["a", "w"], ["z", "b"], "fork")
    assert marks.score == 0.5 and not marks


def test_the_same_nonsense_everywhere_earns_nothing():
    a, b = ag.Value(1.0, "a"), ag.Value(2.0, "b")
    assert ag.mark(a + b, {"a": 99, "b": 99}).score == 0


def test_a_missing_transpose_is_named():
    rng = np.random.default_rng(0)
    for _ in range(10):
        x, w, seed = rng.integers(-5, 6, (3, 3, 3)).astype(float)
        y = ag.Tensor(x, "X", True) @ ag.Tensor(w, "W", True)
        assert ag.mark(y, {"X": seed @ w.T, "W": x.T @ seed}, seed=seed)
        marks = ag.mark(y, {"X": seed @ w, "W": (x.T @ seed).T}, seed=seed)
        assert marks["X"].slips == marks["W"].slips == ("transpose",)


def test_another_shape_is_wrong_and_says_why():
    problem = ag.exercise("shapes", 1, 30)
    right = problem.answers
    marks = problem.mark(right | {"W": right["W"].T, "b": right["Y"], "X": [1, 2]})
    assert [marks[name].slips for name in "WbX"] == [("transpose",), ("fork",), ("shape",)]


@pytest.mark.parametrize(
    "written",
    [
        -0.13,
        -0.133,
        -0.1326,
        "-0.13",
        "−0.133",
        " - 0,13 ",
        "-1.3e-1",
        "−1.33 × 10⁻¹",
        "-1.3*10^-1",
        np.float32(-0.133),
        ag.Value(-0.13),
        np.array(-0.13),
        [-0.13],
        "-.133",
    ],
)
def test_ways_to_write_a_right_answer(written):
    assert ag.mark(neuron(), {"b": written}, asked="b")


@pytest.mark.parametrize("written", [-0.1, "-0.1", -0.15, -0.136, "-0.1300", 0, "-2/15", 0.13])
def test_an_answer_has_to_agree_to_its_digits_and_two_at_least(written):
    assert ag.mark(neuron(), {"b": written}).wrong == ["b"]


@pytest.mark.parametrize("written", ["3/8", "3 / 8", Fraction(3, 8), 0.375, 0.38, "0.37"])
def test_an_exact_answer_may_be_a_fraction(written):
    x = ag.Value(1.0, "x")
    assert ag.mark(3 * x / 8, {"x": written})


def test_zero_is_right_only_where_it_is_exact():
    x = ag.Value(-1.0, "x")
    assert ag.mark(x.relu(), {"x": 0}) and ag.mark(x * 0.1 + x * 0.2 - x * 0.3, {"x": "0"})
    assert not ag.mark(x * 1e-9, {"x": 0})


def test_what_is_asked_and_not_answered_costs_marks():
    marks = ag.mark(neuron(), {"z": -0.13, "w": 1.4, "a": None})
    assert (marks.missing, marks.score) == (["a", "b"], 0.5)
    assert ag.mark(neuron(), {"z": -0.13}, asked=["z", "a"]).missing == ["a"]


def test_hints_give_no_answer_away():
    marks = ag.mark(neuron(), {"a": 0.62, "z": 0.133}, hints=True)
    assert "a sign is lost" in str(marks) and "z = w·x + b" in str(marks)
    assert not any(number in str(marks) for number in ("−0.62", "−0.13", "1.4"))


def test_the_feedback_has_the_line_that_was_wanted():
    line = "δ(w) = δ(L) × 2·w + δ(z) × x = 1 × 1.6 + (−0.133) × 1.5 = 1.4"
    assert line in str(ag.mark(neuron(), {}))


def test_nodes_go_by_their_variables_or_by_themselves_and_keep_their_grads():
    w = ag.Value(3.0)
    square = w * w
    assert ag.mark(square * 2, {"square": 2, w: 12}) and w.grad == 0


@pytest.mark.parametrize(
    ("answers", "error", "words"),
    [
        ({"W": 1}, ValueError, "Did you mean 'w'"),
        ({"x": 1}, ValueError, "Nothing that can be answered is called 'x'"),
        ({ag.Value(1.0): 1}, ValueError, "No δ reaches"),
        ([0.2], TypeError, "by name"),
        *(
            ({"w": bad}, ValueError, "answer for w is no number")
            for bad in [
                "a*(1-a)",
                "1/0",
                "1,234",
                True,
                float("nan"),
                "1e999",
                [[1], [1, 2]],
                [],
                1j,
                10**400,
            ]
        ),
    ],
)
def test_bad_input_gets_a_clear_error(answers, error, words):
    with pytest.raises(error, match=words):
        ag.mark(neuron(), answers)


def test_what_nobody_could_work_by_hand_is_refused():
    x = ag.Value(0.0, "x")
    with pytest.raises(ValueError, match="up to 500 nodes"):
        ag.mark(sum([x] * 600), {"x": 600})
    with pytest.raises(ValueError, match="not finite"):
        ag.mark(x.sqrt(), {"x": 1})


def test_a_plainly_wrong_answer_is_not_put_down_to_its_digits():
    x = ag.Value(3.0, "x")
    assert "That is not right" in str(ag.mark(x * 6, {"x": "10"}))
