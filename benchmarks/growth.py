"""Does the time grow as the work does? Each job runs at one size, and at ten times that size."""

import time

import numpy as np

import autograd as ag
import nn


def sum_of_rows(n):
    table = ag.Tensor(np.ones((n, 64)), requires_grad=True)
    sum(table[i].sum() for i in range(n)).backward()


def recurrence_over_an_embedding(n):
    embedding, cell = nn.Embedding(50, 32), nn.Linear(32, 32)
    vectors, h = embedding(np.zeros((n, 16), int)), np.zeros((16, 32))
    for t in range(n):
        h = (cell(h) + vectors[t]).tanh()
    h.sum().backward()


def jacobian_of_indexing(n):
    ag.jacobian(lambda x: np.stack([x[i] * x[i - 1] for i in range(n)]) + x)(np.ones(n))


def fit_with_patience(n):
    model, data = nn.Linear(2, 1), nn.data.xor()
    optimizer = nn.optim.SGD(model.parameters(), 1e-4)
    nn.fit(model, nn.MSELoss(), optimizer, *data, n, validation=data, patience=n, progress=False)


JOBS = {
    sum_of_rows: 1000,
    recurrence_over_an_embedding: 300,
    jacobian_of_indexing: 100,
    fit_with_patience: 2000,
}


def seconds(job, n):
    start = time.perf_counter()
    job(n)
    return time.perf_counter() - start


if __name__ == "__main__":
    for job, n in JOBS.items():
        small, large = (min(seconds(job, size) for _ in range(3)) for size in (n, 10 * n))
        print(
            f"{job.__name__:30} {n:6,}: {small:.3f} s   ten times that: {large / small:.1f} times"
        )
