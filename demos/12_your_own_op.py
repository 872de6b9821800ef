# %% [markdown]
# # 12. Your own op
#
# To the engine, an op is a function and its derivative. It supplies the chain rule and takes the
# derivative on trust. A wrong one raises no error: the network only learns worse. So we check it
# against the slope that we can measure,
#
# $$f'(x) \approx \frac{f(x + h) - f(x - h)}{2h}.$$
#
# Our op is softsign, an activation shaped like tanh: $f(x) = x / (1 + |x|)$. The quotient rule
# seems to give $f'(x) = 1 / (1 + x)^2$, and a check at a few points agrees.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn
from autograd.testing import check_gradients, shapes, tensors

out = Path("runs/12_your_own_op")


def forward(x):
    return x / (1 + abs(x))


# The derivative is given the result y and the input x, and may use either.
hasty = ag.elementwise("softsign", forward, lambda y, x: 1 / (1 + x) ** 2)
print(ag.gradcheck(hasty, np.array([0.5, 1.0, 2.0])))

# %% [markdown]
# ## Let the computer choose the points
#
# We tried the points that we had in mind when we made the mistake. `check_gradients` has the
# hypothesis library draw them, in many shapes. When one fails, hypothesis **shrinks** it: it tries
# smaller arrays and rounder numbers for as long as the failure stays. We note each input that it
# tries, to watch.

# %%
tried = []


def noted(tensor):
    tried.append(tensor.numpy())
    return tensor


try:
    check_gradients(hasty, tensors(shapes(min_dims=1, max_dims=1, max_side=8)).map(noted))
except AssertionError as error:
    complaint = str(error)
    print(complaint)


# %%
def fails(op, x):
    try:
        ag.gradcheck(op, x)
    except AssertionError:
        return True
    return False


failures = [x for x in tried if fails(hasty, x)]
print(f"{len(tried)} inputs were tried. Those that failed, in order:")
for line in dict.fromkeys(str(x.round(3).tolist()) for x in failures):
    print(" ", line)

# %% [markdown]
# ## Mend it
#
# What is left is one negative number, and that is the clue. We took $|x|$ for $x$, which holds only
# to the right of 0. On both sides,
#
# $$f'(x) = \frac{1}{(1 + |x|)^2}.$$

# %%
softsign = ag.elementwise("softsign", forward, lambda y, x: 1 / (1 + abs(x)) ** 2)
report = check_gradients(softsign)
print(report)


def slopes(op, points):
    x = ag.Tensor(points, requires_grad=True)
    op(x).sum().backward()
    return x.grad


points, h = np.linspace(-4, 4, 400), 1e-5
measured = (forward(points + h) - forward(points - h)) / (2 * h)
checked = np.array([0.5, 1.0, 2.0])

figure, axes = plt.subplots(ncols=2, figsize=(9, 3.8), sharey=True, layout="constrained")
for ax, op, title in zip(
    axes, [hasty, softsign], ["Hasty: 1 / (1 + x)²", "Mended: 1 / (1 + |x|)²"], strict=True
):
    ax.plot(points, measured, color="lightgrey", linewidth=6, label="measured slope")
    ax.plot(points, slopes(op, points), label="our derivative")
    ax.plot(checked, slopes(op, checked), "o", label="the points we chose")
    ax.set(title=title, xlabel="x", ylim=(0, 2))
axes[0].set_ylabel("slope of softsign")
axes[1].legend()
figure.suptitle("A derivative that is right wherever we looked")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# The new op is now as good as a built-in one. It works on Values and Tensors, it shows in
# pictures with its formula, and since its rule is made of ops too, it has a second derivative.

# %%
second = ag.grad(ag.grad(softsign))(-1.0)
print(f"f''(-1) = {second}")

w, x = ag.Value(-2.0, name="w"), ag.Value(1.5, name="x")
y = softsign(w * x)
nn.plot.save(ag.draw(y), out / "graph.png")

# %% [markdown]
# ## An op on a whole array
#
# When a result depends on several elements, there is no single local derivative to state. With
# `ag.primitive` the rule takes the delta of the result, and returns the delta of the input.
#
# Take the running sum, $y_i = x_0 + \dots + x_i$. It is tempting to send the deltas back through a
# running sum too. The failure shrinks to two zeros: the values do not matter, and one element is
# too few. So the fault is in which element reaches which.

# %%
vectors = tensors(shapes(min_dims=1, max_dims=1, max_side=8))
tempting = ag.primitive("running_sum", np.cumsum, lambda delta, y, x: np.cumsum(delta))
try:
    check_gradients(tempting, vectors)
except AssertionError as error:
    second_complaint = str(error)
    print(second_complaint)

# %% [markdown]
# $x_j$ is used by $y_j$ and by every *later* result, so it collects their deltas:
# $\partial L / \partial x_j = \sum_{i \ge j} \delta_i$. That is a running sum from the far end.

# %%
running_sum = ag.primitive(
    "running_sum", np.cumsum, lambda delta, y, x: np.cumsum(delta[::-1])[::-1]
)
print(check_gradients(running_sum, vectors))

# %% [markdown]
# ## Things to try
#
# - Write softsign's derivative from `y` alone, as sigmoid's is `y * (1 - y)`, and check it.
# - Write `hypot`, $\sqrt{a^2 + b^2}$. It has two inputs, so it takes two derivatives, each a function
#   of `(y, a, b)`. What should they be at $(0, 0)$?
# - Plant other mistakes: a lost sign, a factor of 2. Does the "likely cause" name them?
