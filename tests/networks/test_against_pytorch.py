"""Whatever PyTorch also has gives the same numbers, in float64."""

import numpy as np
import pytest

import autograd as ag
import nn
from tests.conftest import need
from tests.networks.cases import LAYERS, input_for, label, loss_cases

OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"lr": 0.1, "momentum": 0.9}),
    ("SGD", {"lr": 0.1, "momentum": 0.8, "nesterov": True, "weight_decay": 0.1}),
    ("RMSprop", {}),
    ("RMSprop", {"alpha": 0.9, "eps": 1e-3, "momentum": 0.5, "weight_decay": 0.1}),
    ("Adam", {}),
    ("Adam", {"lr": 0.05, "betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1}),
    ("AdamW", {}),
    ("AdamW", {"lr": 0.05, "weight_decay": 0.3}),
]


def close(ours, theirs):
    ours, theirs = (x.detach().numpy() if hasattr(x, "detach") else x for x in (ours, theirs))
    assert np.shape(ours) == np.shape(theirs)
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-11)


def twins(torch, make):
    ours, theirs = make(nn).double(), make(torch.nn).double()
    theirs.load_state_dict({k: torch.tensor(x) for k, x in ours.state_dict().items()})
    return ours, theirs


def same_state(ours, theirs):
    assert list(ours.state_dict()) == list(theirs.state_dict())
    for name, array in ours.state_dict().items():
        close(array, theirs.state_dict()[name])


def small(lib):
    return lib.Sequential(lib.Linear(3, 4), lib.Tanh(), lib.Linear(4, 3))


def test_every_layer_and_loss_has_a_case(torch):
    shared = {name for name in nn.__all__ if name[0].isupper() and hasattr(torch.nn, name)}
    holders = "Buffer Module ModuleDict ModuleList Parameter ParameterList Sequential".split()
    in_test_sequences = "RNN GRU LSTM RNNCell GRUCell LSTMCell MultiheadAttention".split()
    assert shared - {*holders, *in_test_sequences} == {case[0] for case in [*LAYERS, *loss_cases()]}


@pytest.mark.parametrize("case", LAYERS, ids=label)
def test_a_layer_over_20_steps_and_then_in_eval_mode(torch, rng, case):
    name, args, keywords, shape = case
    ours, theirs = twins(torch, lambda lib: getattr(lib, name)(*args, **keywords))
    for step in range(22):
        x, tracked = input_for(name, shape, rng), name != "Embedding"
        a, b = ag.Tensor(x, requires_grad=tracked), torch.tensor(x, requires_grad=tracked)
        y, z = ours.train(step < 20)(a), theirs.train(step < 20)(b)
        close(y, z)
        seed = rng.normal(size=y.shape)
        y.backward(seed)
        z.backward(torch.tensor(seed))
        for p, q in zip(ours.parameters(), theirs.parameters(), strict=True):
            close(p.grad, q.grad)
            p.data -= 0.05 * p.grad
            q.data -= 0.05 * q.grad
            p.grad = q.grad = None
        if tracked:
            close(a.grad, b.grad)
    same_state(ours, theirs)


def test_pooling_gives_a_tie_to_the_first(torch):
    x = np.ones((1, 1, 4, 4))
    a, b = ag.Tensor(x, requires_grad=True), torch.tensor(x, requires_grad=True)
    nn.MaxPool2d(2)(a).sum().backward()
    torch.nn.MaxPool2d(2)(b).sum().backward()
    close(a.grad, b.grad)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize(("name", "x", "y"), loss_cases())
def test_a_loss_over_20_steps(torch, name, x, y, reduction):
    a, b = ag.Tensor(x, requires_grad=True), torch.tensor(x, requires_grad=True)
    for _ in range(20):
        ours = getattr(nn, name)(reduction=reduction)(a, y)
        theirs = getattr(torch.nn, name)(reduction=reduction)(b, torch.tensor(y))
        close(ours, theirs)
        ours.sum().backward()
        theirs.sum().backward()
        close(a.grad, b.grad)
        a.data -= 1e-4 * np.sign(a.grad)
        b.data -= 1e-4 * torch.sign(b.grad)
        a.grad = b.grad = None


