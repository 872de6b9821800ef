import numpy as np
import pytest

import autograd as ag
import nn
from autograd import dataflow as df


@pytest.fixture(autouse=True)
def session():
    with df.Session(df.Graph()) as session:
        yield session


def test_only_what_is_needed_is_computed(session):
    a, unfed = df.constant(2.0), df.placeholder()
    b = a * 3
    late = b + unfed
    assert session.run({"b": b, "both": [a, b + 1]}) == {"b": 6, "both": [2, 7]}
    assert (late.eval({unfed: 1}), late.eval(feed_dict={unfed: 1, b: 0})) == (7, 1)


def test_each_session_has_its_own_variables(session):
    count = df.Variable(0, name="count")
    more, other = count.assign_add(1), df.Session()
    for each in (session, other):
        each.run(df.global_variables_initializer())
    assert [more.eval(), more.eval(), count.eval(session=other)] == [1, 2, 0]


def test_assignments_of_one_run_take_effect_together(session):
    a, b = df.Variable(1.0), df.Variable(2.0)
    df.global_variables_initializer().run()
    session.run(df.group(a.assign(b), df.assign(b, a)))
    assert session.run([a, b]) == [2, 1]
    with pytest.raises(ValueError, match="twice"):
        session.run([a.assign(5.0), a.assign(6.0)])
    assert a.eval() == 2


def test_training_with_an_open_batch_size_matches_eager(session):
    x, y = df.placeholder(float, [None, 2]), df.placeholder(int, [None])
    w = df.Variable(start := np.arange(6.0).reshape(2, 3) / 9)
    scores = np.tanh(x @ w)
    loss = df.apply(nn.CrossEntropyLoss(), scores, y) + ag.softmax(scores)[:, 0].var() + x.T.mean()
    assert (scores.shape, loss.shape) == ((None, 3), ())
    step = w.assign_sub(0.5 * df.gradients(loss, [w])[0])
    w.initializer.run()
    for n in (1, 4, 7):
        xs, ys = np.random.default_rng(n).normal(size=(n, 2)), np.arange(n) % 3
        eager = ag.Tensor(start, requires_grad=True)
        out = np.tanh(xs @ eager)
        (nn.CrossEntropyLoss()(out, ys) + ag.softmax(out)[:, 0].var()).backward()
        start = start - 0.5 * eager.grad
        np.testing.assert_allclose(step.eval({x: xs, y: ys}), start)


def test_gradients_nest_and_reach_any_node(session):
    x, unused = df.placeholder(shape=[]), df.constant(1.0)
    square = x * x
    first, of_square, none = df.gradients(square * x, [x, square, unused])
    (second,) = df.gradients(first, x)
    assert none is None
    assert session.run([first, of_square, second], {x: 2}) == [12, 2, 12]


def test_mistakes_are_named(session):
    x, w = df.placeholder(float, [None, 2], "inputs"), df.Variable(np.ones(3), name="weights")
    with df.Graph().as_default():
        stranger = df.constant(1.0, name="stranger")
    mistakes = {
        "'weights' is uninitialised": w.eval,
        "'inputs' was not fed": (x + 1).eval,
        r"'inputs' takes shape \(None, 2\)": lambda: x.eval({x: np.ones((4, 3))}),
        "'stranger' belongs to another graph": stranger.eval,
        "different graphs": lambda: w + stranger,
        "Cannot assign shape": lambda: w.assign(1.0),
        "'weights'": lambda: w + df.constant([1.0, 2.0]),
        "has none yet": lambda: bool(w > 0),
    }
    for message, mistake in mistakes.items():
        with pytest.raises((RuntimeError, ValueError, TypeError), match=message):
            mistake()


def test_it_can_be_drawn(session):
    x, w = df.placeholder(shape=[], name="<x>"), df.Variable(3.0, name="w")
    loss = (w * x) ** 2
    w.initializer.run()
    assert "&lt;x&gt;" in session.graph.draw().svg()
    assert "δ 24" in session.draw(loss, {x: 2}).source


def test_a_variable_may_start_from_another(session):
    w = df.Variable(2.0)
    double = df.Variable(w * 2 + df.Variable(np.zeros_like(w)))
    for _ in range(2):
        df.global_variables_initializer().run()
        assert session.run([w, double]) == [2, 4]
        w.assign(7.0).run()


def test_a_drawn_pass_goes_through_a_gradient(session):
    w = df.Variable(3.0, name="w")
    (slope,) = df.gradients(w**3, w)
    w.initializer.run()
    assert "δ 19" in session.draw(slope + w).source


def test_habits_from_tensorflow(session):
    x, w = df.placeholder(np.float32, [None]), df.Variable(np.float32(1))
    other = df.Session()
    with other.as_default():
        df.group([w.initializer]).run()
        with other:
            assert df.gradients([x * w, w * w], w)[0].eval({x: [1, 2]}) == 5
        assert ((x > 0) & ~(x > 1) | (x > 2)).eval({x: [0, 1, 2, 3]}).tolist() == [0, 1, 0, 1]
        assert (w * 2).eval({w: 3}).dtype == (x * w).dtype == np.float32
    assert (x != w, x == w, x.squeeze().shape) == (True, False, (None,))
    other.close()
    with pytest.raises(RuntimeError, match="uninitialised"):
        other.run(w)


def test_mistakes_are_named_while_building(session):
    w = df.Variable(np.ones(3), name="weights")
    mistakes = {
        r"shape \(\) to 'weights'": lambda: w.assign(w.sum()),
        "or None for any": lambda: df.placeholder(float, [-1, 2]),
        "group takes symbols": lambda: df.group(w, None),
        "stays the default": df.reset_default_graph,
        "'weights' has none yet": lambda: ag.Tensor(1.0) * w,
    }
    for message, mistake in mistakes.items():
        with pytest.raises((RuntimeError, ValueError, TypeError), match=message):
            mistake()
