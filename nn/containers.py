"""Modules made of other modules."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from autograd import Node
from nn.attributes import is_parameter
from nn.module import Module


class Sequential(Module):
    """Layers that run one after another. Index it, slice it, and replace its layers.

    A slice shares its layers with the whole, and keeps their names.
    """

    def __init__(self, *layers: Module | Mapping[str, Module]) -> None:
        named: Mapping[str, object] = {str(i): layer for i, layer in enumerate(layers)}
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            named = layers[0]
        for name, layer in named.items():
            setattr(self, str(name), _checked(layer))

    def forward(self, x: Any) -> Any:
        for layer in self:
            x = layer(x)
        return x

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(vars(self).get(name), Module):
            _checked(value)  # or forward would pass over it
        super().__setattr__(name, value)

    def _names(self) -> list[str]:
        return [name for name, value in vars(self).items() if isinstance(value, Module)]

    def _name(self, index: int) -> str:
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no layer {index} in a Sequential of {len(self)} layers.")
        return self._names()[index]

    def __iter__(self) -> Iterator[Module]:
        return iter([value for value in vars(self).values() if isinstance(value, Module)])

    def __len__(self) -> int:
        return len(self._names())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return Sequential({name: getattr(self, name) for name in self._names()[index]})
        return getattr(self, self._name(index))

    def __setitem__(self, index: int, layer: Module) -> None:
        if isinstance(index, slice):
            raise TypeError(
                "Replace one layer at a time, or join two stacks: model[:-1] + nn.Sequential(...)."
            )
        setattr(self, self._name(index), _checked(layer))

    def __delitem__(self, index: int | slice) -> None:
        """As in PyTorch, the layers that are left are numbered anew."""
        layers = [(name, getattr(self, name)) for name in self._names()]
        del layers[index]
        self._renumber(layers)

    def insert(self, index: int, layer: Module) -> Self:
        """Put a layer before the one at `index`. The layers are numbered anew."""
        layers = [(name, getattr(self, name)) for name in self._names()]
        layers.insert(index, ("0", _checked(layer)))
        self._renumber(layers)
        return self

    def _renumber(self, layers: list[tuple[str, Module]]) -> None:
        for name in self._names():
            delattr(self, name)
        for i, (name, layer) in enumerate(layers):
            setattr(self, str(i) if name.isdecimal() else name, layer)

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *other)

    def append(self, layer: Module) -> Self:
        """Add a layer at the end."""
        numbers = [int(name) + 1 for name in self._names() if name.isdecimal()]
        setattr(self, str(max([len(self), *numbers])), _checked(layer))
        return self


class _Container(Module):
    """A list or a dict that is a Module too. Like any module, it equals only itself."""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    __hash__ = object.__hash__


class ModuleList(_Container, list[Module]):  # type: ignore[misc]
    """A list of modules. A plain list works too, but has none of a Module's methods."""

    def _held(self) -> Mapping[str, object]:
        return {**{str(i): module for i, module in enumerate(self)}, **super()._held()}

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return ModuleList(found) if isinstance(index, slice) else found


class ModuleDict(_Container, dict[str, Module]):  # type: ignore[misc]
    """A dict of modules. A plain dict works too, but has none of a Module's methods."""

    def _held(self) -> Mapping[str, object]:
        return {**{str(key): module for key, module in self.items()}, **super()._held()}

    def __getattr__(self, name: str) -> Module:
        if name not in self:
            raise AttributeError(f"This ModuleDict has no {name}.")
        return self[name]


class ParameterList(_Container, list[Node]):  # type: ignore[misc]
    """A list of parameters. A plain list works too, but has none of a Module's methods."""

    def __init__(self, values: Iterable[Node] = ()) -> None:
        super().__init__(values)

    def _held(self) -> Mapping[str, object]:
        for i, x in enumerate(self):
            if not is_parameter(x):
                raise TypeError(
                    f"Item {i} of this ParameterList is a {type(x).__name__}, which would never be "
                    "trained or saved. Make it an nn.Parameter."
                )
        return {**{str(i): parameter for i, parameter in enumerate(self)}, **super()._held()}


def _checked(layer: object) -> Module:
    if isinstance(layer, Module):
        return layer
    if isinstance(layer, type):
        raise TypeError(f"Sequential takes layers, not their classes. Write {layer.__name__}().")
    raise TypeError(
        f"Sequential takes Modules, and this is a {type(layer).__name__}. For a list of layers, "
        "write Sequential(*layers). Wrap a function in a Module with a forward()."
    )
