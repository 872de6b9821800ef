# %% [markdown]
# # 9. Dataflow graphs
#
# So far each line computed its number at once, and the graph was a record of what had happened.
# TensorFlow 1 did it the other way round: **build first, run later**. An expression only adds a
# node to a graph, and a **session** sends numbers through it. Even a step of gradient descent,
#
# $$w \leftarrow w - \text{rate} \cdot \frac{\partial J}{\partial w},$$
#
# is then a few more nodes. That is harder to debug. In return the whole computation is known before
# it runs, so it can be drawn, pruned or compiled.

# %%
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn
from autograd import dataflow as df

out = Path("runs/09_dataflow")

# %% [markdown]
# ## Constants, placeholders and variables
#
# A **constant** never changes. A **placeholder** is a slot that we feed at each run. A **variable**
# keeps its number from run to run. New nodes go into the **default graph**, which we empty first, so
# that running this cell twice does not build everything twice.

# %%
df.reset_default_graph()
b = df.constant(1.0, name="b")
t = df.placeholder(shape=[None], name="t")  # None: any length will do
w = df.Variable(2.0, name="w")
line = w * t + b
print(line)  # no numbers yet

nn.plot.save(df.get_default_graph().draw(), out / "main.png")

# %% [markdown]
# ## Sessions
#
# The graph only says how a variable starts. The number itself lives in a session, and is not there
# until its initialiser has run. An **assignment** is a node too: building it changes nothing.

# %%
session = df.Session()
try:
    session.run(line, {t: [0, 1, 2]})
except RuntimeError as error:
    print(error)

session.run(df.global_variables_initializer())
double = w.assign(2 * w)
before = session.run(line, {t: [0, 1, 2]})
session.run(double)  # only what it needs is computed, so t is not fed
after = session.run(line, {t: [0, 1, 2]})
print("before the assignment has run:", before, "and after:", after)

with df.Session() as second:
    second.run(w.initializer)
    held = session.run(w), second.run(w)
print("w in the two sessions:", *held)

# %% [markdown]
# ## Two graphs
#
# Inside `as_default()`, new nodes go into a graph of our choice. Graphs share nothing.

# %%
other = df.Graph()
with other.as_default():
    c = df.constant(5.0, name="c")

print("c * c =", df.Session(other).run(c * c))
try:
    c * w
except ValueError as error:
    print(error)

# %% [markdown]
# ## XOR as a graph
#
# Here is lesson 4's network, from a start that did not get stuck there. `gradients` adds the
# backward pass to the graph, and `train` groups one assignment for each variable. Training is
# running that one node many times.

# %%
x, y = nn.data.xor()
nn.seed(2)
model = nn.Sequential(nn.Linear(2, 2), nn.Sigmoid(), nn.Linear(2, 1), nn.Sigmoid())
for parameter in model.parameters():
    nn.init.uniform_(parameter, -1, 1)


def cost_of(x, y, W1, b1, W2, b2):
    a = ag.sigmoid(x @ W1.T + b1)
    y_hat = ag.sigmoid(a @ W2.T + b2)
    return -np.log(np.where(y, y_hat, 1 - y_hat)).mean()


starts = dict(zip(["W1", "b1", "W2", "b2"], [p.numpy() for p in model.parameters()], strict=True))
graph = df.Graph()
with graph.as_default():
    inputs, targets = df.placeholder([None, 2], name="x"), df.placeholder([None, 1], name="y")
    variables = [df.Variable(start, name) for name, start in starts.items()]
    cost = cost_of(inputs, targets, *variables)
    grads = df.gradients(cost, variables)
    train = df.group(*[v.assign_sub(0.5 * g) for v, g in zip(variables, grads, strict=True)])

with df.Session(graph) as trainer:
    trainer.run(df.global_variables_initializer())
    by_session = [trainer.run([cost, train], {inputs: x, targets: y})[0] for _ in range(2000)]
print(f"{len(graph.nodes)} nodes; the cost went from {by_session[0]:.3f} to {by_session[-1]:.3f}")

# %% [markdown]
# ## TensorBoard
#
# TensorBoard reads a folder of logs. Its Graphs tab shows the graph, and its Scalars tab the curve.

# %%
if find_spec("tensorboardX"):
    with nn.TensorBoard(out / "logs") as board:
        board.add_graph(graph)
        for epoch, each in enumerate(by_session, 1):
            board.add_scalar("cost", each, epoch)
    print(f"To see the logs: pip install tensorboard, then tensorboard --logdir {out / 'logs'}")
else:
    print(
        "tensorboardX is not installed, so there are no logs. To get it: pip install tensorboardX"
    )

# %% [markdown]
# ## The graph without the building: `jit`
#
# Today's libraries let us write ordinary code, and find the graph by watching it run. `ag.jit`
# records a whole step (forward, backward and update) and writes it out as plain numpy.

# %%
parameters = [ag.Tensor(start, name, requires_grad=True) for name, start in starts.items()]
optimizer = nn.optim.SGD(parameters, lr=0.5)


@ag.jit
def step(x, y):
    optimizer.zero_grad()
    loss = cost_of(x, y, *parameters)
    loss.backward()
    optimizer.step()
    return loss


by_jit = [step(x, y).item() for _ in range(2000)]
print(f"Our function ran {step.recordings} times in 2,000 steps. The rest ran this:\n")
print(step.source)

# %% [markdown]
# No node and no graph is left. Read it beside the lines that we derived by hand in lesson 4:
#
# | Lesson 4 | In the generated code |
# |---|---|
# | `a = sigmoid(W1 @ x.T + b1)`, and `y_hat` | twice: `dot`, `+=`, and a sigmoid made of `exp` and `divide` |
# | `delta2 = y_hat - y.T` | many lines, back through the mean, the `log`, the `where` and the sigmoid |
# | `delta1 = W2.mT @ delta2 * a * (1 - a)` | a product with `W2`, then with `a` times one minus `a` |
# | `delta1 @ x / 4`, `delta1.mean(-1)` | a product with `x`, and a sum over the samples |
# | `p - 0.5 * grad` | four subtractions, one for each parameter |
#
# On paper we cancelled $\hat y(1 - \hat y)$, and the compiler knows no such algebra. But it does
# reuse arrays (`*=`, `out=`) wherever it can tell that they are no longer needed.
#
# All three ways of running it are the same gradient descent.

# %%
eager = nn.optim.SGD(model.parameters(), lr=0.5)
by_eager = nn.fit(model, nn.BCELoss(), eager, x, y, 2000, None, progress=False, jit=False).loss

figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
ax.plot(by_eager, linewidth=7, alpha=0.3, label="line by line, as in lesson 4")
ax.plot(by_session, label="a graph in a session")
ax.plot(by_jit, "k:", label="jit")
ax.set(title="XOR, trained in three ways from one start", xlabel="epoch", ylabel="cost")
ax.legend()
nn.plot.save(figure, out / "costs.png")

# %% [markdown]
# ## Things to try
#
# 1. Put a `print` into `cost_of`. How often does it print for the session's 2,000 steps, and how
#    often for `jit`'s? Why?
# 2. In the first session, run `w.assign(w + 1)` in a loop, and watch `len(w.graph.nodes)`. This was a
#    well-known way to slow TensorFlow 1 down. Mend it.
# 3. Give `step` the optimizer `nn.optim.SGD(parameters, lr=0.5, momentum=0.9)`, and find the
#    momentum in the generated code.
