"""`nn.draw`: a network by its neurons, by its layers, and by its ops."""

import re

import numpy as np
import pytest

import autograd as ag
import nn
from nn.randomness import generator
from tests.show.models import (
    MAZUR_DATA,
    Residual,
    captions,
    cards,
    mazur,
    noise,
    stack,
    texts,
)
from tests.show.reading import evaluate

X, Y = noise(6, 4), noise(6, 2, seed=1)


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


def numbers(line):
    return [evaluate(x) for x in re.findall(r"−?[0-9]+(?:\.[0-9]+)?(?:e−?[0-9]+)?", line)]


def test_both_kinds_of_model_give_the_same_picture():
    twins = [nn.draw(mazur(scalar), nn.QuadraticLoss(), *MAZUR_DATA) for scalar in (False, True)]
    assert twins[0].source == twins[1].source
    assert captions(twins[0]) == captions(twins[1])


@pytest.mark.parametrize("view", ["neurons", "layers"])
@pytest.mark.parametrize("scalar", [False, True])
def test_the_story_ends_with_the_update_and_the_new_loss(scalar, view):
    model, loss_fn = mazur(scalar), nn.QuadraticLoss()
    update, ending = captions(nn.draw(model, loss_fn, *MAZUR_DATA, view, lr=0.5, digits=9))[-2:]
    assert "w ← w − η·grad, with η = 0.5" in update
    nn.fit(model, loss_fn, nn.optim.SGD(model.parameters(), 0.5), *MAZUR_DATA, 1, progress=False)
    after = nn.evaluate(model, loss_fn, *MAZUR_DATA).loss
    assert numbers(ending) == pytest.approx([0.2983711088, after], abs=1e-8)


@pytest.mark.parametrize("scalar", [False, True])
def test_one_sample_needs_no_batch_around_it(scalar):
    (x,), (y,) = MAZUR_DATA
    model, loss_fn = mazur(scalar), nn.QuadraticLoss()
    assert nn.draw(model, loss_fn, x, y).source == nn.draw(model, loss_fn, [x], [y]).source
    assert "label 1" in texts(nn.draw(model, nn.CrossEntropyLoss(), x, 1))


def test_the_view_is_chosen_by_size():
    wide, loss_fn, data = (
        stack([784, 30, 10], nn.Sigmoid),
        nn.CrossEntropyLoss(),
        (noise(1, 784), [3]),
    )
    assert "layer by layer" in nn.draw(wide, loss_fn, *data).scene.title
    cut_short = set(texts(nn.draw(wide, loss_fn, *data, "neurons")))
    assert {"and 774 more weights", "and 20 more weights"} < cut_short
    assert "0.weight" in cards(nn.draw(wide, loss_fn, *data, "ops"))
    xor = nn.draw(stack([2, 4, 1], nn.Tanh, nn.Sigmoid()), nn.BCELoss(), *nn.data.xor())
    assert "2-4-1" in xor.scene.title


def test_bad_requests():
    with pytest.raises(ValueError, match="has no parameters"):
        nn.draw(nn.Tanh(), nn.MSELoss(), X, X)
    with pytest.raises(ValueError, match='Use view="layers"'):
        nn.draw(Residual(), nn.MSELoss(), X, Y, "neurons")
    with pytest.raises(ValueError, match="view is 'ops'"):
        nn.draw(Residual(), nn.MSELoss(), X, Y, "layer")
    with pytest.raises(ValueError, match="no sample 6"):
        nn.draw(Residual(), nn.MSELoss(), X, Y, sample=6)


def test_frozen_neurons_look_frozen():
    model = stack([4, 3, 3, 5, 2], nn.Tanh)
    model[0].freeze(), model[4].freeze()
    assert " ".join(texts(nn.draw(model, nn.MSELoss(), X, Y, "neurons"))).count("frozen") == 35


@pytest.mark.parametrize("view", ["ops", "neurons", "layers"])
def test_blanks(view):
    key, exercise = (
        nn.draw(mazur(), nn.QuadraticLoss(), *MAZUR_DATA, view, blanks=blanks).player().page
        for blanks in (False, True)
    )
    answers = re.compile(r"[ >\"]0\.(138|144|00877|0133|0554|0822)\b")
    assert answers.search(key)
    assert not answers.search(exercise)
    assert "0.298" in exercise


@pytest.mark.parametrize("view", ["ops", "neurons", "layers"])
def test_weights_that_are_nan_can_be_drawn(view):
    model = mazur()
    model[2].weight.data[0, 0] = np.nan
    assert "NaN" in " ".join(texts(nn.draw(model, nn.QuadraticLoss(), *MAZUR_DATA, view)))


LOOKS = {
    "layers": lambda *args: nn.draw(*args, "layers").svg(),
    "ops": lambda *args: nn.draw(*args, "ops").svg(),
    "diagnose": nn.diagnose,
    "deltas": nn.layer_deltas,
}


def state_of(model):
    return (
        {name: x.tolist() for name, x in model.state_dict().items()},
        [(p.requires_grad, np.asarray(p.grad).tolist()) for p in model.parameters()],
        [module.training for module in model.modules()],
        generator().bit_generator.state,
    )


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("fails", [False, True])
def test_looking_disturbs_nothing(look, fails):
    model = nn.Sequential(
        nn.Linear(4, 5).freeze(),
        nn.BatchNorm1d(5),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.BatchNorm1d(5).eval(),
        nn.Linear(5, 2),
    )
    nn.MSELoss()(model(X), Y).backward()
    before = state_of(model)
    if fails:
        with pytest.raises(ValueError, match="never broadcasts"):
            LOOKS[look](model, nn.MSELoss(), X, Y[:, 0])
    else:
        with ag.no_grad():
            LOOKS[look](model, nn.MSELoss(), X, Y)
    assert state_of(model) == before


@pytest.mark.parametrize("scalar", [False, True])
def test_the_neuron_view_disturbs_nothing(scalar):
    model = mazur(scalar)
    before = state_of(model)
    nn.draw(model, nn.QuadraticLoss(), *MAZUR_DATA, "neurons")
    assert state_of(model) == before
