# %% [markdown]
# # 4. XOR and backpropagation
#
# No single line separates XOR. So we put two **hidden** neurons between the inputs and the output:
#
# $$a = \sigma(W_1 x + b_1) \qquad \hat y = \sigma(W_2 a + b_2)$$
#
# Nobody tells the hidden neurons what they should say. Backpropagation works out their share of the
# error from the output's. A neuron's $\delta$ is $\partial L / \partial z$, where $z$ is its sum
# before the sigmoid. For the cross-entropy loss,
#
# $$\delta_2 = \hat y - y \qquad \delta_1 = W_2^\top \delta_2 \odot a(1 - a)$$
#
# and each weight's gradient is the $\delta$ of its neuron times the input that it weighs.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/04_xor")

# %% [markdown]
# ## The network
#
# Every weight and bias starts at random between −1 and 1. In the picture one sample goes forward,
# and its deltas come back.

# %%
x, y = nn.data.xor()
loss_fn = nn.BCELoss()


def network(seed, hidden=2):
    nn.seed(seed)
    model = nn.Sequential(nn.Linear(2, hidden), nn.Sigmoid(), nn.Linear(hidden, 1), nn.Sigmoid())
    for parameter in model.parameters():
        nn.init.uniform_(parameter, -1, 1)
    return model


untrained = network(seed=0)
picture = nn.draw(untrained, loss_fn, x[2:3], y[2:3], view="neurons", lr=0.5)
nn.plot.save(picture, out / "neurons.png")

# %% [markdown]
# ## Backpropagation by hand
#
# Here are the formulas in plain numpy, with a column for each sample. `.mT` transposes a matrix.


# %%
def backpropagate(W1, b1, W2, b2):
    a = ag.sigmoid(W1 @ x.T + b1[..., None])
    y_hat = ag.sigmoid(W2 @ a + b2[..., None])
    delta2 = y_hat - y.T
    delta1 = W2.mT @ delta2 * a * (1 - a)
    grads = [delta1 @ x / 4, delta1.mean(-1), delta2 @ a.mT / 4, delta2.mean(-1)]
    return y_hat, delta1, delta2, grads


_, delta1, delta2, grads = backpropagate(*[p.numpy() for p in untrained.parameters()])

# %% [markdown]
# The engine keeps the gradient of every node, so we can ask it for the same deltas. The cost is a
# mean of four losses, so its deltas are a quarter of each sample's own.

# %%
z1 = untrained[0](x)
z2 = untrained[2](z1.sigmoid())
loss_fn(z2.sigmoid(), y).backward()

print("hidden deltas by hand:", delta1, "from the engine:", 4 * z1.grad.T, sep="\n")
by_hand = [delta1, delta2, *grads]
by_engine = [4 * z1.grad.T, 4 * z2.grad.T, *[p.grad for p in untrained.parameters()]]
gap = max(np.abs(ours - its).max() for ours, its in zip(by_hand, by_engine, strict=True))
print(f"largest difference in any delta or gradient: {gap:.1e}")

# %% [markdown]
# ## Training
#
# Each epoch is one step on all four samples, at a rate of 0.5. We train 20 networks that differ
# only in their starting weights, and call one **stuck** if it still gets a sample wrong at the end.

# %%
models, histories = [network(seed) for seed in range(20)], []
for model in models:
    optimizer = nn.optim.SGD(model.parameters(), lr=0.5)
    histories.append(nn.fit(model, loss_fn, optimizer, x, y, 2000, batch_size=None, progress=False))

solved = [seed for seed, history in enumerate(histories) if history.accuracy[-1] == 1]
stuck = [seed for seed in range(20) if seed not in solved]
for seed, model in enumerate(models):
    outputs = " ".join(f"{output:.2f}" for output in nn.predict(model, x)[:, 0])
    print(
        f"seed {seed}: cost {histories[seed].loss[-1]:.3f}, outputs {outputs}",
        "stuck" * (seed in stuck),
    )

figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
for seeds, color, name in [(solved, "C0", "solved"), (stuck, "C3", "stuck")]:
    for seed in seeds:
        label = f"{name}: {len(seeds)}" if seed == seeds[0] else None
        ax.plot(histories[seed].loss, color=color, label=label)
ax.set(title="XOR from 20 starts", xlabel="epoch", ylabel="cost")
ax.legend()
nn.plot.save(figure, out / "costs.png")

# %% [markdown]
# ## What the hidden layer does
#
# Each hidden neuron draws a line of its own, and says which side of it an input is on. Take their
# two answers as coordinates, and the four inputs land in new places: the **hidden space**. The
# output neuron is still only a line, but here one line is enough.


# %%
def portrait(seed, title):
    model = models[seed]
    figure, (cost, plane, space) = plt.subplots(1, 3, figsize=(13, 4.4), layout="constrained")
    figure.suptitle(f"{title} (seed {seed})")
    cost.plot(histories[seed].loss)
    cost.set(title="Cost", xlabel="epoch", ylabel="cost", ylim=(0, 0.85))
    nn.plot.boundary(model, x, y, plane)

    hidden = nn.predict(model[:2], x)
    nn.plot.boundary(model[2:], hidden, y, space)
    space.set(title="Hidden space", xlabel="hidden neuron 1", ylabel="hidden neuron 2")
    for i, (x1, x2) in enumerate(x):
        neighbours = np.sum(np.linalg.norm(hidden[:i] - hidden[i], axis=1) < 0.15)
        offset = (0, 11 + 13 * neighbours)  # stack the labels of points that land together
        space.annotate(
            f"({x1:g}, {x2:g})", hidden[i], offset, textcoords="offset points", ha="center"
        )
    return figure


figure = portrait(solved[0], "The hidden layer moves the points until a line separates them")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## Getting stuck
#
# Gradient descent only goes downhill, and from some starts that leads to a plateau. Here the hidden
# layer has put inputs of different classes in the same place. The output cannot tell them apart and
# says ½ for both, and the sigmoids are so flat there that hardly any delta comes back to part them.

# %%
nn.plot.save(portrait(stuck[0], "A start that gets stuck"), out / "stuck.png")

# %% [markdown]
# How often does it happen? `backpropagate` works unchanged on a stack of matrices, so it can train a
# thousand networks at once. A third hidden neuron is not needed to represent XOR, but it gives the
# descent another way down.


# %%
def share_stuck(hidden, starts=1000, epochs=2000):
    rng = np.random.default_rng(0)
    shapes = [(hidden, 2), (hidden,), (1, hidden), (1,)]
    parameters = [rng.uniform(-1, 1, (starts, *shape)) for shape in shapes]
    for _ in range(epochs):
        y_hat, _, _, grads = backpropagate(*parameters)
        parameters = [p - 0.5 * grad for p, grad in zip(parameters, grads, strict=True)]
    return np.any(y_hat.round() != y.T, axis=(1, 2)).mean()


shares = {hidden: share_stuck(hidden) for hidden in [2, 3]}
for hidden, share in shares.items():
    print(f"{hidden} hidden neurons: {share:.1%} of 1,000 starts are stuck")

# %% [markdown]
# ## Things to try
#
# 1. Start every weight and bias at 0.5, and train. Compare the two hidden neurons afterwards, and
#    explain what you see from the formula for $\delta_1$.
# 2. Call `share_stuck(2, epochs=10000)`. How many of the stuck starts were only slow?
# 3. Draw a trained network with `nn.draw`. Which logic gate has each hidden neuron become?
