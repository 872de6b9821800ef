"""A small right engine as source text, so that tests can plant bugs in it, and others in other styles."""

import heapq
import importlib.util
import itertools
import math

import numpy as np

SOURCE = """
import math


class Value:
    def __init__(self, data, _children=(), _op=""):
        self.data = data
        self.grad = 0.0
        self._prev = set(_children)
        self._op = _op
        self._backward = lambda: None

    def __add__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        out = Value(self.data + other.data, (self, other), "+")

        def add_rule():
            self.grad += out.grad
            other.grad += out.grad

        out._backward = add_rule
        return out

    def __mul__(self, other):
        other = other if isinstance(other, Value) else Value(other)
        out = Value(self.data * other.data, (self, other), "*")

        def mul_rule():
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad

        out._backward = mul_rule
        return out

    def __pow__(self, n):
        assert isinstance(n, int | float)
        out = Value(self.data**n, (self,), f"**{n}")

        def pow_rule():
            self.grad += n * self.data ** (n - 1) * out.grad

        out._backward = pow_rule
        return out

    def exp(self):
        out = Value(math.exp(self.data), (self,), "exp")

        def exp_rule():
            self.grad += out.data * out.grad

        out._backward = exp_rule
        return out

    def tanh(self):
        out = Value(math.tanh(self.data), (self,), "tanh")

        def tanh_rule():
            self.grad += (1 - out.data**2) * out.grad

        out._backward = tanh_rule
        return out

    def relu(self):
        out = Value(max(self.data, 0), (self,), "ReLU")

        def relu_rule():
            self.grad += (self.data > 0) * out.grad

        out._backward = relu_rule
        return out

    def sigmoid(self):
        e = self.exp()
        return e / (e + 1)

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __truediv__(self, other):
        return self * other**-1

    def __radd__(self, other):
        return self + other

    def __rmul__(self, other):
        return self * other

    def __rsub__(self, other):
        return -self + other

    def __rtruediv__(self, other):
        return self**-1 * other

    def backward(self):
        order, seen = [], set()

        def visit(node):
            if node not in seen:
                seen.add(node)
                for child in node._prev:
                    visit(child)
                order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(order):
            node._backward()
"""
IN_A_TUPLE = ("set(_children)", "tuple(_children)")


def planted(folder, *changes):
    """The class of SOURCE after these changes, from a file of its own."""
    source = SOURCE
    for old, new in changes:
        assert old in source, old
        source = source.replace(old, new)
    path = folder / "mine.py"
    path.write_text(source)
    spec = importlib.util.spec_from_file_location("mine", path)
    module = importlib.util.module_from_spec(spec)
    exec(compile(source, str(path), "exec"), vars(module))
    return module.Value


def with_backward(body):
    """The change that gives backward() another body."""
    old = SOURCE[SOURCE.index("        order, seen = [], set()") :]
    return old, "".join(f"        {line}\n" for line in body.splitlines())


class Stored:
    """Stored local derivatives, slots, no recursion, and plain numbers that are no nodes."""

    __slots__ = ("_op", "_prev", "birth", "data", "grad", "slopes")
    births = itertools.count()
    number = float

    def __init__(self, data, op="", *pairs):
        pairs = [(x, slope) for x, slope in pairs if isinstance(x, Stored)]
        self.data, self.grad, self._op = self.number(data), self.number(0), op
        self._prev, self.slopes = [x for x, _ in pairs], [slope for _, slope in pairs]
        self.birth = next(self.births)

    def __add__(self, other):
        return type(self)(self.data + data(other), "add", (self, 1), (other, 1))

    def __sub__(self, other):
        return type(self)(self.data - data(other), "-", (self, 1), (other, -1))

    def __rsub__(self, other):
        return type(self)(other - self.data, "-", (self, -1))

    def __neg__(self):
        return type(self)(-self.data, "-", (self, -1))

    def __mul__(self, other):
        return type(self)(self.data * data(other), "*", (self, data(other)), (other, self.data))

    def __truediv__(self, other):
        x, y = self.data, data(other)
        return type(self)(x / y, "/", (self, 1 / y), (other, -x / y**2))

    def __pow__(self, other):
        x, n = self.data, data(other)
        return type(self)(
            x**n, "pow", (self, n * x ** (n - 1)), (other, x**n * np.log(abs(x) or 1))
        )

    def log(self):
        return type(self)(np.log(self.data), "log", (self, 1 / self.data))

    def sin(self):
        return type(self)(np.sin(self.data), "sin", (self, np.cos(self.data)))

    def cube(self):
        return type(self)(self.data**3, "cube", (self, 3 * self.data**2))

    def backward(self):
        self.grad = 1
        waiting = [(-self.birth, self)]
        while waiting:
            _, node = heapq.heappop(waiting)
            for child, slope in zip(node._prev, node.slopes, strict=True):
                child.grad += slope * node.grad
                if (-child.birth, child) not in waiting:
                    heapq.heappush(waiting, (-child.birth, child))


def data(x):
    return getattr(x, "data", x)


class Single(Stored):
    __slots__ = ()
    number = np.float32


class Paths:
    """It follows every path by recursion. As in PyTorch, only leaves get a grad, which starts as None."""

    def __init__(self, data, op="", edges=()):
        self.data, self.grad, self._op, self.edges = data, None, op, edges
        self._prev = {x for x, _ in edges}

    def __add__(self, other):
        return Paths(self.data + other.data, "+", [(self, 1), (other, 1)])

    def __sub__(self, other):
        return Paths(self.data - other.data, "-", [(self, 1), (other, -1)])

    def __mul__(self, other):
        return Paths(self.data * other.data, "*", [(self, other.data), (other, self.data)])

    def cos(self):
        return Paths(math.cos(self.data), "cos", [(self, -math.sin(self.data))])

    def backward(self, delta=1.0):
        if not self.edges:
            self.grad = delta + (self.grad or 0)
        for x, slope in self.edges:
            x.backward(delta * slope)
