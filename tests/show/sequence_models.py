"""Sequence models, in the ways that learners write them. Each takes (batch, steps, 4)."""

import numpy as np

import autograd as ag
import nn
import nn.functional as F
from tests.show.models import noise


def batch(steps, samples=16, every_step=False):
    x = noise(samples, steps, 4).astype(np.float32)
    return x, (x[..., :3].argmax(axis=-1) if every_step else x[:, 0, :3].argmax(axis=-1))


def loss_fn(scores, y):
    return F.cross_entropy(scores.reshape(-1, 3), y.reshape(-1))


class Layered(nn.Module):
    def __init__(self, kind, every_step=False, batch_first=True, **settings):
        self.rnn = kind(4, 16, batch_first=batch_first, **settings)
        outputs = self.rnn.proj_size or 16
        self.head = nn.Linear(2 * outputs if self.rnn.bidirectional else outputs, 3)
        self.every_step = every_step

    def forward(self, x):
        h = self.rnn(x)[0]
        if self.every_step:
            return self.head(h)
        return self.head(h[:, -1] if self.rnn.batch_first else h[-1])


class Looped(nn.Module):
    """`keep` is given each state, and `between` may change it before the next step."""

    def __init__(self, cell, every_step=False, between=None, keep=None):
        self.cell, self.head = cell, nn.Linear(16, 3)
        self.every_step, self.between, self.keep = every_step, between, keep

    def forward(self, x):
        state, outputs = None, []
        for t in range(x.shape[1]):
            state = self.cell(x[:, t], self.between(state) if self.between and t else state)
            if self.keep:
                self.keep(state)
            outputs.append(state[0] if isinstance(state, tuple) else state)
        return self.head(np.stack(outputs, axis=1) if self.every_step else outputs[-1])


class OwnCell(nn.Module):
    def __init__(self):
        self.both = nn.Linear(4 + 16, 16)

    def forward(self, x, h):
        h = np.zeros((len(x), 16), np.float32) if h is None else h
        return np.tanh(self.both(np.concatenate([x, h], axis=1)))


class OwnLSTM(nn.Module):
    def __init__(self):
        self.gates = nn.Linear(4 + 16, 64)

    def forward(self, x, state):
        h, c = np.zeros((2, len(x), 16), np.float32) if state is None else state
        i, f, g, o = np.split(self.gates(np.concatenate([x, h], axis=1)), 4, axis=1)
        c = ag.sigmoid(f) * c + ag.sigmoid(i) * np.tanh(g)
        return ag.sigmoid(o) * np.tanh(c), c


class BareLoop(nn.Module):
    def __init__(self):
        self.U, self.W = nn.Parameter(noise(4, 16) / 2), nn.Parameter(noise(16, 16) / 6)
        self.V = nn.Parameter(noise(16, 3) / 4)

    def forward(self, x):
        h = np.zeros((len(x), 16))
        for t in range(x.shape[1]):
            h = np.tanh(x[:, t] @ self.U + h @ self.W.T)
        return h @ self.V


class StepByStep(Layered):
    """As a decoder does, it calls its layer on one step at a time."""

    def forward(self, x):
        h = None
        for t in range(x.shape[1]):
            output, h = self.rnn(x[:, t : t + 1], h)
        return self.head(output[:, 0])


class Attending(nn.Module):
    """The last position looks at all, or each at those up to itself."""

    def __init__(self, heads=1, every_step=False):
        self.embed, self.head = nn.Linear(4, 16), nn.Linear(16, 3)
        self.attention = nn.MultiheadAttention(16, heads, batch_first=True)
        self.every_step = every_step

    def forward(self, x):
        h = self.embed(x)
        if self.every_step:
            return self.head(self.attention(h, h, h, is_causal=True)[0])
        return self.head(self.attention(h[:, -1:], h, h)[0][:, 0])


class Functional(nn.Module):
    def __init__(self, keep=None):
        self.q, self.k, self.v = nn.Linear(4, 8), nn.Linear(4, 8), nn.Linear(4, 3)
        self.keep = keep

    def forward(self, x):
        q, k, v = self.q(x), self.k(x), self.v(x)
        if self.keep:
            self.keep((q, k, v))
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)[:, -1]


RECURRENT = {
    "RNN": lambda: Layered(nn.RNN),
    "GRU": lambda: Layered(nn.GRU),
    "LSTM": lambda: Layered(nn.LSTM),
    "LSTM, projected": lambda: Layered(nn.LSTM, proj_size=8),
    "LSTM, every step": lambda: Layered(nn.LSTM, every_step=True),
    "GRU, two layers": lambda: Layered(nn.GRU, num_layers=2, dropout=0.2),
    "RNN, both ways": lambda: Layered(nn.RNN, bidirectional=True),
    "LSTM, two layers both ways": lambda: Layered(nn.LSTM, num_layers=2, bidirectional=True),
    "RNN, six layers": lambda: Layered(nn.RNN, num_layers=6),
    "GRU, step by step": lambda: StepByStep(nn.GRU),
    "LSTMCell": lambda: Looped(nn.LSTMCell(4, 16)),
    "GRUCell, every step": lambda: Looped(nn.GRUCell(4, 16), every_step=True),
    "own cell": lambda: Looped(OwnCell()),
    "own LSTM": lambda: Looped(OwnLSTM()),
    "bare loop": BareLoop,
}
ATTENDING = {
    "one query": Attending,
    "causal, four heads": lambda: Attending(4, every_step=True),
    "the function": Functional,
}
MODELS = RECURRENT | ATTENDING


def case(name, steps, samples=16):
    """A model, its loss and a batch."""
    model = MODELS[name]()
    return model, loss_fn, *batch(steps, samples, getattr(model, "every_step", False))
