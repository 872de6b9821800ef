"""Try every combination of some hyperparameters, here or on a pool of workers."""

import itertools
import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor, Future, as_completed, wait
from functools import partial
from typing import Any, NamedTuple

from autograd import hooks
from nn import interrupts
from nn.randomness import own_generator
from nn.training import Diverged


class Trial(NamedTuple):
    """One combination of settings, and what came of it."""

    settings: dict[str, object]
    result: Any
    """What the function returned, or the `Diverged` error if its training blew up."""


def sweep(
    function: Callable[..., object],
    grid: Mapping[str, Iterable[object]],
    executor: Executor | None = None,
    seed: int = 0,
) -> list[Trial]:
    """Call `function(**settings)` for each combination in `grid`.

    Every trial starts from `seed`, so that they differ by their settings alone, and any executor
    gives the results of a serial run. For processes, `function` has to be importable. Ctrl-C or an
    error stops the sweep, and the exception's `.trials` has the trials that finished.

    >>> sweep(lambda lr, width: lr * width, {"lr": [1, 2], "width": [8]})[1]
    Trial(settings={'lr': 2, 'width': 8}, result=16)
    """
    options = {name: _values(name, values) for name, values in grid.items()}
    combinations = [
        dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())
    ]
    sweep_id = uuid.uuid4().hex
    run = partial(_trial, function, seed, sweep_id)
    trials: list[Trial] = []
    try:
        if executor is None:
            for settings in combinations:
                trials.append(run(settings))
        else:
            _run_on(executor, run, combinations, trials)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt):
            interrupts.stop(sweep_id)
        vars(error)["trials"] = trials
        error.add_note(
            f"{len(trials)} of the sweep's {len(combinations)} trials finished, and are in this "
            "exception's .trials. At a prompt or in a notebook, that is sys.last_value.trials."
        )
        raise
    return trials


def _values(name: str, given: object) -> list[object]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
    if not values:
        raise ValueError(f"Give a list of values to try for {name}, not {given!r}.")
    return values


def _run_on(
    executor: Executor,
    run: Callable[[dict[str, object]], Trial],
    combinations: list[dict[str, object]],
    trials: list[Trial],
) -> None:
    """Add the trials that finish to `trials`, in the grid's order, whatever stops the others."""
    futures: list[Future[Trial]] = []
    try:
        for settings in combinations:
            futures.append(executor.submit(run, settings))
        for future in as_completed(futures):
            future.result()
    except Exception:  # unlike after Ctrl-C, those under way may finish
        wait([future for future in futures if not future.cancel()])
        raise
    finally:
        started = [future for future in futures if not future.cancel()]
        trials.extend(each.result() for each in started if each.done() and each.exception() is None)


def _trial(
    function: Callable[..., object], seed: int, sweep_id: str, settings: dict[str, object]
) -> Trial:
    with own_generator(seed), hooks.setting(interrupts.current_sweep, sweep_id):
        try:
            interrupts.check()
            return Trial(settings, function(**settings))
        except Diverged as error:  # a rate that is too high is a result, and must not lose the rest
            return Trial(settings, error.with_traceback(None))
        except KeyboardInterrupt:
            interrupts.stop(sweep_id)  # a pool has sent this worker its next trial, past cancelling
            raise
        except Exception as error:
            error.add_note(f"in the trial of {settings}")
            raise
