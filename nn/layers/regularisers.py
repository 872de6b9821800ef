"""Layers that steady the training: dropout, and normalising over a batch or over a sample."""

import math
from typing import ClassVar, cast

import numpy as np
from numpy.typing import DTypeLike

from autograd import Tensor, hooks
from autograd.ops import Array, Shape
from nn import init
from nn.arguments import Batch, Input, as_dtype, as_floats, counts, layer_dtype
from nn.layers.inplace import in_place
from nn.module import Buffer, Module, Parameter
from nn.randomness import generator


def dropout(input: Input, p: float = 0.5, training: bool = True, inplace: bool = False) -> Input:
    """Zero each element with chance p, and scale up the rest to keep the mean."""
    check_chance(p)
    if not training or p == 0:
        return input
    if inplace:
        return in_place(lambda x: cast("Batch", dropout(x, p)), input)
    x: Batch = hooks.as_operand(input)
    mask: Array = hooks.afresh(
        _mask, x.shape, p, x.dtype if x.dtype.kind == "f" else np.dtype(float)
    )
    return x * mask


def check_chance(p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"p is the chance of dropping an element, from 0 to 1, not {p}.")


def _mask(shape: Shape, p: float, dtype: np.dtype[np.floating]) -> Array:
    kept = generator().random(shape, np.float32) >= p
    return kept * dtype.type(1 / (1 - p) if p < 1 else 0)


class Dropout(Module):
    """In training, zeroes each element with chance p, and scales up the rest to keep the mean."""

    inplace = False

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        check_chance(p)
        self.p, self.inplace = p, inplace

    def forward(self, x: Input) -> Input:
        return dropout(x, self.p, self.training, self.inplace)

    def extra_repr(self) -> str:
        return str(self.p)


def _centred(x: Batch, axes: Shape) -> tuple[Batch, Batch, Batch]:
    """x − mean, the mean, and the variance."""
    mean = x.mean(axis=axes, keepdims=True)
    centred = x - mean
    return centred, mean, np.square(centred).mean(axis=axes, keepdims=True)


class _Normalising(Module):
    """What comes after normalising: a learned scale, `weight`, and a learned shift, `bias`."""

    def __init__(self, shape: Shape, scales: bool, shifts: bool, dtype: DTypeLike | None) -> None:
        dtype = layer_dtype(dtype)
        self.weight = Parameter(np.ones(shape, dtype)) if scales else None
        self.bias = Parameter(np.zeros(shape, dtype)) if scales and shifts else None

    def reset_parameters(self) -> None:
        """Go back to a scale of 1 and a shift of 0."""
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)

    def _rule(self, through_statistics: bool) -> str:
        scaled = "δ/σ" if self.weight is None else "δ ⊙ weight/σ"
        return f"{scaled}, less what only shifts or scales" if through_statistics else scaled


class LayerNorm(_Normalising):
    """(x − mean) / √(variance + eps) · weight + bias, over the last axes of each sample."""

    def __init__(
        self,
        normalized_shape: int | tuple[int, ...],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.normalized_shape = tuple(np.atleast_1d(normalized_shape).tolist())
        for size in self.normalized_shape:
            counts(normalized_shape=size)
        self.eps = eps
        super().__init__(self.normalized_shape, elementwise_affine, bias, dtype)
        self.reset_parameters()

    @property
    def backward_rule(self) -> str:
        """What the layers view says that it passes back, since its ops are too many to write out."""
        return self._rule(through_statistics=True)

    def forward(self, x: Input) -> Batch:
        x = (
            as_floats(hooks.as_operand(x))
            if self.weight is None
            else as_dtype(x, self.weight.dtype)
        )
        axes = tuple(range(-len(self.normalized_shape), 0))
        if x.shape[axes[0] :] != self.normalized_shape:
            raise ValueError(f"{self.describe()} needs a shape that ends in that, not {x.shape}.")
        centred, _, variance = _centred(x, axes)
        y = centred * (variance + self.eps) ** -0.5
        y = y if self.weight is None else y * self.weight
        return y if self.bias is None else y + self.bias

    def extra_repr(self) -> str:
        return str(self.normalized_shape)


class BatchNorm(_Normalising):
    """The same for each channel, over the batch. After eval() it uses the running statistics."""

    ndims: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        counts(num_features=num_features)
        if momentum is None:
            raise ValueError(
                "momentum=None, a plain average, is not supported. Give a number such as 0.1."
            )
        self.num_features, self.eps, self.momentum = num_features, float(eps), float(momentum)
        super().__init__((num_features,), affine, True, dtype)
        self.running_mean = Buffer(np.zeros(num_features, layer_dtype(dtype)))
        self.running_var = Buffer(np.ones(num_features, layer_dtype(dtype)))
        self.num_batches_tracked = Buffer(np.int64(0))
        self.reset_parameters()

    @property
    def backward_rule(self) -> str:
        """After eval() the mean and σ are constants, so no delta goes through them."""
        return self._rule(through_statistics=self.training)

    def reset_running_stats(self) -> None:
        """Forget the batches that it has seen."""
        init.zeros_(self.running_mean)
        init.ones_(self.running_var)
        init.zeros_(self.num_batches_tracked)

    def reset_parameters(self) -> None:
        """Go back to a scale of 1 and a shift of 0, and forget the batches."""
        self.reset_running_stats()
        super().reset_parameters()

    def forward(self, x: Input) -> Batch:
        x = as_dtype(x, self.running_mean.dtype)
        if x.ndim not in self.ndims or x.shape[1] != self.num_features:
            raise ValueError(
                f"{self.describe()} takes {' or '.join(map(str, self.ndims))} axes, with "
                f"{self.num_features} channels along axis 1, and its input has shape {x.shape}."
            )
        each_channel = (-1, *[1] * (x.ndim - 2))
        if self.training:
            centred, mean, variance = _centred(x, (0, *range(2, x.ndim)))
            self._remember(mean, variance, math.prod(x.shape) // self.num_features)
        else:
            centred = x - self.running_mean.reshape(each_channel)
            variance = self.running_var.reshape(each_channel)
        scale = (variance + self.eps) ** -0.5
        if self.weight is not None:
            scale = scale * self.weight.reshape(each_channel)
        y = centred * scale
        return y if self.bias is None else y + self.bias.reshape(each_channel)

    def _remember(self, mean: Batch, variance: Batch, count: int) -> None:
        if count < 2:
            raise ValueError("One sample has no variance. Give a larger batch, or call .eval().")
        self._move(self.running_mean, mean, 1)
        self._move(self.running_var, variance, count / (count - 1))
        hooks.rebind(self.num_batches_tracked, hooks.read(self.num_batches_tracked) + 1)

    def _move(self, running: Buffer, towards: Batch, correction: float) -> None:
        latest = hooks.read(towards) if isinstance(towards, Tensor) else towards
        kept = (1 - self.momentum) * hooks.read(running)
        hooks.rebind(running, kept + self.momentum * correction * latest.ravel())

    def extra_repr(self) -> str:
        return str(self.num_features)


class BatchNorm1d(BatchNorm):
    """Normalises each feature over the batch, and keeps running statistics for eval."""

    ndims = (2, 3)


class BatchNorm2d(BatchNorm):
    """Normalises each channel over a batch of images, and keeps running statistics for eval."""

    ndims = (4,)
