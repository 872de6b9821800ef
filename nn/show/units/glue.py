"""The units between the layers, such as the + of a skip connection."""

import numpy as np

from autograd import Node, ops
from autograd.inspection.layers import SOFTMAXES, is_activation
from autograd.inspection.trace import behind
from autograd.inspection.weighted_sum import MATRIX_PRODUCTS
from autograd.inspection.windowed import windowed
from nn.inspection import Pass, flat
from nn.running import as_array
from nn.show.units.unit import Unit, Units

_MOVES = (ops.reshape, ops.transpose, ops.astype)
_MOST_OPS_IN_A_RUN = 3


def claim_glue(units: Units) -> None:
    """Give an owner to each op of the model that no layer has. A short run is one unit."""
    inside = behind(filter(units.trace.follows, flat(units.run.output)))
    windows = {node: window for window in windowed(units.trace.nodes) for node in window.nodes}
    returned = {id(x) for call in units.run.calls for x in flat(call.output)}
    of_the_data = _computed_from_the_data(units)
    for node in reversed(units.trace.nodes):
        if node not in inside or node.op is None or id(node) in units.owner:
            continue
        users = {units.owner.get(id(step.node)) for step in units.trace.arrivals[node]}
        unit, window = users.pop() if len(users) == 1 else None, windows.get(node)
        if window and node is not window.nodes[-1]:
            unit = units.owner.get(id(window.nodes[-1]), units.loss)
        elif (
            window
            or unit is None
            or id(node) in returned
            or not _belongs(units, node, unit, of_the_data)
        ):
            title = window.name if window else str(node.op)
            unit = Unit(title, None, np.shape(node.result), [node], [node], window=window)
            units.order.append(unit)
        elif node.op not in _MOVES and node in of_the_data:
            unit.title = f"{node.op}, {unit.title}"
        units.owner[id(node)] = unit
        sources = filter(units.trace.follows, node.inputs)
        unit.parameters |= {x: None for x in sources if x.op is None and x is not units.run.pixels}
        takes_the_input = any(_is_the_input(units.run, x) for x in node.inputs)
        if takes_the_input or _weighs_data(units, node, of_the_data):
            units.steps.setdefault((unit, units.input), [])
    for unit in units.order:
        if unit.module is None and unit.parameters:
            unit.title = (
                f"{', '.join(map(units.trace.names, reversed(unit.parameters)))}: {unit.title}"
            )


def _is_the_input(run: Pass, x: object) -> bool:
    """The batch itself, or a copy in another shape or dtype."""
    numbers = as_array(x) if isinstance(x, Node | np.ndarray) and not run.trace.follows(x) else None
    return (
        numbers is not None
        and numbers.size == run.x.size
        and np.allclose(numbers.ravel(), run.x.ravel())
    )


def _weighs_data(units: Units, node: Node, of_the_data: set[Node]) -> bool:
    """Whether it is like x[:, t] @ U. numpy cut that from the batch, so no graph leads back."""
    if node.op not in MATRIX_PRODUCTS:
        return False
    nodes = list(filter(units.trace.follows, node.inputs))
    constants = [as_array(x) for x in node.inputs[:2] if not units.trace.follows(x)]
    # A first state, of zeros, is no part of the data.
    return of_the_data.isdisjoint(nodes) and any(x.any() for x in constants)


def _computed_from_the_data(units: Units) -> set[Node]:
    """All but the weights, and what is made of them alone, such as Wᵀ."""
    found = set(units.input.sums)
    for node in units.trace.nodes:
        constant_array = any(np.ndim(x) for x in node.inputs if not isinstance(x, Node))
        if (
            id(node) in units.owner
            or constant_array
            or not found.isdisjoint(filter(units.trace.follows, node.inputs))
        ):
            found.add(node)
    return found


def _belongs(units: Units, node: Node, unit: Unit, of_the_data: set[Node]) -> bool:
    """Whether an op joins the run after it. Each branch of a sum or a product stays apart."""
    if unit.module is not None:
        return False
    if node not in of_the_data or node.op is ops.astype:
        return True

    def joins(node: Node) -> bool:
        return len(of_the_data.intersection(filter(units.trace.follows, node.inputs))) > 1

    if unit.window or _bends(unit.sums[0]) or _bends(node) or (node.op is ops.add and joins(node)):
        return False
    is_short = unit.title.count(",") + 1 < _MOST_OPS_IN_A_RUN
    return node.op in _MOVES or (is_short and not joins(units.trace.arrivals[node][0].node))


def _bends(node: Node) -> bool:
    return is_activation(node) or node.op in SOFTMAXES
