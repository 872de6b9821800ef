"""Small made-up problems. Each returns float32 inputs x, with a row for each sample, and targets y.

Yes-or-no targets are a float32 column, as a model with one output gives. Classes are integer labels.
"""

import operator

import numpy as np

from autograd.ops import Array
from nn.arguments import counts
from nn.data.samples import Samples
from nn.randomness import generator

_GATES = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: not (a and b),
    "nor": lambda a, b: not (a or b),
    "xnor": operator.eq,
}


def gate(name: str) -> Samples:
    """The truth table of and, or, xor, nand, nor or xnor, for (0,0), (0,1), (1,0), (1,1)."""
    if name.lower() not in _GATES:
        raise ValueError(f"The gates are {', '.join(_GATES)}, and {name!r} is not one.")
    x = [(0, 0), (0, 1), (1, 0), (1, 1)]
    y = [[_GATES[name.lower()](a, b)] for a, b in x]
    return np.array(x, np.float32), np.array(y, np.float32)


def xor() -> Samples:
    """The four rows of XOR's truth table."""
    return gate("xor")


def moons(n: int = 200, noise: float = 0.1) -> Samples:
    """Two half circles that reach into each other."""
    side, along = _two_arms(n)
    return _points((np.exp(1j * np.pi * along) - 0.5 - 0.25j) * (1 - 2 * side), side, noise)


def circles(n: int = 200, noise: float = 0.08) -> Samples:
    """One ring inside another."""
    side, along = _two_arms(n)
    return _points(np.exp(2j * np.pi * along) * (1 - 0.55 * side), side, noise)


def spiral(n: int = 300, noise: float = 0.04, turns: float = 1.5) -> Samples:
    """Two arms that wind around each other."""
    side, along = _two_arms(n)
    return _points(
        (0.2 + 1.8 * along) * np.exp(1j * np.pi * (2 * turns * along + side)), side, noise
    )


def blobs(n: int = 300, classes: int = 3, noise: float = 0.5) -> Samples:
    """Round clouds of points, spaced around a circle of radius 2, with integer labels."""
    counts(n=n, classes=classes)
    labels = generator().permutation(n) % classes
    return _points(2 * np.exp(2j * np.pi * labels / classes), labels, noise)[0], labels


def noisy_curve(n: int = 100, noise: float = 0.2) -> Samples:
    """y = sin(πx) + noise, for x in (−1, 1). Both are columns."""
    counts(n=n)
    x = generator().uniform(-1, 1, (n, 1))
    y = np.sin(np.pi * x) + generator().normal(0, noise, (n, 1))
    return x.astype(np.float32), y.astype(np.float32)


def _two_arms(n: int) -> tuple[Array, Array]:
    """For each point, in random order: its arm, and how far along the arm it lies."""
    counts(n=n)
    order = generator().permutation(n)
    return order % 2, order / n


def _points(plane: Array, side: Array, noise: float) -> Samples:
    """Points of the complex plane as rows (x, y)."""
    x = np.column_stack([plane.real, plane.imag]) + generator().normal(0, noise, (len(plane), 2))
    return x.astype(np.float32), side.astype(np.float32)[:, None]
