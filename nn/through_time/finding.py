"""Find the chains of a pass: in recurrent layers, in cells, and in a loop around bare weights."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from autograd import Node, Tensor, hooks, ops
from autograd.inspection.notation import shortened
from autograd.inspection.trace import Trace, behind
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from nn.inspection import flat
from nn.layers.attention import MultiheadAttention
from nn.layers.cells import Cell
from nn.layers.recurrent import Sweep
from nn.module import Call, Module
from nn.through_time.chain import Chain

_MOVES = (ops.concatenate, ops.reshape, ops.transpose, ops.astype)


def find_chains(
    model: Module, calls: Sequence[Call], sweeps: Sequence[Sweep], trace: Trace
) -> list[Chain]:
    """Those that the loss was computed from, in the order in which they start."""
    paths = {id(module): path for path, module in model.named_modules()}
    chains = list(_in_layers(sweeps, paths, trace))
    # A call is logged after those that it makes, so a module around a cell comes after the cell.
    for own in _grouped(calls, lambda call: id(call.module)):
        inside = own[0].module.modules() if len(own) > 1 else []
        if inside and not any(chain.module in inside for chain in chains):
            chains += _in_a_cell(own, paths.get(id(own[0].module), ""), trace)
    used = [c for c in chains if any(x in trace.grads for state in c.states for x in state)]
    return sorted(used or _in_loops(trace), key=lambda chain: chain.states[0][0].birth)


def _in_layers(sweeps: Sequence[Sweep], paths: dict[int, str], trace: Trace) -> Iterator[Chain]:
    def goes_on(before: Sweep, after: Sweep) -> bool:
        """A decoder calls its layer on one step at a time."""
        return not after.module.bidirectional and _leads_to(before.states[-1][0], after.states[0])

    for own in _grouped(sweeps, lambda sweep: (id(sweep.module), sweep.suffix)):
        module, suffix, _ = own[0]
        path = paths.get(id(module), "")
        is_alone = module.num_layers == 1 and not module.bidirectional
        for run in _runs(own, goes_on):
            states = [_tensors(state) for sweep in run for state in sweep.states]
            if all(states):  # under no_grad() there may be only arrays
                title, parts = _title(path, module), "hc"[: len(states[0])]
                yield Chain(
                    trace, states, module, path, title, parts, "" if is_alone else suffix[1:]
                )


def _in_a_cell(calls: Sequence[Call], path: str, trace: Trace) -> Iterator[Chain]:
    """A cell takes an input and a state, and gives the state for its next call."""
    module = calls[0].module
    takes_two = isinstance(module, Cell) or len(flat(calls[-1].inputs)) > 1
    if not takes_two or isinstance(module, MultiheadAttention):
        return
    for run in _runs(calls, lambda before, after: bool(_handed_on(before, after))):
        if len(run) > 1:
            outputs = [_tensors(call.output) for call in run]
            places = _handed_on(run[0], run[1])[:2]
            if len({len(output) for output in outputs}) == 1:
                places, parts = _named(outputs[0], places)
                states = [[output[i] for i in places] for output in outputs]
                yield Chain(trace, states, module, path, _title(path, module), parts)


def _handed_on(before: Call, after: Call) -> list[int]:
    """Which outputs the next call takes: as they are, detached, or else after some more ops."""
    outputs, inputs = _tensors(before.output), _tensors(after.inputs)
    unchanged = [
        i
        for i, x in enumerate(outputs)
        if any(x is y or np.array_equal(hooks.read(x), hooks.read(y)) for y in inputs)
    ]
    return unchanged or [i for i, x in enumerate(outputs) if _leads_to(x, inputs)]


def _named(outputs: Sequence[Node], places: list[int]) -> tuple[list[int], str]:
    """An LSTM is known by h = gate·tanh(c), in whichever order it returns the two."""
    for h, c in itertools.permutations(places, 2):
        squashed = (x for x in _tensors(outputs[h].inputs) if x.op is ops.tanh)
        if any(x.inputs[0] is outputs[c] for x in squashed):
            return [h, c], "hc"
    return places, "hs"[: len(places)]


def _in_loops(trace: Trace) -> Iterator[Chain]:
    """A matrix that is applied again and again to what came of its last product."""
    products = [node for node in trace.nodes if node.op in MATRIX_PRODUCTS]
    uses: dict[Node, list[tuple[Node, object]]] = defaultdict(list)
    for node in products:
        for position in (0, 1):
            if weight := _as_weight(node.inputs[position]):
                uses[weight[0]].append((node, node.inputs[1 - position]))
    born = {node.birth: node for node in trace.nodes}
    claimed: set[Node] = set()
    for matrix, own in uses.items():
        if len(own) < 2 or own[1][0] in claimed:
            continue
        pairs = itertools.pairwise(own)
        states = [h for (product, _), (_, x) in pairs for h in _state_in(x, product)]
        if len(states) == len(own) - 1:
            # No product takes the last state, but it is made as long after one as the others are.
            last = born.get(own[-1][0].birth + states[-1].birth - own[-2][0].birth)
            if last is not None and last.op is states[-1].op:
                name = trace.names(matrix)
                title = f"the loop around {shortened(name)}"
                chain = Chain(trace, [[h] for h in (*states, last)], None, name, title)
                claimed.update(*chain.nodes)
                yield chain


def _as_weight(x: object) -> list[Node]:
    """The leaf that `x` is, or is the transpose of, if any."""
    if isinstance(x, Tensor) and x.op is ops.transpose:
        x = x.inputs[0]
    return [x] if isinstance(x, Tensor) and x.op is None and x.requires_grad else []


def _state_in(x: object, product: Node) -> list[Node]:
    """The part of a step's operand that came of the last product, if any."""
    if not (isinstance(x, Node) and _leads_to(product, [x])):
        return []
    if x.op in _MOVES:
        return next(filter(None, (_state_in(part, product) for part in x.inputs)))
    return [x]


def _leads_to(source: object, ends: Iterable[object]) -> bool:
    return isinstance(source, Node) and source in behind(ends, source.birth)


def _tensors(x: object) -> list[Node]:
    """Each once, since a cell may return its state as its output too."""
    return list(dict.fromkeys(part for part in flat(x) if isinstance(part, Tensor)))


def _title(path: str, module: Module) -> str:
    return ": ".join(filter(None, [shortened(path), shortened(module.describe(), 72)]))


def _grouped[Item](items: Iterable[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _runs[Item](items: Sequence[Item], goes_on: Callable[[Item, Item], bool]) -> list[list[Item]]:
    runs = [[items[0]]]
    for before, after in itertools.pairwise(items):
        if not goes_on(before, after):
            runs.append([])
        runs[-1].append(after)
    return runs
