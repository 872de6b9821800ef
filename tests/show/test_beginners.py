"""What beginners really do. Each mistake is found whatever stands between it and the loss."""

import math
import random

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
import nn.functional as F
from tests.show.models import Times, noise, stack

X = noise(24, 3)
LABELS, YES, NUMBERS = np.arange(24) % 4, (X[:, :1] > 0) * 1.0, noise(24, 1, seed=1)


class Apply(nn.Module):
    """A function in the place of a module."""

    def __init__(self, function, body=None):
        self.function, self.body = function, body or nn.Identity()

    def forward(self, x):
        return self.function(self.body(x))


BETWEEN = {
    "nothing": lambda model: model,
    "identity": lambda model: nn.Sequential(model, nn.Identity()),
    "dropout in eval": lambda model: nn.Sequential(model, nn.Dropout(0.3)).eval(),
    "dropout": lambda model: nn.Sequential(model, nn.Dropout(0.3)),
    "flatten": lambda model: nn.Sequential(Apply(lambda h: h[:, :, None], model), nn.Flatten()),
    "nested": lambda model: nn.Sequential(nn.Sequential(nn.Sequential(model), nn.Identity())),
    "turned twice": lambda model: Apply(lambda h: h.T.reshape(-1, len(h)).T, model),
    "cut and joined": lambda model: Apply(lambda h: np.concatenate([h[:1], h[1:]]), model),
    "times one": lambda model: nn.Sequential(model, Times(1.0)),
}


@pytest.fixture(autouse=True)
def seeded():
    nn.seed(0)


@pytest.fixture(params=BETWEEN)
def told(request):
    """The one finding for a model, with other layers put between it and the loss."""

    def finding(model, loss_fn, y, x=X):
        findings = nn.diagnose(BETWEEN[request.param](model), loss_fn, x, y)
        if request.param == "dropout":
            assert "dropout-last" in kinds(findings)
        (only,) = [each for each in findings if each.kind != "dropout-last"]
        return only

    return finding


def kinds(findings):
    return [finding.kind for finding in findings]


def net(outputs, *ending):
    return stack([3, 8, outputs], nn.Tanh, *ending)


def values(outputs, *ending, output=None):
    return nn.Sequential(nn.MLP(3, [4, outputs], "tanh", output), *ending)


def by_hand(axis):
    return lambda z: np.exp(z) / np.exp(z).sum(axis=axis, keepdims=True)


def shifted(axis):
    def softmax(z):
        powers = np.exp(z - z.max(axis=axis, keepdims=True))
        return powers / powers.sum(axis=axis, keepdims=True)

    return softmax


SOFTMAXES = {
    "module": nn.Softmax,
    "function": lambda axis: Apply(lambda z: F.softmax(z, axis)),
    "by hand": lambda axis: Apply(by_hand(axis)),
    "shifted": lambda axis: Apply(shifted(axis)),
}


@pytest.fixture(params=SOFTMAXES)
def softmax(request):
    return SOFTMAXES[request.param]


RELUS = {
    "maximum": lambda z: np.maximum(0, z),
    "mask": lambda z: z * (z > 0),
    "where": lambda z: np.where(z > 0, z, 0),
}


# The loss gets something other than what it takes.


def test_softmax_then_nll(told, softmax):
    finding = told(net(4, softmax(1)), nn.NLLLoss(), LABELS)
    assert finding.kind == "missing-log"
    assert "the log is missing" in finding.cause


@pytest.mark.parametrize(
    "loss_fn",
    [
        F.nll_loss,
        nn.NLLLoss("sum"),
        nn.NLLLoss(weight=[1, 2, 3, 4], ignore_index=0),
        lambda p, y: -(p * nn.data.one_hot(y)).sum() / len(y),
        lambda p, y: F.nll_loss(F.softmax(10 * np.log(p), 1), y),
    ],
    ids=["function", "sum", "weighted", "one-hot", "inside the loss"],
)
def test_the_log_is_missing_with_any_such_loss(loss_fn):
    model = net(4, nn.Softmax(1))
    (finding,) = nn.diagnose(model, loss_fn, X, LABELS)
    assert finding.kind == "missing-log"
    assert f"It is −{-loss_fn(model(X), LABELS).item():.3g} here" in finding.cause


