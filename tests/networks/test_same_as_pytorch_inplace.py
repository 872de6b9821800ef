"""With inplace=True the numbers are PyTorch's, and the gradient is right or refused."""

import numpy as np
import pytest

import autograd as ag
import nn
import nn.functional as F

LAYERS = [nn.ReLU(True), nn.LeakyReLU(0.5, True), nn.ELU(1.0, True), nn.Dropout(1.0, True)]


def tracked():
    return ag.Tensor([-1.0, 2.0], requires_grad=True)


@pytest.mark.parametrize("layer", LAYERS, ids=repr)
@pytest.mark.parametrize("make", [np.array, ag.Tensor, lambda x: ag.Tensor(x, None, True) * 1])
def test_the_input_changes(layer, make):
    x = make([-1.0, 2.0])
    layer(x)
    assert x.tolist() == layer([-1.0, 2.0]).tolist() != [-1, 2]


def test_what_cannot_hold_the_result_stays():
    frozen, whole, value = np.array([-1.0, 2]), np.array([-1, 2]), ag.Value(-1)
    frozen.flags.writeable = False
    for x in (frozen, whole):
        assert F.leaky_relu(x, 0.5, True).tolist() == [-0.5, 2] and x.tolist() == [-1, 2]
    assert F.relu(value, True).data == 0 and value.data == -1


@pytest.mark.parametrize("kind", [np.array, ag.Tensor])
def test_an_earlier_graph_keeps_the_old_numbers(kind):
    w, x = tracked(), kind([-3.0, 4.0])
    loss = (w * x).sum()
    F.relu(x, inplace=True)
    loss.backward()
    assert w.grad.tolist() == [-3, 4]


@pytest.mark.parametrize(
    "uses",
    [
        lambda h: h * 3 + F.relu(h, True),
        lambda h: F.relu(h, True) + h * 3,
        lambda h: [F.relu(h, True), h][1],
    ],
    ids=["before", "after", "instead"],
)
def test_another_use_of_a_tracked_input_has_the_same_numbers_and_no_gradient(uses):
    result = uses(tracked() * 2)
    with ag.no_grad():
        assert uses(tracked() * 2).tolist() == result.tolist()
    with pytest.raises(RuntimeError, match="leave inplace=True out"):
        result.sum().backward()


def test_a_parameter_changes_under_no_grad():
    w = tracked()
    with ag.no_grad():
        F.relu(w, inplace=True)
    assert w.tolist() == [0, 2] and w.requires_grad


def test_transforms_go_through_it_but_their_own_input_is_refused():
    def f(x):
        return (F.relu(2 * x, inplace=True) ** 3).sum()

    assert ag.hessian(f)(np.array([-1.0, 2.0])).tolist() == [[0, 0], [0, 96]]
    with pytest.raises(RuntimeError, match="gradient is wanted"):
        ag.grad(lambda x: F.relu(x, inplace=True).sum())(tracked() * 2)


def network(inplace):
    nn.seed(0)
    first = [nn.LeakyReLU(0.5, inplace), nn.Dropout(0.1, inplace)]
    return nn.Sequential(*first, nn.Linear(2, 4), nn.ReLU(inplace), nn.Linear(4, 1))


@pytest.mark.parametrize("jit", [False, True])
def test_a_stack_trains_and_draws_the_same_and_leaves_the_data(jit):
    def run(model):
        optimizer = nn.optim.SGD(model.parameters(), 0.1)
        history = nn.fit(model, loss_fn, optimizer, x, y, 5, None, validation=(x, y), jit=jit)
        views = [nn.draw(model, loss_fn, x, y, view).svg() for view in ("ops", "layers")]
        findings = str(nn.diagnose(model, loss_fn, x, y))
        return history.curves(), nn.predict(model, x).tolist(), views, findings

    (x, y), loss_fn = nn.data.moons(20), nn.MSELoss()
    before = x.copy()
    assert run(network(True)) == run(network(False))
    assert np.array_equal(x, before)


@pytest.mark.parametrize("kind", [np.array, ag.Tensor])
def test_jit_leaves_its_argument(kind):
    x, jitted = kind([-1.0, 2.0]), ag.jit(nn.LeakyReLU(0.5, True))
    for _ in range(4):
        assert jitted(x).tolist() == [-0.5, 2]
