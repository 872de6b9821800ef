# %% [markdown]
# # 17. Through time
#
# A **recurrent network** reads a sequence one step at a time, and keeps what it knows in a state:
#
# $$h_t = \tanh(U x_t + W h_{t-1} + b).$$
#
# Written out for $T$ steps, that is a network $T$ layers deep in which every layer has the same
# weights. Backpropagation needs nothing new for it. But lesson 5's vanishing δ is back, and now the
# data decides the depth.
#
# ## A test of memory
#
# The first symbol is one of four, A to D. Then come $T - 1$ others, from E to H, which mean nothing.
# After the last, the network has to say what the first was. Guessing gets 25%.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn

out = Path("runs/17_through_time")
loss_fn = nn.CrossEntropyLoss()


def sequences(count, steps, rng):
    """One-hot symbols, (count, steps, 8), and the first symbol of each sequence."""
    symbols = rng.integers(4, 8, (count, steps))
    symbols[:, 0] = rng.integers(0, 4, count)
    return np.eye(8, dtype=np.float32)[symbols], symbols[:, 0]


class Reader(nn.Module):
    def __init__(self, layer):
        self.rnn = layer(8, 32, batch_first=True)
        self.head = nn.Linear(32, 4)

    def forward(self, x):
        states, _ = self.rnn(x)
        return self.head(states[:, -1])


x, y = sequences(64, 40, np.random.default_rng(100))
print("".join("ABCDEFGH"[symbol] for symbol in x[0].argmax(axis=1)))

# %% [markdown]
# ## δ on its way back
#
# To learn the task, δ has to get from the loss to step 1. Every step multiplies it by $\tanh'$ and
# by the same $W^\top$:
#
# $$\delta_{t-1} = W^\top \big(\delta_t \odot (1 - h_t^2)\big).$$
#
# So it changes by about the same factor each time, and on a log scale the bars are a straight slope.

# %%
nn.seed(0)
rnn = Reader(nn.RNN)
faded = nn.diagnose(rnn, loss_fn, x, y)
print(faded)
nn.plot.save(nn.draw(rnn, loss_fn, x, y, view="time"), out / "main.png")

# %% [markdown]
# ## The LSTM
#
# An **LSTM** has a second state, the cell $c$, which no matrix multiplies. Three gates, each a
# sigmoid of $x_t$ and $h_{t-1}$, say how much to keep ($f$, the forget gate), to let in and to show:
#
# $$c_t = f_t \odot c_{t-1} + i_t \odot g_t, \qquad h_t = o_t \odot \tanh(c_t).$$
#
# On the direct way from $c_t$ to $c_{t-1}$, δ is multiplied only by $f_t$. That helps if $f$ is near 1.
# But a new gate has a bias near 0, so $f \approx \sigma(0) = 0.5$, and δ fades much as before.

# %%
nn.seed(0)
lstm = Reader(nn.LSTM)
nn.plot.save(nn.draw(lstm, loss_fn, x, y, view="time"), out / "lstm.png")

# %% [markdown]
# Start the forget gates at a bias of 3, and $f \approx \sigma(3) = 0.95$. The factors in the
# picture are not $f$ itself, and some are above 1, since more δ joins each $c_t$ by way of $h_t$.


# %%
def open_lstm():
    model = Reader(nn.LSTM)
    forget = slice(32, 64)  # the gates are stacked as i, f, g, o
    model.rnn.bias_ih_l0.data[forget] = 0
    model.rnn.bias_hh_l0.data[forget] = 3
    return model


nn.seed(0)
opened = open_lstm()
mended = nn.diagnose(opened, loss_fn, x, y)
print(mended)
nn.plot.save(nn.draw(opened, loss_fn, x, y, view="time"), out / "open_lstm.png")

# %% [markdown]
# ## Does it matter?
#
# Each model gets 300 steps of Adam on new batches of 32, from five different starts. That is
# 30 trainings, and the slow part of this lesson.


