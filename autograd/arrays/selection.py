"""numpy's two elementwise functions that are not ufuncs. They work on Values too."""

from typing import Any

from autograd import ops


def where(condition: Any, x: Any, y: Any, /) -> Any:
    return ops.where(condition, x, y)


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("np.clip was given the same bound twice. Use a_min and a_max alone.")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if low is not None and high is not None:
        return ops.clip(a, low, high)
    if low is not None:
        return ops.where(ops.less(a, low), low, a)
    return a if high is None else ops.where(ops.greater(a, high), high, a)
