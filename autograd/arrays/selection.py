"""numpy's two elementwise functions that are not ufuncs. They work on Values too."""

from typing import Any

from autograd import ops


def where(condition: object, x: object, y: object, /) -> Any:
    return ops.where(condition, x, y)


def clip(
    a: object, a_min: object = None, a_max: object = None, *, min: object = None, max: object = None
) -> Any:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("np.clip was given the same bound twice. Use a_min and a_max alone.")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if low is not None and high is not None:
        return ops.clip(a, low, high)
    if low is not None:
        return ops.where(ops.less(a, low), low, a)
    return a if high is None else ops.where(ops.greater(a, high), high, a)
