"""Random programs with shared nodes, which run on any library's numbers."""

import numpy as np
from hypothesis import strategies as st

# Each is smooth, and keeps its result small. `m` is numpy or torch.
SCALAR_STEPS = {
    "add": lambda m, a, b: a + b,
    "subtract": lambda m, a, b: a - 0.5 * b,
    "multiply": lambda m, a, b: m.tanh(a * b),
    "divide": lambda m, a, b: a / (1 + b**2),
    "power": lambda m, a, b: (1.5 + m.sin(a)) ** m.cos(b),
    "exp": lambda m, a, b: m.exp(-a * a) * b,
    "log": lambda m, a, b: m.log(2 + m.cos(a)) - b,
    "sigmoid": lambda m, a, b: (a + b).sigmoid(),
    "sqrt": lambda m, a, b: m.sqrt(1 + a * a + b * b),
    "logaddexp": lambda m, a, b: m.logaddexp(a, b),
}
# These take and give 3×3 matrices.
ARRAY_STEPS = {
    "matmul": lambda m, a, b: m.tanh(a @ b.T),
    "broadcast": lambda m, a, b: a * b.mean(0) + b[:, :1],
    "index": lambda m, a, b: a[[0, 0, 2]] - b[:, [2, 1, 1]],
    "reshape": lambda m, a, b: a.reshape(9)[:3] + b.sum() / 9 * b,
    "join": lambda m, a, b: m.concatenate([a[:1], b[1:]]),
    "cumsum": lambda m, a, b: m.sin(m.cumsum(a, 1)) * m.prod(m.cos(b), 0),
    "einsum": lambda m, a, b: m.sin(m.einsum("ij,kj->ik", a, b)),
}
STEPS = SCALAR_STEPS | ARRAY_STEPS


def programs(steps):
    picks = st.integers(0, 50)
    return st.lists(st.tuples(st.sampled_from(sorted(steps)), picks, picks), min_size=1, max_size=8)


def run(program, leaves, library=np):
    nodes = list(leaves)
    for name, i, j in program:
        nodes.append(STEPS[name](library, nodes[-1 - i % len(nodes)], nodes[j % len(nodes)]))
    return nodes[-1] + 0.3 * sum(nodes[:-1])


def start(seed, shape=()):
    return list(np.random.default_rng(seed).uniform(-1.5, 1.5, (2, *shape)))


seeds = st.integers(0, 2**32 - 1)
