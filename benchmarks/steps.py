"""One training step of each model, in each library, from the same weights and on the same batches.

`python steps.py LIBRARY MODEL` prints the first losses and the time of a step, as JSON.
"""

import itertools
import json
import sys
import time

import numpy as np

# Layers, input shape, batch size, loss, optimizer, learning rate.
MODELS = {
    "scalar": ([(2, 16), "relu", (16, 16), "relu", (16, 1)], (2,), 100, "hinge", "SGD", 0.01),
    "xor": ([(2, 2), "sigmoid", (2, 1), "sigmoid"], (2,), 4, "mse", "SGD", 0.5),
    "small": ([(784, 30), "sigmoid", (30, 10)], (784,), 10, "labels", "SGD", 0.01),
    "wide": (
        [(784, 256), "relu", (256, 128), "relu", (128, 10)],
        (784,),
        128,
        "labels",
        "Adam",
        1e-5,
    ),
    "conv": (
        [(1, 8, 5), "relu", "pool", (8, 16, 5), "relu", "pool", "flatten", (256, 10)],
        (1, 28, 28),
        64,
        "labels",
        "SGD",
        0.01,
    ),
    # Other shapes, to show how far the ratios carry.
    "narrow": ([(8, 12), "tanh", (12, 12), "tanh", (12, 3)], (8,), 16, "labels", "Adam", 1e-4),
    "digits": ([(64, 48), "relu", (48, 10)], (64,), 32, "labels", "SGD", 0.01),
    "deep": ([*[(32, 32), "tanh"] * 6, (32, 1)], (32,), 64, "mse", "SGD", 0.01),
    "batch": ([(300, 500), "sigmoid", (500, 10)], (300,), 512, "labels", "SGD", 0.01),
    # Sequences of 40 steps.
    "lstm": (["lstm", (32, 10)], (40, 32), 32, "labels", "Adam", 1e-4),
    "attention": (["attention", (32, 10)], (40, 32), 32, "labels", "Adam", 1e-4),
}
WIDTH, HEADS = 32, 4
# The shapes of the weights of a layer for sequences, in PyTorch's order. It comes first in a model.
FOR_SEQUENCES = {
    "lstm": [(4 * WIDTH, WIDTH), (4 * WIDTH, WIDTH), (4 * WIDTH,), (4 * WIDTH,)],
    "attention": [(3 * WIDTH, WIDTH), (3 * WIDTH,), (WIDTH, WIDTH), (WIDTH,)],
}


class Case:
    def __init__(self, name):
        self.layers, shape, batch, self.loss, self.optimizer, self.lr = MODELS[name]
        rng, self.weights, self.batches = np.random.default_rng(0), [], []
        for sides in FOR_SEQUENCES.get(self.layers[0], ()):
            self.weights.append((rng.normal(size=sides) / WIDTH**0.5).astype(np.float32))
        for inputs, outputs, *size in (x for x in self.layers if isinstance(x, tuple)):
            weight = rng.normal(size=(outputs, inputs, *size, *size)) / (
                inputs**0.5 * np.prod(size)
            )
            self.weights += [weight.astype(np.float32), np.full(outputs, 0.01, np.float32)]
        for _ in range(8):
            x = rng.normal(size=(batch, *shape)).astype(np.float32)
            yes = (x[:, :1] * x[:, 1:2] > 0).astype(np.float32) if self.loss != "labels" else None
            self.batches.append((x, rng.integers(0, outputs, batch) if yes is None else yes))


def on_values(case, model):
    """The same user code for micrograd and for chalkgrad."""
    for layer, weights, biases in zip(
        model.layers, case.weights[::2], case.weights[1::2], strict=True
    ):
        for neuron, row, bias in zip(layer.neurons, weights, biases, strict=True):
            for value, number in zip([*neuron.w, neuron.b], [*row, bias], strict=True):
                value.data = float(number)
    case.batches = [(x.tolist(), (2 * y.ravel() - 1).tolist()) for x, y in case.batches]

    def backward(xs, ys):
        margins = [(1 + -y * model(x)).relu() for x, y in zip(xs, ys, strict=True)]
        loss = sum(margins) * (1 / len(margins))
        model.zero_grad()
        loss.backward()
        return loss

    def step(xs, ys):
        loss = backward(xs, ys)
        for p in model.parameters():
            p.data -= case.lr * p.grad
        return loss

    return step, backward


