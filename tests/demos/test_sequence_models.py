"""A recurrent net and a one-block transformer, written from the public names, learn a text."""

import numpy as np
import pytest

import autograd as ag
import nn
import nn.functional as F

TEXT = "the chain rule sends each delta back along the edge that it came by. " * 4
LETTERS = sorted(set(TEXT))
CONTEXT, WIDTH, HEADS = 12, 32, 4


class Recurrent(nn.Module):
    def __init__(self):
        self.embed = nn.Embedding(len(LETTERS), WIDTH)
        self.cell = nn.Linear(2 * WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, len(LETTERS))

    def forward(self, x):
        h, states = np.zeros((len(x), WIDTH), np.float32), []
        for t in range(x.shape[1]):
            h = np.tanh(self.cell(np.concatenate([self.embed(x[:, t]), h], axis=1)))
            states.append(h)
        return self.head(np.stack(states, axis=1))


class Transformer(nn.Module):
    def __init__(self):
        self.embed, self.place = nn.Embedding(len(LETTERS), WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.head = nn.Linear(WIDTH, len(LETTERS))

    def forward(self, x):
        n, t = x.shape
        h = self.embed(x) + self.place(np.arange(t))
        parts = np.split(self.qkv(self.norm(h)), 3, axis=-1)
        q, k, v = (part.reshape(n, t, HEADS, -1).swapaxes(1, 2) for part in parts)
        scores = np.where(np.tri(t, dtype=bool), q @ k.mT / k.shape[-1] ** 0.5, -np.inf)
        h = h + self.mix((ag.softmax(scores, axis=-1) @ v).swapaxes(1, 2).reshape(n, t, WIDTH))
        return self.head(h + self.mlp(h))


def loss_fn(scores, targets):
    """As in PyTorch, cross-entropy looks for the classes on axis 1."""
    return F.cross_entropy(scores.reshape(-1, len(LETTERS)), targets.reshape(-1))


def encoded(text):
    return np.array([LETTERS.index(letter) for letter in text])


@pytest.mark.parametrize("kind", [Recurrent, Transformer])
def test_it_learns_to_continue_the_text(kind):
    nn.seed(0)
    model = kind()
    windows = np.lib.stride_tricks.sliding_window_view(encoded(TEXT), CONTEXT + 1)
    x, y = windows[:, :-1], windows[:, 1:]
    ag.gradcheck(lambda model: loss_fn(model(x[:2]), y[:2]), model, sample=2)

    nn.fit(model, loss_fn, nn.optim.Adam(model.parameters(), lr=0.01), x, y, epochs=15)
    text = TEXT[:CONTEXT]
    while len(text) < 60:
        text += LETTERS[nn.predict(model, encoded(text[-CONTEXT:])[None])[0, -1].argmax()]
    assert text == TEXT[:60]
    assert not nn.diagnose(model, loss_fn, x[:32], y[:32])
    assert "<svg" in nn.draw(model, loss_fn, x[:4], y[:4]).svg()
