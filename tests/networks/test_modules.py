"""Finding parameters, transfer learning, and copying."""

import copy
import pickle

import numpy as np
import pytest

import autograd as ag
import nn
from tests.networks.conftest import classifier, same


def test_modules_in_lists_and_dicts_are_found_and_a_shared_parameter_counts_once():
    class Net(nn.Module):
        def __init__(self):
            self.stack = [nn.Linear(2, 2, bias=False), nn.Dropout()]
            self.heads = {"left": nn.Linear(2, 2), "again": self.stack[0]}

    net = Net()
    names = ["stack.0.weight", "heads.left.weight", "heads.left.bias"]
    assert [name for name, _ in net.named_parameters()] == names
    assert not net.eval().stack[1].training and net.train().stack[1].training
    assert "10 parameters" in repr(net)


def test_repr_counts_parameters():
    model = classifier(784, 30, 10)
    model[0].freeze()
    assert repr(model).splitlines() == [
        "Sequential(  # 23,860 parameters, 23,550 frozen",
        "  (0): Linear(784, 30)  # 23,550 parameters, 23,550 frozen",
        "  (1): Tanh()",
        "  (2): Linear(30, 10)  # 310 parameters",
        ")",
    ]


def test_no_backward_work_is_done_below_the_first_layer_that_learns():
    visits = []
    watched = ag.primitive("watched", lambda x: x + 0, lambda d, y, x: visits.append(1) or d)

    class Watch(nn.Module):
        def forward(self, x):
            return watched(x)

    model = nn.Sequential(nn.Linear(2, 3), Watch(), nn.Linear(3, 1))
    frozen, head = model[0].freeze().state_dict(), model[2].state_dict()
    optimizer = nn.optim.AdamW(model.parameters())
    nn.fit(model, nn.MSELoss(), optimizer, *nn.data.xor(), epochs=2)
    assert not visits and model[0].weight.grad is None
    assert same(model[0].state_dict(), frozen) and not same(model[2].state_dict(), head)
    nn.fit(model.unfreeze(), nn.MSELoss(), optimizer, *nn.data.xor(), epochs=2)
    assert visits and not same(model[0].state_dict(), frozen)


def test_a_slice_shares_its_layers_and_keeps_their_names():
    model, x = classifier(), np.ones((1, 2))
    assert list(model[1:].state_dict()) == ["2.weight", "2.bias"]
    assert model[:2][0] is model[0] and model[-1] is model[2]
    assert np.array_equal(model[2:](model[:2](x)).numpy(), model(x).numpy())
    assert list(model[1:].append(nn.Linear(1, 1)).state_dict())[-1] == "3.bias"


def test_layers_can_be_replaced_joined_and_deleted():
    model, x = classifier(), np.ones((1, 2))
    model[-1] = nn.Linear(8, 5)
    assert model(x).shape == (1, 5)
    joined = model[:-1] + nn.Sequential(nn.Linear(8, 4), nn.Linear(4, 3))
    assert len(joined) == 4 and joined(x).shape == (1, 3)
    del joined[1:3]
    assert list(joined.state_dict()) == ["0.weight", "0.bias", "1.weight", "1.bias"]


def test_mistakes_with_a_sequential_are_named():
    model = classifier()
    with pytest.raises(TypeError, match=r"Write ReLU\(\)"):
        nn.Sequential(nn.ReLU)
    with pytest.raises(TypeError, match=r"Sequential\(\*layers\)"):
        nn.Sequential([nn.ReLU()])
    with pytest.raises(IndexError, match=r"no layer 3.* 3 layers"):
        model[3]
    with pytest.raises(TypeError, match="one layer at a time"):
        model[1:] = nn.Linear(8, 1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("make", [classifier, lambda: nn.MLP(2, [3, 1], "tanh")])
def test_a_model_and_its_optimizer_copy_whole_and_independently(clone, make):
    def train(model, optimizer):
        nn.fit(model, nn.MSELoss(), optimizer, *nn.data.xor(), 3, None)
        return model.state_dict()

    model = make()
    optimizer = nn.optim.Adam(model.parameters(), lr=0.1)
    before = train(model, optimizer)
    after = train(*clone((model, optimizer)))
    assert same(model.state_dict(), before) and not same(after, before)
    assert same(train(model, optimizer), after)


def test_pytorch_idioms_port_unchanged():
    layers = [kind(inplace=True) for kind in (nn.ReLU, nn.LeakyReLU, nn.ELU, nn.Dropout)]
    model = nn.Sequential(nn.Linear(2, 2), *layers)
    assert next(model.parameters()) is model[0].weight


def test_lists_and_dicts_of_modules_have_a_modules_methods():
    layers = nn.ModuleList([nn.Linear(1, 2).to("cpu")])
    assert len(layers.parameters()) == 2
    layers.freeze()
    assert not layers[0].weight.requires_grad
    assert list(nn.ModuleDict({"a": layers[0]}).state_dict()) == ["a.weight", "a.bias"]
