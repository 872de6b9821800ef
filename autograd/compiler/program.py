"""A recorded step: a flat list of instructions, each an op on the results of earlier ones."""

import functools
import keyword
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, cast

import numpy as np

from autograd.ops import PYTHON_NUMBERS, Op, Params, Shape, structural


def _packed(*numbers: float) -> Any:
    return np.array(numbers, float)


# What a program needs beside the table of ops.
CALL = structural("call", lambda function, *args: function(*args))
"""Python that runs at every replay, in order: a learning rate, a dropout mask."""
CHECK = structural("check", CALL.kernel)
"""The same, where it changes nothing and can only raise."""
ONLY_READS = "only reads"
"""The hint of a CALL that can be left out, if nothing needs its result."""
ITEM = structural("item", lambda array, position: array.item(position))
PACK = Op("pack", "pack", _packed, (), scalar=_packed)
AS_ARRAY = Op("as_array", "as_array", np.asarray, (), scalar=np.asarray)
TAKE = structural("take", lambda array, positions: array.take(positions))


@dataclass(slots=True, eq=False, repr=False)
class Instruction:
    """With no op it is an input, read from `place` at every replay, or else a constant."""

    op: Op | None
    args: Sequence[Any]
    params: Params
    value: Any
    """What it gave when it was recorded: an array, or a Python number."""
    place: str = ""
    hint: str = ""

    @property
    def shape(self) -> Shape:
        return getattr(self.value, "shape", ())

    @property
    def is_number(self) -> bool:
        return type(self.value) in PYTHON_NUMBERS

    @property
    def is_constant(self) -> bool:
        return self.op is None and not self.place

    def sources(self) -> list[Instruction]:
        """The instructions among its arguments, and in its index."""
        parts = (*self.args, *self.params["key"]) if "key" in self.params else self.args
        return [part for part in parts if type(part) is Instruction]

    def rewire(self, change: Callable[[Any], Any]) -> Instruction:
        """The same instruction, with each of its sources changed."""
        args = [change(x) if type(x) is Instruction else x for x in self.args]
        params = self.params
        if "key" in params:
            key = tuple(change(x) if type(x) is Instruction else x for x in params["key"])
            params = {**params, "key": key}
        return Instruction(self.op, args, params, self.value, self.place, self.hint)


def value_of(x: Any) -> Any:
    return x.value if type(x) is Instruction else x


def constant(value: Any) -> Instruction:
    return Instruction(None, (), {}, value)


def computed(op: Op, *args: Any, **params: Any) -> Instruction:
    """A new instruction, run once on the recorded values."""
    instruction = Instruction(op, args, params, None)
    plain = instruction.rewire(value_of) if "key" in params else instruction
    instruction.value = op(*map(value_of, args), **plain.params)
    return instruction


@dataclass
class Program:
    instructions: list[Instruction]
    outputs: list[Instruction]
    inputs: list[Instruction] = field(init=False)

    def __post_init__(self) -> None:
        """Drop the work that nothing needs."""
        needed = set(self.outputs)
        for instruction in reversed(self.instructions):
            has_effect = instruction.op in (CALL, CHECK) and instruction.hint != ONLY_READS
            if instruction in needed or has_effect:
                needed.add(instruction)
                needed.update(instruction.sources())
        self.instructions = [each for each in self.instructions if each in needed]
        self.inputs = [each for each in self.instructions if each.place]

    def uses(self) -> Counter[Instruction]:
        sources = (source for each in self.instructions for source in each.sources())
        return Counter([*sources, *self.outputs])

    def __iter__(self) -> Iterator[Instruction]:
        return iter(self.instructions)


class Namespace(dict[str, Any]):
    """The objects that generated code refers to. A user's text never becomes code."""

    def __init__(self, **known: Any) -> None:
        super().__init__(known)
        self._names: dict[int, str] = {}
        self._counts: Counter[str] = Counter()

    def fresh(self, hint: str) -> str:
        stem = re.sub(r"\W", "_", hint, flags=re.ASCII)[:24]
        name = stem = stem if stem.isidentifier() and not keyword.iskeyword(stem) else f"_{stem}"
        while name in self or self._counts[name]:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self._counts[name] += 1
        return name

    def name(self, thing: Any, hint: str = "k") -> str:
        if id(thing) not in self._names:
            self._names[id(thing)] = name = self.fresh(hint)
            self[name] = thing
        return self._names[id(thing)]

    def define(self, source: str, function: str) -> Callable[..., Any]:
        scope = dict(self)
        exec(_code(source, function), scope)
        return cast(Callable[..., Any], scope[function])


@functools.lru_cache(maxsize=8)  # the next run of the same model has the same guards
def _code(source: str, function: str) -> CodeType:
    return compile(source, f"<jit {function}>", "exec")
