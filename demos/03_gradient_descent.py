# %% [markdown]
# # 3. Logistic regression and gradient descent
#
# Put a sigmoid in place of the perceptron's step, and the neuron gives a probability:
# $\hat y = \sigma(w \cdot x + b)$. That is logistic regression. Being wrong is now a matter of
# degree. The **loss** measures it for one sample, and the **cost** is the mean loss of all $n$:
#
# $$L = -y \log \hat y - (1 - y) \log(1 - \hat y) \qquad J = \frac{1}{n} \sum_i L_i$$
#
# Gradient descent lowers the cost by small steps downhill:
# $w \leftarrow w - \text{rate} \cdot \partial J / \partial w$.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/03_gradient_descent")

# %% [markdown]
# ## The loss of one sample, and the cost of all
#
# Our data are two clouds of points that overlap. We begin with a poor guess at the weights.

# %%
rng = np.random.default_rng(0)
y = np.arange(100) % 2
sign = 2 * y - 1  # the classes as -1 and 1
x = np.outer(sign, [1.0, 1.0]) + rng.normal(0, [1.8, 1.1], (100, 2))


def losses(w, b):
    return nn.BCEWithLogitsLoss(reduction="none")(x @ w + b, y)  # the sigmoid, then L


w = ag.Tensor([1.0, -1.0], requires_grad=True)
b = ag.Tensor(0.0, requires_grad=True)
each = losses(w, b)
cost = each.mean()
print(f"losses from {each.min():.3f} to {each.max():.3f}, cost {cost:.3f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
chance = np.linspace(0.005, 0.995, 200)
left.plot(chance, -np.log(1 - chance), "C1", label="y = 0")
left.plot(chance, -np.log(chance), "C0", label="y = 1")
left.set(title="A confident mistake has a large loss", xlabel="prediction ŷ", ylabel="loss")
left.legend()
right.bar(range(len(y)), each.numpy(), color=np.where(y, "C0", "C1"))
right.axhline(cost.item(), color="black", label=f"cost = {cost:.2f}")
right.set(title="The cost is the mean of the losses", xlabel="sample", ylabel="loss")
right.legend()
nn.plot.save(figure, out / "loss_and_cost.png")

# %% [markdown]
# ## The gradient
#
# The logarithm's derivative cancels the sigmoid's, and leaves something very simple for each sample:
#
# $$\frac{\partial L}{\partial w} = x\,(\hat y - y) \qquad \frac{\partial L}{\partial b} = \hat y - y$$
#
# That is the perceptron's rule again, with a soft output. The cost's gradient is the mean of these.

# %%
cost.backward()

y_hat = ag.sigmoid(x @ w.numpy() + b.item())
dw = np.mean(x * (y_hat - y)[:, None], axis=0)
db = np.mean(y_hat - y)
print(f"engine:  dw = {w.grad}, db = {b.grad:.8f}")
print(f"by hand: dw = {dw}, db = {db:.8f}")

# %% [markdown]
# ## The learning rate
#
# With $b$ held at 0 there are just two numbers to learn, so we can draw the cost as a map. The
# gradient says which way is downhill, but not how far to go. That is up to the rate.


# %%
def descend(rate, steps=30):
    w = ag.Tensor([-2.0, 3.0], requires_grad=True)
    path = [w.numpy().copy()]
    for _ in range(steps):
        w.grad = None  # or this step's gradient would be added to the last one
        losses(w, 0).mean().backward()
        w.data -= rate * w.grad
        path.append(w.numpy().copy())
    return np.array(path)


def cost_at(w):
    return losses(np.asarray(w), 0).mean().item()


rates = {"too small": 0.05, "good": 1.5, "too large": 10.0}
paths = {name: descend(rate) for name, rate in rates.items()}
costs = {name: [cost_at(point) for point in path] for name, path in paths.items()}
best = descend(1.5, steps=1000)[-1]
for name, rate in rates.items():
    print(f"rate {rate:4} ({name}): cost {costs[name][-1]:.3f} after 30 steps")
print(f"the lowest cost is {cost_at(best):.3f}")

# %%
visited = np.vstack(list(paths.values()))
w1, w2 = np.linspace(visited.min(axis=0) - 1.5, visited.max(axis=0) + 1.5, 70).T
surface = [[cost_at([across, up]) for across in w1] for up in w2]

figure, axes = plt.subplots(2, 3, figsize=(12, 7), height_ratios=[2, 1], layout="constrained")
for (top, bottom), (name, path) in zip(axes.T, paths.items(), strict=True):
    lines = top.contour(w1, w2, surface, [0.37, 0.42, 0.5, 0.7, 1, 1.5, 2, 3], colors="0.65")
    top.clabel(lines, fmt="%g", fontsize=8, colors="0.3")
    top.plot(*path.T, ".-", color="C3", lw=1, label="30 steps")
    top.plot(*path[0], "o", color="black", label="start")
    top.plot(*best, "*", color="C0", ms=13, label="lowest cost")
    top.set(title=f"Rate {rates[name]:g}: {name}", xlabel="w₁", ylabel="w₂")
    bottom.plot(costs[name], ".-", color="C3")
    bottom.axhline(cost_at(best), color="C0", ls=":")
    bottom.set(xlabel="step", ylabel="cost", ylim=(0, 1.6))
figure.suptitle("Gradient descent over the contours of the cost")
figure.legend(*top.get_legend_handles_labels(), loc="outside lower center", ncols=3)
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# A small rate creeps. A large one leaps across the valley, often to a higher cost than it left, and
# never settles.
#
# ## Another loss: the support vector machine
#
# Keep the data, the score $s = w \cdot x + b$ and the descent, and change only the cost. With the
# classes written as $t = \pm 1$, the **hinge loss** and a penalty on the weights make a linear SVM:
#
# $$J = \frac{1}{n} \sum_i \max(0,\ 1 - t_i s_i) + \frac{\lambda}{2} \lVert w \rVert^2$$
#
# The band between $s = -1$ and $s = 1$ is the **margin**. It is $2 / \lVert w \rVert$ wide, so the
# penalty widens it. A point beyond the margin, on its own side, has no loss and no gradient. Only
# the others, the **support vectors**, decide where the line goes.


# %%
def train_svm(penalty, steps=2000):
    line = nn.Linear(2, 1, dtype=float)
    optimizer = nn.optim.SGD(line.parameters())
    for step in range(steps):
        optimizer.lr = 1 - step / steps  # the hinge has a corner, so only a falling rate settles
        optimizer.zero_grad()
        cost = nn.HingeLoss()(line(x)[:, 0], sign) + penalty / 2 * np.sum(line.weight**2)
        cost.backward()
        optimizer.step()
    return line


nn.seed(0)
svm = train_svm(penalty=0.02)
scores = nn.predict(svm, x)[:, 0]
support = sign * scores < 1.01  # inside the margin or, give or take, on its edge
margin = 2 / np.linalg.norm(svm.weight.numpy())
accuracy = np.mean(np.sign(scores) == sign)
print(f"SVM: {accuracy:.0%} right, margin {margin:.2f} wide, {support.sum()} support vectors")

figure, (left, right) = plt.subplots(
    1, 2, figsize=(11, 4.4), width_ratios=[2, 3], layout="constrained"
)
agreement = np.linspace(-2, 3, 101)
left.plot(agreement, ag.softplus(-agreement), "C2", label="logistic: never quite 0")
left.plot(agreement, ag.relu(1 - agreement), "black", label="hinge: 0 beyond the margin")
left.set(title="Two losses", xlabel="class × score, t·s", ylabel="loss")
left.legend()

plane = np.stack(np.meshgrid([-7, 7], [-4.5, 4.5]), axis=-1)
score = nn.predict(svm, plane)[..., 0]
right.contourf(plane[..., 0], plane[..., 1], score, [-1, 1], colors="0.92")
right.contour(
    plane[..., 0], plane[..., 1], score, [-1, 0, 1], colors="k", linestyles=[":", "-", ":"]
)
right.plot(*x[y == 0].T, "o", color="C1", ms=5, label="t = −1")
right.plot(*x[y == 1].T, "s", color="C0", ms=5, label="t = 1")
right.plot(*x[support].T, "o", ms=11, mfc="none", mec="black", label="support vector")
right.set(title=f"A linear SVM, and its margin of {margin:.2f}", xlabel="x₁", ylabel="x₂")
right.set_aspect("equal")
right.legend(loc="lower right")
nn.plot.save(figure, out / "svm.png")

# %% [markdown]
# ## Things to try
#
# 1. Find the largest rate at which the descent still settles. Then multiply `x` by 10, and find it
#    again. This is why inputs are scaled before training.
# 2. Train the SVM with a penalty of 0.5, then 0.002. What happens to the margin, and to the number
#    of support vectors?
# 3. Move a point that is not a support vector further out on its own side, and train again. Does
#    the SVM's line move? Does the lowest point of the logistic cost?
