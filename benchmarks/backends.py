"""Eager against both back ends of jit, on other kinds of model: python benchmarks/backends.py"""

import time
import timeit

import numpy as np

import autograd as ag
import nn


class Transformer(nn.Module):
    def __init__(self, width=32):
        self.embed, self.norm = nn.Embedding(30, width), nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 64), nn.GELU(), nn.Linear(64, width)
        )
        self.out = nn.Linear(width, 10)

    def forward(self, tokens):
        x = self.embed(tokens)
        q, k, v = np.split(self.qkv(self.norm(x)), 3, axis=-1)
        x = x + ag.softmax(q @ k.mT / 32**0.5) @ v
        return self.out((x + self.mlp(x)).mean(axis=1))


def dense(*middle):
    return nn.Sequential(nn.Linear(100, 64), *middle, nn.ReLU(), nn.Linear(64, 10))


rng = np.random.default_rng(0)
MODELS = {
    "float64": (lambda: dense().double(), rng.normal(size=(32, 100))),
    "batch norm": (lambda: dense(nn.BatchNorm1d(64), nn.Dropout(0.1)), rng.random((32, 100), "f")),
    "transformer": (Transformer, rng.integers(0, 30, (32, 16))),
}


def timed(make, x, backend):
    nn.seed(0)
    model, loss_fn, y = make(), nn.CrossEntropyLoss(), np.arange(32) % 10
    optimizer = nn.optim.Adam(model.parameters(), 1e-5)

    def step(x, y):
        optimizer.zero_grad()
        loss_fn(model(x), y).backward()
        optimizer.step()

    run, start = ag.jit(step, backend=backend) if backend else step, time.perf_counter()
    run(x, y), run(x, y)
    first = time.perf_counter() - start
    seconds = np.median(timeit.repeat(lambda: run(x, y), number=20, repeat=20)) / 20
    return f"{backend or 'eager'} {1e6 * seconds:,.0f} us (start {first:.2f} s)"


if __name__ == "__main__":
    for name, (make, x) in MODELS.items():
        print(f"{name}: " + ", ".join(timed(make, x, each) for each in (None, "numpy", "numba")))
