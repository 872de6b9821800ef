"""Layers that steady the training: dropout, and normalising over a batch or over a sample."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike

from autograd import hooks
from nn.arguments import as_dtype, counts
from nn.module import Buffer, Module, Parameter
from nn.randomness import generator


def dropout(input: Any, p: float = 0.5, training: bool = True) -> Any:
    if not 0 <= p <= 1:
        raise ValueError(f"p is the chance of dropping an element, from 0 to 1, not {p}.")
    if not training or p == 0:
        return input
    x = hooks.as_operand(input)
    return x * hooks.afresh(_mask, x.shape, p, x.dtype if x.dtype.kind == "f" else np.dtype(float))


def _mask(shape: tuple[int, ...], p: float, dtype: np.dtype[Any]) -> Any:
    kept = generator().random(shape, np.float32) >= p
    return kept * dtype.type(1 / (1 - p) if p < 1 else 0)


class Dropout(Module):
    """In training, zeroes each element with chance p, and scales up the rest to keep the mean."""

    backward_rule = "δ ⊙ the same mask"

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        dropout(None, p, training=False)  # refuses a bad p now
        self.p = p

    def forward(self, x: Any) -> Any:
        return dropout(x, self.p, self.training)

    def extra_repr(self) -> str:
        return str(self.p)


def _centred(x: Any, axes: tuple[int, ...]) -> tuple[Any, Any, Any]:
    """x − mean, the mean, and the variance."""
    mean = x.mean(axis=axes, keepdims=True)
    centred = x - mean
    return centred, mean, np.square(centred).mean(axis=axes, keepdims=True)


class LayerNorm(Module):
    """(x − mean) / √(variance + eps) · weight + bias, over the last axes of each sample."""

    backward_rule = "δ ⊙ weight/σ, less what only shifts or scales"

    def __init__(
        self,
        normalized_shape: int | tuple[int, ...],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        *,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.normalized_shape = tuple(np.atleast_1d(normalized_shape).tolist())
        for size in self.normalized_shape:
            counts(normalized_shape=size)
        self.eps = eps
        self.weight = (
            Parameter(np.ones(self.normalized_shape, dtype)) if elementwise_affine else None
        )
        self.bias = (
            Parameter(np.zeros(self.normalized_shape, dtype))
            if elementwise_affine and bias
            else None
        )

    def forward(self, x: Any) -> Any:
        x = hooks.as_operand(x) if self.weight is None else as_dtype(x, self.weight.dtype)
        axes = tuple(range(-len(self.normalized_shape), 0))
        if x.shape[axes[0] :] != self.normalized_shape:
            raise ValueError(f"{self.describe()} needs a shape that ends in that, not {x.shape}.")
        centred, _, variance = _centred(x, axes)
        y = centred * (variance + self.eps) ** -0.5
        y = y if self.weight is None else y * self.weight
        return y if self.bias is None else y + self.bias

    def extra_repr(self) -> str:
        return str(self.normalized_shape)


class BatchNorm(Module):
    """The same for each channel, over the batch. After eval() it uses the running statistics."""

    backward_rule = LayerNorm.backward_rule
    ndims: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float = 0.1,
        affine: bool = True,
        *,
        dtype: DTypeLike = np.float32,
    ) -> None:
        counts(num_features=num_features)
        if momentum is None:
            raise ValueError(
                "momentum=None, a plain average, is not supported. Give a number such as 0.1."
            )
        self.num_features, self.eps, self.momentum = num_features, float(eps), float(momentum)
        self.weight = Parameter(np.ones(num_features, dtype)) if affine else None
        self.bias = Parameter(np.zeros(num_features, dtype)) if affine else None
        self.running_mean = Buffer(np.zeros(num_features, dtype))
        self.running_var = Buffer(np.ones(num_features, dtype))
        self.num_batches_tracked = Buffer(np.int64(0))

    def forward(self, x: Any) -> Any:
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
        if self.weight is None or self.bias is None:
            return centred * scale
        return centred * (scale * self.weight.reshape(each_channel)) + self.bias.reshape(
            each_channel
        )

    def _remember(self, mean: Any, variance: Any, count: int) -> None:
        if count < 2:
            raise ValueError("One sample has no variance. Give a larger batch, or call .eval().")
        for running, new, correction in (
            (self.running_mean, mean, 1),
            (self.running_var, variance, count / (count - 1)),
        ):
            new = hooks.read(new) if hasattr(new, "detach") else new
            blend = (1 - self.momentum) * hooks.read(
                running
            ) + self.momentum * correction * new.ravel()
            hooks.rebind(running, blend)
        hooks.rebind(self.num_batches_tracked, hooks.read(self.num_batches_tracked) + 1)

    def extra_repr(self) -> str:
        return str(self.num_features)


class BatchNorm1d(BatchNorm):
    ndims = (2, 3)


class BatchNorm2d(BatchNorm):
    ndims = (4,)
