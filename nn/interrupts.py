"""Ctrl-C ends a lone `fit` quietly. Inside a sweep it has to end the trial, and the sweep too."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_current_sweep: ContextVar[str | None] = ContextVar("current_sweep", default=None)
_stopped_sweeps: set[str] = set()


def stop(sweep: str) -> None:
    """End the trials of this sweep in all the threads of this process."""
    _stopped_sweeps.add(sweep)


def check() -> None:
    """Raise if this is a trial of a sweep that was stopped. Ctrl-C reaches only the main thread."""
    if _current_sweep.get() in _stopped_sweeps:
        raise KeyboardInterrupt


def pass_on(interrupt: KeyboardInterrupt) -> None:
    """Raise it again if this is a trial, which would otherwise count as finished."""
    if _current_sweep.get() is not None:
        raise interrupt


@contextmanager
def trial_of(sweep: str) -> Iterator[None]:
    """Run one trial of the sweep with this id."""
    token = _current_sweep.set(sweep)
    try:
        check()
        yield
    except KeyboardInterrupt:
        stop(sweep)  # a pool has already sent this worker its next trial, past cancelling
        raise
    finally:
        _current_sweep.reset(token)
