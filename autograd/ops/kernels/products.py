"""Products of matrices, arranged in the way that BLAS is quickest at."""

import contextlib
import math

import numpy as np

from autograd.ops.op import Array

_STRETCH = 1024


def is_long(a: Array, b: Array) -> bool:
    """Whether a product of two matrices is very long on one side, as those of a convolution are."""
    flat = getattr(a, "ndim", 0) == getattr(b, "ndim", 0) == 2
    return flat and len(a) <= 256 and max(b.shape) >= 4 * _STRETCH and 0 < min(b.shape) <= 512


def _stretches(x: Array) -> Array:
    """A wide matrix as a batch of narrow ones, in the same memory."""
    return x.reshape(len(x), x.shape[1] // _STRETCH, _STRETCH).swapaxes(0, 1)


def matmul(a: Array, b: Array) -> Array:
    """a @ b. BLAS is two to four times quicker on a long one if it is cut up or turned over."""
    if not is_long(a, b) or a.shape[1] != len(b):
        return np.matmul(a, b)
    (m, k), n = a.shape, b.shape[1]
    whole = max(k, n) // _STRETCH * _STRETCH
    if k > n and m * n > 1000:  # long sums, and many: the result should be tall, not wide
        return np.ascontiguousarray((b.T @ a.T).T) if m < n else a @ b
    if k > n:  # a few long sums: add up those of the stretches
        left, right = _stretches(a[:, :whole]), b[:whole].reshape(-1, _STRETCH, n)
        parts = (right.mT @ left.mT).mT if m < n else left @ right  # tall here too
        return parts.sum(0, parts.dtype) + a[:, whole:] @ b[whole:]
    if k > 32:
        return a @ b
    y = np.empty((m, n), np.result_type(a, b))  # short sums in long rows: a stretch at a time
    np.matmul(a, _stretches(b[:, :whole]), out=_stretches(y[:, :whole]))
    y[:, whole:] = a @ b[:, whole:]
    return y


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
