"""What a node of a learner's graph may stand for.

Its `_op` is free text, and its `_prev` may be a set: "-" on {a, b} is a − b or b − a, and "*" on {a}
is a·a. So a node has a list of meanings, which is empty if nothing can be said.
"""

import re

from autograd import ops
from autograd.checking.engines.expression import Step, pruned, step
from autograd.checking.engines.operations import OPERATIONS, Operation, on_nodes
from autograd.checking.engines.reading import TheirNode, read_graph
from autograd.checking.engines.running import Crash, Engine

_OPS = {each.op.name: each.op for each in OPERATIONS} | {
    "+": ops.add,
    **dict.fromkeys(["*", "×", "·", "mul"], ops.multiply),
    **dict.fromkeys(["-", "−", "sub"], ops.subtract),
    **dict.fromkeys(["/", "÷", "div", "truediv"], ops.divide),
    **dict.fromkeys(["**", "^", "pow"], ops.power),
    "neg": ops.negative,
    "ln": ops.log,
    "σ": ops.sigmoid,
}
_POWER = re.compile(r"(?:\*\*|\^|pow)\(?(-?\d+(?:\.\d*)?(?:e[-+]?\d+)?)\)?")
_TO_A_CONSTANT = next(each for each in OPERATIONS if each.op is ops.power and each.constant_at == 1)


def meanings(node: TheirNode, engine: Engine) -> list[Step]:
    """Each step that fits its `_op` and its inputs."""
    text, inputs = node.op.lower().replace(" ", "").strip("_"), node.inputs
    if len(inputs) == 1 and (power := _POWER.fullmatch(text)):
        return [Step(_TO_A_CONSTANT, inputs, float(power[1]))]
    if text not in _OPS:
        return []
    operation = on_nodes(_OPS[text])
    if len(inputs) == len(operation.node_positions):
        # Not even a tuple's order can be trusted: __rsub__ may store (self, other).
        orders = [inputs] if operation.op in (ops.add, ops.multiply) else [inputs, inputs[::-1]]
        return [Step(operation, each) for each in dict.fromkeys(orders)]
    if len(inputs) != 1 or operation.op is ops.power or _hides_plain_numbers(operation, engine):
        return []
    twice = Step(operation, inputs * 2)
    if operation.op is ops.subtract:
        return [twice, Step(on_nodes(ops.negative), inputs)]
    return [twice]


def _hides_plain_numbers(operation: Operation, engine: Engine) -> bool:
    """Whether their a * 3 has a as its only input. Then a·a cannot be told from it."""
    for form in OPERATIONS:
        if form.op is operation.op and form.constant_at is not None:
            try:
                result = engine.run(pruned([2.0], [step(form, 0)])).root
            except Crash:
                continue
            if len(read_graph(result, most_nodes=20)[-1].inputs) < 2:
                return True
    return False
