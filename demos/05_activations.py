# %% [markdown]
# # 5. Activations
#
# Without an activation $a = f(z)$ between them, any number of layers is one linear layer. But $f$
# also decides what gets back to the earlier layers, because each delta is multiplied by its slope:
#
# $$\delta_z = \delta_a \cdot f'(z)$$
#
# Each of the four troubles in this lesson can be read off the graph of $f$ or of $f'$.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/05_activations")

# %% [markdown]
# ## Four functions and their slopes
#
# We need not work out the derivatives. Each output depends on one input only, so the gradient of
# their sum is the slope at every point.

# %%
activations = {"step": nn.Step(), "sigmoid": nn.Sigmoid(), "tanh": nn.Tanh(), "ReLU": nn.ReLU()}
slopes = {}

figure, axes = plt.subplots(1, 4, figsize=(12, 3.5), sharey=True, layout="constrained")
for ax, (name, f) in zip(axes, activations.items(), strict=True):
    z = ag.Tensor(np.linspace(-5, 5, 1001), requires_grad=True)
    a = f(z)
    a.sum().backward()
    slopes[name] = z.grad
    ax.plot(z.numpy(), a.numpy(), lw=2.5, label="activation f(z)")
    ax.plot(z.numpy(), z.grad, "--", lw=2, label="slope f′(z)")
    ax.set(title=f"{name}: slope up to {z.grad.max():g}", xlabel="z", ylim=(-1.2, 2))
    ax.grid(alpha=0.3)
axes[0].set_ylabel("value")
axes[0].legend(loc="lower right")
figure.suptitle("Activations and their derivatives")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## A step passes no gradient
#
# The step is flat on both sides of its jump. Whatever delta arrives is multiplied by 0, so nothing
# before it can learn. This is why networks of perceptrons had to wait for a smooth activation.

# %%
nn.seed(0)
x, y = nn.data.moons()
loss_fn = nn.BCEWithLogitsLoss()

stepped = nn.Sequential(nn.Linear(2, 3), nn.Step(), nn.Linear(3, 1))
loss_fn(stepped(x), y).backward()
print("gradient before the step:", stepped[0].weight.grad.ravel())
print("gradient after the step: ", stepped[2].weight.grad.ravel())
nn.plot.save(nn.draw(stepped, loss_fn, x[:1], y[:1], view="neurons"), out / "step.png")

# %% [markdown]
# ## Sigmoids make updates zigzag
#
# A weight's gradient is $\delta \cdot a_i$, and all the weights of a neuron share one $\delta$. If
# the inputs $a_i$ come from sigmoids they are all positive, so on any one sample the weights must
# all rise or all fall. To raise one and lower another, the neuron has to tack like a sailing boat.
# Outputs of tanh have both signs, and allow a step in any direction.
#
# Here a neuron learns the weights (1, −1), one sample at a time. (The mean gradient of a batch can
# have mixed signs, which softens the effect.)

# %%
goal = np.array([1.0, -1.0])


def learn_goal(f, seed=0, steps=60):
    w = ag.Tensor([-1.0, 1.0], requires_grad=True)
    path = [w.numpy().copy()]
    for z in np.random.default_rng(seed).normal(0, 1.5, (steps, 2)):
        a = f(z)
        w.grad = None
        ((a @ w - a @ goal) ** 2 / 2).backward()
        w.data -= 0.5 * w.grad
        path.append(w.numpy().copy())
    return np.array(path)


paths = {"sigmoid": learn_goal(ag.sigmoid), "tanh": learn_goal(np.tanh)}

figure, axes = plt.subplots(1, 2, figsize=(9, 4.9), sharex=True, sharey=True, layout="constrained")
for ax, (name, path) in zip(axes, paths.items(), strict=True):
    mixed = np.mean(np.diff(path, axis=0).prod(axis=1) < 0)
    print(f"{name}: {mixed:.0%} of the updates raise one weight and lower the other")
    ax.plot(*path.T, ".-", color="C3", lw=1, label="60 updates")
    ax.plot(*path[0], "o", color="black", label="start")
    ax.plot(*goal, "*", color="C0", ms=14, label="goal")
    ax.set(title=f"Inputs from {name}", xlabel="w₁", ylabel="w₂", aspect="equal")
    ax.legend()
figure.suptitle("With positive inputs, no update can head straight for the goal")
nn.plot.save(figure, out / "zigzag.png")

# %% [markdown]
# ## Deltas vanish through sigmoids
#
# The sigmoid's slope is at most ¼. Unless the weights make up for it, ten layers shrink a delta by
# $4^{10}$, a million, or more. We start each network at the scale usual for its activation:
# Xavier's for sigmoid and tanh, and He's for ReLU. On a log axis, a constant factor is a straight line.


