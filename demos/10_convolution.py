# %% [markdown]
# # 10. Depth and convolution
#
# Lesson 8's network does not know which pixels are neighbours, and it has to learn a stroke anew
# at every place where one can appear. AlexNet, which won the ImageNet contest in 2012, stacked
# four ideas that do better. Here they are in small.
#
# - **Convolution** slides one small filter over the image, so the same few weights serve
#   everywhere: $z_{r,c} = b + \sum_{i,j} w_{i,j}\, x_{r+i,\,c+j}$. A weight is used many times, so
#   its deltas add up, as in lesson 1.
# - **ReLU**, $\max(0, z)$, passes the delta back whole wherever it is on, so depth does not fade it.
# - **Pooling** keeps the largest of each 2×2 block. A small shift then matters less, and the next
#   filter sees twice as far. Only the largest gets a delta.
# - **Dropout** silences neurons at random during training, so that none can rely on another.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn

out = Path("runs/10_convolution")

try:
    (x, y), (x_test, y_test) = nn.data.mnist()
    epochs = 3
except OSError:
    print("MNIST is not available, so this run uses the packaged 8x8 digits, enlarged.")
    (x, y), (x_test, y_test) = nn.data.digits(side=28)
    epochs = 20

x, x_test = x.reshape(-1, 1, 28, 28), x_test.reshape(-1, 1, 28, 28)  # one channel: grey

# %% [markdown]
# ## The network
#
# It has a quarter of the weights of lesson 8's. On MNIST it makes a quarter of the mistakes.


# %%
def network(dropout=0.25):
    nn.seed(0)
    return nn.Sequential(
        nn.Conv2d(1, 8, 5),  # 8 maps of 24×24
        nn.ReLU(),
        nn.MaxPool2d(2),  # 12×12
        nn.Conv2d(8, 16, 5),  # 16 maps of 8×8
        nn.ReLU(),
        nn.MaxPool2d(2),  # 4×4
        nn.Flatten(),
        nn.Dropout(dropout),
        nn.Linear(16 * 4 * 4, 10),
    )


def train(model, x, y, epochs, validation):
    optimizer = nn.optim.Adam(model.parameters(), lr=0.003)
    return nn.fit(model, loss_fn, optimizer, x, y, epochs, batch_size=64, validation=validation)


model, loss_fn = network(), nn.CrossEntropyLoss()
print(model)
history = train(model, x, y, epochs, (x_test, y_test))
accuracy = history.val_accuracy[-1]
print(f"Test accuracy after {epochs} epochs: {accuracy:.2%}")

# %% [markdown]
# ## The backward pass, down to the pixels
#
# Here is the test image that the network is least sure of. Above is what each layer makes of it, and
# below is the delta that comes back. Pooling passes it only to the largest of each block, so the
# maps before a pooling are dotted. A convolution spreads it out again. At the input, more ink on
# an orange pixel would lower the loss.

# %%
unsure = np.argmin(nn.functional.softmax(nn.predict(model, x_test), 1).max(axis=1))
sample = x_test[[unsure]], y_test[[unsure]]
model.eval()  # no dropout
nn.plot.save(nn.draw(model, loss_fn, *sample), out / "layers.png")

# %% [markdown]
# A small convolution can be followed number by number. Open the page, and step through its windows.

# %%
tiny = nn.Sequential(nn.Conv2d(1, 1, 3), nn.ReLU(), nn.Flatten(), nn.Linear(9, 10))
patch = sample[0][:, :, 4::5, 4::5].round(1)
nn.plot.save(nn.draw(tiny, loss_fn, patch, sample[1], view="windows"), out / "windows.html")

# %% [markdown]
# ## What each layer responds to
#
# The first filters work on pixels, so we can look at them directly. Each one turns the image into
# a map of where its pattern is found.

# %%
nn.plot.save(nn.plot.weights(model[0]), out / "filters.png")

# %%
digit = x_test[:1]
maps = nn.predict(model[:2], digit)[0]
captions = ["the image", *(f"filter {i}" for i in range(len(maps)))]
shown = [digit[0, 0, 2:-2, 2:-2], *(maps / maps.max())]
figure = nn.plot.images(shown, captions, "Where each filter of the first layer fires")
nn.plot.save(figure, out / "maps.png")

# %% [markdown]
# Deeper weights work on maps, and mean little to the eye. So we ask the data: which patches of
# the test images excite a neuron most? A neuron sees 5×5 pixels in the first convolution, 14×14 in
# the second, and the whole image in the last layer. Nobody asked for it, but the answers go from
# strokes, to parts such as bends and loops, to digits. (A blank tile is a filter that ink only
# turns down.)


# %%
def favourites(layers, size, stride, top=30):
    """For each channel, the mean of the patches that excite it most, one from each image."""
    some = x_test[:2000]
    maps = nn.predict(layers, some)
    maps = maps.reshape(len(some), maps.shape[1], -1)
    windows = np.lib.stride_tricks.sliding_window_view(some[:, 0], (size, size), axis=(1, 2))
    windows = windows[:, ::stride, ::stride]
    means = []
    for channel in maps.swapaxes(0, 1):
        best = np.argsort(-channel.max(axis=1))[:top]
        rows, columns = np.unravel_index(channel[best].argmax(axis=1), windows.shape[1:3])
        means.append(windows[best, rows, columns].mean(axis=0))
    return np.array(means)


patches = {
    "First convolution, 5×5 pixels: strokes": favourites(model[:1], size=5, stride=1),
    "Second convolution, 14×14 pixels: parts": favourites(model[:4], size=14, stride=2),
    "Last layer, 28×28 pixels: digits": favourites(model, size=28, stride=1),
}

figure = plt.figure(figsize=(8, 5.6), layout="constrained")
figure.suptitle("What excites each neuron most (mean of 30 patches)", fontweight="bold")
bands = figure.subfigures(3, height_ratios=[1.2, 2.1, 1.1])
for band, rows, (title, means) in zip(bands, [1, 2, 1], patches.items(), strict=True):
    band.suptitle(title)
    for ax, mean in zip(band.subplots(rows, len(means) // rows).flat, means, strict=True):
        ax.imshow(mean, cmap="gray_r", vmin=0, vmax=1)
        ax.set(xticks=[], yticks=[])
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## Dropout
#
# In training, each input of the last layer is set to 0 with probability $p$, and the rest are
# divided by $1 - p$ to keep the mean. In testing nothing is dropped. It matters most when there are
# few enough images to memorise, so we give the network only 500. Without dropout the training loss
# goes to 0 while the loss on new images turns and climbs.

# %%
few, held_out = (x[:500], y[:500]), (x[-900:], y[-900:])
runs = {f"dropout {p}": train(network(p), *few, 50, held_out) for p in (0.0, 0.5)}
for name, run in runs.items():
    print(f"{name}: {run.summary()}")

figure = nn.plot.curves(runs)
figure.suptitle("Learning from 500 images, with and without dropout")
nn.plot.save(figure, out / "dropout.png")

# %% [markdown]
# ## Things to try
#
# - Shift the test images two pixels to the right, with `np.roll(x_test, 2, axis=3)`. How much does
#   this network lose, and how much does lesson 8's?
# - Put `nn.Sigmoid()` in the place of each ReLU. Compare the first epoch, and the deltas in the
#   layers view, with `show="norms"`.
# - Train on `nn.data.fashion_mnist()`. What are the parts now?
