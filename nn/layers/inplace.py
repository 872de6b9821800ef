"""What `inplace=True` does. It saves no memory here: it is for programs that count on the change."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import cast

import numpy as np

from autograd import Tensor, hooks
from autograd.hooks.overwriting import overwrite
from nn.arguments import Input, Result

_allowed = ContextVar("inplace", default=True)


def in_place(function: Callable[..., Result], x: Input) -> Result:
    """`function(x)`, also written into `x` if that is a Tensor or an array that can hold it."""
    if not _allowed.get():
        return function(x)
    if isinstance(x, Tensor):
        return overwrite(x, cast("Callable[[Tensor], Tensor]", function))
    result = function(hooks.as_operand(x) if isinstance(x, np.ndarray) else x)
    # Under jit the result is a stand-in for an array, and a replay could not repeat the write.
    if not (isinstance(x, np.ndarray) and isinstance(result, np.ndarray)):
        return result
    if not x.flags.writeable or x.dtype != result.dtype or x.dtype.hasobject:
        return result
    x[...] = result
    return x


def nothing_in_place() -> AbstractContextManager[None]:
    """For a picture, which shows each layer's input beside its output."""
    return hooks.setting(_allowed, False)