# %%
def train(make, steps, seed):
    """The accuracy on new sequences, after training."""
    nn.seed(seed)
    model, rng = make(), np.random.default_rng(seed)
    optimizer = nn.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(300):
        x, y = sequences(32, steps, rng)
        optimizer.zero_grad()
        loss_fn(model(x), y).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)  # see below
        optimizer.step()
    x, y = sequences(1000, steps, rng)
    return np.mean(nn.predict(model, x).argmax(axis=1) == y)


models = {"RNN": lambda: Reader(nn.RNN), "LSTM": lambda: Reader(nn.LSTM), "LSTM, open": open_lstm}
accuracy = {}
for steps in (5, 40):
    for name, make in models.items():
        accuracy[name, steps] = np.array([train(make, steps, seed) for seed in range(5)])
        print(f"T = {steps:2}  {name:11}", *(f"{share:5.0%}" for share in accuracy[name, steps]))

figure, axes = plt.subplots(ncols=2, figsize=(10, 4), sharey=True, layout="constrained")
for ax, steps in zip(axes, (5, 40), strict=True):
    for i, name in enumerate(models):
        ax.bar(i + np.linspace(-0.3, 0.3, 5), 100 * accuracy[name, steps], width=0.13)
    ax.axhline(25, color="black", linestyle="--", label="guessing")
    ax.set(title=f"T = {steps}", xticks=range(3), xticklabels=list(models))
axes[0].set(ylabel="accuracy (%)")
axes[0].legend(loc="lower left")
figure.suptitle("Remembering the first symbol, from five starts each")
nn.plot.save(figure, out / "accuracy.png")

# %% [markdown]
# Five steps are easy for all three. At 40, the LSTM as it comes only guesses. With open gates it
# beats guessing from some starts, but most of those get only part of the way: a δ that arrives
# does not make learning sure. Nor does one that fades at the start rule it out. The plain RNN beats
# guessing from some starts too, and five runs are too few to rank the two. Lesson 18 solves the
# task another way.
#
# ## What clipping is for
#
# A factor above 1 is raised to the 39th power too. Here is the first RNN with $W$ five times as large.

# %%
rnn.rnn.weight_hh_l0.data *= 5
exploded = nn.diagnose(rnn, loss_fn, x, y)
print(exploded)
nn.plot.save(nn.draw(rnn, loss_fn, x, y, view="time"), out / "exploding.png")

# %% [markdown]
# The gradient is a sum over the steps, so it explodes too, and one update along it can throw away
# what was learned. `clip_grad_norm_` keeps its direction and cuts its length. It leaves a small
# gradient alone, so it does nothing for a δ that fades.

# %%
scales, before, after = np.arange(1, 8.5, 0.5), [], []
for scale in scales:
    nn.seed(0)
    model = Reader(nn.RNN)
    model.rnn.weight_hh_l0.data *= scale
    loss_fn(model(x), y).backward()
    before.append(nn.utils.clip_grad_norm_(model.parameters(), 1.0))
    after.append(np.sqrt(sum(np.sum(p.grad**2) for p in model.parameters())))

figure, ax = plt.subplots(figsize=(9, 4), layout="constrained")
ax.semilogy(scales, before, "o-", label="as backpropagation gives it")
ax.semilogy(scales, after, "o--", label="clipped to 1")
ax.set(title="The RNN's gradient at T = 40", xlabel="W, times its usual start", ylabel="norm")
ax.legend()
nn.plot.save(figure, out / "clipping.png")

# %% [markdown]
# ## Things to try
#
# - Save a time view as `.html`, and step through it. Check a factor with a calculator.
# - Train from ten more starts, and for longer. How much do five runs tell you?
# - A model that tells only two groups of first symbols apart gets 50%. Is that what those near 50% do?
#   `nn.plot.confusion` shows it.
# - Take the clipping out. Which models suffer?
# - Try `nn.GRU`. Its second gate keeps the old state, so `bias_hh_l0.data[32:64] = 3` opens it too.
# - Write the RNN's step as a Module of your own, with `forward(self, x, h)`, and call it in a loop.
#   The time view still finds the steps.
