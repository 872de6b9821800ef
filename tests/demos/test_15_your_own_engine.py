import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_each_stage_mends_what_the_one_before_was_told():
    lesson = run_lesson("15_your_own_engine")

    def note(name):
        return lesson[name].scene.notes[0]

    assert "Not there yet: backward()" in lesson["after_forward"]
    assert "`=` where `+=` belongs" in lesson["after_the_rule"]
    assert "c.grad is 6, and should be 14" in note("overwritten")
    assert "A node is visited twice" in lesson["after_the_sum"]
    assert "b.grad is 44, and should be 28" in note("counted_twice")
    assert lesson["report"].checked == ("backward()", "a + b", "a * b")
    assert note("finished") == "Every value and every grad is right."

    ours, theirs = lesson["loss"]._prev[0]._prev, lesson["chalkgrads"].inputs[0].inputs
    assert [x.grad for x in ours] == [x.grad for x in theirs] == [48, 28]
