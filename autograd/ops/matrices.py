"""Matrix products and linear algebra. For y = a @ b, a receives δ @ bᵀ and b receives aᵀ @ δ."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.ops.op import Op, structural
from autograd.ops.shapes import broadcast_to, reduce_sum, reshape, transpose, unbroadcast


def flipped(x: Any) -> Any:
    """xᵀ, for a matrix or for each matrix of a batch."""
    last = x.ndim - 1
    return x.T if last == 1 else transpose(x, axes=(*range(last - 1), last, last - 1))


def _rows(x: Any) -> Any:
    """All the leading axes as one, so that a batch of products becomes a single product."""
    return x if x.ndim == 2 else reshape(x, shape=(math.prod(x.shape[:-1]), x.shape[-1]))


def _column(x: Any) -> Any:
    return reshape(x, shape=(*x.shape, 1))


def _row(x: Any) -> Any:
    return reshape(x, shape=(*x.shape[:-1], 1, x.shape[-1]))


_STRETCH = 1024


def is_long(a: Any, b: Any) -> bool:
    """Whether a product of two matrices is very long on one side, as those of a convolution are."""
    flat = getattr(a, "ndim", 0) == getattr(b, "ndim", 0) == 2
    return flat and len(a) <= 256 and max(b.shape) >= 4 * _STRETCH and 0 < min(b.shape) <= 512


def _product(a: Any, b: Any) -> Any:
    """a @ b. BLAS is two to four times quicker on a long one if it is cut up or turned over."""
    if not is_long(a, b) or a.shape[1] != len(b):
        return np.matmul(a, b)
    (m, k), n = a.shape, b.shape[1]
    whole = max(k, n) // _STRETCH * _STRETCH
    if k > n and m * n > 1000:
        return np.ascontiguousarray((b.T @ a.T).T) if m < n else a @ b
    if k > n:
        parts = _stretches(a[:, :whole]) @ b[:whole].reshape(-1, _STRETCH, n)
        return parts.sum(0, parts.dtype) + a[:, whole:] @ b[whole:]
    if k > 32:
        return a @ b
    y = np.empty((m, n), np.result_type(a, b))
    np.matmul(a, _stretches(b[:, :whole]), out=_stretches(y[:, :whole]))
    y[:, whole:] = a @ b[:, whole:]
    return y


def _stretches(x: Any) -> Any:
    return x.reshape(len(x), x.shape[1] // _STRETCH, _STRETCH).swapaxes(0, 1)


def _to_left_factor(delta: Any, y: Any, a: Any, b: Any) -> Any:
    if b.ndim == 1:
        return (delta if a.ndim == 1 else _column(delta)) * b
    return matmul(_row(delta) if a.ndim == 1 and b.ndim > 2 else delta, flipped(b))


def _to_right_factor(delta: Any, y: Any, a: Any, b: Any) -> Any:
    if a.ndim == 1:
        return delta * a if b.ndim == 1 else _column(a) * _row(delta)
    if b.ndim == 1:
        return (delta if a.ndim == 2 else _row(delta)) @ a
    return matmul(_rows(a).T, _rows(delta)) if b.ndim == 2 else flipped(a) @ delta


matmul: Op = structural("matmul", _product, _to_left_factor, _to_right_factor, symbol="@")


def _affine(x: Any, weight: Any, bias: Any = None) -> Any:
    y = (x if x.ndim == 2 else _rows(x)) @ weight.T
    y = y if bias is None else y + bias
    return y if x.ndim == 2 else y.reshape(*x.shape[:-1], len(weight))


# A whole dense layer, x @ Wᵀ + b, as one node.
linear = structural(
    "linear",
    _affine,
    lambda delta, y, x, weight, *bias: delta @ weight,
    lambda delta, y, x, weight, *bias: _rows(delta).T @ _rows(x),
    lambda delta, y, x, weight, bias: reduce_sum(_rows(delta), axis=(0,), keepdims=False),
)


def _einsum(*xs: Any, terms: tuple[str, ...], output: str) -> Any:
    # Planning the order of the products takes about as long as 50,000 multiplications.
    lengths = {
        c: n for term, x in zip(terms, xs, strict=True) for c, n in zip(term, x.shape, strict=True)
    }
    plan = len(xs) > 1 and math.prod(lengths.values()) > 50_000
    return np.einsum(f"{','.join(terms)}->{output}", *xs, optimize=plan)


def _einsum_rule(
    delta: Any, y: Any, xs: Sequence[Any], position: int, terms: tuple[str, ...], output: str
) -> Any:
    """The same sum, with the delta in the place of one input. No term may repeat a letter."""
    own, shape = terms[position], xs[position].shape
    others = (output, *terms[:position], *terms[position + 1 :])
    shared = "".join(letter for letter in own if letter in "".join(others))
    passed = einsum(delta, *xs[:position], *xs[position + 1 :], terms=others, output=shared)
    if passed.shape == shape:
        return passed
    # A letter of this input alone was summed away, and a letter of length 1 was broadcast.
    lengths = dict(zip(shared, passed.shape, strict=True))
    passed = reshape(passed, shape=tuple(lengths.get(letter, 1) for letter in own))
    return unbroadcast(broadcast_to(passed, shape=np.broadcast_shapes(passed.shape, shape)), shape)


einsum: Op = structural("einsum", _einsum, _einsum_rule, variadic=True)

inv = structural("inv", np.linalg.inv, lambda delta, y, a: -flipped(y) @ delta @ flipped(y))

# Here b is always a matrix, or a batch of them.
solve: Op = structural(
    "solve",
    np.linalg.solve,
    lambda delta, y, a, b: -solve(flipped(a), delta) @ flipped(y),
    lambda delta, y, a, b: solve(flipped(a), delta),
)


def _cofactors(a: Any) -> Any:
    """det(a)·a⁻ᵀ, by way of the singular values, so that a singular matrix has them too."""
    finite = np.isfinite(a).all((-2, -1), keepdims=True)
    u, values, vt = np.linalg.svd(np.where(finite, a, 0))
    others = np.where(np.eye(a.shape[-1], dtype=bool), 1, _row(values)).prod(-1)
    turn = np.sign(np.linalg.det(u @ vt))[..., None, None]
    return np.where(finite, turn * (u * _row(others)) @ vt, np.nan)


def _cofactors_rule(delta: Any, y: Any, a: Any) -> Any:
    try:
        inverse = flipped(inv(a))
    except np.linalg.LinAlgError as error:
        error.add_note(
            "The second derivative of det is computed from the inverse, and there is none."
        )
        raise
    overlap = reduce_sum(delta * y, axis=(a.ndim - 2, a.ndim - 1), keepdims=True)
    return overlap * inverse - y @ flipped(delta) @ inverse


cofactors = structural("cofactors", _cofactors, _cofactors_rule)
det = structural("det", np.linalg.det, lambda delta, y, a: _column(_column(delta)) * cofactors(a))
