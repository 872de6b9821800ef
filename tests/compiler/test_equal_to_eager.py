"""On fresh inputs, a replay gives what the function itself gives."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd as ag
import nn
from tests.engine.test_ops import every_case, examples
from tests.op_cases import bound, parts
from tests.random_graphs import SCALAR_STEPS, STEPS, programs, run, seeds, start


def close(a, b, tolerance=1e-10):
    np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance, strict=True)


@every_case
def test_every_op_forward_and_backward(jit, case):
    f, leaves = bound(
        case.f, max(examples(case, 6), key=lambda xs: np.size(getattr(xs[0], "data", 0)))
    )

    def step():
        results = parts(f(*leaves))
        for result in results:
            if result.requires_grad:
                np.sin(result).sum().backward()
        return results

    jitted, rng = jit(step), np.random.default_rng(0)
    for _ in range(4):
        outcomes = []
        for function in (step, jitted):
            for leaf in leaves:
                leaf.grad = None
            with np.errstate(all="ignore"):
                outcomes.append(
                    [x.numpy() for x in function()] + [x.grad for x in leaves if x.grad is not None]
                )
        for eager, replayed in zip(*outcomes, strict=True):
            close(replayed, eager, 1e-8)
        for leaf in leaves:
            leaf.data *= rng.uniform(0.99, 1, leaf.shape)
    assert jitted.recordings == 2


@settings(max_examples=15)
@given(programs(STEPS), seeds)
def test_random_tensor_graphs(jit, program, seed):
    gradient = ag.value_and_grad(lambda *xs: run(program, xs).sum(), argnums=(0, 1))
    jitted = jit(gradient)
    for fresh in range(4):
        xs = start(seed + fresh, (3, 3))
        (value, grads), (wanted, wanted_grads) = jitted(*xs), gradient(*xs)
        close(value, wanted)
        close(grads, wanted_grads)
    assert jitted.recordings == 2


@settings(max_examples=12)
@given(programs(SCALAR_STEPS), seeds, st.sampled_from([1, 40]))
def test_random_scalar_graphs(jit, program, seed, samples):
    w = ag.Value(0.3)

    def step(rows):
        w.grad = 0
        loss = sum(run(program, [w * a, ag.Value(b)]) for a, b in rows)
        loss.backward()
        return loss

    jitted, rng = jit(step), np.random.default_rng(seed)
    for _ in range(4):
        rows, w.data = rng.uniform(-1.5, 1.5, (samples, 2)).tolist(), rng.normal()
        close((jitted(rows).data, w.grad), (step(rows).data, w.grad))
    assert jitted.recordings == 2


class Attention(nn.Module):
    def __init__(self):
        self.embed, self.norm = nn.Embedding(5, 6), nn.LayerNorm(6)
        self.qkv, self.out = nn.Linear(6, 18), nn.Sequential(nn.GELU(), nn.Linear(6, 3))

    def forward(self, tokens):
        x = self.embed(tokens)
        q, k, v = np.split(self.qkv(self.norm(x)), 3, axis=-1)
        scores = np.where(np.tril(np.ones((4, 4), bool)), q @ k.mT, -np.inf)
        return self.out(x + ag.softmax(scores) @ v).mean(axis=1)


def convolutional(padding):
    return nn.Sequential(
        nn.Conv2d(1, 3, 3, padding=padding),
        nn.BatchNorm2d(3),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(3, 4, 2, stride=2),
        nn.ELU(),
        nn.AvgPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Linear(4, 3),
    )


MODELS = {
    "convolution": (lambda: convolutional(0), lambda rng: rng.normal(size=(6, 1, 10, 10))),
    "padded": (lambda: convolutional(1), lambda rng: rng.normal(size=(6, 1, 10, 10))),
    "attention": (Attention, lambda rng: rng.integers(0, 5, (6, 4))),
    "wide": (
        lambda: nn.Sequential(nn.Linear(90, 120), nn.Tanh(), nn.Linear(120, 3)),
        lambda rng: rng.normal(size=(90, 6)).T,
    ),
}


def step_of(model, loss_fn, optimizer):
    def step(x, y):
        optimizer.zero_grad()
        loss = loss_fn(model(x), y)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        return loss

    return step


@pytest.mark.parametrize(("make", "inputs"), MODELS.values(), ids=MODELS)
def test_networks(jit, make, inputs):
    outcomes = []
    for wrap in (lambda f: f, jit):
        nn.seed(0)
        model, rng = make().double(), np.random.default_rng(0)
        step = wrap(
            step_of(
                model,
                nn.CrossEntropyLoss(),
                nn.optim.RMSprop(model.parameters(), 1e-3, eps=1e-3, momentum=0.5),
            )
        )
        losses = [step(inputs(rng), rng.integers(0, 3, 6)).item() for _ in range(6)]
        outcomes.append([losses, *model.state_dict().values()])
    for eager, replayed in zip(*outcomes, strict=True):
        close(replayed, eager)
    assert step.recordings == 2


def replace_a_layer(model, optimizer):
    model[2] = nn.Tanh() if isinstance(model[2], nn.ReLU) else nn.ReLU()


def edit_weights(model, optimizer):
    model[0].weight.data[0] *= 0.5


CHANGES = {
    "nothing": lambda model, optimizer: None,
    "rate": lambda model, optimizer: setattr(optimizer, "lr", optimizer.lr / 2),
    "decay": lambda model, optimizer: optimizer.param_groups[0].update(weight_decay=0.2),
    "eval": lambda model, optimizer: model.eval(),
    "train": lambda model, optimizer: model.train(),
    "freeze": lambda model, optimizer: model[0].freeze(),
    "unfreeze": lambda model, optimizer: model.unfreeze(),
    "dropout": lambda model, optimizer: setattr(model[3], "p", 0.1),
    "load": lambda model, optimizer: model[4].load_state_dict(
        {"weight": np.eye(3, 4), "bias": np.ones(3)}
    ),
    "memory": lambda model, optimizer: optimizer.state.clear(),
    "replace": replace_a_layer,
    "edit": edit_weights,
}


@settings(max_examples=8)
@given(
    st.lists(
        st.tuples(st.sampled_from(sorted(CHANGES)), st.sampled_from([4, 4, 4, 5])),
        min_size=3,
        max_size=6,
    )
)
def test_random_sequences_of_changes(jit, changes):
    outcomes = []
    for wrap in (lambda f: f, jit):
        nn.seed(0)
        model = nn.Sequential(
            nn.Linear(2, 4), nn.BatchNorm1d(4), nn.ReLU(), nn.Dropout(0.3), nn.Linear(4, 3)
        ).double()
        optimizer, rng, losses = (
            nn.optim.AdamW(model.parameters(), 0.01, eps=1e-3),
            np.random.default_rng(0),
            [],
        )
        step = wrap(step_of(model, nn.CrossEntropyLoss(), optimizer))
        for change, batch in [("nothing", 4), *changes]:
            CHANGES[change](model, optimizer)
            losses += [
                step(rng.normal(size=(batch, 2)), rng.integers(0, 3, batch)).item()
                for _ in range(3)
            ]
        outcomes.append(
            [losses, *model.state_dict().values(), *optimizer.state_dict()["memory"].values()]
        )
    for eager, replayed in zip(*outcomes, strict=True):
        close(replayed, eager)


@pytest.mark.parametrize("loss_fn", [nn.MSELoss(), nn.BCELoss(), nn.CrossEntropyLoss()], ids=repr)
def test_fit_gives_the_same_for_values_with_and_without_jit(loss_fn, monkeypatch):
    made, make = [], ag.jit
    monkeypatch.setattr(
        ag, "jit", lambda *args, **named: made.append(make(*args, **named)) or made[-1]
    )
    nn.seed(0)
    x, y = nn.data.moons(10)
    classes = isinstance(loss_fn, nn.CrossEntropyLoss)
    first, histories = nn.MLP(2, [4, 1 + classes], "tanh", "sigmoid"), []
    for model, jit in ((copy.deepcopy(first), False), (first, None)):
        optimizer = nn.optim.Adam(model.parameters(), 0.01)
        histories.append(
            nn.fit(
                model,
                loss_fn,
                optimizer,
                x,
                y.ravel() if classes else y,
                100,
                None,
                jit=jit,
                progress=False,
            )
        )
    close(histories[0].loss, histories[1].loss)
    (jitted,) = made
    replayed = jitted.replay(x, y.ravel() if classes else y) is not None
    assert (replayed, jitted.recordings) == (
        (False, 1) if classes else (True, 2)
    )  # softmax branches


def test_the_numpy_back_end_gives_the_very_same_bits():
    weights = []
    for jit in (False, True):
        nn.seed(0)
        model = nn.Sequential(nn.Linear(64, 30), nn.Sigmoid(), nn.Dropout(0.1), nn.Linear(30, 10))
        nn.fit(
            model,
            nn.CrossEntropyLoss(),
            nn.optim.Adam(model.parameters()),
            *nn.data.digits()[0],
            1,
            jit=jit,
            progress=False,
        )
        weights.append(model.state_dict())
    np.testing.assert_equal(*weights)


def test_fit_leaves_a_users_own_module_eager():
    class Counting(nn.Linear):
        seen = 0

        def forward(self, x):
            Counting.seen += 1
            return super().forward(x)

    model = Counting(2, 1)
    nn.fit(
        model, nn.MSELoss(), nn.optim.SGD(model.parameters()), *nn.data.xor(), 150, progress=False
    )
    assert Counting.seen == 150
