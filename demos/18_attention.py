# %% [markdown]
# # 18. Attention
#
# In lesson 17, δ had to pass through every step to reach the first, and faded on the way.
# **Attention** has no such chain. Each position offers a **key** $k_j$ and a **value** $v_j$. A
# **query** $q$ is compared with every key, and the output is a weighted mean of the values:
#
# $$a_j = \text{softmax}_j\Big(\frac{q \cdot k_j}{\sqrt{d}}\Big), \qquad o = \sum_j a_j v_j .$$
#
# That is two lines of array code.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn
import nn.functional as F

out = Path("runs/18_attention")
loss_fn = nn.CrossEntropyLoss()

q = np.array([[2.0, 0.0]])
k = np.array([[2.0, 0.0], [0.0, 2.0], [-2.0, 0.0]])  # like the query, unlike it, and its opposite
v = ag.Tensor([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]], requires_grad=True)

a = ag.softmax(q @ k.T / np.sqrt(2), axis=-1)
o = a @ v
print("weights", a.round(3), "output", o.numpy().round(3))
print("F gives", F.scaled_dot_product_attention(q, k, v).numpy().round(3))

# %% [markdown]
# Going back, each value gets the output's δ times its own weight, $\delta v_j = a_j\, \delta o$.
# How far away it stands plays no part.

# %%
o.sum().backward()  # so δo = (1, 1)
print(v.grad.round(3))

# %% [markdown]
# ## The test of memory again
#
# As in lesson 17, the first symbol is one of A to D, the rest are from E to H, and the answer is the
# first. One head looks from the last position at all of them. `nn.MultiheadAttention` learns three
# matrices that make the queries, the keys and the values.


# %%
def sequences(count, steps, rng):
    symbols = rng.integers(4, 8, (count, steps))
    symbols[:, 0] = rng.integers(0, 4, count)
    return np.eye(8, dtype=np.float32)[symbols], symbols[:, 0]


class Looker(nn.Module):
    def __init__(self):
        self.embed = nn.Linear(8, 32)
        self.attention = nn.MultiheadAttention(32, num_heads=1, batch_first=True)
        self.head = nn.Linear(32, 4)

    def look(self, x):
        h = self.embed(x)
        return self.attention(h[:, -1:], h, h)

    def forward(self, x):
        output, _ = self.look(x)
        return self.head(output[:, 0])


# %% [markdown]
# Before training, the weights are all near 1/40. So position 1 gets about a fortieth of the δ, in
# one hop. In the RNN it got less than a ten-millionth.

# %%
x, y = sequences(64, 40, np.random.default_rng(100))
nn.seed(0)
fresh = Looker()
weights_before = fresh.look(x)[1].numpy()[:, 0]
nn.plot.save(nn.draw(fresh, loss_fn, x, y, view="time"), out / "before.png")

# %% [markdown]
# The training is that of lesson 17: 300 steps of Adam, from five starts.


# %%
def train(steps, seed):
    nn.seed(seed)
    model, rng, losses = Looker(), np.random.default_rng(seed), []
    optimizer = nn.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(300):
        x, y = sequences(32, steps, rng)
        optimizer.zero_grad()
        loss = loss_fn(model(x), y)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
    x, y = sequences(1000, steps, rng)
    return model, losses, np.mean(nn.predict(model, x).argmax(axis=1) == y)


trained, accuracy = {}, {}
figure, ax = plt.subplots(figsize=(9, 4), layout="constrained")
for color, steps in [("C0", 40), ("C1", 80)]:
    runs = [train(steps, seed) for seed in range(5)]
    trained[steps], losses, accuracy[steps] = zip(*runs, strict=True)
    print(f"T = {steps}", *(f"{share:5.0%}" for share in accuracy[steps]))
    ax.plot(np.transpose(losses)[:40], color)[0].set_label(f"T = {steps}")
ax.set(title="The first 40 updates, from five starts each", xlabel="update", ylabel="loss")
ax.legend()
nn.plot.save(figure, out / "curves.png")

# %% [markdown]
# ## Where it looks
#
# After training, the query matches the key of the first symbol, and δ follows the weights. Little δ
# is left at all, since the loss is near 0.

# %%
model = trained[40][0]
weights_after = model.look(x)[1].numpy()[:, 0]
print(f"The weight on position 1 went from {weights_before[:, 0].mean():.3f}", end=" ")
print(f"to {weights_after[:, 0].mean():.3f}")
nn.plot.save(nn.draw(model, loss_fn, x, y, view="time"), out / "main.png")

# %% [markdown]
# ## It knows what, and not where
#
# The model has not learned "look at the first position". It has learned "look for A to D". A
# weighted mean does not depend on the order of its terms, so the answer is the same wherever that
# symbol stands. A transformer adds a code for each position to its inputs for this reason.

# %%
moved = x.copy()
moved[:, [0, 20]] = x[:, [20, 0]]
same = np.mean(nn.predict(model, moved).argmax(axis=1) == y)
looks_at = model.look(moved)[1].numpy()[:, 0].mean(axis=0).argmax() + 1
print(f"With the symbol at position 21, it looks at position {looks_at} and gets {same:.0%}")

# %% [markdown]
# ## Things to try
#
# - Draw every symbol from A to D, so that only its place marks the first. What is the accuracy now?
#   Mend it by adding a row of an `nn.Embedding(steps, 32)` to each position.
# - Let every position ask, with `self.attention(h, h, h, is_causal=True)`, and draw the weights.
#   How does their number grow with the length?
# - Give the model trained on 40 steps a sequence of 400. Why does it do as it does?
