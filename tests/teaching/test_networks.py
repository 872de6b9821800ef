import numpy as np
import pytest

import nn
from autograd.show import player_data
from tests.teaching.student import to_digits

X, Y = np.array([0.8, -1.5]), np.array([1.0, 0.0])


def network(seed):
    rng = np.random.default_rng(seed)
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.Linear(2, 2), nn.Sigmoid())
    for parameter in model.parameters():
        sizes = rng.choice([0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.9], parameter.shape, replace=False)
        parameter.data = sizes * rng.choice([-1, 1], parameter.shape)
    return model


def by_hand(model, slip=None, rounded=float):
    """The textbook's equations for ½‖a − y‖², with a slip at h1 or in its first weight."""
    r = np.vectorize(rounded)
    w1, b1, w2, b2 = (np.round(p.numpy().astype(float), 3) for p in model.parameters())
    h = r(np.tanh(r(w1 @ X + b1)))
    a = r(1 / (1 + np.exp(-r(w2 @ h + b2))))
    out = r(r(a - Y) * r(a * (1 - a)))
    slope, arriving = r(1 - h * h), r(r(w2.T * out).sum(1))
    hidden = r(arriving * slope)
    hidden[0] = r(
        {
            "sign": -hidden[0],
            "fork": w2[0, 0] * out[0] * slope[0],
            "no delta from above": slope[0],
            "value for slope": arriving[0] * h[0],
            "transpose": (w2 @ out)[0] * slope[0],
        }.get(slip, hidden[0])
    )
    answers = {}
    for letter, deltas, inputs in (("o", out, h), ("h", hidden, X)):
        for j, delta in enumerate(deltas, 1):
            answers |= {f"{letter}{j}": delta, f"{letter}{j}.b": delta}
            answers |= {f"{letter}{j}.w{i}": rounded(delta * x) for i, x in enumerate(inputs, 1)}
    if slip == "other factor":
        answers["h1.w1"] = rounded(hidden[0] * w1[0, 0])
    return answers


def marks_of(model, answers, **options):
    return nn.mark(model, nn.QuadraticLoss(), X, Y, answers, **options)


@pytest.mark.parametrize("rounded", [float, to_digits(2), to_digits(3), lambda x: round(x, 4)])
def test_right_answers_rounded_at_each_step_get_full_marks(rounded):
    for seed in range(6):
        answers = by_hand(network(seed), rounded=rounded)
        marks = marks_of(network(seed), answers)
        for name in marks.wrong:  # four decimal places leave 0.0007 only one digit
            assert answers[name] == to_digits(1)(answers[name]), marks
            assert "at least 2 significant digits" in marks[name].feedback
        assert len(marks.wrong) <= 1 and not (marks.carried or marks.missing), marks


@pytest.mark.parametrize(
    "slip", ["sign", "fork", "no delta from above", "value for slope", "transpose", "other factor"]
)
def test_a_planted_slip_is_named_and_counts_once(slip):
    where, planted = "h1.w1" if slip == "other factor" else "h1", 0
    for model in map(network, range(8)):
        answers = by_hand(model, slip, to_digits(4))
        if abs(answers[where] / by_hand(model)[where] - 1) > 0.1:
            marks = marks_of(model, answers)
            assert marks.wrong == [where] and slip in marks[where].slips, marks
            planted += 1
    assert planted >= 5


@pytest.mark.parametrize(
    ("make", "loss_fn", "y"),
    [
        (
            lambda: nn.Sequential(nn.Linear(2, 3), nn.ReLU(), nn.Linear(3, 3)),
            nn.CrossEntropyLoss(),
            [2, 0],
        ),
        (lambda: nn.Sequential(nn.Linear(2, 3), nn.Softmax(-1)), nn.MSELoss(), np.eye(3)[:2]),
        (
            lambda: nn.Sequential(nn.Linear(2, 3), nn.Dropout(), nn.Linear(3, 1)),
            nn.BCEWithLogitsLoss(),
            [[1], [0]],
        ),
        (lambda: nn.MLP(2, [3, 1]), lambda a, y: ((a - y) ** 4).sum(), [[1], [0]]),
    ],
)
def test_every_number_on_the_cards_can_be_answered(make, loss_fn, y):
    model, x = make(), [[0.5, -1], [2, 1]]
    numbers = nn.card_numbers(model, loss_fn, x, y, sample=1)
    assert nn.mark(model, loss_fn, x, y, numbers, sample=1).score == 1
    guesses = player_data(nn.draw(model, loss_fn, x, y, sample=1).scene)["guesses"].values()
    assert guesses and all(g["right"] == pytest.approx([numbers[g["name"]]]) for g in guesses)


def test_a_mistake_in_the_forward_pass_counts_once():
    model = nn.Sequential(nn.Linear(1, 1))
    model[0].weight.data, model[0].bias.data = 2, 1
    marks = nn.mark(model, nn.MSELoss(), [[3]], [[4]], {"o1.z": 6, "o1": 4, "o1.w1": 12, "o1.b": 4})
    assert (marks.wrong, marks.carried) == (["o1.z"], ["o1", "o1.w1", "o1.b"])


def test_the_weights_are_asked_and_frozen_ones_are_not():
    model = network(0)
    model[0].freeze()
    marks = marks_of(model, {}, hints=True)
    assert marks.missing == [f"o{j}.{row}" for j in (1, 2) for row in ("w1", "w2", "b")]
    with pytest.raises(ValueError, match=r"Did you mean 'o1\.w1'"):
        marks_of(model, {"o1w1": 0.1})


@pytest.mark.parametrize(("factor", "slip"), [(2, "mean"), (-1, "sign")])
def test_a_slip_at_the_loss_counts_once_for_all_the_weights(factor, slip):
    case = network(1), nn.MSELoss(), X, Y
    names, right = nn.mark(*case, {}).missing, nn.card_numbers(*case)
    marks = nn.mark(*case, {name: f"{factor * right[name]:.4g}" for name in names})
    assert marks.wrong == names[:1] and slip in marks[names[0]].slips


def test_a_short_answer_is_seldom_given_a_slip_by_luck():
    case = network(1), nn.MSELoss(), X, Y
    right = nn.card_numbers(*case)["h1"]
    assert "at least 2" in str(nn.mark(*case, {"h1": f"{right:.1g}"}, asked=[]))
    guesses = [f"{right * factor:.2g}" for factor in np.linspace(1.2, 3, 20)]
    assert sum(bool(nn.mark(*case, {"h1": x}, asked=[])["h1"].slips) for x in guesses) <= 4
