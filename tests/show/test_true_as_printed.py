"""Every line of a picture, a caption and a worked solution holds on a calculator."""

import re
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import autograd as ag
import nn
from autograd import ops
from autograd.show.scene import Grid
from tests import random_graphs
from tests.show.calculator import Calculator
from tests.show.models import captions, cards, neuron, noise, texts

NAMES = ["a+b", "-x", "2", "a/b", "x²", "2x", "two words", "a)+(b", "δ", "1e-3", "w", "p,q", "a=b"]
UNARY = [ops.tanh, ops.sigmoid, ops.sin, ops.square, ops.negative, ops.relu, lambda x: x**3]
UNARY += [lambda x: x / 7, lambda x: x * (1 / 3), lambda x: x - 1, lambda x: (x * x + 1) ** (1 / 3)]
BINARY = [ops.add, ops.subtract, ops.multiply, ops.divide, ops.maximum, ops.logaddexp]

sizes = st.floats(0.999, 1.001) | st.floats(0.01, 9) | st.floats(1e-6, 1e-4) | st.floats(900, 2e6)
awkward_numbers = sizes | sizes.map(lambda x: -x)


@st.composite
def graphs(draw):
    """The loss and the first leaf of a graph with awkward numbers and names."""
    names = iter(draw(st.permutations(NAMES)))
    nodes = [ag.Value(draw(awkward_numbers), next(names)) for _ in range(draw(st.integers(1, 3)))]
    for op in draw(st.lists(st.sampled_from(UNARY + BINARY * 2), min_size=1, max_size=8)):
        other = [draw(st.sampled_from(nodes))] if op in BINARY else []
        with np.errstate(all="ignore"):
            nodes.append(op(nodes[-1], *other))
        nodes[-1].name = next(names) if draw(st.booleans()) else None
    loss = nodes[-1] + nodes[0]
    assume(all(abs(node.data) < 1e30 for node in nodes))
    assume(all(x == 0 or 1e-200 < abs(x) < 1e200 for x in ag.trace(loss).grads.values()))
    return loss, nodes[0]


@settings(max_examples=40)
@given(graphs())
def test_a_picture_and_its_captions_hold(graph):
    student = Calculator()
    student.check_picture(ag.draw(graph[0]))
    assert student.checked >= 10


@given(graphs(), st.booleans(), st.sampled_from([1.0, 0.37219]))
def test_a_solution_and_its_paths_hold(graph, focused, seed):
    student = Calculator()
    student.check_solution(ag.explain(graph[0], seed, focus=graph[1] if focused else None).text())
    assert student.checked >= 4


@settings(max_examples=40)
@given(random_graphs.programs(random_graphs.STEPS), random_graphs.seeds)
def test_a_solution_with_arrays_holds(program, seed):
    leaves = [
        ag.Tensor(x, name, True)
        for x, name in zip(random_graphs.start(seed, (3, 3)), "ab", strict=True)
    ]
    text = ag.explain(random_graphs.run(program, leaves).sum(), max_lines=500).text()
    assume(not re.search("′|array of norm", text))
    student = Calculator()
    student.check_solution(text)
    assert student.checked >= 8


@given(graphs())
def test_the_latex_has_the_digits_of_the_text(graph):
    solution = ag.explain(graph[0])
    assert re.findall(r"\d+\.\d+", solution.latex()) == re.findall(r"\d+\.\d+", solution.text())


def printed_arrays(picture, name):
    """The value and the δ on a card, as the texts of their cells."""
    (card,) = (card for card in picture.scene.cards if card.name == name)
    grids = (row for row in card.rows if isinstance(row, Grid))
    return [
        np.array([[span.text.replace("−", "-") for span, _ in row] for row in grid.rows])
        for grid in grids
    ]


def assert_holds(redone, printed):
    for number, text in zip(redone.flat, printed.flat, strict=True):
        assert abs(number - float(text)) <= 2 * 10.0 ** Decimal(text).as_tuple().exponent


