"""Maps, histograms and the table of classes, read back from their pixels and their text."""

import io

import numpy as np
import pytest
from PIL import Image

import autograd as ag
import nn
from nn.show.layer_view import charts, maps
from tests.show.calculator import Calculator
from tests.show.models import cards, conv_net, noise, stack, texts
from tests.show.reading import evaluate
from tests.show.test_layout import assert_apart, smallest_text

LOSS = nn.CrossEntropyLoss()
PIXELS = np.abs(noise(3, 1, 28, 28)).astype(np.float32)


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


def lesson_ten():
    convolutions = [nn.Conv2d(1, 8, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 16, 5), nn.ReLU()]
    return nn.Sequential(
        *convolutions, nn.MaxPool2d(2), nn.Flatten(), nn.Dropout(0.25), nn.Linear(256, 10)
    )


def bitmaps(card):
    return [
        np.array(Image.open(io.BytesIO(row.png))) for row in card.rows if getattr(row, "png", b"")
    ]


def read_tile(image, side, across=1, tile=0):
    """How blue each pixel of a square tile is, less how orange."""
    pitch = (len(image) - 1) // across
    middles = 1 + ((np.arange(side) + 0.5) * (pitch - 1) / side).astype(int)
    row, column = divmod(tile, across)
    pixels = image[np.ix_(row * pitch + middles, column * pitch + middles)].astype(float)
    return pixels[..., 2] - pixels[..., 0]


def assert_shows(read, numbers):
    assert np.corrcoef(read.ravel(), numbers.ravel())[0, 1] > 0.98


@pytest.mark.parametrize("sample", [0, -1])
def test_delta_comes_back_through_each_map_to_the_pixels(sample):
    model = lesson_ten().eval()
    pixels, first, *_ = nn.draw(model, LOSS, PIXELS, [1, 2, 3], sample=sample).scene.cards
    x = ag.Tensor(PIXELS, requires_grad=True)
    LOSS(model[1:](z := model[0](x)), [1, 2, 3]).backward()
    assert_shows(read_tile(bitmaps(pixels)[0], 28), PIXELS[sample, 0])  # its ink is a little blue
    assert_shows(read_tile(bitmaps(pixels)[1], 28), x.grad[sample, 0])
    read = [[read_tile(image, 24, 3, i) for i in range(8)] for image in bitmaps(first)]
    assert_shows(np.array(read[0]), np.maximum(z.data[sample], 0))
    assert_shows(np.array(read[1]), z.grad[sample])


def test_a_dense_net_on_flat_digits_has_them_too():
    model, x, y = (
        stack([784, 30, 10], nn.Sigmoid, nn.Sigmoid()),
        PIXELS.reshape(3, -1),
        np.eye(10)[:3],
    )
    picture = nn.draw(model, nn.QuadraticLoss(), x, y)
    nn.QuadraticLoss()(model(tracked := ag.Tensor(x, requires_grad=True)), y).backward()
    assert_shows(read_tile(bitmaps(picture.scene.cards[0])[1], 28), tracked.grad[0])
    assert smallest_text(picture) >= 12


@pytest.mark.parametrize("training", [False, True])
def test_lesson_ten_fits_a_slide_under_its_own_names(training):
    picture = nn.draw(lesson_ten().train(training), LOSS, PIXELS, [1, 2, 3])
    assert list(cards(picture))[:5] == [
        "input",
        "0: Conv2d, relu",
        "2: MaxPool2d",
        "3: Conv2d, relu",
        "5: MaxPool2d",
    ]
    assert "The maps are of sample 0. The loss and the norms are of all 3." in texts(picture)
    assert smallest_text(picture) >= 12
    assert_apart(picture)


@pytest.mark.parametrize("stages", range(1, 8))
def test_a_long_net_wraps_or_folds_to_stay_legible(stages):
    model = nn.Sequential()
    for i in range(1, stages + 1):
        model += nn.Sequential(
            nn.Conv2d(i, i + 1, 2), nn.BatchNorm2d(i + 1), nn.ReLU(), nn.MaxPool2d(2, 1)
        )
    model += nn.Sequential(nn.Flatten(), nn.Linear((stages + 1) * (28 - 2 * stages) ** 2, 10))
    picture = nn.draw(model, LOSS, PIXELS, [1, 2, 3])
    assert smallest_text(picture) >= 12
    assert_apart(picture)


def test_functions_go_by_their_own_names_too():
    class Functional(nn.Module):
        def __init__(self):
            self.filters, self.out = nn.Parameter(noise(2, 1, 5, 5)), nn.Linear(72, 4)

        def forward(self, x):
            h = nn.functional.avg_pool2d(ag.relu(nn.functional.conv2d(x, self.filters)), 4)
            return self.out(h.reshape(len(x), -1))

    shown = cards(nn.draw(Functional(), LOSS, PIXELS, [1, 2, 3]))
    assert list(shown) == ["input", "filters: conv2d, relu", "avg_pool2d", "reshape, out: Linear"]
    assert "δ shared evenly over each window" in " ".join(shown["avg_pool2d"])


