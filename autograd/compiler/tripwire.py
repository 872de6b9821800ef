"""A stand-in for something that jit knows nothing about. To be reachable is fine. To be used is not."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from autograd.compiler import kinds
from autograd.hooks.replaying import JitError, recorder, unfollowed


class Tripwire:
    """Outside the recording, as in `afresh` or another thread, it acts as the thing itself."""

    __slots__ = ("_name", "_refusal", "_thing")
    _refusal: str
    _thing: Any

    def __init__(self, thing: object, name: str, refusal: str = "") -> None:
        for slot, value in zip(self.__slots__, (name, refusal, thing), strict=True):
            object.__setattr__(self, slot, value)

    def _use(self, attribute: str = "") -> Any:
        if recorder.get():
            kind = type(self._thing).__name__
            what = f"{self._name}.{attribute}" if attribute else f"{self._name}, of type {kind}"
            raise JitError(self._refusal) if self._refusal else unfollowed(what)
        return self._thing

    def __getattr__(self, name: str) -> object:
        value = getattr(self._thing, name)
        if not recorder.get():
            return value
        if not self._refusal and (callable(value) or isinstance(value, ModuleType)):
            is_harmless = isinstance(self._thing, ModuleType) and kinds.is_constant(value)
            # It may be on its way to afresh, as in afresh(rng.normal).
            return value if is_harmless else Tripwire(value, f"{self._name}.{name}")
        return (
            value if value is sys.stdout or value is sys.stderr else getattr(self._use(name), name)
        )

    def __get__(self, instance: object, owner: type) -> object:
        if not hasattr(type(self._thing), "__get__"):
            return self
        return self._use().__get__(instance, owner)

    def __instancecheck__(self, x: object) -> bool:
        return isinstance(x, self._thing)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._thing)

    def __repr__(self) -> str:
        return repr(self._thing)


def _forwarded(name: str) -> Callable[..., object]:
    def method(self: Tripwire, *args: object, **kwargs: object) -> object:
        thing = self._use()
        if name == "__bool__":
            return bool(thing)
        return getattr(thing, name)(*args, **kwargs)

    return method


# Python looks these up on the class, so __getattr__ never hears of them.
_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor".split()
_PROTOCOLS = """call getitem setitem delitem setattr iter next len contains bool float int index hash
    str format fspath enter exit neg abs round eq ne lt le gt ge array""".split()
for _name in (*_PROTOCOLS, *_OPERATORS, *(f"r{each}" for each in _OPERATORS)):
    setattr(Tripwire, f"__{_name}__", _forwarded(f"__{_name}__"))


def unwrapped(x: object) -> object:
    return x._thing if type(x) is Tripwire else x
