"""One native function. Instructions over the same shape share a loop, and their numbers registers."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.native.layouts import (
    COMPARISONS,
    REDUCTIONS,
    Layouts,
    View,
    dense_strides,
    slowest_first,
)
from autograd.compiler.native.loops import Loop
from autograd.compiler.numpy_backend import INFIX
from autograd.compiler.program import TAKE, Instruction, value_of
from autograd.ops import Shape


class Kernel:
    def __init__(
        self,
        name: str,
        stage: list[Instruction],
        layouts: Layouts,
        wanted: Collection[Instruction],
        spare: dict[Instruction, list[Instruction]],
    ) -> None:
        """`spare` has the arrays that may be overwritten once they are used, each with its users."""
        self.name, self.layouts = name, layouts
        self.loops: list[Loop] = []
        self.place: dict[Instruction, int] = {}  # which loop computes it
        stored = {x for x in stage if x in wanted or not _is_elementwise(x)}
        for x in stage:
            self._join_a_loop(x)
            stored |= {self._root(s) for s in x.sources() if not self._in_register(s, x)}
        roots = dict.fromkeys(self._root(source) for x in stage for source in x.sources())
        self.outputs = [x for x in stage if x in wanted]
        self.overwrites = {x: old for x in self.outputs if (old := self._spare(x, stage, spare))}
        """Outputs that go into the memory of an input."""
        self.inputs = [
            x for x in roots if x not in self.place and x not in self.overwrites.values()
        ]
        self.memory = {x: (f"p{i}", 0) for i, x in enumerate([*self.inputs, *self.outputs])}
        self.memory |= {old: self.memory[x] for x, old in self.overwrites.items()}
        self.scratch: Counter[np.dtype[Any]] = Counter()
        self.memory |= {x: self._reserve(x.value) for x in stage if x in stored and x not in wanted}
        self.registers = {x: f"v{i}" for i, x in enumerate(stage)}
        for x in stage:
            self._write(x, self.loops[self.place[x]])

    @property
    def signature(self) -> list[tuple[str, int | None, bool]]:
        """For each argument: its dtype, its number of axes or None, and whether it is only read."""
        return [
            *(
                (np.result_type(x.value).name, None if x.is_number else len(x.shape) or 1, True)
                for x in self.inputs
            ),
            *((x.value.dtype.name, len(x.shape), False) for x in self.outputs),
            *((dtype.name, 1, False) for dtype in self.scratch),
        ]

    @property
    def source(self) -> str:
        given = [*self.inputs, *self.outputs]
        names = [self.memory[x][0] for x in given] + [f"spare_{dtype}" for dtype in self.scratch]
        numbers = {self.memory[x][0] for x in given if x.is_number}
        lines = [f"{name} = pointer({name}_array)" for name in names if name not in numbers]
        lines += [line for loop in self.loops for line in loop.lines()]
        head = f"def {self.name}({', '.join(name + '_array' * (name not in numbers) for name in names)}):"
        return "\n    ".join([head, *lines]) + "\n"

    def _root(self, x: Instruction) -> Any:
        return self.layouts.views[x].root if x in self.layouts.views else x

    def _spare(
        self, x: Instruction, stage: list[Instruction], spare: dict[Instruction, list[Instruction]]
    ) -> Instruction | None:
        """An input whose every element has been read, in this same loop, by the time `x` has one."""
        if not (x.op and x.op.elementwise and x.shape and self.layouts.is_plain(x)):
            return None
        before = {each for each in stage[: stage.index(x) + 1] if self.place[each] == self.place[x]}
        for old, users in spare.items():
            alike = (old.shape, old.value.dtype) == (
                x.shape,
                x.value.dtype,
            ) and self.layouts.is_plain(old)
            if (
                alike
                and old not in self.place
                and all(u in before and u.op and u.op.elementwise for u in users)
            ):
                del spare[old]
                return old
        return None

    def _reserve(self, like: Any) -> tuple[str, int]:
        offset = self.scratch[like.dtype]
        self.scratch[like.dtype] += like.size
        return f"spare_{like.dtype}", offset

    # Which instructions share a loop.

    def _space(self, x: Instruction) -> tuple[Shape, Shape]:
        """The shape that its loop goes over, and in which order."""
        if x.op is ops.matmul:  # (row, column, term), with whichever lies together innermost
            b = self.layouts.view(x.args[1]).strides
            return (*x.shape, x.args[0].shape[1]), (0, 2, 1) if b[1] == 1 and x.shape[1] >= 8 else (
                0,
                1,
                2,
            )
        if x.op in REDUCTIONS or x.op is ops.reshape:
            return x.args[0].shape, slowest_first(self.layouts.view(x.args[0]).strides)
        return x.shape, self.layouts.order(x)

    def _can_stay_in_register(self, source: Instruction, x: Instruction) -> bool:
        picks = x.op in (ops.matmul, ops.windows) or (
            x.op in (ops.index, TAKE) and source is x.args[0]
        )
        return source in self.place and _is_elementwise(source) and not picks

    def _in_register(self, source: Instruction, x: Instruction) -> bool:
        return self._can_stay_in_register(source, x) and self.place[source] == self.place[x]

    def _join_a_loop(self, x: Instruction) -> None:
        earlier = [s for s in x.sources() if self._root(s) in self.place]
        first = max(
            (self.place[self._root(s)] + (not self._can_stay_in_register(s, x)) for s in earlier),
            default=0,
        )
        shape, order = self._space(x)
        fitting = (
            i
            for i in range(first, len(self.loops))
            if (self.loops[i].shape, self.loops[i].order) == (shape, order)
        )
        self.place[x] = max(fitting, default=len(self.loops))
        if self.place[x] == len(self.loops):
            self.loops.append(Loop(shape, order))

    # The statements.

    def _element(self, loop: Loop, view: View, strides: Shape) -> str:
        memory, start = self.memory[view.root]
        return loop.element(memory, start + view.offset, strides)

    def _read(self, arg: Any, x: Instruction, loop: Loop, dtype: Any) -> str:
        if type(arg) is not Instruction:
            text = (
                repr(arg)
                if math.isfinite(arg)
                else str(arg).replace("inf", "np.inf").replace("nan", "np.nan")
            )
        elif arg.is_number:
            text = self.memory[arg][0]
        elif self._in_register(arg, x):
            text = self.registers[arg]
        else:
            view = self.layouts.view(arg)
            own = [
                stride * (length > 1)
                for stride, length in zip(view.strides, arg.shape, strict=True)
            ]
            text = self._element(loop, view, (*[0] * (len(loop.shape) - len(own)), *own))
            text = _cast(text, bool) if arg.value.dtype == bool else text  # in memory it is a byte
        return (
            text if getattr(value_of(arg), "dtype", None) is np.dtype(dtype) else _cast(text, dtype)
        )

    def _write(self, x: Instruction, loop: Loop) -> None:
        view, dtype = self.layouts.view(x), x.value.dtype
        if x.op in REDUCTIONS:
            memory, offset = self.memory[x]
            term, strides = self._term(x, loop, view.strides)
            # A long running sum loses digits, unless it is kept in float64.
            precision = "float64" if loop.count() > 256 * x.value.size else str(dtype)
            loop.reduce(REDUCTIONS[x.op], term, (memory, offset, strides), x.value.size, precision)
        elif x.op is ops.reshape:  # one that has to copy
            strides = dense_strides(loop.shape, tuple(range(len(loop.shape))))
            loop.body.append(
                f"{self._element(loop, view, strides)} = {self._read(x.args[0], x, loop, dtype)}"
            )
        else:
            expression = self._expression(x, loop)
            loop.body.append(f"{self.registers[x]} = {expression}")
            if x in self.memory:
                loop.body.append(f"{self._element(loop, view, view.strides)} = {self.registers[x]}")

    def _term(self, x: Instruction, loop: Loop, strides: Shape) -> tuple[str, Shape]:
        """One term of a reduction, and the strides of the element that it goes into."""
        if x.op is ops.matmul:
            a, b = map(self.layouts.view, x.args)
            left = self._element(loop, a, (a.strides[0], 0, a.strides[1]))
            right = self._element(loop, b, (0, b.strides[1], b.strides[0]))
            return f"{left} * {right}", (*strides, 0)
        term = self._read(x.args[0], x, loop, x.value.dtype)
        if x.op is ops.overlap_add:
            return term, _through_windows(strides, x.params["stride"])
        return term, _reduced(strides, len(loop.shape), x.params["axis"])

    def _expression(self, x: Instruction, loop: Loop) -> str:
        op, dtype = x.op, x.value.dtype
        assert op is not None
        if op is ops.windows:
            view = self.layouts.view(x.args[0])
            return self._element(loop, view, _through_windows(view.strides, x.params["stride"]))
        if op in (ops.index, TAKE):
            return _cast(self._picked(x, loop), dtype)
        if op is ops.first_true:
            others = np.take(x.value, 0, x.params["axis"])
            memory, offset = self._reserve(others)
            loop.fill(memory, offset, others.size, "False")
            strides = dense_strides(others.shape, tuple(range(others.ndim)))
            taken = loop.element(memory, offset, _reduced(strides, len(x.shape), x.params["axis"]))
            true, before = self._read(x.args[0], x, loop, bool), f"{self.registers[x]}_taken"
            loop.body += [f"{before} = {taken} != 0", f"{taken} = {before} | {true}"]
            return f"{true} > {before}"
        common = np.result_type(*map(value_of, x.args)) if op in COMPARISONS else dtype
        args = [
            self._read(arg, x, loop, bool if op is ops.where and not i else common)
            for i, arg in enumerate(x.args)
        ]
        if op is ops.where:
            return f"{args[1]} if {args[0]} else {args[2]}"
        if op is ops.clip:
            return f"np.minimum(np.maximum({args[0]}, {args[1]}), {args[2]})"
        if op in (ops.astype, ops.identity):
            return args[0]
        if op in INFIX and dtype.kind == "f":
            return f"{args[0]} {INFIX[op]} {args[1]}"
        return f"np.{op.name}({', '.join(args)})"

    def _picked(self, x: Instruction, loop: Loop) -> str:
        source, view = x.args[0], self.layouts.view(x.args[0])
        axes = (
            [(x.args[1], source.value.size, 1)]
            if x.op is TAKE
            else list(zip(x.params["key"], source.shape, view.strides, strict=True))
        )
        (memory, start), terms = self.memory[view.root], []
        for axis, (positions, length, stride) in enumerate(axes):
            i = f"{self.registers[x]}_{axis}"
            loop.body.append(f"{i} = {self._read(positions, x, loop, np.int64)}")
            if not (positions.is_constant and np.min(positions.value) >= 0):
                loop.body += [
                    f"if not -{length} <= {i} < {length}:",
                    f"    raise IndexError('An index is out of bounds for an axis of length {length}.')",
                    f"{i} += {length} * ({i} < 0)",
                ]
            terms.append(f"{i} * {stride}")
        return f"{memory}[{' + '.join(terms)} + {start + view.offset}]"


def _is_elementwise(x: Instruction) -> bool:
    """Whether its loop has each of its elements at hand once, in its own place."""
    return x.op not in REDUCTIONS and x.op is not ops.reshape


def _cast(text: str, dtype: Any) -> str:
    return f"({text} != 0)" if np.dtype(dtype) == bool else f"{np.dtype(dtype)}({text})"


def _reduced(strides: Shape, ndim: int, axis: int | Shape) -> Shape:
    """The strides of a reduction's result, over the axes of its input."""
    axes, kept = np.atleast_1d(axis).tolist(), iter(strides)
    if len(strides) == ndim:
        return tuple(0 if i in axes else stride for i, stride in enumerate(strides))
    return tuple(0 if i in axes else next(kept) for i in range(ndim))


def _through_windows(strides: Shape, step: Shape) -> Shape:
    """The strides of some images, over the axes of their windows."""
    batch, channel, row, column = strides
    return channel, row, column, row * step[0], column * step[1], batch
