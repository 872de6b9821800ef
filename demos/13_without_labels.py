# %% [markdown]
# # 13. Learning without labels
#
# So far every input came with its answer. Without answers, a learner can still find out which
# inputs belong together. The three methods here do it by **competition**: each unit holds a
# prototype, the unit whose prototype fits an input best wins it, and the winner becomes more like
# what it won. None of them needs a backward pass. We use labels only afterwards, to see what they
# found.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn

out = Path("runs/13_without_labels")
nn.seed(0)
rng = np.random.default_rng(0)
(digits, labels), _ = nn.data.digits()


def distances(x, prototypes):
    """The squared distance from each input (a row) to each prototype (a column)."""
    return ((x[:, None] - prototypes) ** 2).sum(axis=2)


def purity(groups):
    """The share of the digits that carry the commonest label of their group."""
    return sum(np.bincount(labels[groups == g]).max() for g in np.unique(groups)) / len(groups)


# %% [markdown]
# ## k-means
#
# Choose $k$ centres $\mu_j$ that make this cost small:
#
# $$J = \frac1n \sum_i \min_j \lVert x_i - \mu_j \rVert^2 .$$
#
# Start at $k$ random inputs. Give each input to its nearest centre, move each centre to the mean
# of its inputs, and repeat. Neither step can raise $J$, so it comes to rest, though not always in
# the best place.


# %%
def k_means(x, k, rng):
    """The centres at every step, until they stop moving."""
    path = [x[rng.choice(len(x), k, replace=False)]]
    while True:
        winner = distances(x, path[-1]).argmin(axis=1)
        moved = [x[winner == j].mean(axis=0) if j in winner else path[-1][j] for j in range(k)]
        if np.array_equal(moved, path[-1]):
            return np.array(path)
        path.append(np.array(moved))


points, _ = nn.data.blobs(300, classes=4)
path = k_means(points, 4, rng)
costs = [distances(points, centres).min(axis=1).mean() for centres in path]

figure, axes = plt.subplots(ncols=3, figsize=(11, 3.8), layout="constrained")
for ax, step in zip(axes, [0, len(path) - 1], strict=False):
    winner = distances(points, path[step]).argmin(axis=1)
    for j in range(4):
        ax.scatter(*points[winner == j].T, s=12, alpha=0.5)
        ax.plot(*path[: step + 1, j].T, "k.-", linewidth=1)
    ax.scatter(*path[step].T, marker="X", s=130, c="k", edgecolors="w", zorder=3)
    ax.set(title=f"Centres (×) after {step} steps", xlabel="x₁", ylabel="x₂", aspect="equal")
axes[2].plot(costs, "o-")
axes[2].set(title="The cost never rises", xlabel="step", ylabel="J", xticks=range(len(costs)))
figure.suptitle("k-means with k = 4")
nn.plot.save(figure, out / "k_means.png")

# %% [markdown]
# An 8×8 image is a point with 64 coordinates, so the same code sorts digits, and each centre is
# itself an image.

# %%
centres = k_means(digits, 10, rng)[-1]
clusters = distances(digits, centres).argmin(axis=1)
print(f"k-means: {purity(clusters):.0%} of the digits have the commonest label of their cluster")

sizes = [f"{size} images" for size in np.bincount(clusters, minlength=10)]
figure = nn.plot.images(centres, sizes, "The ten centres that k-means finds among the digits")
nn.plot.save(figure, out / "centres.png")

# %% [markdown]
# ## A self-organising map
#
# Kohonen's map gives each unit a fixed place $r_j$ on a grid. The winner $c$ moves towards the
# input, and drags its neighbours on the grid along:
#
# $$w_j \leftarrow w_j + \eta \, e^{-\lVert r_j - r_c \rVert^2 / 2\sigma^2} \, (x - w_j).$$
#
# The reach $\sigma$ and the rate $\eta$ start large, to put the map in order, and shrink, to fit
# the detail. In the end, units that are close on the grid have similar prototypes: 64 dimensions
# are laid out on two.

# %%
side = 10
grid = np.argwhere(np.ones((side, side)))


def self_organise(x, rng, steps=10_000):
    w, apart = rng.random((len(grid), x.shape[1])), distances(grid, grid)
    rates, reaches = np.geomspace(0.5, 0.02, steps), np.geomspace(side / 2, 0.5, steps)
    for sample, rate, reach in zip(rng.choice(x, steps), rates, reaches, strict=True):
        winner = distances(sample[None], w).argmin()
        w += rate * np.exp(-apart[winner, :, None] / (2 * reach**2)) * (sample - w)
    return w


