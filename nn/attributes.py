"""The one rule for a module's state.

A Parameter, or a Value that you made, is a parameter. A Buffer is a buffer. A Module is a child.
They are found in attributes, and in the lists, tuples, deques and dicts there. An attribute that
holds parameters or buffers keeps that role through every assignment, and whatever would be lost
without a word is refused.
"""

import functools
from collections.abc import Iterator, Mapping
from types import NoneType
from typing import Literal, TypeGuard

from numpy.typing import ArrayLike, DTypeLike

from autograd import Node, Tensor, Value, hooks
from nn.members import Holder, hidden_in, only_source, parts

Role = Literal["parameter", "buffer", "unsaved buffer"]
_BOOKKEEPING = ("_roles", "_hooks", "trained_columns")


class Parameter(Tensor):
    """A Tensor that a module learns. As in PyTorch, `Parameter(data, False)` is a frozen one."""

    has_module = False

    def __init__(
        self,
        data: ArrayLike | Tensor,
        name: str | bool | None = None,
        requires_grad: bool = True,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__(data, None if isinstance(name, bool) else name, True, dtype)
        self.requires_grad = name if isinstance(name, bool) else requires_grad


class Buffer(Tensor):
    """A Tensor that is saved with a module but not learned, such as a running mean."""

    persistent = True
    """Whether it is saved."""


def is_parameter(x: object) -> TypeGuard[Node]:
    return isinstance(x, Parameter) or (isinstance(x, Value) and not hooks.is_computed(x))


class Attributes(Holder):
    """The part of a Module that looks after what is assigned to it."""

    _roles: Mapping[str, Role] = {}

    def __init_subclass__(cls) -> None:
        """Check each module once its constructor has run."""
        super().__init_subclass__()
        if (construct := vars(cls).get("__init__")) is None:
            return

        @functools.wraps(construct)
        def construct_and_check(self: Attributes, *args: object, **kwargs: object) -> None:
            construct(self, *args, **kwargs)
            self._refuse_results()
            self._note_roles()

        cls.__init__ = construct_and_check  # type: ignore[assignment, method-assign]

    def __setstate__(self, attributes: dict[str, object]) -> None:
        vars(self).update(attributes)
        if "_roles" not in attributes:
            self._note_roles()

    # Assignment.

    def __setattr__(self, name: str, value: object) -> None:
        role = self._roles.get(name)
        if role in ("buffer", "unsaved buffer") and not isinstance(value, Parameter):
            value = _as_buffer(name, value, role)
        if role and not isinstance(value, Parameter):
            _require_role(name, value, role)
        source = only_source(value)
        is_orphan = isinstance(source, Parameter) and not source.has_module
        if is_orphan and source is not value:
            raise _never_trained(name)
        super().__setattr__(name, value)
        if isinstance(value, (Parameter, Buffer)):
            self._note_role(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self._roles = {other: role for other, role in self._roles.items() if other != name}

    def register_buffer(
        self, name: str, data: ArrayLike | Tensor | None, persistent: bool = True
    ) -> None:
        """Keep an array as a Buffer. With `persistent=False` it is not saved."""
        self._register(name, data, "buffer" if persistent else "unsaved buffer")

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """PyTorch's spelling of `self.name = param`."""
        self._register(name, param, "parameter")

    def add_module(self, name: str, module: Attributes | None) -> None:
        """PyTorch's spelling of `self.name = module`."""
        setattr(self, name, module)

    def _register(self, name: str, value: object, role: Role) -> None:
        if self._roles.get(name, role) != role and "parameter" in (role, self._roles[name]):
            raise KeyError(f"{name} is a {self._roles[name]} already. Delete it first.")
        self._roles = {**self._roles, name: role}
        setattr(self, name, value)

    def _note_roles(self) -> None:
        for name, value in list(vars(self).items()):
            self._note_role(name, value)

    def _note_role(self, name: str, value: object) -> None:
        held = [part for _, part in parts(name, value)]
        for part in held:
            if isinstance(part, Parameter):
                part.has_module = True
        role: Role | None = None
        if held and all(isinstance(x, Parameter) or _is_learning_value(x) for x in held):
            role = "parameter"
        elif held and all(isinstance(x, Buffer) for x in held):
            role = "buffer" if getattr(value, "persistent", True) else "unsaved buffer"
        if role and self._roles.get(name) != role:
            self._roles = {**self._roles, name: role}

    # Finding what is inside.

    def _held(self) -> Mapping[str, object]:
        """What to search, by name. A container adds its items."""
        return vars(self)

    def _parts(self) -> Iterator[tuple[str, object]]:
        for name, value in self._held().items():
            if not isinstance(value, (int, float, str, NoneType)) and name not in _BOOKKEEPING:
                yield from parts(name, value)

    def walk(
        self, recurse: bool = True, above: tuple[Attributes, ...] = ()
    ) -> Iterator[tuple[str, object]]:
        """Each module, node and other object inside, once for each path that leads to it."""
        for name, part in self._parts():
            if not isinstance(part, Attributes):
                yield name, part
            elif part is not self and part not in above:
                yield name, part
                if recurse:
                    for path, inner in part.walk(above=(*above, self)):
                        yield f"{name}.{path}", inner

    # What is refused.

    def _refuse_results(self) -> None:
        for path, part in self._parts():
            if isinstance(part, Node) and part.op is not None:
                raise _never_trained(path)

    def _require_roles(self, prefix: str) -> None:
        """A list can be changed without an assignment to the module, so look again."""
        for name, role in self._roles.items():
            _require_role(prefix + name, vars(self).get(name), role)

    def refuse_lost_state(self) -> None:
        """Raise if anything in here looks as if it learns, and would not be trained or saved."""
        found = list(self.walk())
        modules = [("", self), *((f"{path}.", x) for path, x in found if isinstance(x, Attributes))]
        for prefix, module in modules:
            module._require_roles(prefix)
        for path, x in found:
            is_leaf = isinstance(x, Tensor) and x.requires_grad and x.op is None
            if is_leaf and not isinstance(x, Parameter):
                raise TypeError(
                    f"{path} requires a gradient but is a plain Tensor, so it would never be "
                    "trained or saved. Make it an nn.Parameter, or keep .detach() of it."
                )
        known = {id(x) for _, x in found}
        strangers = [(path, x) for path, x in found if not isinstance(x, (Attributes, Node))]
        for prefix, module in modules:
            strangers += [(prefix + name, x) for name, x in _of_the_class(type(module))]
        for path, stranger in strangers:
            if any(id(x) not in known for x in _learning_in(stranger)):
                raise TypeError(
                    f"{path} holds parameters where they would never be trained or saved. Keep "
                    "them in the module's own attributes, or in lists and dicts there."
                )


def _of_the_class(kind: type) -> list[tuple[str, object]]:
    return [(name, x) for name, x in vars(kind).items() if isinstance(x, (Attributes, Node))]


def _is_learning_value(x: object) -> bool:
    return isinstance(x, Value) and is_parameter(x) and x.requires_grad


def _learning_in(x: object) -> Iterator[Node]:
    for hidden in hidden_in(x):
        inside = [each for _, each in hidden.walk()] if isinstance(hidden, Attributes) else [hidden]
        yield from (each for each in inside if is_parameter(each) and each.requires_grad)


def _as_buffer(name: str, value: object, role: Role) -> object:
    if isinstance(value, Node) and value.requires_grad:
        raise TypeError(
            f"{name} is a buffer, which keeps no graph, and the new value has one. Assign "
            ".detach() of it, or compute it under no_grad()."
        )
    if any(part is None or isinstance(part, (Buffer, Holder)) for _, part in parts(name, value)):
        return value
    buffer = Buffer(value)  # type: ignore[arg-type]
    buffer.persistent = role == "buffer"
    return buffer


def _require_role(name: str, value: object, role: Role) -> None:
    for path, part in parts(name, value):
        fits = is_parameter(part) if role == "parameter" else isinstance(part, Buffer)
        if part is not None and not fits:
            raise TypeError(
                f"{path} is a {role}, and this {type(part).__name__} is not, so it would no "
                f"longer be trained or saved. To change its numbers, assign to its .data."
            )


def _never_trained(path: str) -> TypeError:
    return TypeError(
        f"{path} is the result of an op on a parameter, so it would never be trained, saved or "
        "computed again. Put the op inside, as in nn.Parameter(array * 0.01), or in forward()."
    )
