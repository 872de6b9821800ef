import pytest

import autograd as ag
from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_both_modes_agree_and_differ_in_their_count_of_sweeps():
    lesson = run_lesson("16_forward_and_reverse")
    e, a, b = (lesson[name] for name in "eab")
    assert [ag.trace(e).grads[x] for x in (a, b)] == [2, 5]
    assert [ag.explain(e, forward_from=x).text().split()[-1] for x in (a, b)] == ["2", "5"]
    assert lesson["sweeps"] == {(n, m): (n, m, True) for n, m in [(1, 100), (10, 10), (100, 1)]}


def test_a_network_solves_the_equation_where_it_was_enforced():
    lesson = run_lesson("16_forward_and_reverse")
    error, t = lesson["error"], lesson["t"]
    assert lesson["losses"][-1] < lesson["losses"][0] / 1000
    assert error[t <= 3].max() < 0.01 < error[t > 3].max()
