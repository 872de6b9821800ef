"""Layers in which every output depends on every input, and the table look-up that stands for one."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from autograd import hooks, ops
from nn import init
from nn.arguments import as_dtype, as_indices, counts
from nn.data.samples import checked
from nn.module import Module, Parameter


def weight_and_bias(shape: tuple[int, ...], bias: bool, dtype: DTypeLike) -> tuple[Parameter, Any]:
    """Both start uniform in ±1/√inputs."""
    bound = 1 / math.sqrt(math.prod(shape[1:]))
    weight = init.uniform_(Parameter(np.zeros(shape, dtype)), -bound, bound)
    return weight, init.uniform_(
        Parameter(np.zeros(shape[0], dtype)), -bound, bound
    ) if bias else None


def linear(input: Any, weight: Any, bias: Any = None) -> Any:
    """x @ Wᵀ + b"""
    x = as_dtype(input, weight.dtype)
    if x.shape[-1:] != weight.shape[1:]:
        raise ValueError(
            f"This Linear layer takes {weight.shape[1]} numbers a sample, along the last axis, and "
            f"its input has shape {x.shape}. Match the sizes, or reshape (nn.Flatten for images)."
        )
    return ops.linear(x, weight) if bias is None else ops.linear(x, weight, bias)


class Linear(Module):
    """x @ Wᵀ + b. The weight has a row for each neuron: (out_features, in_features)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        *,
        dtype: DTypeLike = np.float32,
    ) -> None:
        counts(in_features=in_features, out_features=out_features)
        self.in_features, self.out_features = in_features, out_features
        self.weight, self.bias = weight_and_bias((out_features, in_features), bias, dtype)

    def forward(self, x: Any) -> Any:
        return linear(x, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}" + ", bias=False" * (self.bias is None)


class Embedding(Module):
    """A learned vector for each index: a Linear layer on one-hot inputs, without the zeros."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, *, dtype: DTypeLike = np.float32
    ) -> None:
        counts(num_embeddings=num_embeddings, embedding_dim=embedding_dim)
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.weight = init.normal_(Parameter(np.zeros((num_embeddings, embedding_dim), dtype)))

    def forward(self, indices: Any) -> Any:
        return self.weight[as_indices(indices, self.num_embeddings, "index")]

    def extra_repr(self) -> str:
        return f"{self.num_embeddings}, {self.embedding_dim}"


class Perceptron(Module):
    """Says 1 when b + w·x > 0. A step passes no gradient, so it has a learning rule of its own."""

    def __init__(self, in_features: int) -> None:
        counts(in_features=in_features)
        self.weight, self.bias = Parameter(np.zeros(in_features)), Parameter(0.0)

    def forward(self, x: Any) -> Any:
        x = as_dtype(x, self.weight.dtype)
        if x.shape[-1:] != self.weight.shape:
            raise ValueError(
                f"This Perceptron takes {len(self.weight)} numbers a sample, "
                f"and its input has shape {x.shape}."
            )
        return ops.step(self.bias + x @ self.weight)

    def update(self, x: Any, target: Any, lr: float = 0.1) -> int:
        """Learn from one sample: each weight gains lr × error × its input. Returns the error."""
        if np.size(target) != 1 or np.ravel(target)[0] not in (0, 1):
            raise ValueError(f"A perceptron's target is 0 or 1, not {target}.")
        error = int(np.ravel(target)[0]) - int(self(x).item())
        hooks.rebind(self.weight, hooks.read(self.weight) + lr * error * np.asarray(x, float))
        hooks.rebind(self.bias, hooks.read(self.bias) + lr * error)
        return error

    def learn(self, x: Any, y: Any, lr: float = 0.1, epochs: int = 100) -> list[int]:
        """Go through the samples in turn until none is wrong. Returns each epoch's error count."""
        samples, errors = list(zip(*checked(x, y), strict=True)), list[int]()
        while len(errors) < epochs and errors[-1:] != [0]:
            errors.append(sum(abs(self.update(row, target, lr)) for row, target in samples))
        return errors

    def extra_repr(self) -> str:
        return str(len(self.weight))
