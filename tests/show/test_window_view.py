"""A convolution or a pooling, window by window."""

import re

import numpy as np
import pytest

import autograd as ag
import nn
from tests.show.calculator import NUMBER, Calculator
from tests.show.models import captions, conv_net, noise, texts
from tests.show.reading import evaluate
from tests.show.test_layout import assert_apart, smallest_text

LAYERS = {
    "convolution": lambda: nn.Conv2d(1, 1, 3),
    "padded, with a stride": lambda: nn.Conv2d(1, 1, (3, 2), 2, 1, bias=False),
    "max": lambda: nn.MaxPool2d(2),
    "max, overlapping": lambda: nn.MaxPool2d(3, 2, 1),
    "mean, overlapping": lambda: nn.AvgPool2d(3, 2, 1),
}


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


def with_a_head(layer, x):
    return nn.Sequential(layer, nn.Flatten(), nn.Linear(layer(x[:1]).size, 3)).double()


def windows(model, x, **options):
    return nn.draw(model, nn.CrossEntropyLoss(), x, [1] * len(x), "windows", **options)


def board(picture, key):
    """A matrix as the still picture shows it."""
    cells = {}
    for card in picture.scene.cards:
        if place := re.fullmatch(rf"{key}-(\d+)-(\d+)", card.key):
            (span,) = card.rows[0].at(picture.scene.still)
            cells[int(place[1]), int(place[2])] = evaluate(span.text)
    return np.reshape([cells[at] for at in sorted(cells)], (len({row for row, _ in cells}), -1))


@pytest.mark.parametrize("name", LAYERS)
def test_the_windows_add_up_to_the_engines_gradients(name):
    x = ag.Tensor(noise(1, 1, 6, 6), requires_grad=True)
    model = with_a_head(LAYERS[name](), x.numpy())
    picture = windows(model, x.numpy(), digits=8)
    nn.CrossEntropyLoss()(model[1:](z := model[0](x)), [1]).backward()
    expected = {"z": z.data, "dz": z.grad, "dx": x.grad}
    if isinstance(model[0], nn.Conv2d):
        expected |= {"w": model[0].weight.data, "dw": model[0].weight.grad}
    for key, numbers in expected.items():
        np.testing.assert_allclose(board(picture, key), numbers[0, 0], 1e-6)
    assert len(captions(picture)) == 2 * z.size + 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", [*LAYERS, "channels"])
def test_every_step_holds_on_a_calculator(name, seed):
    layer = nn.Conv2d(3, 2, 2) if name == "channels" else LAYERS[name]()
    x = noise(2, getattr(layer, "in_channels", 2), 5, 5, seed=seed)
    calculator = Calculator()
    for caption in captions(windows(with_a_head(layer, x), x, sample=1))[1:]:
        lines = re.findall(rf"(?:z|δx|∇W)\[\d, \d\] = ([^=]*) = ({NUMBER})", caption)
        assert lines or "starts" in caption or "start at 0" in caption
        for left, result in lines:
            calculator.check(left, result, max=lambda *xs: max(xs))
    assert calculator.checked >= 8


def test_a_step_lights_its_window():
    x = noise(1, 1, 4, 4)
    frames = windows(with_a_head(nn.Conv2d(1, 1, 2, 2), x), x).scene.frames
    window = {"0-2", "0-3", "1-2", "1-3"}
    assert frames[2].caption.startswith("Forward: z[0, 1] = ")
    assert {key[2:] for key in frames[2].active if key.startswith("x-")} == window
    assert {key[3:] for key in frames[7].active if key.startswith("dx-")} == window


@pytest.mark.parametrize("layer", ["0", "2"])
def test_six_by_six_fits_a_slide(layer):
    x = noise(1, 1, 8 if layer == "2" else 6, 8 if layer == "2" else 6)
    model = conv_net() if layer == "2" else with_a_head(nn.Conv2d(1, 2, 3), x)
    picture = windows(model, x, layer=layer)
    assert smallest_text(picture) >= 12
    picture.scene.cards = [card for card in picture.scene.cards if card.shape != "text"]
    assert_apart(picture)


def test_the_layer_is_chosen_by_its_path_or_itself():
    model, x = conv_net(), noise(1, 1, 8, 8)
    assert "0: Conv2d" in windows(model, x).scene.title
    for layer in ("2", 2, model[2]):
        assert "2: MaxPool2d" in windows(model, x, layer=layer).scene.title


def test_options():
    model, x = conv_net(), noise(1, 1, 8, 8)
    forward = windows(model, x, forward_only=True)
    assert not set("δ∇") & set("".join(texts(forward) + captions(forward)))
    exercise = windows(model, x, blanks=True).scene
    answers = [card for card in exercise.cards if card.key.startswith(("dx-", "dw-"))]
    assert {card.rows[0].at(exercise.still)[0].text for card in answers} == {"____"}
    heights = {card.key: card.at[1] for card in windows(model, x, direction="down").scene.cards}
    assert heights["dx"] == heights["x"] > heights["w"] > heights["z"]


def test_what_cannot_be_stepped_through_is_refused():
    x = noise(1, 1, 12, 12)
    with pytest.raises(ValueError, match=r"up to 10×10 .* 0: Conv2d \(12×12\)"):
        windows(with_a_head(nn.Conv2d(1, 1, 3), x), x)
    with pytest.raises(ValueError, match="has none"):
        windows(nn.Linear(4, 3), noise(1, 4))
    with pytest.raises(ValueError, match="layer is the path"):
        windows(conv_net(), noise(1, 1, 8, 8), layer="4")
    with pytest.raises(ValueError, match="is for the windows view"):
        nn.draw(conv_net(), nn.CrossEntropyLoss(), noise(1, 1, 8, 8), [1], layer="0")
