"""One nest of loops over a shape, with constant bounds and strides."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from autograd import ops
from autograd.ops import Op, Shape

LANES = 16
"""How many numbers a loop takes at a time. As float32, they fill two registers of AVX2."""
_START = {ops.add: "0.0", ops.maximum: "-inf", ops.minimum: "inf"}
MOST_FLOAT32_TERMS = 256
"""A longer running sum loses digits, unless it is kept in float64."""
IN_HALVES, ALONE = "for half in team.halves():", "with team.alone():"
"""The first line of a nest that two threads can share, and of one that they cannot."""
_FEWEST_HALVED = 100_000  # statements times elements: a few microseconds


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
        self.sizes[dtype] += math.ceil(size / LANES) * LANES  # so that each starts a vector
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
    in_vectors: bool = True
    """Whether its innermost loop takes several elements at a time."""
    in_turn: set[int] = field(default_factory=set)
    """The axes along which each element waits for the one before it."""
    may_raise: bool = False
    _accesses: list[tuple[Place, Shape]] = field(default_factory=list)

    def index(self, place: Place, strides: Shape) -> str:
        """A placeholder for the position that these strides pick. It is written at the end."""
        self._accesses.append((place, strides))
        return f"{{{len(self._accesses) - 1}}}"

    def element(self, place: Place, strides: Shape) -> str:
        return f"{place.pointer}[{self.index(place, strides)}]"

    def lines(self, scratch: Scratch, may_halve: bool = False) -> list[str]:
        """The source of the whole nest. If it may, a large one is done in halves."""
        levels = self._levels()
        indices = [_index(place, strides, levels) for place, strides in self._accesses]
        code = _Code([*self.before], [line.format(*indices) for line in self.body])
        for reduction in self.reductions:
            filled_in = reduction._replace(term=reduction.term.format(*indices))
            _reduce(code, filled_in, levels, scratch)
        is_halved = may_halve and self._suits_halves()
        lines = code.body
        for depth, level in reversed(list(enumerate(levels))):
            is_innermost = depth == len(levels) - 1
            kind, arguments = "one_by_one", str(level.length)
            if is_innermost and self.in_vectors:
                kind = "in_vectors"
                arguments += ", 1" if level.axis in self.in_turn else ""
            arguments += ", half=half" if is_halved and depth == 0 else ""
            lines = block(f"for i{depth} in {kind}({arguments}):", lines)
            if is_innermost:
                lines = code.opening + lines + code.closing
        lines = code.before + lines + code.after
        return block(IN_HALVES, lines) if is_halved else lines

    def _suits_halves(self) -> bool:
        is_independent = not (self.reductions or self.in_turn or self.may_raise)
        return is_independent and math.prod(self.shape) * len(self.body) >= _FEWEST_HALVED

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
        # A very short row would leave its vector nearly empty, so go down the columns.
        if len(levels) > 1 and 4 * levels[-1].length <= min(levels[-2].length, LANES):
            levels[-2:] = reversed(levels[-2:])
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
    is_long_sum = combine is ops.add and math.prod(lengths) > MOST_FLOAT32_TERMS * size
    precision = "float64" if is_long_sum else dtype
    statements = code.body
    if levels and strides[levels[-1].axis] == 0:  # the innermost loop's total stays in a register
        total = f"total{len(code.opening)}"
        arguments = f"{combine.name}, {_START[combine]}, '{precision}', {lengths[-1]}"
        code.opening.append(f"{total} = Total({arguments})")
        code.body.append(f"{total}.take({term}, i{len(levels) - 1})")
        total += ".result()"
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
    statements.append(f"{element} = {combine.name}({element}, {term})")


def block(first: str, lines: Iterable[str]) -> list[str]:
    return [first, *(f"    {line}" for line in lines)]


def fill(place: Place, size: int, value: str) -> list[str]:
    """Code that sets each element `i` of an array to `value`."""
    return [f"for i in in_vectors({size}):", f"    {place.pointer}[{place.start} + i] = {value}"]


def _element(place: Place, strides: Shape, levels: list[_Level]) -> str:
    return f"{place.pointer}[{_index(place, strides, levels)}]"


def _index(place: Place, strides: Shape, levels: list[_Level]) -> str:
    steps = [strides[level.axis] for level in levels]
    terms = [f"i{k}" if step == 1 else f"i{k} * {step}" for k, step in enumerate(steps) if step]
    return " + ".join([*terms, place.start])
