"""Split a program into stages that take turns: numpy, native, numpy, native, and so on."""

from autograd.compiler.native.layouts import PRODUCTS, REDUCTIONS, Layouts
from autograd.compiler.program import CALL, Instruction, Program


def stages_of(program: Program, layouts: Layouts) -> list[list[Instruction]]:
    """The even stages are numpy's. Everything runs as early as it can, so that there are few."""
    stage: dict[Instruction, int] = {}
    native = set(filter(layouts.is_native, program))
    last_call = 0
    for x in program:
        earliest = max((stage[layouts.root(source)] for source in x.sources()), default=0)
        if x.op is CALL:  # calls keep their order
            stage[x] = last_call = _first_stage_from(max(earliest, last_call), native=False)
        else:
            stage[x] = _first_stage_from(earliest, native=x in native)
    # Elementwise work then waits for its first user, since in the same loop it needs no memory.
    needed_by: dict[Instruction, int] = {}
    for x in reversed(program.instructions):
        if x in native and x.op not in (*REDUCTIONS, *PRODUCTS) and x in needed_by:
            stage[x] = _first_stage_from(needed_by[x] - 1, native=True)
        if x not in layouts.views:
            for root in map(layouts.root, x.sources()):
                needed_by[root] = min(needed_by.get(root, stage[x]), stage[x])
    stages: list[list[Instruction]] = [[] for _ in range(max(stage.values(), default=0) + 2)]
    for x in program:
        if x in layouts.views:
            stage[x] = _first_stage_from(stage[layouts.root(x)], native=False)
        stages[stage[x]].append(x)
    return stages


def _first_stage_from(earliest: int, native: bool) -> int:
    is_native = earliest % 2 == 1
    return earliest if is_native == native else earliest + 1
