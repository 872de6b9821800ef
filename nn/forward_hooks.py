"""Functions of your own that run before or after a module's forward, as in PyTorch."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol


class Forward(Protocol):
    def forward(self, *args: object, **kwargs: object) -> object: ...


@dataclass(eq=False)
class Hook:
    function: Callable[..., object]
    before: bool


@dataclass
class Handle(AbstractContextManager["Handle"]):
    """Call `.remove()` to take the hook off again. Leaving a `with` block does so too."""

    remove: Callable[[], None]

    def __exit__(self, *error: object) -> None:
        self.remove()


def call_with_hooks(
    module: Forward, hooks: Sequence[Hook], args: tuple[object, ...], kwargs: dict[str, object]
) -> object:
    for hook in hooks:
        if hook.before and (changed := hook.function(module, args)) is not None:
            args = changed if isinstance(changed, tuple) else (changed,)
    output = module.forward(*args, **kwargs)
    for hook in hooks:
        if not hook.before and (changed := hook.function(module, args, output)) is not None:
            output = changed
    return output
