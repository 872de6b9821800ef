# %% [markdown]
# # 14. Capsules
#
# Pooling notes that a part is there, and forgets how it lay. A **capsule** (Sabour, Frosst and
# Hinton, 2017) keeps both, because its output is a vector. The length says how sure it is that its
# thing is present, and the direction says what that thing is like: its slant, width or place.
#
# We build a small capsule network from ordinary array code, and write no derivative at all.
#
# ## Squash
#
# A length that means "how sure" has to stay below 1. This activation sees to that, and keeps the
# direction:
#
# $$\text{squash}(s) = \frac{\lVert s \rVert^2}{1 + \lVert s \rVert^2} \, \frac{s}{\lVert s \rVert}.$$

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/14_capsules")


def squash(s):
    length = np.linalg.norm(s, axis=-1, keepdims=True)
    return s * length / (1 + length**2)


# %% [markdown]
# ## Routing by agreement
#
# Each part $i$ casts a vote $\hat u_{ij}$ for each whole $j$: "if I belong to you, you look like
# this". The part shares itself out among the wholes by its couplings $c_{ij}$, which add up to 1.
# They begin equal, with $b = 0$, and then for a few rounds
#
# $$c_{ij} = \text{softmax}_j(b_{ij}), \qquad v_j = \text{squash}\Big(\sum_i c_{ij}\, \hat u_{ij}\Big),$$
#
# $$b_{ij} \leftarrow b_{ij} + \hat u_{ij} \cdot v_j .$$
#
# Votes that agree add up to a long $v_j$, which draws more of those parts to it. Votes that
# disagree cancel. The couplings are not weights: they are worked out afresh for every image.


# %%
def route(votes, rounds=3):
    """From votes (images, parts, wholes, size), the couplings and the wholes of each round."""
    b, record = ag.Tensor(np.zeros(votes.shape[:3], votes.dtype)), []
    for _ in range(rounds):
        c = ag.softmax(b, axis=2)
        v = squash((c[..., None] * votes).sum(axis=1))
        b = b + (votes * v[:, None]).sum(axis=3)
        record.append((c, v))
    return record


# Five parts and two wholes. Every vote has length 1, and only the directions differ.
angles = np.radians([[25, 10], [35, 100], [45, 170], [55, 215], [70, 300]])
toy_votes = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
toy = [(c.numpy()[0], v.numpy()[0]) for c, v in route(toy_votes[None])]