def micrograd(case):
    from micrograd.nn import MLP

    return on_values(case, MLP(2, [16, 16, 1]))[0], lambda loss: loss.data


def with_modules(case, nn, optim, convert):
    """The same user code for PyTorch and for chalkgrad."""

    class LastState(nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True)

        def forward(self, x):
            _, (h, _) = self.lstm(x)
            return h[0]

    class MeanOfAttention(nn.Module):
        def __init__(self):
            super().__init__()
            self.attention = nn.MultiheadAttention(WIDTH, HEADS, batch_first=True)

        def forward(self, x):
            return self.attention(x, x, x, need_weights=False)[0].mean(1)

    kinds = {
        "lstm": LastState,
        "attention": MeanOfAttention,
        "relu": nn.ReLU,
        "sigmoid": nn.Sigmoid,
        "tanh": nn.Tanh,
        "flatten": nn.Flatten,
        "pool": lambda: nn.MaxPool2d(2),
    }
    model = nn.Sequential(
        *(
            kinds[x]() if x in kinds else (nn.Linear if len(x) == 2 else nn.Conv2d)(*x)
            for x in case.layers
        )
    )
    model.load_state_dict(dict(zip(model.state_dict(), map(convert, case.weights), strict=True)))
    loss_fn = nn.MSELoss() if case.loss == "mse" else nn.CrossEntropyLoss()
    optimizer = getattr(optim, case.optimizer)(model.parameters(), lr=case.lr)
    case.batches = [tuple(map(convert, batch)) for batch in case.batches]

    def step(x, y):
        optimizer.zero_grad()
        loss = loss_fn(model(x), y)
        loss.backward()
        optimizer.step()
        return loss

    return step


def pytorch(case):
    import torch

    return with_modules(case, torch.nn, torch.optim, torch.from_numpy), torch.Tensor.item


def chalkgrad(case, backend=None):
    import autograd as ag
    import nn

    if case.loss != "hinge":
        step = with_modules(case, nn, nn.optim, np.asarray)
    else:
        model = nn.MLP(2, [16, 16, 1])
        (step, backward), optimizer = (
            on_values(case, model),
            nn.optim.SGD(model.parameters(), case.lr),
        )
        if backend:  # jit refuses an update by hand, which reads .grad

            def step(xs, ys):
                return backward(xs, ys), optimizer.step()

            return ag.jit(step, backend=backend), lambda result: result[0].item()
    return ag.jit(step, backend=backend) if backend else step, lambda loss: loss.item()


def loss_of(case, xp, weights, x, y, **own):
    """The model as a function, for libraries that look like numpy. `own` has their special layers."""
    functions = {
        "relu": lambda x: xp.maximum(x, 0),
        "sigmoid": lambda x: 1 / (1 + xp.exp(-x)),
        "tanh": xp.tanh,
    }
    functions |= {"flatten": lambda x: x.reshape(len(x), -1), **own}
    layers = case.layers
    if count := len(FOR_SEQUENCES.get(layers[0], ())):
        x, layers, weights = own[layers[0]](x, *weights[:count]), layers[1:], weights[count:]
    pairs = zip(weights[::2], weights[1::2], strict=True)
    for layer in layers:
        if isinstance(layer, str):
            x = functions[layer](x)
        else:
            w, b = next(pairs)
            x = x @ w.T + b if w.ndim == 2 else own["conv"](x, w) + b.reshape(-1, 1, 1)
    if case.loss == "mse":
        return xp.mean((x - y) ** 2)
    if "cross_entropy" in own:
        return own["cross_entropy"](x, y)
    x = x - xp.max(x, axis=1, keepdims=True)
    return xp.mean(xp.log(xp.sum(xp.exp(x), axis=1)) - x[np.arange(len(y)), y])


def updated(case, state, grads):
    weights, means, squares, t = state
    if case.optimizer == "SGD":
        return [w - case.lr * g for w, g in zip(weights, grads, strict=True)], (), (), ()
    t = t + 1
    means = [0.9 * m + 0.1 * g for m, g in zip(means, grads, strict=True)]
    squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, grads, strict=True)]
    steps = (
        m / (1 - 0.9**t) / ((v / (1 - 0.999**t)) ** 0.5 + 1e-8)
        for m, v in zip(means, squares, strict=True)
    )
    return [w - case.lr * s for w, s in zip(weights, steps, strict=True)], means, squares, t


