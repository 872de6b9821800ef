"""Products of matrices, arranged in the way that BLAS is quickest at."""

import contextlib
import math

import numpy as np

from autograd.ops.op import Array


def is_long(a: Array, b: Array) -> bool:
    """Whether a @ b is a wide matrix of very long sums, as the gradient of a convolution's filters is."""
    flat = getattr(a, "ndim", 0) == getattr(b, "ndim", 0) == 2
    return flat and a.shape[1] == len(b) >= 4096 and len(a) < b.shape[1] <= 512


def matmul(a: Array, b: Array) -> Array:
    """a @ b. BLAS takes a fifth less time over long sums if the result is tall, and not wide."""
    return np.ascontiguousarray((b.T @ a.T).T) if is_long(a, b) else np.matmul(a, b)


def einsum(*xs: Array, terms: tuple[str, ...], output: str) -> Array:
    """np.einsum. Planning the order of its products pays only above 50,000 multiplications."""
    lengths = {
        letter: length
        for term, x in zip(terms, xs, strict=True)
        for letter, length in zip(term, x.shape, strict=True)
    }
    plan = len(xs) > 1 and math.prod(lengths.values()) > 50_000
    return np.einsum(f"{','.join(terms)}->{output}", *xs, optimize=plan)


def cofactors(a: Array) -> Array:
    """det(a)·a⁻ᵀ. The inverse is the quick way, where it keeps its digits."""
    with contextlib.suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        inverse, det = np.linalg.inv(a), np.linalg.det(a)[..., None, None]
        condition = np.linalg.norm(a, 1, (-2, -1)) * np.linalg.norm(inverse, 1, (-2, -1))
        is_normal = (np.finfo(det.dtype).tiny < abs(det)) & (abs(det) < np.inf)
        if np.all(condition < 1e4) and np.all(is_normal):
            return det * inverse.mT
    return _cofactors_of_any(a)


def _cofactors_of_any(a: Array) -> Array:
    """By way of the singular values, so that a singular matrix has them too."""
    finite = np.isfinite(a).all((-2, -1), keepdims=True)
    u, values, vt = np.linalg.svd(np.where(finite, a, 0))
    others = np.where(np.eye(a.shape[-1], dtype=bool), 1, values[..., None, :]).prod(-1)
    sign = np.sign(np.linalg.det(u @ vt))[..., None, None]
    return np.where(finite, sign * (u * others[..., None, :]) @ vt, np.nan)
