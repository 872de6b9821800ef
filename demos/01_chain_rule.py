# %% [markdown]
# # 1. The chain rule
#
# To train a network we ask the same question of every weight: if it grew a little, how much would
# the loss $L$ change? The answer, $\partial L / \partial w$, is the weight's **gradient**.
#
# A network is a long chain of small steps, and each step knows its own **local** derivative. The
# chain rule multiplies them. If $x$ goes into $y$, and $\delta_y = \partial L / \partial y$, then
#
# $$\delta_x = \delta_y \cdot \frac{\partial y}{\partial x}$$
#
# Backpropagation starts from $\delta_L = 1$ and applies this rule to each edge, going backward.

# %%
from collections import defaultdict
from pathlib import Path

import autograd as ag
import nn

out = Path("runs/01_chain_rule")

# %% [markdown]
# ## One neuron, forward
#
# A neuron weighs its input, adds a bias and squashes the result: $z = wx + b$, $a = \sigma(z)$. We
# want it to answer 1 for $x = 1.5$, so the loss is $L = (a - 1)^2$.
#
# A `Value` is a number that remembers how it was computed.

# %%
w, b = ag.Value(0.8), ag.Value(-0.4)
x = 1.5

wx = w * x
z = wx + b
a = z.sigmoid()
error = a - 1
loss = error**2
print(f"z = {z:.3f}, a = {a:.3f}, loss = {loss:.4f}")

# %% [markdown]
# ## And backward
#
# Start at the loss and follow the deltas back. Along each edge, the delta from above is multiplied
# by the local derivative, and passed on. In a notebook, `ag.draw(loss).player()` does it step by step.

# %%
loss.backward()
nn.plot.save(ag.draw(loss), out / "main.png")

# %% [markdown]
# Here is the same pass as you would write it on paper.

# %%
print(ag.explain(loss))

# %% [markdown]
# Multiplying the local derivatives along the path from $L$ to $w$ gives
#
# $$\frac{\partial L}{\partial w} = 2(a - 1) \cdot a(1 - a) \cdot x$$
#
# We can check that with no calculus at all: nudge $w$, and see how far the loss moves.


# %%
def loss_at(weight):
    return (ag.sigmoid(weight * x + b.data) - 1) ** 2


by_hand = 2 * (a.data - 1) * a.data * (1 - a.data) * x
by_nudging = (loss_at(w.data + 1e-6) - loss_at(w.data - 1e-6)) / 2e-6
print(f"dL/dw: engine {w.grad:.6f}, by hand {by_hand:.6f}, by nudging {by_nudging:.6f}")

# %% [markdown]
# The gradient is negative, so a larger $w$ has a lower loss. A step against the gradient is all
# that learning is.

# %%
loss_after = loss_at(w.data - 1.0 * w.grad)
print(f"one step takes the loss from {loss:.4f} to {loss_after:.4f}")

# %% [markdown]
# ## Where a value is used twice, deltas add
#
# In $f = (p + q)(q + 1)$, a nudge to $q$ moves both factors, and $f$ feels both changes. So $q$
# receives a delta from each of its uses, and its gradient is their sum:
#
# $$\delta_x = \sum_{y \text{ that use } x} \delta_y \cdot \frac{\partial y}{\partial x}$$

# %%
p, q = ag.Value(2.0), ag.Value(1.0)
left, right = p + q, q + 1
f = left * right
f.backward()

arrivals = [step.passed for step in ag.trace(f).steps if step.input is q]
print(f"q receives {arrivals}, so its gradient is {q.grad}")
nn.plot.save(ag.draw(f), out / "used_twice.png")

# %% [markdown]
# ## A node must wait for all of its deltas
#
# Take $b = a + a$ and $c = b + b$. Then $c = 4a$, so the gradient of $a$ is 4.
#
# The obvious program is a recursion: add a delta to an input's gradient, and go straight on into
# that input. Every op here is a sum, so every local derivative is 1.

# %%
a = ag.Value(1.0)
b = a + a
c = b + b


def naive_backward(node, grads):
    for source in node.inputs:
        grads[source] += grads[node]
        print(f"  {names[node]} passes {grads[node]:g} to {names[source]}")
        naive_backward(source, grads)


names = {a: "a", b: "b", c: "c"}
naive = defaultdict(float, {c: 1.0})
naive_backward(c, naive)
print(f"naive recursion says dc/da = {naive[a]:g}")

# %% [markdown]
# It says 6. When $b$ has heard from only one of its two uses, it passes on 1. Later it passes on
# its full gradient, 2, which contains that first 1 again.
#
# The cure is to visit each node once, after every node that uses it. That is called a reverse
# topological order, and it is the order that `backward()` takes. It is also fast: each edge is
# crossed once, while the recursion walks every path, and the paths double with each such line.

# %%
patient = defaultdict(float, {c: 1.0})
for node in [c, b, a]:
    for source in node.inputs:
        patient[source] += patient[node]

c.backward()
print(f"waiting gives dc/da = {patient[a]:g}, and the engine gives {a.grad:g}")
nn.plot.save(ag.draw(c), out / "waiting.png")

# %% [markdown]
# ## Things to try
#
# 1. Start the neuron at `w = -8`. Its answer is now badly wrong, yet the gradient is tiny. Find the
#    edge on which the delta disappears.
# 2. Write a formula of your own, and fill in `ag.draw(f, blanks=True)` on paper. Check your
#    answers against `print(ag.explain(f))`.
# 3. Add `d = c + c`. Predict what the naive recursion says for the gradient of `a`, and how many
#    lines it prints. Then run it.
