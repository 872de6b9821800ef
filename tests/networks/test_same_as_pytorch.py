"""Each call is run with our `nn` and with PyTorch's. We give the same, or we refuse.

A call is text, so that it reads as it would in a script. The names in it are those of `names`.
"""

import inspect
import re
import typing

import numpy as np
import pytest

import autograd as ag
import nn
from tests.conftest import need

_rng = np.random.default_rng(0)
TRACKED = {
    "x": _rng.normal(size=(4, 3)),
    "row": _rng.normal(size=3),
    "cube": _rng.normal(size=(2, 3, 2)),
    "image": _rng.normal(size=(2, 5, 4)),
    "kernel": _rng.normal(size=(3, 2, 3, 3)),
}
CONSTANT = {
    "p": _rng.dirichlet(np.ones(3), 4),
    "cube_p": _rng.dirichlet(np.ones(3), (2, 2)).swapaxes(1, 2),
    "w": np.array([0.5, 2, 3]),
    "y": np.array([2, 0, 1, 2]),
    "padded": np.array([2, -100, 1, -100]),
    "small": np.array([2, 255, 1, 0], np.uint8),
}

LOSSES_WITH_OPTIONS = [
    "F.cross_entropy(x, y, weight=w)",
    "F.cross_entropy(x, y, label_smoothing=0.1)",
    "F.cross_entropy(x, padded, ignore_index=-100)",
    "F.cross_entropy(x, small, ignore_index=255)",
    "F.cross_entropy(x, y, ignore_index=2, weight=w, label_smoothing=0.3)",
    "F.cross_entropy(x, y, ignore_index=2, weight=w, label_smoothing=0.3, reduction='sum')",
    "F.cross_entropy(x, y * 0, ignore_index=0)",
    "F.cross_entropy(cube, y.reshape(2, 2), weight=w, ignore_index=0, reduction='none')",
    "F.cross_entropy(row, y[0], weight=w, label_smoothing=1.0)",
    "F.cross_entropy(row, y[0], weight=w, reduction='none')",
    "F.cross_entropy(x, p, weight=w, label_smoothing=0.2)",
    "F.cross_entropy(cube, cube_p, weight=w)",
    "F.nll_loss(x, padded, weight=w, ignore_index=-100)",
    "F.binary_cross_entropy(F.sigmoid(x), p, weight=w)",
    "F.binary_cross_entropy_with_logits(x, p, pos_weight=w)",
    "F.binary_cross_entropy_with_logits(x * 500, p, weight=p, pos_weight=w[1], reduction='none')",
    "nn.CrossEntropyLoss(weight=w, ignore_index=1, label_smoothing=0.1)(x, y)",
    "nn.NLLLoss(weight=w, ignore_index=1, reduction='sum')(x, y)",
    "nn.BCELoss(weight=p[:, :1])(F.sigmoid(x), p)",
    "nn.BCEWithLogitsLoss(weight=p, pos_weight=w)(x, p)",
]
LAYERS_WITH_OPTIONS = [
    "F.relu(x * 2, True)",
    "F.leaky_relu(x * 2, 0.2, True)",
    "F.elu(F.relu(x * 2, True) - 1, 0.5, inplace=True)",
    "F.dropout(x * 2, 1.0, True, True)",
    "nn.Sequential(nn.Dropout(0.0, True), nn.LeakyReLU(0.1, True), nn.ELU(2.0))(x * 2)",
    "F.softmax(x)",
    "F.log_softmax(row, None)",
    "nn.Softmax(None)(x)",
    "nn.LogSoftmax(-1)(cube)",
    "F.conv2d(image, kernel, row, 2, 1)",
    "F.max_pool2d(image, 2)",
    "F.avg_pool2d(image, 3, None, 1)",
    "nn.Identity(54, unused=True)(x)",
]
SAME = [
    *LOSSES_WITH_OPTIONS,
    *LAYERS_WITH_OPTIONS,
    "F.linear(x, x, None)",
    "F.dropout(x, 0.5, False)",
    "F.gelu(x) + F.softplus(x * 30) + F.tanh(x) + F.elu(x) + F.leaky_relu(x)",
    "F.mse_loss(x, p) + F.l1_loss(x, p) + F.nll_loss(x, y)",
    "F.cross_entropy(x, y, ignore_index=-100)",
    "nn.Linear(1, 1, dtype=None).weight.dtype.itemsize",
    "nn.Conv2d(1, 1, 1, dtype=None).bias.dtype.itemsize",
    "nn.Embedding(1, 1, dtype=None).weight.dtype.itemsize",
    "nn.LayerNorm(1, dtype=None).weight.dtype.itemsize",
    "nn.BatchNorm1d(1, dtype=None).running_var.dtype.itemsize",
    "[nn.Conv2d(1, 1, 3, 2).stride, nn.Conv2d(1, 1, 3).padding]",
    "[nn.MaxPool2d(3).stride, nn.Embedding(5, 2, -1).padding_idx, nn.ReLU(True).inplace]",
    "nn.Embedding(5, 2, 3).weight[3]",
    "len(nn.BCEWithLogitsLoss(weight=w, pos_weight=w).state_dict())",
    "nn.init.calculate_gain('leaky_relu', None)",
    "[nn.init.constant_(x.data, 2.0).sum(), x.data.sum()]",
    "nn.init.ones_(y).dtype.itemsize + y",
]
REFUSED = {
    "nn.CrossEntropyLoss(w)": "weight=",
    "nn.BCEWithLogitsLoss(None)": "by name",
    "nn.MSELoss(False)": "by name",
    "F.nll_loss(x, y, w)": "weight=",
    "F.binary_cross_entropy(p, p, w)": "weight=",
    "F.l1_loss(x, p, False)": "by name",
    "F.mse_loss(x, p, weight=p)": "weight",
    "F.cross_entropy(x, padded)": "ignore_index=",
    "F.nll_loss(x, padded, weight=w)": "ignore_index=",
    "F.cross_entropy(x[:, :1], y * 0)": "always 1",
    "F.mse_loss(x, row)": "never broadcasts",
    "nn.Softmax()(cube)": "Give dim",
    "nn.LogSoftmax()(kernel)": "Give dim",
    "F.softmax(cube)": "Give dim",
    "F.log_softmax(cube, None)": "Give dim",
    "F.linear(x, row)": "outputs, inputs",
    "nn.Softplus(2)": "no arguments",
    "nn.Linear(1, 1, device='cpu')": "device",
    "nn.Conv2d(1, 1, 3, 1, 0, 2)": "positional",
    "F.conv2d(image, kernel[:, :, :2], padding='same')": "odd kernel",
    "nn.MaxPool2d(2, ceil_mode=True)": "ceil_mode",
    "nn.Embedding(3, 2, max_norm=1.0)": "max_norm",
    "nn.BatchNorm1d(3, momentum=None)": "momentum=None",
    "nn.BatchNorm1d(3, track_running_stats=False)": "track_running_stats",
    "nn.ReLU()(input=x)": "input",
    "nn.utils.clip_grad_norm_([x], 1.0, 1)": "positional",
    "optim.SGD([x], 0.1, 0.9, 0)": "positional",
    "optim.Adam([x], amsgrad=True)": "amsgrad",
    "optim.SGD([x]).step(lambda: 0)": "positional",
    "optim.Optimizer([x], {'lr': 0.1})": "positional",
    "optim.lr_scheduler.StepLR(optim.SGD([x]), 1, 0.1, -1)": "positional",
}
BOTH_REFUSE = {
    "F.relu(x, True)": "gradient is wanted",
    "F.cross_entropy(x, y, weight=w[:2])": "each of the 3 classes",
    "F.cross_entropy(x, y, label_smoothing=1.5)": "from 0 to 1",
    "F.cross_entropy(x, p, ignore_index=0)": "probabilities",
    "F.cross_entropy(x, y + 1, ignore_index=0)": "label 3 is out of range",
    "F.binary_cross_entropy_with_logits(x[:, :1], p[:, :1], pos_weight=w)": "does not fit",
    "nn.Embedding(3, 2, 3)": "padding_idx",
    "nn.Embedding(3, 2, -4)": "padding_idx",
    "nn.Linear(1, 1, dtype=y.dtype)": "floats",
}


