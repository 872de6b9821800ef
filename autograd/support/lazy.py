"""The wings of a package load when they are first used, so that importing it stays quick."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def on_first_use(
    package: dict[str, Any], wings: dict[str, str], hint: Callable[[str], str] = lambda name: ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, given each late module and the names that it adds."""
    homes = {name: wing for wing, names in wings.items() for name in (wing, *names.split())}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(
                f"module {package['__name__']!r} has no attribute {name!r}{hint(name)}"
            )
        module = import_module(f"{package['__name__']}.{homes[name]}")
        package[name] = module if name == homes[name] else getattr(module, name)
        return package[name]

    return load, lambda: sorted({*package, *package["__all__"]})
