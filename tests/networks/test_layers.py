"""Layers, losses and optimizers by themselves: known answers, gradients, and what they refuse."""

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_st

import autograd as ag
import nn
from autograd.testing import check_gradients, tensors, values
from tests.networks.cases import LAYERS, label, loss_cases
from tests.networks.conftest import classifier, same

ELEMENTWISE_LOSSES = "MSELoss L1Loss QuadraticLoss BCELoss BCEWithLogitsLoss HingeLoss".split()


def test_mazurs_example():
    model = nn.Sequential(nn.Linear(2, 2), nn.Sigmoid(), nn.Linear(2, 2), nn.Sigmoid()).double()
    model.load_state_dict(
        {"0.weight": [[0.15, 0.2], [0.25, 0.3]], "0.bias": [0.35, 0.35]}
        | {"2.weight": [[0.4, 0.45], [0.5, 0.55]], "2.bias": [0.6, 0.6]}
    )
    hidden = model[:2]([[0.05, 0.1]])
    loss = nn.QuadraticLoss()(model[2:](hidden), [[0.01, 0.99]])
    loss.backward()
    assert loss.item() == pytest.approx(0.2983711088, abs=1e-8)
    assert model[2].bias.grad == pytest.approx([0.1384985616, -0.0380982365], abs=1e-8)
    assert hidden.grad[0, 0] == pytest.approx(0.0363503064, abs=1e-8)
    assert model[0].bias.grad == pytest.approx([0.0087713547, 0.0099542547], abs=1e-8)
    assert model[2].weight.grad[0, 0] == pytest.approx(0.0821670406, abs=1e-8)
    assert model[0].weight.grad[0, 0] == pytest.approx(0.0004385677, abs=1e-8)


@pytest.mark.parametrize(
    "case",
    [
        *(case for case in LAYERS if case[0] != "Embedding"),
        ("Step", (), {}, (3,)),
    ],
    ids=label,
)
def test_a_layer_passes_the_gradient_check(case):
    name, args, keywords, shape = case
    layer = getattr(nn, name)(*args, **keywords)
    assert check_gradients(layer, tensors(shape), examples=8).checked


def test_the_layers_that_need_other_inputs_pass_it_too():
    def with_one_mask(x):
        nn.seed(0)
        return nn.Dropout(0.4)(x)

    assert check_gradients(with_one_mask, examples=8).checked
    indices = numpy_st.arrays(int, (2, 3), elements=st.integers(0, 3))
    assert check_gradients(nn.Embedding(4, 2), indices, examples=8).checked
    for model in (nn.Neuron(2), nn.Layer(2, 1, activation="sigmoid"), nn.MLP(2, [3, 1], "tanh")):
        assert check_gradients(
            model, st.lists(values(), min_size=2, max_size=2), examples=8
        ).checked


@pytest.mark.parametrize(("name", "x", "y"), loss_cases())
def test_a_loss_is_the_same_on_values(name, x, y):
    tensor, scalars = ag.Tensor(x, requires_grad=True), np.vectorize(ag.Value, [object])(x)
    whole, piecewise = getattr(nn, name)()(tensor, y), getattr(nn, name)()(scalars.tolist(), y)
    whole.backward()
    piecewise.backward()
    assert piecewise.data == pytest.approx(whole.item(), rel=1e-12)
    assert [v.grad for v in scalars.flat] == pytest.approx(tensor.grad.ravel(), rel=1e-12)


def test_the_losses_that_pytorch_lacks():
    scores, signs = np.array([[2.0, 0.5], [0.25, -3.0]]), np.array([[1, 1], [-1, 1]])
    assert nn.HingeLoss("none")(scores, signs).tolist() == [[0, 0.5], [1.25, 4]]
    assert nn.QuadraticLoss("none")(scores, signs).tolist() == [0.625, 8.78125]
    assert nn.QuadraticLoss()(scores, signs) == (0.625 + 8.78125) / 2
    for loss_fn in (nn.HingeLoss(), nn.QuadraticLoss()):
        assert check_gradients(
            lambda x, f=loss_fn: f(x, signs), tensors((2, 2)), examples=8
        ).checked


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("name", "x", "y", "value", "grad"),
    [
        ("CrossEntropyLoss", [[1000, 0]], [1], 1000, [[1, -1]]),
        ("BCEWithLogitsLoss", [1000, -1000], [0, 0], 500, [0.5, 0]),
        ("BCELoss", [1, 0], [1, 0], 0, None),
        ("BCELoss", [1, 0], [0, 1], 100, None),
    ],
)
def test_losses_are_stable_at_the_extremes(name, x, y, value, grad, dtype):
    x = ag.Tensor(x, requires_grad=True, dtype=dtype)
    loss = getattr(nn, name)()(x, y)
    loss.backward()
    assert loss.item() == pytest.approx(value) and loss.dtype == dtype
    assert np.isfinite(x.grad).all()
    assert grad is None or x.grad.tolist() == grad


