"""A Module is a function with parameters. Assign them, and other modules, to attributes.

>>> class Line(Module):
...     def __init__(self):
...         self.slope = Parameter([2.0])
...     def forward(self, x):
...         return self.slope * x
>>> [name for name, _ in Line().named_parameters()]
['slope']

What counts as a parameter, a buffer or a child is settled in `attributes.py`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd import Node, Tensor, hooks
from autograd.ops import Array
from nn import state
from nn.attributes import Attributes, Buffer, Parameter, is_parameter
from nn.forward_hooks import Handle, Hook, call_with_hooks

__all__ = ["Buffer", "Call", "Module", "Parameter", "calls"]

_FREE_NAMES = ("forward", "apply", "freeze", "unfreeze", "double", "float", "to")


class Call(NamedTuple):
    module: Module
    inputs: tuple[object, ...]
    output: object


calls: ContextVar[list[Call] | None] = ContextVar("calls", default=None)
"""While this holds a list, every call of a module is added to it. Pictures are made that way."""

_switching: ContextVar[tuple[Module, ...]] = ContextVar("switching", default=())
"""The modules whose `train` is under way. A child may hold its parent, and must not call it back."""


class Members[Member](list[Member]):
    """A list in which `in` goes by identity, where `==` on tensors would go by value."""

    def __contains__(self, member: object) -> bool:
        return any(member is each for each in self)

    def __next__(self) -> Member:
        """PyTorch gives an iterator, and `next(model.parameters())` is a common idiom."""
        if not self:
            raise StopIteration
        return self.pop(0)


class Module(Attributes):
    """A function with parameters. Subclass it, and write `forward`."""

    training = True
    trained_columns: Mapping[str, tuple[object, ...]] = {}
    """If `fit` was given tables, the names of the columns of "x" and of "y", in their order."""
    _hooks: tuple[Hook, ...] = ()

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """What the module computes. Call the module itself to run it."""
        raise NotImplementedError(f"{type(self).__name__} needs a forward() method.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._hooks:
            output = call_with_hooks(self, self._hooks, args, kwargs)
        else:
            output = self.forward(*args, **kwargs)
        if (log := calls.get()) is not None:
            log.append(Call(self, (*args, *kwargs.values()), output))
        return output

    def register_forward_hook(self, hook: Callable[..., object]) -> Handle:
        """Call `hook(module, inputs, output)` after each forward. It may return a new output."""
        return self._add_hook(Hook(hook, before=False))

    def register_forward_pre_hook(self, hook: Callable[..., object]) -> Handle:
        """Call `hook(module, inputs)` before each forward. It may return new inputs."""
        return self._add_hook(Hook(hook, before=True))

    def _add_hook(self, hook: Hook) -> Handle:
        def remove() -> None:
            self._hooks = tuple(each for each in self._hooks if each is not hook)

        self._hooks += (hook,)
        return Handle(remove)

    def __setattr__(self, name: str, value: object) -> None:
        # The library calls these methods on every module, so an attribute must not hide one.
        is_method = callable(vars(Module).get(name)) and name not in _FREE_NAMES
        if is_method and (isinstance(value, Module) or not callable(value)):
            raise AttributeError(
                f"An attribute named {name} would hide the method Module.{name}(). "
                f"Choose another name, such as my_{name}."
            )
        super().__setattr__(name, value)

    # Finding what is inside.

    def named_parameters(self, *, recurse: bool = True) -> list[tuple[str, Any]]:
        """Each Parameter and Value with its path, such as `0.weight`. A shared one counts once."""
        self.refuse_lost_state()
        return _once_each([(path, x) for path, x in self.walk(recurse) if is_parameter(x)])

    def parameters(self, recurse: bool = True) -> list[Any]:
        """The Parameters and Values that are learned."""
        return Members(parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(self, *, recurse: bool = True) -> list[tuple[str, Buffer]]:
        """Each Buffer with its path."""
        return _once_each([(path, x) for path, x in self.walk(recurse) if isinstance(x, Buffer)])

    def buffers(self, recurse: bool = True) -> list[Buffer]:
        """The Buffers, which are saved but not learned."""
        return Members(buffer for _, buffer in self.named_buffers(recurse=recurse))

    def named_modules(self) -> list[tuple[str, Module]]:
        """This module and all inside it, each with its path."""
        return _once_each([("", self), *((p, x) for p, x in self.walk() if isinstance(x, Module))])

    def modules(self) -> list[Module]:
        """This module, and all inside it."""
        return Members(module for _, module in self.named_modules())

    def named_children(self) -> list[tuple[str, Module]]:
        """The modules directly inside this one, each with its name."""
        return _once_each([(p, x) for p, x in self.walk(recurse=False) if isinstance(x, Module)])

    def children(self) -> list[Module]:
        """The modules directly inside this one."""
        return Members(child for _, child in self.named_children())

    # Changing all of it at once.

    def apply(self, function: Callable[[Module], object]) -> Self:
        """Call `function` on each child in turn, at any depth, and then on this module."""
        for module in self._children_first(()):
            function(module)
        return self

    def _children_first(self, above: tuple[Module, ...]) -> Iterator[Module]:
        for child in self.children():
            if child not in above:
                yield from child._children_first((*above, self))
        yield self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Clear the gradients. With `set_to_none=False`, those that exist become zeros."""
        state.zero_grads(self.parameters(), set_to_none)

    def train(self, mode: bool = True) -> Self:
        """Switch dropout and batch statistics on or off."""
        if not isinstance(mode, (bool, np.bool_)):
            raise ValueError(f"train() takes True or False, not {mode!r}. To learn, call nn.fit.")
        self.training = bool(mode)
        under_way: tuple[Module, ...] = (*_switching.get(), self)
        with hooks.setting(_switching, under_way):
            for child in self.children():
                if child not in under_way:
                    child.train(mode)
        return self

    def eval(self) -> Self:
        """Behave as in testing: `train(False)`."""
        return self.train(False)

    def requires_grad_(self, wanted: bool = True) -> Self:
        """PyTorch's spelling of `freeze` and `unfreeze`."""
        for parameter in self.parameters():
            parameter.requires_grad = wanted
            if not wanted:
                parameter.grad = None
        return self

    def freeze(self) -> Self:
        """Stop these parameters from learning. No delta goes below the first layer that learns."""
        return self.requires_grad_(False)

    def unfreeze(self) -> Self:
        """Let these parameters learn again."""
        return self.requires_grad_(True)

    def double(self) -> Self:
        """Make every parameter and buffer float64."""
        return self._cast(np.float64)

    def float(self) -> Self:
        """Make every parameter and buffer float32."""
        return self._cast(np.float32)

    def _cast(self, dtype: DTypeLike) -> Self:
        for tensor in [*self.parameters(), *self.buffers()]:
            if isinstance(tensor, Tensor) and tensor.dtype.kind == "f":
                hooks.rebind(tensor, hooks.read(tensor).astype(dtype))
                if (grad := hooks.read_grad(tensor)) is not None:
                    hooks.rebind_grad(tensor, grad.astype(dtype))
        return self

    def to(self, device: object) -> Self:
        """PyTorch's scripts start with this. There is only the CPU to move to."""
        if str(device) != "cpu":
            raise ValueError(
                f"Everything runs on the CPU, not on {device}. For float64, call .double()."
            )
        return self

    # Saving and showing.

    def named_state(self) -> dict[str, Node]:
        """The parameters and buffers that are saved. A shared one is there under each of its paths."""
        self.refuse_lost_state()
        found: dict[str, Node] = {}
        for path, x in self.walk():
            is_saved = is_parameter(x) or (isinstance(x, Buffer) and x.persistent)
            if is_saved and isinstance(x, Node) and found.setdefault(path, x) is not x:
                raise ValueError(f"Two different things are both at {path}. Rename one of them.")
        return found

    def state_dict(self) -> dict[str, Array]:
        """A read-only copy of every parameter and buffer, under PyTorch's names."""
        return state.arrays_of(self.named_state())

    def load_state_dict(
        self, arrays: Mapping[str, ArrayLike], strict: bool = True
    ) -> state.Unmatched:
        """Take numbers from a state dict. If it does not fit, raise and change nothing.

        With `strict=False`, names that only one side has are left out, and returned.
        """
        updates, unmatched = state.matched(self.named_state(), arrays, strict)
        state.assign(updates)
        return unmatched

    def extra_repr(self) -> str:
        """The settings to show in brackets after the name."""
        return ""

    def describe(self) -> str:
        """Its name and settings, in one line."""
        return f"{type(self).__name__}({self.extra_repr()})"

    def __repr__(self) -> str:
        return "\n".join(self._outline("", ()))

    def _outline(self, name: str, above: tuple[Module, ...]) -> Iterator[str]:
        note = _counted({x for _, x in self.walk() if is_parameter(x)})
        children = [(path, x) for path, x in self.walk(recurse=False) if isinstance(x, Module)]
        if not children or self.extra_repr() or self in above:
            yield name + self.describe() + note
            return
        yield f"{name}{type(self).__name__}({note}"
        for path, child in children:
            for line in child._outline(f"({path}): ", (*above, self)):
                yield f"  {line}"
        yield ")"


def _once_each[Member](named: list[tuple[str, Member]]) -> list[tuple[str, Member]]:
    first: dict[int, tuple[str, Member]] = {}
    for path, member in named:
        first.setdefault(id(member), (path, member))
    return Members(first.values())


def _counted(parameters: set[Node]) -> str:
    total = sum(np.size(hooks.read(each)) for each in parameters)
    frozen = sum(np.size(hooks.read(each)) for each in parameters if not each.requires_grad)
    if not total:
        return ""
    note = "  # 1 parameter" if total == 1 else f"  # {total:,} parameters"
    return f"{note}, {frozen:,} frozen" if frozen else note
