"""numpy's reductions and scans, and softmax, which works along an axis as they do."""

from typing import Any

from autograd import ops
from autograd.arrays.arguments import Axis, all_axes, as_operand, flat_or_along
from autograd.arrays.habits import naming_bad_arguments
from autograd.ops import Array, Op, Rule


def _over_axes(op: Op) -> Rule:
    def reduce(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
        a = as_operand(a)
        return op(a, axis=all_axes(a, axis), keepdims=bool(keepdims))

    return reduce


def _position_of(op: Op) -> Rule:
    def find(a: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
        return op(a, axis=axis, keepdims=keepdims)

    return find


def _running(op: Op) -> Rule:
    def scan(a: Array, axis: int | None = None) -> Array:
        a, axis = flat_or_along(a, axis)
        return op(a, axis=axis)

    return scan


sum, mean = _over_axes(ops.reduce_sum), _over_axes(ops.reduce_mean)
max, min = _over_axes(ops.reduce_max), _over_axes(ops.reduce_min)
any, all = _over_axes(ops.reduce_any), _over_axes(ops.reduce_all)
argmax, argmin = _position_of(ops.argmax), _position_of(ops.argmin)
cumsum, cumprod = _running(ops.cumsum), _running(ops.cumprod)


def prod(a: Array, axis: Axis = None, *, keepdims: bool = False) -> Array:
    axes, product = all_axes(a, axis), a
    for one in sorted(axes, reverse=True):
        product = ops.reduce_prod(product, axis=one)
    kept = tuple(1 if i in axes else n for i, n in enumerate(a.shape))
    return ops.reshape(product, shape=kept) if keepdims else product


def _deviations(a: Array, axis: Axis, ddof: float) -> tuple[Array, float]:
    freedom = ops.count(a, all_axes(a, axis)) - float(ddof)
    return a - mean(a, axis, keepdims=True), freedom if freedom > 0 else 0.0


def var(a: Array, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    deviations, freedom = _deviations(a, axis, ddof)
    return sum(ops.square(deviations), axis, keepdims=keepdims) / freedom


def std(a: Array, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
    # Not sqrt(var), whose derivative is 0·∞ where all the elements are equal.
    deviations, freedom = _deviations(a, axis, ddof)
    return ops.norm(deviations, axis=all_axes(a, axis), keepdims=keepdims) / freedom**0.5


def diff(a: Array, n: int = 1, axis: int = -1) -> Array:
    if n < 0 or a.ndim == 0:
        raise ValueError(f"diff needs n ≥ 0 and at least one axis, not n={n} and shape {a.shape}.")
    (axis,) = all_axes(a, axis)
    for _ in range(n):
        a = a[ops.along(axis, slice(1, None))] - a[ops.along(axis, slice(-1))]
    return a


def _as_scores(x: object, name: str) -> Array:
    scores: Array = as_operand(x)
    if scores.ndim == 0 and scores.dtype == object:
        raise TypeError(
            f"{name} weighs several scores against each other, and got a single "
            f"{type(x).__name__}. Give them all in one list, as in ag.{name}([a, b, c])."
        )
    return scores


@naming_bad_arguments
def softmax(x: object, axis: Axis = -1) -> Any:
    """Turn scores into probabilities that add up to 1 along `axis`: eˣ / Σeˣ.

    >>> softmax([0.0, 0.0]).tolist()
    [0.5, 0.5]
    """
    scores = _as_scores(x, "softmax")
    return ops.softmax(scores, axis=all_axes(scores, axis))


@naming_bad_arguments
def log_softmax(x: object, axis: Axis = -1) -> Any:
    """log(softmax(x)), which stays finite where softmax rounds to 0: x − log Σeˣ."""
    scores = _as_scores(x, "log_softmax")
    return ops.log_softmax(scores, axis=all_axes(scores, axis))


@naming_bad_arguments
def logsumexp(x: object, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """A smooth maximum that cannot overflow: log Σeˣ."""
    return _over_axes(ops.logsumexp)(_as_scores(x, "logsumexp"), axis, keepdims=keepdims)
