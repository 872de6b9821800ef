"""What becomes of each column, and of new rows."""

import numpy as np
import pytest
import safetensors.numpy

import nn
from tests.tables.conftest import birds, in_file_order, read, saved, with_column


def test_numbers_are_standardised_by_the_training_rows_and_words_are_one_hot():
    rows, table = birds(), read(birds())
    (x, y), (x_test, _) = table
    wings = np.array([float(rows[row - 1][1]) for row in table.training_rows])
    held_out = np.array([float(rows[row - 1][1]) for row in table.test_rows])
    assert x[:, 0] == pytest.approx((wings - wings.mean()) / wings.std(), abs=1e-6)
    assert x_test[:, 0] == pytest.approx((held_out - wings.mean()) / wings.std(), abs=1e-6)
    for row, inputs, label in zip(table.training_rows, x, y, strict=True):
        assert inputs[1:3].tolist() == ([0, 1] if rows[row - 1][2] == "wood" else [1, 0])
        assert table.encoding.classes[label] == rows[row - 1][4]


def test_each_class_gives_the_same_share_to_the_held_out_rows_and_keeps_one():
    rows = [*birds(), ["61", "300", "wood", "900", "swan"]]
    table = read(rows, fraction=0.75)
    assert np.bincount(table.test[1]).tolist() == [15, 15, 15]
    assert np.bincount(table.training[1]).tolist() == [5, 5, 5, 1]
    assert sorted([*table.training_rows, *table.test_rows]) == list(range(2, 63))


def test_it_prints_what_it_did(capsys):
    table = nn.data.table(saved(birds()), "kind")
    assert capsys.readouterr().out == f"{table!r}\n"
    assert table.summary.startswith("birds.csv: 48 rows to train on and 12 held out, with 4 inputs")
    assert "habitat  2 words, one-hot: près du lac, wood" in table.summary


def test_empty_cells_get_the_training_mean_and_rows_with_no_target_are_left_out():
    rows = birds()
    rows[1][1], rows[2][1], rows[3][2], rows[10][4], rows[11][4] = "", "#N/A", "?", "", "n/a"
    table = read(rows)
    x = in_file_order(table)
    others = [rows[row - 1][2] for row in table.training_rows if row != 4]
    assert len(x) == 58 and x[:2, 0].tolist() == [0, 0]
    assert x[2, 2] == pytest.approx(others.count("wood") / len(others))
    assert "2 rows with no 'kind' ('n/a' counts as none): rows 11, 12." in table.summary
    assert "2 empty cells of 'wing' with the mean of the training rows: rows 2, 3." in table.summary
    assert "In 'habitat', '?' counts as empty" in table.summary


def test_na_is_a_word_where_the_user_says_so():
    table = read(with_column("region", ["EU", "NA"]), "region", words="region")
    assert table.encoding.classes == ["EU", "NA"] and len(in_file_order(table)) == 60


def test_a_word_that_only_a_held_out_row_has_gets_no_column():
    row, rows = read(birds()).test_rows[0], birds()
    rows[row - 1][2] = "woood"
    table = read(rows)
    assert "habitat: woood" not in table.encoding.inputs
    assert f"Row {row}, column 'habitat' has 'woood', which no training row has" in table.summary


def test_likely_slips_are_pointed_out():
    rows = birds()
    rows[1][4], rows[4][4], rows[read(rows).test_rows[0] - 1][1] = "finsh", "FINCH", "7000"
    summary = read(rows).summary
    assert "Row 2, column 'kind' has 'finsh'" in summary and "Did you mean 'finch'?" in summary
    assert "'finch' = 'FINCH'" in summary
    assert "has '7000', which is far from the mean" in summary


@pytest.mark.parametrize(
    ("name", "cells", "why"),
    [
        ("PassengerId", ["7", "9"], "an id"),
        ("zip", ["01234", "90210"], "an id"),
        ("ring", [str(1000 + i) for i in range(60)], "numbers the rows"),
        ("Roll No.", [str(i * i) for i in range(60)], "numbers the rows"),
        ("", [str(i * i) for i in range(60)], "numbers the rows"),
        ("seen", ["2026-03-01", "2026-03-02T10:00:00"], "dates"),
        ("seen", ["31.01.2026", "1/2/26"], "dates"),
        ("seen", ["3 Jan 2026", "March 4, 2026"], "dates"),
        ("seen", ["10:30", "9:05 pm"], "times"),
        ("start_date", ["45000", "45010"], "a date"),
        ("name", [f"bird {i}" for i in range(60)], "hardly repeat"),
        ("bill", [f"{i} {'cm' if i % 3 else 'mm'}" for i in range(60)], "mixes numbers"),
        ("site", ["A", "a"], "only one value"),
        ("year", ["2026"], "only one value"),
        ("", ["1.5", "", "", "2.5", ""], "mostly empty"),
        ("notes", [""], "empty"),
    ],
)
def test_a_column_is_left_out_by_name(name, cells, why):
    table = read(with_column(name, cells))
    assert len(table.encoding.inputs) == 4
    line = table.summary.splitlines()[6]
    assert line.strip().startswith(name or "column 6") and "left out" in line and why in line


