# %% [markdown]
# # 11. Transfer learning
#
# The early layers of lesson 10's network found strokes and bends, and those are not peculiar to
# any one digit. So a network that has learned one task from plenty of data, the **source**, should
# have a head start on a related task with very little, the **target**. Split it in two,
#
# $$\hat y = \text{head}(\text{body}(x)),$$
#
# keep the body, and replace the head. Our source is the digits 0 to 4. Our target is 5 to 9, with
# only ten images of each.

# %%
import copy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn

out = Path("runs/11_transfer_learning")

try:
    (x, y), (x_test, y_test) = nn.data.mnist()
    source_epochs = 1
except OSError:
    print("MNIST is not available, so this run uses the packaged 8x8 digits, enlarged.")
    (x, y), (x_test, y_test) = nn.data.digits(side=28)
    source_epochs = 20

x, x_test = x.reshape(-1, 1, 28, 28), x_test.reshape(-1, 1, 28, 28)
source = x[y < 5], y[y < 5]
target_test = x_test[y_test >= 5], y_test[y_test >= 5] - 5

rng, draws = np.random.default_rng(0), []
for _ in range(5):  # ten images are a lottery, so every experiment is run on five draws
    rows = np.ravel([rng.choice(np.flatnonzero(y == d), 10, replace=False) for d in range(5, 10)])
    draws.append((x[rows], y[rows] - 5))

figure = nn.plot.images(draws[0][0], title="The whole training set of the first draw", most=50)
nn.plot.save(figure, out / "target.png")

# %% [markdown]
# ## Learn the source
#
# The body is lesson 10's network without its last layer. It turns an image into 256 features.


# %%
def conv_body():
    first = nn.Sequential(nn.Conv2d(1, 8, 5), nn.ReLU(), nn.MaxPool2d(2))
    return first + nn.Sequential(nn.Conv2d(8, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten())


def one_layer():
    return nn.Sequential(nn.Linear(256, 5))


def train(model, x, y, epochs):
    optimizer = nn.optim.Adam(model.parameters(), lr=0.003)
    return nn.fit(model, loss_fn, optimizer, x, y, epochs, batch_size=64, progress=False)


def trained_on(data, make_body=conv_body):
    nn.seed(0)
    body = make_body()
    train(body + one_layer(), *data, source_epochs)
    return body


loss_fn = nn.CrossEntropyLoss()
body = trained_on(source)

# %% [markdown]
# ## Replace the head
#
# There are two ways to go on. We can **freeze** the body and train the new head alone, which this
# course calls *fine-tuning*. Or we can train all the layers, so that the source only supplied the
# starting weights: *pre-training*. (Elsewhere you will hear "feature extraction" for the first, and
# "fine-tuning" for the second.)
#
# A frozen weight needs no gradient, so the backward pass stops at the first layer that learns.

# %%
model = copy.deepcopy(body).freeze() + one_layer()
print(model)
nn.plot.save(nn.draw(model, loss_fn, *draws[0]), out / "frozen.png")

# %% [markdown]
# ## Does it help?
#
# Each experiment gets the same five draws and the same 60 steps, and is marked on all the test
# images of 5 to 9. The new head may also be two layers.

# %%
scores = {}


def experiment(name, make_body, make_head=one_layer):
    scores[name] = np.zeros(len(draws))
    for i, draw in enumerate(draws):
        nn.seed(i)
        model = make_body() + make_head()
        train(model, *draw, epochs=60)
        scores[name][i] = nn.evaluate(model, loss_fn, *target_test).accuracy
    print(f"{name:>36}: {scores[name].mean():.1%}")


def both_ways(name, body):
    experiment(f"{name}, frozen", lambda: copy.deepcopy(body).freeze())
    experiment(f"{name}, all trained", lambda: copy.deepcopy(body))


def two_layers():
    return nn.Sequential(nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 5))


experiment("from scratch", conv_body)
both_ways("digits 0-4", body)
experiment("digits 0-4, frozen, two new layers", lambda: copy.deepcopy(body).freeze(), two_layers)

# %% [markdown]
# ## Without convolution
#
# A dense neuron learns a template of the whole image, and a template for 0 to 4 says less about
# 5 to 9 than a stroke does.


# %%
def dense_body():
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU())


experiment("MLP from scratch", dense_body)
both_ways("MLP, digits 0-4", trained_on(source, dense_body))

# %% [markdown]
# ## From an unrelated source
#
# Pictures of clothes are not digits, but they do have edges. Digits with their pixels shuffled
# have the same labels and the same ink, and no strokes at all.

# %%
shuffled = source[0].reshape(-1, 784)[:, rng.permutation(784)].reshape(-1, 1, 28, 28)
both_ways("shuffled pixels", trained_on((shuffled, source[1])))

try:
    (clothes, kinds), _ = nn.data.fashion_mnist()
except OSError:
    print("Fashion-MNIST is not available, so this run leaves the clothes out.")
else:
    both_ways("clothes", trained_on((clothes[kinds < 5].reshape(-1, 1, 28, 28), kinds[kinds < 5])))

# %%
figure, ax = plt.subplots(figsize=(8, 5), layout="constrained")
percent, places = 100 * np.array(list(scores.values())), np.arange(len(scores))
ax.axvline(percent[0].mean(), color="grey", linestyle="--", label="convolutions from scratch")
ax.scatter(percent, places.repeat(len(draws)), alpha=0.4, label="one draw")
ax.scatter(percent.mean(axis=1), places, marker="D", color="C1", label="mean of five")
ax.set_yticks(places, [f"{name}: {each.mean():.1%}" for name, each in scores.items()])
ax.set(xlabel="test accuracy on 5 to 9 (%)")
ax.invert_yaxis()
ax.grid(alpha=0.25)
figure.suptitle("Learning 5 to 9 from ten images each, by where the body came from")
figure.legend(loc="outside lower center", ncols=3)
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# On MNIST the related source is worth about four points. Freezing does at least as well as training
# everything, since fifty images have little to teach the body, and a second new layer adds nothing.
# The MLP gains about two points over its own start from scratch, and only if all of it is trained.
# Neither unrelated source helps, and frozen they do harm, which is called *negative transfer*. Edges
# alone were not enough: it matters what the source taught.
#
# The packaged digits show no gain. They are so alike that fifty give about 95% from scratch.
#
# ## Things to try
#
# - Give the target 1 image of each digit, and then 100. Where is the gain largest, and where does
#   training all the layers overtake freezing?
# - Freeze the first convolution only, with `[:3].freeze()`, and draw the backward pass again.
# - Freeze a body that was never trained: `lambda: conv_body().freeze()`. How much of the score
#   comes from the shape of the network alone?