def train_both(torch, rng, optimizer, schedule=None, clip=None):
    models = twins(torch, small)
    x, y = rng.normal(size=(8, 3)), rng.integers(0, 3, 8)
    for lib, model, data in zip(
        (nn, torch), models, [(x, y), map(torch.tensor, (x, y))], strict=True
    ):
        layers, (inputs, targets) = getattr(lib, "nn", lib), data
        stepper = optimizer(lib.optim, model)
        scheduler = schedule and schedule(lib.optim.lr_scheduler, stepper)
        for _ in range(20):
            stepper.zero_grad()
            layers.CrossEntropyLoss()(model(inputs), targets).backward()
            if clip:
                getattr(layers.utils, clip)(model.parameters(), 0.05)
            stepper.step()
            if scheduler:
                scheduler.step()
    return models


def sgd(optim, model):
    return optim.SGD(model.parameters(), lr=0.3)


@pytest.mark.parametrize(("name", "settings"), OPTIMIZERS, ids=str)
def test_an_optimizer_over_20_steps(torch, rng, name, settings):
    same_state(*train_both(torch, rng, lambda o, m: getattr(o, name)(m.parameters(), **settings)))


@pytest.mark.parametrize(("name", "settings"), OPTIMIZERS, ids=str)
def test_an_optimizer_of_values_over_20_steps(torch, name, settings):
    ours, theirs = ag.Value(1.5), torch.tensor(1.5, dtype=torch.float64, requires_grad=True)
    for lib, w in ((nn, ours), (torch, theirs)):
        optimizer = getattr(lib.optim, name)([w], **settings)
        for _ in range(20):
            optimizer.zero_grad()
            (w.tanh() + w * w).backward()
            optimizer.step()
    assert type(ours.data) is float
    close(ours.data, theirs)


def test_groups_have_settings_of_their_own(torch, rng):
    def grouped(optim, model):
        groups = [{"params": model[0].parameters(), "lr": 0.01}, {"params": model[2].parameters()}]
        return optim.Adam(groups, lr=0.1)

    same_state(*train_both(torch, rng, grouped, lambda lib, o: lib.StepLR(o, 5)))


@pytest.mark.parametrize(
    ("name", "args"),
    [("StepLR", (3, 0.5)), ("CosineAnnealingLR", (20,)), ("CosineAnnealingLR", (8, 0.01))],
)
def test_a_schedule_over_20_steps(torch, rng, name, args):
    same_state(*train_both(torch, rng, sgd, lambda lib, o: getattr(lib, name)(o, *args)))


@pytest.mark.parametrize("clip", ["clip_grad_norm_", "clip_grad_value_"])
def test_clipping_over_20_steps(torch, rng, clip):
    same_state(*train_both(torch, rng, sgd, clip=clip))


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("uniform_", {}),
        ("normal_", {"std": 3}),
        ("xavier_uniform_", {}),
        ("xavier_normal_", {"gain": 2}),
        ("kaiming_uniform_", {"a": 1}),
        ("kaiming_normal_", {"mode": "fan_out", "nonlinearity": "relu"}),
    ],
)
def test_an_initialiser_has_the_same_spread(torch, name, keywords):
    torch.manual_seed(0)
    ours = getattr(nn.init, name)(nn.Conv2d(40, 100, 5).weight, **keywords).numpy()
    theirs = getattr(torch.nn.init, name)(torch.empty(ours.shape), **keywords).numpy()
    assert ours.dtype == np.float32
    assert ours.std() == pytest.approx(theirs.std(), rel=0.01)  # 100,000 draws: about 3σ


def test_saved_weights_go_to_pytorch_and_back(torch, rng, tmp_path):
    def make(lib):
        features = lib.Sequential(lib.Conv2d(1, 3, 3), lib.BatchNorm2d(3), lib.MaxPool2d(2))
        return lib.Sequential(features, lib.Flatten(), lib.Linear(12, 4), lib.LayerNorm(4))

    files, x = need("safetensors.torch"), rng.normal(size=(5, 1, 6, 6))
    ours, theirs, back = make(nn).double(), make(torch.nn).double(), make(nn).double()
    ours(x)  # moves the running statistics
    ours[2].weight.data = np.asfortranarray(ours[2].weight.data)
    nn.save(ours, tmp_path / "ours.safetensors")
    theirs.load_state_dict(files.load_file(tmp_path / "ours.safetensors"))
    close(ours.eval()(x), theirs.eval()(torch.tensor(x)))
    files.save_file(theirs.state_dict(), tmp_path / "theirs.safetensors")
    nn.load(back, tmp_path / "theirs.safetensors")
    close(back.eval()(x), ours(x))
