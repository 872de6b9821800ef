"""A Module is a function with parameters. Assign them, and other modules, to attributes.

>>> class Line(Module):
...     def __init__(self):
...         self.slope = Parameter([2.0])
...     def forward(self, x):
...         return self.slope * x
>>> [name for name, _ in Line().named_parameters()]
['slope']
"""

from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from autograd import Node, Tensor, Value, hooks
from nn import state


class Parameter(Tensor):
    """A Tensor that a module learns."""

    __slots__ = ()

    def __init__(
        self,
        data: Any,
        name: str | None = None,
        requires_grad: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(data, name, True, dtype)
        self.requires_grad = requires_grad


class Buffer(Tensor):
    """A Tensor that is saved with a module but not learned, such as a running mean."""

    __slots__ = ()


class Call(NamedTuple):
    module: "Module"
    inputs: tuple[Any, ...]
    output: Any


calls: ContextVar[list[Call] | None] = ContextVar("calls", default=None)
"""While this holds a list, every call of a module is added to it. Pictures are made that way."""


class Nodes(list[Any]):
    """A list in which `in` goes by identity, where `==` on tensors would go by value."""

    def __contains__(self, node: object) -> bool:
        return any(node is each for each in self)

    def __next__(self) -> Any:
        """PyTorch gives an iterator, and `next(model.parameters())` is a common idiom."""
        if not self:
            raise StopIteration
        return self.pop(0)


class Module:
    training = True

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a forward() method.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        hooks.watch(self.__dict__)
        output = self.forward(*args, **kwargs)
        if (log := calls.get()) is not None:
            log.append(Call(self, (*args, *kwargs.values()), output))
        return output

    # Finding what is inside.

    def _members(self) -> Iterator[tuple[str, Any]]:
        """The modules and leaves in this module's attributes, and in their lists and dicts."""
        hooks.watch(self.__dict__)
        for name, value in vars(self).items():
            yield from _unpacked(name, value)

    def _walk(
        self, prefix: str = "", above: tuple["Module", ...] = ()
    ) -> Iterator[tuple[str, Any]]:
        """Everything at any depth, once for each path that leads to it."""
        for name, member in self._members():
            if isinstance(member, Node):
                yield prefix + name, member
            elif member is not self and all(member is not parent for parent in above):
                yield prefix + name, member
                yield from member._walk(f"{prefix}{name}.", (*above, self))

    def _named(self, *kinds: type) -> list[tuple[str, Any]]:
        found: dict[int, tuple[str, Any]] = {}
        for path, member in self._walk():
            if isinstance(member, kinds):
                found.setdefault(id(member), (path, member))
        return list(found.values())

    def named_parameters(self) -> list[tuple[str, Any]]:
        """Each Parameter and Value with its path, such as `0.weight`. A shared one counts once."""
        for path, tensor in self._named(Tensor):
            if tensor.requires_grad and not isinstance(tensor, Parameter):
                raise TypeError(
                    f"{path} requires a gradient but is a plain Tensor, so it would never be "
                    "trained or saved. Make it an nn.Parameter, or keep .detach() of it."
                )
        return self._named(Parameter, Value)

    def parameters(self) -> list[Any]:
        return Nodes(parameter for _, parameter in self.named_parameters())

    def buffers(self) -> list[Any]:
        return Nodes(buffer for _, buffer in self._named(Buffer))

    def named_modules(self) -> list[tuple[str, "Module"]]:
        return [("", self), *self._named(Module)]

    def modules(self) -> list["Module"]:
        return [module for _, module in self.named_modules()]

    def named_children(self) -> list[tuple[str, "Module"]]:
        return [(name, member) for name, member in self._members() if isinstance(member, Module)]

    def children(self) -> list["Module"]:
        return [child for _, child in self.named_children()]

    def register_buffer(self, name: str, data: Any) -> None:
        setattr(self, name, Buffer(data))

    # Changing all of it at once.

    def apply(self, function: Callable[["Module"], object]) -> Self:
        for module in reversed(self.modules()):
            function(module)
        return self

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = None

    def train(self, mode: bool = True) -> Self:
        """Switch dropout and batch statistics on or off."""
        return self.apply(lambda module: setattr(module, "training", mode))

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, wanted: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad = wanted
            parameter.grad = parameter.grad if wanted else None
        return self

    def freeze(self) -> Self:
        """Stop these parameters from learning. No delta goes below the first layer that learns."""
        return self.requires_grad_(False)

    def unfreeze(self) -> Self:
        return self.requires_grad_(True)

    def double(self) -> Self:
        """Make every parameter and buffer float64."""
        for _, tensor in self._named(Parameter, Buffer):
            if tensor.dtype.kind == "f":
                hooks.rebind(tensor, hooks.read(tensor).astype(np.float64))
                tensor.grad = None
        return self

    def to(self, device: object) -> Self:
        """PyTorch's scripts start with this. There is only the CPU to move to."""
        if str(device) != "cpu":
            raise ValueError(
                f"Everything runs on the CPU, not on {device}. For float64, call .double()."
            )
        return self

    # Saving and showing.

    def _state(self) -> dict[str, Node]:
        return {path: x for path, x in self._walk() if isinstance(x, Parameter | Buffer | Value)}

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """A copy of every parameter and buffer, under PyTorch's names."""
        return state.arrays_of(self._state())

    def load_state_dict(self, arrays: Mapping[str, Any], strict: bool = True) -> state.Unmatched:
        """Take numbers from a state dict. If it does not fit, raise and change nothing.

        With `strict=False`, names that only one side has are left out, and returned.
        """
        updates, unmatched = state.matched(self._state(), arrays, strict)
        state.assign(updates)
        return unmatched

    def extra_repr(self) -> str:
        """The settings to show in brackets after the name."""
        return ""

    def describe(self) -> str:
        return f"{type(self).__name__}({self.extra_repr()})"

    def __repr__(self) -> str:
        return "\n".join(self._outline("", ()))

    def _outline(self, name: str, above: tuple["Module", ...]) -> Iterator[str]:
        sizes = [
            (np.size(hooks.read(p)), p.requires_grad) for _, p in self._named(Parameter, Value)
        ]
        total, frozen = sum(n for n, _ in sizes), sum(n for n, learns in sizes if not learns)
        note = f"  # {total:,} parameter{'s' * (total != 1)}" * bool(
            total
        ) + f", {frozen:,} frozen" * bool(frozen)
        children = [] if self.extra_repr() or self in above else self.named_children()
        if not children:
            yield name + self.describe() + note
            return
        yield f"{name}{type(self).__name__}({note}"
        for path, child in children:
            yield from (f"  {line}" for line in child._outline(f"({path}): ", (*above, self)))
        yield ")"


def _unpacked(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Module) or (isinstance(value, Node) and value.op is None):
        yield name, value
    elif isinstance(value, list | tuple | dict) or (
        isinstance(value, np.ndarray) and value.dtype.hasobject
    ):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(part, float | int | str):
                yield from _unpacked(f"{name}.{key}", part)
