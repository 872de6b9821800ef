# %% [markdown]
# # 8. Handwritten digits
#
# The network that learned XOR can learn to read. It only needs to be wider: 784 inputs, one for
# each pixel, then 30 hidden neurons, then 10 outputs, one for each digit. The target $y$ is 1 at
# the right digit and 0 elsewhere, and the answer is the output that fires most.
#
# We train on the first 50,000 images of MNIST and compare our choices on the other 10,000, the
# validation set. The test images are kept for the final mark.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/08_digits")

try:
    (images, labels), (x_test, y_test) = nn.data.mnist()
except OSError:
    print("MNIST is not available, so this run uses the packaged 8x8 digits.")
    (images, labels), (x_test, y_test) = nn.data.digits()

count, pixels = len(images) * 5 // 6, images.shape[1]
targets = nn.data.one_hot(labels)
x, y, validation = images[:count], targets[:count], (images[count:], targets[count:])

figure = nn.plot.images(x[:20], labels[:20], "Training images and their labels")
nn.plot.save(figure, out / "images.png")

# %% [markdown]
# ## The classic recipe
#
# Every neuron is a sigmoid, and every weight and bias starts from $N(0, 1)$. The cost of a batch
# of $m$ images with outputs $a$ is
#
# $$C = \frac{1}{m} \sum \tfrac12 \lVert a - y \rVert^2 .$$
#
# Ten images are enough to tell roughly which way is down, so we step after every ten, at rate 3.
# This is stochastic gradient descent. One pass over all the images is an epoch, and we make 30.


# %%
def network(hidden=30, scaled=False, seed=0):
    nn.seed(seed)
    model = nn.Sequential(
        nn.Linear(pixels, hidden), nn.Sigmoid(), nn.Linear(hidden, 10), nn.Sigmoid()
    )
    for layer in model[::2]:
        nn.init.normal_(layer.weight, std=1 / np.sqrt(layer.in_features) if scaled else 1)
        nn.init.normal_(layer.bias)
    return model


def train(model, loss_fn, epochs):
    optimizer = nn.optim.SGD(model.parameters(), lr=3)
    return nn.fit(model, loss_fn, optimizer, x, y, epochs, batch_size=10, validation=validation)


model, quadratic = network(), nn.QuadraticLoss()
history = train(model, quadratic, epochs=30)
answers = nn.predict(model, x_test).argmax(axis=1)
accuracy = np.mean(answers == y_test)
print(f"Test accuracy after 30 epochs: {accuracy:.2%}")

figure = nn.plot.curves(history)
figure.suptitle(f"{pixels}-30-10, sigmoid, quadratic cost")
nn.plot.save(figure, out / "curves.png")

# %% [markdown]
# On MNIST most starts end near 95%. Now and then one is held near 85%, for a while or for good,
# by a digit that it never names. We will meet one below.
#
# ## What it learned
#
# A hidden neuron has one weight for each pixel, so its weights are an image. Ink on blue excites
# it, and ink on orange holds it back. These look like noise with a faint pattern in the middle:
# the random start is still there. A weight's gradient is its input times δ, so the weights of
# pixels that are always blank never move at all.


# %%
figure = nn.plot.weights(model[0], "Hidden weights after the classic recipe")
nn.plot.save(figure, out / "weights.png")

# %% [markdown]
# Some of the mistakes would trouble you too. Others would not.

# %%
wrong = np.flatnonzero(answers != y_test)
captions = [f"{y_test[i]} read as {answers[i]}" for i in wrong]
figure = nn.plot.images(x_test[wrong], captions, "Mistakes on the test images", most=30)
nn.plot.save(figure, out / "mistakes.png")

# %%
nn.plot.save(nn.plot.confusion(model, x_test, y_test), out / "confusion.png")

# %% [markdown]
# There are too many weights to draw one by one. The layers view shows the same backward pass with
# one card for each layer, here on the first mistake. The delta goes on to the pixels: more ink on an
# orange one would lower the cost.

# %%
picture = nn.draw(model, quadratic, x_test[wrong[:1]], nn.data.one_hot(y_test[wrong[:1]], 10))
nn.plot.save(picture, out / "layers.png")

# %% [markdown]
# ## Two repairs
#
# **Cross-entropy.** Under the quadratic cost an output's delta is $(a - y)\,a(1 - a)$. An output
# that is sure and wrong has $a(1 - a) \approx 0$, so it learns least when it has most to learn.
# That is how a digit gets lost. Under cross-entropy, $-y \log a - (1 - y) \log(1 - a)$, the factor
# cancels and the delta is $a - y$. `BCEWithLogitsLoss` applies the last sigmoid itself, so we cut
# ours off. Here is one output at $z = -6$ that should have said 1.

