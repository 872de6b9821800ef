"""What an array can do besides arithmetic: indexing, `@`, its methods and numpy's functions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from autograd import arrays, ops
from autograd.arrays import habits
from autograd.arrays.leaving import without_gradient
from autograd.ops import Operand, Rule, Shape


def _method(function: Rule) -> Rule:
    return arrays.FUNCTIONS[function]


class ArrayMethods(Operand):
    """Everything here comes from `shape`, `dtype` and `apply_op`."""

    __slots__ = ()

    @property
    def shape(self) -> Shape:
        raise NotImplementedError

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return habits.Size(math.prod(self.shape))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("A single number, of shape (), has no length.")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: object) -> Self:
        parts = tuple(map(_key_part, key if isinstance(key, tuple) else (key,)))
        picked: Self = self.apply_op(ops.index, (self,), {"key": parts})
        return picked

    def as_index(self) -> object:
        """What goes into a key, when this is used to index another array."""
        return self.held_as("either")

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TypeError(
            "t[...] = ... would change numbers that the graph may still need. For a new tensor, "
            "write np.where(mask, new, t). To edit a weight, write t.data[...] = ..."
        )

    def __array_function__(
        self, function: Rule, types: object, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> Any:
        if function in arrays.FUNCTIONS:
            return arrays.FUNCTIONS[function](*args, **kwargs)
        return without_gradient(f"np.{function.__name__}", function, args, kwargs)

    sum, mean, prod = _method(np.sum), _method(np.mean), _method(np.prod)
    var, std = _method(np.var), _method(np.std)
    cumsum, cumprod = _method(np.cumsum), _method(np.cumprod)
    argmax, argmin, argsort = _method(np.argmax), _method(np.argmin), _method(np.argsort)
    any, all = _method(np.any), _method(np.all)
    ravel, squeeze, swapaxes = _method(np.ravel), _method(np.squeeze), _method(np.swapaxes)
    dot, trace, diagonal = _method(np.dot), _method(np.trace), _method(np.diagonal)
    take, astype = _method(np.take), _method(np.astype)
    T, mT = property(_method(np.transpose)), property(_method(np.matrix_transpose))

    def copy(self) -> Any:
        return _method(np.copy)(self)

    def reshape(self, *shape: object) -> Any:
        return _method(np.reshape)(self, shape[0] if len(shape) == 1 else shape)

    # The same call would silently mean something else in PyTorch, so these refuse a few forms.

    def transpose(self, *axes: object) -> Any:
        if len(axes) == 2 and (self.ndim != 2 or axes[0] in (0, -2)):
            pair = f"{axes[0]}, {axes[1]}"
            raise habits.ambiguous(
                f".transpose({pair})", "np.transpose(t, axes)", f"t.swapaxes({pair})"
            )
        return _method(np.transpose)(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, *axes: object, **named_axes: object) -> Any:
        if axes or named_axes:
            raise TypeError(
                "t.flatten() takes no arguments. For PyTorch's t.flatten(start, end), write "
                "nn.functional.flatten(t, start, end), or t.reshape(len(t), -1) for t.flatten(1)."
            )
        return self.ravel()

    def repeat(self, repeats: object, *more: object, **kwargs: object) -> Any:
        if more or not kwargs:
            raise habits.ambiguous(
                ".repeat(n, ...)",
                "t.repeat(n, axis=...) or np.repeat(t, n)",
                "np.tile(t, (n, ...))",
            )
        return _method(np.repeat)(self, repeats, **kwargs)

    def max(self, *axis: object, **kwargs: object) -> Any:
        return self._extreme(np.max, axis, kwargs)

    def min(self, *axis: object, **kwargs: object) -> Any:
        return self._extreme(np.min, axis, kwargs)

    def _extreme(self, function: Rule, axis: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        if axis and isinstance(axis[0], int):  # in PyTorch, t.max(1)[1] holds the positions
            name, keyword = function.__name__, f"(axis={axis[0]})"
            ours = f"t.{name}{keyword}"
            raise habits.ambiguous(f".{name}({axis[0]})", ours, f"({ours}, t.arg{name}{keyword})")
        return _method(function)(self, *axis, **kwargs)


def _key_part(part: object) -> object:
    """One part of an index, in a form that the caller can no longer change."""
    if isinstance(part, ArrayMethods):
        return part.as_index()
    if isinstance(part, (list, tuple)) and not part:
        return np.zeros(0, int)
    if isinstance(part, (list, tuple)) or hasattr(part, "__array__"):
        return np.array(part)
    return part
