"""While a function is recorded, its questions about a stand-in's type get the real thing's answer."""

import numpy as np

from autograd.compiler.traced import Traced, TracedList


def _real(x: object) -> object:
    if isinstance(x, TracedList):
        return []
    return x.instruction.value if isinstance(x, Traced) else x


class _Type:
    """`type(x)`, and `isinstance(x, type)`."""

    def __call__(self, x: object, *more: object) -> object:
        return type(_real(x), *more)

    def __instancecheck__(self, x: object) -> bool:
        return isinstance(x, type)


TYPE_TESTS: dict[int, object] = {
    id(isinstance): lambda x, kind: isinstance(_real(x), kind),
    id(hasattr): lambda x, name: hasattr(_real(x), name),
    id(np.isscalar): lambda x, isscalar=np.isscalar: isscalar(_real(x)),
    id(type): _Type(),
}
