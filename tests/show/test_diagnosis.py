"""Each kind of finding, on networks of Tensors and of Values."""

import re

import numpy as np
import pytest

import autograd as ag
import nn
from tests.show.models import noise, stack

X, Y = noise(24, 3), np.sign(noise(24, 1, seed=1))
MODULES = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}


@pytest.fixture(params=["tensors", "values"])
def network(request):
    """Builds a network of either kind. `weights` and `biases` edit its starting numbers."""
    nn.seed(0)

    def build(hidden, activation, output=None, weights=lambda w: w, biases=lambda b: b):
        if request.param == "values":
            model = nn.MLP(3, [*hidden, 1], activation, output)
        else:
            ending = [MODULES[output]()] if output else []
            model = stack([3, *hidden, 1], MODULES[activation], *ending).double()
        for name, parameter in model.named_parameters():
            parameter.data = (biases if name.endswith(("b", "bias")) else weights)(parameter.data)
        return model

    return build


def kinds(findings):
    assert all(finding.place and finding.cause and finding.repair for finding in findings)
    return [finding.kind for finding in findings]


def found(model, loss_fn=None, x=X, y=Y):
    return kinds(nn.diagnose(model, loss_fn or nn.MSELoss(), x, y))


def test_a_sound_network_has_no_findings(network):
    findings = nn.diagnose(network([8], "tanh"), nn.MSELoss(), X, Y)
    assert findings == []
    assert str(findings) == "Nothing looks wrong."


def test_vanishing(network):
    assert found(network([5] * 10, "sigmoid")) == ["vanishing"]


def test_exploding(network):
    assert "exploding" in found(network([8] * 8, "relu", weights=lambda w: 20 * w))


@pytest.mark.parametrize("samples", [1, 4, 24])
def test_dead_relus(network, samples):
    model = network([8], "relu", biases=lambda b: b - 50)
    assert found(model, x=X[:samples], y=Y[:samples]) == ["dead-relu"]


def test_the_place_names_the_sick_layer(network):
    model = network([8, 8], "relu")
    second = (name for name, _ in model.named_parameters() if name.startswith(("2.", "layers.1.")))
    for name in second:
        dict(model.named_parameters())[name].data -= 50
    (finding,) = nn.diagnose(model, nn.MSELoss(), X, Y)
    assert re.fullmatch(r"v\d+ = relu\(v\d+\), after (2\.weight|layers\.1\..*)", finding.place)


def test_a_lone_relu_is_dead_only_if_it_stops_everything():
    w = ag.Value(-2.0)
    assert kinds(ag.diagnose((w * 1.5).relu())) == ["dead-relu"]
    assert ag.diagnose((w * 1.5).relu() + w**2) == []


@pytest.mark.parametrize("activation", ["sigmoid", "tanh"])
def test_saturation_by_unscaled_inputs(network, activation):
    assert found(network([8], activation), x=255 * X) == ["saturated"]


@pytest.mark.parametrize("constant", [0, 0.3])
@pytest.mark.parametrize("activation", sorted(MODULES))
def test_a_symmetric_start(network, activation, constant):
    def same(numbers):
        return 0 * numbers + constant

    model = network([6], activation, weights=same, biases=same)
    (finding,) = nn.diagnose(model, nn.MSELoss(), X, Y)
    assert (finding.kind, finding.cause[:6]) == ("symmetric", "6 of 6")


def test_a_parameter_that_is_not_used(network):
    class Forgetful(nn.Module):
        def __init__(self):
            self.used, self.spare = network([4], "tanh"), network([], "tanh")

        def forward(self, x):
            return self.used(x)

    model = Forgetful()
    (finding,) = nn.diagnose(model, nn.MSELoss(), X, Y)
    assert (finding.kind, finding.place[:6]) == ("no-gradient", "spare.")
    model.spare.freeze()
    assert found(model) == []


def test_a_model_that_is_all_frozen(network):
    (finding,) = nn.diagnose(network([4], "tanh").freeze(), nn.MSELoss(), X, Y)
    assert (finding.kind, "frozen" in finding.cause) == ("no-gradient", True)
    assert ".unfreeze()" in finding.repair


def test_a_step_function_lets_no_gradient_through():
    nn.seed(0)
    for model in (nn.MLP(3, [4, 1], "step"), stack([3, 4, 1], nn.Step)):
        assert found(model) == ["no-gradient"]


