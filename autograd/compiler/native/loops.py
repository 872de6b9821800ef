"""One nest of loops over a shape, with constant bounds and strides."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from autograd import ops
from autograd.ops import Op, Shape

_START = {ops.add: "0.0", ops.maximum: "-np.inf", ops.minimum: "np.inf"}
_MOST_FLOAT32_TERMS = 256
"""A longer running sum loses digits, unless it is kept in float64."""


class Place(NamedTuple):
    """Where an array starts: a pointer's name in the generated code, and a position behind it."""

    pointer: str
    offset: int = 0

    @property
    def start(self) -> str:
        """The offset, marked so that `rolling.py` can find it in the code."""
        return f"<{self.offset}>"


class Scratch:
    """Memory for arrays that only native code sees: how many numbers it needs of each dtype."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.sizes: Counter[str] = Counter()

    def reserve(self, dtype: str, size: int) -> Place:
        """Set aside room for one more array."""
        place = Place(f"{self.name}_{dtype}", self.sizes[dtype])
        self.sizes[dtype] += size
        return place


class Reduction(NamedTuple):
    """Each term is combined into the element that `strides` pick, of a result with `size` of them."""

    combine: Op
    term: str
    result: Place
    strides: Shape
    size: int
    dtype: str


class _Level(NamedTuple):
    length: int
    axis: int


@dataclass
class Loop:
    """The statements that run for each element of a shape."""

    shape: Shape
    order: Shape
    """The axes, from the outermost loop to the innermost."""
    before: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    reductions: list[Reduction] = field(default_factory=list)
    followers: list[list[str]] = field(default_factory=list)
    """Whole nests that come after it, for instructions that have loops of their own."""
    _accesses: list[tuple[Place, Shape]] = field(default_factory=list)

    def element(self, place: Place, strides: Shape) -> str:
        """A placeholder for the element that these strides pick. Its index is written at the end."""
        self._accesses.append((place, strides))
        return f"{{{len(self._accesses) - 1}}}"

    def lines(self, scratch: Scratch) -> list[str]:
        """The source of the whole nest."""
        levels = self._levels()
        elements = [_element(place, strides, levels) for place, strides in self._accesses]
        code = _Code([*self.before], [line.format(*elements) for line in self.body])
        for reduction in self.reductions:
            _reduce(
                code, reduction._replace(term=reduction.term.format(*elements)), levels, scratch
            )
        lines = code.body
        for depth in reversed(range(len(levels))):
            indented = [f"    {line}" for line in lines]
            lines = [f"for i{depth} in range({levels[depth].length}):", *indented]
            if depth == len(levels) - 1:
                lines = code.opening + lines + code.closing
        return code.before + lines + code.after

    def _levels(self) -> list[_Level]:
        """The loops of the nest. Axes that follow on from each other in memory share one."""
        in_use = [strides for _, strides in self._accesses]
        in_use += [reduction.strides for reduction in self.reductions]
        levels: list[_Level] = []
        for axis in (axis for axis in self.order if self.shape[axis] > 1):
            length = self.shape[axis]
            if levels and all(each[levels[-1].axis] == each[axis] * length for each in in_use):
                length *= levels.pop().length
            levels.append(_Level(length, axis))
        return levels


@dataclass
class _Code:
    """`before` and `after` go round the nest, `opening` and `closing` round its innermost loop."""

    before: list[str]
    body: list[str]
    opening: list[str] = field(default_factory=list)
    closing: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def _reduce(code: _Code, reduction: Reduction, levels: list[_Level], scratch: Scratch) -> None:
    combine, term, result, strides, size, dtype = reduction
    lengths = [level.length for level in levels]
    is_long_sum = combine is ops.add and math.prod(lengths) > _MOST_FLOAT32_TERMS * size
    precision = "float64" if is_long_sum else dtype
    statements = code.body
    if levels and strides[levels[-1].axis] == 0:  # the innermost loop's total stays in a register
        total = f"total{len(code.opening)}"
        function = "plus" if combine is ops.add else f"np.{combine.name}"
        code.opening.append(f"{total} = {precision}({_START[combine]})")
        code.body.append(f"{total} = {function}({total}, {precision}({term}))")
        if math.prod(lengths[:-1]) == size:  # and that is all of the element's terms
            code.closing.append(f"{_element(result, strides, levels)} = {total}")
            return
        statements, term = code.closing, total
    running = result
    if precision != dtype:
        running = scratch.reserve(precision, size)
        code.after += fill(result, size, f"{running.pointer}[{running.start} + i]")
    code.before += fill(running, size, _START[combine])
    element = _element(running, strides, levels)
    merged = (
        f"{element} + {term}" if combine is ops.add else f"np.{combine.name}({element}, {term})"
    )
    statements.append(f"{element} = {merged}")


def fill(place: Place, size: int, value: str) -> list[str]:
    """Code that sets each element `i` of an array to `value`."""
    return [f"for i in range({size}):", f"    {place.pointer}[{place.start} + i] = {value}"]


def _element(place: Place, strides: Shape, levels: list[_Level]) -> str:
    steps = [strides[level.axis] for level in levels]
    terms = [f"i{k}" if step == 1 else f"i{k} * {step}" for k, step in enumerate(steps) if step]
    return f"{place.pointer}[{' + '.join([*terms, place.start])}]"