@pytest.mark.parametrize("sharpness", [1, 10, 100])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("sigmoid", [False, True])
def test_the_table_of_classes_holds_on_a_calculator(sharpness, count, sigmoid):
    model = stack([784, 10], nn.Sigmoid, *([nn.Sigmoid()] if sigmoid else [])).double()
    model[0].weight.data *= sharpness
    x, y = PIXELS.reshape(3, -1)[:count], np.eye(10)[[4, 5, 6]][:count]
    loss_fn = nn.QuadraticLoss() if sigmoid else LOSS
    *_, card = cards(nn.draw(model, loss_fn, x, y)).values()
    loss_fn(model[1:](z := model[0](x)) if sigmoid else (z := model(x)), y).backward()
    width, calculator = 4 if sigmoid else 3, Calculator()
    rows = np.reshape(card[width : 11 * width], (10, width))
    (rule,) = (
        line.split(" = ")[1]
        for line in card
        if " = " in line and " − y" in line and "L" not in line
    )
    for i, (name, said, arriving, *delta) in enumerate(rows.tolist()):
        assert name == ("4 ✓" if i == 4 else str(i))
        if "≈" in "".join([arriving, *delta]):
            assert 1 - evaluate(said) < 1e-9  # past the digits of a calculator
            continue
        calculator.check(rule, arriving, p=evaluate(said), ŷ=evaluate(said), y=y[0, i])
        if sigmoid:
            calculator.check(f"{arriving}·{said}·(1 − {said})", delta[0])
    assert [evaluate(x.lstrip("≈ ")) for x in rows[:, -1]] == pytest.approx(z.grad[0], rel=6e-3)


@pytest.mark.parametrize(
    ("x", "are_images"),
    [
        (np.zeros((2, 3, 5, 7)), True),
        (noise(2, 784), True),
        (np.ones((2, 64)), True),
        (np.ones((2, 8, 8)), True),
        (noise(2, 64), False),
        (np.ones((2, 64), int), False),
        (np.ones((2, 16)), False),
        (np.ones((2, 16, 4)), False),
    ],
)
def test_what_counts_as_images(x, are_images):
    assert maps.looks_like_images(x) == are_images


def test_no_delta_reaches_the_pixels_past_a_frozen_layer_or_a_model_that_needs_an_array():
    class Plain(nn.Sequential):
        def forward(self, x):
            return super().forward(np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape))

    frozen = conv_net()
    frozen[0].freeze()
    for model in (frozen, Plain(*conv_net())):
        assert len(bitmaps(nn.draw(model, LOSS, noise(2, 1, 8, 8), [1, 7]).scene.cards[0])) == 1


def test_an_exercise_has_no_map_of_delta_and_no_delta_in_its_table():
    picture = nn.draw(conv_net(), LOSS, noise(1, 1, 8, 8), [1], blanks=True)
    assert [len(bitmaps(card)) for card in picture.scene.cards] == [1, 1, 1, 0]
    *_, table = cards(picture).values()
    assert table[5:33:3] == ["____"] * 10


def test_a_large_map_keeps_its_outlier():
    x = np.zeros((1, 500, 500))
    x[0, 251, 7] = -1
    assert (maps.colors(x, signed=True)[..., :3] == maps.rgb(maps.NEGATIVE)).all(-1).sum() == 1


def test_histograms_count_each_layers_outputs_and_deltas():
    model, x, y = stack([4, 30, 2], nn.Tanh), noise(50, 4), noise(50, 2)
    picture = nn.draw(model, nn.MSELoss(), x, y, show="histograms")
    nn.MSELoss()(model[2](a := ag.tanh(z := model[0](x))), y).backward()
    ranges = [
        line[3:].split(" to ") for line in cards(picture)["0: Linear, tanh"] if " to " in line
    ]
    assert ranges[0] == ["−1", "1"]
    for image, ends, numbers in zip(
        bitmaps(picture.scene.cards[1]), ranges, [a.data, z.grad], strict=True
    ):
        counts, _ = np.histogram(numbers, charts.BINS, tuple(map(evaluate, ends)))
        heights = (image[:-1, :: image.shape[1] // charts.BINS] < 255).any(-1).mean(0)
        assert counts.sum() == numbers.size
        assert heights == pytest.approx(counts / counts.max(), abs=0.03)


@pytest.mark.parametrize("show", ["maps", "histograms"])
def test_numbers_that_are_not_finite_can_be_drawn(show):
    model = conv_net()
    model[0].weight.data[0, 0, 0, 0] = np.nan
    assert "NaN" in " ".join(texts(nn.draw(model, LOSS, noise(2, 1, 8, 8), [1, 7], show=show)))
