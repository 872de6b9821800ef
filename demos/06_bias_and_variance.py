# %% [markdown]
# # 6. Bias and variance
#
# Our data are $y = f(x) + \text{noise}$. Had we drawn another training set, we would have learned
# another $\hat f$. Averaged over all those training sets, the squared error on new data has three parts:
#
# $$E[(y - \hat f)^2] = \underbrace{(E[\hat f] - f)^2}_{\text{bias}^2}
#   + \underbrace{E[(\hat f - E[\hat f])^2]}_{\text{variance}} + \underbrace{\sigma^2}_{\text{noise}}$$
#
# **Bias** is how far the average fit is from the truth. **Variance** is how much the fits differ
# from each other. **Noise** is what no model can predict. With made-up data we can measure all three.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/06_bias_and_variance")

# %% [markdown]
# ## A hundred training sets
#
# Each has 30 noisy points of $\sin 1.5 \pi x$. The error is measured apart from its three parts, on test
# points with noise of their own, so the formula has a real chance to be wrong.

# %%
SETS, POINTS, NOISE = 100, 30, 0.3
rng = np.random.default_rng(0)


def f(x):
    return np.sin(1.5 * np.pi * x)


x = rng.uniform(-1, 1, (SETS, POINTS))
y = f(x) + rng.normal(0, NOISE, x.shape)
x_test = np.tile(np.linspace(-0.9, 0.9, 200), (SETS, 1))
y_test = f(x_test) + rng.normal(0, NOISE, x_test.shape)


def measure(predict):
    """`predict` takes a row of inputs for each training set, and answers with that set's fit."""
    fits = predict(x_test)
    return {
        "fits": fits,
        "bias": np.mean((fits.mean(axis=0) - f(x_test[0])) ** 2),
        "variance": np.mean(fits.var(axis=0)),
        "test": np.mean((fits - y_test) ** 2),
        "training": np.mean((predict(x) - y) ** 2),
    }


def report(results, knob, examples, title):
    """A table, and a figure: the fits at three settings, and the parts of the error at all."""
    print(f"{knob:>14}  bias^2  variance   noise     sum  test error  training error")
    for setting, r in results.items():
        total = r["bias"] + r["variance"] + NOISE**2
        parts = f"{r['bias']:7.3f} {r['variance']:9.3f} {NOISE**2:7.3f} {total:7.3f}"
        print(f"{setting:14} {parts} {r['test']:11.3f} {r['training']:15.3f}")

    figure, axes = plt.subplot_mosaic("ABC;DDD", figsize=(11, 7), layout="constrained")
    figure.suptitle(title)
    for key, (setting, verdict) in zip("ABC", examples.items(), strict=True):
        ax, fits = axes[key], results[setting]["fits"]
        lines = ax.plot(x_test[0], fits[:20].T, color="C0", alpha=0.3, lw=0.8)
        lines[0].set_label("20 of the fits")
        ax.plot(x_test[0], fits.mean(axis=0), color="C3", lw=2, label="mean fit")
        ax.plot(x_test[0], f(x_test[0]), "k--", label="truth")
        ax.set(title=f"{knob} = {setting}: {verdict}", xlabel="x", ylabel="y", ylim=(-2, 2))
    axes["A"].legend(loc="lower right", fontsize="small")

    ax, settings, bottom = axes["D"], [str(setting) for setting in results], NOISE**2
    column = {key: np.array([r[key] for r in results.values()]) for key in r}
    ax.bar(settings, bottom, 0.6, color="0.85", label="noise")
    ax.bar(settings, column["bias"], 0.6, bottom, color="C3", alpha=0.6, label="bias²")
    ax.bar(settings, column["variance"], 0.6, bottom + column["bias"], alpha=0.6, label="variance")
    ax.plot(settings, column["test"], "ko-", label="test error")
    ax.plot(settings, column["training"], "ks:", mfc="white", label="training error")
    ax.set(title="The three parts add up to the test error", xlabel=knob, ylabel="squared error")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


