"""What is checked: a computation that can be run again and again, at one point or another."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from autograd.arrays.arguments import as_operand
from autograd.calls import gradients, is_one_array
from autograd.graph import Node
from autograd.hooks import read, rebind
from autograd.ops import Array, Numbers
from autograd.support.nesting import arranged, leaves
from autograd.tensor import Tensor
from autograd.value import Value

Output = Tensor | Array
"""All of a function's results in a row: a Tensor, or an array of Values or of numbers."""
Point = Mapping[Node, Numbers]
"""Other numbers for some of the leaves."""


@dataclass
class Problem:
    """A computation, and the float64 leaves that it starts from. They are the checker's own."""

    leaves: dict[Node, str]
    """Each with its name."""
    run: Callable[[], object]
    by_hand: Callable[[Array], list[Array]] | None = None
    """Given a seed, the gradient of each leaf, in the place of a backward pass."""
    only_the_sum: bool = False
    """Whether `by_hand` knows no seed but all ones."""

    @property
    def size(self) -> int:
        """How many numbers the leaves have."""
        return sum(map(np.size, self.here().values()))

    def here(self) -> Point:
        """The numbers that the leaves have now."""
        return {leaf: read(leaf) for leaf in self.leaves}

    def output(self) -> Output:
        """Run the computation."""
        flat = [as_operand(part).reshape(-1) for part in parts(self.run())]
        output: Output = flat[0] if len(flat) == 1 else np.concatenate(flat)
        return output

    def results_at(self, point: Point) -> Numbers:
        """The results with some leaves moved, or NaN if that is outside the function's domain."""
        with moved_to(point):
            try:
                return numbers(self.output())
            except ArithmeticError, ValueError:
                return np.nan

    def nearby(self, distance: float) -> Point:
        """A point where each number is larger, by up to this fraction of itself or of 1."""
        rng = np.random.default_rng(0)
        return {
            leaf: x + distance * rng.uniform(0.5, 1, np.shape(x)) * np.maximum(1, np.abs(x))
            for leaf, x in self.here().items()
        }

    def derivative(self) -> Problem:
        """The backward pass as a computation of its own. Its gradients are second derivatives."""
        output = self.output()
        seed = np.random.default_rng(1).uniform(0.5, 1.5, output.size)
        seed[1::2] *= -1
        delta: Output
        if isinstance(output, Tensor):
            delta = Tensor(seed, requires_grad=True)
            added: dict[Node, str] = {delta: "δ"}
        else:
            delta = np.array([Value(number) for number in seed])
            added = {value: f"δ[{i}]" for i, value in enumerate(delta)}

        def run() -> object:
            return gradients((self.output() * delta).sum(), list(self.leaves), symbolic=True)

        return Problem(self.leaves | added, run)


@contextmanager
def moved_to(point: Point) -> Iterator[None]:
    """Give some leaves other numbers for a while."""
    before = {leaf: read(leaf) for leaf in point}
    for leaf, x in point.items():
        rebind(leaf, np.asarray(x) if isinstance(leaf, Tensor) else float(x))
    try:
        yield
    finally:
        for leaf, x in before.items():
            rebind(leaf, x)


def parts(result: object) -> list[object]:
    """A function may return one thing, or lists, tuples and dicts of them."""
    return leaves(result, _is_part_of(result)) or [result]


def like_result(result: object, new_parts: list[Array]) -> object:
    """One array for each part, arranged as the result is."""
    whole = arranged(result, new_parts, _is_part_of(result))
    return tuple(whole) if isinstance(whole, list) else whole


def _is_part_of(result: object) -> Callable[[object], bool]:
    return lambda x: x is not result and is_one_array(x)


def numbers(output: Output) -> Array:
    """The results as float64."""
    if isinstance(output, Tensor):
        return np.array(read(output), float)
    if output.dtype.kind in "fiub":
        return output.astype(float)
    if not all(isinstance(x, Value | float | int | np.floating | np.integer) for x in output):
        raise TypeError(f"The function has to return real numbers, and it returned {output}.")
    return np.array([read(x) if isinstance(x, Value) else x for x in output], float)
