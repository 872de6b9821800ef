"""The data of one run, checked, and cut into batches anew for each epoch."""

import numpy as np
from numpy.typing import ArrayLike

from autograd.ops import Array
from nn.data.samples import Samples, row_order
from nn.layers.regularisers import BatchNorm
from nn.module import Module
from nn.running import remember_columns, samples_for

_LONGEST_STRETCH = 8192


class Batching:
    def __init__(
        self,
        model: Module,
        x: ArrayLike,
        y: ArrayLike,
        validation: tuple[ArrayLike, ArrayLike] | None,
        batch_size: int | None,
        shuffle: bool,
    ) -> None:
        remember_columns(model, x, y)
        # Row by row in memory, or taking a batch would copy all of a DataFrame's array each time.
        self.x, self.y = map(np.ascontiguousarray, samples_for(model, x, y))
        self.validation = None if validation is None else samples_for(model, *validation)
        self.size = batch_size or len(self.x)
        self._shuffle = shuffle and self.size != len(self.x)
        self._needs_pairs = any(isinstance(module, BatchNorm) for module in model.modules())

    def stretches(self) -> list[Array]:
        """One epoch. A stretch is a table with the rows of a batch in each line."""
        order = row_order(len(self.x), self._shuffle)
        count, rest = divmod(len(order), self.size)
        if self._needs_pairs and rest == 1 and count:  # one sample has no variance
            count -= 1
        full, last = (
            order[: count * self.size].reshape(count, self.size),
            order[count * self.size :],
        )
        stretches = [full[i : i + _LONGEST_STRETCH] for i in range(0, count, _LONGEST_STRETCH)]
        return [*stretches, last[None]] if len(last) else stretches

    def take(self, rows: Array) -> Samples:
        """The inputs and the targets of one batch."""
        return self.x.take(rows, 0), self.y.take(rows, 0)
