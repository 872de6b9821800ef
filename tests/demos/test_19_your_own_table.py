import pytest

from tests.demos.lessons import run_lesson

pytestmark = pytest.mark.slow


def test_the_table_is_learned_and_the_saved_model_names_new_birds():
    lesson = run_lesson("19_your_own_table")
    assert [column.name for column in lesson["encoding"].columns] == lesson["header"][2:-1]
    assert lesson["history"].val_accuracy[-1] > 0.9
    assert not lesson["healthy"]
    assert lesson["answers"] == ["teal", "wigeon", "pochard"]


def test_one_unscaled_column_stops_the_deltas():
    lesson = run_lesson("19_your_own_table")
    assert lesson["silent"]["standardised"] < 0.01
    assert lesson["silent"]["mass in grams"] > 0.8
    assert lesson["spoiled_history"].val_accuracy[-1] < lesson["commonest"] + 0.1
    assert "saturated" in [finding.kind for finding in lesson["findings"]]
