import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import nn
from tests.conftest import need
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


def holding(**named):
    model = nn.Module()
    for name, array in named.items():
        setattr(model, name, nn.Buffer(array))
    return model


def two_layers(library=nn, tied=True):
    model = library.Sequential(library.Linear(2, 2), library.Linear(2, 2))
    if tied:
        model[1].weight = model[0].weight
    return model


def test_two_different_layers_do_not_load_into_tied_ones(path):
    saved, model = two_layers(tied=False), two_layers()
    before = model.state_dict()
    nn.save(saved, path)
    for strict in (True, False):
        with pytest.raises(ValueError, match=r"0\.weight and 1\.weight are tied"):
            nn.load(model, path, strict=strict)
        with pytest.raises(ValueError, match="are tied"):
            model.load_state_dict(saved.state_dict(), strict)
    assert same(model.state_dict(), before)
    nn.load(model, path, skip="1.weight")
    assert model[1].weight.tolist() == saved[0].weight.tolist()


def test_a_tied_model_from_pytorch_loads(path):
    theirs, model = two_layers(need("torch").nn), two_layers()
    need("safetensors.torch").save_model(theirs, str(path))
    assert nn.load(model, path) == ([], [])
    assert same(model.state_dict(), {k: x.numpy() for k, x in theirs.state_dict().items()})
    assert model[1].weight is model[0].weight


@pytest.mark.parametrize(
    "dtype", ["bfloat16", "float16", "float64", "float8_e4m3fn", "float8_e5m2", "complex64"]
)
def test_each_dtype_of_pytorch_loads_or_is_named(path, dtype):
    torch = need("torch")
    numbers = {"a": [[1.5, -0.1], [300.0, np.inf]], "b": 0.3, "c": []}
    theirs = {name: torch.tensor(x).to(getattr(torch, dtype)) for name, x in numbers.items()}
    need("safetensors.torch").save_file(theirs | {"n": torch.tensor(7)}, path)
    model = holding(**{name: np.zeros(np.shape(x)) for name, x in numbers.items()}, n=0)
    if dtype.startswith(("float8", "complex")):
        with pytest.raises(ValueError, match=r"model\.safetensors.*dtype (F8|C64).*float32"):
            nn.load(model, path)
    else:
        nn.load(model, path)
        assert same(model.state_dict(), {k: x.tolist() for k, x in theirs.items()} | {"n": 7})


@pytest.mark.parametrize(
    ("saved", "dtype"),
    [
        (0.5, np.int64),
        (np.nan, np.int64),
        (2.0**63, np.int64),
        (np.uint64(2**64 - 1), np.int64),
        (300, np.uint8),
        (-1, np.uint8),
        (2, bool),
        (1e300, np.float32),
        (70_000, np.float16),
    ],
)
@pytest.mark.parametrize("shape", [(), (2,)])
def test_a_number_that_the_model_cannot_hold_is_refused(saved, dtype, shape):
    model = holding(a=0.0, b=np.zeros(shape, dtype))
    with pytest.raises(ValueError, match=f"saved b has the number .* {np.dtype(dtype)} one"):
        model.load_state_dict({"a": 1.0, "b": np.full(shape, saved)})
    assert model.a.item() == 0


def test_a_number_that_the_model_can_hold_is_converted():
    model = holding(a=np.int8(0), b=np.zeros(2, np.float32), c=False)
    model.load_state_dict({"a": -3.0, "b": [0.1, -np.inf], "c": 1})
    assert same(model.state_dict(), {"a": -3, "b": np.float32([0.1, -np.inf]), "c": True})
    assert [x.dtype for x in model.state_dict().values()] == [np.int8, np.float32, bool]


RESERVED = ["optimizer/x", "optimizer/0.exp_avg", "__metadata__", "\ud800"]
LAYOUTS = [np.asarray, np.transpose, np.flip, lambda x: np.broadcast_to(x, (2, *x.shape))]
ARRAYS = st.builds(
    lambda array, layout: layout(array),
    arrays.arrays(
        arrays.boolean_dtypes()
        | arrays.integer_dtypes()
        | arrays.unsigned_integer_dtypes()
        | arrays.floating_dtypes(),
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3),
    ),
    st.sampled_from(LAYOUTS),
)
NAMES = st.sampled_from([*RESERVED, "optimizer", "checksum", "a/b", '"']) | st.text(
    st.characters(codec="utf-8", exclude_characters="._"), min_size=1, max_size=3
).map("é{}".format)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.dictionaries(NAMES, ARRAYS, max_size=3))
def test_whatever_save_accepts_load_gives_back(tmp_path_factory, named):
    path = tmp_path_factory.mktemp("saved") / "model"
    saved = holding(**named)
    if named.keys() & RESERVED:
        with pytest.raises(ValueError, match="Rename it"):
            nn.save(saved, path)
        assert not path.exists()
        return
    nn.save(saved, path)
    model = holding(**{name: np.ones_like(array) for name, array in named.items()})
    nn.load(model, path)
    assert model.state_dict().keys() == named.keys()
    for name, array in model.state_dict().items():
        np.testing.assert_array_equal(array, saved.state_dict()[name], strict=True)
        np.testing.assert_array_equal(array, named[name])


@pytest.mark.parametrize("kept", [{3: 0.1}, np.float32(1), [{1, 2}], np.ones(2)])
def test_a_schedule_that_would_not_come_back_is_not_saved(path, kept):
    model, optimizer, scheduler = run_of("SGD", 0)
    scheduler.milestones = kept
    with pytest.raises(TypeError, match=r"Cannot save scheduler\.milestones"):
        nn.save(model, path, optimizer, scheduler)


def test_a_write_into_a_state_dict_is_refused_and_the_model_stays_writable():
    model, optimizer, _ = run_of("Adam", 0)
    for array in [*model.state_dict().values(), *optimizer.state_dict()["memory"].values()]:
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 5
    model.load_state_dict(model.state_dict())
    model[0].weight.data[...] = 5
    assert np.all(model.state_dict()["0.weight"] == 5)


def test_a_file_keeps_its_permissions_and_a_folder_is_refused(path):
    nn.save(classifier(), path)
    path.chmod(0o640)
    before = path.stat().st_mode
    nn.save(classifier(), path)
    assert path.stat().st_mode == before
    with pytest.raises(IsADirectoryError, match="folder of that name"):
        nn.save(classifier(), path.parent)
