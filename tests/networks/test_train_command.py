import itertools
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import nn
from nn.cli import main
from nn.cli.recipes import RECIPES, prepare, settings_for
from tests.conftest import downloaded

FILES = "backward.html backward.png backward.svg curves.png model.safetensors report.html".split()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def accuracy(data, **flags):
    settings = settings_for(data, **flags)
    model, loss_fn, optimizer, samples, test = prepare(settings)
    nn.fit(
        model, loss_fn, optimizer, *samples, settings.epochs, settings.batch_size, progress=False
    )
    return nn.evaluate(model, loss_fn, *(test or samples)).accuracy


@pytest.mark.parametrize("data", RECIPES)
def test_each_data_set_trains_and_says_what_it_wrote(data, capsys):
    if "mnist" in data:
        downloaded(data)
    assert main(["train", data, "--epochs", "1", "--samples", "200"]) == 0
    said, out = capsys.readouterr().out, Path("runs", data)
    assert re.search(r"training loss [\d.]+, accuracy [\d.]+%", said)
    assert sorted(file.name for file in out.iterdir()) == FILES
    assert all(name in said for name in [str(out), *FILES])
    assert (out / "backward.png").read_bytes().startswith(b"\x89PNG")


def test_the_printed_flags_repeat_the_run_in_a_new_folder(capsys):
    flags = "--hidden 3 2 --activation ReLU --loss quadratic --optimizer rmsprop --momentum 0.5"
    main(["train", "moons", *flags.split(), "--epochs", "2", "--seed", "4"])
    main(["train", "moons", *capsys.readouterr().out.splitlines()[0].split(":")[1].split()])
    layers = [nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 2), nn.ReLU(), nn.Linear(2, 1)]
    model, outputs = nn.Sequential(*layers), []
    for folder in ("moons", "moons-2"):
        nn.load(model, Path("runs", folder, "model.safetensors"))
        outputs.append([array.tolist() for array in model.state_dict().values()])
    assert outputs[0] == outputs[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("iris", "no file iris. Give a CSV file, or one of xor"),
        ("xor --lr -1", "0 or more"),
        ("xor --lr nan", "0 or more"),
        ("xor --epochs 0", "1 or more"),
        ("xor --epochs 1.5", "invalid int"),
        ("xor --hidden four", "whole numbers"),
        ("xor --colour red", "unrecognized"),
        ("xor --hidden 100000 100000", "too large"),
        ("spiral --hidden 10000000", "smaller --hidden"),
        ("digits --hidden 70000 --batch-size 2000", "smaller --batch-size"),
        (f"xor --hidden {'2,' * 200}", "201 layers"),
        ("moons --momentum 0.9", "--optimizer sgd"),
        ("xor --out taken", "taken"),
        ("mnist", "put it, still compressed, at"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(words, message, capsys, monkeypatch):
    monkeypatch.setenv("CHALKGRAD_DATA", "empty")
    Path("taken").touch()
    try:
        status = main(["train", *words.split()])
    except SystemExit as stop:
        status = stop.code
    assert status and message in capsys.readouterr().err
    assert not Path("runs").exists()


def test_a_run_that_diverges_says_so_and_leaves_its_report(capsys):
    flags = "--activation relu --loss cross-entropy --lr 1e20 --out here"
    assert main(["train", "digits", *flags.split()]) == 1
    said = capsys.readouterr()
    assert "NaN or inf" in said.err and "report.html" in said.out
    model = prepare(settings_for("digits", activation="relu", loss="cross-entropy")).model
    nn.load(model, "here/model.safetensors")
    assert all(np.isfinite(array).all() for array in model.state_dict().values())


def fail_once(monkeypatch, owner, name, error, call):
    real, calls = getattr(owner, name), itertools.count(1)

    def failing(*args, **kwargs):
        if next(calls) == call:
            raise error
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize(
    ("error", "file"), [*((KeyboardInterrupt, n) for n in (1, 2, 4, 6)), (OSError("Disk full"), 3)]
)
def test_a_stop_while_writing_keeps_the_weights_and_lists_what_is_there(
    error, file, monkeypatch, capsys
):
    fail_once(monkeypatch, os, "fsync", error, file)
    status = main(["train", "xor", "--epochs", "2", "--out", "here"])
    said, there = capsys.readouterr(), {each.name for each in Path("here").iterdir()}
    assert status == (130 if error is KeyboardInterrupt else 1)
    assert ("Ctrl-C" if error is KeyboardInterrupt else "Disk full") in said.err
    assert "model.safetensors" in there and len(there) == max(1, file - 1)
    assert there == {name for name in FILES if name in said.out}


def test_ctrl_c_in_the_first_epoch_reports_no_epoch(monkeypatch, capsys):
    Path("here").mkdir()
    Path("here/report.html").touch()
    fail_once(monkeypatch, nn.optim.Adam, "step", KeyboardInterrupt, 2)
    assert main(["train", "moons", "--epochs", "2", "--out", "here"]) == 130
    said = capsys.readouterr().out
    assert "in the first epoch" in said and "0 epochs" not in said and "accuracy" not in said
    assert "model.safetensors" in said and "From an earlier run: report.html" in said


def test_ctrl_c_in_a_later_epoch_writes_everything(monkeypatch, capsys):
    fail_once(monkeypatch, nn.optim.SGD, "step", KeyboardInterrupt, 3)
    assert main(["train", "xor", "--epochs", "5", "--out", "here"]) == 0
    assert "Interrupted after epoch 2" in capsys.readouterr().out
    assert sorted(file.name for file in Path("here").iterdir()) == FILES


@pytest.mark.parametrize("seeds", [range(2), pytest.param(range(2, 20), marks=pytest.mark.slow)])
@pytest.mark.parametrize("data", ["xor", "moons", "circles", "spiral", "digits"])
def test_the_defaults_learn(data, seeds):
    assert min(accuracy(data, seed=seed) for seed in seeds) >= 0.95


def test_four_flags_give_the_classic_network_for_digits():
    settings = settings_for("mnist", hidden=[30], epochs=30, batch_size=10, lr=3)
    assert (settings.activation, settings.loss, settings.optimizer) == (
        "sigmoid",
        "quadratic",
        "sgd",
    )


@pytest.mark.slow
def test_the_classic_recipe_reaches_94_5_percent_and_the_defaults_do_better():
    downloaded("mnist")
    recipe = {"hidden": [30], "epochs": 30, "batch_size": 10, "lr": 3}
    classic = [accuracy("mnist", **recipe, init="normal", samples=50_000, seed=s) for s in range(5)]
    assert np.median(classic) >= 0.945
    assert accuracy("mnist") > max(classic)


def test_xor_is_drawn_while_it_has_something_to_learn():
    assert main(["train", "xor"]) == 0
    svg = ElementTree.parse("runs/xor/backward.svg")
    lines = ["".join(text.itertext()) for text in svg.iterfind(".//{*}text")]
    deltas = [float(x.split(" = ")[-1].replace("−", "-")) for x in lines if " × slope " in x]
    assert len(deltas) == 5
    assert np.median(np.abs(deltas)) > 0.02