# %% [markdown]
# ## k-nearest neighbours
#
# This model needs no training: it answers with the mean $y$ of the $k$ nearest training points.
#
# With $k = 1$ it copies the noise. Its training error is 0 and its variance is high: it **overfits**.
# With a large $k$ it averages the curve away, and is wrong even on its training set: it **underfits**.


# %%
def nearest_neighbours(k):
    def predict(queries):
        nearest = np.abs(queries[:, :, None] - x[:, None, :]).argsort(axis=-1)[..., :k]
        return np.take_along_axis(y[:, None, :], nearest, axis=-1).mean(axis=-1)

    return predict


by_k = {k: measure(nearest_neighbours(k)) for k in [1, 2, 3, 4, 6, 9, 13, 18]}
examples = {1: "overfits", 4: "about right", 18: "underfits"}
figure = report(by_k, "k", examples, "Nearest neighbours: a larger k trades variance for bias")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## Networks as they grow
#
# Now a network with one hidden layer of tanh neurons. We need one for each training set, so we give
# every parameter an extra first axis and train all hundred together. They share no weights, and the
# cost is the sum of their own, so each learns just as it would alone.


# %%
class Networks(nn.Module):
    def __init__(self, width):
        def parameter(scale, *shape):
            return nn.Parameter(rng.normal(0, scale, (SETS, *shape)).astype(np.float32))

        self.w1, self.b1 = parameter(3, 1, width), parameter(2, 1, width)
        self.w2, self.b2 = parameter(0.1, width, 1), parameter(0.1, 1, 1)

    def forward(self, x):
        hidden = np.tanh(x[..., None].astype(np.float32) @ self.w1 + self.b1)
        return (hidden @ self.w2 + self.b2)[..., 0]


def trained_networks(width, weight_decay=0, steps=2000):
    model = Networks(width)
    optimizer = nn.optim.Adam(model.parameters(), lr=0.03, weight_decay=weight_decay)
    for _ in range(steps):
        optimizer.zero_grad()
        (SETS * nn.MSELoss()(model(x), y)).backward()
        optimizer.step()
    with ag.no_grad():
        return measure(lambda queries: model(queries).numpy())


by_width = {width: trained_networks(width) for width in [1, 2, 3, 4, 8, 16, 32]}
examples = {1: "underfits", 4: "about right", 32: "overfits"}
figure = report(
    by_width, "width", examples, "Networks: too few neurons give bias, too many variance"
)
nn.plot.save(figure, out / "width.png")

# %% [markdown]
# Real networks are less tidy than the rule. The narrowest vary a good deal too, as each settles on
# whichever part of the curve it can fit, and among the widest the variance levels off.
#
# The training error only falls as the network grows, so it cannot tell us when to stop. That takes
# data which the model has not seen.
#
# ## Weight decay
#
# Sharp wiggles need large weights. Weight decay adds $\frac{\lambda}{2} \lVert w \rVert^2$ to the
# cost, which pulls every weight towards 0 unless the data pull back. We keep the widest network,
# and turn $\lambda$ up. A little removes much of the variance. Too much brings the bias back.

# %%
by_decay = {0: by_width[32]} | {d: trained_networks(32, d) for d in [0.0001, 0.001, 0.01, 0.1]}
examples = {0: "overfits", 0.001: "about right", 0.1: "underfits"}
figure = report(by_decay, "weight decay", examples, "Weight decay tames 32 neurons")
nn.plot.save(figure, out / "weight_decay.png")

# %% [markdown]
# ## Things to try
#
# 1. Set `POINTS = 100`. Which part of the error shrinks, and what is the best $k$ now?
# 2. Set `NOISE = 0`. Can the widest network still overfit? Why is its variance not 0?
# 3. Call `trained_networks(32, steps=100)`. Compare stopping early with weight decay.
