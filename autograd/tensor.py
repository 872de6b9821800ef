"""An array that remembers how it was computed: a Value, with numpy doing the arithmetic.

    >>> w = Tensor([1.0, 2.0], requires_grad=True)
    >>> (w * w).sum().backward()
    >>> w.grad
    array([2., 4.])

The backward pass needs the numbers that the forward pass saw. So nothing ever writes into an array
that a graph holds: arrays are copied on their way in, `.data` lends out a fresh copy, and an op
keeps its own copy of an array that is out on loan.
"""

import operator
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from autograd import ops
from autograd.arrays.habits import PyTorchHabits
from autograd.arrays.methods import ArrayMethods
from autograd.backward import backpropagate
from autograd.errors import MixedNodesError
from autograd.graph import Node, births, refuse_under_jit, topological_order, tracking
from autograd.operators import ArrayOperators
from autograd.ops import PYTHON_NUMBERS, Op, Params, Shape, recorder

# glibc hands large freed arrays back to the system, and every training step then pays thousands of
# page faults to get them again. Having once seen a block this large freed, it keeps them.
np.empty(31 << 20, np.uint8)


class Tensor(Node, ArrayOperators, ArrayMethods, PyTorchHabits):
    """An array in a graph: `.data` is the numbers, and `.grad` is ∂loss/∂numbers."""

    __slots__ = ("_data_lent", "_grad_lent", "inputs", "is_step", "is_view", "params", "seen")

    def __init__(
        self,
        data: "ArrayLike | Tensor",
        name: str | None = None,
        requires_grad: bool = False,
        dtype: DTypeLike | None = None,
        *,
        label: str | None = None,
    ) -> None:
        if isinstance(name, bool):
            raise TypeError(f"A Tensor's second argument is its name. Write requires_grad={name}.")
        array = self._taken_in(data)
        self._start(self._taken_in(array.astype(dtype)) if dtype else array)
        self.birth = next(births)
        if tape := recorder.get():
            tape.made(self)
        self.name = label if name is None else name
        if requires_grad:
            self.requires_grad = True

    def _taken_in(self, numbers: Any) -> Any:
        """A copy, so that the caller cannot change it behind the graph's back."""
        return tape.array(numbers) if (tape := recorder.get()) else np.array(real_array(numbers))

    def _start(self, array: NDArray[Any]) -> None:
        self._data, self.inputs, self.birth = array, (), 0
        self._grad = self._spent = self.name = self.op = None
        self.tracked = self._data_lent = self._grad_lent = False
        self.is_step = self.is_view = False

    def __setstate__(self, state: Any) -> None:
        self.is_step = self.is_view = False
        super().__setstate__(state)

    def apply_op(self, op: Op, args: Sequence[Any], params: Params) -> "Tensor":
        node = self._computed(op, args, params)
        node.is_view = op in ops.VIEWS
        if node.is_view and isinstance(args[0], Tensor):
            node.is_step = args[0].is_step or ops.picks_by_array(params.get("key", ()))
        else:
            node.is_step = node.tracked or any(map(_makes_a_step, args))
        return node

    def _computed(self, op: Op, args: Sequence[Any], params: Params) -> "Tensor":
        if tape := recorder.get():
            recorded: Tensor = tape.tensor_op(op, args, params)
            return recorded
        seen: list[Any] = []
        borrowed: tuple[int, ...] = ()  # arrays that someone else can still write into
        tracked = False
        for arg in args:
            if isinstance(arg, Tensor):
                tracked = tracked or arg.tracked
                if arg._data_lent:
                    borrowed += (len(seen),)
                seen.append(arg._data)
            elif type(arg) in PYTHON_NUMBERS:
                seen.append(arg)
            else:
                borrowed += (len(seen),)
                seen.append(real_array(arg))
        tracked = tracked and op.rules != () and tracking.get()
        if tracked:
            for position in borrowed:
                seen[position] = seen[position].copy("K")
        try:
            result = np.asarray(op.kernel(*seen, **params))
        except ValueError as error:
            error.add_note(f"in {op} of " + " and ".join(map(_described, args[:4], seen)))
            raise
        if not tracked and any(np.may_share_memory(result, seen[i]) for i in borrowed):
            result = result.copy("K")
        if not tracked or result.dtype.kind != "f":
            return wrap(result)
        node = object.__new__(Tensor)
        node._data, node._data_lent, node._grad_lent = result, False, False
        node._grad = node._spent = node.name = None
        node._link(op, args, seen, params)
        return node

    def _link(self, op: Op, inputs: Sequence[Any], seen: Sequence[Any], params: Params) -> None:
        self.op, self.inputs, self.seen, self.params = op, tuple(inputs), seen, params
        self.result, self.tracked, self.birth = self._data, True, next(births)

    def backward(self, seed: "ArrayLike | Tensor | None" = None, retain_graph: bool = True) -> None:
        """Give every Tensor behind this one its `.grad`. Leaves add it to what they have.

        `seed` is the delta to start from. A single number, such as a loss, needs none. The graph
        always stays, whatever PyTorch's `retain_graph` says.
        """
        self.require_graph()
        tape = recorder.get()
        seed = self.first_delta(seed)
        for node, grad in backpropagate(topological_order(self), seed).items():
            assert isinstance(node, Tensor)
            if node.op is None and (tape or node._grad is not None):
                node._before_deltas()
                grad = grad if node._grad is None else node._grad + grad
            if node._grad_lent:
                node._grad.flags.writeable = False
            node._grad, node._grad_lent = tape.traced(grad) if tape else grad, False

    def first_delta(self, seed: Any) -> NDArray[Any]:
        shape, dtype = self._data.shape, self._data.dtype
        if seed is None and self._data.size == 1:
            return np.array(1, dtype, ndmin=len(shape))
        if seed is None or np.shape(seed) != shape:
            raise ValueError(
                f"A backward pass starts from one number, and {self.called()} has shape {shape}. "
                f"Reduce it first, with .sum() or .mean(), or give a seed of shape {shape}."
            )
        start: NDArray[Any] = self._taken_in(seed).astype(dtype)
        return start

    @property
    def data(self) -> NDArray[Any]:
        refuse_under_jit(".data")
        if self.is_view and not (self.tracked and self.op is None):
            return self._read_only()
        if not self._data_lent:
            self._data, self._data_lent = self._data.copy("K"), True
        array: NDArray[Any] = self._data
        return array

    @data.setter
    def data(self, numbers: ArrayLike) -> None:
        self._refuse_as_a_view()
        if numbers is not self._data:  # `t.data -= ...` has changed it in place already
            self._set_data(self._like_data(numbers, "data"))

    def _set_data(self, data: Any) -> None:
        if tape := recorder.get():
            tape.adopt(self)
        if self._data_lent:
            self._data.flags.writeable = False
        self._data, self._data_lent = tape.array(data) if tape else np.asarray(data), False

    @property
    def grad(self) -> Any:
        """An array with this tensor's shape and dtype, or None before any backward pass."""
        refuse_under_jit(".grad")
        if self._grad is not None and not self._grad_lent:
            self._grad, self._grad_lent = np.array(self._grad), True  # nodes may share one delta
        return self._grad

    @grad.setter
    def grad(self, numbers: ArrayLike | None) -> None:
        if numbers is None or (type(numbers) in PYTHON_NUMBERS and numbers == 0):
            self._clear_grad(None)
            self._grad_lent = False
        elif numbers is not self._grad:
            self._set_grad(self._like_data(numbers, "grad"))

    def _set_grad(self, grad: Any) -> None:
        super()._set_grad(grad)
        self._grad_lent = False

    def _like_data(self, numbers: Any, attribute: str) -> NDArray[Any]:
        array = self._taken_in(numbers)
        if array.shape not in ((), self.shape):
            raise ValueError(
                f"Cannot set .{attribute} of {self.called()}, of shape {self.shape}, to an array "
                f"of shape {array.shape}. Reshape the array, or make a new Tensor."
            )
        dtype = self.dtype if self.dtype.kind == "f" else np.result_type(self.dtype, array.dtype)
        if recorder.get():
            return np.broadcast_to(array, self.shape).astype(dtype)
        return np.full_like(self._data, array, dtype)

    @property
    def shape(self) -> Shape:
        shape: Shape = self._data.shape
        return shape

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._data.dtype
        return dtype

    def item(self) -> Any:
        """The only element, as a Python number with no link to the graph."""
        refuse_under_jit(".item()")
        if self._data.size != 1:
            raise ValueError(f".item() needs one element, not shape {self.shape}. Use .numpy().")
        return self._data.item()

    def numpy(self) -> NDArray[Any]:
        """A copy of the numbers, with no link to the graph."""
        refuse_under_jit(".numpy()")
        return np.array(self._data)

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def detach(self) -> "Tensor":
        """A Tensor with the same numbers, through which no gradient flows."""
        twin = Tensor(self.read_data()) if recorder.get() else wrap(self.read_data())
        twin.is_step, twin.is_view = self.is_step, self.is_view or not self.is_step
        return twin

    def copy(self) -> "Tensor":
        """A Tensor with numbers of its own. A gradient flows through it."""
        twin: Tensor = np.copy(self)  # type: ignore[assignment]
        twin.is_step = twin.tracked
        return twin

    def read_data(self) -> Any:
        if tape := recorder.get():
            tape.adopt(self)
        return self._data.copy("K") if self._data_lent else self._data

    def read_grad(self) -> Any:
        if tape := recorder.get():
            tape.adopt_grad(self)
        return self._grad.copy("K") if self._grad_lent else self._grad

    def _key_part(self, part: Any) -> Any:
        return part.read_data() if isinstance(part, Tensor) else super()._key_part(part)

    def release(self, to: str) -> NDArray[Any]:
        self._refuse_to_leave(to)
        return self._read_only()

    def _read_only(self) -> NDArray[Any]:
        # A copy, since np.add.at writes even into an array that is marked read-only.
        array: NDArray[Any] = self._data.copy("K")
        array.flags.writeable = False
        return array

    def _refuse_as_a_view(self) -> None:
        if self.is_view and not (self.tracked and self.op is None):
            raise TypeError(
                "This Tensor is a part or a view of another, and a write would not reach that one. "
                "Write into the whole, as in bias.data[:1] = 3. For numbers of its own, take "
                ".copy() first, or write t = t + ..."
            )

    def _update(self, op: Op, other: Any) -> Self:
        result = self._binary(op, self, other)
        is_leaf = self.tracked and self.op is None
        if self.is_step and not is_leaf:
            return result
        self._refuse_as_a_view()
        if not result.tracked and result.shape == self.shape:
            self.data = result._data
            return self
        if is_leaf and result.tracked:
            raise RuntimeError(
                f"Cannot change {self.called()} in place: it is a leaf that requires a gradient. "
                "To update it, do so under `with no_grad():`. For a new tensor, write t = t + ..."
            )
        if is_leaf or type(self) is not Tensor:
            raise RuntimeError(
                f"Cannot change {self.called()}, of shape {self.shape}, in place: the result has "
                f"shape {result.shape}, or needs a graph. To update it, keep its shape and write "
                "`with no_grad():`. For a new tensor, write t = t + ..."
            )
        return result

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.release("Turning it into a numpy array"), dtype, copy=copy)

    def __float__(self) -> float:
        self._refuse_to_leave("float() or a function of the math module")
        return float(self.item())

    def __index__(self) -> int:
        return operator.index(self.read_data())

    def __bool__(self) -> bool:
        if self._data.size != 1:
            raise ValueError(
                f"A Tensor of shape {self.shape} is neither true nor false. Use .any() or .all(), "
                "or np.where to choose element by element."
            )
        return bool(self.read_data())

    def __contains__(self, number: Any) -> bool:
        return bool((self == number).any())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __repr__(self) -> str:
        kind = type(self).__name__
        parts = [np.array2string(self._data, separator=", ", prefix=f"{kind}(")]
        parts += [f"name={self.name!r}"] * bool(self.name)
        parts += [f"dtype={self.dtype}"] * (self.dtype not in (float, int, bool))
        parts += [f"op={self.op}" if self.op else "requires_grad=True"] * self.tracked
        return f"{kind}({', '.join(parts)})"


def wrap(array: Any) -> Tensor:
    """A Tensor around an array that nobody will write into, without a copy."""
    tensor = object.__new__(Tensor)
    tensor._start(array)
    return tensor


def _makes_a_step(x: object) -> bool:
    return isinstance(x, Tensor) and (x.is_step or x.tracked or type(x) is not Tensor)


def real_array(data: Any) -> NDArray[Any]:
    """`data` as an array of real numbers, copied only if it has to be."""
    array = np.asarray(data)
    if array.dtype.kind in "fiub":
        return array
    if array.dtype == object and any(isinstance(element, Node) for element in array.flat):
        raise MixedNodesError
    found = {"c": "complex numbers", "U": "text", "S": "text"}.get(array.dtype.kind)
    raise TypeError(f"A Tensor holds real numbers, and this is {found or repr(data)[:60]}.")


def _described(arg: Any, seen: Any) -> str:
    name = f"{arg.name!r} with " if isinstance(arg, Tensor) and arg.name else ""
    return f"{name}shape {np.shape(seen)}"