@pytest.mark.parametrize("ending", [nn.Identity, nn.Sigmoid, nn.Tanh])
def test_other_scores_then_nll(told, ending):
    finding = told(net(4, ending()), nn.NLLLoss(), LABELS)
    assert (finding.kind, "CrossEntropyLoss" in finding.repair) == ("missing-log", True)


def test_a_lost_minus():
    def loss_fn(log_p, y):
        return log_p[np.arange(len(y)), y].mean()

    assert kinds(nn.diagnose(net(4, nn.LogSoftmax(1)), loss_fn, X, LABELS)) == ["wrong-loss"]


@pytest.mark.parametrize("scalar", [False, True])
@pytest.mark.parametrize(
    ("loss_fn", "says"),
    [
        (lambda p, y: (p - y).mean(), "with their signs"),
        (lambda p, y: -F.mse_loss(p, y), "falls as the errors grow"),
        (lambda p, y: -(y * np.log(p)).mean(), "only half"),
    ],
)
def test_slips_in_a_loss_by_hand(loss_fn, says, scalar):
    model = values(1, output="sigmoid") if scalar else net(1, nn.Sigmoid())
    (finding,) = nn.diagnose(model, loss_fn, X, YES)
    assert (finding.kind, says in finding.cause) == ("wrong-loss", True)


def test_predictions_and_targets_swapped():
    model = net(1, nn.Sigmoid())
    (finding,) = nn.diagnose(model, lambda p, y: F.binary_cross_entropy(y, p), X, YES)
    assert (finding.kind, "predictions first" in finding.repair) == ("wrong-loss", True)


def test_a_sigmoid_by_hand_before_a_loss_on_logits(told):
    model = net(1, Apply(lambda z: 1 / (1 + np.exp(-z))))
    assert told(model, nn.BCEWithLogitsLoss(), YES).kind == "applied-twice"


def test_bad_arguments():
    with pytest.raises(TypeError, match=r"MSELoss\(\)"):
        nn.diagnose(net(1), nn.MSELoss, X, YES)
    with pytest.raises(ValueError, match="no samples"):
        nn.diagnose(net(1), nn.MSELoss(), X[:0], YES[:0])


@pytest.mark.parametrize("settings", [{}, {"label_smoothing": 0.1}])
def test_softmax_then_cross_entropy(told, softmax, settings):
    finding = told(net(4, softmax(1)), nn.CrossEntropyLoss(**settings), LABELS)
    assert finding.kind == "applied-twice"


def test_the_best_probability_after_two_softmaxes():
    (finding,) = nn.diagnose(net(4, nn.Softmax(1)), nn.CrossEntropyLoss(), X, LABELS)
    assert f"over {math.e / (math.e + 3):.0%}" in finding.cause


def test_log_softmax_then_cross_entropy_is_needless_and_not_wrong():
    model = net(4, nn.LogSoftmax(1), nn.Flatten())
    (finding,) = nn.diagnose(model, F.cross_entropy, X, LABELS)
    assert (finding.kind, "changes nothing" in finding.cause) == ("applied-twice", True)
    assert F.cross_entropy(model(X), LABELS).item() == pytest.approx(
        F.cross_entropy(model[:3](X), LABELS).item()
    )


@pytest.mark.parametrize("settings", [{}, {"pos_weight": 2.0}])
def test_activations_before_a_loss_on_logits(told, settings):
    loss_fn = nn.BCEWithLogitsLoss(**settings)
    assert told(net(1, nn.Sigmoid()), loss_fn, YES).kind == "applied-twice"
    assert told(net(1, nn.Tanh()), loss_fn, YES).kind == "out-of-reach"
    assert "between 0.5 and 1" in told(net(1, nn.Softplus()), loss_fn, YES).cause


