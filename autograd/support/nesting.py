"""Lists, tuples and dicts inside one another: taking their leaves out, and putting others in."""

from collections.abc import Callable, Iterable
from typing import Any


def nested(
    function: Callable[[Any], object], x: object, is_leaf: Callable[[object], bool] | None = None
) -> Any:
    """`function` of each leaf, in the same arrangement. `is_leaf` can keep a list whole."""
    if isinstance(x, (dict, frozendict)):
        return {key: nested(function, part, is_leaf) for key, part in x.items()}
    if isinstance(x, (list, tuple)) and not (is_leaf and is_leaf(x)):
        return like(x, (nested(function, part, is_leaf) for part in x))
    return function(x)


def like(x: object, parts: Iterable[object]) -> object:
    """These parts as a list, a tuple or a named tuple, whichever `x` is."""
    return getattr(x, "_make", list if isinstance(x, list) else tuple)(parts)


def leaves(x: object, is_leaf: Callable[[object], bool] | None = None) -> list[Any]:
    """The leaves, in order."""
    found: list[object] = []
    nested(found.append, x, is_leaf)
    return found


def arranged(
    like: object, new_leaves: Iterable[object], is_leaf: Callable[[object], bool] | None = None
) -> Any:
    """These leaves, in the arrangement of `like`."""
    remaining = iter(new_leaves)
    return nested(lambda _: next(remaining), like, is_leaf)
