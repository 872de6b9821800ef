"""Find what repeats in a row of things, such as the ops of a loop or the layers of a model."""

from collections.abc import Sequence

_LONGEST_PERIOD = 48


def repeat_at(items: Sequence[object], start: int, fewest: int) -> tuple[int, int]:
    """The period that repeats for longest from `start`, and how many times: `fewest` or more.

    >>> repeat_at("xababab", 1, fewest=2)
    (2, 3)
    >>> repeat_at("xababab", 0, fewest=2)
    (1, 1)
    """
    best, times = 1, 1
    for period in range(1, min(_LONGEST_PERIOD, (len(items) - start) // fewest) + 1):
        if times > 1 and period % best == 0 and period <= best * times:
            continue  # the same run again
        end = start + period
        while end < len(items) and items[end] == items[end - period]:
            end += 1
        count = (end - start) // period
        if count >= fewest and count * period > best * times:
            best, times = period, count
    return best, times
