"""The data of one run, checked, and cut into batches anew for each epoch."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from autograd.ops import Array
from nn.data.samples import batch_rows
from nn.layers.regularisers import BatchNorm
from nn.module import Module
from nn.running import remember_columns, samples_for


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

    def batches(self) -> Iterator[tuple[Array, Array, Array]]:
        """For each batch of one epoch: its rows, its inputs and its targets."""
        batches = batch_rows(len(self.x), self.size, self._shuffle)
        if self._needs_pairs and len(batches[-1]) == 1:  # one sample has no variance
            batches[-2:] = [np.concatenate(batches[-2:])]
        for rows in batches:
            yield rows, self.x.take(rows, 0), self.y.take(rows, 0)
