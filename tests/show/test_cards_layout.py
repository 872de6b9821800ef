"""The neuron cards fill a slide, and nothing lies over anything else."""

import itertools
from xml.etree import ElementTree

import numpy as np
import pytest

import nn
from autograd.show import font
from tests.show.models import MAZUR_DATA, captions, mazur, noise, stack, texts
from tests.show.test_layout import assert_apart, outlines, smallest_text


def ways_to_split(count):
    """All the lists of layer sizes that add up to `count`."""
    for cuts in itertools.product([False, True], repeat=count - 1):
        ends = [i for i, cut in enumerate(cuts, 1) if cut]
        yield np.diff([0, *ends, count]).tolist()


def assert_no_wire_crosses_a_card(picture):
    boxes = np.array(list(outlines(picture).values()))
    t = np.linspace(0, 1, 12)[:, None]
    for path in ElementTree.fromstring(picture.svg()).iterfind(".//{*}g[@class='edge']/{*}path"):
        pairs = path.get("d").replace("C", " ").strip("M").split()
        points = np.array([pair.split(",") for pair in pairs], float)
        for i in range(0, len(points) - 1, 3):
            a, b, c, d = points[i : i + 4]
            curve = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
            inside = (curve[:, None] > boxes[:, :2] + 1.5) & (curve[:, None] < boxes[:, 2:] - 1.5)
            assert not inside.all(axis=2).any()


def assert_fit_for_a_slide(picture, pixels):
    assert smallest_text(picture) >= pixels
    assert_apart(picture)
    assert_no_wire_crosses_a_card(picture)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loss_fn", [nn.BCELoss(), nn.MSELoss()])
def test_xor_has_14_pixels(seed, loss_fn):
    nn.seed(seed)
    model = stack([2, 4, 1], [nn.Tanh, nn.Sigmoid][seed % 2], nn.Sigmoid())
    assert_fit_for_a_slide(nn.draw(model, loss_fn, *nn.data.xor(), sample=seed), 14)


@pytest.mark.parametrize("blanks", [False, True])
def test_mazurs_network_has_14_pixels(blanks):
    assert_fit_for_a_slide(nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA, blanks=blanks), 14)


@pytest.mark.parametrize("sizes", [*ways_to_split(6), [1], [5], [2, 1], [1, 1, 1, 1]], ids=str)
@pytest.mark.parametrize(("inputs", "samples"), [(2, 1), (6, 4)])
def test_six_neurons_have_12_pixels(sizes, inputs, samples):
    nn.seed(0)
    model = stack([inputs, *sizes], nn.Tanh, nn.Sigmoid())
    picture = nn.draw(model, nn.MSELoss(), noise(samples, inputs), noise(samples, sizes[-1]))
    assert "layer by layer" not in picture.scene.title
    assert_fit_for_a_slide(picture, 12)


@pytest.mark.parametrize("sizes", [[3, 4, 4, 1], [6, 6, 6, 6], [40, 12, 10], [2] * 13], ids=str)
def test_larger_networks_are_tidy_too(sizes):
    nn.seed(0)
    x, y = noise(1, sizes[0]), noise(1, sizes[-1])
    picture = nn.draw(stack(sizes, nn.Tanh), nn.MSELoss(), x, y, "neurons")
    assert_apart(picture)
    assert_no_wire_crosses_a_card(picture)


@pytest.mark.parametrize(("direction", "side"), [("right", 0), ("down", 1)])
def test_a_direction_is_kept(direction, side):
    model = stack([2] * 7, nn.Tanh)
    picture = nn.draw(model, nn.MSELoss(), *MAZUR_DATA, "neurons", direction=direction)
    places = [outlines(picture)[f"n{k}x0"][side] for k in range(7)]
    assert places == sorted(set(places))
    assert_no_wire_crosses_a_card(picture)


def test_the_forward_pass_alone():
    picture = nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA, forward_only=True)
    assert not {"δ", "∂", "∇"} & set("".join(texts(picture) + captions(picture)))
    assert captions(picture)[-1].endswith("L = 0.275 + 0.0236 = 0.298.")
    assert_fit_for_a_slide(picture, 14)


def test_without_a_legend_the_rules_stay():
    shown = " ".join(texts(nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA, legend=False)))
    assert "slope = a·(1 − a)" in shown
    assert "what arrives" not in shown


def test_the_gradients_of_a_layer_stand_in_a_straight_column():
    nn.seed(0)
    picture = nn.draw(stack([2, 4, 1], nn.Tanh), nn.MSELoss(), *nn.data.xor())
    hidden = [card for card in picture.scene.cards if card.key.startswith("n1x")]
    starts = []
    for row in (row for card in hidden for row in card.rows[1:4]):
        before = itertools.takewhile(lambda span: "∇" not in span.text, row.at(picture.scene.still))
        starts.append(font.width(list(before), row.size))
    assert len(starts) == 12 and np.ptp(starts) < 1.5
