"""What the neuron cards say, and the names of their numbers."""

import re

import numpy as np
import pytest

import autograd as ag
import nn
from tests.show.card_reader import Sheet
from tests.show.models import MAZUR_DATA, Times, arrows, captions, mazur, noise, stack, texts
from tests.show.reading import evaluate

X, Y = noise(6, 2), noise(6, 2, seed=1)


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


def lines(picture):
    return [" ".join(text.split()) for text in texts(picture)]


def gradients(model, loss):
    """By the names on the cards, for a model with one hidden layer."""
    model.zero_grad()
    loss.backward()
    found = {}
    for letter, layer in zip("ho", (x for x in model if isinstance(x, nn.Linear)), strict=True):
        for (j, i), grad in np.ndenumerate(layer.weight.grad):
            found[f"{letter}{j + 1}.w{i + 1}"] = grad
            found[f"{letter}{j + 1}.b"] = layer.bias.grad[j]
    return found


def assert_has(numbers, expected):
    assert {name: numbers[name] for name in expected} == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("scalar", [False, True])
def test_mazurs_numbers(scalar):
    task = mazur(scalar), nn.QuadraticLoss(), *MAZUR_DATA
    expected = {"L": 0.2983711088, "h1.z": 0.3775, "h1.a": 0.5932699921, "L->o1": 0.7413650696}
    expected |= {"o1.slope": 0.1868156018, "o1": 0.1384985616, "o2": -0.0380982365}
    expected |= {"o1->h1": 0.0553994247, "o2->h1": -0.0190491183, "h1.sum": 0.0363503064}
    expected |= {"h1": 0.0087713547, "o1.w1": 0.0821670406, "h1.w1": 0.0004385677}
    assert_has(nn.card_numbers(*task), expected)
    picture = nn.draw(*task)
    assert {
        "w1 0.4 ∇ = δ × 0.593 = 0.0822",
        "w1 0.15 ∇ = δ × 0.05 = 0.000439",
        "sum = 0.0554 − 0.019 = 0.0364",
        "δ = 0.0364 × slope 0.241 = 0.00877",
        "L = 0.275 + 0.0236 = 0.298",
    } < set(lines(picture))
    assert ["0.5 × −0.0381 = −0.019"] in arrows(picture)


@pytest.mark.parametrize("scalar", [False, True])
def test_every_weight_of_a_3_4_4_1_network_has_its_number_under_its_name(scalar):
    model = nn.MLP(3, [4, 4, 1], "tanh") if scalar else stack([3, 4, 4, 1], nn.Tanh)
    task = model, nn.MSELoss(), [2.0, 3.0, -1.0], [1.0]
    key, printed = nn.card_numbers(*task), {}
    for neuron in (each for layer in Sheet(nn.draw(*task)).layers for each in layer):
        for name, line in neuron.gradients.items():
            printed[f"{neuron.name}.{name}"] = evaluate(line.split(" = ")[-1])
    assert len(printed) == 32 + 9
    assert printed == pytest.approx({name: key[name] for name in printed}, rel=0.005)
    assert all(name.isascii() and " " not in name for name in key)


@pytest.mark.parametrize("sample", [0, 2, -1])
@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_a_sample_has_its_own_numbers_and_the_batch_a_step(sample, reduction):
    model, loss_fn = stack([2, 3, 2], nn.Tanh).double(), nn.MSELoss(reduction)
    own = loss_fn(model(X[[sample]]), Y[[sample]])
    assert_has(
        nn.card_numbers(model, loss_fn, X, Y, sample), gradients(model, own) | {"L": own.item()}
    )
    picture = nn.draw(model, loss_fn, X, Y, sample=sample)
    assert captions(picture)[-3].startswith(f"The batch takes the {reduction} over its 6 samples")
    shown = re.findall(rf"∇ = .* {reduction} (\S+)", "\n".join(lines(picture)))
    in_batch = gradients(model, loss_fn(model(X), Y))
    assert sorted(map(evaluate, shown)) == pytest.approx(sorted(in_batch.values()), rel=0.005)


