"""Many steps in one native call: the step's kernel, inside a loop over batches."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from autograd.compiler.native import cache
from autograd.compiler.native.cache import Argument
from autograd.compiler.native.kernel import HEADER
from autograd.compiler.native.loops import ALONE, IN_HALVES, block
from autograd.compiler.native.planning import Plan
from autograd.compiler.native.team import Teamwork
from autograd.compiler.program import Instruction
from autograd.ops import Array, Shape

_CACHE_LINE, _SMALLEST_ALIGNED = 64, 4096
_FEWEST_HALVED = 6_000


class Batches(NamedTuple):
    """All the data, and for each step the rows that it takes."""

    data: Array
    rows: Array


class Repetition:
    """It is called like the step's program, with `Batches` for each argument of the step."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._kernel = plan, plan.kernel()
        self._stacks = {*plan.stacks, *plan.draws}
        self._gathered = [x for x in self._kernel.inputs if x.place.startswith("leaves")]
        self.source = f"{HEADER}\n\n{self._source()}"
        sizes = self._kernel.scratch.sizes.items()
        self._scratch = [_aligned((size,), np.dtype(dtype)) for dtype, size in sizes]
        self._kept = {
            x: _aligned(x.shape, x.value.dtype) if x in self._gathered else _dense(x, x.value)
            for x in self._kernel.inputs
            if x in self._gathered or x.is_constant
        }
        """The memory that is the same in every call."""
        name = self._kernel.name
        native = cache.compiled(self.source, {name: self._signature()})[name]
        self.teamwork = Teamwork(native, has_halves=IN_HALVES in self.source)

    def _signature(self) -> list[Argument]:
        signature = self._kernel.signature
        for i, x in enumerate(self._kernel.names):
            if x in self._stacks:
                signature[i] = signature[i]._replace(ndim=len(x.shape) + 1)
        data = [Argument(x.value.dtype.name, len(x.shape), True) for x in self._gathered]
        rows, count = Argument("int64", 2, True), Argument("int64", None)
        return [*signature, *data, rows, count, Argument("int64", 1), Argument("bool", None)]

    def _source(self) -> str:
        kernel, before, each_step = self._kernel, ["team = Team(board, is_helper)"], []
        for x, name in kernel.names.items():
            if x in self._stacks:
                before.append(f"{name}_stack = {name}")
                each_step.append(f"{name} = {name}_stack.further(step * {x.value.size})")
        for x in self._gathered:
            each_step += _gathering(kernel.names[x], len(x.value), x.value[0].size)
        step, afterwards = kernel.parts
        loop = block("for step in one_by_one(count):", each_step + step)
        data = [f"{kernel.names[x]}_data" for x in self._gathered]
        more = [*data, "rows", "count", "board", "is_helper"]
        return kernel.source([*before, *loop, *afterwards], more)

    def __call__(self, *given: object) -> list[object]:
        plan, kernel = self._plan, self._kernel
        values = dict(zip(plan.program.inputs, given, strict=True))
        batches = {x: each for x, each in values.items() if isinstance(each, Batches)}
        rows = next(iter(batches.values())).rows
        values |= {x: x.args[0]() for x in plan.settings}
        values |= self._drawn(len(rows))
        arrays = {x: self._memory(x, values, len(rows)) for x in kernel.names}
        data = [batches[x].data for x in self._gathered]
        self.teamwork([*arrays.values(), *self._scratch, *data, rows], len(rows))
        for check in plan.checks:  # of all the steps at once
            function, *args = check.rewire(lambda x: _as_one(arrays[plan.checked[x]])).args
            function(*args)
        results = enumerate(arrays[x] for x in plan.results)
        return [x.item() if i in plan.numbers and not x.ndim else x for i, x in results]

    def _drawn(self, steps: int) -> dict[Instruction, Array]:
        """In the order in which step after step would draw them."""
        stacks = {x: np.empty((steps, *x.shape), x.value.dtype) for x in self._plan.draws}
        for step in range(steps if stacks else 0):
            for x, stack in stacks.items():
                function, *args = x.args
                stack[step] = function(*args)
        return stacks

    def _memory(self, x: Instruction, values: Mapping[Instruction, object], steps: int) -> Array:
        if x in self._kept:
            return self._kept[x]
        if x in values:
            return _dense(x, values[x])
        memory = _aligned((steps, *x.shape) if x in self._stacks else x.shape, x.value.dtype)
        if old := self._plan.carried.get(x):
            memory[...] = values[old]  # a copy, since a caller may hold the old one
        return memory


def _gathering(name: str, count: int, width: int) -> list[str]:
    """Code that copies the rows of one step's batch out of the data."""
    is_halved = count * width >= _FEWEST_HALVED
    lines = [
        f"for row in one_by_one({count}{', half' if is_halved else ''}):",
        f"    sample = {name}_data.further(rows[step * {count} + row] * {width})",
        f"    for i in in_vectors({width}):",
        f"        {name}[row * {width} + i] = sample[i]",
    ]
    return block(IN_HALVES if is_halved else ALONE, lines)


def _dense(x: Instruction, numbers: object) -> Array:
    """As the kernel expects them. A rate may have become an int, say."""
    return np.ascontiguousarray(numbers, np.result_type(x.value))


def _aligned(shape: Shape, dtype: np.dtype[np.generic]) -> Array:
    """An empty array that starts with a line of the cache, so that no vector lies across two."""
    size = math.prod(shape) * dtype.itemsize
    if size < _SMALLEST_ALIGNED:
        return np.empty(shape, dtype)
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def _as_one(stack: Array) -> Array:
    return stack.reshape(-1, *stack.shape[2:])
