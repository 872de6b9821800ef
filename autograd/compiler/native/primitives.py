"""What the generated loops need, and numba's Python cannot say."""

from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

_Definition = tuple[Signature, Callable[..., ir.Value]]
"""What numba asks of a primitive: its types, and a function that writes its machine code."""


def _pointer(context: object, array: types.Array) -> _Definition:
    """An array's memory. Indexing it skips numpy's negative indices, so loops can use SIMD."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        return context.make_array(signature.args[0])(context, builder, args[0]).data

    element = types.uint8 if array.dtype == types.boolean else array.dtype
    return types.CPointer(element)(array), build


def _plus(context: object, total: types.Float, term: types.Float) -> _Definition:
    """A sum whose terms may be added in any order, and so several at a time."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        return builder.fadd(*args, flags=("reassoc",))

    return total(total, total), build


def _further(context: object, start: types.CPointer, count: types.Integer) -> _Definition:
    """The memory that begins so many elements on."""

    def build(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        return builder.gep(args[0], [args[1]])

    return start(start, types.int64), build


pointer, plus, further = intrinsic(_pointer), intrinsic(_plus), intrinsic(_further)