@pytest.mark.parametrize("name", ELEMENTWISE_LOSSES)
@pytest.mark.parametrize("shapes", [((4, 1), (4,)), ((4,), (4, 1)), ((4, 3), (3,))])
def test_losses_never_broadcast(name, shapes):
    with pytest.raises(ValueError, match="never broadcasts") as error:
        getattr(nn, name)()(ag.Tensor(np.ones(shapes[0])), np.ones(shapes[1]))
    assert all(str(shape) in str(error.value) for shape in shapes)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: nn.CrossEntropyLoss()(np.ones((2, 3)), [0, 3]), "label 3 is out of range"),
        (lambda: nn.NLLLoss()(np.ones((2, 3)), [0, -1]), "label -1 is out of range"),
        (lambda: nn.CrossEntropyLoss()(np.ones((2, 3)), [0, 0.5]), "whole number"),
        (lambda: nn.CrossEntropyLoss()(np.ones((2, 3)), [[0], [1]]), r"shape \(2, 1\)"),
        (lambda: nn.BCELoss()([1.5], [1]), "Add a Sigmoid"),
        (lambda: nn.HingeLoss()([1.5], [0]), "not −1 or 1"),
        (lambda: nn.MSELoss(reduction="avg"), "'avg'"),
        (lambda: nn.Linear(3, 2)(np.ones((5, 4))), r"3 numbers.*\(5, 4\)"),
        (lambda: nn.Conv2d(1, 2, 3)(np.ones((5, 784))), "reshape"),
        (lambda: nn.Conv2d(1, 2, 5)(np.ones((1, 1, 3, 3))), "does not fit"),
        (lambda: nn.BatchNorm1d(2)(np.ones((1, 2))), "no variance"),
        (lambda: nn.Embedding(3, 2)([3]), "index 3 is out of range"),
        (lambda: nn.Dropout(1.5), "from 0 to 1"),
        (lambda: nn.optim.SGD([ag.Value(1)], lr=-1), "lr has to be"),
        (lambda: nn.init.xavier_normal_(nn.Linear(2, 2).bias), "is for weights"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake()


def test_dropout_keeps_the_mean_and_rests_in_eval_mode():
    layer, x = nn.Dropout(0.75), ag.Tensor(np.ones(40_000, np.float32), requires_grad=True)
    y = layer(x)
    y.sum().backward()
    assert set(y.numpy().tolist()) == {0, 4} and y.dtype == np.float32
    assert y.numpy().mean() == pytest.approx(1, abs=0.03)
    assert np.array_equal(x.grad, y.numpy())
    assert np.array_equal(layer.eval()(x).numpy(), x.numpy())


@pytest.mark.parametrize(
    ("gate", "errors", "bias", "weight"),
    [("or", [1, 2, 1, 0], 0, [0.1, 0.1]), ("and", [1, 3, 3, 2, 1, 0], -0.2, [0.2, 0.1])],
)
def test_the_perceptrons_rule(gate, errors, bias, weight):
    perceptron = nn.Perceptron(2)
    assert perceptron.learn(*nn.data.gate(gate)) == errors
    assert [perceptron.bias.item(), *perceptron.weight.data] == pytest.approx([bias, *weight])
    assert 0 not in nn.Perceptron(2).learn(*nn.data.xor())


@pytest.mark.parametrize("optimizer", [nn.optim.SGD, nn.optim.RMSprop, nn.optim.Adam])
def test_a_scalar_mlp_and_its_tensor_twin_train_identically(optimizer):
    def weights(mlp):
        state = {}
        for i, layer in enumerate(mlp.layers):
            state[f"{2 * i}.weight"] = [[w.data for w in n.w] for n in layer.neurons]
            state[f"{2 * i}.bias"] = [n.b.data for n in layer.neurons]
        return state

    scalar, twin = nn.MLP(2, [3, 1], "tanh"), classifier(hidden=3).double()
    twin.load_state_dict(weights(scalar))
    data, histories = nn.data.moons(12), []
    for model in (scalar, twin):
        nn.seed(1)
        stepper = optimizer(model.parameters(), lr=0.05)
        histories.append(nn.fit(model, nn.BCEWithLogitsLoss(), stepper, *data, 7, 4))
    assert histories[0].loss == pytest.approx(histories[1].loss, rel=1e-10)
    assert histories[0].accuracy == histories[1].accuracy
    for name, array in twin.state_dict().items():
        np.testing.assert_allclose(weights(scalar)[name], array, rtol=1e-10)


@pytest.mark.parametrize("make", [lambda: nn.Neuron(2, False), lambda: nn.Linear(2, 1)])
class TestZeroGrad:
    def stepped(self, make):
        model = make()
        optimizer = nn.optim.SGD(model.parameters(), lr=0.1)
        model([1.0, 2.0]).backward()
        optimizer.step()
        return model, optimizer

    def test_forgetting_it_is_an_error_that_changes_nothing(self, make):
        model, optimizer = self.stepped(make)
        before = model.state_dict()
        model([1.0, 2.0]).backward()
        with pytest.raises(RuntimeError, match="zero_grad"):
            optimizer.step()
        assert same(model.state_dict(), before)

    @pytest.mark.parametrize("how", ["optimizer", "model", "assigning", "in place"])
    def test_any_zeroing_counts_and_batches_may_add_up(self, make, how):
        model, optimizer = self.stepped(make)
        if how in ("optimizer", "model"):
            (model if how == "model" else optimizer).zero_grad()
        for parameter in model.parameters():
            if how == "assigning":
                parameter.grad = 0
            if how == "in place":
                parameter.grad *= 0
        bias = model.parameters()[-1]
        before = bias.item()
        for _ in range(2):
            model([1.0, 2.0]).backward()
        optimizer.step()
        assert bias.item() == pytest.approx(before - 0.2, abs=1e-6)


def test_a_perceptron_names_bad_data():
    perceptron = nn.Perceptron(2)
    with pytest.raises(ValueError, match="missing"):
        perceptron.learn([[np.nan, 1]], [1])
    with pytest.raises(ValueError, match="2 samples"):
        perceptron.learn([[0, 1], [1, 1]], [1])
    with pytest.raises(ValueError, match="takes 2 numbers"):
        perceptron([1, 2, 3])
