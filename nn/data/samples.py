"""Your own data: check it, split it, and cut it into batches."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from autograd import Tensor
from autograd.ops import Array
from nn.arguments import as_indices, counts
from nn.randomness import generator

Samples = tuple[Array, Array]
"""Inputs and targets, with the samples along the first axis of each."""

_NUMBERS = (int, float, np.integer, np.floating, np.bool_)


def checked(x: ArrayLike, y: ArrayLike) -> Samples:
    """Arrays, lists or pandas objects as arrays of numbers, or an error that says what is wrong."""
    x, y = as_numbers("x", x), as_numbers("y", y)
    if len(x) != len(y):
        raise ValueError(
            f"x has {len(x):,} samples and y has {len(y):,}. Each sample needs one target."
        )
    return x, y


def columns_of(data: object) -> tuple[object, ...]:
    """The names of a table's columns. An array has none."""
    return tuple(getattr(data, "columns", ()))


def by_name(name: str, data: ArrayLike, wanted: tuple[object, ...] | None) -> ArrayLike:
    """A table with its columns in the `wanted` order. Anything else goes by position."""
    columns = columns_of(data)
    if wanted and columns and columns != wanted:
        if set(columns) != set(wanted) or len(set(columns)) != len(columns):
            raise ValueError(
                f"The model was trained on the columns {_some(wanted)} of {name}, and this {name} "
                f"has {_some(columns)}. Give it the same, or pair them by position with .to_numpy()."
            )
        data = data[list(wanted)]  # type: ignore[index, call-overload]
    return data


def _some(columns: tuple[object, ...]) -> str:
    return textwrap.shorten(", ".join(map(repr, columns)), 200)


def as_numbers(name: str, data: Any) -> Array:
    """One table or array as finite numbers. An error points at the first that is not one."""
    try:
        array = data.numpy() if isinstance(data, Tensor) else np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} are not all of the same length.") from None
    if array.ndim == 0 or not len(array):
        raise ValueError(f"{name} has no samples. It needs a row for each.")

    def refuse(bad: Array, what: str, advice: str = "Drop that row, or fill the gap.") -> NoReturn:
        index = tuple(np.argwhere(bad)[0].tolist())
        place = f"row {index[0]}"
        if len(index) == 2:
            columns = columns_of(data) or range(array.shape[1])
            place += f", column {columns[index[1]]!r}"
        raise ValueError(f"{name} has {what} in {place}: {str(array[index])[:40]!r}. {advice}")

    if type(data).__name__ == "MaskedArray" and data.mask.any():  # asarray dropped its mask
        refuse(data.mask, "a missing value")
    if array.dtype.kind in "mM":
        advice = "Convert it, such as to a count of days."
        refuse(np.ones(array.shape), "a time, which is not a number,", advice)
    if array.dtype.kind not in "fiub":
        array = np.array(data, object) if array.dtype.kind in "US" else array
        missing = np.asarray(data.isna()) if hasattr(data, "isna") else np.equal(array, None)  # type: ignore[call-overload]
        is_number = np.vectorize(lambda x: isinstance(x, _NUMBERS))(array)
        if not (is_number | missing).all():
            advice = (
                "Convert it to numbers. For classes: np.unique(column, return_inverse=True)[1]."
            )
            refuse(~(is_number | missing), "text, or something else that is not a number,", advice)
        array = np.where(missing, np.nan, array).astype(float)
    if array.dtype.kind == "f" and not _is_finite(array):
        refuse(~np.isfinite(array), "a missing or infinite value")
    return array


@np.errstate(all="ignore")
def _is_finite(array: Array) -> bool:
    """Adding up is the quickest look at every number. But a sum may overflow by itself."""
    total = np.einsum(array, range(array.ndim), [])
    return bool(np.isfinite(total) or np.isfinite(array).all())


def split(x: ArrayLike, y: ArrayLike, fraction: float = 0.2) -> tuple[Samples, Samples]:
    """Set a random `fraction` of the samples aside: (x, y), (x_test, y_test)."""
    x, y = checked(x, y)
    count = round(fraction * len(x))
    if not 0 < count < len(x):
        raise ValueError(f"A fraction of {fraction} of {len(x)} samples leaves one part empty.")
    aside, kept = np.split(generator().permutation(len(x)), [count])
    return (x[kept], y[kept]), (x[aside], y[aside])


@dataclass(frozen=True, eq=False, repr=False)
class Batches:
    """Not a generator, which would silently be empty from the second epoch on."""

    x: Array
    y: Array
    batch_size: int
    shuffle: bool

    def __iter__(self) -> Iterator[Samples]:
        for rows in batch_rows(len(self.x), self.batch_size, self.shuffle):
            yield self.x[rows], self.y[rows]

    def __len__(self) -> int:
        return math.ceil(len(self.x) / self.batch_size)


def batches(x: ArrayLike, y: ArrayLike, batch_size: int, shuffle: bool = True) -> Batches:
    """The samples, `batch_size` at a time, shuffled anew by each loop. The last batch may be smaller."""
    counts(batch_size=batch_size)
    return Batches(*checked(x, y), batch_size, shuffle)


def row_order(count: int, shuffle: bool) -> Array:
    """The order of the rows, for one epoch."""
    return generator().permutation(count) if shuffle else np.arange(count)


def batch_rows(count: int, batch_size: int, shuffle: bool) -> list[Array]:
    """The rows of each batch, for one epoch."""
    order = row_order(count, shuffle)
    return [order[start : start + batch_size] for start in range(0, count, batch_size)]


def one_hot(labels: ArrayLike, classes: int | None = None) -> NDArray[np.float32]:
    """A row for each label, with a 1 in the label's column.

    >>> one_hot([2, 0]).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    labels = np.asarray(labels)
    classes = int(as_numbers("labels", labels.ravel()).max()) + 1 if classes is None else classes
    hot = as_indices(labels, classes, "label")[..., None] == np.arange(classes)
    return np.asarray(hot, np.float32)