def names(library, optim, tensor):
    inputs = {name: tensor(x, requires_grad=True) for name, x in TRACKED.items()}
    inputs |= {name: tensor(x) for name, x in CONSTANT.items()}
    return {"nn": library, "F": library.functional, "optim": optim, **inputs}


def ours():
    return names(nn, nn.optim, ag.Tensor)


def theirs(torch):
    return names(torch.nn, torch.optim, torch.tensor)


def numbers(x):
    if isinstance(x, list | tuple):
        return np.array([numbers(part) for part in x])
    return np.array(x.detach().numpy() if hasattr(x, "detach") else x)


def outcome(call, scope):
    """What the call returns, and the gradient of each input."""
    result = eval(call, scope)
    if getattr(result, "requires_grad", False):
        result.sum().backward()
    grads = {name: scope[name].grad for name in TRACKED if scope[name].grad is not None}
    return {"result": numbers(result)} | {name: numbers(grad) for name, grad in grads.items()}


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert found[name].shape == array.shape, name
        np.testing.assert_allclose(found[name], array, rtol=1e-9, atol=1e-8, err_msg=name)


@pytest.mark.filterwarnings("ignore:Implicit dimension")
@pytest.mark.parametrize("call", SAME)
def test_we_give_the_same(torch, call):
    assert_same(outcome(call, ours()), outcome(call, theirs(torch)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("call", "words"), REFUSED.items())
def test_pytorch_takes_it_and_we_refuse(torch, call, words):
    eval(call, theirs(torch))
    with pytest.raises((TypeError, ValueError), match=words):
        eval(call, ours())


@pytest.mark.parametrize(("call", "words"), BOTH_REFUSE.items())
def test_both_refuse(torch, call, words):
    with pytest.raises((RuntimeError, IndexError, AssertionError)):
        eval(call, theirs(torch))
    with pytest.raises((TypeError, ValueError, RuntimeError), match=words):
        eval(call, ours())


@pytest.mark.parametrize("backend", ["numpy", "numba"])
def test_the_options_under_jit(backend):
    need(backend)
    calls = [*LOSSES_WITH_OPTIONS, *LAYERS_WITH_OPTIONS]
    scope, embedding = ours(), nn.Embedding(3, 2, 2, dtype=float)
    leaves = [embedding.weight, *(scope[name] for name in TRACKED)]

    results_of = eval(f"lambda {', '.join(CONSTANT)}: [{', '.join(calls)}]", scope)

    def step(constants):
        results = [*results_of(**constants), embedding(constants["y"])]
        for leaf in leaves:
            leaf.grad = None
        sum(result.sum() for result in results).backward()
        return results

    jitted = ag.jit(step, backend=backend)
    for shift in range(4):  # a replay has to follow the labels and the weights
        constants = {name: np.roll(x, shift, 0) for name, x in CONSTANT.items()}
        found, expected = (
            dict(enumerate(map(numbers, [*run(constants), *(leaf.grad for leaf in leaves)])))
            for run in (jitted, step)
        )
        assert_same(found, expected)


@pytest.mark.parametrize("call", LOSSES_WITH_OPTIONS)
def test_the_options_on_values(call):
    expected = outcome(call, ours())
    values = {name: np.vectorize(ag.Value, [object])(x) for name, x in TRACKED.items()}
    result = eval(call, ours() | CONSTANT | values)
    np.sum(result).backward()
    found = {
        name: np.vectorize(lambda v: v.grad)(values[name]) for name in expected.keys() & values
    }
    found["result"] = np.vectorize(lambda v: v.data)(result)
    assert_same(found, expected)


def test_the_padding_vector_is_used_and_does_not_learn(torch):
    grads = []
    for scope in (ours(), theirs(torch)):
        layer = scope["nn"].Embedding(3, 2, padding_idx=2)
        scope["nn"].init.constant_(layer.weight, 3.0)
        (layer(scope["y"].reshape(2, 2)) ** 2).sum().backward()
        assert layer(scope["y"][0]).tolist() == [3, 3]
        grads.append(layer.weight.grad.tolist())
    assert grads[0] == grads[1] == [[6, 6], [6, 6], [0, 0]]


@pytest.mark.parametrize(
    "layer",
    ["Linear(3, 2)", "Conv2d(1, 2, 3)", "Embedding(3, 2)", "LayerNorm(3)", "BatchNorm1d(3)"],
)
def test_reset_parameters_starts_again(layer):
    model = eval(layer, dict(vars(nn)))
    start = model.state_dict()
    model.load_state_dict({name: array + 1 for name, array in start.items()})
    nn.seed(0)
    model.reset_parameters()
    np.testing.assert_equal(dict(model.state_dict()), dict(start))


def test_a_subclass_starts_with_its_own_reset_parameters():
    class Ones(nn.Linear):
        def reset_parameters(self):
            nn.init.ones_(self.weight)

    assert Ones(2, 1).weight.tolist() == [[1, 1]]


@pytest.mark.parametrize("kind", [np.array, ag.Tensor])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8, bool])
@pytest.mark.parametrize(
    "call",
    [
        *(f"nn.{name}Loss()(a, b)" for name in ("MSE", "L1", "Quadratic")),
        *(f"nn.{name}Loss()(a, labels)" for name in ("NLL", "CrossEntropy")),
        *(f"nn.{name}()(a)" for name in "Sigmoid Tanh ReLU Softplus ELU GELU LeakyReLU".split()),
        *(f"F.{name}(a)" for name in "sigmoid tanh softplus softmax log_softmax".split()),
        "F.gelu(a, 'tanh')",
        "F.hinge_loss(a, np.full((2, 2), -1, np.int8))",
        "F.binary_cross_entropy(a > 0, b > 1)",
        "F.binary_cross_entropy_with_logits(a, b > 1)",
        "F.binary_cross_entropy_with_logits(a, b > 1, pos_weight=b, weight=b)",
        "F.cross_entropy(a, labels, weight=b[0], ignore_index=-100)",
        "F.linear(a, b) + F.linear(a / 3, b)",
        "F.conv2d(a[None] / 3, b[None, None])",
        "F.avg_pool2d(a[None], 2) + F.max_pool2d(a[None], 2, padding=1)",
        "nn.LayerNorm(2, elementwise_affine=False)(a)",
    ],
)
def test_small_integers_count_as_the_numbers_that_they_are(call, dtype, kind):
    arrays = {"a": [[1, -128], [0, 127]], "b": [[101, 127], [1, 0]], "labels": [1, 0]}
    small = {name: np.array(x).astype(dtype) for name, x in arrays.items()}
    found = eval(call, ours() | {"np": np} | {name: kind(x) for name, x in small.items()})
    expected = eval(call, ours() | {"np": np} | {name: 1.0 * x for name, x in small.items()})
    np.testing.assert_allclose(numbers(found), numbers(expected), rtol=1e-12)


