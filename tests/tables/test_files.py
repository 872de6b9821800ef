"""A file as people save it gives what a clean one gives, or a message that says where to look."""

import csv
import unicodedata

import numpy as np
import pytest

import nn
from nn.data.tables import sheet
from tests.tables.conftest import as_csv, birds, in_file_order, read, saved, with_column

ROWS = birds()
CLEAN = as_csv(ROWS)
GERMAN = as_csv(ROWS, ";").replace(".", ",")
SAVED_AS = {
    "a BOM": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "Unicode text from Excel": as_csv(ROWS, "\t").replace("\n", "\r\n").encode("utf-16"),
    "decimal commas": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "decimal commas in quotes": as_csv([[x.replace(".", ",") for x in row] for row in ROWS]),
    "semicolons and points": as_csv(ROWS, ";"),
    "bars": as_csv(ROWS, "|"),
    "CR": CLEAN.replace("\n", "\r"),
    "all in quotes": as_csv(ROWS, quoting=csv.QUOTE_ALL).replace('",', '" , '),
    "a title": "Birds, by kind\n\n" + CLEAN,
    "a title that names the target": "Kind;;;;\nSorted by;kind;;;\n;;;;\n" + GERMAN,
    "sep=": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n2,", "\n\n,,,,\n  \n2,") + ",,,,\n",
    "stray spaces": CLEAN.replace(",", " ,\xa0").replace("great tit", "great  tit", 1),
    "a margin": as_csv([["", *row, ""] for row in ROWS]),
    "a last separator on the data": as_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "capitals": CLEAN.replace("kind", "Kind").replace("finch", "FINCH.", 2),
    "accents apart": CLEAN.replace("Möwe", unicodedata.normalize("NFD", "Möwe"), 1),
    "units": as_csv([ROWS[0], *([a, f"{b} mm", c, f"${d}", e] for a, b, c, d, e in ROWS[1:])]),
    "thousands": as_csv([ROWS[0], *([*r[:3], f"{float(r[3]):,}", r[4]] for r in ROWS[1:])]),
    "totals and a source": CLEAN + "Total,5400,,55000,60\n\nSource: made up\n",
    "two files joined": CLEAN.replace("\n31,", "\nid,wing,habitat,mass,kind\n31,"),
    "a row of units": CLEAN.replace("kind\n", "kind\n,mm,,g,\n"),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_it_gives_what_the_clean_file_gives(how):
    clean, messy = read(CLEAN), read(SAVED_AS[how])
    assert messy.encoding.inputs == ["wing", "habitat: près du lac", "habitat: wood", "mass"]
    assert messy.encoding.classes == ["finch", "great tit", "Möwe"]
    for ours, theirs in zip(
        [*messy.training, *messy.test], [*clean.training, *clean.test], strict=True
    ):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def test_rows_are_counted_as_a_spreadsheet_counts_them_and_each_skip_is_told():
    text = "Birds\n\n" + CLEAN.replace("\n2,", '\n\n"2\nb",') + "Total,,,,60\nMade up\n"
    table = read(text)
    assert sorted([*table.training_rows, *table.test_rows]) == [4, *range(6, 65)]
    for note in ["header is row 3", "lines, in row 6", "totals: row 65", "Row 66 is skipped"]:
        assert note in table.summary


@pytest.mark.parametrize(
    ("labels", "samples"),
    [
        (["Mean", "Std. dev."], 60),
        (["Average", "SD"], 60),
        (["Min", "Max", "Median"], 60),
        (["Max"], 61),
        (["Max", "Average"], 61),
    ],
)
def test_statistics_below_the_table_are_no_samples_but_max_may_be_one(labels, samples):
    table = read(CLEAN + "".join(f"{label},90,wood,900,finch\n" for label in labels))
    assert len(table.training_rows) + len(table.test_rows) == samples


def test_an_encoding_that_was_guessed_is_told_and_can_be_named():
    data = CLEAN.replace("Möwe", "čáp").replace("près", "u").encode("cp1250")
    assert "read as Windows-1252" in read(data).summary
    assert "čáp" in read(data, encoding="cp1250").encoding.classes
    russian = CLEAN.replace("Möwe", "ворона").replace("près du lac", "озеро")
    assert "ворона" in read(russian.encode("cp1251")).encoding.classes


def numbers_in(cells, separator=",", **options):
    table = read(as_csv(with_column("n", cells), separator), **options)
    column = table.encoding.columns[-1]
    return column.mean + column.deviation * in_file_order(table)[: len(cells), -1].astype(float)


@pytest.mark.parametrize(
    ("cells", "options", "numbers"),
    [
        (["1,234", "2,000.5"], {}, [1234, 2000.5]),
        (["1,234", "1,000,000"], {}, [1234, 1e6]),
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1.234", "2.000,5"], {}, [1234, 2000.5]),
        (["1.234", "950"], {}, [1.234, 950]),
        (["0,234", "1234,567"], {}, [0.234, 1234.567]),
        (["1,234", "950"], {"decimal": "."}, [1234, 950]),
        (
            ["1 234,5", "1’000.5", "−3", "１２", "1e3", "+.5"],
            {},
            [1234.5, 1000.5, -3, 12, 1000, 0.5],
        ),
        (["45%", "7.5 %"], {}, [45, 7.5]),
        (["-$5", "$7", "$1,000.00", "8"], {}, [-5, 7, 1000, 8]),
    ],
)
def test_numbers_as_people_write_them(cells, options, numbers):
    assert numbers_in(cells, **options) == pytest.approx(numbers, abs=1e-6 * max(numbers))


@pytest.mark.parametrize(
    "cells", [["950", "1,234"], ["12.5", "1,234"], ["12.5", "1,234", "2,5"], ["2,5", "1.234"]]
)
def test_a_number_with_two_meanings_is_asked_about(cells):
    with pytest.raises(ValueError, match=r"Row 3, column 'n' has '1[.,]234'.*1234 \(--decimal"):
        numbers_in(cells)


def test_with_semicolons_a_point_has_to_be_shown_to_be_decimal():
    text = "n;kind\n" + "950;a\n1.234;b\n" * 5
    with pytest.raises(ValueError, match="Row 3, column 'n'"):
        read(text)
    assert read(text, decimal=",").encoding.columns[0].mean == (950 + 1234) / 2


@pytest.mark.parametrize(
    "cell",
    ["about 70", "7O", "70 cm", "inf", "1e999", "1_0", "(70)", "70-", "<5", "7\n0", "1,23,4"],
)
def test_a_slip_among_numbers_is_pointed_out(cell):
    rows = birds()
    rows[5][1] = cell
    with pytest.raises(ValueError, match="Row 6, column 'wing' has"):
        read(rows)


@pytest.mark.parametrize(
    "cells",
    [
        [*map(str, range(20)), *["unknown"] * 15],
        ["(1.5)", "2.5"],
        ["45%", "50%", "0.5"] + ["9%"] * 9,
    ],
)
def test_numbers_are_not_taken_for_words_because_many_are_odd(cells):
    with pytest.raises(ValueError, match=r"column 'n' has .* --words 'n'"):
        numbers_in(cells)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no data"),
        ("wing,kind\n", "has no data"),
        (as_csv(ROWS[1:]), "no header: row 1 holds numbers"),
        (b"PK\x03\x04...", "CSV UTF-8"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "Cannot read .* as text"),
        (CLEAN.replace("kind", "knid"), "no column 'kind'. Did you mean 'knid'"),
        (CLEAN.replace("mass", "Wing"), "Columns 2 and 4 are both called 'Wing'"),
        (CLEAN.replace("\n3,", "\n3,1,"), "Row 4 has 6 cells, and the header has 5"),
        (CLEAN.replace("\n3,", "\n"), "Row 4 has 4 cells, and the header has 5"),
        (CLEAN.split(",", 1)[1], "header has 4.* give that column a name"),
        (CLEAN.replace("\n3,", '\n"3,'), "row 4 .* quotation mark"),
        (CLEAN.replace(",finch", ',"finch', 2), "row 2 .* quotation mark"),
        ("wing,kind\n1,\n2,\n", "No row has a 'kind'"),
        ("wing,kind\n" + "1,a\n2,A\n" * 5, "nothing to learn about 'kind'"),
        ("wing,kind\n1,a\n2,a\n3,b\n4,b\n", "With 4 rows, there are too few"),
        ("id,kind\n" + "1,a\n2,b\n" * 5, "no column to learn from"),
        ("wing,kind\n" + "".join(f"1,bird {i}\n" for i in range(20)), "no classes to learn"),
    ],
    ids=lambda x: x if isinstance(x, str) and "\n" not in x else "",
)
def test_a_file_that_cannot_be_learned_from_gets_a_message(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MOST_BYTES", 1000), ("MOST_ROWS", 59), ("MOST_COLUMNS", 4), ("MOST_CELLS", 200)],
)
def test_a_file_past_a_limit_is_refused(limit, value, monkeypatch):
    monkeypatch.setattr(sheet, limit, value)
    with pytest.raises(ValueError, match="too large"):
        nn.data.table(saved(CLEAN), "kind")


def test_too_many_words_or_inputs_are_refused_by_the_columns_name():
    rows = [[f"town {i % 301}", "ab"[i % 2]] for i in range(3000)]
    with pytest.raises(ValueError, match=r"301 different words.*--ignore 'town'"):
        read([["town", "kind"], *rows])
    wide = [[*[f"w{i % 290}"] * 7, "ab"[i % 2]] for i in range(3000)]
    with pytest.raises(ValueError, match=r"2,030 inputs.*--ignore 'a'"):
        read([[*"abcdefg", "kind"], *wide])
