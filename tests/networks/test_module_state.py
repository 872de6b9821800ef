"""A module never loses its state: an assignment keeps a role, or is refused."""

import collections
import copy
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import autograd as ag
import nn


def holding(**attributes):
    class Net(nn.Module):
        def __init__(self):
            for name, value in attributes.items():
                setattr(self, name, value)

    return Net()


class Counting(nn.Module):
    def __init__(self):
        self.layer = nn.Linear(2, 1)
        self.register_buffer("calls", np.zeros(()))
        self.register_buffer("decayed", np.ones(2))
        self.register_buffer("last", None)
        self.register_buffer("mask", [-np.inf, 0], persistent=False)

    def forward(self, x):
        self.calls += 1
        self.decayed = self.decayed * 0.5
        self.last = x[0]
        self.mask = self.mask + 0
        return self.layer(x)


def test_a_buffer_stays_a_buffer(tmp_path):
    model = Counting()
    before = model.decayed
    for _ in range(2):
        model(np.ones((1, 2)))
    nn.save(model, tmp_path / "model")
    other = Counting()
    other(np.zeros((1, 2)))
    nn.load(other, tmp_path / "model")
    for each in (other, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        saved = {name: x.tolist() for name, x in each.state_dict().items() if "layer" not in name}
        assert saved == {"calls": 2, "decayed": [0.25, 0.25], "last": [1, 1]}
    assert before.tolist() == [1, 1] and len(model.buffers()) == 4


def test_fit_goes_back_with_the_buffers_that_forward_assigns():
    model, (x, y), kept = Counting(), nn.data.xor(), []
    history = nn.fit(
        *(model, nn.MSELoss(), nn.optim.SGD(model.parameters(), 0.1), x, y, 20),
        validation=(x, y - 9),
        patience=2,
        callbacks=[lambda model, _: kept.append(model.state_dict())],
    )
    assert history.stopped == "patience"
    np.testing.assert_equal(model.state_dict(), kept[np.argmin(history.val_loss)])


def replace_in_a_list():
    model = holding(w=[nn.Parameter([1.0])])
    model.w[0] = model.w[0] - 0.1
    model.parameters()


def update_a_value_in_a_list():
    neuron = nn.Neuron(2)
    neuron.w[0] -= 0.1
    neuron.parameters()


def append_a_plain_tensor():
    model = holding(w=nn.ParameterList())
    model.w.append(ag.Tensor([1.0]))
    model.state_dict()


def in_the_class():
    class Net(nn.Module):
        w = nn.Parameter([1.0])

    Net().parameters()


LOSSES = {
    "scaled parameter": lambda: holding(w=nn.Parameter([1.0]) * 0.01),
    "scaled value": lambda: holding(w=[ag.Value(1.0) * 0.01]),
    "scaled later": lambda: setattr(nn.ReLU(), "w", (nn.Parameter([1.0]) * 0.01).T),
    "view of a weight": lambda: holding(a=(a := nn.Linear(2, 2)), b=a.weight.T),
    "tensor for a parameter": lambda: setattr(nn.Linear(1, 1), "bias", ag.Tensor([1.0])),
    "array for a parameter": lambda: setattr(nn.Linear(1, 1), "bias", np.ones(1)),
    "float for a value": lambda: setattr(nn.Neuron(1), "b", 0.5),
    "floats for values": lambda: setattr(nn.Neuron(1), "w", [0.5]),
    "graph in a buffer": lambda: setattr(
        Counting(), "calls", nn.Parameter(1.0) + nn.Parameter(1.0)
    ),
    "function in a stack": lambda: setattr(nn.Sequential(nn.ReLU()), "0", np.tanh),
    "tensor in a list": lambda: nn.ParameterList([ag.Tensor([1.0])]),
    "set": lambda: holding(layers={nn.Linear(1, 1)}).parameters(),
    "namespace": lambda: holding(parts=SimpleNamespace(a=[nn.Linear(1, 1)])).parameters(),
    "replaced": replace_in_a_list,
    "updated": update_a_value_in_a_list,
    "appended": append_a_plain_tensor,
    "class": in_the_class,
}


@pytest.mark.parametrize("mistake", LOSSES.values(), ids=LOSSES)
def test_what_would_be_lost_is_refused(mistake):
    with pytest.raises(TypeError, match=r"trained|buffer|takes Modules"):
        mistake()


def test_two_things_at_one_path_are_refused():
    with pytest.raises(ValueError, match=r"both at w\.1"):
        holding(w={1: nn.Parameter(1.0), "1": nn.Parameter(2.0)}).state_dict()


@pytest.mark.parametrize("context", [ag.enable_grad, ag.no_grad])
@pytest.mark.parametrize("make", [lambda: nn.Linear(2, 1), lambda: nn.Neuron(2)])
def test_an_activation_or_an_optimizer_may_be_kept(make, context):
    model = holding(layer=make())
    names = list(model.state_dict())
    model.optimizer = nn.optim.SGD(make().parameters())
    for _ in range(2):
        with context():
            model.h = model.layer([1.0, 2.0]) * 2
        assert [name for name, _ in model.named_parameters()] == names


def test_parameters_are_found_wherever_a_container_keeps_them():
    class Stack(nn.ModuleList):
        def __init__(self):
            super().__init__([nn.Linear(1, 1, bias=False)])
            self.head = nn.Linear(1, 1, bias=False)

    model = holding(stack=Stack(), queue=collections.deque([nn.Parameter(1.0)]))
    assert list(model.state_dict()) == ["stack.0.weight", "stack.head.weight", "queue.0"]
    assert not model.eval().stack.head.training


def test_an_attribute_cannot_hide_a_method_that_the_library_calls():
    with pytest.raises(AttributeError, match="named modules"):
        holding(modules=[nn.ReLU()])
    assert holding(freeze=True).freeze is True


def test_a_child_may_hold_its_parent():
    parent = holding(child=nn.Linear(1, 1))
    parent.child.parent = parent
    seen = []
    parent.apply(seen.append).eval()
    assert seen == [parent.child, parent] and not parent.child.training
    assert len(parent.parameters()) == 2


# The same calls on PyTorch's Module and on ours.


def stack(lib):
    shared = lib.ReLU()
    return lib.Sequential(lib.Linear(2, 2), shared, lib.Sequential(lib.BatchNorm1d(2)), shared)


def overridden_train(lib, tensor):
    modes = []

    class Child(lib.Module):
        def train(self, mode=True):
            modes.append(mode)
            return super().train(mode)

    lib.Sequential(lib.Sequential(Child())).eval().train()
    return modes


def apply_order(lib, tensor):
    seen = []
    stack(lib).apply(lambda module: seen.append(type(module).__name__))
    return seen


def hooks(lib, tensor):
    model, seen = lib.Sequential(lib.ReLU()), []
    first = model[0].register_forward_pre_hook(lambda module, args: args[0] - 1)
    model[0].register_forward_hook(lambda module, args, y: seen.append(args[0].tolist()))
    with model[0].register_forward_hook(lambda module, args, y: y * 3):
        seen.append(model(tensor([0.0, 2.0])).tolist())
    first.remove()
    return seen, model(tensor([0.0, 2.0])).tolist()


def containers(lib, tensor):
    model = lib.Module()
    model.layers = lib.ModuleList([lib.Linear(1, 1), lib.Tanh()])
    model.named = lib.ModuleDict({"a": lib.Linear(1, 1)})
    model.add_module("more", lib.ParameterList([lib.Parameter(tensor([1.0]))]))
    found = model.named_modules(), model.named_children(), model.layers[:1].named_parameters()
    return [[name for name, _ in each] for each in found], model.named.a is model.named["a"]


def edited_stack(lib, tensor):
    model = stack(lib).insert(1, lib.Linear(2, 2))
    del model[0]
    return list(model.state_dict())


def registered(lib, tensor):
    model = lib.Module()
    model.register_parameter("w", None)
    model.register_buffer("b", tensor([1.0]))
    model.register_buffer("c", tensor([1.0]), persistent=False)
    model.w, model.b = lib.Parameter(tensor([2.0])), lib.Parameter(tensor([3.0]))
    return sorted(model.state_dict()), len(list(model.parameters())), len(list(model.buffers()))


def zeroed(lib, tensor):
    model = lib.Linear(1, 1)
    model.weight.sum().backward()
    model.double().zero_grad(set_to_none=False)
    return model.weight.grad.tolist(), model.bias.grad, str(model.float().bias.dtype)[-7:]


CALLS = {
    "frozen parameter": lambda lib, tensor: lib.Parameter(tensor([1.0]), False).requires_grad,
    "children": lambda lib, tensor: [name for name, _ in stack(lib).named_children()],
    "buffers": lambda lib, tensor: [name for name, _ in stack(lib).named_buffers()],
    "own parameters": lambda lib, tensor: list(stack(lib).parameters(recurse=False)),
    "next": lambda lib, tensor: next(stack(lib).named_parameters())[0],
    **{
        call.__name__: call
        for call in (
            overridden_train,
            apply_order,
            hooks,
            containers,
            edited_stack,
            registered,
            zeroed,
        )
    },
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_as_in_pytorch(torch, call):
    assert call(nn, ag.Tensor) == call(torch.nn, torch.tensor)
