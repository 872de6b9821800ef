"""One nest of loops over a shape, with constant bounds and strides."""

import math
from dataclasses import dataclass, field

from autograd import ops
from autograd.ops import Op, Shape

_START = {ops.add: "0.0", ops.maximum: "-np.inf", ops.minimum: "np.inf"}


@dataclass
class Loop:
    shape: Shape
    order: Shape
    """The axes, from the outermost loop to the innermost."""
    before: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    _accesses: list[tuple[str, int, Shape]] = field(default_factory=list)
    _reductions: list[tuple[Op, int, str, int, str]] = field(default_factory=list)

    def element(self, memory: str, offset: int, strides: Shape) -> str:
        """A placeholder for the element that these strides pick. Its index is written at the end."""
        self._accesses.append((memory, offset, strides))
        return f"{{{len(self._accesses) - 1}}}"

    def count(self) -> int:
        return math.prod(self.shape)

    def reduce(
        self, combine: Op, term: str, into: tuple[str, int, Shape], size: int, precision: str
    ) -> None:
        """Combine each term into the element that `into` picks, of a result with `size` elements."""
        self.element(*into)
        self._reductions.append((combine, len(self._accesses) - 1, term, size, precision))

    def fill(self, memory: str, offset: int, size: int, value: str) -> None:
        self.before += [f"for i in range({offset}, {offset + size}):", f"    {memory}[i] = {value}"]

    def _levels(self) -> list[tuple[int, int]]:
        """(length, axis) of each loop. Axes that follow on from each other in memory share one."""
        levels: list[tuple[int, int]] = []
        for axis in (axis for axis in self.order if self.shape[axis] > 1):
            length = self.shape[axis]
            if levels and all(s[levels[-1][1]] == s[axis] * length for _, _, s in self._accesses):
                length *= levels.pop()[0]
            levels.append((length, axis))
        return levels

    def lines(self) -> list[str]:
        levels = self._levels()
        elements = []
        for memory, offset, strides in self._accesses:
            terms = [
                f"i{k}" + f" * {strides[a]}" * (strides[a] != 1)
                for k, (_, a) in enumerate(levels)
                if strides[a]
            ]
            elements.append(
                f"{memory}[{' + '.join(terms + [str(offset)] * bool(offset or not terms))}]"
            )
        opening, body, closing = [], [line.format(*elements) for line in self.body], []
        for combine, access, term, size, precision in self._reductions:
            (memory, offset, strides), element, total = (
                self._accesses[access],
                elements[access],
                f"total{access}",
            )
            term, in_register = term.format(*elements), levels and strides[levels[-1][1]] == 0
            function = "plus" if combine is ops.add else f"np.{combine.name}"
            if in_register:
                opening.append(f"{total} = {precision}({_START[combine]})")
                body.append(f"{total} = {function}({total}, {precision}({term}))")
            outer = [length for length, _ in levels[:-1]]
            if in_register and math.prod(outer) == size:
                closing.append(f"{element} = {total}")  # each element is visited just once
                continue
            self.fill(memory, offset, size, _START[combine])
            new = total if in_register else term
            merged = f"{element} + {new}" if combine is ops.add else f"{function}({element}, {new})"
            (closing if in_register else body).append(f"{element} = {merged}")
        for k, (length, _) in reversed(list(enumerate(levels))):
            body = [
                *opening,
                f"for i{k} in range({length}):",
                *(f"    {line}" for line in body),
                *closing,
            ]
            opening, closing = [], []
        return self.before + body
