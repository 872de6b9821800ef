"""The numba back end: the same program, as native loops between numpy's large matrix products.

`layouts.py` says where each number lies, `stages.py` what runs natively and when, and `grouping.py`
which instructions share a loop. `statements.py` and `loops.py` write the loops as Python, `rolling.py`
folds those that repeat, and `kernel.py` makes a function of them. `planning.py` and `repeating.py` put a
loop over batches around it, in which `team.py` lets a second thread help.

`cache.py` runs that function once, on numbers that write machine code. Those are in `vectors.py` and
`control.py`, and `products.py` and `exponentials.py` are built from them.
"""

import inspect
from collections import defaultdict

import numpy as np

from autograd.compiler import numpy_backend
from autograd.compiler.lifetimes import Lifetimes
from autograd.compiler.native import cache
from autograd.compiler.native.grouping import Grouping
from autograd.compiler.native.kernel import HEADER, MOST_INSTRUCTIONS, Kernel, Users, are_too_long
from autograd.compiler.native.layouts import Layouts
from autograd.compiler.native.loops import Scratch
from autograd.compiler.native.stages import stages_of
from autograd.compiler.program import CALL, CHECK, Instruction, Program
from autograd.ops import Rule

_LARGEST_SHARED = 16_384
"""A larger array has memory of its own, which is freed after its last use."""


def compiled(program: Program) -> tuple[Rule, str]:
    """The step as a function, and its source."""
    layouts = Layouts(program)
    stages = stages_of(program, layouts)
    native = {x for stage in stages[1::2] for x in stage}
    if not 0 < len(native) <= MOST_INSTRUCTIONS:
        return numpy_backend.compiled(program)
    shared = Scratch("shared")
    kernels, wanted = _kernels(program, stages, layouts, shared)
    if are_too_long(kernels.values()):
        return numpy_backend.compiled(program)
    loops = "\n\n".join([HEADER, *(each.source(each.parts[0]) for each in kernels.values())])
    functions = cache.compiled(loops, {each.name: each.signature for each in kernels.values()})

    # To the numpy code around it, a kernel is one call that uses all of its inputs.
    calls = {
        i: Instruction(CALL, [*kernel.inputs, *kernel.overwrites.values()], {}, None)
        for i, kernel in kernels.items()
    }
    order: list[Instruction] = []
    for i, stage in enumerate(stages):
        order += [calls[i]] if i in calls else [x for x in stage if x in wanted]
    writer = numpy_backend.Writer(program, Lifetimes(program, order, copies=native))
    memories = [writer.names.fresh("shared") for _ in shared.sizes]
    for name, memory in zip(memories, _allocations(writer, shared), strict=True):
        writer.lines.append(f"{name} = {memory}")
    kernel_of = {call: kernels[i] for i, call in calls.items()}
    for x in order:
        if kernel := kernel_of.get(x):
            _write_call(writer, kernel, functions[kernel.name], memories)
            writer.free_after(x)
        else:
            writer.write(x)
    step, source = writer.finish()
    # Without numpy's arithmetic there are no warnings to silence, which takes time too.
    if all(x.op in (None, CALL, CHECK) or x in layouts.views for x in order):
        step = inspect.unwrap(step)
    return step, f"{loops}\n\n{source}"


def _kernels(
    program: Program, stages: list[list[Instruction]], layouts: Layouts, scratch: Scratch
) -> tuple[dict[int, Kernel], set[Instruction]]:
    """A kernel for each native stage, and all that has to exist as an array: what another stage uses."""
    wanted = {x for stage in stages[::2] for x in stage if x not in layouts.views}
    wanted.update(program.outputs)
    for x in reversed(program.instructions):
        if x in wanted and not layouts.is_native(x):
            wanted.update(x.sources())
    shared = {
        x: scratch.reserve(x.value.dtype.name, x.value.size)
        for x in _passed_on(stages[1::2], layouts)
        if x not in wanted and x.value.size <= _LARGEST_SHARED
    }
    lifetimes = Lifetimes(program, program)
    users: Users = defaultdict(list)
    for x in program:
        for source in x.sources():
            users[source].append(x)
    spare = {
        x: users[x]
        for x in users
        if lifetimes.owner[x] is x
        and lifetimes.is_ours(x)
        and x not in program.outputs
        and x not in shared
    }
    kernels = {}
    for i in reversed(range(1, len(stages), 2)):
        if stages[i]:
            grouping = Grouping(layouts)
            grouping.add(stages[i])
            kernels[i] = Kernel(f"loops_{i // 2}", grouping, wanted, spare, shared)
            wanted.update(kernels[i].inputs, kernels[i].overwrites.values())
    return dict(reversed(kernels.items())), wanted


def _passed_on(stages: list[list[Instruction]], layouts: Layouts) -> list[Instruction]:
    """What one of these stages makes and another uses."""
    made_in = {x: i for i, stage in enumerate(stages) for x in stage}
    uses = ((layouts.root(source), i) for x, i in made_in.items() for source in x.sources())
    return list(dict.fromkeys(x for x, i in uses if made_in.get(x, i) != i))


def _allocations(writer: numpy_backend.Writer, scratch: Scratch) -> list[str]:
    empty = writer.text(np.empty)
    return [f"{empty}({n}, {writer.text(np.dtype(dtype))})" for dtype, n in scratch.sizes.items()]


def _write_call(
    writer: numpy_backend.Writer, kernel: Kernel, function: Rule, shared: list[str]
) -> None:
    """The loops take flat memory on trust, so each array is brought into the order that they assume."""
    empty, dense = writer.text(np.empty), writer.text(np.ascontiguousarray)
    layouts, args, afterwards = kernel.layouts, [], []
    for x in kernel.inputs:
        turned = "" if x.is_number or layouts.is_plain(x) else f".transpose{layouts.order(x)}"
        if x.is_number or (x.shape and layouts.is_native(x)):
            args.append(writer.text(x) + turned)
        else:
            args.append(f"{dense}({writer.text(x)}{turned}, {writer.text(x.value.dtype)})")
    for x in kernel.outputs:
        name, order = writer.declare(x), layouts.order(x)
        memory = f"{empty}({tuple(x.shape[i] for i in order)}, {writer.text(x.value.dtype)})"
        if old := kernel.overwrites.get(x):
            memory = f"{dense}({writer.text(old)}, {writer.text(x.value.dtype)})"
        writer.lines.append(f"{name} = {memory}")
        args.append(name)
        if not layouts.is_plain(x):
            afterwards.append(f"{name} = {name}.transpose{tuple(np.argsort(order).tolist())}")
    args += [*_allocations(writer, kernel.scratch), *shared]
    writer.lines += [f"{writer.names.name(function, kernel.name)}({', '.join(args)})", *afterwards]