def test_the_reduction_still_goes_by_position():
    a, b = np.int8([1, 1]), np.int8([101, 1])
    assert nn.MSELoss("sum")(a, b) == nn.functional.mse_loss(a, b, "sum") == 10_000


# Signatures.

MODULES = ["", "functional", "init", "utils", "optim", "optim.lr_scheduler"]
NOT_LAYERS = "Buffer Module ModuleDict ModuleList Parameter ParameterList Sequential".split()
OTHER_DEFAULTS = {"ignore_index": None}  # so that −100 is refused, as the table above shows


def shared(torch):
    """The name, ours and PyTorch's, of each function, class and public method that both have."""
    for path in MODULES:
        mine = eval(f"nn.{path}".strip("."))
        other = eval(
            f"{'torch' if 'optim' in path else 'torch.nn'}.{path}".strip("."), {"torch": torch}
        )
        for name in getattr(mine, "__all__", dir(mine)):
            a, b = getattr(mine, name), getattr(other, name, None)
            if name in NOT_LAYERS or not callable(b) or not a.__module__.startswith("nn."):
                continue
            yield name, a, b
            if "optim" in path and isinstance(a, type):
                for method in set(dir(a)) & set(dir(b)):
                    if not method.startswith("_") and "state_dict" not in method:
                        yield f"{name}.{method}", getattr(a, method), getattr(b, method)


