"""`chalkgrad train FILE`, its report, and `chalkgrad predict`."""

import contextlib
import csv
import io
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import nn
from nn.cli import main
from tests.browser import opened
from tests.networks.test_report import data_of
from tests.tables.conftest import as_csv, birds, read, saved

NEW = "Mass,note,HABITAT,wing\n700,a,près du lac,70\n950,b,Wood,90\n1100,c,près du lac,110\n"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """For each target, the folder and what the run printed."""
    folder, runs = tmp_path_factory.mktemp("tables"), {}
    file = saved(birds(150), folder / "birds.csv")
    for target, flags in {"kind": [], "mass": ["--ignore", "kind"]}.items():
        with contextlib.redirect_stdout(io.StringIO()) as said:
            words = ["--target", target, "--epochs", "30", "--out", str(folder / target), *flags]
            assert main(["train", str(file), *words]) == 0
        runs[target] = str(folder / target), said.getvalue()
    return runs


def predict(capsys, *words, separator=","):
    assert main(["predict", *words]) == 0
    said = capsys.readouterr()
    return list(csv.reader(io.StringIO(said.out), delimiter=separator)), said.err


def test_classes_are_learned_and_named(runs, capsys):
    folder, said = runs["kind"]
    assert "30 held-out rows: accuracy 100.00% (always answering 'finch': 33.33%)" in said
    assert "id       left out" in said
    (header, *rows), notes = predict(capsys, folder, saved(NEW))
    assert header == ["Mass", "note", "HABITAT", "wing", "predicted kind", "probability"]
    assert [row[4] for row in rows] == ["finch", "Möwe", "great tit"]
    assert all(0.5 < float(row[5]) <= 1 for row in rows) and not notes


def test_the_printed_error_is_that_of_predict_on_the_held_out_rows(runs, capsys):
    folder, said = runs["mass"]
    held_out = read(birds(150), "mass").test_rows
    rows, _ = predict(capsys, folder, "birds.csv")
    error = np.mean([abs(float(rows[i - 1][3]) - float(rows[i - 1][5])) for i in held_out])
    printed = re.search(r"held-out rows: mass is off by ([\d.]+) .* mean: ([\d.]+)", said)
    assert float(printed[1]) == pytest.approx(error, abs=0.3)  # the answers are whole numbers
    assert error < float(printed[2]) / 5


def test_the_answers_are_written_as_the_file_is(runs, capsys):
    text = "wing;habitat;mass;note\n70,5;wood;755,5;\n;;;later\n71;desert;;\nTotal;;755,5;\n"
    rows, notes = predict(capsys, runs["kind"][0], saved(text), separator=";")
    assert [row[4] for row in rows[1:3]] == ["finch", ""] and len(rows) == 4
    assert re.fullmatch(r"[01],\d{3}", rows[1][5])
    for note in ["no answer, in row 3", "Row 4, column 'habitat' has 'desert'", "totals: row 5"]:
        assert note in notes


def test_no_cell_becomes_a_formula():
    rows = [[cell.replace("finch", "=1+1").replace("kind", "@k") for cell in x] for x in birds()]
    table, model = read(rows, "@k"), nn.Sequential(nn.Linear(4, 3))
    model.load_state_dict({"0.weight": np.zeros((3, 4)), "0.bias": np.array([9.0, 0, 0])})
    nn.save(model, "model.safetensors", encoding=table.encoding)
    new = [
        ["wing", "habitat", "mass", "=x", "b", "c"],
        ["-70.5", "wood", "+7", "\t=A1", "-1+1", "@é"],
    ]
    assert main(["predict", ".", saved(as_csv(new), "new.csv"), "--out", "answers.csv"]) == 0
    assert Path("answers.csv").read_text("utf-8").splitlines() == [
        "\ufeffwing,habitat,mass,'=x,b,c,predicted @k,probability",
        "-70.5,wood,+7,'=A1,'-1+1,'@é,'=1+1,1.000",
    ]


