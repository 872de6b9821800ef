"""Recurrent layers and attention: against PyTorch, and with the rest of the library."""

import itertools

import numpy as np
import pytest

import autograd as ag
import nn
from autograd.support.nesting import leaves, nested
from tests.conftest import need

RNG = np.random.default_rng(0)


def grid(**choices):
    return [dict(zip(choices, each, strict=True)) for each in itertools.product(*choices.values())]


def assert_alike(ours, theirs, *args, **kwargs):
    """The same results, and the same gradients for weights and inputs."""
    torch, found = need("torch"), []

    def as_torch(x):
        return torch.tensor(x, requires_grad=x.dtype.kind == "f")

    for f, convert in (
        (ours, lambda x: ag.Tensor(x, None, x.dtype.kind == "f")),
        (theirs, as_torch),
    ):
        given = nested(
            lambda x, c=convert: c(x) if isinstance(x, np.ndarray) else x, (args, kwargs)
        )
        results = [x for x in leaves(f(*given[0], **given[1])) if x is not None]
        sum((x**3).sum() for x in results).backward()
        tracked = [x for x in leaves(given) if getattr(x, "requires_grad", False)]
        tracked += f.parameters() if hasattr(f, "parameters") else []
        found.append(
            [*(x.detach().numpy() for x in results), *(np.array(x.grad.tolist()) for x in tracked)]
        )
    for a, b in zip(*found, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-8, atol=1e-10, strict=True)


def twins(name, *args, **kwargs):
    torch = need("torch")
    ours, theirs = (getattr(lib, name)(*args, **kwargs).double() for lib in (nn, torch.nn))
    assert list(ours.state_dict()) == list(theirs.state_dict())
    for parameter in ours.parameters():
        nn.init.normal_(parameter, std=0.5)
    theirs.load_state_dict({k: torch.tensor(x) for k, x in ours.state_dict().items()})
    again = getattr(nn, name)(*args, **kwargs).double()
    again.load_state_dict({k: x.numpy() for k, x in theirs.state_dict().items()})
    return again, theirs


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("RNN", {}),
        ("RNN", {"nonlinearity": "relu"}),
        ("GRU", {}),
        ("LSTM", {}),
        ("LSTM", {"proj_size": 2}),
    ],
)
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_recurrent_layers_are_pytorchs(name, own):
    both = (False, True)
    for options in grid(num_layers=(1, 2), bias=both, batch_first=both, bidirectional=both):
        for batch, has_state in (((6,), True), ((6,), False), ((), True)):
            ours, theirs = twins(name, 3, 4, **options, **own)
            x = RNG.normal(size=(*batch, 5, 3) if options["batch_first"] else (5, *batch, 3))
            rows = (options["num_layers"] * (1 + options["bidirectional"]), *batch)
            h, c = RNG.normal(size=(*rows, own.get("proj_size", 4))), RNG.normal(size=(*rows, 4))
            assert_alike(ours, theirs, x, ((h, c) if name == "LSTM" else h) if has_state else None)


def test_dropout_is_between_the_layers_and_only_in_training():
    x = RNG.normal(size=(5, 2, 3))
    assert_alike(*twins("GRU", 3, 4, 2, dropout=1.0), x)
    assert_alike(*(layer.eval() for layer in twins("GRU", 3, 4, 2, dropout=0.5)), x)


@pytest.mark.parametrize("name", ["RNNCell", "GRUCell", "LSTMCell"])
def test_cells_are_pytorchs(name):
    for bias, batch, has_state in itertools.product((True, False), ((6,), ()), (True, False)):
        h, c = RNG.normal(size=(2, *batch, 4))
        state = ((h, c) if name == "LSTMCell" else h) if has_state else None
        assert_alike(*twins(name, 3, 4, bias), RNG.normal(size=(*batch, 3)), state)


def blocked(*shape):
    mask = RNG.random(shape) < 0.4
    mask[..., 0] = False
    return mask


@pytest.mark.parametrize(
    "options", grid(bias=(True, False), kdim=(None, 5), batch_first=(False, True)), ids=str
)
def test_multihead_attention_is_pytorchs(options):
    for batch in ((3,), ()):
        q, k, v = (
            RNG.normal(size=(*batch, n, width) if options["batch_first"] else (n, *batch, width))
            for n, width in ((4, 6), (7, options["kdim"] or 6), (7, 6))
        )
        for call in (
            {},
            {"need_weights": False},
            {
                "average_attn_weights": False,
                "attn_mask": blocked(2 * len(np.ones(batch or 1)), 4, 7),
            },
            {"attn_mask": blocked(4, 7), "key_padding_mask": blocked(*batch, 7)},
            {
                "attn_mask": RNG.normal(size=(4, 7)),
                "key_padding_mask": RNG.normal(size=(*batch, 7)),
            },
            {"attn_mask": ~np.tri(4, 7, dtype=bool), "is_causal": True},
        ):
            assert_alike(*twins("MultiheadAttention", 6, 2, **options), q, k, v, **call)


