"""Modules made of other modules."""

from collections.abc import Iterator, Mapping
from typing import Any, Self, cast

from nn.module import Module


class Sequential(Module):
    """Layers that run one after another. Index it, slice it, and replace its layers.

    A slice shares its layers with the whole, and keeps their names.
    """

    def __init__(self, *layers: Module | Mapping[str, Module]) -> None:
        named: Any = (
            layers[0]
            if len(layers) == 1 and isinstance(layers[0], Mapping)
            else dict(enumerate(layers))
        )
        for name, layer in named.items():
            setattr(self, str(name), _checked(layer))

    def forward(self, x: Any) -> Any:
        for layer in list(self.__dict__.values()):
            x = layer(x) if isinstance(layer, Module) else x
        return x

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
        gone = self._names()[index] if isinstance(index, slice) else [self._name(index)]
        layers = {name: vars(self).pop(name) for name in self._names()}
        for i, name in enumerate(name for name in layers if name not in gone):
            setattr(self, str(i) if name.isdecimal() else name, layers[name])

    def __add__(self, other: "Sequential") -> "Sequential":
        return Sequential(*self, *other)

    def append(self, layer: Module) -> Self:
        numbers = [int(name) + 1 for name in self._names() if name.isdecimal()]
        setattr(self, str(max([len(self), *numbers])), _checked(layer))
        return self


class _AsAModule:
    """Modules in plain lists and dicts are found anyway. These two add a Module's methods."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "forward" or not hasattr(Module, name):
            raise AttributeError(f"A {type(self).__name__} has no .{name}.")
        named: Any = self if isinstance(self, dict) else dict(enumerate(cast(list[Module], self)))
        return getattr(Sequential(named), name)


class ModuleList(list[Module], _AsAModule):
    """A list of modules."""


class ModuleDict(dict[str, Module], _AsAModule):
    """A dict of modules."""


ParameterList = list


def _checked(layer: object) -> Module:
    if isinstance(layer, Module):
        return layer
    if isinstance(layer, type):
        raise TypeError(f"Sequential takes layers, not their classes. Write {layer.__name__}().")
    raise TypeError(
        f"Sequential takes Modules, and this is a {type(layer).__name__}. For a list of layers, "
        "write Sequential(*layers). Wrap a function in a Module with a forward()."
    )