@pytest.mark.parametrize("seed", range(20))
def test_a_small_convolution_holds(seed):
    x = ag.Tensor(noise(1, 1, 4, 4, seed=seed), "x", True)
    w = ag.Tensor(noise(1, 1, 2, 2, seed=seed + 100), "w", True)
    y = nn.functional.conv2d(x, w)
    picture = ag.draw(y, noise(1, 1, 3, 3, seed=seed + 200))
    (image, dx), (filter, dw), (result, dy) = (printed_arrays(picture, name) for name in "xwy")
    image, filter, dy = (cells.astype(float) for cells in (image, filter, dy))
    assert_holds(np.sum(sliding_window_view(image, (2, 2)) * filter, (2, 3)), result)
    assert_holds(np.sum(sliding_window_view(image, (3, 3)) * dy, (2, 3)), dw)
    assert_holds(np.sum(sliding_window_view(np.pad(dy, 1), (2, 2)) * np.flip(filter), (2, 3)), dx)


def test_the_small_elements_of_an_array_get_no_digits_that_only_the_large_need():
    x = ag.Tensor([1.000123456, 0.0123456], "x", True)
    assert "x = [1.000123, 0.012346]" in ag.explain((x - 1).sum()).text()


def test_norms_are_not_written_as_a_sum():
    x = ag.Tensor(np.ones((4, 4)), "x", True)
    assert (
        "δ(x) = sum of 2 deltas = (4×4 array of norm 4)" in ag.explain((3 * x - 2 * x).sum()).text()
    )


def test_a_path_that_ends_in_a_number_is_not_read_as_a_factor():
    assert "(w.0)·3" in ag.explain(ag.Value(1.0, "w.0") * 3).text()


def test_the_calculator_finds_a_false_line():
    text = ag.explain(neuron()[0]).text()
    Calculator().check_solution(text)
    with pytest.raises(AssertionError, match="comes out as"):
        Calculator().check_solution(text.replace("1.5 = 0.321", "1.5 = 0.324"))


def test_a_small_difference_gets_its_digits_and_only_that():
    a, b, c = ag.Value(1.0001), ag.Value(1.0002), ag.Value(2.71828)
    loss = (a - b) + c
    assert "v1 = a − b = 1.0001 − 1.0002 = −0.0001" in ag.explain(loss).text()
    sheet = cards(ag.draw(loss, blanks=True))
    assert [sheet[x][0] for x in "abc"] == ["1.0001", "1.0002", "2.72"]


def test_rounding_error_is_not_called_equal():
    a, b = ag.Value(0.1), ag.Value(0.2)
    assert "0.3 − 0.3 ≈ 5.55e−17" in "".join(captions(ag.draw(a + b - 0.3)))


@pytest.mark.parametrize(
    ("name", "written"),
    [("a+b", "(a+b)"), ("-x", "(-x)"), ("a/b", "(a/b)"), ("2", "‘2’"), ("0.weight", "0.weight")],
)
def test_a_name_holds_together(name, written):
    lines = texts(ag.draw(ag.Value(5.0, name) ** 2))
    assert {f"L = {written}²", f"① ∂L/∂{written} = 2·{written}"} < set(lines)


def test_two_nodes_of_one_name_are_told_apart():
    assert "L = h·h#2 = 2·3 = 6" in ag.explain(ag.Value(2.0, "h") * ag.Value(3.0, "h")).text()


def test_a_seed_is_a_factor_of_each_path():
    x = ag.Value(3.0)
    assert "L → x:  0.5 × 6 = 3\n  δ(x) = 3" in ag.explain(x**2, 0.5, focus=x).text()


def test_one_use_of_a_node_is_not_called_the_whole_derivative():
    x = ag.Value(3.0, "x")
    solution = str(ag.explain(x * x))
    assert "∂L/∂x (use 1) = x" in solution and "∂L/∂x (use 2) = x" in solution
    assert "∂L/∂x = x" not in solution and "∂L/∂x = 3 + 3 = 6" in solution
