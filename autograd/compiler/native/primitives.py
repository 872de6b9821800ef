"""Two things that the generated loops need, and numba's Python cannot say."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _pointer(context: Any, array: Any) -> Any:
    """An array's memory. Indexing it skips numpy's negative indices, so loops can use SIMD."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(signature.args[0])(context, builder, args[0]).data

    element = types.uint8 if array.dtype == types.boolean else array.dtype
    return types.CPointer(element)(array), build


def _plus(context: Any, total: Any, term: Any) -> Any:
    """A sum whose terms may be added in any order, and so several at a time."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=("reassoc",))

    return total(total, total), build


pointer, plus = intrinsic(_pointer), intrinsic(_plus)
