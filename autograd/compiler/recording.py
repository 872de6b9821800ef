"""One recorded call, and the function that replays it: check the guards, compute, store, return."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler import numpy_backend
from autograd.compiler.guards import same
from autograd.compiler.nodes import NodeTape, cut_off
from autograd.compiler.program import Instruction, Program
from autograd.compiler.scalars import vectorised
from autograd.compiler.simplify import simplified
from autograd.compiler.traced import Traced, TracedList
from autograd.errors import JitError
from autograd.graph import Node
from autograd.tensor import Tensor, wrap
from autograd.value import Value

Backend = Callable[[Program], tuple[Callable[..., Any], str]]
"""Turns a program into a function from its inputs to its outputs, and that function's source."""


class Recording:
    def __init__(self, tape: NodeTape, result: Any) -> None:
        self.tape, self.guards = tape, tape.guards
        self.outputs: dict[Instruction, str] = {}
        self.guards.names |= {"wrap": wrap, "Value": Value, "cut_off": cut_off}
        self.stores = [line for change in tape.changes() for line in self._store(*change)]
        self.returned = self._rebuilt(result)
        self.source = ""
        self.replay: Callable[[list[Any]], Any] | None = None

    def _output(self, x: Any) -> str:
        if not isinstance(x, Traced | np.ndarray):
            return "None" if x is None else self.guards.names.name(x)
        return self.outputs.setdefault(self.tape.operand(x), f"r{len(self.outputs)}")

    def _numbers(self, node: Node, x: Any) -> str:
        scalar = isinstance(node, Tensor) and getattr(x, "shape", None) == ()
        return f"np.asarray({self._output(x)})" if scalar else self._output(x)

    def _store(self, node: Node, attribute: str, new: Any) -> list[str]:
        place = f"{self.guards.names.name(node)}.{attribute}"
        lending = isinstance(node, Tensor) and attribute != "_spent"
        return [f"{place} = {self._numbers(node, new)}", *[f"{place}_lent = False"] * lending]

    def _rebuilt(self, x: Any) -> str:
        """An expression that makes the function's result from the program's outputs."""
        name = self.guards.names.name
        if isinstance(x, Node) and x in self.tape.inside:
            numbers = self._numbers(x, x._data)
            node = f"wrap({numbers})" if isinstance(x, Tensor) else f"Value({numbers}, None, False)"
            if x._tracked and x.op is None:
                raise JitError(
                    "A jitted function cannot return a leaf that it made. Make the leaf outside."
                )
            return f"cut_off({node})" if x._tracked else node
        if isinstance(x, np.ndarray) and x.dtype.hasobject:
            return f"np.array({self._rebuilt(x.ravel().tolist())}, object).reshape({x.shape})"
        if isinstance(x, Traced | np.ndarray):
            return self._output(x) + ".tolist()" * isinstance(x, TracedList)
        if type(x) is dict:
            return (
                "{"
                + "".join(f"{name(key)}: {self._rebuilt(part)}, " for key, part in x.items())
                + "}"
            )
        if isinstance(x, list | tuple):
            parts = "".join(f"{self._rebuilt(part)}, " for part in x)
            if hasattr(x, "_make"):
                return f"{name(type(x))}({parts})"
            return f"[{parts}]" if isinstance(x, list) else f"({parts})"
        return name(x)

    def first_result(self) -> Any:
        """What the recorded call itself returns: just what a replay would."""
        copies = [
            x.value.copy("K") if isinstance(x.value, np.ndarray) else x.value for x in self.outputs
        ]
        source = f"def result({', '.join(self.outputs.values())}):\n    return {self.returned}"
        return self.guards.names.define(source, "result")(*copies)

    def holds(self) -> bool:
        return self.guards.hold(self.guards.conditions)

    def confirm(self, earlier: "Recording") -> None:
        """Refuse a function that did something else the first time. Then settle what is live."""
        ours, theirs = self.tape, earlier.tape
        twins = dict(zip(ours.instructions, theirs.instructions, strict=False))
        alike = len(ours.instructions) == len(theirs.instructions)
        alike = alike and (self.stores, self.returned) == (earlier.stores, earlier.returned)
        alike = alike and same(dict(self.guards.names), dict(earlier.guards.names))
        alike = alike and [*map(twins.get, self.outputs)] == [*earlier.outputs]
        for new, old in twins.items():
            alike = alike and new.op is old.op and new.place == old.place
            args = [twins.get(x) if type(x) is Instruction else x for x in new.args]
            alike = alike and same(args, list(old.args))
            alike = alike and (not new.params or same(new.rewire(twins.get).params, old.params))
            if alike and new in ours.found:
                array = ours.found[new]
                # The very same memory both times is a captured array, and not a temporary one.
                if (
                    old in theirs.found
                    and array.__array_interface__ == theirs.found[old].__array_interface__
                    and same(array, new.value)
                ):
                    new.place, new.hint = (
                        self.guards.names.name(array),
                        self.guards.hints.get(id(array), "captured"),
                    )
                    self.guards.add(*self.guards.like(new.place, array))
                alike = bool(new.place) or same(new.value, old.value)
        if not alike:
            raise JitError(
                "The function did two different things in its first two calls, so a replay would be "
                "wrong. Does it use np.random, a counter, or other Python state? Compute such "
                "things outside, and pass them in as arguments."
            )

    def program(self) -> Program:
        with np.errstate(all="ignore"):
            return simplified(vectorised(Program(self.tape.instructions, [*self.outputs])))

    def compile(self, backend: Backend, missed: object) -> None:
        program = self.program()
        step, self.source = backend(program)
        names = self.guards.names
        names |= {"step": step, "missed": missed}
        lines = [
            "if not holds():",
            "    return missed",
            f"[{', '.join(self.outputs.values())}] = step({', '.join(x.place for x in program.inputs)})",
            *self.stores,
            f"return {self.returned}",
        ]
        source = (
            self.guards.source(self.guards.conditions)
            + "def replay(leaves):\n    "
            + "\n    ".join(lines)
        )
        self.replay = names.define(source, "replay")
        del self.tape, self.outputs  # and with them, the arrays of the recorded call

    def text(self) -> str:
        return self.source or numpy_backend.compiled(self.program())[1]