def test_scaled_dot_product_attention_is_pytorchs():
    theirs = need("torch").nn.functional.scaled_dot_product_attention
    q, k, v = (RNG.normal(size=(2, 3, *shape)) for shape in ((4, 6), (7, 6), (7, 5)))
    one_sees_nothing = ~blocked(4, 7) & (np.arange(4) > 0)[:, None]
    masks = (~blocked(2, 1, 4, 7), RNG.normal(size=(4, 7)), one_sees_nothing)
    for call in ({}, {"is_causal": True}, {"scale": 0.3}, *({"attn_mask": m} for m in masks)):
        assert_alike(nn.functional.scaled_dot_product_attention, theirs, q, k, v, **call)


class Reader(nn.Module):
    def __init__(self, name):
        if name == "attention":
            self.layer = nn.MultiheadAttention(4, 2, dropout=0.1, batch_first=True)
        else:
            self.layer = getattr(nn, name)(4, 4, 2, batch_first=True, dropout=0.1)
        self.head = nn.Linear(4, 2)

    def forward(self, x):
        if isinstance(self.layer, nn.MultiheadAttention):
            output, _ = self.layer(x, x, x, key_padding_mask=x[..., 1] > 1.5, is_causal=True)
        else:
            output, _ = self.layer(x)
        return self.head(output[:, -1])


@pytest.mark.parametrize("name", ["RNN", "GRU", "LSTM", "attention"])
def test_they_work_with_the_rest(name, tmp_path):
    x = np.random.default_rng(0).normal(size=(64, 3, 4)).astype(np.float32)
    y, histories = (x[:, :, 0].sum(1) > 0).astype(int), []
    for jit in (False, True):
        nn.seed(0)
        model, loss_fn = Reader(name), nn.CrossEntropyLoss()
        optimizer = nn.optim.Adam(model.parameters(), 0.05)
        histories.append(nn.fit(model, loss_fn, optimizer, x, y, 12, 16, jit=jit).loss)
    assert histories[1] == pytest.approx(histories[0], rel=1e-2) and histories[0][-1] < 0.4
    nn.save(model, tmp_path / "model.safetensors")
    nn.load(again := Reader(name), tmp_path / "model.safetensors")
    np.testing.assert_array_equal(nn.predict(again, x), nn.predict(model, x))
    assert ag.gradcheck(again.eval(), x[:2], sample=3).checked > 10


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: nn.GRU(3, 4)(np.ones((5, 2, 9))), ValueError, r"\(steps, batch, 3\)"),
        (lambda: nn.GRU(3, 4)(np.ones((0, 2, 3))), ValueError, r"has shape \(0, 2, 3\)"),
        (
            lambda: nn.GRU(3, 4)(np.ones((5, 2, 3)), np.ones((2, 4))),
            ValueError,
            r"h of shape \(1, 2, 4\)",
        ),
        (lambda: nn.LSTMCell(3, 4)(np.ones((2, 3)), np.ones((2, 4))), TypeError, "a pair"),
        (lambda: nn.RNN(3, 4, 1, "gelu"), ValueError, "'tanh' or 'relu'"),
        (lambda: nn.MultiheadAttention(6, 4), ValueError, "evenly"),
        (
            lambda: nn.MultiheadAttention(2, 1)(*[np.ones((3, 2))] * 3, [1, 0, 0]),
            TypeError,
            "booleans",
        ),
        (
            lambda: nn.MultiheadAttention(2, 1)(*[np.ones((3, 2))] * 3, [True]),
            ValueError,
            r"shape \(3,\)",
        ),
        (
            lambda: nn.Sequential(nn.GRU(3, 4), nn.Linear(4, 1))(np.ones((5, 2, 3))),
            TypeError,
            "output, ",
        ),
    ],
)
def test_bad_input_gets_a_clear_error(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("loss", [nn.MSELoss, nn.CrossEntropyLoss, nn.NLLLoss])
@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM])
def test_a_loss_that_gets_the_whole_pair_says_so(kind, loss):
    with pytest.raises(TypeError, match="returns a pair"):
        loss()(kind(4, 3)(np.ones((5, 2, 4))), np.zeros((5, 2, 3)))
