"""Split a program into stages that take turns: numpy, native, numpy, native, and so on."""

from autograd.compiler.native.layouts import REDUCTIONS, Layouts
from autograd.compiler.program import CALL, Instruction, Program


def stages_of(program: Program, layouts: Layouts) -> list[list[Instruction]]:
    """The even stages are numpy's. Everything runs as early as it can, so that there are few."""
    stage: dict[Instruction, int] = {}
    native = set(filter(layouts.is_native, program))

    def roots(x: Instruction) -> list[Instruction]:
        return [layouts.views[each].root if each in layouts.views else each for each in x.sources()]

    last_call = 0
    for x in program:
        earliest = max([last_call * (x.op is CALL), *(stage[root] for root in roots(x))])
        stage[x] = earliest + (earliest % 2 != (x in native))
        last_call = stage[x] if x.op is CALL else last_call
    # Elementwise work then waits for its first user, since in the same loop it needs no memory.
    needed_by: dict[Instruction, int] = {}
    for x in reversed(program.instructions):
        if x in native and x.op not in REDUCTIONS and x in needed_by:
            stage[x] = needed_by[x] - (needed_by[x] % 2 == 0)
        if x in layouts.views:
            continue
        for root in roots(x):
            needed_by[root] = min(needed_by.get(root, stage[x]), stage[x])
    stages: list[list[Instruction]] = [[] for _ in range(max(stage.values(), default=0) + 2)]
    for x in program:
        if x in layouts.views:
            stage[x] = stage[layouts.views[x].root] + stage[layouts.views[x].root] % 2
        stages[stage[x]].append(x)
    return stages
