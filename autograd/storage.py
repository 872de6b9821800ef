"""How a Tensor keeps its numbers safe. A float cannot be changed in place, but an array can.

The backward pass needs the numbers that the forward pass saw, so nothing ever writes into an array
that a graph holds. `.data` and `.grad` *lend* you a fresh copy, which is then the Tensor's own, and
an op takes its own copy of an array that is out on loan. A write that could not reach the Tensor
is refused.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autograd.graph import BY_BACKWARD, BY_HAND, NO_SOURCES, Node
from autograd.intake import take_in
from autograd.ops import PYTHON_NUMBERS, Array, Shape
from autograd.support.allocator import keep_freed_memory


class ArrayNode(Node):
    """A node whose numbers are an array."""

    __slots__ = ("data_is_lent", "grad_is_lent", "is_view")

    def start(self, data: object, grad: float | None = None) -> None:
        Node.start(self, data)
        self.data_is_lent = self.grad_is_lent = False
        self.is_view = False  # whether it is a part of another Tensor, or that one rearranged

    def become_a_variable(self) -> None:
        keep_freed_memory()
        self.is_step = self.is_view = False
        if self.dtype.kind != "f":
            self.write_data(self.raw_data.astype(float))

    @property
    def shape(self) -> Shape:
        """As in numpy."""
        shape: Shape = self.raw_data.shape
        return shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """As in numpy."""
        dtype: np.dtype[Any] = self.raw_data.dtype
        return dtype

    # The numbers.

    @property
    def data(self) -> Array:
        """The numbers. Assign to it, or write into it, to change them."""
        if self.is_view:
            return self.read_only_copy()
        if not self.data_is_lent:
            self.raw_data, self.data_is_lent = np.array(self.raw_data), True
        array: Array = self.raw_data
        return array

    @data.setter
    def data(self, numbers: ArrayLike) -> None:
        self.refuse_as_a_view()
        if numbers is not self.raw_data:  # `t.data -= ...` has changed it in place already
            self.write_data(self._like_data(numbers, "data"))

    def read_data(self) -> Any:
        return self.raw_data.copy("K") if self.data_is_lent else self.raw_data

    def write_data(self, data: object) -> None:
        if self.data_is_lent and data is not self.raw_data:
            self.raw_data.flags.writeable = False  # a write into the old array would be lost
        self.raw_data = data if isinstance(data, np.ndarray) else take_in(data, "array")
        self.data_is_lent = False

    def read_only_copy(self) -> Array:
        array = np.array(self.raw_data)
        array.flags.writeable = False
        return array

    def refuse_as_a_view(self) -> None:
        if self.is_view:
            raise TypeError(
                "This Tensor is a part or a view of another, and a write would not reach that one. "
                "Write into the whole, as in bias.data[:1] = 3. For numbers of its own, take "
                ".copy() first, or write t = t + ..."
            )

    # The gradient.

    @property
    def grad(self) -> Any:
        """An array with this tensor's shape and dtype, or None before any backward pass."""
        if self.raw_grad is not None and not self.grad_is_lent:
            self.raw_grad, self.grad_is_lent = np.array(self.raw_grad), True
        return self.raw_grad

    @grad.setter
    def grad(self, numbers: ArrayLike | None) -> None:
        if numbers is None or (type(numbers) in PYTHON_NUMBERS and numbers == 0):
            self.raw_grad, self.grad_sources, self.grad_is_lent = None, NO_SOURCES, False
        elif numbers is not self.raw_grad:
            self.grad_is_lent = False
            self.write_grad(self._like_data(numbers, "grad"))
            if isinstance(self.raw_grad, np.ndarray) and not self.raw_grad.any():
                self.grad_sources = BY_HAND

    def read_grad(self) -> Any:
        return self.raw_grad.copy("K") if self.grad_is_lent else self.raw_grad

    def write_grad(self, grad: object) -> None:
        self._end_grad_loan()
        super().write_grad(grad)

    def receive(self, grad: Array) -> None:
        """Take the gradient of one backward pass. A leaf adds it to what it has."""
        if self.grad_is_lent:
            self.notice_zeroing()
            self._end_grad_loan()
        if self.op is None:
            self.grad_sources |= BY_BACKWARD
            grad = grad if self.raw_grad is None else self.raw_grad + grad
        self.raw_grad = grad

    def notice_zeroing(self) -> None:
        """After `t.grad[...] = 0`, the earlier passes are no longer in it."""
        if self.grad_is_lent and not self.raw_grad.any():
            self.grad_sources = BY_HAND

    def _end_grad_loan(self) -> None:
        if self.grad_is_lent:
            self.raw_grad.flags.writeable = False
            self.grad_is_lent = False

    def _like_data(self, numbers: ArrayLike, attribute: str) -> Array:
        array = take_in(numbers, "array")
        if array.shape not in ((), self.shape):
            raise ValueError(
                f"Cannot set .{attribute} of {self.called()}, of shape {self.shape}, to an array "
                f"of shape {array.shape}. Reshape the array, or make a new Tensor."
            )
        dtype = self.dtype if self.dtype.kind == "f" else np.result_type(self.dtype, array.dtype)
        return np.broadcast_to(array, self.shape).astype(dtype)
