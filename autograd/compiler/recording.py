"""One recorded call, and the function that replays it: check the guards, compute, store, return."""

import re
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler import numpy_backend
from autograd.compiler.guards import PLAIN, same
from autograd.compiler.lifetimes import Lifetimes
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
        self.bare: dict[str, Instruction] = {}
        """The outputs that the caller gets as plain arrays, and so may write into."""
        self.objects: list[Any] = []
        """The parts of the result that are handed out as they are."""
        self.guards.names |= {"wrap": wrap, "Value": Value, "cut_off": cut_off}
        self.stores = [line for change in tape.changes() for line in self._store(*change)]
        self.returned = self._rebuilt(result)
        tape.drop_unused_captures(self.outputs)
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
            if x.tracked and x.op is None:
                raise JitError(
                    "A jitted function cannot return a leaf that it made. Make the leaf outside."
                )
            return f"cut_off({node})" if x.tracked else node
        if isinstance(x, np.ndarray) and x.dtype.hasobject:
            return f"np.array({self._rebuilt(x.ravel().tolist())}, object).reshape({x.shape})"
        if isinstance(x, TracedList):
            return f"{self._output(x)}.tolist()"
        if isinstance(x, Traced) or type(x) is np.ndarray:
            return self._plain(x)
        if type(x) is dict or type(x) is OrderedDict:
            items = "".join(f"{name(key)}: {self._rebuilt(part)}, " for key, part in x.items())
            return f"{{{items}}}" if type(x) is dict else f"{name(OrderedDict)}({{{items}}})"
        if isinstance(x, list | tuple):
            parts = "".join(f"{self._rebuilt(part)}, " for part in x)
            if hasattr(x, "_make"):
                return f"{name(type(x))}({parts})"
            return f"[{parts}]" if isinstance(x, list) else f"({parts})"
        if not isinstance(x, PLAIN):
            self.objects.append(x)
        return name(x)

    def _plain(self, x: Any) -> str:
        output, value = self._output(x), self.tape.operand(x).value
        if isinstance(value, np.generic):
            return f"{output}[()]"
        if not isinstance(value, np.ndarray):
            return output
        self.bare[name := f"array{len(self.bare)}"] = self.tape.operand(x)
        return name

    def _handed_out(self, program: Program) -> list[str]:
        """Lines that give each plain array memory that no node and no other result has."""
        owner = Lifetimes(program, program).owner
        owners = dict(zip(self.outputs, map(owner.get, program.outputs), strict=True))
        holders = Counter([*owners.values(), *(owners[x] for x in self.bare.values())])
        in_nodes = set(re.findall(r"\w+", " ".join([*self.stores, self.returned])))
        finals = dict(zip(self.outputs, program.outputs, strict=True))
        lines = []
        for name, x in self.bare.items():
            output, final = self.outputs[x], finals[x]
            alone = holders[owners[x]] == 2 and output not in in_nodes  # as an output, and here
            alone = alone and bool(x.shape) and final.value.flags.writeable
            lines.append(f"{name} = {output}" if alone else f"{name} = np.array({output})")
        return lines

    def first_result(self) -> Any:
        """What the recorded call itself returns: just what a replay would."""
        values = [
            x.value.copy("K") if isinstance(x.value, np.ndarray) else x.value for x in self.outputs
        ]
        lines = [
            f"def result({', '.join(self.outputs.values())}):",
            *(f"{name} = np.array({self.outputs[x]})" for name, x in self.bare.items()),
            f"return {self.returned}",
        ]
        return self.guards.names.define("\n    ".join(lines), "result")(*values)

    def holds(self) -> bool:
        return self.guards.hold(self.guards.conditions)

    def confirm(self, earlier: "Recording") -> None:
        """Refuse a function that did something else the first time. Then settle what is live."""
        if name := self.tape.altered:
            raise JitError(
                f"The function changes {name} at every call, as with a counter or a history, and "
                "a replay would not do so. Return the value, and store it outside."
            )
        for new, old in zip(self.objects, earlier.objects, strict=False):
            if new is not old:
                raise JitError(
                    f"jit cannot make a new {type(new).__name__} at every replay. Return numbers, "
                    "arrays and nodes, alone or in tuples, lists and dicts."
                )
        if self.tape.dice.were_thrown or not self._repeats(earlier):
            raise JitError(
                "The function does not do the same at every call, so a replay would be wrong. "
                "Does it use np.random, a counter, or other Python state? Compute such things "
                "outside, and pass them in as arguments."
            )

    def _repeats(self, earlier: "Recording") -> bool:
        ours, theirs = self.tape, earlier.tape
        if len(ours.instructions) != len(theirs.instructions):
            return False
        twins = dict(zip(ours.instructions, theirs.instructions, strict=True))
        if [*map(twins.get, self.outputs)] != [*earlier.outputs]:
            return False
        if not same(self._ends(), earlier._ends()):
            return False
        for new, old in twins.items():
            args = [twins[x] if type(x) is Instruction else x for x in new.args]
            if new.op is not old.op or not same(args, list(old.args)):
                return False
            if new.params and not same(new.rewire(twins.get).params, old.params):
                return False
            if new in ours.found and not self._settle(new, old, theirs.found.get(old)):
                return False
        return True

    def _ends(self) -> list[Any]:
        """Where it reads, stores and returns, with the things themselves in the place of names."""
        places = [x.place for x in self.tape.instructions if x.op is None]
        words = re.split(r"\b", "\n".join([*places, *self.stores, self.returned]))
        return [self.guards.names.get(word, word) for word in words]

    def _settle(self, new: Instruction, old: Instruction, earlier: Any) -> bool:
        """The very same memory both times is a captured array. Any other has to be a constant."""
        array = self.tape.found[new]
        lasts = earlier is not None and array.__array_interface__ == earlier.__array_interface__
        if not (lasts and same(array, new.value)):
            return same(new.value, old.value)
        new.place = self.guards.names.name(array)
        new.hint = self.guards.hints.get(id(array), "captured")
        self.guards.add(*self.guards.like(new.place, array))
        return True

    def program(self) -> Program:
        with np.errstate(all="ignore"):
            return simplified(vectorised(Program(self.tape.instructions, [*self.outputs])))

    def compile(self, backend: Backend, missed: object) -> None:
        program = self.program()
        step, self.source = backend(program)
        names = self.guards.names
        names |= {"step": step, "missed": missed}
        inputs = ", ".join(x.place for x in program.inputs)
        lines = [
            "def replay(leaves):",
            "if not holds():",
            "    return missed",
            f"[{', '.join(self.outputs.values())}] = step({inputs})",
            *self.stores,
            *self._handed_out(program),
            f"return {self.returned}",
        ]
        source = self.guards.source(self.guards.conditions) + "\n    ".join(lines)
        self.replay = names.define(source, "replay")
        del self.tape, self.outputs, self.bare  # and with them, the arrays of the recorded call

    def text(self) -> str:
        return self.source or numpy_backend.compiled(self.program())[1]
