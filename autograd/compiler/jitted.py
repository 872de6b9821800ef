"""The function that `jit` returns: it records, compares, and from the third call on replays."""

import functools
import gc
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any, overload

from autograd.compiler import numpy_backend
from autograd.compiler.arguments import StandIns, signature
from autograd.compiler.nodes import NodeTape
from autograd.compiler.recording import Backend, Recording
from autograd.compiler.scope import captured
from autograd.errors import JitError
from autograd.functional import differentiating
from autograd.graph import setting, tracking
from autograd.ops import Rule, recorder

MOST_SIGNATURES, MOST_VARIANTS = 64, 8
"""How many programs are kept: one for each shape of arguments, and each state of the model."""
_MISSED = object()
_one_at_a_time = threading.RLock()
"""A recording puts stand-ins into parameters and globals, which two cannot do at once."""


@overload
def jit(function: Rule, *, backend: str = "numpy") -> "Jitted": ...
@overload
def jit(*, backend: str = "numpy") -> Callable[[Rule], "Jitted"]: ...
def jit(function: Rule | None = None, *, backend: str = "numpy") -> Any:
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
def _without_garbage_collection() -> Iterator[None]:
    """Recording Values makes a million objects. Looking for cycles among them would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _described(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, list[Any]]:
    leaves: list[Any] = []
    key: tuple[Any, ...] = (tracking.get(), signature(kwargs, leaves) if kwargs else None)
    for x in args:
        key += (signature(x, leaves),)
    return key, leaves


class Jitted:
    def __init__(self, function: Rule, backend: Backend) -> None:
        if not callable(function):
            raise TypeError(
                f'jit takes a function, not {function!r}. For a back end, write backend="numba".'
            )
        functools.update_wrapper(self, function, updated=())
        self._function, self._backend = function, backend
        self._variants: dict[Any, list[Recording]] = {}
        self._latest: Recording | None = None
        self.recordings = 0
        """How often the function itself has run. If this keeps growing, nothing is being gained."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if recorder.get() or differentiating.get():  # the caller needs to see every op
            return self._function(*args, **kwargs)
        key, leaves = _described(args, kwargs)
        result = self._replay(key, leaves)
        if result is not _MISSED:
            return result
        with _one_at_a_time, _without_garbage_collection():
            return self._record(key, leaves)

    def replay(self, *args: Any) -> Any:
        """Call the function if that takes no recording. Otherwise do nothing, and return None."""
        result = self._replay(*_described(args, {}))
        return None if result is _MISSED else result

    def _replay(self, key: Any, leaves: list[Any]) -> Any:
        for recording in self._variants.get(key, ()):
            if recording.replay and (result := recording.replay(leaves)) is not _MISSED:
                self._latest = recording
                return result
        return _MISSED

    def _record(self, key: Any, leaves: list[Any]) -> Any:
        variants = self._variants.get(key, [])
        earlier = next((each for each in variants if not each.replay and each.holds()), None)
        tape = NodeTape()
        self.recordings += 1
        try:
            recording = Recording(tape, self._run(tape, key, leaves))
            tape.check_watched()
            if earlier and earlier.tape.altered and not tape.altered:
                variants.remove(earlier)  # it set something up, once
                earlier = None
            if earlier and tape.replayable:
                recording.confirm(earlier)
        except BaseException:
            tape.finish(keep=False)
            raise
        tape.finish(keep=True)
        result, self._latest = recording.first_result(), recording
        if tape.replayable:
            if earlier:
                recording.compile(self._backend, _MISSED)
            others = [each for each in self._variants.pop(key, ()) if each is not earlier]
            self._variants[key] = [recording, *others][:MOST_VARIANTS]
            if len(self._variants) > MOST_SIGNATURES:
                del self._variants[next(iter(self._variants))]
        return result

    def _run(self, tape: NodeTape, key: Any, leaves: list[Any]) -> Any:
        """Call the function on stand-ins for its arguments."""
        _, named, *positional = key
        names: tuple[str, ...] = ()
        if code := getattr(self._function, "__code__", None):
            names = code.co_varnames[isinstance(self._function, MethodType) : code.co_argcount]
        stand_ins = StandIns(leaves, tape)
        kwargs = stand_ins.make(named, "") if named else {}
        args = [stand_ins.make(each, (*names[i:], "x")[0]) for i, each in enumerate(positional)]
        with setting(recorder, tape), captured([self._function, *stand_ins.objects], tape):
            result = self._function(*args, **kwargs)
        stand_ins.check_unchanged()
        return result

    @property
    def source(self) -> str:
        """The code that was generated for the latest call."""
        if self._latest is None:
            raise JitError("There is no source yet. Call the function once first.")
        return self._latest.text()

    def __reduce__(self) -> Any:
        """A copy records for itself: these recordings would go on training the original."""
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return Jitted, (self._function, self._backend)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)
