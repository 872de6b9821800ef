# %% [markdown]
# # 7. Hyperparameters
#
# **Parameters** are what gradient descent learns: the weights and biases. **Hyperparameters** are
# what you choose before it starts: the rate, the number of epochs, the batch size, the network's
# shape. In
#
# $$w \leftarrow w - \text{rate} \cdot \frac{\partial J}{\partial w}$$
#
# $w$ is a parameter and the rate is a hyperparameter. Training gives no gradient for those, so we
# try several, and compare them on **validation** data that took no part in the training.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/07_hyperparameters")

# %% [markdown]
# ## Six choices, and a thousand parameters
#
# The task is to tell two arms of a spiral apart. The arguments of `train` are the hyperparameters.

# %%
nn.seed(0)
training, validation, test = (nn.data.spiral(n, noise=0.1) for n in [256, 500, 500])
loss_fn = nn.BCEWithLogitsLoss()
activations = {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "ReLU": nn.ReLU}
baseline = {"rate": 0.1, "epochs": 100, "depth": 2, "width": 32, "activation": "ReLU", "batch": 32}


def train(rate, epochs, depth, width, activation, batch):
    layers, inputs = [], 2
    for _ in range(depth):
        layers += [nn.Linear(inputs, width), activations[activation]()]
        inputs = width
    model = nn.Sequential(*layers, nn.Linear(inputs, 1))
    optimizer = nn.optim.SGD(model.parameters(), lr=rate, momentum=0.9)
    nn.fit(model, loss_fn, optimizer, *training, epochs, batch, progress=False)
    return model


model = train(**baseline)
print("hyperparameters:", baseline)
print("parameters:", {name: p.shape for name, p in model.named_parameters()})
print(f"{sum(p.size for p in model.parameters()):,} numbers are learned")

# %% [markdown]
# ## A sweep
#
# `nn.sweep` calls a function with every combination of the settings that it is given. All of those
# below would be 9,000 runs, so we vary one choice at a time and keep the rest at the baseline. We do
# it from three seeds: a difference smaller than the one between seeds means little.

# %%
choices = {
    "rate": [0.001, 0.01, 0.03, 0.1, 0.3, 1],
    "epochs": [3, 10, 30, 100, 300],
    "depth": [0, 1, 2, 3, 4],
    "width": [2, 4, 8, 32, 64],
    "activation": list(activations),
    "batch": [8, 32, 128, 256],
}


def variant(**changes):
    return train(**baseline | changes)


def accuracies(trials):
    """A run that blows up has an error as its result. We count that as guessing."""
    return [
        nn.evaluate(model, loss_fn, *validation).accuracy if isinstance(model, nn.Module) else 0.5
        for _, model in trials
    ]


scores = {}
figure, axes = plt.subplots(2, 3, figsize=(11, 6.5), sharey=True, layout="constrained")
for ax, (name, values) in zip(axes.flat, choices.items(), strict=True):
    sweeps = [nn.sweep(variant, {name: values}, seed=seed) for seed in range(3)]
    runs = 100 * np.array([accuracies(trials) for trials in sweeps])
    scores[name] = dict(zip(values, runs.mean(axis=0), strict=True))
    print(f"{name:>10}:", ", ".join(f"{value}: {s:.0f}%" for value, s in scores[name].items()))
    ticks = [str(value) for value in values]
    ax.axvline(
        values.index(baseline[name]), color="0.9", lw=14, solid_capstyle="butt", label="baseline"
    )
    ax.plot(ticks, runs.mean(axis=0), "o-", label="mean")
    ax.plot(ticks * 3, runs.ravel(), "k.", ms=4, label="one seed")
    ax.set(xlabel=name, ylim=(40, 102))
for ax in axes[:, 0]:
    ax.set_ylabel("validation accuracy, %")
figure.suptitle("One hyperparameter at a time. Guessing scores 50%")
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3)
nn.plot.save(figure, out / "sweep.png")

# %% [markdown]
# These curves hold only near this baseline, because the choices interact. A small batch takes many
# noisy steps and wants a low rate. A large one takes few, and wants a high rate. A grid shows both.
#
# The winner of a search owes some of its score to luck with the validation points. So the number to
# report comes from a third set, the **test** set, which we look at once.

# %%
grid = {"batch": [8, 32, 128, 256], "rate": [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]}
trials = nn.sweep(variant, grid)
table = np.array(accuracies(trials))
winner = trials[table.argmax()]
test_accuracy = nn.evaluate(winner.result, loss_fn, *test).accuracy
print(f"best: {winner.settings}, validation {table.max():.1%}, test {test_accuracy:.1%}")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.6), layout="constrained")
table = table.reshape(len(grid["batch"]), -1)
left.imshow(table, cmap="Blues", vmin=0.5, vmax=1.5, aspect="auto")
for (row, column), accuracy in np.ndenumerate(table):
    left.text(column, row, f"{accuracy:.0%}", ha="center", va="center")
