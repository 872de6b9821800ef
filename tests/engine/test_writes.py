"""Every way of writing into a Tensor, or into a part of one, either takes effect or raises."""

import operator

import numpy as np
import pytest

import autograd as ag
import nn

START = np.array([[1.0, 2.0], [3.0, 4.0]])
HOLDERS = {
    "plain": lambda: ag.Tensor(START),
    "tracked": lambda: ag.Tensor(START, requires_grad=True),
    "parameter": lambda: nn.Parameter(START),
    "frozen": lambda: nn.Parameter(START, False),
    "buffer": lambda: nn.Buffer(START),
    "scaled data": lambda: ag.Tensor(START / 2) * 2,
    "copy of a weight": lambda: nn.Parameter(START).detach().copy(),
}
each_holder = pytest.mark.parametrize("make", HOLDERS.values(), ids=HOLDERS)
IN_PLACE = "iadd isub imul itruediv ifloordiv imod ipow imatmul".split()


@each_holder
@pytest.mark.parametrize("name", IN_PLACE)
def test_an_operator_changes_it_under_every_name(make, name):
    tensor, other = make(), np.array([[2.0, 3.0], [1.0, 2.0]])
    with ag.no_grad():
        assert getattr(operator, name)(tensor, other) is tensor
    np.testing.assert_array_equal(tensor.numpy(), getattr(operator, name)(START.copy(), other))


PARTS = {
    "slice": lambda t: t[:1],
    "row": lambda t: next(iter(t)),
    "element": lambda t: t[0, 0],
    "transpose": lambda t: t.T,
    "flat": lambda t: t.ravel(),
    "part of a part": lambda t: t.T[0],
    "detached": lambda t: t.detach(),
}
WRITES = {
    "init": lambda part: nn.init.constant_(part, 9),
    "random init": nn.init.normal_,
    "data": lambda part: setattr(part, "data", 9),
    "into data": lambda part: part.data.fill(9),
    "operator": lambda part: operator.iadd(part, 9),
    "item": lambda part: operator.setitem(part, ..., 9),
}


@each_holder
@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_write_into_a_part_is_refused(make, part, write):
    tensor = make()
    with ag.no_grad(), pytest.raises((TypeError, ValueError), match=r"\.data\[|read-only"):
        write(part(tensor))
    np.testing.assert_array_equal(tensor.numpy(), START)


NUMPY = {
    "out": lambda t: np.add(START, 1, out=t),
    "out of a function": lambda t: np.cumsum(START, 0, out=t),
    "at": lambda t: np.add.at(t, [0], 1),
    "copyto": lambda t: np.copyto(t, 0),
    "put": lambda t: np.put(t, 0, 0),
    "putmask": lambda t: np.putmask(t, START > 0, 0),
    "diagonal": lambda t: np.fill_diagonal(t, 0),
    "nan_to_num": lambda t: np.nan_to_num(t, copy=False),
    "asarray": lambda t: np.asarray(t).fill(0),
}


@each_holder
@pytest.mark.parametrize("write", NUMPY.values(), ids=NUMPY)
def test_numpy_never_writes_behind_the_graphs_back(make, write):
    tensor, w = make(), ag.Tensor(np.ones((2, 2)), requires_grad=True)
    loss = (w * tensor).sum()
    with ag.no_grad(), pytest.raises((TypeError, ValueError)):
        write(tensor)
    loss.backward()
    np.testing.assert_array_equal([tensor.numpy(), w.grad], [START, START])


def test_an_array_that_the_tensor_has_moved_on_from_refuses_writes():
    p = nn.Parameter([1.0])
    (p * p).backward()
    weights, grad = p.data, p.grad
    (p * p).backward()
    nn.optim.SGD([p], 0.25).step()
    for old in (weights, grad):
        with pytest.raises(ValueError, match="read-only"):
            old[...] = 0
    assert (weights[0], grad[0], p.item()) == (1, 2, 0)


@pytest.mark.parametrize("context", [ag.enable_grad, ag.no_grad])
def test_a_step_of_a_forward_pass_is_the_same_with_a_graph_and_without(context):
    embedding = nn.Embedding(3, 2)
    with context():
        skip = h = embedding([0, 1])
        h += 1
        h = h.reshape(-1)
        h *= 2
    np.testing.assert_allclose(h.numpy(), 2 * (skip.numpy().ravel() + 1))
    np.testing.assert_array_equal(skip.numpy(), embedding.weight.numpy()[:2])


def test_a_sum_may_start_from_a_plain_zero():
    w, total = ag.Tensor([1.0, 2.0], requires_grad=True), ag.Tensor(0)
    total += w * 3
    total.sum().backward()
    assert w.grad.tolist() == [3, 3]


def test_a_part_that_is_made_a_leaf_is_a_tensor_of_its_own():
    image = ag.Tensor(START)[0].detach()
    image.requires_grad = True
    image.data += 1
    assert image.tolist() == [2, 3]


def test_state_never_becomes_a_step_of_the_graph():
    buffer = nn.Buffer([1.0])
    with pytest.raises(RuntimeError, match="no_grad"):
        buffer += nn.Parameter([1.0])


@pytest.mark.parametrize("make", [lambda: nn.Linear(2, 2), lambda: nn.MLP(2, [2])])
def test_a_frozen_model_can_be_updated_in_place(make):
    model = make().freeze()
    before = model.state_dict()
    with ag.no_grad():
        for p in model.parameters():
            p += 0.5
    for name, array in model.state_dict().items():
        np.testing.assert_array_equal(array, before[name] + 0.5)


@pytest.mark.parametrize(
    ("habit", "spelling"),
    [
        ("ag.tensor([1.0])", r"ag\.Tensor"),
        ("ag.randn(3)", "normal"),
        ("ag.exp(1.0)", r"np\.exp"),
        ("import autograd.numpy as np", "import numpy as np"),
        ("from autograd import numpy", "import numpy as np"),
        ("ag.Tensor([1.0], True)", "requires_grad=True"),
    ],
)
def test_a_habit_from_elsewhere_gets_our_spelling(habit, spelling):
    with pytest.raises((AttributeError, ImportError, TypeError), match=spelling):
        exec(habit, {"ag": ag})


def test_an_update_under_no_grad_reaches_whatever_was_made_before_it():
    p = nn.Parameter([1.0, 2.0])
    with ag.no_grad():
        made_without_a_graph = p * 1
    kept = [p.copy().detach(), (1 * p).detach(), made_without_a_graph, p * 1, ag.Value(2.0) * 1]
    with ag.no_grad():
        for each in kept:
            each *= 0.5
    assert [np.ravel(each.data)[-1] for each in kept] == [1] * 5
    assert p.tolist() == [1, 2]


def test_a_detached_result_is_plain_data():
    kept = (nn.Parameter([1.0, 2.0]) * 2).detach()
    for each in [kept]:
        each += 1
    assert kept.tolist() == [3, 5]
