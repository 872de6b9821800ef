"""Matrix products and linear algebra. For y = a @ b, a receives δ @ bᵀ and b receives aᵀ @ δ."""

import math
from collections.abc import Sequence

import numpy as np

from autograd.ops import kernels
from autograd.ops.op import Array, Op, structural
from autograd.ops.shapes import broadcast_to, reduce_sum, reshape, transpose, unbroadcast


def flipped(x: Array) -> Array:
    """xᵀ, for a matrix or for each matrix of a batch."""
    last = x.ndim - 1
    return x.T if last == 1 else transpose(x, axes=(*range(last - 1), last, last - 1))


def _rows(x: Array) -> Array:
    """All the leading axes as one, so that a batch of products becomes a single product."""
    return x if x.ndim == 2 else reshape(x, shape=(math.prod(x.shape[:-1]), x.shape[-1]))


def _column(x: Array) -> Array:
    return reshape(x, shape=(*x.shape, 1))


def _row(x: Array) -> Array:
    return reshape(x, shape=(*x.shape[:-1], 1, x.shape[-1]))


def _to_left_factor(delta: Array, y: Array, a: Array, b: Array) -> Array:
    """δ @ bᵀ. A vector has to be stood up or laid down first."""
    if b.ndim == 1:
        return (delta if a.ndim == 1 else _column(delta)) * b
    return matmul(_row(delta) if a.ndim == 1 and b.ndim > 2 else delta, flipped(b))


def _to_right_factor(delta: Array, y: Array, a: Array, b: Array) -> Array:
    """aᵀ @ δ. One matrix that served a whole batch receives the sum over that batch."""
    if a.ndim == 1:
        return delta * a if b.ndim == 1 else _column(a) * _row(delta)
    if b.ndim == 1:
        return (delta if a.ndim == 2 else _row(delta)) @ a
    return matmul(_rows(a).T, _rows(delta)) if b.ndim == 2 else flipped(a) @ delta


matmul: Op = structural("matmul", kernels.matmul, _to_left_factor, _to_right_factor, symbol="@")


def _affine(x: Array, weight: Array, bias: Array | None = None) -> Array:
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


def _einsum_rule(
    delta: Array, y: Array, xs: Sequence[Array], position: int, terms: tuple[str, ...], output: str
) -> Array:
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


einsum: Op = structural("einsum", kernels.einsum, _einsum_rule, variadic=True)

inv = structural("inv", np.linalg.inv, lambda delta, y, a: -flipped(y) @ delta @ flipped(y))

# Here b is always a matrix, or a batch of them.
solve: Op = structural(
    "solve",
    np.linalg.solve,
    lambda delta, y, a, b: -solve(flipped(a), delta) @ flipped(y),
    lambda delta, y, a, b: solve(flipped(a), delta),
)


def _cofactors_rule(delta: Array, y: Array, a: Array) -> Array:
    try:
        inverse = flipped(inv(a))
    except np.linalg.LinAlgError as error:
        error.add_note(
            "The second derivative of det is computed from the inverse, and there is none."
        )
        raise
    overlap = reduce_sum(delta * y, axis=(a.ndim - 2, a.ndim - 1), keepdims=True)
    return overlap * inverse - y @ flipped(delta) @ inverse


# The cofactors, det(a)·a⁻ᵀ, are the derivative of the determinant.
cofactors = structural("cofactors", kernels.cofactors, _cofactors_rule)
det = structural("det", np.linalg.det, lambda delta, y, a: _column(_column(delta)) * cofactors(a))
