"""Notice that a function draws random numbers. Two tosses of a coin may well look the same."""

import sys
from collections.abc import Iterable
from typing import Any

from autograd.compiler.guards import same


class Dice:
    """The global generators of numpy and of Python, and those that the function names."""

    def __init__(self) -> None:
        self.were_thrown = False
        self._generators: list[Any] = []
        self._states: list[Any] = []

    def watch(self, things: Iterable[Any]) -> None:
        modules = [sys.modules[name] for name in ("numpy.random", "random") if name in sys.modules]
        kinds = tuple(
            getattr(module, name)
            for module in modules
            for name in ("Generator", "RandomState", "Random")
            if hasattr(module, name)
        )
        self._generators = modules + [thing for thing in things if isinstance(thing, kinds)]
        self.excuse()

    def look(self) -> None:
        self.were_thrown |= not same(self._states, [*map(_state, self._generators)])

    def excuse(self) -> None:
        """What was drawn since the last look is drawn again at every replay."""
        self._states = [*map(_state, self._generators)]


def _state(generator: Any) -> Any:
    if hasattr(generator, "get_state"):
        return generator.get_state(legacy=False)
    if hasattr(generator, "bit_generator"):
        return generator.bit_generator.state
    return hash(generator.getstate())