som = self_organise(digits, rng)
units = distances(digits, som).argmin(axis=1)
print(f"SOM: {purity(units):.0%} of the digits have the commonest label of their unit")

figure, (left, right) = plt.subplots(ncols=2, figsize=(10, 5.6), layout="compressed")
tiles = np.pad(som.reshape(side, side, 8, 8), [(0, 0), (0, 0), (1, 1), (1, 1)])
left.imshow(np.hstack(np.hstack(tiles)), cmap="gray_r", extent=(-0.5, side - 0.5, side - 0.5, -0.5))
commonest = np.full((side, side), np.nan)
for unit in np.unique(units):
    row, column = grid[unit]
    commonest[row, column] = label = np.bincount(labels[units == unit]).argmax()
    right.text(column, row, label, ha="center", va="center", fontsize=13)
right.imshow(commonest, cmap="tab10", vmin=-0.5, vmax=9.5, alpha=0.55)
left.set(title="The prototype of each unit", xlabel="grid column", ylabel="grid row")
right.set(title="The digit that it wins most often (blank: none)", xlabel="grid column")
figure.suptitle("A self-organising map of the digits, trained without labels")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## ART-1
#
# Both methods so far must be told how many units to use, and new data can wash old prototypes
# away. Adaptive resonance theory, by Carpenter and Grossberg, adds a unit whenever nothing fits.
# ART-1 works on binary inputs. Write $|x|$ for the number of pixels that are on, and $x \wedge w$
# for those on in both.
#
# 1. **Choose.** Rank the prototypes by $|x \wedge w| \,/\, (\beta + |w|)$, with a small $\beta$.
# 2. **Test.** Take the first that covers enough of the input: $|x \wedge w| \,/\, |x| \ge \rho$.
# 3. **Learn.** It keeps only what they share: $w \leftarrow x \wedge w$. If none passed, $x$ becomes
#    a new prototype.
#
# $\rho$ is the **vigilance**. When it is low, a few vague categories take everything. When it is
# high, there are many exact ones. A prototype can only lose pixels, so learning must come to rest.
# We show it twelve images of 0, 1 and 7.


# %%
def art1(x, vigilance, beta=0.5):
    """The prototypes and the category of each input, once a whole pass changes nothing."""
    w, category = np.zeros((0, x.shape[1]), bool), np.zeros(len(x), int)
    while True:
        before = w.copy()
        for i, pattern in enumerate(x):
            shared = (w & pattern).sum(axis=1)
            passes = shared >= vigilance * pattern.sum()
            if passes.any():
                category[i] = np.argmax(np.where(passes, shared / (beta + w.sum(axis=1)), -1))
                w[category[i]] &= pattern
            else:
                category[i], w = len(w), np.vstack([w, pattern])
        if np.array_equal(w, before):
            return w, category


binary = digits[np.isin(labels, [0, 1, 7])][:12] > 0.5
art = {vigilance: art1(binary, vigilance) for vigilance in (0.1, 0.3, 0.5, 0.7, 0.9)}

figure, axes = plt.subplots(1 + len(art), len(binary), figsize=(11, 6.4), layout="constrained")
plt.setp(axes, xticks=[], yticks=[])
for ax, pattern in zip(axes[0], binary, strict=True):
    ax.imshow(pattern.reshape(8, 8), cmap="gray_r")
axes[0, 0].set_ylabel("input", rotation=0, ha="right", va="center")
for row, (vigilance, (w, category)) in zip(axes[1:], art.items(), strict=True):
    print(f"ART-1 at vigilance {vigilance}: {len(w)} categories")
    for ax, j in zip(row, category, strict=True):
        ax.imshow(w[j].reshape(8, 8), cmap="Blues", vmax=1.2)
        ax.set_title(f"category {j + 1}", fontsize=9)
    caption = f"vigilance {vigilance}\n{len(w)} categories"
    row[0].set_ylabel(caption, rotation=0, ha="right", va="center")
figure.suptitle("ART-1: twelve inputs, and under each the prototype of its category")
nn.plot.save(figure, out / "art.png")

# %% [markdown]
# ## Things to try
#
# - Run k-means on the blobs from twenty starts. How often do two centres share one cloud? Can you
#   tell from $J$ alone?
# - Hold the map's reach at 0.01 from the start. What becomes of the order, and of the units that
#   never win?
# - Show ART-1 the same digits in another order. Do you get the same categories? What happens at
#   vigilance 1?
