import itertools
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd as ag
from autograd.show import scene
from tests.checking.engines import IN_A_TUPLE, Paths, Single, Stored, planted
from tests.conftest import need

ALL_RIGHT = ["Every value and every grad is right."]


@pytest.fixture
def right(tmp_path):
    return planted(tmp_path)


def cards(picture):
    """The text of each card in the still picture, by its name."""
    now = picture.scene.still
    return {
        card.name: [" ".join(span.text for span in row.at(now)) for row in card.rows]
        for card in picture.scene.cards
    }


def marked(picture):
    return [card.name for card in picture.scene.cards if card.border == scene.BROKEN]


def fork(cls):
    a, b = cls(2.0), cls(3.0)
    c = a * b
    loss = c.tanh() + c * a
    for name, node in {"a": a, "b": b, "c": c}.items():
        node.label = name
    return loss, a, c


def test_micrograds_graph_is_drawn_with_its_names_and_left_as_it_was():
    micrograd = need("micrograd.engine").Value
    w, x = micrograd(3.0), micrograd(-2.0)
    loss = (w * w / x - x) ** 2
    before = ag.draw(loss)
    assert before.scene.forward_only and "δ" not in before.source and w.grad == 0
    loss.backward()
    picture = ag.draw(loss)
    assert picture.scene.notes == ALL_RIGHT
    assert cards(picture)["w"] == ["w", "3", "δ 15", "= 7.5 + 7.5"]
    assert w.grad == 15
    assert "δ" not in ag.draw(loss, forward_only=True).source


def test_the_first_wrong_grad_is_marked_and_what_follows_from_it_is_not(tmp_path):
    loss, _, _ = fork(planted(tmp_path, ("(1 - out.data**2)", "(1 + out.data**2)")))
    loss.backward()
    picture = ag.draw(loss)
    assert marked(picture) == ["c"]
    assert cards(picture)["c"][2:4] == ["δ 4", "should be 2"]
    assert picture.scene.notes[0] == "The first wrong number: c.grad is 4, and should be 2."


def test_a_wrong_value_comes_before_any_grad(tmp_path):
    loss, _, _ = fork(planted(tmp_path, ("self.data * other.data", "self.data + other.data")))
    assert cards(ag.draw(loss))["c"] == ["c = a·b", "5", "should be 6"]
    loss.backward()
    assert marked(ag.draw(loss)) == ["c"]


def test_a_square_in_a_set_gets_both_its_deltas(tmp_path):
    a = planted(tmp_path, (".grad +=", ".grad ="))(3.0)
    loss = a * a
    loss.backward()
    assert cards(ag.draw(loss))["a"] == ["a", "3", "δ 3", "should be 6", "= 3 + 3"]


def test_a_sweep_that_stops_or_goes_the_wrong_way_is_marked(tmp_path):
    loss, _, _ = fork(planted(tmp_path, ("reversed(order)", "order")))
    loss.backward()
    assert "c.grad is 0, and should be 2" in ag.draw(loss).scene.notes[0]


def test_a_near_miss_gets_the_digits_to_show_it(tmp_path):
    a = planted(tmp_path, ("+= out.data *", "+= 1.0005 * out.data *"))(1.0)
    loss = a.exp()
    loss.backward()
    assert "a.grad is 2.72, and should be 2.718" in ag.draw(loss).scene.notes[0]


FORMS = """x+y x-y x*y x/y x*x x-x x+x x/x x*3 x+3 3-x x-3 x/3 -x x**2 x**-1 x**y x.relu()
x.tanh() x.cos() x.log() x.cube()""".split()


@pytest.fixture(scope="module", params=["set", "tuple", Stored, Single, Paths])
def any_right_engine(request, tmp_path_factory):
    if isinstance(request.param, type):
        return request.param
    changes = [IN_A_TUPLE] if request.param == "tuple" else []
    return planted(tmp_path_factory.mktemp("engine"), *changes)


@given(
    leaves=st.lists(st.sampled_from([3.0, -3.0, 2.0, 1.0, 0.0, 0.7]), min_size=2, max_size=2),
    steps=st.lists(
        st.tuples(st.sampled_from(FORMS), st.integers(1, 2), st.integers(1, 2)), max_size=6
    ),
)
def test_a_right_number_is_never_marked(any_right_engine, leaves, steps):
    nodes = [*map(any_right_engine, leaves)]
    for form, i, j in steps:
        try:
            node = eval(form, {"x": nodes[-i], "y": nodes[-j]})
        except ArithmeticError, AssertionError, AttributeError, TypeError, RuntimeWarning:
            continue  # this engine lacks the form, or the numbers are outside its domain
        if abs(node.data) < 1e3:
            nodes.append(node)
    nodes[-1].backward()
    picture = ag.draw(nodes[-1], direction="right")
    assert marked(picture) == [], picture.scene.notes