@pytest.mark.parametrize(
    ("name", "cells", "inputs"),
    [
        ("body mass index", ["21.5", "30.1"], 1),
        ("acid", ["1", "4"], 1),
        ("price", [str(i * i) for i in range(60)], 1),
        ("class", ["1st", "2nd", "3rd"], 3),
        ("month", ["May", "June"], 2),
        ("age", ["<18", "18-25", "26-64", "65+"], 4),
        ("rhesus", ["+", "-"], 2),
        ("alarm", ["none", "loud"], 2),
    ],
)
def test_a_column_that_only_looks_unfit_is_kept(name, cells, inputs):
    assert len(read(with_column(name, cells)).encoding.inputs) == 4 + inputs


def test_a_count_is_kept_if_it_is_the_only_input():
    assert read([["id", "x", "y"], *([i, i, i * i] for i in range(20))], "y").encoding.inputs == [
        "x"
    ]


def test_the_user_has_the_last_word():
    rows = with_column("site", ["10", "2", "2.0"])
    table = read(rows, ignore=["WING", "habitat"], numbers="id", words="site")
    assert table.encoding.inputs == ["id", "mass", "site: 2", "site: 10"]
    with pytest.raises(ValueError, match="'kind' is named for two uses"):
        read(rows, ignore="kind")


@pytest.mark.parametrize(
    ("cells", "options", "classes"),
    [
        (["0", "1", "1.0"], {}, ["0", "1"]),
        (["3", "1", "2"], {}, ["1", "2", "3"]),
        (["3", "1", "2"], {"numbers": "y"}, []),
        (["0.5", "1.5", "2.5"], {}, []),
        (list(map(str, range(11))), {}, []),
        (list(map(str, range(11))), {"words": "y"}, list(map(str, range(11)))),
    ],
)
def test_the_target_decides_between_classes_and_regression(cells, options, classes):
    table = read(with_column("y", cells), "y", **options)
    assert table.encoding.classes == classes
    assert table.test[1].shape[1:] == (() if classes else (1,))


def test_decoding_gives_back_the_files_own_numbers():
    rows, table = birds(), read(birds(), "mass")
    masses = [float(rows[row - 1][3]) for row in table.test_rows]
    assert table.encoding.decode(table.test[1]) == pytest.approx(masses, abs=1e-3)
    with pytest.raises(ValueError, match=r"1 output .* shape \(12, 6\)"):
        table.encoding.decode(table.test[0])


def test_new_rows_become_what_they_were_in_training():
    rows, table = birds(), read(birds())
    backwards = [[name.upper() for name in rows[0][3:0:-1]], *(row[3:0:-1] for row in rows[1:])]
    dicts = [{"mass": float(row[3]), "Habitat": row[2], "wing": row[1]} for row in rows[1:]]
    for new in (saved(backwards, "new.csv"), dicts):
        np.testing.assert_array_equal(table.encoding.encode(new), in_file_order(table))
    with pytest.warns(UserWarning, match="empty cell of 'wing'"):
        assert table.encoding.encode([dicts[0] | {"wing": None}])[0, 0] == 0
    with pytest.raises(ValueError, match=r"no column 'wing'.*needs 'wing', 'habitat', 'mass'"):
        table.encoding.encode([{"mass": 1}])


def test_the_encoding_is_saved_beside_weights_that_load_as_ever():
    table, model, again = read(birds()), nn.Linear(4, 3), nn.Linear(4, 3)
    nn.save(model, "model.safetensors", encoding=table.encoding)
    nn.load(again, "model.safetensors")
    np.testing.assert_array_equal(again.weight.numpy(), model.weight.numpy())
    assert set(safetensors.numpy.load_file("model.safetensors")) == {"weight", "bias"}
    assert nn.load_encoding("model.safetensors") == table.encoding
    nn.save(model, "bare.safetensors")
    with pytest.raises(ValueError, match=r"encoding=table\.encoding"):
        nn.load_encoding("bare.safetensors")