figure, axes = plt.subplots(ncols=3, figsize=(11, 4), layout="constrained")
for j, (ax, title) in enumerate(zip(axes, ["A: the votes agree", "B: they do not"], strict=False)):
    arrow = {"angles": "xy", "scale_units": "xy", "scale": 1}
    ax.quiver(*np.zeros((2, 5)), *toy_votes[:, j].T, color="silver", label="votes", **arrow)
    ax.quiver(0, 0, *toy[-1][1][j], color=f"C{j}", width=0.02, label="v in round 3", **arrow)
    ax.set(title=f"Whole {title}", xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    ax.set(xlabel="first component", ylabel="second component")
    ax.legend(loc="lower left")
    axes[2].plot([1, 2, 3], [c[:, j].mean() for c, _ in toy], "o-", label=f"to {title[0]}")
axes[2].set(title="The parts go over to A", xlabel="round", ylabel="mean coupling")
axes[2].set(xticks=[1, 2, 3], ylim=(0, 1))
axes[2].legend()
figure.suptitle("Routing by agreement, with five parts and two wholes")
nn.plot.save(figure, out / "agreement.png")

# %% [markdown]
# ## The network and its loss
#
# Two convolutions turn an 8×8 digit into 18 part capsules $u_i$ of 8 numbers: two kinds at each of
# 3×3 places. Learned matrices make the votes, $\hat u_{ij} = W_{ij} u_i$, and routing gives ten digit
# capsules. The longest is the answer.
#
# The **margin loss** wants the right capsule longer than 0.9 and the others shorter than 0.1. With
# $T_j = 1$ for the right digit and 0 for the rest,
#
# $$L = \sum_j T_j \max(0,\, 0.9 - \lVert v_j \rVert)^2
#     + \tfrac12 (1 - T_j) \max(0,\, \lVert v_j \rVert - 0.1)^2 .$$


# %%
class CapsuleNet(nn.Module):
    def __init__(self):
        self.strokes = nn.Conv2d(1, 16, 3, padding=1)  # 16 maps of 8×8
        self.parts = nn.Conv2d(16, 2 * 8, 4, stride=2)  # 16 maps of 3×3
        self.W = nn.init.normal_(nn.Parameter(np.zeros((18, 10, 8, 8), np.float32)), std=0.3)

    def routing(self, x):
        maps = self.parts(self.strokes(x.reshape(-1, 1, 8, 8)).relu())
        u = squash(maps.reshape(-1, 2, 8, 9).swapaxes(2, 3).reshape(-1, 18, 8))
        return route(np.einsum("ijab,nib->nija", self.W, u))

    def forward(self, x):
        _, v = self.routing(x)[-1]
        return np.linalg.norm(v, axis=-1)


def margin_loss(lengths, present):
    too_short, too_long = ag.relu(0.9 - lengths), ag.relu(lengths - 0.1)
    return (present * too_short**2 + 0.5 * (1 - present) * too_long**2).sum(axis=1).mean()


nn.seed(0)
(x, y), (x_test, y_test) = nn.data.digits()
model = CapsuleNet()
optimizer = nn.optim.Adam(model.parameters(), lr=0.005)
test = x_test, nn.data.one_hot(y_test)
history = nn.fit(model, margin_loss, optimizer, x, nn.data.one_hot(y), epochs=20, validation=test)
accuracy = history.val_accuracy[-1]
print(f"Test accuracy: {accuracy:.1%}")

figure = nn.plot.curves(history)
figure.suptitle("A capsule network on the 8×8 digits")
nn.plot.save(figure, out / "curves.png")

# %% [markdown]
# ## The routing, drawn
#
# Here is the first test image. Each line is a coupling from a part to a digit, and each bar is the
# length of a digit's capsule. In round 1 every part gives a tenth to every digit. Then the parts
# that agree most strongly go over to their digit, and its capsule grows. The rest stay undecided.

# %%
record = [(c.numpy(), np.linalg.norm(v.numpy(), axis=-1)) for c, v in model.routing(x_test)]
to_right_digit = [c[np.arange(len(y_test)), :, y_test].mean() for c, _ in record]
for i, share in enumerate(to_right_digit, start=1):
    print(f"Round {i}: over all test images, the parts send {share:.0%} to the right digit")

image = 0
figure, axes = plt.subplots(
    ncols=4, figsize=(12, 5), width_ratios=[1, 3, 3, 3], layout="constrained"
)
axes[0].imshow(x_test[image].reshape(8, 8), cmap="gray_r")
axes[0].set(title=f"The image: {y_test[image]}", xticks=[], yticks=[])
heights = np.linspace(0, 9, 18)
for number, (ax, (c, lengths)) in enumerate(zip(axes[1:], record, strict=True), start=1):
    for (i, j), share in np.ndenumerate(c[image]):
        ax.plot([0, 1], [heights[i], j], "C0", linewidth=5 * share, alpha=min(1, 1.5 * share))
    ax.plot(np.zeros(18), heights, "o", color="dimgrey")
    bars = ax.barh(range(10), 0.5 * lengths[image], left=1.14, height=0.5, color="C1")
    ax.bar_label(bars, [f"{length:.2f}" for length in lengths[image]], padding=3)
    for j in range(10):
        ax.text(1.02, j, j, ha="center", va="center", bbox={"boxstyle": "circle", "fc": "w"})
    ax.set(title=f"Round {number}", xlim=(-0.1, 1.9), ylim=(9.6, -0.6), yticks=[], frame_on=False)
    ax.set_xticks([0, 1.02, 1.45], ["parts", "digits", "length"])
    ax.tick_params(length=0)
figure.suptitle("Routing by agreement: the thicker the line, the larger the coupling")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## Things to try
#
# - Train with `rounds=1`, which is no routing at all. On digits this small, how much of the
#   accuracy is owed to routing?
# - Draw an image that the network gets wrong. Then show it two digits at once, with `np.maximum`.
#   Unlike a softmax, two capsules can both be long. Are they?
# - The deltas flow back through all three rounds. Check them with
#   `ag.gradcheck(lambda votes: route(votes)[-1][1], toy_votes[None])`.