@pytest.mark.parametrize(
    ("ending", "kind"),
    [(nn.Sigmoid, "applied-twice"), (nn.Tanh, "out-of-reach"), (nn.ReLU, "out-of-reach")],
)
def test_activations_before_cross_entropy(told, ending, kind):
    assert told(net(4, ending()), nn.CrossEntropyLoss(), LABELS).kind == kind


# The wrong scores compete.


@pytest.mark.parametrize("samples", [1, 24])
def test_softmax_of_one_unit(told, softmax, samples):
    model = nn.Sequential(nn.Linear(3, 1), softmax(1))
    finding = told(model, nn.MSELoss(), YES[:samples], X[:samples])
    assert (finding.kind, "always says 1" in finding.cause) == ("softmax-of-one", True)


@pytest.mark.parametrize("samples", [1, 4, 24])
def test_softmax_over_the_batch(told, softmax, samples):
    """With 4 samples of 4 classes, the shape does not tell which axis is which."""
    finding = told(net(4, softmax(0)), nn.MSELoss(), np.eye(4)[LABELS[:samples]], X[:samples])
    assert (finding.kind, "samples compete" in finding.cause) == ("softmax-axis", True)


def test_other_ways_to_make_samples_compete():
    hidden = nn.Sequential(nn.Linear(3, 8), nn.Softmax(0), nn.Linear(8, 1))
    for model, loss_fn, y in [
        (net(4, nn.LogSoftmax(0)), nn.NLLLoss(), LABELS),
        (net(4, Apply(by_hand(None))), nn.MSELoss(), np.eye(4)[LABELS]),
        (net(1, nn.Flatten(0), nn.Softmax()), nn.BCELoss(), YES.ravel()),
        (hidden, nn.MSELoss(), NUMBERS),
    ]:
        assert kinds(nn.diagnose(model, loss_fn, X, y)) == ["softmax-axis"]


def test_samples_in_columns_make_axis_0_right():
    model = net(4, Apply(lambda z: F.log_softmax(z.T, 0).T))
    assert nn.diagnose(model, nn.NLLLoss(), X[:4], LABELS[:4]) == []


# Layers in the wrong place.


class Makes(nn.Module):
    def __init__(self, last, first=None):
        self.first, self.last = first, last

    def forward(self, x):
        return self.last(self, x if self.first is None else ag.tanh(self.first(x)))


def assigned(model, h):
    model.head = nn.Linear(3, 1)
    return model.head(h)


MADE = {
    "Linear(3, 1)": lambda model, h: nn.Linear(3, 1)(h),
    "Sequential()": lambda model, h: nn.Sequential(nn.Linear(3, 1))(h),
    "a Parameter of shape 3×1": lambda model, h: h @ nn.Parameter(np.ones((3, 1))),
    "a Tensor of shape 3×1": lambda model, h: h @ ag.Tensor(np.ones((3, 1)), requires_grad=True),
}


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("made", MADE)
def test_weights_made_in_forward(told, made, alone):
    finding = told(Makes(MADE[made], None if alone else nn.Linear(3, 3)), nn.MSELoss(), NUMBERS)
    assert (finding.kind, "new at every call" in finding.cause) == ("made-in-forward", True)
    assert finding.place == made.replace("Sequential()", "Linear(3, 1)")


@pytest.mark.parametrize("calls", [0, 1])
def test_a_layer_that_forward_assigns(calls):
    model = Makes(assigned, nn.Linear(3, 3))
    for _ in range(calls):
        model(X)
    before = model.parameters()
    (finding,) = nn.diagnose(model, nn.MSELoss(), X, NUMBERS)
    assert (finding.place, "new at every call" in finding.cause) == ("Linear(3, 1)", True)
    assert list(map(id, model.parameters())) == list(map(id, before))