# %%
def deep(name, depth=10, width=32):
    initialise = nn.init.kaiming_normal_ if name == "ReLU" else nn.init.xavier_normal_
    layers = []
    for inputs in [2] + [width] * (depth - 1):
        layers += [nn.Linear(inputs, width), activations[name]]
        initialise(layers[-2].weight)
    return nn.Sequential(*layers, nn.Linear(width, 1))


def hidden_deltas(model):
    return list(nn.layer_deltas(model, loss_fn, x, y).values())[:-1]


nn.seed(0)
deep_models = {name: deep(name) for name in ["sigmoid", "tanh", "ReLU"]}

figure, ax = plt.subplots(figsize=(7, 4.2), layout="constrained")
for name, model in deep_models.items():
    sizes = hidden_deltas(model)
    print(f"{name}: the first layer's delta is {sizes[0] / sizes[-1]:.2g} times the tenth's")
    ax.semilogy(range(1, len(sizes) + 1), sizes, "o-", label=name)
ax.set(title="What is left of the delta in each layer", ylabel="‖δ‖", xticks=range(1, 11))
ax.set_xlabel("hidden layer (deltas travel from right to left)")
ax.grid(alpha=0.3)
ax.legend()
nn.plot.save(figure, out / "vanishing.png")

# %% [markdown]
# A histogram shows more than a norm does. The sigmoids' outputs huddle around ½, and the range of
# δ shrinks with each layer that it comes back through.

# %%
picture = nn.draw(deep_models["sigmoid"], loss_fn, x, y, show="histograms")
nn.plot.save(picture, out / "histograms.png")

# %% [markdown]
# `nn.diagnose` looks for such troubles in any model.

# %%
vanishing = nn.diagnose(deep_models["sigmoid"], loss_fn, x, y)
print(vanishing)

# %% [markdown]
# ## One large update kills ReLUs
#
# A ReLU passes its delta whole when it is on, and not at all when it is off. If an update leaves a
# neuron off for every sample, its weights get no gradient, so it stays off. It is **dead**.
#
# We train on small images of digits for five epochs, take a single step at a rate far too large,
# and then carry on at the old rate.


# %%
def accident(rate, seed=0):
    nn.seed(seed)
    model = nn.Sequential(nn.Linear(64, 40), nn.ReLU(), nn.Linear(40, 10))
    cross_entropy, optimizer = nn.CrossEntropyLoss(), nn.optim.SGD(model.parameters(), lr=0.1)
    activity, accuracy = [], []

    def note(*_):
        activity.append(np.mean(nn.predict(model[:2], images) > 0, axis=0))
        accuracy.append(nn.evaluate(model, cross_entropy, images, labels).accuracy)

    nn.fit(model, cross_entropy, optimizer, images, labels, 5, callbacks=[note], progress=False)
    optimizer.lr = rate
    cross_entropy(model(images[:32]), labels[:32]).backward()
    optimizer.step()
    optimizer.lr = 0.1
    note()
    nn.fit(model, cross_entropy, optimizer, images, labels, 10, callbacks=[note], progress=False)
    return model, np.array(activity), accuracy


(images, labels), _ = nn.data.digits()
injured, activity, accuracy = accident(rate=100)
dead = np.sum(activity == 0, axis=1)
print(f"dead of 40: {dead[4]} before the large step, {dead[5]} just after, {dead[-1]} at the end")
print(
    f"accuracy: {accuracy[4]:.0%} before, {accuracy[5]:.0%} just after, {accuracy[-1]:.0%} at the end"
)

figure, ax = plt.subplots(figsize=(8.5, 5), layout="constrained")
order = np.lexsort([activity[5], activity[-1] > 0])
colors = plt.colormaps["Blues"].with_extremes(bad="C3")
image = ax.imshow(
    np.ma.masked_equal(activity[:, order].T, 0), colors, aspect="auto", vmin=0, vmax=1
)
ax.set_xticks(range(16), [*range(1, 6), "large\nstep", *range(6, 16)])
ax.set(title="Red neurons are dead: off for every sample", xlabel="epoch", ylabel="hidden neuron")
figure.colorbar(image, label="share of the samples for which it is on")
nn.plot.save(figure, out / "dead_relus.png")

# %% [markdown]
# The survivors take over and the accuracy recovers, which hides the damage. The dead stay dead.

# %% [markdown]
# ## Things to try
#
# 1. Pass `lambda z: ag.sigmoid(z) - 0.5` to `learn_goal`, and then `ag.relu`. Which one zigzags?
# 2. Multiply the weights of the deep sigmoid network by 4, then by 20. Can you keep the deltas
#    from vanishing without making them explode?
# 3. Call `accident` at rates of 1, 10 and 1,000. Why does even the largest leave most neurons alive?