def stepping(case, value_and_grad, wrap=lambda f: f):
    zeros = [0 * w for w in case.weights]
    state = (
        (case.weights, (), (), ()) if case.optimizer == "SGD" else (case.weights, zeros, zeros, 0.0)
    )

    @wrap
    def pure(state, x, y):
        loss, grads = value_and_grad(state[0], x, y)
        return updated(case, state, grads), loss

    def step(x, y):
        nonlocal state
        state, loss = pure(state, x, y)
        return loss

    return step, float


def jax_jit(case):
    import jax

    def pool(x):
        n, c, h, w = x.shape
        return x.reshape(n, c, h // 2, 2, w // 2, 2).max((3, 5))

    def lstm(x, w_ih, w_hh, b_ih, b_hh):
        def step(state, from_x):
            h, c = state
            admit, forget, new, reveal = jax.numpy.split(from_x + h @ w_hh.T, 4, axis=-1)
            c = jax.nn.sigmoid(forget) * c + jax.nn.sigmoid(admit) * jax.nn.tanh(new)
            return (jax.nn.sigmoid(reveal) * jax.nn.tanh(c), c), None

        zeros = jax.numpy.zeros((len(x), WIDTH))
        (h, _), _ = jax.lax.scan(step, (zeros, zeros), x.swapaxes(0, 1) @ w_ih.T + (b_ih + b_hh))
        return h

    def attention(x, w_in, b_in, w_out, b_out):
        parts = jax.numpy.split(x @ w_in.T + b_in, 3, axis=-1)
        heads = (part.reshape(*x.shape[:2], HEADS, -1) for part in parts)
        return (jax.nn.dot_product_attention(*heads).reshape(x.shape) @ w_out.T + b_out).mean(1)

    def loss(weights, x, y):
        return loss_of(
            case,
            jax.numpy,
            weights,
            x,
            y,
            pool=pool,
            lstm=lstm,
            attention=attention,
            conv=lambda x, w: jax.lax.conv(x, w, (1, 1), "VALID"),
        )

    case.batches = jax.device_put(case.batches)
    return stepping(case, jax.value_and_grad(loss), jax.jit)


def hips(case):
    import autograd.numpy

    return stepping(
        case, autograd.value_and_grad(lambda *args: loss_of(case, autograd.numpy, *args))
    )


def mygrad(case):
    import mygrad as mg
    from mygrad import nnet

    mg.turn_memory_guarding_off()  # its quickest setting
    own = {"relu": nnet.relu, "sigmoid": nnet.sigmoid, "cross_entropy": nnet.softmax_crossentropy}
    own |= {
        "conv": lambda x, w: nnet.conv_nd(x, w, stride=1),
        "pool": lambda x: nnet.max_pool(x, (2, 2), 2),
    }

    def value_and_grad(weights, x, y):
        tensors = [mg.tensor(w, copy=False) for w in weights]
        loss = loss_of(case, mg, tensors, x, y, **own)
        loss.backward()
        return loss.item(), [t.grad for t in tensors]

    return stepping(case, value_and_grad)


LIBRARIES = {
    "micrograd": micrograd,
    "PyTorch": pytorch,
    "MyGrad": mygrad,
    "HIPS": hips,
    "jax.jit": jax_jit,
    "eager": chalkgrad,
    "jit": lambda case: chalkgrad(case, "numpy"),
    "numba": lambda case: chalkgrad(case, "numba"),
}


def measure(library, model):
    case = Case(model)
    step, read = LIBRARIES[library](case)
    batches, losses, firsts, times = itertools.cycle(case.batches), [], [], []
    for _ in range(4):
        start = time.perf_counter()
        losses.append(read(step(*next(batches))))
        firsts.append(time.perf_counter() - start)
    count, end = int(0.02 / firsts[-1]) + 1, time.perf_counter() + 0.7
    while time.perf_counter() < end or len(times) < 20:
        start = time.perf_counter()
        for x, y in itertools.islice(batches, count):
            loss = step(x, y)
        read(loss)  # JAX finishes its work only when it is asked for a number
        times.append((time.perf_counter() - start) / count)
    return {"losses": losses, "first": firsts[:2], "seconds": float(np.median(times))}


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
