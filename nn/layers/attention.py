"""Attention: each query takes a mean of the values, weighted by how well it matches their keys."""

import math
from typing import cast

import numpy as np
from numpy.typing import DTypeLike

import autograd as ag
from autograd import hooks
from autograd.ops import Shape
from nn import init
from nn.arguments import Batch, Input, as_dtype, as_floats, counts, layer_dtype
from nn.layers.dense import Linear, linear
from nn.layers.regularisers import check_chance, dropout
from nn.module import Module, Parameter


def scaled_dot_product_attention(
    query: Input,
    key: Input,
    value: Input,
    attn_mask: Input | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Batch:
    """softmax(Q @ Kᵀ / √width + mask) @ V, for shapes (..., positions, width).

    In a boolean `attn_mask`, True means that the query may look there. With `is_causal`, it may
    look only at its own position and those before. A query that may look nowhere gives zeros.
    """
    q = as_floats(hooks.as_operand(query))
    k, v = as_dtype(key, q.dtype), as_dtype(value, q.dtype)
    if min(q.ndim, k.ndim, v.ndim) < 2 or q.shape[-1] != k.shape[-1] or k.shape[-2] != v.shape[-2]:
        raise ValueError(
            "Queries and keys need the same width, and keys and values the same positions. "
            f"Their shapes are {q.shape}, {k.shape} and {v.shape}."
        )
    if is_causal and attn_mask is not None:
        raise ValueError("Give attn_mask or is_causal=True, not both.")
    allowed = np.tri(q.shape[-2], k.shape[-2], dtype=bool) if is_causal else attn_mask
    bias = None if allowed is None else _as_bias(allowed, q, blocks_if=False)
    return as_dtype(dropout(attention_weights(q, k, bias, scale), dropout_p), q.dtype) @ v


def attention_weights(q: Batch, k: Batch, bias: Batch | None, scale: float | None = None) -> Batch:
    """For each query, a probability for each key."""
    scale = 1 / math.sqrt(q.shape[-1]) if scale is None else float(scale)
    scores = (q * scale) @ np.swapaxes(k, -2, -1)
    if bias is None:
        return cast("Batch", ag.softmax(scores, axis=-1))
    pairs = zip(reversed(bias.shape), reversed(scores.shape), strict=False)
    if bias.ndim > scores.ndim or any(n not in (1, m) for n, m in pairs):
        raise ValueError(f"A mask of shape {bias.shape} does not fit scores of {scores.shape}.")
    sees_some = np.max(bias, axis=-1, keepdims=True) != -np.inf  # or its softmax would be 0/0
    return cast("Batch", ag.softmax(scores + np.where(sees_some, bias, 0), axis=-1) * sees_some)


def _as_bias(mask: Input, like: Batch, blocks_if: bool) -> Batch:
    """What a mask adds to the scores: −∞ where it blocks, since e to that power is 0."""
    given: Batch = hooks.as_operand(mask)
    if given.dtype.kind not in "bf":
        raise TypeError(f"A mask has booleans, or floats to add, and this has {given.dtype}.")
    if given.dtype.kind == "b":
        given = np.where(given == blocks_if, -np.inf, 0.0)
    return as_dtype(given, like.dtype)


class MultiheadAttention(Module):
    """Several attentions side by side, each on its own projection. `output, weights = layer(q, k, v)`

    Inputs are (positions, batch, features), or with `batch_first` (batch, positions, features).
    Unlike in `scaled_dot_product_attention`, True in a mask means that a query may *not* look there.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        *,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        dtype: DTypeLike | None = None,
    ) -> None:
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        counts(embed_dim=embed_dim, num_heads=num_heads, kdim=self.kdim, vdim=self.vdim)
        if embed_dim % num_heads:
            raise ValueError(f"{embed_dim} features cannot be shared evenly by {num_heads} heads.")
        check_chance(dropout)
        self.head_dim, self.dropout, self.batch_first = embed_dim // num_heads, dropout, batch_first

        def zeros(*shape: int) -> Parameter:
            return Parameter(np.zeros(shape, layer_dtype(dtype)))

        # As in PyTorch, three matrices of one shape are stacked in one parameter.
        self.in_proj_weight: Parameter | None = None
        if self.kdim == self.vdim == embed_dim:
            self.in_proj_weight = zeros(3 * embed_dim, embed_dim)
        else:
            self.q_proj_weight = zeros(embed_dim, embed_dim)
            self.k_proj_weight = zeros(embed_dim, self.kdim)
            self.v_proj_weight = zeros(embed_dim, self.vdim)
        self.in_proj_bias = zeros(3 * embed_dim) if bias else None
        self.out_proj = Linear(embed_dim, embed_dim, bias, dtype=dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the three projections anew, at Xavier's scale, and set the biases to 0."""
        for parameter in self.parameters(recurse=False):
            (init.xavier_uniform_ if parameter.ndim == 2 else init.zeros_)(parameter)
        if self.out_proj.bias is not None:
            init.zeros_(self.out_proj.bias)

    def forward(
        self,
        query: Input,
        key: Input,
        value: Input,
        key_padding_mask: Input | None = None,
        need_weights: bool = True,
        attn_mask: Input | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Batch, Batch | None]:
        inputs = self._checked(
            [as_dtype(x, self.out_proj.weight.dtype) for x in (query, key, value)]
        )
        q, k, v = (self._heads(x, i) for i, x in enumerate(inputs))
        if is_causal and attn_mask is None:
            attn_mask = ~np.tri(q.shape[-2], k.shape[-2], dtype=bool)
        weights = attention_weights(q, k, self._bias(attn_mask, key_padding_mask, q, k))
        weights = as_dtype(dropout(weights, self.dropout, self.training), q.dtype)
        side_by_side = np.swapaxes(weights @ v, -3, -2).reshape(*inputs[0].shape)
        output = self._turned(self.out_proj(side_by_side))
        if not need_weights:
            return output, None
        return output, weights.mean(axis=-3) if average_attn_weights else weights

    def _turned(self, x: Batch) -> Batch:
        """From the caller's order of axes to the batch first, or back."""
        return x if self.batch_first or x.ndim == 2 else np.swapaxes(x, 0, 1)

    def _checked(self, inputs: list[Batch]) -> list[Batch]:
        shapes = [x.shape for x in inputs]
        if {len(shape) for shape in shapes} in ({2}, {3}):
            q, k, v = turned = [self._turned(x) for x in inputs]
            widths_fit = [x.shape[-1] for x in turned] == [self.embed_dim, self.kdim, self.vdim]
            if widths_fit and k.shape[:-1] == v.shape[:-1] and q.shape[:-2] == k.shape[:-2]:
                return turned
        axes = "batch, positions" if self.batch_first else "positions, batch"
        raise ValueError(
            f"{self.describe()} takes queries of shape ({axes}, {self.embed_dim}), and keys and "
            f"values with {self.kdim} and {self.vdim} features at the same positions. "
            f"Their shapes are {shapes[0]}, {shapes[1]} and {shapes[2]}."
        )

    def _heads(self, x: Batch, which: int) -> Batch:
        """The queries (0), keys (1) or values (2), as (batch, heads, positions, head_dim)."""
        rows = slice(which * self.embed_dim, (which + 1) * self.embed_dim)
        if self.in_proj_weight is None:
            weight: Batch = [self.q_proj_weight, self.k_proj_weight, self.v_proj_weight][which]
        else:
            weight = self.in_proj_weight[rows]
        projected = linear(
            x, weight, None if self.in_proj_bias is None else self.in_proj_bias[rows]
        )
        return np.swapaxes(projected.reshape(*x.shape[:-1], self.num_heads, self.head_dim), -3, -2)

    def _bias(self, mask: Input | None, padding: Input | None, q: Batch, k: Batch) -> Batch | None:
        """Both masks as one, which fits scores of shape (batch, heads, queries, keys)."""
        batch, pairs, bias = q.shape[:-3], (q.shape[-2], k.shape[-2]), None
        if mask is not None:
            bias = _as_bias(mask, q, blocks_if=True)
            _require_shape("attn_mask", bias, pairs, (math.prod(q.shape[:-2]), *pairs))
            bias = bias.reshape(*q.shape[:-2], *pairs) if bias.ndim == 3 else bias
        if padding is not None:
            padded = _as_bias(padding, q, blocks_if=True)
            _require_shape("key_padding_mask", padded, (*batch, pairs[1]))
            padded = padded.reshape(*batch, 1, 1, pairs[1])
            bias = padded if bias is None else bias + padded
        return bias

    def extra_repr(self) -> str:
        sizes = f"{self.embed_dim}, {self.num_heads}"
        return f"{sizes}, batch_first=True" if self.batch_first else sizes


def _require_shape(name: str, mask: Batch, *shapes: Shape) -> None:
    if mask.shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise ValueError(f"For these inputs {name} needs the shape {wanted}, and has {mask.shape}.")
