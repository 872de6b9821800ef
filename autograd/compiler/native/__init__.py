"""The numba back end: the same program, as native loops between numpy's large matrix products.

`layouts.py` says where each number lies, `stages.py` what runs natively and when, `kernel.py` which
instructions share a loop. `statements.py` and `loops.py` write the loops, and `cache.py` compiles them.
`products.py` and `exponentials.py` have what those call. `planning.py` and `repeating.py` put a loop
over batches around them.
"""

import inspect
from collections import defaultdict

import numpy as np

from autograd.compiler import numpy_backend
from autograd.compiler.lifetimes import Lifetimes
from autograd.compiler.native import cache
from autograd.compiler.native.kernel import HEADER, LONGEST, Kernel, Users
from autograd.compiler.native.layouts import Layouts
from autograd.compiler.native.stages import stages_of
from autograd.compiler.program import CALL, CHECK, Instruction, Program
from autograd.ops import Rule


def compiled(program: Program) -> tuple[Rule, str]:
    """The step as a function, and its source."""
    layouts = Layouts(program)
    stages = stages_of(program, layouts)
    native = {x for stage in stages[1::2] for x in stage}
    if not 0 < len(native) <= LONGEST:
        return numpy_backend.compiled(program)
    kernels, wanted = _kernels(program, stages, layouts)
    loops = "\n\n".join([HEADER, *(kernel.source(kernel.lines) for kernel in kernels.values())])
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
    kernel_of = {call: kernels[i] for i, call in calls.items()}
    for x in order:
        if kernel := kernel_of.get(x):
            _write_call(writer, kernel, functions[kernel.name], layouts)
            writer.free_after(x)
        else:
            writer.write(x)
    step, source = writer.finish()
    # Without numpy's arithmetic there are no warnings to silence, which takes time too.
    if all(x.op in (None, CALL, CHECK) or x in layouts.views for x in order):
        step = inspect.unwrap(step)
    return step, f"{loops}\n\n{source}"


def _kernels(
    program: Program, stages: list[list[Instruction]], layouts: Layouts
) -> tuple[dict[int, Kernel], set[Instruction]]:
    """A kernel for each native stage, and all that has to exist as an array: what another stage uses."""
    wanted = {x for stage in stages[::2] for x in stage if x not in layouts.views}
    wanted.update(program.outputs)
    for x in reversed(program.instructions):
        if x in wanted and not layouts.is_native(x):
            wanted.update(x.sources())
    lifetimes = Lifetimes(program, program)
    users: Users = defaultdict(list)
    for x in program:
        for source in x.sources():
            users[source].append(x)
    spare = {
        x: users[x]
        for x in users
        if lifetimes.owner[x] is x and lifetimes.is_ours(x) and x not in program.outputs
    }
    kernels = {}
    for i in reversed(range(1, len(stages), 2)):
        if stages[i]:
            kernels[i] = Kernel(f"loops_{i // 2}", stages[i], layouts, wanted, spare)
            wanted.update(kernels[i].inputs, kernels[i].overwrites.values())
    return dict(reversed(kernels.items())), wanted


def _write_call(
    writer: numpy_backend.Writer, kernel: Kernel, function: Rule, layouts: Layouts
) -> None:
    """The loops take flat memory on trust, so each array is brought into the order that they assume."""
    empty, dense = writer.text(np.empty), writer.text(np.ascontiguousarray)
    args, afterwards = [], []
    for x in kernel.inputs:
        turned = "" if x.is_number or layouts.is_plain(x) else f".transpose{layouts.order(x)}"
        sure = x.is_number or (x.shape and layouts.is_native(x))
        args.append(writer.text(x) + turned if sure else f"{dense}({writer.text(x)}{turned})")
    for x in kernel.outputs:
        name, order = writer.declare(x), layouts.order(x)
        memory = f"{empty}({tuple(x.shape[i] for i in order)}, {writer.text(x.value.dtype)})"
        if old := kernel.overwrites.get(x):
            memory = f"{dense}({writer.text(old)})"
        writer.lines.append(f"{name} = {memory}")
        args.append(name)
        if not layouts.is_plain(x):
            afterwards.append(f"{name} = {name}.transpose{tuple(np.argsort(order).tolist())}")
    for dtype, size in kernel.scratch.items():
        args.append(f"{empty}({size}, {writer.text(np.dtype(dtype))})")
    writer.lines += [f"{writer.names.name(function, kernel.name)}({', '.join(args)})", *afterwards]
