"""The numba back end: the same program, as native loops between numpy's large matrix products.

`layouts.py` says where each number lies, `stages.py` what runs natively and when, `kernel.py` and
`loops.py` write the loops, and `cache.py` compiles them.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from autograd.compiler import numpy_backend
from autograd.compiler.native import cache
from autograd.compiler.native.kernel import Kernel
from autograd.compiler.native.layouts import Layouts
from autograd.compiler.native.stages import stages_of
from autograd.compiler.program import CALL, CHECK, Instruction, Program

_HEADER = """import numpy as np
from numpy import float32, float64, int64

from autograd.compiler.native.primitives import plus, pointer
"""
_LONGEST = 600
"""A program with more native instructions than this would take too long to compile."""


def compiled(program: Program) -> tuple[Callable[..., Any], str]:
    layouts = Layouts(program)
    stages = stages_of(program, layouts)
    if not 0 < sum(map(len, stages[1::2])) <= _LONGEST:
        return numpy_backend.compiled(program)
    # Only what numpy itself uses, or a later stage, has to exist as an array.
    wanted = {
        *program.outputs,
        *(x for stage in stages[::2] for x in stage if x not in layouts.views),
    }
    for x in reversed(program.instructions):
        if x in wanted and (x in layouts.views or not layouts.is_native(x)):
            wanted.update(x.sources())
    kernels: dict[int, Kernel] = {}
    for i in reversed(range(1, len(stages), 2)):
        if stages[i]:
            kernels[i] = Kernel(f"loops_{i // 2}", stages[i], layouts, wanted)
            wanted.update(kernels[i].inputs)
    stages[::2] = [[x for x in stage if x in wanted] for stage in stages[::2]]
    loops = "\n\n".join([_HEADER, *(kernel.source for kernel in reversed(kernels.values()))])
    functions = cache.compiled(
        loops, {kernel.name: kernel.signature for kernel in kernels.values()}
    )

    # To the writer of the numpy code, a kernel is one call that uses all of its inputs.
    calls = {i: Instruction(CALL, kernel.inputs, {}, None) for i, kernel in kernels.items()}
    order = [
        x for i, stage in enumerate(stages) for x in ([*stage, calls[i]] if i in calls else stage)
    ]
    writer = numpy_backend.Writer(
        program, order, copies={x for stage in stages[1::2] for x in stage}
    )
    for i, stage in enumerate(stages):
        if i in kernels:
            _write_call(writer, kernels[i], functions[kernels[i].name], layouts)
            writer.free(writer.dying(calls[i]))
        for x in () if i % 2 else stage:
            writer.write(x)
    step, source = writer.finish()
    quiet = all(
        x.op in (None, CALL, CHECK) or x in layouts.views for stage in stages[::2] for x in stage
    )
    # Without numpy's arithmetic there are no warnings to silence, which takes time too.
    return inspect.unwrap(step) if quiet else step, f"{loops}\n\n{source}"


def _write_call(
    writer: numpy_backend.Writer, kernel: Kernel, function: Any, layouts: Layouts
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
        writer.lines.append(
            f"{name} = {empty}({tuple(x.shape[i] for i in order)}, {writer.text(x.value.dtype)})"
        )
        args.append(name)
        if not layouts.is_plain(x):
            afterwards.append(f"{name} = {name}.transpose{tuple(np.argsort(order).tolist())}")
    args += [f"{empty}({size}, {writer.text(dtype)})" for dtype, size in kernel.scratch.items()]
    writer.lines += [f"{writer.names.name(function, kernel.name)}({', '.join(args)})", *afterwards]
