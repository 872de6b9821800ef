"""The report in each browser, on a projector and on a phone in the dark."""

import numpy as np
import pytest

import nn
from tests.networks.conftest import classifier
from tests.networks.test_report import data_of, write

# Pairs of headings, labels and notes that lie over one another.
OVERLAPS = """() => {
    const parts = [...document.querySelectorAll(".panels :is(h2, h3, label, p, text)")];
    const boxes = parts.map((part) => part.getBoundingClientRect());
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    return parts.filter((_, i) => boxes.slice(0, i).some((box) => meet(box, boxes[i])))
        .map((part) => part.textContent);
}"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The page, the trained model and the history of each."""
    nn.seed(0)
    folder, (digits, held_out) = tmp_path_factory.mktemp("reports"), nn.data.digits()
    hidden = [part for _ in range(5) for part in (nn.Linear(17, 17), nn.Sigmoid())]
    deep = nn.Sequential(nn.Linear(2, 17), nn.Sigmoid(), *hidden, nn.Linear(17, 1))
    yes_or_no, classes = nn.BCEWithLogitsLoss(), nn.CrossEntropyLoss()
    cases = {
        "blobs": (classifier(outputs=3, hidden=4), classes, nn.data.blobs(30), 20),
        "digits": (classifier(64, 12, 10), classes, digits, 3),
        "deep": (deep, yes_or_no, nn.data.moons(40), 2),
    }
    options = {"blobs": {"names": ["ash", "<b>", "elm"]}, "digits": {"validation": held_out}}
    runs = {}
    for name, case in cases.items():
        path = folder / f"{name}.html"
        runs[name] = path, case[0], write(path, *case, **options.get(name, {}))
    return runs


@pytest.mark.parametrize("name", ["blobs", "digits", "deep"])
def test_all_text_is_readable_and_none_overlaps(screen, runs, name):
    screen.open(runs[name][0])
    assert screen.smallest_text(".report") >= 12
    assert screen.run(OVERLAPS) == []
    assert screen.each("html", "part.scrollWidth - part.clientWidth") == [0]


def test_the_keyboard_follows_a_neuron_and_moves_on(screen, runs):
    screen.open(runs["blobs"][0])
    screen.press(*["Tab"] * 6, "Enter", "PageUp", "PageUp")
    assert screen.text(".status").startswith("epoch 18:")
    assert screen.each(".neuron", "part === document.activeElement").index(True) == 0
    assert "neuron 1 of hidden layer 1" in screen.text(".reading")
    screen.press("Escape", *["Tab"] * 7)
    assert screen.text(".reading").startswith("Choose a neuron")
    assert screen.run("() => document.activeElement.classList[0]") == "stage"
    screen.press("Home", "PageDown")  # these are now the player's
    assert screen.text(".count").startswith("1 /")
    assert screen.text(".status").startswith("epoch 18:")


def test_a_followed_neuron_keeps_one_scale(screen, runs):
    path = runs["blobs"][0]
    layers = [frame["layers"][0] for frame in data_of(path)["frames"]]
    screen.open(path)
    screen.click(".neuron")
    drawn = []
    for key in ("Home", "End"):
        screen.press(key)
        dots = screen.each(".push", "part.r.baseVal.value")
        drawn.append([screen.box(".neuron .size")["width"], max(dots) - 1.2])  # a dot's least
    true = np.array([[layer["sizes"][0], layer["peaks"][0]] for layer in (layers[0], layers[-1])])
    assert true[1, 0] < true[0, 0] / 2
    assert np.divide(*drawn) ** 2 == pytest.approx(np.divide(*true), rel=0.05)


def test_a_slow_click_during_play_counts(screen, runs):
    screen.open(runs["blobs"][0])
    screen.click(".timeline .play")
    screen.click(".neuron", hold=400)  # longer than a moment lasts
    assert "neuron 1" in screen.text(".deltas .names")
    screen.click(".loss svg", hold=400)
    assert screen.text(".timeline .play") == "Play"
    assert screen.text(".status").startswith("epoch 9:")


def test_it_names_the_classes_on_the_plane(screen, runs):
    screen.open(runs["blobs"][0])
    assert screen.texts(".classes span") == ["● ash", "● <b>", "● elm"]


def test_it_shows_the_mistakes_and_one_number_for_one_name(screen, runs):
    path, model, history = runs["digits"]
    training, (x, y) = nn.data.digits()
    said = nn.predict(model, x).argmax(1)
    screen.open(path)
    assert f"Wrong on {np.sum(said != y)} of {len(y)} validation" in screen.text(".mistakes p")
    rows = [int(alt.split()[1]) for alt in screen.each(".mistakes img", "part.alt")]
    assert len(rows) == 12
    assert screen.texts(".mistakes .wrong") == [f"{said[i]}, not {y[i]}" for i in rows]

    loss = nn.evaluate(model, nn.CrossEntropyLoss(), *training).loss
    assert f"training loss {loss:.3g}," in screen.text(".status")
    assert f"validation loss {history.val_loss[-1]:.3g}," in screen.text(".status")
    assert screen.texts(".loss title") == ["training", "validation", "mean of batches"]
