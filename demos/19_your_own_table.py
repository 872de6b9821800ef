# %% [markdown]
# # 19. Your own table
#
# The data of a project is a spreadsheet, with names, words, units and gaps. A network takes only
# numbers, and learns well only if they are of about the same size. In this lesson we go from a CSV
# file to a saved model and its answers for new rows. On the way we skip one step, to see what it
# was for.

# %%
import csv
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nn

out = Path("runs/19_your_own_table")
out.mkdir(parents=True, exist_ok=True)

# %% [markdown]
# ## A spreadsheet
#
# These birds are made up, by the lines below. Like a real file, this one has a title, a ring number
# and a date that say nothing about a bird, some empty cells, and a word in two spellings.

# %%
rng = np.random.default_rng(0)
ducks = {  # wing in mm, mass in g, bill in mm, and the chance of being seen on a lake
    "teal": (200, 500, 38, 0.3),
    "wigeon": (245, 750, 35, 0.5),
    "pochard": (215, 850, 46, 0.8),
}
rows = []
for i in range(300):
    kind = rng.choice(list(ducks))
    wing, mass, bill, on_lake = ducks[kind]
    water = "lake" if rng.random() < on_lake else rng.choice(["marsh", "river"])
    sizes = [
        round(rng.normal(wing, 10)),
        round(rng.normal(mass, 130)),
        round(rng.normal(bill, 2), 1),
    ]
    rows.append([1001 + i, f"2026-10-{1 + i // 10:02}", *sizes, water, kind])
rows[4][2] = rows[80][2] = rows[17][-1] = ""
rows[9][5] = rows[9][5].upper()

header = ["ring", "seen", "wing mm", "mass g", "bill mm", "water", "kind"]
with (out / "birds.csv").open("w", newline="") as file:
    csv.writer(file).writerows([["Ducks, made up by a program"], [], header, *rows])
print(*(out / "birds.csv").read_text().splitlines()[:8], sep="\n")

# %% [markdown]
# ## From cells to numbers
#
# `nn.data.table` holds out a fifth of the rows, and says what it did with each column.
#
# - A number is **standardised**: $x = (\text{number} - \text{mean}) / \text{deviation}$. The mean and
#   the deviation come from the training rows alone, so that the held-out rows stay a fair test.
# - A word becomes a **one-hot** row. To write 0, 1 and 2 for lake, marsh and river would say that a
#   marsh lies halfway between the other two.
# - The ring is left out. A network could learn each bird's kind from it by heart, and know nothing
#   about the next.

# %%
nn.seed(0)
table = nn.data.table(out / "birds.csv", target="kind")
(x, y), test = table
encoding = table.encoding

print(f"\nRow {table.training_rows[0]} of the file becomes")
for name, number in zip(encoding.inputs, x[0], strict=True):
    print(f"  {name:14}{number:6.2f}")
print(f"with the label {y[0]}, for {encoding.classes[y[0]]}.")

# %% [markdown]
# ## Train and diagnose
#
# The encoding tells us the sizes of the first and the last layer. An accuracy means little until we
# compare it with that of always giving the commonest answer.

# %%
loss_fn = nn.CrossEntropyLoss()


def new_model():
    nn.seed(1)
    inputs, classes = len(encoding.inputs), len(encoding.classes)
    return nn.Sequential(nn.Linear(inputs, 8), nn.Tanh(), nn.Linear(8, classes))


def train(x, validation):
    model = new_model()
    optimizer = nn.optim.SGD(model.parameters(), lr=0.1)
    options = {"validation": validation, "progress": False}
    return model, nn.fit(model, loss_fn, optimizer, x, y, epochs=40, **options)


model, history = train(x, test)
commonest = np.mean(test[1] == np.bincount(y).argmax())
print(f"held out: {history.val_accuracy[-1]:.0%} right, against {commonest:.0%} by one answer")
healthy = nn.diagnose(model, loss_fn, x, y)
print(healthy)

# %%
nn.plot.save(nn.plot.confusion(model, *test, names=encoding.classes), out / "confusion.png")

# %% [markdown]
# ## One column that is not scaled
#
# Now we put the mass back into grams, and change nothing else. The network has the same information,
# and with the right weights it could give the same answers.

