"""Replay a graph of Values level by level, each group of like ops as one operation on arrays.

A chain of additions becomes one sum of products. When those of a level pair every row of one table
with every row of another, as neurons and samples do, the whole group is a matrix product.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from autograd import ops
from autograd.compiler.program import (
    CALL,
    CHECK,
    ITEM,
    PACK,
    TAKE,
    Instruction,
    Program,
    computed,
    constant,
)

_DOT = ops.structural("dot", np.vecdot)  # here its arguments are a₁, b₁, a₂, b₂, ...
_ON_INTEGERS = (ops.bitwise_and, ops.bitwise_or, ops.invert)
_SMALLEST_MEAN_GROUP = 6  # below this, Python's own floats are quicker


Number = Instruction | float


def vectorised(program: Program) -> Program:
    """The same program on arrays, if it has enough scalar ops that can be done together."""
    scalars = sum(map(_is_scalar, program))
    if scalars < 200:
        return program
    steps = _with_sums(program)
    groups: dict[tuple[int, Hashable], list[Instruction]] = defaultdict(list)
    levels: dict[Instruction, int] = {}
    last_call = 0
    for x, step in steps.items():
        levels[x] = 1 + max((levels[source] for source in step.sources()), default=0)
        if x.op in (CALL, CHECK):
            last_call = levels[x] = max(levels[x], last_call + 1)
        kind = (step.op, len(step.args), *step.params.items()) if _is_scalar(x) else x
        groups[levels[x], kind].append(x)
    scalar_groups = sum(_is_scalar(members[0]) for members in groups.values())
    if scalars < scalar_groups * _SMALLEST_MEAN_GROUP:
        return program
    arrays = _Arrays()
    for _, members in sorted(groups.items(), key=lambda group: group[0][0]):
        if _is_scalar(members[0]):
            arrays.add_group(members, [steps[x] for x in members])
        else:
            arrays.add_single(members[0])
    outputs = list(map(arrays.single, program.outputs))
    return Program(arrays.instructions, outputs)


def _is_scalar(x: Instruction) -> bool:
    op = x.op
    return (
        op is not None
        and type(x.value) in (float, bool)
        and op.elementwise
        and op.builtin
        and op not in _ON_INTEGERS
    )


def _with_sums(program: Program) -> dict[Instruction, Instruction]:
    """Each instruction that is left, with what it now does."""
    uses = program.uses()
    steps: dict[Instruction, Instruction] = {}
    absorbed: set[Instruction] = set()
    for x in reversed(program.instructions):
        if x in absorbed:
            continue
        steps[x] = x
        if x.op is ops.add and _is_scalar(x):
            factors: list[Number] = []
            pending = list(reversed(x.args))
            while pending:
                term = pending.pop()
                only_here = type(term) is Instruction and uses[term] == 1 and _is_scalar(term)
                if only_here and term.op is ops.add:
                    absorbed.add(term)
                    pending += reversed(term.args)
                elif only_here and term.op is ops.multiply:
                    absorbed.add(term)
                    factors += term.args
                else:
                    factors += [term, 1.0]
            if not absorbed.isdisjoint(x.sources()):
                steps[x] = Instruction(_DOT, factors, {}, x.value)
    return dict(reversed(steps.items()))


class _Arrays:
    """The new program, and where in its arrays each of the old numbers is."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.alone: dict[Instruction, Instruction] = {}
        self.within: dict[Instruction, tuple[Instruction, int]] = {}
        self._literals: dict[str, Instruction] = {}

    def add(self, op: ops.Op, *args: Number, **params: object) -> Instruction:
        self.instructions.append(computed(op, *args, **params))
        return self.instructions[-1]

    def add_constant(self, array: ops.Array) -> Instruction:
        self.instructions.append(constant(array))
        return self.instructions[-1]

    def add_single(self, x: Instruction) -> None:
        self.alone[x] = x.rewire(self.single)
        self.instructions.append(self.alone[x])
        if x.op is ITEM and self.alone[x].args[0].shape:
            self.within[x] = self.alone[x].args[0], x.params["position"]

    def single(self, x: Instruction) -> Instruction:
        if x not in self.alone:
            array, position = self.within[x]
            item = self.add(ITEM, array, position=position)
            self.alone[x] = self.add(ops.not_equal, item, 0) if type(x.value) is bool else item
        return self.alone[x]

    def add_group(self, members: list[Instruction], steps: list[Instruction]) -> None:
        op, positions = steps[0].op, list(range(len(members)))
        assert op is not None
        rows = [tuple(map(self._interned, step.args)) for step in steps]
        if op is _DOT:
            array, positions = self._dots(rows)
        else:
            args = [self._column(column) for column in zip(*rows, strict=True)]
            array = self.add(op, *args, **steps[0].params)
        for x, position in zip(members, positions, strict=True):
            self.within[x] = array, position

    def _interned(self, x: Number) -> Instruction:
        """One constant for each literal. They go by their text, since 0.0 == −0.0."""
        if isinstance(x, Instruction):
            return x
        if (text := repr(x)) not in self._literals:
            self._literals[text] = constant(float(x))
        return self._literals[text]

    def _column(self, numbers: Sequence[Instruction]) -> Number:
        if numbers[0].is_constant and len(set(numbers)) == 1:
            return float(numbers[0].value)
        return self._gathered(numbers)

    def _dots(self, factors: list[tuple[Instruction, ...]]) -> tuple[Instruction, list[int]]:
        lefts, rights = [each[::2] for each in factors], [each[1::2] for each in factors]
        rows = {left: i for i, left in enumerate(dict.fromkeys(lefts))}
        columns = {right: i for i, right in enumerate(dict.fromkeys(rights))}
        if len(rows) * len(columns) > 2 * len(factors):
            dots = self.add(_DOT, self._table(lefts), self._table(rights))
            return dots, list(range(len(factors)))
        turned = self.add(ops.transpose, self._table([*columns]), axes=(1, 0))
        product = self.add(ops.matmul, self._table([*rows]), turned)
        pairs = zip(lefts, rights, strict=True)
        return product, [rows[left] * len(columns) + columns[right] for left, right in pairs]

    def _table(self, rows: list[tuple[Instruction, ...]]) -> Instruction:
        numbers = self._gathered([x for row in rows for x in row])
        return self.add(ops.reshape, numbers, shape=(len(rows), -1))

    def _gathered(self, numbers: Sequence[Instruction]) -> Instruction:
        """A float64 array of these numbers, from wherever they are."""
        loose = [x for x in dict.fromkeys(numbers) if x not in self.within]
        if unpacked := [x for x in loose if not x.is_constant]:
            packed = self.add(PACK, *map(self.single, unpacked))
            self.within |= {x: (packed, i) for i, x in enumerate(unpacked)}
        literals = [x for x in loose if x.is_constant]
        pool = self.add_constant(np.array([x.value for x in literals], float))
        in_pool = {x: (pool, i) for i, x in enumerate(literals)}
        places = [self.within.get(x) or in_pool[x] for x in numbers]
        wanted: dict[Instruction, list[int]] = defaultdict(list)
        for array, position in dict.fromkeys(places):
            wanted[array].append(position)
        parts = [
            self.add(ops.astype, self._picked(array, positions), dtype=np.dtype(float))
            for array, positions in wanted.items()
        ]
        whole = self.add(ops.concatenate, *parts, axis=0, starts=()) if parts[1:] else parts[0]
        in_whole = [(array, position) for array in wanted for position in wanted[array]]
        moved = {place: i for i, place in enumerate(in_whole)}
        return self._picked(whole, [moved[place] for place in places])

    def _picked(self, array: Instruction, positions: list[int]) -> Instruction:
        if len(positions) == array.value.size and positions == list(range(len(positions))):
            return self.add(ops.reshape, array, shape=(-1,))
        return self.add(TAKE, array, self.add_constant(np.array(positions)))