def parameters(function):
    if function.__name__ == "max_pool2d":  # PyTorch's hides behind (*args, **kwargs)
        function = inspect.getclosurevars(function).nonlocals.get("if_false", function)
    if function.__name__ in ("RNN", "GRU", "LSTM") and function.__module__.startswith("torch"):
        return inspect.signature(typing.get_overloads(function.__init__)[0].__get__(0)).parameters
    if not inspect.isbuiltin(function):
        return inspect.signature(function).parameters
    written = re.search(r"\((.*?)\) ->", function.__doc__, re.DOTALL)[
        1
    ]  # one in C has only its docstring
    return inspect.signature(eval(f"lambda {' '.join(written.split())}: None")).parameters


def by_position(parameters):
    return [name for name, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]


def test_no_position_or_default_means_something_else(torch):
    compared = set()
    for name, mine, other in shared(torch):
        a, b = parameters(mine), parameters(other)
        for our_name, their_name in zip(by_position(a), by_position(b), strict=False):
            # A reduction is text, which PyTorch never takes there, and we refuse anything else.
            assert our_name in (their_name, "reduction"), name
        assert len(by_position(a)) <= len(by_position(b)), name
        for argument in a.keys() & b.keys():
            expected = OTHER_DEFAULTS.get(argument, b[argument].default)
            assert a[argument].default == expected, f"{argument} of {name}"
        compared.add(name)
    assert compared > {"Conv2d", "conv2d", "kaiming_normal_", "SGD.zero_grad", "StepLR"}


def test_every_loss_refuses_what_pytorch_has_in_the_place_of_the_reduction(torch):
    losses = [mine for _, mine, _ in shared(torch) if "reduction" in parameters(mine)]
    assert len(losses) == 12
    for loss in losses:
        inputs = [] if isinstance(loss, type) else [CONSTANT["p"], CONSTANT["p"]]
        if loss is nn.functional.nll_loss:
            inputs[1] = CONSTANT["y"]
        for argument in (None, True, CONSTANT["w"]):
            with pytest.raises(ValueError, match="by name"):
                loss(*inputs, argument)
