import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import nn
from tests.networks.conftest import classifier, same


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def run_of(kind, seed):
    nn.seed(seed)
    if kind == "scalar":
        model = nn.MLP(2, [2, 1], "tanh")
    else:
        model = nn.Sequential(nn.Linear(2, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.Linear(4, 1))
    if kind == "SGD":
        optimizer = nn.optim.SGD(model.parameters(), 0.1, momentum=0.9)
    else:
        optimizer = getattr(nn.optim, kind, nn.optim.Adam)(model.parameters(), 0.1)
    return model, optimizer, nn.optim.StepLR(optimizer, 2, 0.5)


@pytest.mark.parametrize("kind", ["SGD", "RMSprop", "Adam", "AdamW", "scalar"])
def test_a_resumed_run_equals_an_unbroken_one(path, kind):
    data = nn.data.moons(16)

    def train(run, epochs):
        return nn.fit(run[0], nn.MSELoss(), run[1], *data, epochs, 4, scheduler=run[2]).loss

    unbroken = run_of(kind, 1)
    losses = train(unbroken, 6)
    first = run_of(kind, 1)
    early = train(first, 3)
    nn.save(first[0], path, *first[1:])
    second = run_of(kind, 2)
    nn.load(second[0], path, *second[1:])
    assert early + train(second, 3) == losses
    assert same(second[0].state_dict(), unbroken[0].state_dict())


def test_a_schedule_brings_its_optimizer(path):
    model, _, scheduler = run_of("SGD", 0)
    for _ in range(2):
        scheduler.step()
    nn.save(model, path, scheduler=scheduler)
    model, optimizer, scheduler = run_of("SGD", 0)
    nn.load(model, path, scheduler=scheduler)
    assert optimizer.lr == 0.05


def test_a_file_of_format_1_always_loads():
    model = nn.Linear(2, 1)
    optimizer = nn.optim.Adam(model.parameters())
    scheduler = nn.optim.StepLR(optimizer, 1)
    nn.load(model, Path(__file__).with_name("format-1.safetensors"), optimizer, scheduler)
    assert model.weight.tolist() == [[1.5, -2]] and model.bias.tolist() == [0.25]
    assert (optimizer.lr, scheduler.last_epoch, scheduler.gamma) == (0.25, 1, 0.5)
    assert optimizer.state_dict()["memory"]["0.exp_avg"] == pytest.approx(np.array([[0.1, 0.2]]))
    assert nn.randomness.generator().random() == np.random.default_rng(7).random()


def test_every_format_has_its_file():
    for version in range(1, nn.checkpoint.FORMAT + 1):
        assert Path(__file__).with_name(f"format-{version}.safetensors").is_file()


def test_a_save_that_fails_leaves_the_old_file_whole(path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    nn.save(classifier(), path)
    old = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        nn.save(classifier(), path)
    assert path.read_bytes() == old and list(path.parent.iterdir()) == [path]


def test_damage_anywhere_is_refused_by_name(path):
    saved, model = nn.Linear(2, 1), nn.Linear(2, 1)
    nn.save(saved, path)
    good, before = path.read_bytes(), model.state_dict()
    flipped = [good[:i] + bytes([good[i] ^ 1]) + good[i + 1 :] for i in range(len(good))]
    for content in [b"", good[:20], good[:-1], good + b"x", pickle.dumps(before), *flipped]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.safetensors"):
            nn.load(model, path)
        assert same(model.state_dict(), before)


def test_a_newer_format_and_a_missing_file_are_named(path):
    model = classifier()
    with pytest.raises(FileNotFoundError, match=r"model\.safetensors"):
        nn.load(model, path)
    safetensors.numpy.save_file(model.state_dict(), path, {"chalkgrad_format": "2"})
    with pytest.raises(ValueError, match=r"format 2.*Upgrade"):
        nn.load(model, path)
    with pytest.raises(TypeError, match="model itself, then the path"):
        nn.load(path, model)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: classifier(outputs=3), r"2\.weight.*\(1, 8\).*\(3, 8\).*skip="),
        (lambda: classifier()[:2], r"no place for 2\.bias, 2\.weight"),
        (lambda: classifier().append(nn.Linear(1, 1)), r"lacks 3\.weight"),
    ],
)
def test_a_file_that_does_not_fit_changes_nothing(path, make, words):
    nn.save(classifier(), path)
    model = make()
    before = model.state_dict()
    with pytest.raises(ValueError, match=words):
        nn.load(model, path)
    assert same(model.state_dict(), before)


def test_the_wrong_optimizer_changes_nothing(path):
    model, optimizer, scheduler = run_of("Adam", 1)
    scheduler.step()
    nn.save(model, path, optimizer, scheduler)
    model, optimizer, scheduler = run_of("SGD", 2)
    before = model.state_dict()
    with pytest.raises(ValueError, match=r"Adam.*SGD") as error:
        nn.load(model, path, optimizer, scheduler)
    assert same(model.state_dict(), before) and scheduler.last_epoch == 0
    assert "skip=" not in str(error.value)
    nn.save(model, path)
    with pytest.raises(ValueError, match="without its optimizer"):
        nn.load(model, path, optimizer)


def test_part_of_a_model_loads(path):
    saved, model, body = classifier(), classifier(outputs=5), classifier()[:2]
    nn.save(saved, path, nn.optim.Adam(saved.parameters()))
    head = model[2].state_dict()
    nn.load(model, path, skip="2")
    assert same(model[0].state_dict(), saved[0].state_dict()) and same(model[2].state_dict(), head)
    assert sorted(nn.load(body, path, strict=False).unexpected_keys) == ["2.bias", "2.weight"]
    assert same(body.state_dict(), saved[:2].state_dict())
    with pytest.raises(ValueError, match="no '7' to skip"):
        nn.load(model, path, skip="7")
