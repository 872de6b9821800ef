"""Small programs as learners write them. Each yields what it sees, with or without `jit`."""

import copy
import functools
import pickle
from types import SimpleNamespace

import numpy as np

import autograd as ag
import nn

X, Y = np.linspace(-1, 1, 8).reshape(4, 2), np.array([[0.0], [1.0], [1.0], [0.0]])
STORIES = []


def story(function):
    STORIES.append(function)
    return function


def network():
    nn.seed(0)
    return nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1)).double()


def loss_of(model, x):
    return ((model(x) - Y) ** 2).mean()


class Trainer:
    smoothing = 0.0

    def __init__(self, jit):
        self.model, self.scale, self.shift = network(), 1.0, np.zeros(2)
        self.optimizer = nn.optim.Adam(self.model.parameters(), 0.1)
        self.step = jit(self.learn)

    def learn(self, x):
        loss = loss_of(self.model, x + 2 * self.shift) * self.scale + self.smoothing
        loss.backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        return loss


@story
def attributes_of_a_trainer(jit):
    trainer = Trainer(jit)
    for name, value in [("scale", 1.0), ("scale", 2.0), ("shift", np.ones(2)), ("smoothing", 1)]:
        setattr(trainer, name, value)
        for _ in range(3):
            trainer.shift += 0.1
            yield trainer.step(X)


@story
def copies_train_themselves(jit):
    trainer = Trainer(jit)
    yield [trainer.step(X) for _ in range(3)]
    for other in (copy.deepcopy(trainer), pickle.loads(pickle.dumps(trainer))):
        yield [other.step(X) for _ in range(3)]
        yield trainer.model.state_dict(), other.model.state_dict()


@story
def arrays_in_containers_and_defaults(jit):
    a, b, c, d, e = np.ones((5, 2))
    data, pair, items = {"a": a, "n": 1}, (b, 2.0), [[c]]

    def f(i, d=d, *, e):
        return data["a"][i] * data["n"] + pair[0] * pair[1] + items[0][0] ** 2 - d / 2 + e / 3

    f = jit(functools.partial(f, e=e))
    for k, array in enumerate([a, b, c, d, e] * 2):
        array += 1
        data["n"] = 1 + k // 7
        yield f(k % 2)
    yield [type(x) is np.ndarray for x in (data["a"], pair[0], items[0][0])]


@story
def settings_and_functions_as_arguments(jit):
    settings, power = SimpleNamespace(x=X, scale=1.0), 2
    f = jit(lambda settings, g, w: g(w * settings.x) * settings.scale)

    def raised(x):
        return x**power

    for k in range(12):
        settings.x, settings.scale, power = X + k, 1.0 + k // 4, 2 + k // 10
        yield f(settings, raised, ag.Tensor(2.0))


@story
def a_model_itself(jit):
    class Scaled(nn.Module):
        def __init__(self):
            self.mask = np.ones(1)

        def forward(self, x):
            return x * (1 - self.mask / 4) / temperature

    model, temperature = nn.Sequential(network(), Scaled()), 1.0
    f = jit(model)
    for k in range(8):
        temperature = 1.0 + k // 4
        model[1].mask[0] = k // 3
        yield f(X)


@story
def two_optimizers_and_accumulation(jit):
    model = network()
    first, second = nn.optim.SGD(model[0].parameters(), 0.1, 0.9), nn.optim.Adam([model[2].weight])
    add = jit(lambda model, x: loss_of(model, x).backward())
    update = jit(lambda optimizer: optimizer.step())
    for k in range(8):
        for i in range(3):
            add(model, X + i)
        update(first)
        update(second)
        yield model.state_dict(), [p.grad for p in model.parameters()]
        first.zero_grad(set_to_none=k < 4)
        model[2].weight.grad[...] = 0


@story
def the_rate_inside_the_step(jit):
    w = ag.Tensor([1.0, 2.0], requires_grad=True)
    optimizer = nn.optim.SGD([w], 0.1)
    read = jit(lambda: w * optimizer.lr)
    write = jit(lambda: setattr(optimizer, "lr", 0.5))
    for k in range(5):
        optimizer.lr = k / 10
        yield read(), write(), optimizer.lr