def test_a_sample_keeps_the_mask_that_it_has_in_its_batch():
    model = nn.Sequential(nn.Linear(2, 6), nn.Tanh(), nn.Dropout(), Times(3), nn.Linear(6, 2))
    own = [nn.card_numbers(model, nn.MSELoss(), X[:4], Y[:4], i) for i in range(4)]
    assert len({tuple(each[f"h{j}.mask"] for j in range(1, 7)) for each in own}) > 1
    picture = nn.draw(model, nn.MSELoss(), X[:4], Y[:4], sample=3)
    name, terms = re.search(r"for (\S+), ∇ = \((.*)\)/4", captions(picture)[-3]).groups()
    assert evaluate(terms) == pytest.approx(sum(each[name] for each in own), rel=0.01)
    assert any(re.match(r"δ = \S+ × scale 3 × mask 2 × slope \S+ = ", x) for x in lines(picture))
    assert Sheet(picture).check()


@pytest.mark.parametrize(
    ("ending", "loss_fn"), [([], nn.CrossEntropyLoss()), ([nn.LogSoftmax()], nn.NLLLoss())]
)
def test_a_softmax_shows_p_and_p_minus_y(ending, loss_fn):
    model = nn.Sequential(nn.Linear(1, 3, bias=False), *ending).double()
    model.load_state_dict({"0.weight": np.log([[1], [3], [4]])})
    shown = lines(nn.draw(model, loss_fn, [[1.0]], [2]))
    assert {
        "class0 z = 0 p = 0.125",
        "δ = p − y = 0.375 − 0 = 0.375",
        "δ = p − y = 0.5 − 1 = −0.5",
        "L = −log(p) of class2",
        "L = −log(0.5) = 0.693",
    } < set(shown)
    assert_has(nn.card_numbers(model, loss_fn, [[1.0]], [2]), {"class2": -0.5, "class1.p": 0.375})


def test_scores_too_large_for_a_calculator_are_shifted():
    model = nn.Linear(1, 2, bias=False).double()
    model.load_state_dict({"weight": [[800.0], [801.0]]})
    picture = nn.draw(model, nn.CrossEntropyLoss(), [[1.0]], [0])
    assert "p = exp(800 − 801)/1.37 = 0.269" in " ".join(captions(picture))


def test_a_shared_weight_has_a_term_for_each_use():
    layer = nn.Linear(2, 2).double()
    model = nn.Sequential(layer, nn.Tanh(), layer)
    expected = gradients(model, nn.MSELoss()(model(X[:1]), Y[:1]))
    assert_has(nn.card_numbers(model, nn.MSELoss(), X, Y), expected)
    sheet = Sheet(nn.draw(model, nn.MSELoss(), X, Y))
    assert "(o2.w1)" in sheet.layers[0][1].gradients["w1"]
    assert "(h1.b)" in sheet.layers[1][0].gradients["b"]
    assert sheet.check()


def test_a_penalty_on_the_weights_is_a_term_of_its_own():
    model = stack([2, 2, 2], nn.Tanh).double()

    def loss_fn(output, y):
        return nn.functional.mse_loss(output, y) + 0.5 * (model[0].weight ** 2).sum()

    sheet = Sheet(nn.draw(model, loss_fn, X, Y))
    hidden = sheet.layers[0][0]
    assert f"+ {hidden.weights['w1']}"[:6] in hidden.gradients["w1"]
    assert ["(penalty)" in line for line in hidden.gradients.values()] == [True, True, False]
    assert sheet.check()
    worked = Sheet(nn.draw(model, loss_fn, X, Y, blanks=True)).work()
    expected = gradients(model, loss_fn(model(X[:1]), Y[:1]))
    assert {name: worked[name] for name in expected} == pytest.approx(expected, rel=0.02)


def test_samples_that_count_unequally_have_their_share_named():
    model, loss_fn = stack([2, 3, 2], nn.Tanh), nn.CrossEntropyLoss(weight=[1.0, 4.0])
    picture = nn.draw(model, loss_fn, X[:3], [1, 0, 0])
    assert "∇ = share 0.667 × " in captions(picture)[-3]
    assert Sheet(picture).check()


