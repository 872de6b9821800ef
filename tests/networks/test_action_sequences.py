"""Random sequences of ordinary actions, on one small model here and in PyTorch: we agree, or refuse."""

import copy
import operator
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd as ag
import nn

X = np.random.default_rng(0).normal(size=(5, 2))


def build(lib):
    class Net(lib.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.norm = lib.nn.Linear(2, 2), lib.nn.BatchNorm1d(2)
            self.rest = lib.nn.ModuleList([lib.nn.Linear(2, 2), lib.nn.Linear(2, 2)])
            self.register_buffer("scale", lib.tensor(np.ones(2)))

        def forward(self, x):
            if self.training:
                self.scale = self.scale * 0.9
            return self.rest[1](self.rest[0](self.norm(self.first(x)).tanh())) * self.scale

    model = Net().double()
    numbers = np.random.default_rng(1)
    for _, parameter in sorted(model.named_parameters(), key=operator.itemgetter(0)):
        parameter.data = lib.tensor(numbers.normal(size=tuple(parameter.shape)))
    return model


def layer(run, k):
    return [run.model.first, run.model.norm, *run.model.rest][k % 4]


def quietly(write):
    def action(run, k):
        with run.no_grad():
            write(run, k)

    return action


def train(run, k):
    run.model.zero_grad()
    (run.model(run.tensor(X)) ** 2).mean().backward()
    run.optim.SGD(run.model.parameters(), 0.05, weight_decay=0.1).step()
    run.model.zero_grad()


def save(run, k):
    run.saved = copy.deepcopy(run.model.state_dict())


def duplicate(run, k):
    original, run.model = run.model, copy.deepcopy(run.model)
    original.first.bias.data += 5


def write_through_data(run, k):
    layer(run, k).bias.data[:1] = k


def blend(run, k):
    for p, q in zip(run.model.rest[0].parameters(), run.model.rest[1].parameters(), strict=True):
        p *= 0.5
        p += 0.25 * q


AGREE = {
    "train": train,
    "mode": lambda run, k: layer(run, k).train(k > 3),
    "whole mode": lambda run, k: run.model.train(k > 3),
    "freeze": lambda run, k: layer(run, k % 3).requires_grad_(k > 3),
    "assign parameter": lambda run, k: setattr(
        layer(run, k), "bias", run.nn.Parameter(run.tensor(np.full(2, k / 4)))
    ),
    "assign buffer": lambda run, k: setattr(run.model, "scale", run.model.scale + k / 8),
    "add to buffer": lambda run, k: operator.iadd(run.model.scale, 0.25),
    "add": quietly(lambda run, k: operator.iadd(layer(run, k).weight, 0.125)),
    "blend": quietly(blend),
    "write through data": write_through_data,
    "initialise": lambda run, k: run.nn.init.constant_(layer(run, k).bias, k / 8),
    "save": save,
    "load": lambda run, k: run.model.load_state_dict(run.saved),
    "copy": duplicate,
}
REFUSE = {
    "initialise a part": lambda run, k: run.nn.init.constant_(layer(run, k).bias[:1], 3),
    "add to a part": quietly(lambda run, k: operator.iadd(layer(run, k).bias[:1], 1)),
    "add to detached": lambda run, k: operator.iadd(layer(run, k).bias.detach(), 1),
    "write into the state": lambda run, k: run.model.state_dict()["scale"].__setitem__(0, 5),
    "assign a result": lambda run, k: setattr(layer(run, k), "bias", layer(run, k).bias * 2),
}


def outcome(run):
    model = run.model
    return (
        {name: np.asarray(x) for name, x in model.state_dict().items()},
        {name: p.requires_grad for name, p in model.named_parameters()},
        {name: module.training for name, module in model.named_modules()},
    )


@settings(max_examples=150)
@given(st.lists(st.tuples(st.sampled_from([*AGREE, *REFUSE]), st.integers(0, 7)), max_size=14))
def test_we_agree_with_pytorch_or_refuse(torch, actions):
    ours = SimpleNamespace(nn=nn, optim=nn.optim, tensor=ag.Tensor, no_grad=ag.no_grad)
    theirs = SimpleNamespace(
        nn=torch.nn, optim=torch.optim, tensor=torch.tensor, no_grad=torch.no_grad
    )
    for run in (ours, theirs):
        run.model = build(run)
        save(run, 0)
    for name, k in [*actions, ("train", 0)]:
        if name in REFUSE:
            with pytest.raises((TypeError, ValueError)):
                REFUSE[name](ours, k)
        else:
            AGREE[name](ours, k)
            AGREE[name](theirs, k)
        (numbers, *flags), (expected, *expected_flags) = outcome(ours), outcome(theirs)
        assert flags == expected_flags and numbers.keys() == expected.keys()
        for key, array in numbers.items():
            np.testing.assert_allclose(array, expected[key], rtol=1e-8, atol=1e-10, err_msg=key)
