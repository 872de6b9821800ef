# %% [markdown]
# # 15. Build your own engine
#
# So far chalkgrad has done the backward pass. Now we write an engine of our own, in four stages of
# a few lines each. On the way we make the two mistakes that are easiest to make.
#
# After each stage, `check_engine` tries our class on many expressions and says what is still wrong.
# `ag.draw` shows our graph with *our* numbers, and marks the first that is wrong.

# %%
import inspect
from pathlib import Path

import autograd as ag
import nn
from autograd.testing import check_engine

out = Path("runs/15_your_own_engine")

# %% [markdown]
# ## Stage 1: forward
#
# A `Value` holds a number. An operator makes a new one, which remembers its inputs and the op that
# made it. The names `data`, `grad`, `_prev` and `_op` are micrograd's, and `ag.draw` reads them.


# %%
class Value:
    def __init__(self, data, inputs=(), op="", label=""):
        self.data, self.grad = data, 0.0
        self._prev, self._op, self.label = inputs, op, label

    def __add__(self, other):
        return Value(self.data + other.data, (self, other), "+")

    def __mul__(self, other):
        return Value(self.data * other.data, (self, other), "*")


# %% [markdown]
# We follow one example throughout: $c = ab$, $d = c + a$ and $L = cd$. Both $a$ and $c$ are used
# twice, so the graph has two forks.


# %%
def example(cls):
    a, b = cls(2.0, label="a"), cls(3.0, label="b")
    c = a * b
    d = c + a
    loss = c * d
    c.label, d.label, loss.label = "c", "d", "L"
    return loss


def verdict():
    try:
        return str(check_engine(Value))
    except AssertionError as mistake:
        return str(mistake)


after_forward = verdict()
print(after_forward)
nn.plot.save(ag.draw(example(Value)), out / "forward.png")

# %% [markdown]
# ## Stage 2: one local rule
#
# Each op knows its own local derivatives. For a sum both are 1, and for a product each is the other
# factor. One rule does the rest, and it is the chain rule: an input's grad is the node's grad, times
# the local derivative.
#
# `backward` starts from the seed, $\partial L / \partial L = 1$, and follows the inputs down. We add
# these methods to the class that we have.


# %%
def local_derivatives(self):
    if self._op == "+":
        return [1.0, 1.0]
    if self._op == "*":
        left, right = self._prev
        return [right.data, left.data]
    return []  # a leaf has no inputs


def pass_back(self):
    for source, local in zip(self._prev, self.local_derivatives(), strict=True):
        source.grad = self.grad * local


def backward(self):
    def visit(node):
        node.pass_back()
        for source in node._prev:
            visit(source)

    self.grad = 1.0
    visit(self)


Value.local_derivatives, Value.pass_back, Value.backward = local_derivatives, pass_back, backward

after_the_rule = verdict()
print(after_the_rule)

loss = example(Value)
loss.backward()
overwritten = ag.draw(loss)
nn.plot.save(overwritten, out / "rule.png")

# %% [markdown]
# ## Stage 3: the sum at a fork
#
# $c$ changes $L$ in two ways, directly and through $d$. It gets a delta along each, 8 and 6, and the
# second has replaced the first. They have to add up. The repair is one character.


# %%
def pass_back(self):
    for source, local in zip(self._prev, self.local_derivatives(), strict=True):
        source.grad += self.grad * local


Value.pass_back = pass_back

after_the_sum = verdict()
print(after_the_sum)

loss = example(Value)
loss.backward()
counted_twice = ag.draw(loss)
nn.plot.save(counted_twice, out / "main.png")

# %% [markdown]
# ## Stage 4: the order
#
# Now $c$ is right, and what lies behind it is not. `visit` comes to $c$ twice. The first time $c$
# passes on the 8 that it has so far, and the second time all 14. So $b$ gets
# $(8 + 14) \cdot 2 = 44$, and not $14 \cdot 2 = 28$.
#
# A node has to pass its delta on once, after every node that uses it. So we first list the nodes,
# each after its inputs: a **topological order**. Then we go through the list from its end.


# %%
def backward(self):
    order = []

    def visit(node):
        if node not in order:
            for source in node._prev:
                visit(source)
            order.append(node)

    visit(self)
    self.grad = 1.0
    for node in reversed(order):
        node.pass_back()


Value.backward = backward

report = check_engine(Value)
print(report)

loss = example(Value)
loss.backward()
finished = ag.draw(loss)
nn.plot.save(finished, out / "order.png")

# %% [markdown]
# ## The same in chalkgrad
#
# That is a whole engine. Here is the heart of `autograd/value.py`. Find the seed, the order, the
# `+=` and the local rule. The local derivatives are in a table, `autograd/ops/`, where the entry for
# a product reads `lambda y, a, b: b, lambda y, a, b: a`.

# %%
print(inspect.getsource(ag.Value.__mul__))
print(inspect.getsource(ag.Value.backward))

chalkgrads = example(ag.Value)
chalkgrads.backward()
nn.plot.save(ag.draw(chalkgrads), out / "chalkgrad.png")

# %% [markdown]
# ## Things to try
#
# - Work down the list of what is not there yet: `a + 3`, then `3 + a`, `a ** 3` and `a.tanh()`.
#   Can you make `a - b` and `a / b` with no new local derivative?
# - Take out the seed, or `reversed`. Guess which number will be marked before you look.
# - `node not in order` searches the whole list. Keep a set beside it, and time a long chain. How
#   long can the chain be before `visit` runs into Python's limit on recursion?
# - Train one neuron with your engine. What do you have to do to the grads between two steps?