def test_a_sample_with_no_loss_of_its_own():
    model, loss_fn = stack([2, 3, 2], nn.Tanh), nn.CrossEntropyLoss(ignore_index=-100)
    picture = nn.draw(model, loss_fn, X[:3], [-100, 0, 1])
    assert "has no loss of its own" in " ".join(lines(picture))
    assert Sheet(picture).check()
    assert nn.card_numbers(model, loss_fn, X[:3], [-100, 0, 1])["h1.w1"] == 0


def test_a_loss_of_ones_own_gets_the_formula_that_it_has():
    task = mazur(), lambda output, y: ((output - y) ** 2).sum(), *MAZUR_DATA
    assert "∂L/∂a = 2·(0.751 − 0.01) = 1.48" in lines(nn.draw(*task))


def test_an_activation_with_no_formula_gives_its_slope_in_an_exercise():
    bend = ag.ops.pointwise("bend", np.arctan, lambda y, x: 1 / (1 + np.asarray(x) ** 2))

    class Bend(nn.Module):
        def forward(self, x):
            return bend(x)

    task = stack([2, 2, 2], Bend), nn.MSELoss(), X[:1], Y[:1]
    worked = Sheet(nn.draw(*task, blanks=True)).work()
    assert worked["h1.w1"] == pytest.approx(nn.card_numbers(*task)["h1.w1"], rel=0.02)


def test_no_delta_comes_to_a_frozen_start():
    model = stack([2, 2, 2, 2], nn.Tanh)
    model[0].freeze(), model[4].freeze()
    key = nn.card_numbers(model, nn.MSELoss(), X, Y)
    assert {"h1_1.a", "h2_1", "h2_1.w1", "o1"} < key.keys()
    assert not {"h1_1", "h1_1.w1", "o1.w1"} & key.keys()
    first, second, last = (layer[0] for layer in Sheet(nn.draw(model, nn.MSELoss(), X, Y)).layers)
    assert not (first.lines or first.gradients or last.gradients)
    assert second.gradients and last.lines


@pytest.mark.parametrize("lr", [1.0, 1e-3, 1e-6])
def test_an_update_shows_the_way_that_each_weight_moves(lr):
    model = stack([2, 4, 1], nn.Tanh, nn.Sigmoid())
    updates = Sheet(nn.draw(model, nn.BCELoss(), *nn.data.xor(), lr=lr)).updates()
    assert len(updates) == 17
    for _, before, step, after in updates:
        assert np.sign(evaluate(f"{before} − {after}")) == np.sign(evaluate(step.split(" × ")[1]))
        assert len(before.split(".")[1]) == len(after.split(".")[1])


def test_a_wide_network_sums_up_what_it_leaves_out():
    task = stack([30, 14, 12], nn.Sigmoid), nn.CrossEntropyLoss(), noise(1, 30), [3]
    picture = nn.draw(*task, "neurons")
    said = " ".join(captions(picture))
    assert all(f"({count} more)" in said for count in (20, 4, 2))
    assert Sheet(picture).check_captions() > 100
    assert "h14.w30" in nn.card_numbers(*task)


def test_a_softmax_across_the_samples_has_no_cards():
    model = stack([2, 2], nn.Tanh, nn.Softmax(dim=0))
    assert "layer by layer" in nn.draw(model, nn.MSELoss(), X, Y).scene.title
    with pytest.raises(ValueError, match="Only a plain stack"):
        nn.card_numbers(model, nn.MSELoss(), X, Y)
    with pytest.raises(ValueError, match="no sample 6"):
        nn.card_numbers(mazur(), nn.MSELoss(), X, Y, 6)


def test_a_scale_for_each_neuron_and_a_shift():
    class Stretch(nn.Module):
        def forward(self, x):
            return ag.tanh((x + np.array([1.0, 2.0])) * np.array([0.5, 3.0]) - 1)

    task = stack([2, 2, 2], Stretch), nn.MSELoss(), X[:1], Y[:1]
    sheet = Sheet(nn.draw(*task))
    assert sheet.layers[0][1].rule == "tanh((z + constant)·scale − 1)"
    assert sheet.layers[0][1].constants == {"constant": "2", "scale": "3"}
    assert sheet.check()