# %%
column = encoding.inputs.index("mass g")
mass = next(each for each in encoding.columns if each.name == "mass g")


def in_grams(x):
    x = x.copy()
    x[:, column] = mass.mean + mass.deviation * x[:, column]
    return x


spoiled, spoiled_history = train(in_grams(x), (in_grams(test[0]), test[1]))
print(f"held out: {spoiled_history.val_accuracy[-1]:.0%} right")
findings = nn.diagnose(spoiled, loss_fn, in_grams(x), y)
print(findings)

# %% [markdown]
# The deltas tell why. A hidden neuron computes $z = w \cdot x + b$. With a weight of 0.2 and a mass of
# 700, $z$ is about 140, far out on the flat end of tanh. On the way back
#
# $$\delta_z = \delta_a \, (1 - \tanh^2 z)$$
#
# so no delta gets through. Each weight's gradient is $\delta_z$ times its input. So the one large column
# stops the learning for **all** the columns, the well-scaled ones too.


# %%
def first_pass(x):
    """z and δ of each hidden neuron for each bird, before any training."""
    first, activation, last = new_model()
    z = first(x)
    loss_fn(last(activation(z)), y).backward()
    return z.numpy().ravel(), len(x) * z.grad.ravel()  # each bird's own δ, without the mean's 1/n


runs = {"standardised": (x, history), "mass in grams": (in_grams(x), spoiled_history)}
silent = {}
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
for name, (inputs, run) in runs.items():
    z, delta = first_pass(inputs)
    silent[name] = np.mean(np.abs(delta) < 1e-6)
    left.plot(z, np.tanh(z), ".", ms=4, label=name)
    middle.plot(z, delta, ".", ms=3, label=f"|δ| < 10⁻⁶ for {silent[name]:.0%}")
    right.plot(range(1, run.epochs + 1), 100 * np.array(run.val_accuracy), lw=2)
left.set(title="Forward: each hidden neuron, for each bird", ylabel="tanh z")
middle.set(title="Backward: its delta", ylabel="δ", ylim=(-0.35, 0.65))
for ax in (left, middle):
    ax.set(xlabel="z (a log scale beyond ±3)")
    ax.set_xscale("symlog", linthresh=3)
    ax.set_xticks([-100, -10, 0, 10, 100], ["−100", "−10", "0", "10", "100"])
    ax.legend(loc="upper left", markerscale=3)
right.axhline(100 * commonest, color="gray", ls="--", lw=1, label="always the commonest kind")
right.set(title="Held-out accuracy", xlabel="epoch", ylabel="%", ylim=(0, 102))
right.legend(loc="lower right")
nn.plot.save(figure, out / "main.png")

# %% [markdown]
# ## Save it, and answer for new birds
#
# The weights alone are of no use tomorrow. A new row has to be scaled by the *same* means and
# deviations, and its words put in the same places. So the encoding goes into the file too.

# %%
nn.save(model, out / "model.safetensors", encoding=encoding)

loaded = new_model()
nn.load(loaded, out / "model.safetensors")
saved = nn.load_encoding(out / "model.safetensors")
new_birds = [
    {"wing mm": 198, "mass g": 480, "bill mm": 38.5, "water": "marsh"},
    {"wing mm": 250, "mass g": 790, "bill mm": 34.0, "water": "river"},
    {"water": "Lake", "bill mm": 47.0, "mass g": 900, "wing mm": 212},
]
answers = saved.decode(nn.predict(loaded, saved.encode(new_birds)))
print(answers)

# %% [markdown]
# Two commands do all of this for a file of your own, and the first writes a report as well:
#
# ```text
# chalkgrad train runs/19_your_own_table/birds.csv --target kind --out runs/ducks
# chalkgrad predict runs/ducks new-birds.csv
# ```

# %% [markdown]
# ## Things to try
#
# 1. Give the mass in kilograms, and then in tonnes. Which of them still learns, and why is a column
#    that is too small less of a danger than one that is too large?
# 2. Use ReLU, which has no flat end above 0, with the mass in grams. Compare the gradient of the
#    mass's weights with the others'. Is there a learning rate that suits both?
# 3. Take `target="mass g"`. The network then needs one output and `nn.MSELoss()`, and `decode` gives grams.
# 4. Keep the ring, with `numbers="ring"`. Does it help on the held-out rows?
