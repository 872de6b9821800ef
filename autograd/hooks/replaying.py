"""What matters only under `jit`, which replays ops, and no other Python."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, Protocol

from autograd.graph import Node, setting
from autograd.ops import Rule


class JitError(RuntimeError):
    """A function does something that `jit` could not replay faithfully."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        if recording := recorder.get():  # so that an `except` in the function cannot hide it
            recording.refusals.append(self)


class Recorder(Protocol):
    refusals: list[JitError]

    def afresh(self, function: Rule, args: Sequence[object]) -> object: ...
    def check(self, function: Rule, args: Sequence[object]) -> None: ...
    def keep_live(self, settings: object, keys: Collection[str]) -> None: ...


recorder: ContextVar[Recorder | None] = ContextVar("recorder", default=None)
"""It is set while `jit` records. An op needs no such thing, as a stand-in is among its inputs."""


def afresh(function: Rule, *args: object) -> Any:
    """`function(*args)`, at every replay too. It returns a number, an array of one shape, or None."""
    recording = recorder.get()
    return recording.afresh(function, args) if recording else function(*args)


def check(function: Rule, *args: object) -> None:
    """The same for a function that only raises. It is given numbers in the place of nodes."""
    numbers = [arg.read_data() if isinstance(arg, Node) else arg for arg in args]
    if recording := recorder.get():
        recording.check(function, numbers)
    else:
        function(*numbers)


def watch(settings: dict[Any, object] | list[object], but: tuple[str, ...] = ()) -> None:
    """Name numbers in `settings` that a replay should read anew, such as a learning rate.

    Any other change in what the function uses has `jit` record again.
    """
    if recording := recorder.get():
        recording.keep_live(settings, but)


def lasting() -> AbstractContextManager[None]:
    """A context for setting something up once, such as a random start, which is not refused."""
    return setting(recorder, None)


def refuse_under_jit(what: str) -> None:
    """Raise if `jit` is recording. For a library's own state, which jit does not look into."""
    if recorder.get():
        raise unfollowed(what)


def unfollowed(what: str) -> JitError:
    return JitError(
        f"The function uses {what}. jit cannot follow such state (random numbers, a counter, a "
        "clock, a file, another library), so a replay could be stale. Use it outside and pass the "
        "result as an argument, or call it through ag.hooks.afresh(function, *args)."
    )
