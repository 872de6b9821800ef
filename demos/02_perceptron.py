# %% [markdown]
# # 2. The perceptron
#
# The perceptron is the simplest neuron that learns. It outputs 1 when $b + w \cdot x > 0$, and 0
# otherwise. It looks at one sample at a time, and changes only when it is wrong:
#
# $$w_i \leftarrow w_i + \text{rate} \times (\text{target} - \text{output}) \times x_i$$
#
# The bias $b$ follows the same rule, as a weight whose input is always 1.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn

out = Path("runs/02_perceptron")

# %% [markdown]
# ## Learning OR, one update at a time
#
# We start from zero weights, and show the four inputs in turn at a rate of 0.1. One pass through
# them is an **epoch**. An epoch with no error changes nothing, so we can stop there.

# %%
x, y = nn.data.gate("or")
b, w, rate = 0.0, np.zeros(2), 0.1
or_errors, updates = [], []

print("epoch  input   target  output     b    w1    w2")
for epoch in range(1, 11):
    or_errors.append(0)
    for sample, target in zip(x.astype(int), y[:, 0].astype(int), strict=True):
        output = int(b + w @ sample > 0)
        w = w + rate * (target - output) * sample
        b = b + rate * (target - output)
        if output != target:
            or_errors[-1] += 1
            updates.append((epoch, sample, b, w))
        row = f"{epoch:5}  {sample}   {target:6}  {output:6}  {b:4.1f}  {w[0]:4.1f}  {w[1]:4.1f}"
        print(row + "  <- update" * int(output != target))
    if or_errors[-1] == 0:
        break
print("errors per epoch:", or_errors)

# %% [markdown]
# The points where $b + w \cdot x = 0$ form a straight line, the **boundary**. On one side of it the
# output is 1. Each update moves the line in favour of the sample that was wrong, and may spoil
# another. A point exactly on the line gets 0.


# %%
def draw_boundary(ax, b, w, y, title):
    x1, x2 = np.meshgrid([-0.7, 1.7], [-0.7, 1.7])
    z = b + w[0] * x1 + w[1] * x2
    ax.contourf(x1, x2, z, [-100, 0, 100], colors=["C1", "C0"], alpha=0.18)
    if z.min() < 0 < z.max():
        ax.contour(x1, x2, z, [0], colors="black")
    for target, color, marker in [(0, "C1", "o"), (1, "C0", "s")]:
        ax.plot(*x[y[:, 0] == target].T, marker, color=color, ms=10, label=f"target {target}")
    weights = f"b = {b:z.1f}, w = ({w[0]:z.1f}, {w[1]:z.1f})"
    ax.set(title=f"{title}\n{weights}", xlabel="x₁", ylabel="x₂")
    ax.set(xticks=[0, 1], yticks=[0, 1])


figure, axes = plt.subplots(1, len(updates), figsize=(12, 4), layout="constrained")
for ax, (epoch, sample, bias, weights) in zip(axes, updates, strict=True):
    draw_boundary(ax, bias, weights, y, f"epoch {epoch}, after {tuple(sample.tolist())}")
    ax.plot(*sample, "o", ms=20, mfc="none", mec="black", label="the sample that was wrong")
figure.suptitle("Every update on the way to OR. In the blue region the output is 1")
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=3, markerscale=0.7)
nn.plot.save(figure, out / "updates.png")

# %% [markdown]
# ## OR, AND and XOR
#
# `nn.Perceptron` holds that same rule. If any straight line separates the two classes, the rule is
# certain to find one in a finite number of updates.

# %%
perceptrons, errors = {}, {}
for gate in ["OR", "AND", "XOR"]:
    perceptrons[gate] = nn.Perceptron(2)
    errors[gate] = perceptrons[gate].learn(*nn.data.gate(gate), lr=0.1, epochs=12)
    print(f"{gate:3} errors per epoch: {errors[gate]}")

figure, axes = plt.subplots(2, 3, figsize=(10, 6.2), height_ratios=[3, 2], layout="constrained")
for (top, bottom), (gate, model) in zip(axes.T, perceptrons.items(), strict=True):
    draw_boundary(top, model.bias.item(), model.weight.numpy(), nn.data.gate(gate)[1], gate)
    bottom.plot(range(1, len(errors[gate]) + 1), errors[gate], "o-", color="black")
    bottom.set(xlabel="epoch", ylabel="errors", xlim=(0.5, 12.5), ylim=(-0.3, 4.3))
figure.suptitle("One line is enough for OR and AND, but not for XOR")
figure.legend(*top.get_legend_handles_labels(), loc="outside lower center", ncols=2)
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## Why XOR never settles
#
# XOR needs $b + w_1 > 0$ and $b + w_2 > 0$, which add up to $2b + w_1 + w_2 > 0$. It also needs
# $b \le 0$ and $b + w_1 + w_2 \le 0$, which add up to $2b + w_1 + w_2 \le 0$. No weights do both.
#
# So the updates go round in a circle: from the third on, each epoch ends with the weights that it
# began with. More epochs will not help. More neurons will, in lesson 4.

# %% [markdown]
# ## Things to try
#
# 1. Learn OR at a rate of 1, then 0.25. Why do the error counts not change? Would that still be so
#    if the weights did not start at zero?
# 2. Show the samples in the opposite order, `x[::-1]` and `y[::-1]`. Do you get the same line?
# 3. Give XOR a third input, the product $x_1 x_2$, and train `nn.Perceptron(3)` on it.