def test_a_model_that_is_cut_off_from_its_loss(network):
    def detached(output, y):
        return ((ag.Tensor(nn.running.as_array(output)) - y) ** 2).mean()

    assert found(network([4], "tanh"), detached) == ["no-gradient"]


def test_sigmoid_twice(network):
    model = network([4], "tanh", "sigmoid")
    assert found(model, nn.BCEWithLogitsLoss(), y=(Y + 1) / 2) == ["applied-twice"]
    assert found(model, nn.BCELoss(), y=(Y + 1) / 2) == []


def by_hand(scores):
    powers = np.exp(scores)
    return powers / powers.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("softmax", [ag.softmax, by_hand])
@pytest.mark.parametrize("scalar", [False, True])
def test_softmax_twice(softmax, scalar):
    nn.seed(0)
    model = nn.MLP(3, [4, 3], "tanh") if scalar else stack([3, 4, 3], nn.Tanh)
    labels = np.arange(24) % 3
    twice = found(model, lambda out, y: nn.CrossEntropyLoss()(softmax(out), y), y=labels)
    once = found(model, lambda out, y: nn.NLLLoss()(np.log(softmax(out)), y), y=labels)
    assert (twice, once) == (["applied-twice"], [])


def test_a_column_against_a_row(network):
    model = network([4], "tanh")
    (finding,) = nn.diagnose(model, lambda out, y: ((out - y.ravel()) ** 2).mean(), X, Y)
    assert finding.kind == "broadcast"
    assert "(24, 1) and (24,)" in finding.cause
    assert found(model, lambda out, y: ((out - y) ** 2).mean()) == []


def test_broadcasts_that_are_meant():
    w = ag.Tensor(noise(5), requires_grad=True)
    assert ag.diagnose((noise(5, 1) * w).sum()) == []
    assert ag.diagnose(((w[:, None] - noise(5)) ** 2).sum()) == []


@pytest.fixture(params=[ag.Value, lambda x, name: ag.Tensor(x, name, requires_grad=True)])
def leaf(request):
    with np.errstate(all="ignore"):
        yield request.param


@pytest.mark.parametrize(
    ("f", "at", "place", "cause"),
    [
        (lambda x: np.exp(np.log(x)) + 1, -1.0, "log(x)", "log made NaN from −1"),
        (lambda x: np.exp(x) * 0, 1000.0, "exp(x)", "exp made inf from 1000"),
        (lambda x: 1 / x - 1 / x, 0.0, "1/x", "divide made inf from 1 and 0"),
        (lambda x: np.sqrt(x) + 1, 0.0, "sqrt(x)", "going backward sqrt"),
        (lambda x: x * 2, np.nan, "x", "held NaN"),
        (lambda x: ag.ops.where(x > 0, np.log(x), 0.0), -1.0, "log(x)", "log made NaN"),
    ],
)
def test_the_first_op_to_go_non_finite(leaf, f, at, place, cause):
    (finding,) = ag.diagnose(f(leaf(at, "x")))
    assert finding.kind == "non-finite"
    assert finding.place.endswith(place)
    assert cause in finding.cause


def test_a_mask_of_minus_infinity_is_no_fault():
    scores = ag.Tensor([1.0, 2.0, 3.0], requires_grad=True)
    assert ag.diagnose(ag.softmax(scores + np.array([0, 0, -np.inf]))[0]) == []


def test_a_missing_value_in_the_data(network):
    x = X.copy()
    x[3, 1] = np.nan
    (finding,) = nn.diagnose(network([4], "tanh"), nn.MSELoss(), x, Y)
    assert finding.kind == "non-finite"
    assert "missing values" in finding.repair


def test_findings_print_as_prose(network):
    findings = nn.diagnose(network([5] * 10, "sigmoid"), nn.MSELoss(), X, Y)
    printed = " ".join(str(findings).split())
    assert printed == "vanishing: at {0.place} {0.cause} {0.repair}".format(findings[0])


def test_fit_stops_with_the_diagnosis_and_keeps_finite_weights(network):
    model = network([4], "relu")
    optimizer = nn.optim.SGD(model.parameters(), lr=1e4)
    with pytest.raises(FloatingPointError, match="non-finite: at") as caught:
        nn.fit(model, nn.MSELoss(), optimizer, 100 * X, Y, 500, None, progress=False)
    assert "non-finite" in kinds(caught.value.findings)
    assert all(np.isfinite(x).all() for x in model.state_dict().values())
