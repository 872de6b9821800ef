"""Layers in which every output depends on every input, and the table look-up that stands for one."""

import math
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import Tensor, hooks, ops
from autograd.ops import Shape
from nn import init
from nn.arguments import Batch, Input, as_dtype, as_floats, as_indices, counts, layer_dtype
from nn.data.samples import checked
from nn.module import Module, Parameter


class WeightedSums(Module):
    """A layer with a weight of shape (outputs, inputs, ...), and a bias for each output."""

    def __init__(self, shape: Shape, bias: bool, dtype: DTypeLike | None) -> None:
        dtype = layer_dtype(dtype)
        self.weight = Parameter(np.zeros(shape, dtype))
        self.bias = Parameter(np.zeros(shape[0], dtype)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weight and the bias anew, uniform in ±1/√inputs."""
        bound = 1 / math.sqrt(math.prod(self.weight.shape[1:]))
        init.uniform_(self.weight, -bound, bound)
        if self.bias is not None:
            init.uniform_(self.bias, -bound, bound)


def linear(input: Input, weight: Batch, bias: Batch | None = None) -> Batch:
    """x @ Wᵀ + b"""
    weight = as_floats(weight)  # or the input would be rounded to match
    x = as_dtype(input, weight.dtype)
    if x.shape[-1:] != weight.shape[1:]:
        if weight.ndim != 2:
            raise ValueError(f"A weight has shape (outputs, inputs), not {weight.shape}.")
        raise ValueError(
            f"This Linear layer takes {weight.shape[1]} numbers a sample, along the last axis, and "
            f"its input has shape {x.shape}. Match the sizes, or reshape (nn.Flatten for images)."
        )
    return cast("Batch", ops.linear(x, weight) if bias is None else ops.linear(x, weight, bias))


class Linear(WeightedSums):
    """x @ Wᵀ + b. The weight has a row for each neuron: (out_features, in_features)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        counts(in_features=in_features, out_features=out_features)
        self.in_features, self.out_features = in_features, out_features
        super().__init__((out_features, in_features), bias, dtype)

    def forward(self, x: Input) -> Batch:
        return linear(x, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"{self.in_features}, {self.out_features}"
        return f"{sizes}, bias=False" if self.bias is None else sizes


class Embedding(Module):
    """A learned vector for each index: a Linear layer on one-hot inputs, without the zeros.

    The vector of `padding_idx` starts at 0, and gets no gradient.
    """

    padding_idx: int | None = None

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> None:
        counts(num_embeddings=num_embeddings, embedding_dim=embedding_dim)
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        if padding_idx is not None:
            counts(-num_embeddings, padding_idx=padding_idx)
            if padding_idx >= num_embeddings:
                raise ValueError(
                    f"padding_idx is {padding_idx}, but the last index is {num_embeddings - 1}."
                )
            self.padding_idx = int(padding_idx) % num_embeddings
        self.weight = Parameter(np.zeros((num_embeddings, embedding_dim), layer_dtype(dtype)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the vectors anew, from the standard normal distribution."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.data[self.padding_idx] = 0

    def forward(self, indices: Input) -> Tensor:
        rows = as_indices(indices, len(self.weight), "index")
        vectors: Tensor = self.weight[rows]
        if self.padding_idx is not None:
            vectors = ops.where((rows == self.padding_idx)[..., None], vectors.detach(), vectors)
        return vectors

    def extra_repr(self) -> str:
        sizes = f"{self.num_embeddings}, {self.embedding_dim}"
        return sizes if self.padding_idx is None else f"{sizes}, padding_idx={self.padding_idx}"


class Perceptron(Module):
    """Says 1 when b + w·x > 0. A step passes no gradient, so it has a learning rule of its own."""

    def __init__(self, in_features: int) -> None:
        counts(in_features=in_features)
        self.weight, self.bias = Parameter(np.zeros(in_features)), Parameter(0.0)

    def forward(self, x: Input) -> Batch:
        x = as_dtype(x, self.weight.dtype)
        if x.shape[-1:] != self.weight.shape:
            raise ValueError(
                f"This Perceptron takes {len(self.weight)} numbers a sample, "
                f"and its input has shape {x.shape}."
            )
        return cast("Batch", ops.step(self.bias + x @ self.weight))

    def update(self, x: ArrayLike, target: ArrayLike, lr: float = 0.1) -> int:
        """Learn from one sample: each weight gains lr × error × its input. Returns the error."""
        if np.size(target) != 1 or np.ravel(target)[0] not in (0, 1):
            raise ValueError(f"A perceptron's target is 0 or 1, not {target!s}.")
        error = int(np.ravel(target)[0]) - int(self(x).item())
        hooks.rebind(self.weight, hooks.read(self.weight) + lr * error * np.asarray(x, float))
        hooks.rebind(self.bias, hooks.read(self.bias) + lr * error)
        return error

    def learn(self, x: ArrayLike, y: ArrayLike, lr: float = 0.1, epochs: int = 100) -> list[int]:
        """Go through the samples in turn until none is wrong. Returns each epoch's error count."""
        samples = list(zip(*checked(x, y), strict=True))
        errors: list[int] = []
        while len(errors) < epochs and 0 not in errors:
            errors.append(sum(abs(self.update(row, target, lr)) for row, target in samples))
        return errors

    def extra_repr(self) -> str:
        return str(len(self.weight))
