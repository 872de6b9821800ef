"""Do time and memory grow as the work does? Each job runs at one size, and at ten times that size."""

import time
import tracemalloc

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


class Reader(nn.Module):
    def __init__(self, layer):
        self.rnn, self.head = layer(8, 32, batch_first=True), nn.Linear(32, 4)

    def forward(self, x):
        return self.head(self.rnn(x)[0])


def reading(layer, n):
    """A model, its loss, and 32 sequences with a target at every step."""
    x = np.random.default_rng(0).normal(size=(32, n, 8)).astype(np.float32)
    return Reader(layer), nn.MSELoss(), x, x[..., :4]


def backward_through(layer, n):
    model, loss_fn, x, y = reading(layer, n)
    loss_fn(model(x), y).backward()


def rnn(n):
    backward_through(nn.RNN, n)


def gru(n):
    backward_through(nn.GRU, n)


def lstm(n):
    backward_through(nn.LSTM, n)


def attention_from_one_query(n):
    x = np.random.default_rng(0).normal(size=(n, 32, 32)).astype(np.float32)
    nn.MultiheadAttention(32, 4)(x[-1:], x, x)[0].sum().backward()


def time_view_of_an_lstm(n):
    nn.draw(*reading(nn.LSTM, n)).svg()


def diagnosis_of_an_lstm(n):
    nn.diagnose(*reading(nn.LSTM, n))


def jacobian_of_indexing(n):
    ag.jacobian(lambda x: np.stack([x[i] * x[i - 1] for i in range(n)]) + x)(np.ones(n))


def fit_with_patience(n):
    model, data = nn.Linear(2, 1), nn.data.xor()
    optimizer = nn.optim.SGD(model.parameters(), 1e-4)
    nn.fit(model, nn.MSELoss(), optimizer, *data, n, validation=data, patience=n, progress=False)


JOBS = {
    sum_of_rows: 1000,
    recurrence_over_an_embedding: 300,
    rnn: 100,
    gru: 100,
    lstm: 100,
    attention_from_one_query: 100,
    time_view_of_an_lstm: 100,
    diagnosis_of_an_lstm: 100,
    jacobian_of_indexing: 100,
    fit_with_patience: 2000,
}


def seconds(job, n):
    start = time.perf_counter()
    job(n)
    return time.perf_counter() - start


def megabytes(job, n):
    tracemalloc.start()
    job(n)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    for job, n in JOBS.items():
        small, large = (min(seconds(job, size) for _ in range(3)) for size in (n, 10 * n))
        little, much = megabytes(job, n), megabytes(job, 10 * n)
        print(
            f"{job.__name__:30} {n:6,}: {small:.3f} s, {little:5.1f} MB   at ten times that: "
            f"{large / small:.1f} times the time, {much / little:.1f} times the memory"
        )