def test_a_layer_that_the_first_call_makes():
    model = Makes(lambda m, h: m.head(h) if hasattr(m, "head") else assigned(m, h), nn.Linear(3, 3))
    (finding,) = nn.diagnose(model, nn.MSELoss(), X, NUMBERS)
    assert "The first call" in finding.cause
    model(X)
    assert nn.diagnose(model, nn.MSELoss(), X, NUMBERS) == []


@pytest.mark.parametrize(
    ("drop", "places"),
    [
        (lambda model, h: nn.Dropout(0.2)(h), ["Dropout(0.2)"]),
        (lambda model, h: F.dropout(h, 0.2), ["F.dropout"]),
        (lambda model, h: nn.Dropout(0.2)(h) if model.training else h, []),
        (lambda model, h: F.dropout(h, 0.2, model.training), []),
        (lambda model, h: h * np.resize([0.0, 2.0], h.shape), []),
    ],
)
def test_dropout_that_eval_cannot_switch_off(drop, places):
    model = nn.Sequential(Makes(drop, nn.Linear(3, 8)), nn.Linear(8, 1))
    findings = nn.diagnose(model, nn.MSELoss(), X, NUMBERS)
    assert [finding.place for finding in findings] == places
    assert all("still drops 20%" in finding.cause for finding in findings)
    assert all(module.training for module in model.modules())


def test_dropout_on_the_answers():
    function = Makes(lambda model, h: F.dropout(h, 0.3, model.training), nn.Linear(3, 1))
    for model in (net(1, nn.Dropout(0.3), nn.Identity()), function):
        (finding,) = nn.diagnose(model, nn.MSELoss(), X, YES)
        assert (finding.kind, "30%" in finding.cause) == ("dropout-last", True)


def test_no_activation():
    images = Apply(lambda x: x.reshape(-1, 1, 3, 1))
    for model, layers in [
        (stack([3, 8, 8, 1], nn.Dropout), 3),
        (nn.MLP(3, [4, 1], None), 2),
        (nn.Sequential(images, nn.Conv2d(1, 2, 1), nn.Flatten(), nn.Linear(6, 1)), 2),
    ]:
        (finding,) = nn.diagnose(model, nn.MSELoss(), X, NUMBERS)
        assert (finding.kind, finding.place[:12]) == ("no-activation", f"the {layers} layers")


@pytest.mark.parametrize("relu", RELUS)
def test_a_relu_by_hand_is_an_activation_with_a_floor(relu):
    hidden = stack([3, 8, 1], lambda: Apply(RELUS[relu]))
    assert nn.diagnose(hidden, nn.MSELoss(), X, NUMBERS) == []
    last = nn.Sequential(nn.Linear(3, 1), Apply(RELUS[relu]))
    assert kinds(nn.diagnose(last, nn.MSELoss(), X, NUMBERS)) == ["out-of-reach"]


# Targets out of reach.


@pytest.mark.parametrize(
    "loss_fn",
    [nn.MSELoss(), nn.L1Loss(), nn.QuadraticLoss(), lambda out, y: ((y - out) ** 2).sum()],
    ids=["mse", "l1", "quadratic", "own"],
)
@pytest.mark.parametrize("relu", [nn.ReLU, lambda: Apply(F.relu), lambda: Apply(abs)])
def test_a_last_relu_with_negative_targets(told, relu, loss_fn):
    finding = told(net(1, relu()), loss_fn, NUMBERS)
    assert finding.kind == "out-of-reach"
    assert f"at 0 or above. {(NUMBERS < 0).sum()} of 24 targets" in finding.cause
    assert f"as far as −{-NUMBERS.min():.3g}" in finding.cause


@pytest.mark.parametrize("ending", [nn.Sigmoid, nn.Tanh, nn.Softplus, nn.ELU, nn.GELU])
def test_other_last_activations(told, ending):
    finding = told(net(1, ending()), nn.MSELoss(), 5 * NUMBERS)
    assert (finding.kind, finding.place.split()[0]) == ("out-of-reach", ending.__name__)