@pytest.mark.slow
def test_the_printed_flags_repeat_the_run_and_any_network_can_answer(capsys):
    flags = "--target KIND --words habitat --hidden 3 2 --activation gelu --loss quadratic"
    main(["train", saved(birds()), *flags.split(), "--epochs", "2", "--samples", "30"])
    printed = re.search(r"Training on birds.csv: (.*)", capsys.readouterr().out)[1]
    main(["train", "birds.csv", *shlex.split(printed)])
    capsys.readouterr()
    first, second = (predict(capsys, f"runs/{x}", "birds.csv")[0] for x in ("birds", "birds-2"))
    assert first == second and first[0][-1] == "output"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train birds.csv", "--target. There are 'id', 'wing'"),
        ("train none.csv --target kind", "no file none.csv"),
        ("train xor --target kind", "is for a CSV file"),
        ("train birds.csv --target mass --loss cross-entropy", "is for classes"),
        ("train birds.csv --target kind --fraction 20", "between 0 and 1"),
        ("train birds.csv --target kind --encoding klingon", "unknown encoding"),
        ("predict birds.csv MODEL", "The model comes first"),
        ("predict nowhere birds.csv", "no file nowhere"),
        ("predict MODEL birds.csv --out birds.csv", "would replace"),
        ("predict MODEL birds.csv --out a.xlsx", "--out a.csv"),
        ("predict leaky.safetensors birds.csv", "'LeakyReLU(0.3)'"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(words, message, runs, capsys):
    leaky = nn.Sequential(nn.Linear(4, 3), nn.LeakyReLU(0.3))
    nn.save(leaky, "leaky.safetensors", encoding=read(birds()).encoding)
    assert main([runs["kind"][0] if word == "MODEL" else word for word in words.split()]) == 1
    assert message in capsys.readouterr().err
    assert {path.name for path in Path().iterdir()} == {"birds.csv", "leaky.safetensors"}


def test_the_report_speaks_of_the_files_rows_in_its_units(runs):
    rows = birds(150)
    with opened(Path(runs["mass"][0], "report.html")) as page:
        cells = page.locator(".samples > div").all_inner_texts()
        assert "x1 = wing, x2 = habitat: près du lac" in page.inner_text(".table")
    assert len(cells) == 36
    for cell in cells:
        row, mass = re.fullmatch(r"row (\d+)\s+\d+, not (\d+)", cell).groups()
        assert int(mass) == pytest.approx(float(rows[int(row) - 1][3]), abs=0.51)


def test_a_report_from_python_takes_the_table_and_its_names_stay_text():
    rows = [
        [cell.replace("wing", "<b>w</b>").replace("finch", "</script>") for cell in x]
        for x in birds()
    ]
    table, model = read(rows, ignore="habitat"), nn.Sequential(nn.Linear(2, 3))
    run = model, nn.CrossEntropyLoss(), nn.optim.SGD(model.parameters(), 0.1)
    nn.report(*run, *table.training, 1, table=table)
    with opened("report.html") as page:
        assert page.inner_text(".axes") == "→ <b>w</b> · ↑ mass"
        assert "</script>" in page.inner_text(".classes")
    with pytest.raises(ValueError, match=r"table\.training"):
        nn.report(*run, *table.test, 1, table=table)


def test_a_square_number_of_inputs_is_no_image():
    numbers = np.random.default_rng(0).random((20, 25)).round(2).tolist()
    rows = [[*row, "ab"[i % 2]] for i, row in enumerate(numbers)]
    table, model = read([[*(f"p{i}" for i in range(25)), "kind"], *rows]), nn.Linear(25, 2)
    optimizer = nn.optim.SGD(model.parameters(), 0.1)
    nn.report(model, nn.CrossEntropyLoss(), optimizer, *table.training, 1, table=table)
    data = data_of(Path("report.html"))
    assert not data["images"] and not data["mistakeImages"]
