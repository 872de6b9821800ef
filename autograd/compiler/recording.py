"""One recorded call, and the function that replays it: check the guards, compute, store, return."""

import re
from collections import Counter, OrderedDict
from collections.abc import Callable

import numpy as np

from autograd.compiler import kinds, numpy_backend
from autograd.compiler.lifetimes import Lifetimes
from autograd.compiler.nodes import cut_off
from autograd.compiler.program import Instruction, Program
from autograd.compiler.scalars import vectorised
from autograd.compiler.simplify import simplified
from autograd.compiler.traced import Traced, TracedList
from autograd.compiler.tracing import Tracing
from autograd.compiler.tripwire import unwrapped
from autograd.graph import Node
from autograd.hooks.replaying import JitError
from autograd.ops import Rule
from autograd.tensor import Tensor, wrap
from autograd.value import Value

Backend = Callable[[Program], tuple[Rule, str]]
"""Turns a program into a function from its inputs to its outputs, and that function's source."""

MISSED = sentinel("MISSED")
"""What a replay returns if its guards do not hold."""


class Recording:
    def __init__(self, tape: Tracing, result: object) -> None:
        self.tape, self.guards = tape, tape.guards
        self.outputs: dict[Instruction, str] = {}
        self.bare: dict[str, Instruction] = {}
        """The outputs that the caller gets as plain arrays, and so may write into."""
        self.guards.names |= {"wrap": wrap, "Value": Value, "cut_off": cut_off, "missed": MISSED}
        self.stores = [
            line
            for node, loan in tape.loans.items()
            for attribute in ("raw_data", "raw_grad")
            if loan.has_changed(attribute)
            for line in loan.stores(attribute, self._numbers(node, getattr(node, attribute)))
        ]
        self.returned = self._rebuilt(result)
        used = {*self.outputs, *(source for x in tape.instructions for source in x.sources())}
        for loan in tape.loans.values():
            self.guards.add(*loan.guards(used))
        self.source = ""
        self.replay: Callable[[list[object]], object] | None = None

    def _output(self, x: object) -> str:
        if not isinstance(x, (Traced, np.ndarray)):
            return "None" if x is None else self.guards.names.name(x)
        return self.outputs.setdefault(self.tape.operand(x), f"r{len(self.outputs)}")

    def _numbers(self, node: Node, x: object) -> str:
        scalar = isinstance(node, Tensor) and getattr(x, "shape", None) == ()
        return f"np.asarray({self._output(x)})" if scalar else self._output(x)

    def _rebuilt(self, x: object) -> str:
        """An expression that makes the function's result from the program's outputs."""
        name = self.guards.names.name
        x = unwrapped(x)
        if isinstance(x, Node) and x not in self.tape.scope.reach.nodes:
            numbers = self._numbers(x, x.raw_data)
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
        if isinstance(x, (list, tuple)):
            parts = "".join(f"{self._rebuilt(part)}, " for part in x)
            if hasattr(x, "_make"):
                return f"{name(type(x))}({parts})"
            return f"[{parts}]" if isinstance(x, list) else f"({parts})"
        is_known = kinds.is_constant(x) or id(x) in self.tape.scope.reach.seen
        if not is_known and (self.tape.replayable or not isinstance(x, np.ndarray)):
            raise JitError(
                f"jit cannot make a new {type(x).__name__} at every replay. Return numbers, "
                "arrays and nodes, alone or in tuples, lists and dicts."
            )
        return name(x)

    def _plain(self, x: object) -> str:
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

    def first_result(self) -> object:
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

    def program(self) -> Program:
        with np.errstate(all="ignore"):
            return simplified(vectorised(Program(self.tape.instructions, [*self.outputs])))

    def compile(self, backend: Backend) -> None:
        program = self.program()
        step, self.source = backend(program)
        names = self.guards.names
        names |= {"step": step, "holds": self.guards.compiled()}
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
        self.replay = names.define("\n    ".join(lines), "replay")
        del self.tape, self.outputs, self.bare  # and with them, the arrays of the recorded call

    def text(self) -> str:
        return self.source or numpy_backend.compiled(self.program())[1]
