"""The one source of random numbers for weights, shuffling, dropout and made-up data."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

import numpy as np

from autograd import hooks

_shared: list[np.random.Generator] = []
_current: ContextVar[list[np.random.Generator]] = ContextVar("generator", default=_shared)


def seed(number: int | None) -> None:
    """Make all that follows repeatable. numpy's global generator is left alone."""
    _current.get()[:] = [np.random.default_rng(number)]


def generator() -> np.random.Generator:
    hooks.refuse_under_jit("nn's random numbers")
    if not _current.get():
        seed(None)
    return _current.get()[0]


def own_generator(number: int | np.random.Generator | None) -> AbstractContextManager[None]:
    """Draw from a generator that no other thread shares, and that leaves the outer one untouched."""
    return hooks.setting(_current, [np.random.default_rng(number)])
