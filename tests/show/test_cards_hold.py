"""On random networks, the neuron cards hold on a calculator, and their exercises can be worked."""

import itertools

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import nn
from autograd.inspection.notation import number
from tests.show.calculator import assert_lands
from tests.show.card_reader import Sheet
from tests.show.models import MAZUR_DATA, Times, mazur, texts

BETWEEN = [nn.Tanh, nn.Sigmoid, nn.ReLU, nn.LeakyReLU, nn.ELU, nn.Softplus, nn.GELU, nn.Dropout]
BETWEEN += [lambda: Times(1 / 3), lambda: Times(-2.5)]
TASKS = {
    "squares": (nn.MSELoss(), []),
    "summed squares": (nn.MSELoss("sum"), [nn.Tanh()]),
    "half squares": (nn.QuadraticLoss(), [nn.Sigmoid()]),
    "sizes": (nn.L1Loss(), []),
    "own": (lambda output, y: ((output - y) ** 4).mean(), []),
    "squares of p": (nn.MSELoss(), [nn.Softmax()]),
    "signs": (nn.HingeLoss(), []),
    "yes or no": (nn.BCELoss(), [nn.Sigmoid()]),
    "yes or no, from scores": (nn.BCEWithLogitsLoss(), []),
    "labels": (nn.CrossEntropyLoss(), []),
    "labels, smoothed": (nn.CrossEntropyLoss(label_smoothing=0.1), [nn.Tanh()]),
    "labels, from logs": (nn.NLLLoss(), [nn.LogSoftmax()]),
}


@st.composite
def networks(draw):
    """A model, its loss, a batch, and one sample of it."""
    nn.seed(seed := draw(st.integers(0, 10_000)))
    rng, task = np.random.default_rng(seed), draw(st.sampled_from(list(TASKS)))
    sizes = draw(st.lists(st.integers(1, 4), min_size=2, max_size=4))
    loss_fn, ending = TASKS[task]
    sizes[-1] += "labels" in task or task == "squares of p"
    if not ending and draw(st.integers(0, 3)) == 0:
        model = nn.MLP(sizes[0], sizes[1:], draw(st.sampled_from(["tanh", "relu", "sigmoid"])))
    else:
        model = nn.Sequential(*_layers(draw, sizes), *ending)
        model = model.double() if draw(st.booleans()) else model
    count = draw(st.sampled_from([1, 1, 3, 7]))
    x = rng.normal(size=(count, sizes[0])) * draw(st.sampled_from([1, 1, 0.001, 4]))
    y = rng.normal(size=(count, sizes[-1]))
    if "labels" in task:
        y = y.argmax(axis=1)
    elif "yes" in task:
        y = draw(st.sampled_from([1.0 * (y > 0), rng.random(y.shape)]))
    elif task == "signs":
        y = np.sign(y)
    return model, loss_fn, x, y, draw(st.integers(0, count - 1))


def _layers(draw, sizes):
    layers, earlier = [], {}
    for shape in itertools.pairwise(sizes):
        if layers:
            layers += [part() for part in draw(st.lists(st.sampled_from(BETWEEN), max_size=2))]
        if shape not in earlier or draw(st.booleans()):
            earlier[shape] = nn.Linear(*shape, bias=draw(st.integers(0, 4)) > 0)
        layers.append(earlier[shape])
    if len(earlier) > 1 and draw(st.integers(0, 3)) == 0:
        draw(st.sampled_from(list(earlier.values()))).freeze()
    return layers


@settings(max_examples=60)
@given(networks(), st.sampled_from([0.1, 3.0, 1e-4]))
def test_cards_arrows_and_captions_hold(network, lr):
    *task, sample = network
    sheet = Sheet(nn.draw(*task, "neurons", sample=sample, lr=lr))
    rows = sum(len(neuron.gradients) for layer in sheet.layers for neuron in layer)
    assume(rows)
    assert sheet.check() >= rows
    assert len(sheet.updates()) == rows


@settings(max_examples=40)
@given(networks())
def test_an_exercise_can_be_worked_from_the_sheet_alone(network):
    *task, sample = network
    worked = Sheet(nn.draw(*task, "neurons", sample=sample, blanks=True)).work()
    key = nn.card_numbers(*task, sample)
    asked = {name for name in key if name != "L" and ">" not in name}
    assert worked.keys() == {
        name for name in asked if "." not in name or ".w" in name or ".b" in name
    }
    for name, answer in worked.items():
        if abs(answer - key[name]) > 1e-6:  # under that, the key is float32's rounding
            assert_lands(answer, number(key[name]).text, name)


def test_the_student_finds_a_false_number():
    picture = nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA)
    assert Sheet(picture).check() >= 50
    (card,) = (card for card in picture.scene.cards if card.rows[0].at(0)[0].text == "o1")
    for spans in card.rows[1].versions.values():
        spans[:] = [span._replace(text=span.text.replace("0.0822", "0.0826")) for span in spans]
    with pytest.raises(AssertionError, match="comes out as"):
        Sheet(picture).check()


def test_an_exercise_gives_nothing_away():
    picture = nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA, blanks=True)
    assert sum(line.endswith("= ____") for line in texts(picture)) == 12 + 4 + 4 + 2 + 2
    assert len({(arrow.color, arrow.width) for arrow in picture.scene.arrows if arrow.since}) == 1
    assert len({card.rows[-1].fill for card in picture.scene.cards} - {""}) == 1
