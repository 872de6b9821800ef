"""Layers for images of shape (batch, channels, rows, columns), or one without the batch axis."""

import math
from typing import cast

import numpy as np
from numpy.typing import DTypeLike

from autograd import Tensor, hooks, ops
from autograd.ops import Rule
from nn.arguments import Batch, Input, as_dtype, as_floats, counts, pair
from nn.layers.dense import WeightedSums
from nn.module import Module

Size = int | tuple[int, int]


def _windows(x: Batch, size: Size, stride: Size, padding: Size, fill: float = 0) -> Batch:
    """Shape (channels, window rows, window columns, rows, columns, batch)."""
    size, stride = pair("kernel_size", size), pair("stride", stride)
    padding = pair("padding", padding, 0)
    if x.ndim == 3:  # one image
        x = x[None]
    if x.ndim != 4:
        raise ValueError(
            f"Images have shape (batch, channels, rows, columns), and this input has {x.shape}. "
            "For flat digits, write x.reshape(-1, 1, 28, 28)."
        )
    if any(n + 2 * p < k for n, p, k in zip(x.shape[2:], padding, size, strict=True)):
        raise ValueError(
            f"A window of {size} does not fit into images of {x.shape[2:]}. Pad them, or pool less."
        )
    return cast("Batch", ops.windows(x, size=size, stride=stride, padding=padding, fill=fill))


def _batch_first(images: Batch, y: Batch) -> Batch:
    """The windows have the batch on their last axis. Put it first, or drop it for one image."""
    return np.transpose(y, (3, 0, 1, 2)) if images.ndim == 4 else y[..., 0]


def conv2d(
    input: Input,
    weight: Batch,
    bias: Batch | None = None,
    stride: Size = 1,
    padding: Size | str = 0,
) -> Batch:
    """Every filter against every window, as one matrix product."""
    weight = as_floats(weight)
    x = as_dtype(input, weight.dtype)
    filters, channels, *size = weight.shape
    if x.ndim in (3, 4) and x.shape[-3] != channels:
        raise ValueError(
            f"This Conv2d takes {channels} channels along axis 1, and its input has shape {x.shape}. "
            f"Images need the shape (batch, {channels}, rows, columns): reshape or transpose them."
        )
    if isinstance(padding, str):
        padding = _named_padding(padding, size, stride)
    # As a Tensor, the images are copied into the graph. As an array, all their windows would be.
    images = x if isinstance(x, Tensor) else Tensor(x)
    windows = _windows(images, (size[0], size[1]), stride, padding)
    y = weight.reshape(filters, -1) @ windows.reshape(math.prod(windows.shape[:3]), -1)
    y = _batch_first(x, y.reshape(filters, *windows.shape[3:]))
    return y if bias is None else y + bias.reshape(filters, 1, 1)


def _named_padding(name: str, size: list[int], stride: Size) -> Size:
    if name == "valid":
        return 0
    if name == "same" and pair("stride", stride) == (1, 1) and all(n % 2 == 1 for n in size):
        return size[0] // 2, size[1] // 2
    raise ValueError("padding is a number, 'valid', or 'same' with stride 1 and an odd kernel.")


def _pooled(
    reduce: Rule, input: Input, size: Size, stride: Size | None, padding: Size, fill: float
) -> Batch:
    x: Batch = as_floats(hooks.as_operand(input))
    sides = zip(pair("padding", padding, 0), pair("kernel_size", size), strict=True)
    if any(2 * pad > side for pad, side in sides):
        raise ValueError(
            f"Pooling may pad by half its window at most, not by {padding} around {size}."
        )
    windows = _windows(x, size, size if stride is None else stride, padding, fill)
    channels, rows, columns, *rest = windows.shape
    return _batch_first(x, reduce(windows.reshape(channels, rows * columns, *rest), axis=1))


def max_pool2d(
    input: Input, kernel_size: Size, stride: Size | None = None, padding: Size = 0
) -> Batch:
    """The largest number of each window. In a tie, the first gets the delta."""
    return _pooled(ops.first_max, input, kernel_size, stride, padding, fill=-math.inf)


def avg_pool2d(
    input: Input, kernel_size: Size, stride: Size | None = None, padding: Size = 0
) -> Batch:
    """The mean of each window."""
    return _pooled(np.mean, input, kernel_size, stride, padding, fill=0)


def flatten(input: Input, start_dim: int = 0, end_dim: int = -1) -> Batch:
    """Merge the axes from `start_dim` to `end_dim` into one."""
    x: Batch = hooks.as_operand(input)
    axes = range(-x.ndim, x.ndim)
    if start_dim not in axes or end_dim not in axes or start_dim % x.ndim > end_dim % x.ndim:
        raise ValueError(f"Cannot flatten axes {start_dim} to {end_dim} of shape {x.shape}.")
    start, stop = start_dim % x.ndim, end_dim % x.ndim + 1
    return x.reshape(*x.shape[:start], math.prod(x.shape[start:stop]), *x.shape[stop:])


class Conv2d(WeightedSums):
    """Slides filters over images. The weight is (out_channels, in_channels, rows, columns)."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size | str = 0,
        *,
        bias: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        counts(in_channels=in_channels, out_channels=out_channels)
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size, self.stride = pair("kernel_size", kernel_size), pair("stride", stride)
        self.padding = padding if isinstance(padding, str) else pair("padding", padding, 0)
        super().__init__((out_channels, in_channels, *self.kernel_size), bias, dtype)

    def forward(self, x: Input) -> Batch:
        return conv2d(x, self.weight, self.bias, self.stride, self.padding)

    def extra_repr(self) -> str:
        sizes = f"{self.in_channels}, {self.out_channels}, {self.kernel_size}"
        return (
            sizes + _if_unusual("stride", self.stride, 1) + _if_unusual("padding", self.padding, 0)
        )


def _if_unusual(name: str, size: Size | str, usual: Size) -> str:
    """A setting as it is printed, if it is not the usual one."""
    if isinstance(size, str):
        return f", {name}={size!r}"
    rows, columns = pair(name, size, 0)
    if (rows, columns) == pair(name, usual, 0):
        return ""
    return f", {name}={rows if rows == columns else (rows, columns)}"


class _Pooling(Module):
    def __init__(self, kernel_size: Size, stride: Size | None = None, padding: Size = 0) -> None:
        self.kernel_size, self.padding = kernel_size, padding
        self.stride = kernel_size if stride is None else stride

    def extra_repr(self) -> str:
        stride = _if_unusual("stride", self.stride or self.kernel_size, self.kernel_size)
        return f"{self.kernel_size}{stride}" + _if_unusual("padding", self.padding, 0)


class MaxPool2d(_Pooling):
    """The largest number of each window. In a tie, the first gets the delta."""

    def forward(self, x: Input) -> Batch:
        return max_pool2d(x, self.kernel_size, self.stride, self.padding)


class AvgPool2d(_Pooling):
    """The mean of each window."""

    def forward(self, x: Input) -> Batch:
        return avg_pool2d(x, self.kernel_size, self.stride, self.padding)


class Flatten(Module):
    """Makes each sample one row."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, x: Input) -> Batch:
        return flatten(x, self.start_dim, self.end_dim)