def test_a_scale_widens_the_reach():
    model = net(1, nn.Tanh(), Times(3))
    assert nn.diagnose(model, nn.MSELoss(), X, np.clip(5 * NUMBERS, -3, 3)) == []
    assert "between −3 and 3" in nn.diagnose(model, nn.MSELoss(), X, 5 * NUMBERS)[0].cause


def test_a_relu_before_the_sigmoid():
    (finding,) = nn.diagnose(net(1, nn.ReLU(), nn.Sigmoid()), nn.BCELoss(), X, YES)
    assert finding.repair.startswith("Remove ReLU (layer 3), so")


def test_a_sigmoid_with_hinge_loss():
    assert kinds(nn.diagnose(net(1, nn.Sigmoid()), nn.HingeLoss(), X, 2 * YES - 1)) == [
        "out-of-reach"
    ]
    assert nn.diagnose(net(1, nn.Tanh()), nn.HingeLoss(), X, 2 * YES - 1) == []


# Sizes.


def test_inputs_in_the_thousands_and_which():
    x = X * [1, 1, 300] + [0, 0, 4000]
    model = stack([3, 16, 4], nn.ReLU)
    for each in (model, nn.Sequential(nn.Flatten(), nn.Dropout(0.1), model), nn.MLP(3, [8, 4])):
        (finding,) = nn.diagnose(each, nn.CrossEntropyLoss(), x, LABELS)
        assert (finding.kind, finding.place) == ("unscaled-inputs", "column 2 of x")
    table = pd.DataFrame(x, columns=["wing", "beak", "grams"])
    assert nn.diagnose(model, F.cross_entropy, table, LABELS)[0].place == "column 'grams' of x"
    assert nn.diagnose(model, F.cross_entropy, (x - x.mean(axis=0)) / x.std(axis=0), LABELS) == []


def test_pixels_up_to_255():
    pixels = np.random.default_rng(0).integers(0, 256, (24, 1, 6, 6), np.uint8)
    model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.GELU(), nn.Flatten(), nn.Linear(64, 4))
    (finding,) = nn.diagnose(model, F.cross_entropy, pixels, LABELS)
    assert (finding.kind, "from 0 to 255" in finding.cause) == ("unscaled-inputs", True)


def test_saturation_by_large_inputs_names_them():
    (finding,) = nn.diagnose(net(1), nn.MSELoss(), X * [1, 1000, 1], NUMBERS)
    assert (finding.kind, "in column 1" in finding.cause) == ("saturated", True)


def test_targets_in_the_hundreds_of_thousands():
    assert kinds(nn.diagnose(net(1), nn.MSELoss(), X, 3e5 + 1e5 * NUMBERS)) == ["unscaled-targets"]


def names_model(gain_before, gain_after):
    """A model of letters, whose weights are drawn from the standard normal distribution."""
    model = nn.Sequential(
        nn.Embedding(27, 10), nn.Flatten(), nn.Linear(30, 200), nn.Tanh(), nn.Linear(200, 27)
    )
    nn.init.normal_(model[2].weight, std=gain_before)
    nn.init.normal_(model[4].weight, std=gain_after)
    letters = np.random.default_rng(0).integers(0, 27, (32, 4))
    return model, letters[:, :3], letters[:, 3]


@pytest.mark.parametrize("ending", [nn.Identity, nn.LogSoftmax])
def test_a_start_that_is_too_confident(told, ending):
    model, x, y = names_model(0.2, 1.4)
    loss_fn = nn.NLLLoss() if ending is nn.LogSoftmax else nn.CrossEntropyLoss()
    findings = nn.diagnose(nn.Sequential(model, ending(), nn.Flatten()), loss_fn, x, y)
    assert kinds(findings) == ["too-confident"]
    assert f"is {F.cross_entropy(model(x), y).item():.3g}," in findings[0].cause
    assert "ln 27 = 3.3" in findings[0].cause
    assert told(model, nn.CrossEntropyLoss(), y, x).kind == "too-confident"
    model[4].weight.data *= 0.01
    assert nn.diagnose(model, nn.CrossEntropyLoss(), x, y) == []


