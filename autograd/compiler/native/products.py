"""Small matrix products, a tile at a time, with each tile's sums kept in vector registers.

BLAS first copies its matrices into a layout of its own, which at these sizes takes longer than the
product. Here the sizes and strides are known when compiling, so nothing needs copying.
"""

import itertools
import math
from typing import NamedTuple

from autograd.compiler.native.control import Memory, Run, Variable, folded, in_vectors, one_by_one
from autograd.compiler.native.vectors import Number, add, cast, times_plus

_REGISTERS, _REGISTER_BYTES = 12, 32
"""What the sums may take. With AVX2 that leaves four registers for the factors."""
_FEW_TERMS, _FEW_COLUMNS = 16, 5


class Matrix(NamedTuple):
    memory: Memory
    row_stride: int
    column_stride: int

    def turned(self) -> Matrix:
        return Matrix(self.memory, self.column_stride, self.row_stride)

    def position(self, row: Number | Run, column: Number | Run) -> Number | Run:
        return row * self.row_stride + column * self.column_stride  # type: ignore[operator]

    def at(self, row: Number | Run, column: Number | Run) -> Number:
        return self.memory[self.position(row, column)]


def product(
    y: Matrix,
    a: Matrix,
    b: Matrix,
    sizes: tuple[int, int, int],
    factor: Number | None,
    half: Number | None = None,
) -> None:
    """y = a @ b or, with a `factor`, y += factor·(a @ b). With a `half`, only that half of y.

    The sizes are rows, columns and terms.
    """
    rows, columns, terms = sizes
    if columns < _FEW_COLUMNS < rows and a.row_stride == 1:  # yᵀ = bᵀ @ aᵀ fills its vectors better
        y, a, b, rows, columns = y.turned(), b.turned(), a.turned(), columns, rows
    tiles = _Tiles(y, a, b, terms, factor)
    if b.column_stride != 1:
        for across in in_vectors(columns, 3, half):
            for down in in_vectors(rows, 4):
                tiles.by_dot_products(down, across)
        return
    registers = math.ceil(columns / tiles.lanes)
    registers = min(registers, 2 if registers % 3 else 3)
    if terms <= _FEW_TERMS:  # b stays in the cache, and y is best gone through in order
        for down in in_vectors(rows, 4, half):
            for across in in_vectors(columns, registers * tiles.lanes):
                tiles.along_rows(down, across)
    else:
        for across in in_vectors(columns, registers * tiles.lanes, half):
            for down in in_vectors(rows, min(_REGISTERS // registers, 8)):
                tiles.along_rows(down, across)


class _Tiles:
    def __init__(self, y: Matrix, a: Matrix, b: Matrix, terms: int, factor: Number | None) -> None:
        self.y, self.a, self.b, self.terms, self.factor = y, a, b, terms, factor
        self.dtype = y.memory.dtype
        self.lanes = _REGISTER_BYTES // self.dtype.itemsize

    def along_rows(self, rows: Run, columns: Run) -> None:
        """For a b whose rows lie together: a row of y is a sum of those, each times a number of a."""
        parts = [
            Run(columns.start + first, min(self.lanes, columns.count - first))
            for first in range(0, columns.count, self.lanes)
        ]
        places = list(itertools.product(rows.lanes(), parts))
        totals = [self._zeros(part.count) for _, part in places]
        for term in one_by_one(self.terms):
            for (row, part), total in zip(places, totals, strict=True):
                total.set(times_plus(self.a.at(row, term), self.b.at(term, part), total.get()))
        for (row, part), total in zip(places, totals, strict=True):
            self._store(row, part, total.get())

    def by_dot_products(self, rows: Run, columns: Run) -> None:
        """For when the rows of a and the columns of b lie together."""
        places = list(itertools.product(rows.lanes(), columns.lanes()))
        totals = [self._zeros(self.lanes) for _ in places]
        for terms in in_vectors(self.terms, self.lanes):
            for (row, column), total in zip(places, totals, strict=True):
                of_a = self.a.at(row, terms).picked(range(self.lanes))
                of_b = self.b.at(terms, column).picked(range(self.lanes))
                total.set(times_plus(of_a, of_b, total.get()))
        for (row, column), total in zip(places, totals, strict=True):
            self._store(row, column, folded(add, total.get()))

    def _zeros(self, count: int) -> Variable:
        return Variable(cast(0, self.dtype).spread(count))

    def _store(self, row: Number, columns: Number | Run, sums: Number) -> None:
        if self.factor is not None:
            sums = times_plus(self.factor, sums, self.y.at(row, columns))
        self.y.memory[self.y.position(row, columns)] = sums
