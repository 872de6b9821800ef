"""numpy's products, norms and solvers, as compositions of the few ops in `ops/matrices.py`."""

import math
import string
from collections.abc import Sequence

import numpy as np

from autograd import ops
from autograd.arrays import reductions
from autograd.arrays.arguments import Axis, all_axes, as_operand
from autograd.arrays.moves import diagonal
from autograd.arrays.shapes import ravel, reshape, squeeze, transpose
from autograd.ops import Array


def tensordot(a: Array, b: Array, axes: int | Sequence[Axis] = 2) -> Array:
    a, b = as_operand(a), as_operand(b)
    of_a, of_b = axes if np.iterable(axes) else (tuple(range(-axes, 0)), tuple(range(axes)))
    of_a, of_b = all_axes(a, of_a), all_axes(b, of_b)
    if [a.shape[i] for i in of_a] != [b.shape[i] for i in of_b]:
        raise ValueError(f"Axes {of_a} of shape {a.shape} do not match axes {of_b} of {b.shape}.")
    free_a = tuple(i for i in range(a.ndim) if i not in of_a)
    free_b = tuple(i for i in range(b.ndim) if i not in of_b)
    product = _as_matrix(a, free_a, of_a) @ _as_matrix(b, of_b, free_b)
    return reshape(product, [*(a.shape[i] for i in free_a), *(b.shape[i] for i in free_b)])


def _as_matrix(x: Array, rows: ops.Shape, columns: ops.Shape) -> Array:
    return reshape(transpose(x, rows + columns), (ops.count(x, rows), ops.count(x, columns)))


def dot(a: Array, b: Array) -> Array:
    a, b = as_operand(a), as_operand(b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 else tensordot(a, b, (-1, -2))


def inner(a: Array, b: Array) -> Array:
    a, b = as_operand(a), as_operand(b)
    return a * b if a.ndim == 0 or b.ndim == 0 else tensordot(a, b, (-1, -1))


def outer(a: Array, b: Array) -> Array:
    return reshape(as_operand(a), (-1, 1)) * ravel(b)


def trace(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return reductions.sum(diagonal(a, offset, axis1, axis2), -1)


def einsum(subscripts: str, *operands: Array, optimize: object = False) -> Array:
    """`optimize` changes no result: the order of the products is planned whenever that pays."""
    if not isinstance(subscripts, str):
        raise TypeError("np.einsum needs its subscripts as a string here, such as 'ij,jk->ik'.")
    xs = [as_operand(x) for x in operands]
    # On arrays of one element numpy checks the subscripts, and does no work.
    np.einsum(subscripts, *(np.zeros((1,) * x.ndim) for x in xs))
    terms, output = _spell_out(subscripts.replace(" ", ""), [x.ndim for x in xs])
    for i, term in enumerate(terms):
        xs[i], terms[i] = _without_repeats(xs[i], term)
    return ops.einsum(*xs, terms=tuple(terms), output=output)


def _spell_out(subscripts: str, ndims: list[int]) -> tuple[list[str], str]:
    """Put letters in the place of each `...`, and write the output if it was left out."""
    left, arrow, output = subscripts.partition("->")
    terms = left.split(",")
    hidden = [ndim - len(term.replace("...", "")) for term, ndim in zip(terms, ndims, strict=True)]
    spare = "".join(c for c in string.ascii_letters if c not in subscripts)[: max(hidden)]
    if not arrow:
        output = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    terms = [t.replace("...", spare[len(spare) - n :]) for t, n in zip(terms, hidden, strict=True)]
    return terms, output.replace("...", spare)


def _without_repeats(x: Array, term: str) -> tuple[Array, str]:
    """A letter that appears twice, as in `ii`, asks for a diagonal."""
    letters = "".join(dict.fromkeys(term))
    if letters == term:
        return x, term
    return ravel(x)[np.einsum(f"{term}->{letters}", np.arange(x.size).reshape(x.shape))], letters


def norm(
    x: Array, ord: float | str | None = None, axis: Axis = None, keepdims: bool = False
) -> Array:
    axes = all_axes(x, axis)
    vector, matrix = len(axes) == 1, len(axes) == 2
    if ord is None or (ord == 2 and vector) or (ord == "fro" and matrix):
        return ops.norm(x, axis=axes, keepdims=keepdims)
    sizes = abs(1.0 * x)
    if vector and ord in (math.inf, -math.inf):
        return (reductions.max if ord > 0 else reductions.min)(sizes, axes, keepdims=keepdims)
    if vector and not isinstance(ord, str) and ord >= 1:
        total = reductions.sum(sizes ** float(ord), axes, keepdims=keepdims)
        return ops.where(total == 0, 0, ops.where(total == 0, 1, total) ** (1 / float(ord)))
    if matrix and ord in (1, -1, math.inf, -math.inf):
        summed, compared = axes if abs(ord) == 1 else axes[::-1]
        totals = reductions.sum(sizes, summed, keepdims=True)
        best = (reductions.max if ord > 0 else reductions.min)(totals, compared, keepdims=True)
        return best if keepdims else squeeze(best, axes)
    raise ValueError(
        f"np.linalg.norm cannot differentiate ord={ord!r} over {len(axes)} axes. Vectors take "
        "ord ≥ 1 or ±inf, and matrices take 'fro', ±1 or ±inf."
    )


def solve(a: Array, b: Array) -> Array:
    a, b = as_operand(a), as_operand(b)
    return squeeze(ops.solve(a, reshape(b, (-1, 1))), -1) if b.ndim == 1 else ops.solve(a, b)
