"""Pictures fill a slide, and take a lecturer's options."""

import itertools
import time
from xml.etree import ElementTree

import numpy as np
import pytest

import autograd as ag
from autograd import ops
from autograd.show import text_height
from tests.show.models import captions, cards, neuron, noise, texts


def smallest_text(picture):
    """In pixels, with the SVG fitted to 1280×720."""
    root = ElementTree.fromstring(picture.svg())
    width, height = map(float, root.get("viewBox").split()[2:])
    written = [text for text in root.iterfind(".//{*}text") if "".join(text.itertext()).strip()]
    return min(float(text.get("font-size")) for text in written) * min(1280 / width, 720 / height)


def outlines(picture):
    """The left, top, right and bottom of each card, by its key."""
    found = {}
    for card in ElementTree.fromstring(picture.svg()).iterfind(".//{*}g[@class='node']"):
        path = card.find("{*}path").get("d").replace("C", " ").strip("M")
        points = np.array([point.split(",") for point in path.split()], float)
        found[card.get("id")] = (*points.min(0), *points.max(0))
    return found


def assert_apart(picture):
    for a, b in itertools.combinations(outlines(picture).values(), 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def a_dozen_nodes(seed):
    rng = np.random.default_rng(seed)
    nodes = [ag.Value(rng.uniform(0.2, 2), name) for name in ["x", "weight", "b"][: 1 + seed % 3]]
    unary = rng.choice([0, 0.3, 0.7])
    while len(nodes) < 12:
        if rng.random() < unary:
            nodes.append(rng.choice([ops.tanh, ops.sigmoid, ops.sin])(nodes[-1]))
        else:
            op = rng.choice([ops.add, ops.multiply, ops.divide])
            nodes.append(op(nodes[-1], nodes[rng.integers(len(nodes))]))
    return nodes[-1]


def chain(length):
    v = ag.Value(0.5, "x")
    for _ in range(length - 1):
        v = v.sigmoid()
    return v


@pytest.mark.parametrize("seed", range(24))
def test_a_dozen_nodes_are_legible(seed):
    picture = ag.draw(a_dozen_nodes(seed))
    assert smallest_text(picture) >= 12
    assert text_height(picture.scene) == pytest.approx(smallest_text(picture), rel=0.02)
    assert_apart(picture)


def two_layers(rows, width):
    """A dozen cards, each with an array."""
    shapes = {"W1": (rows, width), "b1": (width,), "W2": (width, 1)}
    W1, b1, W2 = (ag.Tensor(noise(*shape).round(1), name, True) for name, shape in shapes.items())
    return (((noise(rows, rows).round(1) @ W1 + b1).tanh() @ W2 - np.ones((rows, 1))) ** 2).mean()


@pytest.mark.parametrize("sizes", [(2, 2), (2, 3), (3, 4), (4, 5), (8, 30)])
def test_a_dozen_arrays_are_legible(sizes):
    picture = ag.draw(two_layers(*sizes))
    assert len(picture.scene.cards) == 12
    assert smallest_text(picture) >= 12
    assert_apart(picture)


def test_only_arrays_that_crowd_a_slide_lose_their_numbers():
    def summarised(picture):
        return any("norm" in line for line in texts(picture))

    assert not summarised(ag.draw(two_layers(2, 3)))
    crowded = ag.draw(two_layers(4, 5))
    assert summarised(crowded) and "in_full=True" in " ".join(texts(crowded))
    assert not summarised(ag.draw(two_layers(4, 5), in_full=True))
    assert not summarised(ag.draw(two_layers(4, 5), blanks=True))


@pytest.mark.parametrize("length", [1, 2, 5, 8, 12, 20])
def test_a_chain_is_wrapped_to_be_legible(length):
    assert smallest_text(ag.draw(chain(length))) >= 12


def test_the_arrows_of_a_wrapped_picture_join_their_cards():
    picture = ag.draw(chain(20))
    boxes = outlines(picture)
    assert len({round(card.at[1]) for card in picture.scene.cards}) > 1
    for arrow in picture.scene.arrows:
        for end, key in [(arrow.route.tip, arrow.source), (arrow.route.curve[-1], arrow.user)]:
            (centre,) = (card.at for card in picture.scene.cards if card.key == key)
            half = np.subtract(boxes[key][2:], boxes[key][:2]) / 2
            assert max(np.abs(np.subtract(end, centre)) - half) == pytest.approx(0, abs=3)


@pytest.mark.parametrize(("direction", "side"), [("right", 0), ("down", 1)])
def test_a_direction_is_kept_and_not_wrapped(direction, side):
    boxes = outlines(ag.draw(chain(12), direction=direction))
    places = [boxes[f"n{i}"][side] for i in range(12)]
    assert places == sorted(set(places))


def test_another_direction_is_refused():
    with pytest.raises(ValueError, match="'right' or 'down'"):
        ag.draw(chain(2), direction="LR")


def test_without_a_legend_the_paths_stay():
    loss, w, _ = neuron()
    lines = texts(ag.draw(loss, focus=w, legend=False))
    assert not any("each card" in line for line in lines)
    assert "∂loss/∂w = 0.321 + 1.6 = 1.92" in lines


def test_the_forward_pass_alone():
    loss, _, _ = neuron()
    picture = ag.draw(loss, forward_only=True)
    assert cards(picture)["w"] == ["0.8"]
    assert "Forward pass of loss = σ(w·x + b) + w²" in texts(picture)
    assert not {"δ", "∂"} & set("".join(texts(picture) + captions(picture)))
    assert captions(picture)[-1] == "Forward: loss = v3 + v4 = 0.69 + 0.64 = 1.33"
    assert picture.source.count("dir=forward") == len(picture.scene.arrows)


def test_long_arrows_to_one_weight_end_at_stubs():
    v, w = ag.Value(0.5), ag.Value(0.9)
    for _ in range(40):
        v = (v * w + 0.1).tanh()
    scene = ag.draw(v, max_nodes=500).scene
    (key,) = (card.key for card in scene.cards if card.name == "w")
    reaching = [arrow for arrow in scene.arrows if arrow.source == key]
    assert len(reaching) == 40
    assert sum(arrow.stub is None for arrow in reaching) <= 2


def test_forty_steps_that_share_a_weight_take_under_a_second():
    def seconds():
        start = time.process_time()
        ag.draw(v, max_nodes=500).svg()
        return time.process_time() - start

    v, w = ag.Value(0.5), ag.Value(0.9)
    for _ in range(40):
        v = (v * w + 0.1).tanh()
    assert min(seconds() for _ in range(3)) < 1