left.set_xticks(range(table.shape[1]), grid["rate"])
left.set_yticks(range(table.shape[0]), grid["batch"])
left.set(title="Validation accuracy", xlabel="rate", ylabel="batch size")
nn.plot.boundary(winner.result, *test, right)
right.set_title(f"The winner on the test set: {test_accuracy:.1%}")
nn.plot.save(figure, out / "grid.png")

# %% [markdown]
# ## The optimizer is a choice too
#
# With $g$ for the gradient:
#
# | Optimizer | It remembers | It subtracts |
# |---|---|---|
# | SGD | nothing | $\text{rate} \cdot g$ |
# | momentum | $m \leftarrow \beta m + g$ | $\text{rate} \cdot m$ |
# | RMSprop | $v \leftarrow \alpha v + (1 - \alpha) g^2$ | $\text{rate} \cdot g / \sqrt v$ |
# | Adam | both, at $\beta_1$ and $\beta_2$ | $\text{rate} \cdot \hat m / \sqrt{\hat v}$ |
#
# Adam's $m \leftarrow \beta_1 m + (1 - \beta_1) g$ is an average, like its $v$. The hats scale both
# up in the first steps, to make up for their start at 0.
#
# Our surface is a narrow valley, 100 times as curved across as along. SGD needs a rate below 0.2 or
# it climbs the walls, and at such a rate it crawls along the floor. Momentum gathers speed along the
# floor. RMSprop gives each weight a step of about the same size, however steep its slope. Adam does both.


# %%
def valley(w):
    return (0.1 * w[0] ** 2 + 10 * w[1] ** 2) / 2


def descend(optimizer_class, steps=100, **settings):
    w = ag.Tensor([-9.0, 2.0], requires_grad=True)
    optimizer, path = optimizer_class([w], **settings), [w.numpy().copy()]
    for _ in range(steps):
        optimizer.zero_grad()
        valley(w).backward()
        optimizer.step()
        path.append(w.numpy().copy())
    return np.array(path)


def draw_paths(paths, title):
    figure, axes = plt.subplot_mosaic("ABE;CDE", figsize=(13, 6), layout="constrained")
    plane = np.meshgrid(np.linspace(-10, 5, 100), np.linspace(-2.5, 2.5, 100))
    for i, (name, path) in enumerate(paths.items()):
        ax = axes["ABCD"[i]]
        ax.contour(*plane, valley(plane), [0.1, 0.5, 2, 5, 10, 20], colors="0.8", linewidths=1)
        ax.plot(*path.T, ".-", color=f"C{i}", lw=1, ms=4)
        ax.plot(0, 0, "k*", ms=10)
        ax.set(title=name, xlabel="w₁", ylabel="w₂")
        axes["E"].semilogy(valley(path.T), color=f"C{i}", label=name)
    axes["E"].set(title="Cost", xlabel="step", ylabel="cost", ylim=(1e-6, 1000))
    axes["E"].legend(loc="upper right", fontsize="small")
    figure.suptitle(title)
    return figure


paths = {
    "SGD, rate 0.18": descend(nn.optim.SGD, lr=0.18),
    "momentum 0.8, rate 0.18": descend(nn.optim.SGD, lr=0.18, momentum=0.8),
    "RMSprop, rate 0.18": descend(nn.optim.RMSprop, lr=0.18),
    "Adam, rate 0.18": descend(nn.optim.Adam, lr=0.18),
}
for name, path in paths.items():
    print(f"{name}: cost {valley(path[-1]):.1e} after 100 steps")
figure = draw_paths(paths, "Four optimizers in one valley. The star is its lowest point")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# Do not read a ranking into this. The valley lies along an axis, which suits RMSprop and Adam, and
# its gradients have no noise.
#
# ## Adam's β₁ and β₂
#
# Each average remembers about $1 / (1 - \beta)$ steps. $\beta_1$ is the memory for direction: with
# more of it, the path is heavier and overshoots further. $\beta_2$ is the memory for size: with too
# little, the steps do not shrink along with the gradient, and the path jitters around the minimum.

# %%
betas = [(0.9, 0.999), (0.5, 0.999), (0.99, 0.999), (0.9, 0.5)]
adam_paths = {
    f"β₁ = {b1}, β₂ = {b2}": descend(nn.optim.Adam, 300, lr=0.18, betas=(b1, b2))
    for b1, b2 in betas
}
figure = draw_paths(adam_paths, "Adam's two memories. The first pair is the default")
nn.plot.save(figure, out / "adam.png")

# %% [markdown]
# ## Things to try
#
# 1. Put Adam in place of SGD in `train`, and sweep again. Where is the best rate now?
# 2. Give SGD a rate of 0.21 in the valley. Work out from the formula why the limit is 0.2.
# 3. Turn the valley by 45°: use `w[0] + w[1]` and `w[0] - w[1]` in `valley`, each divided by
#    $\sqrt 2$. Which optimizers lose their advantage?