@story
def micrograd_by_hand(jit):
    nn.seed(0)
    model, xs, ys, rate = nn.MLP(2, [4, 1], "tanh"), X.tolist(), [1, -1, -1, 1], 0.1
    optimizer = nn.optim.SGD(model.parameters(), rate)

    @jit
    def step():
        loss = sum((1 + -y * model(x)).relu() for x, y in zip(xs, ys, strict=True)) / len(ys)
        loss = loss + 1e-3 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        return loss

    for k in range(9):
        yield step()
        xs[0][0], ys[1] = k // 4 * 1.0, -1 + 2 * (k // 6)
        for p in model.parameters()[::2]:
            p.data -= rate * p.grad
        optimizer.step()


@story
def leaves_as_arguments(jit):
    leaves = [ag.Tensor([1.0, 2.0], requires_grad=True) for _ in range(2)]

    @jit
    def descend(w, rate):
        slope = ag.grad(lambda w: (w**3).sum())(w.detach())
        with ag.no_grad():
            w -= rate * slope

    for k in range(8):
        descend(leaves[k % 2], 0.01 * k)
        yield leaves


@story
def whole_numbers(jit):
    f = jit(lambda x, i: (x[i % 4], x[i // 2 - 1], i**2, abs(-i), (i > 1) & (i < 4), i / 2, -i))
    yield [f(X, i) for i in range(6)]


@story
def dtypes_beside_numbers(jit):
    def f(x, t):
        slope = ag.grad(lambda t: t * t)(t)
        return x * np.sqrt(t), x * t**0.5, x * slope, x * np.broadcast_to(t, x.shape), x.sum()

    f = jit(f)
    for dtype in (np.float32, np.float16, np.int8):
        yield [f((X * 7).round().astype(dtype), t) for t in (1.0, 4.0, 16.0)]


@story
def updates_in_place(jit):
    def f(x):
        a = alias = x.astype(np.float32)
        a += x
        a **= 2
        da, db = ag.grad(lambda a, b: ((a + b) ** 2).sum(), (0, 1))(x, x)
        da *= 2
        return alias, da, db, x.max(1), x.repeat(2)

    f = jit(f)
    yield [f(X.round() + k) for k in range(4)]


@story
def results_are_the_callers_own(jit):
    w = ag.Tensor(np.ones((4, 2)), requires_grad=True)

    @jit
    def f(x):
        y = x * 2
        w.data = y
        return y, y + 0, (x * 2).T, x + 1, x + 1, ag.Tensor(x + 1), x[0, 0], x[0, 0, ...]

    for k in range(4):
        results = f(X + k)
        for i in range(5):
            results[i][...] += i + 1
            yield results, w


@story
def an_op_with_state_and_a_captured_array(jit):
    matrix, rng = np.eye(2), np.random.default_rng(0)
    turn = ag.primitive("turn", lambda x: x @ matrix, lambda delta, y, x: delta @ matrix.T)
    noisy = ag.primitive("noisy", lambda x: x + rng.normal(size=x.shape), lambda d, y, x: d)
    f = jit(ag.value_and_grad(lambda x: (turn(noisy(x)) * noisy(x) @ matrix).sum()))
    for k in range(5):
        matrix[0, 1] = k
        yield f(X)


@story
def a_view_made_by_einsum(jit):
    def f(x):
        y = x * 2
        turned = np.einsum("ij->ji", y)
        return np.exp(y), turned * 3

    f = jit(f)
    yield [f(X + k) for k in range(4)]


@story
def arrays_kept_afresh(jit):
    kept = []

    def keep(y):
        kept.append(y)

    def f(x):
        ag.hooks.afresh(keep, y := x * 2)
        return np.exp(y)

    f = jit(f)
    yield [f(X + k) for k in range(4)], kept


@story
def higher_derivatives(jit):
    functions = [
        ag.hessian(lambda x: np.tanh(x).prod()),
        ag.jacobian(np.cumsum),
        ag.grad(lambda x: x[0] * x[1] * ag.Value(2.0)),
        lambda x: ag.grad(ag.grad(lambda t: np.sin(t) * t))(x[0]),
    ]
    for f in map(jit, functions):
        yield [f(X[k]) for k in range(4)]


@story
def a_long_chain_of_values(jit):
    w = ag.Value(0.999)

    @jit
    def f(x):
        w.grad, total = 0, 0
        for _ in range(1500):
            x = (x * w + 0.01).tanh()
            total = total + x
        total.backward()
        return total

    yield [(f(k / 3), w.grad) for k in range(4)]