def test_too_confident_of_yes_and_no():
    y = (NUMBERS > 0) * 1.0
    for ending, loss_fn in [(nn.Identity(), nn.BCEWithLogitsLoss()), (nn.Sigmoid(), nn.BCELoss())]:
        findings = nn.diagnose(net(1, Times(100), ending).double(), loss_fn, X, y)
        assert "ln 2 = 0.69" in findings[-1].cause


@pytest.mark.parametrize(("gain", "least"), [(1.1, 60), (2.4, 80)])
def test_a_tanh_layer_on_its_flat_ends(gain, least):
    model, x, y = names_model(gain, 0.01)
    flat = np.mean(np.abs(model[:4](x).numpy()) > 0.99)
    assert least < 100 * flat < least + 10
    (finding,) = nn.diagnose(model, nn.CrossEntropyLoss(), x, y)
    assert (finding.kind, finding.cause[:3]) == ("saturated", f"{flat:.0%}")
    if least == 80:
        assert kinds(ag.diagnose(F.cross_entropy(model(x), y))) == ["saturated"]


# The same in networks of Values.


@pytest.mark.parametrize(
    ("build", "loss_fn", "y", "kind"),
    [
        (lambda: values(4, nn.Softmax()), F.nll_loss, LABELS, "missing-log"),
        (lambda: values(4), F.nll_loss, LABELS, "missing-log"),
        (lambda: values(4, nn.Softmax()), F.cross_entropy, LABELS, "applied-twice"),
        (lambda: values(4, nn.LogSoftmax()), F.cross_entropy, LABELS, "applied-twice"),
        (lambda: values(4, output="sigmoid"), F.cross_entropy, LABELS, "applied-twice"),
        (lambda: values(4, output="tanh"), F.cross_entropy, LABELS, "out-of-reach"),
        (lambda: values(1, nn.Softmax()), F.mse_loss, YES, "softmax-of-one"),
        (lambda: values(1, output="relu"), F.mse_loss, NUMBERS, "out-of-reach"),
        (lambda: values(1, output="sigmoid"), F.hinge_loss, 2 * YES - 1, "out-of-reach"),
        (
            lambda: values(4, Apply(lambda z: 50 * np.array(z))),
            F.cross_entropy,
            LABELS,
            "too-confident",
        ),
        (
            lambda: values(4, Apply(lambda h: nn.Neuron(4, False)(h))),
            F.mse_loss,
            YES,
            "made-in-forward",
        ),
    ],
)
def test_networks_of_values(build, loss_fn, y, kind):
    assert kinds(nn.diagnose(build(), loss_fn, X, y)) == [kind]


def test_diagnosis_leaves_everything_as_it_was():
    class Messy(nn.Module):
        def __init__(self):
            self.layers, self.seen = nn.ModuleList([nn.BatchNorm1d(3)]), []
            self.noise = np.random.default_rng(0)

        def forward(self, x):
            x /= 255
            self.seen.append(self.noise.normal() + np.random.randn() + random.random())
            self.layers.append(nn.Linear(3, 3))
            return F.softmax(self.layers[-1](F.dropout(self.layers[0](x))), 0)

    def loss_fn(p, y):
        y -= 1
        return F.nll_loss(p, y)

    def state():
        streams = nn.randomness.generator().bit_generator.state, model.noise.bit_generator.state
        data = x, y, np.random.get_state(), random.getstate()
        return repr((model, model.state_dict(), model.seen, streams, data))

    model, x, y = Messy(), X.copy(), LABELS % 3 + 1
    before = state()
    assert {"made-in-forward", "softmax-axis"} <= set(kinds(nn.diagnose(model, loss_fn, x, y)))
    assert state() == before
    assert all(parameter.grad is None for parameter in model.parameters())
