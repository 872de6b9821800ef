"""Numbers in few bytes, for the page. `paint.js` unpacks them."""

import base64

import numpy as np
from numpy.typing import ArrayLike

from autograd.ops import Array

Json = dict[str, object]


def rounded(numbers: ArrayLike) -> object:
    """A number or nested lists of them, to six digits, of which the page prints three."""
    finite = np.nan_to_num(np.asarray(numbers, float), posinf=3e38, neginf=-3e38)
    return np.vectorize(lambda x: float(f"{x:.6g}"), [float])(finite).tolist()


def as_bytes(shares: ArrayLike) -> str:
    """Numbers from 0 to 1, in one byte each."""
    levels = np.rint(255 * np.clip(np.nan_to_num(shares), 0, 1))
    return base64.b64encode(levels.astype(np.uint8).tobytes()).decode()


def as_signed_bytes(numbers: Array) -> str:
    """Each number against the largest, in one byte, with 127 for zero."""
    shares = np.nan_to_num(numbers / (np.abs(numbers).max() or 1))
    return as_bytes(127 * (1 + shares) / 255)
