"""Try every combination of some hyperparameters, here or on a pool of workers."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from nn.randomness import own_generator
from nn.training import Diverged

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Trial(NamedTuple):
    settings: dict[str, Any]
    result: Any
    """What the function returned, or the `Diverged` error if its training blew up."""


def sweep(
    function: Callable[..., Any],
    grid: Mapping[str, Iterable[Any]],
    executor: "Executor | None" = None,
    seed: int = 0,
) -> list[Trial]:
    """Call `function(**settings)` for each combination in `grid`.

    Every trial starts from `seed`, so that they differ by their settings alone, and any executor
    gives the results of a serial run. For processes, `function` has to be importable.

    >>> sweep(lambda lr, width: lr * width, {"lr": [1, 2], "width": [8]})[1]
    Trial(settings={'lr': 2, 'width': 8}, result=16)
    """
    options = {}
    for name, values in grid.items():
        options[name] = (
            [] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
        )
        if not options[name]:
            raise ValueError(f"Give a list of values to try for {name}, not {values!r}.")
    trials = [
        dict(zip(options, each, strict=True)) for each in itertools.product(*options.values())
    ]
    run = map if executor is None else executor.map
    return list(run(_trial, [function] * len(trials), trials, [seed] * len(trials)))


def _trial(function: Callable[..., Any], settings: dict[str, Any], seed: int) -> Trial:
    with own_generator(seed):
        try:
            return Trial(settings, function(**settings))
        except Diverged as error:  # a rate that is too high is a result, and must not lose the rest
            return Trial(settings, error.with_traceback(None))
