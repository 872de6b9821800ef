"""Your own data: check it, split it, and cut it into batches."""

import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from autograd import Tensor
from nn.arguments import as_indices, counts
from nn.randomness import generator

Samples = tuple[NDArray[Any], NDArray[Any]]
"""Inputs and targets, with the samples along the first axis of each."""


def checked(x: Any, y: Any) -> Samples:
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


def by_name(name: str, data: Any, wanted: tuple[object, ...] | None) -> ArrayLike:
    """A table with its columns in the `wanted` order. Anything else goes by position."""
    columns, ordered = columns_of(data), data
    if wanted and columns and columns != wanted:
        if set(columns) != set(wanted) or len(set(columns)) != len(columns):
            raise ValueError(
                f"The model was trained on the columns {_some(wanted)} of {name}, and this {name} "
                f"has {_some(columns)}. Give it the same, or pair them by position with .to_numpy()."
            )
        ordered = data[list(wanted)]
    return cast(ArrayLike, ordered)


def _some(columns: tuple[object, ...]) -> str:
    return textwrap.shorten(", ".join(map(repr, columns)), 200)


def as_numbers(name: str, data: Any) -> NDArray[Any]:
    columns = columns_of(data)
    try:
        array = data.numpy() if isinstance(data, Tensor) else np.asarray(data)
    except ValueError:
        raise ValueError(f"The rows of {name} are not all of the same length.") from None
    if array.ndim == 0 or not len(array):
        raise ValueError(f"{name} has no samples. It needs a row for each.")

    def refuse(bad: Any, what: str, advice: str) -> None:
        row, *column = np.argwhere(bad)[0].tolist()
        place = (
            f", column {columns[column[0]] if columns else column[0]!r}" if len(column) == 1 else ""
        )
        found = array[(row, *column)]
        raise ValueError(f"{name} has {what} in row {row}{place}: {str(found)[:40]!r}. {advice}")

    if type(data).__name__ == "MaskedArray" and data.mask.any():  # asarray dropped its mask
        refuse(data.mask, "a missing value", "Drop that row, or fill the gap.")
    if array.dtype.kind in "mM":
        advice = "Convert it, such as to a count of days."
        refuse(np.ones(array.shape), "a time, which is not a number,", advice)
    if array.dtype.kind not in "fiub":
        array = np.array(data, object) if array.dtype.kind in "US" else array
        missing = np.asarray(data.isna()) if hasattr(data, "isna") else np.equal(array, None)  # type: ignore[call-overload]
        numeric = np.vectorize(
            lambda x: isinstance(x, int | float | np.integer | np.floating | np.bool_)
        )(array)
        if not (numeric | missing).all():
            advice = (
                "Convert it to numbers. For classes: np.unique(column, return_inverse=True)[1]."
            )
            refuse(~(numeric | missing), "text, or something else that is not a number,", advice)
        array = np.where(missing, np.nan, array).astype(float)
    if array.size and not np.isfinite([array.min(), array.max()]).all():
        refuse(
            ~np.isfinite(array), "a missing or infinite value", "Drop that row, or fill the gap."
        )
    return array


def split(x: Any, y: Any, fraction: float = 0.2) -> tuple[Samples, Samples]:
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

    x: NDArray[Any]
    y: NDArray[Any]
    batch_size: int
    shuffle: bool

    def __iter__(self) -> Iterator[Samples]:
        for rows in batch_rows(len(self.x), self.batch_size, self.shuffle):
            yield self.x[rows], self.y[rows]

    def __len__(self) -> int:
        return math.ceil(len(self.x) / self.batch_size)


def batches(x: Any, y: Any, batch_size: int, shuffle: bool = True) -> Batches:
    """The samples, `batch_size` at a time, shuffled anew by each loop. The last batch may be smaller."""
    counts(batch_size=batch_size)
    return Batches(*checked(x, y), batch_size, shuffle)


def batch_rows(count: int, batch_size: int, shuffle: bool) -> list[NDArray[Any]]:
    counts(batch_size=batch_size)
    order = generator().permutation(count) if shuffle else np.arange(count)
    return [order[start : start + batch_size] for start in range(0, count, batch_size)]


def one_hot(labels: Any, classes: int | None = None) -> NDArray[np.float32]:
    """A row for each label, with a 1 in the label's column.

    >>> one_hot([2, 0]).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """
    labels = np.asarray(labels)
    classes = int(as_numbers("labels", labels.ravel()).max()) + 1 if classes is None else classes
    hot = as_indices(labels, classes, "label")[..., None] == np.arange(classes)
    return np.asarray(hot, np.float32)
