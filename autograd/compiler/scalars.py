"""Replay a graph of Values level by level, each group of like ops as one operation on arrays.

A chain of additions becomes one sum of products. When those of a level pair every row of one table
with every row of another, as neurons and samples do, the whole group is a matrix product.
"""

from collections import defaultdict
from typing import Any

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
    value_of,
)

_DOT = ops.structural("dot", np.vecdot)  # here its arguments are a₁, b₁, a₂, b₂, ...
_ON_INTEGERS = (ops.bitwise_and, ops.bitwise_or, ops.invert)
_SMALLEST_MEAN_GROUP = 6  # below this, Python's own floats are quicker


def vectorised(program: Program) -> Program:
    if sum(map(_is_scalar, program)) < 200:
        return program
    steps = _with_sums(program)
    groups: dict[Any, list[Instruction]] = defaultdict(list)
    levels: dict[Instruction, int] = {}
    last_call = 0
    for x, step in steps.items():
        level = levels[x] = 1 + max((levels[source] for source in step.sources()), default=0)
        if x.op in (CALL, CHECK):
            last_call = level = levels[x] = max(level, last_call + 1)
        kind = (step.op, len(step.args), *step.params.items()) if _is_scalar(x) else x
        groups[level, kind].append(x)
    if sum(_is_scalar(members[0]) for members in groups.values()) * _SMALLEST_MEAN_GROUP > sum(
        map(_is_scalar, program)
    ):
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
    uses, steps, absorbed = program.uses(), {}, set[Instruction]()
    for x in reversed(program.instructions):
        if x in absorbed:
            continue
        steps[x] = x
        if x.op is ops.add and _is_scalar(x):
            factors, pending = list[Any](), list(reversed(x.args))
            while pending:
                term = pending.pop()
                if (
                    type(term) is Instruction
                    and term.op in (ops.add, ops.multiply)
                    and uses[term] == 1
                    and _is_scalar(term)
                ):
                    absorbed.add(term)
                    (pending if term.op is ops.add else factors).extend(
                        term.args[:: -1 if term.op is ops.add else 1]
                    )
                else:
                    factors += [term, 1.0]
            steps[x] = Instruction(_DOT, factors, {}, x.value)
    return dict(reversed(steps.items()))


class _Arrays:
    """The new program, and where in its arrays each of the old numbers is."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.alone: dict[Instruction, Instruction] = {}
        self.within: dict[Instruction, tuple[Instruction, int]] = {}

    def add(self, op: ops.Op | None, *args: Any, **params: Any) -> Instruction:
        self.instructions.append(computed(op, *args, **params) if op else constant(*args))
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
        if op is _DOT:
            array, positions = self._dots([step.args for step in steps])
        else:
            columns = [list(column) for column in zip(*(step.args for step in steps), strict=True)]
            fixed = [type(c[0]) is not Instruction and c.count(c[0]) == len(c) for c in columns]
            array = self.add(
                op,
                *(
                    float(c[0]) if same else self._gathered(c)
                    for c, same in zip(columns, fixed, strict=True)
                ),
                **steps[0].params,
            )
        self.within |= {
            x: (array, position) for x, position in zip(members, positions, strict=True)
        }

    def _dots(self, factors: list[Any]) -> tuple[Instruction, list[int]]:
        lefts, rights = [tuple(f[::2]) for f in factors], [tuple(f[1::2]) for f in factors]
        rows, columns = (
            {row: i for i, row in enumerate(dict.fromkeys(side))} for side in (lefts, rights)
        )
        if len(rows) * len(columns) > 2 * len(factors):
            return self.add(_DOT, self._table(lefts), self._table(rights)), list(
                range(len(factors))
            )
        product = self.add(
            ops.matmul,
            self._table([*rows]),
            self.add(ops.transpose, self._table([*columns]), axes=(1, 0)),
        )
        return product, [
            rows[a] * len(columns) + columns[b] for a, b in zip(lefts, rights, strict=True)
        ]

    def _table(self, rows: list[Any]) -> Instruction:
        return self.add(
            ops.reshape, self._gathered([x for row in rows for x in row]), shape=(len(rows), -1)
        )

    def _gathered(self, numbers: list[Any]) -> Instruction:
        """A float64 array of these numbers, from wherever they are."""
        loose = [x for x in dict.fromkeys(numbers) if x not in self.within]
        literals = [x for x in loose if type(x) is not Instruction]
        unpacked = [x for x in loose if type(x) is Instruction]
        if unpacked:
            packed = self.add(PACK, *map(self.single, unpacked))
            self.within |= {x: (packed, i) for i, x in enumerate(unpacked)}
        pool = self.add(None, np.array([*map(value_of, literals)], float))
        in_pool = {x: (pool, i) for i, x in enumerate(literals)}
        places = [self.within.get(x) or in_pool[x] for x in numbers]
        wanted: dict[Instruction, dict[int, None]] = defaultdict(dict)
        for array, position in places:
            wanted[array][position] = None
        parts, moved = [], dict[tuple[Instruction, int], int]()
        for array, positions in wanted.items():
            moved |= {(array, position): len(moved) + i for i, position in enumerate(positions)}
            parts.append(
                self.add(ops.astype, self._picked(array, [*positions]), dtype=np.dtype(float))
            )
        whole = (
            parts[0] if len(parts) == 1 else self.add(ops.concatenate, *parts, axis=0, starts=())
        )
        return self._picked(whole, [moved[place] for place in places])

    def _picked(self, array: Instruction, positions: list[int]) -> Instruction:
        if len(positions) == array.value.size and positions == list(range(len(positions))):
            return self.add(ops.reshape, array, shape=(-1,))
        return self.add(TAKE, array, self.add(None, np.array(positions)))
