"""The function that `jit` returns: it records, compares, and from the third call on replays."""

import functools
import gc
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import MethodType
from typing import Any, overload

from autograd.calls import differentiating
from autograd.compiler import numpy_backend
from autograd.compiler.arguments import Arguments, Key, signature
from autograd.compiler.recording import MISSED, Backend, Recording
from autograd.compiler.scope import Volatile
from autograd.compiler.tracing import Tracing
from autograd.graph import tracking
from autograd.hooks.replaying import JitError, recorder
from autograd.ops import Rule

MOST_SIGNATURES, MOST_VARIANTS = 64, 8
"""How many programs are kept: one for each shape of arguments, and each state of the model."""
_one_at_a_time = threading.RLock()
"""A recording puts stand-ins into parameters and globals, which two cannot do at once."""


@overload
def jit(function: Rule, *, backend: str = "numpy") -> Jitted: ...
@overload
def jit(*, backend: str = "numpy") -> Callable[[Rule], Jitted]: ...
def jit(function: Rule | None = None, *, backend: str = "numpy") -> object:
    """Speed a whole step up: forward, backward and update. It gives the eager result, or an error.

    `backend` is "numpy", or "numba" for native loops. `.source` is the generated code.

    >>> double = jit(lambda x: x + x)
    >>> [double(x) for x in (1.0, 2.0, 3.0)]
    [2.0, 4.0, 6.0]
    """
    chosen = _backend(backend)
    if function is None:
        return functools.partial(Jitted, backend=chosen)
    return Jitted(function, chosen)


def _backend(name: str) -> Backend:
    if name not in ("numpy", "numba"):
        raise ValueError(f"backend is 'numpy' or 'numba', not {name!r}.")
    if name == "numpy":
        return numpy_backend.compiled
    try:
        native: Backend = importlib.import_module("autograd.compiler.native").compiled
    except ImportError as error:
        raise ImportError(
            'backend="numba" needs the extra `fast`. In the clone, run: pip install ".[fast]". '
            'On a platform that numba has no wheel for, use backend="numpy".'
        ) from error
    return native


@contextmanager
def while_recording() -> Iterator[None]:
    """One at a time, and with no garbage collection: among a million objects that doubles the time."""
    with _one_at_a_time:
        was_on = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_on:
                gc.enable()


@dataclass
class _Variants:
    """The recordings for one kind of arguments, the latest first."""

    recordings: list[Recording] = field(default_factory=list)
    calls: int = 0
    changed: set[str] = field(default_factory=set)
    """The names of the Python state that the last recorded call changed."""


class Jitted:
    """Call it as you would the function."""

    def __init__(self, function: Rule, backend: Backend) -> None:
        if not callable(function):
            raise TypeError(
                f'jit takes a function, not {function!r}. For a back end, write backend="numba".'
            )
        functools.update_wrapper(self, function, updated=())
        self._function, self._backend = function, backend
        self._variants: dict[Key, _Variants] = {}
        self._volatile: Volatile = {}
        self._latest: Recording | None = None
        self.recordings = 0
        """How often the function itself has run. If this keeps growing, nothing is being gained."""

    def __call__(self, *args: object, **kwargs: object) -> Any:
        if recorder.get() or differentiating.get():  # the caller needs to see every op
            return self._function(*args, **kwargs)
        return self._call(args, kwargs, may_record=True)

    def replay(self, *args: object) -> Any:
        """Call the function if that takes no recording. Otherwise do nothing, and return None."""
        return self._call(args, {}, may_record=False)

    def _call(
        self, args: tuple[object, ...], kwargs: dict[str, object], may_record: bool
    ) -> object:
        leaves: list[object] = []
        key: Key = (tracking.get(), signature(kwargs, leaves) if kwargs else None)
        for x in args:
            key += (signature(x, leaves),)
        if variants := self._variants.get(key):
            for recording in variants.recordings:
                if recording.replay and (result := recording.replay(leaves)) is not MISSED:
                    self._latest = recording
                    return result
        if not may_record:
            return None
        with while_recording():
            return self._record(Arguments(key, leaves))

    def _record(self, arguments: Arguments) -> object:
        variants = self._variants[arguments.key] = self._variants.pop(arguments.key, _Variants())
        if len(self._variants) > MOST_SIGNATURES:
            del self._variants[next(iter(self._variants))]
        waiting = (each for each in variants.recordings if not each.replay)
        earlier = next((each for each in waiting if each.guards.compiled()()), None)
        self.recordings += 1
        tape = Tracing(self._function, arguments, self._volatile)
        try:
            recording = Recording(tape, tape.run())
            changed = {place.name for place in tape.changed if not place.in_library}
            if again := changed & variants.changed:  # the first time, it may be setting up
                raise JitError(
                    f"The function changes {min(again)} at every call, as with a counter or a "
                    "history, and a replay would not do so. Return the value and store it outside, "
                    "or make the change through ag.hooks.afresh(function, *args)."
                )
        except BaseException:
            tape.finish(keep=False)
            raise
        tape.finish(keep=True)
        variants.calls, variants.changed = variants.calls + 1, changed
        result, self._latest = recording.first_result(), recording
        if tape.replayable:
            # Compiling pays only if this state lasts, so it waits for a second call.
            if earlier or variants.calls == 2:
                recording.compile(self._backend)
            others = [each for each in variants.recordings if each is not earlier]
            variants.recordings = [recording, *others][:MOST_VARIANTS]
        return result

    @property
    def source(self) -> str:
        """The code that was generated for the latest call."""
        if self._latest is None:
            raise JitError("There is no source yet. Call the function once first.")
        return self._latest.text()

    def __reduce__(self) -> str | tuple[object, ...]:
        """A copy records for itself: these recordings would go on training the original."""
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return Jitted, (self._function, self._backend)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)
