"""Ctrl-C ends a lone `fit` quietly. Inside a sweep it has to end the trial, and the sweep too."""

from contextvars import ContextVar

current_sweep: ContextVar[str | None] = ContextVar("current_sweep", default=None)
"""The id of the sweep whose trial is running."""
_stopped_sweeps: set[str] = set()


def stop(sweep: str) -> None:
    """End the trials of this sweep in all the threads of this process."""
    _stopped_sweeps.add(sweep)


def check() -> None:
    """Raise if this is a trial of a sweep that was stopped. Ctrl-C reaches only the main thread."""
    if current_sweep.get() in _stopped_sweeps:
        raise KeyboardInterrupt


def pass_on(interrupt: KeyboardInterrupt) -> None:
    """Raise it again if this is a trial, which would otherwise count as finished."""
    if current_sweep.get() is not None:
        raise interrupt
