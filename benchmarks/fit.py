"""Whole runs: `nn.fit` with numba against JAX with each epoch in a `lax.scan`.

python benchmarks/fit.py                    # the table
python benchmarks/fit.py LIBRARY NAME KIND  # one run, as JSON
"""

import itertools
import json
import math
import subprocess
import sys
import time

import numpy as np

# Widths, activation, batch size, training samples, epochs.
NETS = {
    "2-16-16-1": ([2, 16, 16, 1], "tanh", 32, 9_600, 40),
    "64-30-10": ([64, 30, 10], "sigmoid", 10, 5_000, 30),
    "784-30-10": ([784, 30, 10], "sigmoid", 10, 20_000, 4),
    "784-100-10": ([784, 100, 10], "sigmoid", 10, 20_000, 3),
    # Other shapes, to show how far the ratios carry.
    "20-40-40-5": ([20, 40, 40, 5], "relu", 16, 4_000, 30),
    "100-64-3": ([100, 64, 3], "tanh", 50, 10_000, 15),
}
KINDS = {"plain": ("SGD", 0.05), "full": ("Adam", 1e-3)}
"""plain is squared error. full is cross-entropy, with accuracy and validation."""


def case(name, kind):
    widths, _, _, samples, _ = NETS[name]
    widths = [*widths[:-1], max(widths[-1], 2 if kind == "full" else 1)]
    rng, weights = np.random.default_rng(0), []
    for inputs, outputs in itertools.pairwise(widths):
        weights += [rng.normal(size=(outputs, inputs)) / inputs**0.5, np.zeros(outputs)]
    x = rng.normal(size=(samples * 6 // 5, widths[0])).astype(np.float32)
    scores = np.sin(x @ rng.normal(size=(widths[0], widths[-1])) / widths[0] ** 0.5)
    y = scores.argmax(1) if kind == "full" else scores.astype(np.float32)
    weights = [w.astype(np.float32) for w in weights]
    return weights, (x[:samples], y[:samples]), (x[samples:], y[samples:])


def chalkgrad(name, kind):
    import nn

    (_, activation, batch, _, epochs), (optimizer, lr) = NETS[name], KINDS[kind]
    weights, training, validation = case(name, kind)
    squash = {"tanh": nn.Tanh, "sigmoid": nn.Sigmoid, "relu": nn.ReLU}[activation]
    layers = [x for w in weights[::2] for x in (nn.Linear(*w.shape[::-1]), squash())]
    model = nn.Sequential(*layers[:-1])
    loss_fn = nn.CrossEntropyLoss() if kind == "full" else nn.MSELoss()

    def run():
        nn.seed(0)
        model.load_state_dict(dict(zip(model.state_dict(), weights, strict=True)))
        chosen = getattr(nn.optim, optimizer)(model.parameters(), lr=lr)
        options = {"validation": validation if kind == "full" else None, "progress": False}
        return nn.fit(model, loss_fn, chosen, *training, epochs, batch, jit="numba", **options).loss

    return run


def scan(name, kind):
    import jax
    import jax.numpy as jnp

    (_, activation, batch, samples, epochs), (_, lr) = NETS[name], KINDS[kind]
    weights, training, validation = jax.device_put(case(name, kind))
    squash = {"tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid, "relu": jax.nn.relu}[activation]

    def scored(weights, x, y):
        for i in range(0, len(weights), 2):
            x = (squash(x) if i else x) @ weights[i].T + weights[i + 1]
        if kind == "plain":
            return jnp.mean((x - y) ** 2), 0
        losses = -jnp.take_along_axis(jax.nn.log_softmax(x), y[:, None], 1)
        return losses.mean(), jnp.mean(x.argmax(1) == y)

    def updated(state, grads):
        weights, means, squares, t = state
        if kind == "plain":
            return [w - lr * g for w, g in zip(weights, grads, strict=True)], (), (), t
        t = t + 1
        means = [0.9 * m + 0.1 * g for m, g in zip(means, grads, strict=True)]
        squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, grads, strict=True)]
        weights = [
            w - lr / (1 - 0.9**t) * m / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8)
            for w, m, v in zip(weights, means, squares, strict=True)
        ]
        return weights, means, squares, t

    @jax.jit
    def epoch(state, batches, training, validation):
        def step(state, rows):
            batch = (part[rows] for part in training)
            scores, grads = jax.value_and_grad(scored, has_aux=True)(state[0], *batch)
            return updated(state, grads), scores

        state, (losses, right) = jax.lax.scan(step, state, batches)
        held_out = scored(state[0], *validation) if kind == "full" else ()
        return state, losses.mean(), (right.mean(), held_out)

    def run():
        rng, losses = np.random.default_rng(0), []
        zeros = [0 * w for w in weights] if kind == "full" else ()
        state = weights, zeros, zeros, jnp.float32(0)
        for _ in range(epochs):
            batches = rng.permutation(samples).reshape(-1, batch).astype(np.int32)
            state, loss, _ = epoch(state, batches, training, validation)
            losses.append(loss)
        return [float(loss) for loss in losses]

    return run


def measure(library, name, kind):
    """The best of three runs, after one that compiles."""
    run, times = {"chalkgrad": chalkgrad, "scan": scan}[library](name, kind), []
    for _ in range(4):
        start = time.perf_counter()
        losses = run()
        times.append(time.perf_counter() - start)
    _, _, batch, samples, epochs = NETS[name]
    return {
        "losses": losses,
        "first": times[0],
        "step": min(times[1:]) / (samples // batch * epochs),
    }


def in_a_process(*words):
    done = subprocess.run([sys.executable, __file__, *words], capture_output=True, check=True)
    return json.loads(done.stdout)


def table():
    for kind in KINDS:
        ratios = []
        for name in NETS:
            ours, theirs = (in_a_process(library, name, kind) for library in ("chalkgrad", "scan"))
            np.testing.assert_allclose(ours["losses"], theirs["losses"], rtol=0.02)
            ratios.append(theirs["step"] / ours["step"])
            steps = f"{theirs['step'] * 1e6:6.1f} µs against our {ours['step'] * 1e6:5.1f}"
            print(
                f"{kind:6}{name:12}{steps}  {ratios[-1]:.2f}×  first run {ours['first']:.1f} s",
                flush=True,
            )
        print(f"{kind:6}geometric mean of the first four {math.prod(ratios[:4]) ** 0.25:.2f}×")


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        table()