# %%
z = np.array([-6.0])
quadratic_delta = ag.grad(lambda z: quadratic(ag.sigmoid(z), [1.0]))(z)[0]
cross_entropy = nn.BCEWithLogitsLoss()
cross_entropy_delta = ag.grad(lambda z: cross_entropy(z, [1.0]))(z)[0]
print(f"Its delta: {quadratic_delta:.4f} quadratic, {cross_entropy_delta:.4f} cross-entropy")

# %% [markdown]
# Seed 8 is picked because it is unlucky on MNIST. From the very same weights, the quadratic cost
# loses a digit and cross-entropy does not.

# %%
never_named = {}
for name, loss_fn, layers in [("quadratic", quadratic, 4), ("cross-entropy", cross_entropy, 3)]:
    unlucky = network(seed=8)[:layers]
    score = train(unlucky, loss_fn, epochs=2).val_accuracy[-1]
    named = nn.predict(unlucky, validation[0]).argmax(axis=1)
    never_named[name] = np.setdiff1d(range(10), named).tolist()
    print(f"{name:>13}: {score:.1%} after two epochs; digits never named: {never_named[name]}")

# %% [markdown]
# **A scaled start.** A sum over $n$ lit pixels with weights from $N(0, 1)$ has a spread of about
# $\sqrt{n}$, so most hidden neurons begin on the flat ends of the sigmoid, where little delta gets
# through. Drawing the weights with a spread of $1 / \sqrt{\text{inputs}}$ starts them on the slope.


# %%
def share_saturated(model):
    a = nn.predict(model[:2], x[:1000])
    return np.mean((a < 0.05) | (a > 0.95))


saturated = {"N(0, 1)": share_saturated(network()), "scaled": share_saturated(network(scaled=True))}
for start, share in saturated.items():
    print(f"{start:>8} start: {share:.0%} of hidden activations are below 0.05 or above 0.95")

repaired = network(scaled=True)[:-1]
runs = {
    "quadratic": history,
    "cross-entropy": train(network()[:-1], cross_entropy, epochs=10),
    "cross-entropy, scaled start": train(repaired, cross_entropy, epochs=10),
}

figure, ax = plt.subplots(figsize=(6.5, 4), layout="constrained")
for name, run in runs.items():
    first, tenth = run.val_accuracy[0], run.val_accuracy[9]
    print(f"{name:>28}: {first:.2%} after one epoch, {tenth:.2%} after ten")
    ax.plot(range(1, run.epochs + 1), 100 * np.array(run.val_accuracy), ".-", label=name)
ax.set(title="What the two repairs gain", xlabel="epoch", ylabel="validation accuracy (%)")
ax.grid(alpha=0.25)
ax.legend()
nn.plot.save(figure, out / "repairs.png")

# %% [markdown]
# From a start that lost no digit, cross-entropy alone gains little: it is insurance. The scaled
# start gains more, and on MNIST it needs only a few epochs to pass the classic recipe's 30. (With
# the 64 pixels of the packaged digits there is less to repair, and no gain to see.) Its weights
# show what was learned and little else: strokes and blobs.

# %%
nn.plot.save(nn.plot.weights(repaired[0], "Hidden weights after a scaled start"), out / "main.png")

# %% [markdown]
# ## How many hidden neurons?
#
# No formula gives the best number, but there are rules of thumb for a first guess: stay between
# the number of outputs and the number of inputs; take their geometric mean,
# $\sqrt{\text{inputs} \times \text{outputs}}$, which is 89 for MNIST; have no more weights than training
# images, which allows about 60. Then let the validation set decide.

# %%
rule_of_thumb = round(np.sqrt(pixels * 10))
by_size = {}
for hidden in sorted({5, 10, 30, rule_of_thumb}):
    run = train(network(hidden, scaled=True)[:-1], cross_entropy, epochs=3)
    by_size[hidden] = run.val_accuracy[-1]
    print(f"{hidden:3} hidden neurons: {by_size[hidden]:.2%} after three epochs")

# %% [markdown]
# ## Things to try
#
# - Train seed 8 for all 30 epochs under the quadratic cost. Does it find its lost digit, and what
#   does that look like in the curves?
# - Train the classic recipe at rate 0.01, and at rate 100. Could you tell from the curves alone
#   which is which?
# - Shuffle the pixels, in the same way for every image. You can no longer read them. Can the
#   network? What does that say about how much it knows of shapes?
