# %% [markdown]
# # 16. Forward and reverse
#
# The chain rule is a product of local derivatives, and a product can be worked out from either end.
# Backpropagation starts at the output. **Forward mode** starts at one input $b$, and asks of every
# node $y$ how fast it moves when $b$ moves. That is its **tangent**, $\tau_y = \partial y / \partial b$.
# If $x$ goes into $y$, then
#
# $$\tau_y = \tau_x \cdot \frac{\partial y}{\partial x}$$
#
# and where several edges go into $y$, their tangents add up. We take $e = (a + b)(b + 1)$.

# %%
import math
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import autograd as ag
import nn

out = Path("runs/16_forward_and_reverse")

a, b = ag.Value(2.0), ag.Value(1.0)
c = a + b
d = b + 1
e = c * d
nn.plot.save(ag.draw(e, forward_from=b), out / "main.png")

# %% [markdown]
# One sweep gave the derivative of *every node* with respect to *one input*. It says nothing of
# $\partial e / \partial a$. That takes a second sweep, from $a$.

# %%
print(ag.explain(e, forward_from=a))

# %% [markdown]
# Here is the backward pass of the same graph. The local derivatives are the same, and the sum has
# moved from where the paths join to where they fork. One sweep gives the derivative of *one output*
# with respect to *every node*, so we get both 2 and 5 at once.

# %%
nn.plot.save(ag.draw(e), out / "reverse.png")

# %% [markdown]
# ## Count the sweeps
#
# A function of $n$ inputs and $m$ outputs has $m \times n$ derivatives, its **Jacobian**. A forward
# sweep gives a column of it, and a backward sweep gives a row. `ag.jvp(f, (x,), (v,))` is one forward
# sweep, in which the inputs start with the tangents `v`. We build some Jacobians both ways.


# %%
def columns_of(f, x):
    return [ag.jvp(f, (x,), (one_input,))[1] for one_input in np.eye(len(x))]


def rows_of(f, x):
    return [ag.grad(lambda x, i=i: f(x)[i])(x) for i in range(len(f(x)))]


def layer(inputs, outputs):
    weights = np.random.default_rng(0).normal(size=(outputs, inputs)) / math.sqrt(inputs)
    return lambda x: np.tanh(weights @ x)


sweeps = {}
print("inputs  outputs  forward sweeps  backward sweeps  same Jacobian")
for n, m in [(1, 100), (10, 10), (100, 1)]:
    f, x = layer(n, m), np.linspace(-1, 1, n)
    columns, rows = columns_of(f, x), rows_of(f, x)
    same = np.allclose(np.transpose(columns), rows)
    sweeps[n, m] = len(columns), len(rows), same
    print(f"{n:6}  {m:7}  {len(columns):14}  {len(rows):15}  {same}")

# %% [markdown]
# Training is the last line. Every weight is an input, and there is one output, the loss. Lesson 8's
# small network has 23,860 weights: that many forward sweeps for each step, or one backward sweep.
# That is why networks use reverse mode. Its price is memory, since the values have to be kept until
# the sweep comes back, while a tangent could travel along with its value. (`ag.jvp`
# does not save that memory: it reuses the rules of the backward pass, and so keeps the graph.)
#
# ## A loss that holds a derivative
#
# The first line of the table has its uses too. Let a network $u(t)$ solve the equation $u' = -u$ with
# $u(0) = 1$. We give it no data, and only punish it for breaking the equation at some times $t_i$:
#
# $$L = \text{mean}_i \, \big(u'(t_i) + u(t_i)\big)^2 + \big(u(0) - 1\big)^2$$
#
# Both modes have their place here. Move every $t_i$ by 1, and one *forward* sweep gives all the
# slopes $u'(t_i)$, since each output depends on its own time alone. Those slopes are nodes like any
# others, so one *backward* sweep gives the gradient of $L$ for every weight.

# %%
nn.seed(0)
net = nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 1))
optimizer = nn.optim.Adam(net.parameters(), lr=0.01)
times = np.linspace(0, 3, 30).reshape(-1, 1)

losses = []
for _ in range(1000):
    u, slope = ag.jvp(net, (times,), (np.ones_like(times),))
    loss = ((slope + u) ** 2).mean() + (u[0, 0] - 1) ** 2
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

# %% [markdown]
# The solution is $e^{-t}$, which the network was never shown.

# %%
t = np.linspace(0, 6, 121)
learned = nn.predict(net, t.reshape(-1, 1)).ravel()
error = np.abs(learned - np.exp(-t))
print(f"largest error up to t = 3: {error[t <= 3].max():.4f}, and beyond: {error[t > 3].max():.4f}")

figure, (left, right) = plt.subplots(ncols=2, figsize=(9, 3.8), layout="constrained")
left.semilogy(losses)
left.set(title="How far the equation is broken", xlabel="step", ylabel="loss")
right.axvspan(0, 3, color="whitesmoke", label="where the equation was enforced")
right.plot(t, np.exp(-t), color="lightgrey", linewidth=6, label="exp(−t)")
right.plot(t, learned, label="the network")
right.set(title="A solution of u′ = −u", xlabel="t", ylabel="u")
right.legend()
nn.plot.save(figure, out / "equation.png")

# %% [markdown]
# ## Things to try
#
# - Work out `ag.draw(e, forward_from=a, blanks=True)` on paper. Why has `d` the tangent 0?
# - What does `ag.jvp(lambda a, b: (a + b) * (b + 1), (2.0, 1.0), (1.0, 1.0))` give? Say it before you run it.
# - Leave $(u(0) - 1)^2$ out of the loss. Which solution does the network find?
# - Solve $u'' = -u$ with $u(0) = 0$ and $u'(0) = 1$. For $u''$, put one `ag.jvp` inside another.
