"""What is printed on an edge is true: each formula evaluates to its number, and deltas add up."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd as ag
from autograd import ops
from autograd.inspection import formula, notation
from tests import random_graphs
from tests.op_cases import CASES, bound, parts
from tests.show.models import arrows, captions, cards, noise, olah
from tests.show.reading import evaluate, numbers_in

# Arrays that are too long to spell out have a word in their place, and `prod′` names a long rule.
ABRIDGED = re.compile(r"\bmask\b|\bindices\b|array of norm|…|′")
ELEMENTWISE = [op for op in ops.TABLE if op.elementwise and op.rules]
SETTINGS = {"leaky_relu": {"slope": 0.2}, "elu": {"alpha": 1.5}}


def steps_of(case, inputs):
    f, tensors = bound(case.f, inputs)
    leaves = [ag.Tensor(x.numpy(), "abcd"[i], requires_grad=True) for i, x in enumerate(tensors)]
    results = [x for x in parts(f(*leaves)) if x.requires_grad]
    return [step for x in results for step in ag.trace(x, noise(*x.shape)).steps]


@pytest.mark.parametrize("name", CASES)
def test_each_formula_gives_the_number_of_its_step(name, monkeypatch):
    # Constants get all their digits, so that the comparison can be exact.
    write = notation.numbers
    monkeypatch.setattr(notation, "numbers", lambda x, digits=3: write(x, 17))
    monkeypatch.setattr(formula, "LONGEST_FORMULA", 2000)
    checked = []

    @settings(max_examples=6)
    @given(CASES[name].inputs)
    def check(inputs):
        for step in steps_of(CASES[name], inputs):
            if ABRIDGED.search(step.formula):
                continue
            answer = evaluate(step.formula, numbers_in(step))
            if step.node.op.elementwise:
                pair = np.broadcast_arrays(answer, step.local)  # a/1 is written as a
                np.testing.assert_allclose(*pair, 1e-9, 1e-12, err_msg=step.formula)
                answer = answer * step.delta
            answer = ops.unbroadcast(np.asarray(answer), step.passed.shape)
            np.testing.assert_allclose(answer, step.passed, 1e-9, 1e-12, err_msg=step.formula)
            checked.append(step)

    check()
    assert checked


@pytest.mark.parametrize("op", ELEMENTWISE, ids=str)
def test_the_arrow_of_each_scalar_op_reads_true(op):
    start = [1.7] if op.name == "arccosh" else [0.4, 0.3, 0.9]
    inputs = [ag.Value(x, name) for x, name in zip(start, "abc"[: len(op.rules)], strict=False)]
    y = op(*inputs, **SETTINGS.get(op.name, {}))
    y.name = "y"
    names = {x.name: x.data for x in (*inputs, y)}
    steps = arrows(ag.draw(y, 0.5, digits=6))
    assert len(steps) == len(inputs)
    for *rule, arithmetic in steps:
        product, passed = arithmetic.split(" = ")
        delta, local = map(evaluate, product.split(" × "))
        assert evaluate(" ".join(rule).split(" = ", 1)[1], names) == pytest.approx(local, rel=1e-5)
        assert (delta, delta * local) == pytest.approx((0.5, evaluate(passed)), rel=1e-5)


def test_a_learners_op_gets_a_formula_or_a_prime():
    x = ag.Value(2.0, "x")
    cube = ag.elementwise("cube", lambda x: x**3, lambda y, x: 3 * x**2)
    kink = ag.elementwise("kink", abs, lambda y, x: 1.0 if x > 0 else -1.0)
    steps = [ag.trace(op(x)).steps[0] for op in (cube, kink)]
    assert [(step.formula, step.local) for step in steps] == [("3·x²", 12), ("kink′(x)", 1)]


@pytest.mark.parametrize("shape", [(), (3, 3)])
@given(st.data(), random_graphs.seeds)
def test_deltas_add_up_to_the_gradient(shape, data, seed):
    kinds = random_graphs.STEPS if shape else random_graphs.SCALAR_STEPS
    start = random_graphs.start(seed, shape)
    leaves = [ag.Tensor(x, requires_grad=True) if shape else ag.Value(x) for x in start]
    loss = random_graphs.run(data.draw(random_graphs.programs(kinds)), leaves)
    loss = loss.sum() if shape else loss
    record = ag.trace(loss)
    loss.backward()
    assert [step.number for step in record.steps] == list(range(1, len(record.steps) + 1))
    for node in record.nodes[:-1]:
        arriving = [step for step in record.steps if step.input is node]
        sums = np.cumsum([step.passed for step in arriving], axis=0)
        np.testing.assert_allclose([step.total for step in arriving], sums, 1e-12, 1e-14)
        np.testing.assert_allclose(sums[-1], node.grad, 1e-12, 1e-14)
        assert [step.complete for step in arriving] == [False] * (len(arriving) - 1) + [True]
        assert all(step.number > arriving[-1].number for step in record.steps if step.node is node)


def test_olahs_five_is_shown_as_a_sum():
    e, _, _ = olah()
    picture = ag.draw(e)
    assert cards(picture)["a"] == ["2", "δ 2"]
    assert cards(picture)["b"] == ["1", "δ 5", "= 3 + 2"]
    assert "∂e/∂b = 3 + 2 = 5" in ag.explain(e).text()
    assert any("δ(b) = 3 so far, waiting for 1 more" in caption for caption in captions(picture))


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e308, max_value=1e308))
def test_a_number_prints_to_three_digits_however_small(x):
    printed = evaluate(notation.number(x).text)
    assert printed == pytest.approx(x, rel=5.1e-3, abs=0)
