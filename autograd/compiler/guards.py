"""What a recording took for granted. Each is a line of Python that a replay checks first."""

import operator
from collections.abc import Callable

import numpy as np

from autograd.compiler.kinds import PLAIN, fixed_parts
from autograd.compiler.program import Namespace
from autograd.ops import Array


def same(a: object, b: object) -> bool:
    """The same object, or plain data that is equal and of the same type."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, (list, tuple)) and isinstance(b, (list, tuple)):
        return len(a) == len(b) and (all(map(operator.is_, a, b)) or all(map(same, a, b)))
    if isinstance(a, dict) and isinstance(b, dict):
        return same([*a, *a.values()], [*b, *b.values()])
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=a.dtype.kind == "f")  # type: ignore[attr-defined,arg-type]
    if isinstance(a, (float, np.floating)):
        return repr(a) == repr(b)  # NaN is the same as NaN, and −0 is not the same as 0
    return isinstance(a, (*PLAIN, set)) and bool(a == b)


class Guards:
    def __init__(self) -> None:
        self.names = Namespace(np=np, same=same, parts=fixed_parts)
        self.conditions: dict[str, None] = {}

    def add(self, *conditions: str) -> None:
        self.conditions |= dict.fromkeys(conditions)

    def like(self, place: str, array: Array) -> list[str]:
        """That `place` holds an array of this shape and dtype."""
        return [
            f"{place}.shape == {array.shape}",
            f"{place}.dtype == {self.names.name(array.dtype)}",
        ]

    def compiled(self) -> Callable[[], bool]:
        """A function that says whether they all hold. One that raises does not."""
        test = "\n            and ".join(self.conditions) or "True"
        lines = ["try:", f"    return ({test})", "except Exception:", "    return False"]
        return self.names.define("\n    ".join(["def holds():", *lines]), "holds")