def test_rounding_near_0_is_no_mistake(tmp_path):
    by_exp = "(math.exp(2 * self.data) - 1) / (math.exp(2 * self.data) + 1)"
    assert marked(ag.draw(planted(tmp_path, ("math.tanh(self.data)", by_exp))(1e-19).tanh())) == []

    b = Paths(2.0)
    c = b.cos() * b + b
    loss = c - c
    loss.backward()  # the paths through c cancel, but for rounding
    assert b.grad != 0 and ag.draw(loss).scene.notes == ALL_RIGHT


def test_an_exponent_on_a_negative_base_has_no_grad_to_check():
    error, n = Stored(-3.0), Stored(2.0)
    loss = error**n
    loss.backward()
    n.grad = math.nan  # as np.log(-3) gives
    picture = ag.draw(loss)
    assert marked(picture) == [] and "× NaN" not in picture.source
    assert cards(picture)["error"][2] == "δ −6" and cards(picture)["n"][2] == "δ NaN ?"


def test_what_a_set_or_a_plain_number_hides_is_not_held_against_it():
    for left, right in itertools.permutations([Paths(2.0), Paths(2.0)]):
        left.grad = right.grad = None
        loss = left - right
        loss.backward()
        assert ag.draw(loss).scene.notes == ALL_RIGHT
    a = Stored(3.0)
    loss = a * 3  # it looks just like a * a
    loss.backward()
    picture = ag.draw(loss)
    assert cards(picture)["a"] == ["a", "3", "δ 3 ?"]
    assert picture.scene.notes[1].startswith("_op and _prev do not say enough to check loss.")


def test_an_unknown_op_leaves_only_what_is_behind_it_unchecked():
    a, b = Stored(2.0), Stored(5.0)
    loss = a.cube() * b
    loss.backward()
    drawn = cards(ag.draw(loss))
    assert drawn["v1"] == ["v1 = ‘cube’ of a", "8", "value not checked", "δ 5"]
    assert drawn["a"][-1] == "δ 60 ?" and drawn["b"] == ["b", "5", "δ 8"]


def test_numbers_from_another_time_are_not_blamed_on_the_class(right):
    loss, a, c = fork(right)
    loss.backward()
    assert re.search("c.grad is 2, but this graph gives 1.*a later node", ag.draw(c).scene.notes[0])
    a.data -= 0.5
    assert re.search("c.data is 6, but this graph gives 4.5.*changed", ag.draw(loss).scene.notes[0])
    again = a * a
    picture = ag.draw(again)
    assert picture.scene.forward_only and "earlier backward()" in picture.scene.notes[1]
    again.backward()
    assert cards(ag.draw(again))["a"][3] == "this graph gives 3"


def test_a_label_stays_text_and_odd_numbers_are_drawn(right, tmp_path):
    a, b = right(math.inf), right(0.0)
    a.label = b.label = '<b>"&\\N{}'
    loss = a * b
    loss.backward()
    picture = ag.draw(loss)
    assert marked(picture) == [] and "&lt;b&gt;" in picture.svg()
    assert '<b>"&' not in picture.save(tmp_path / "page.html").read_text("utf-8")


def test_what_cannot_be_drawn_says_why(right):
    loss, a, _ = fork(right)
    with pytest.raises(ValueError, match="focus= is for chalkgrad's own"):
        ag.draw(loss, focus=a)
    a._prev = {loss}
    with pytest.raises(ValueError, match="has a cycle"):
        ag.draw(loss)
    a._prev = right(1.0)
    with pytest.raises(TypeError, match="needs its comma"):
        ag.draw(loss)
    a._prev, a.data = (), [1.0]
    with pytest.raises(TypeError, match=r"one number in \.data"):
        ag.draw(loss)
    del loss._prev
    with pytest.raises(TypeError, match=r"has no \._prev"):
        ag.draw(loss)
    with pytest.raises(ValueError, match="more than 500 nodes"):
        ag.draw(sum(right(1.0) for _ in range(2000)))
