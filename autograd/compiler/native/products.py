"""Small matrix products, a tile at a time, with each tile's sums kept in vector registers.

BLAS first copies its matrices into a layout of its own, which at these sizes takes longer than the
product. Here the sizes and strides are known when compiling, so nothing needs copying.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

_REGISTERS, _REGISTER_BYTES = 12, 32
"""What the sums may take. With AVX2 that leaves four registers for the factors."""
_INDEX = ir.IntType(64)


class _Matrix(NamedTuple):
    memory: ir.Value
    row_stride: int
    column_stride: int


class _Product:
    """Writes the machine code for y = a @ b or, with a `factor`, for y += factor·(a @ b)."""

    def __init__(
        self, builder: ir.IRBuilder, matrices: list[_Matrix], terms: int, factor: ir.Value | None
    ) -> None:
        self.builder, self.terms, self.factor = builder, terms, factor
        self.y, self.a, self.b = matrices
        self.number = self.y.memory.type.pointee
        self.size = 4 if self.number == ir.FloatType() else 8
        self.lanes = _REGISTER_BYTES // self.size

    def along_rows(self, rows: int, columns: int) -> None:
        """For a b whose rows lie together: a row of y is a sum of those, each times a number of a."""
        registers = -(-columns // self.lanes)
        registers = min(registers, 2 if registers % 3 else 3)
        for column, width in self._stretches(columns, registers * self.lanes):
            parts = [
                (start, min(self.lanes, width - start)) for start in range(0, width, self.lanes)
            ]
            for row, height in self._stretches(rows, min(_REGISTERS // registers, 6)):
                totals = {(i, part): self._total(part[1]) for i in range(height) for part in parts}
                for term, _ in self._stretches(self.terms, 1):
                    for (i, (start, count)), total in totals.items():
                        of_a = self._load(self.a, self._plus(row, i), term, 1)
                        of_b = self._load(self.b, term, self._plus(column, start), count)
                        self._add(total, self._spread(of_a, count), of_b)
                for (i, (start, _)), total in totals.items():
                    self._store(
                        self._plus(row, i), self._plus(column, start), self.builder.load(total)
                    )

    def by_dot_products(self, rows: int, columns: int) -> None:
        """For when the rows of a and the columns of b lie together."""
        for column, width in self._stretches(columns, 3):
            for row, height in self._stretches(rows, 4):
                places = list(itertools.product(range(height), range(width)))
                totals = {place: self._total(self.lanes) for place in places}
                for term, count in self._stretches(self.terms, self.lanes):
                    for i, j in places:
                        of_a = self._load(self.a, self._plus(row, i), term, count)
                        of_b = self._load(self.b, term, self._plus(column, j), count)
                        self._add(totals[i, j], self._padded(of_a), self._padded(of_b))
                for (i, j), total in totals.items():
                    self._store(self._plus(row, i), self._plus(column, j), self._sum(total))

    def _stretches(self, length: int, step: int) -> Iterator[tuple[ir.Value, int]]:
        """A loop over whole stretches, and then what is left: where each starts, and its length."""
        if length >= step:
            with cgutils.for_range(self.builder, _INDEX(length // step)) as loop:
                yield self.builder.mul(loop.index, _INDEX(step)), step
        if rest := length % step:
            yield _INDEX(length - rest), rest

    def _plus(self, index: ir.Value, more: int) -> ir.Value:
        return self.builder.add(index, _INDEX(more))

    def _address(self, matrix: _Matrix, row: ir.Value, column: ir.Value, count: int) -> ir.Value:
        builder = self.builder
        down = builder.mul(row, _INDEX(matrix.row_stride))
        offset = builder.add(down, builder.mul(column, _INDEX(matrix.column_stride)))
        vector = ir.VectorType(self.number, count)
        return builder.bitcast(builder.gep(matrix.memory, [offset]), vector.as_pointer())

    def _load(self, matrix: _Matrix, row: ir.Value, column: ir.Value, count: int) -> ir.Value:
        return self.builder.load(self._address(matrix, row, column, count), align=self.size)

    def _store(self, row: ir.Value, column: ir.Value, sums: ir.Value) -> None:
        count = sums.type.count
        if self.factor is not None:
            one = self.builder.bitcast(self.factor, ir.VectorType(self.number, 1))
            sums = self._times_plus(
                self._spread(one, count), sums, self._load(self.y, row, column, count)
            )
        self.builder.store(sums, self._address(self.y, row, column, count), align=self.size)

    def _total(self, count: int) -> ir.Value:
        return cgutils.alloca_once_value(self.builder, ir.VectorType(self.number, count)(None))

    def _add(self, total: ir.Value, left: ir.Value, right: ir.Value) -> None:
        self.builder.store(self._times_plus(left, right, self.builder.load(total)), total)

    def _times_plus(self, left: ir.Value, right: ir.Value, start: ir.Value) -> ir.Value:
        fused = ("contract",)
        return self.builder.fadd(start, self.builder.fmul(left, right, flags=fused), flags=fused)

    def _shuffled(self, vector: ir.Value, lanes: list[int]) -> ir.Value:
        """These lanes of it. The one past its end is 0."""
        order = ir.VectorType(ir.IntType(32), len(lanes))(lanes)
        return self.builder.shuffle_vector(vector, vector.type(None), order)

    def _spread(self, single: ir.Value, count: int) -> ir.Value:
        return self._shuffled(single, [0] * count)

    def _padded(self, vector: ir.Value) -> ir.Value:
        return self._shuffled(vector, [min(i, vector.type.count) for i in range(self.lanes)])

    def _sum(self, total: ir.Value) -> ir.Value:
        vector = self.builder.load(total)
        while half := vector.type.count // 2:
            halves = (self._shuffled(vector, [*range(i, i + half)]) for i in (0, half))
            vector = self.builder.fadd(*halves)
        return vector


def _product(
    context: object,
    pointers: types.BaseTuple,
    layout: types.StringLiteral,
    factor: types.Type,
) -> tuple[Signature, Callable[..., ir.Value]] | None:
    """`pointers` are y, a and b. `layout` has rows, columns, terms, and then two strides for each."""
    if not isinstance(layout, types.StringLiteral):
        return None  # numba asks again, with the text itself
    rows, columns, terms, *strides = map(int, layout.literal_value.split())

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        memories = cgutils.unpack_tuple(builder, args[0])
        matrices = list(map(_Matrix, memories, strides[::2], strides[1::2]))
        product = _Product(builder, matrices, terms, None if factor == types.none else args[2])
        if matrices[2].column_stride == 1:
            product.along_rows(rows, columns)
        else:
            product.by_dot_products(rows, columns)
        return context.get_dummy_value()

    return types.void(pointers, layout, factor), build


product = intrinsic(prefer_literal=True)(_product)
