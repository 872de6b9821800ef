"""An array that remembers how it was computed: a Value, with numpy doing the arithmetic.

>>> w = Tensor([1.0, 2.0], requires_grad=True)
>>> (w * w).sum().backward()
>>> w.grad
array([2., 4.])

`.data` and `.grad` are in `storage.py`, and the methods that an array has are in `arrays/`.
"""

import operator
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import ops
from autograd.arrays.habits import PyTorchHabits
from autograd.arrays.methods import ArrayMethods
from autograd.backward import backpropagate
from autograd.graph import topological_order, tracking
from autograd.intake import take_in
from autograd.operators import ArrayOperators
from autograd.ops import NO_PARAMS, Array, Op, Params
from autograd.storage import ArrayNode


class Tensor(ArrayNode, ArrayOperators, ArrayMethods, PyTorchHabits):
    """An array in a graph: `.data` is the numbers, and `.grad` is ∂loss/∂numbers."""

    __slots__ = ()

    def __init__(
        self,
        data: ArrayLike | Tensor,
        name: str | None = None,
        requires_grad: bool = False,
        dtype: DTypeLike | None = None,
        *,
        label: str | None = None,
    ) -> None:
        if isinstance(name, bool):
            raise TypeError(f"A Tensor's second argument is its name. Write requires_grad={name}.")
        array = take_in(data, "array")
        self.start(take_in(array.astype(dtype), "array") if dtype else array)
        self.name = label if name is None else name
        self.requires_grad = requires_grad

    # Forward, as for a Value.

    def apply_op(self, op: Op, inputs: Sequence[object], params: Params = NO_PARAMS) -> Any:
        """Compute the result, and have it remember where it came from."""
        seen, tracked, is_step = [], False, False
        for x in inputs:
            if isinstance(x, Tensor):
                seen.append(x.read_data() if x.data_is_lent else x.raw_data)  # safe from writes
                tracked = tracked or x.tracked
                is_step = is_step or x.is_step or type(x) is not Tensor  # a frozen Parameter too
            else:
                seen.append(take_in(x, "either"))
        try:
            result = op.compute(seen, params)
        except ValueError as error:
            error.add_note(f"in {op} of " + " and ".join(map(_described, inputs[:4], seen)))
            raise
        node = wrap(result if type(result) is np.ndarray else take_in(result, "array"))
        node.is_step = is_step or tracked
        if params and op in ops.VIEWS:  # such as t[0] or t.T, which refuse to be written into
            node.is_view = True
            node.is_step = self.is_step or ops.picks_by_array(params.get("key", ()))
        if tracked and op.rules and tracking.get() and node.raw_data.dtype.kind == "f":
            node.link(op, inputs, seen, params)
        return node

    # Backward.

    def backward(self, seed: ArrayLike | Tensor | None = None, retain_graph: bool = True) -> None:
        """Give every Tensor behind this one its `.grad`. Leaves add it to what they have.

        `seed` is the delta to start from. A single number, such as a loss, needs none. The graph
        always stays, whatever PyTorch's `retain_graph` says.
        """
        first_delta = self.first_delta(seed)
        for node, grad in backpropagate(topological_order(self), first_delta).items():
            node.receive(grad)

    def first_delta(self, seed: Any) -> Array:
        self.require_graph()
        shape, dtype = self.raw_data.shape, self.raw_data.dtype
        if seed is None and self.raw_data.size == 1:
            return np.array(1, dtype, ndmin=len(shape))
        if seed is None or np.shape(seed) != shape:
            raise ValueError(
                f"A backward pass starts from one number, and {self.called()} has shape {shape}. "
                f"Reduce it first, with .sum() or .mean(), or give a seed of shape {shape}."
            )
        delta: Array = Tensor(seed, dtype=dtype).raw_data
        return delta

    # Leaving the graph.

    def item(self) -> Any:
        """The only element, as a Python number with no link to the graph."""
        if self.raw_data.size != 1:
            raise ValueError(f".item() needs one element, not shape {self.shape}. Use .numpy().")
        return self.raw_data.item()

    def numpy(self) -> Array:
        """A copy of the numbers, with no link to the graph."""
        return np.array(self.raw_data)

    def tolist(self) -> Any:
        """The numbers, as nested lists."""
        return self.numpy().tolist()

    def detach(self) -> Tensor:
        """A Tensor with the same numbers, through which no gradient flows."""
        twin = wrap(self.read_data())
        twin.is_view = self.is_view or not self.is_step
        return twin

    def copy(self) -> Tensor:
        """A Tensor with numbers of its own. A gradient flows through it."""
        twin: Tensor = super().copy()
        twin.is_step = twin.tracked
        return twin

    def release(self, to: str) -> Array:
        self.refuse_to_leave(to)
        return self.read_only_copy()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.release("Turning it into a numpy array"), dtype, copy=copy)

    def __float__(self) -> float:
        self.refuse_to_leave("float() or a function of the math module")
        return float(self.item())

    # Python's other protocols.

    def in_place(self, op: Op, other: object) -> Self:
        """`t += x` changes t, unless t is midway in a computation. Then it is `t = t + x`."""
        result: Self = self.apply_op(op, (self, other))
        if self.is_midway() or (self.is_step and result.shape != self.shape):
            return result
        self.refuse_as_a_view()
        if not result.tracked and result.shape == self.shape:
            self.data = result.raw_data
            return self
        if self.tracked or type(self) is not Tensor:
            raise RuntimeError(
                f"Cannot change {self.called()} in place: the result needs a graph, or has another "
                "shape. To update it, do so under `with no_grad():`. For a new tensor, write "
                "t = t + ..."
            )
        return result  # plain data that a sum starts from

    def as_index(self) -> Any:
        return self.read_data()

    def __index__(self) -> int:
        return operator.index(self.raw_data)

    def __bool__(self) -> bool:
        if self.raw_data.size != 1:
            raise ValueError(
                f"A Tensor of shape {self.shape} is neither true nor false. Use .any() or .all(), "
                "or np.where to choose element by element."
            )
        return bool(self.raw_data)

    def __contains__(self, number: object) -> bool:
        return bool((self == number).any())

    def __repr__(self) -> str:
        kind, numbers = type(self).__name__, self.raw_data
        if isinstance(numbers, np.ndarray):
            numbers = np.array2string(numbers, separator=", ", prefix=f"{kind}(")
        parts = [str(numbers)]
        if self.name:
            parts.append(f"name={self.name!r}")
        if self.dtype not in (float, int, bool):
            parts.append(f"dtype={self.dtype}")
        if self.tracked:
            parts.append(f"op={self.op}" if self.op else "requires_grad=True")
        return f"{kind}({', '.join(parts)})"


def wrap(array: object) -> Tensor:
    """A Tensor around an array that nobody will write into, without a copy."""
    tensor = Tensor.__new__(Tensor)
    tensor.start(array)
    return tensor


def _described(x: object, seen: Array) -> str:
    name = f"{x.name!r} with " if isinstance(x, Tensor) and x.name else ""
    return f"{name}shape {np.shape(seen)}"
