"""Group the nodes of a pass by the module that made them, which the graph alone cannot tell.

`unit` holds the result. `layers` and then `glue` claim the nodes, and the loss gets the rest.
"""

from autograd import ops
from autograd.inspection.layers import before_activation, is_activation
from autograd.inspection.windowed import windowed
from nn.inspection import Pass
from nn.show.units.glue import claim_glue
from nn.show.units.layers import claim_layers
from nn.show.units.unit import Unit, Units

__all__ = ["Unit", "Units", "units_of"]


def units_of(run: Pass) -> Units:
    """The pass, with an owner for each node."""
    units = Units(run)
    claim_layers(units)
    if not units.scalar:
        claim_glue(units)
    units.claim(units.loss, [run.trace.root], set())
    _merge_activations(units)
    _name_windows(units)
    _connect(units)
    return units


def _merge_activations(units: Units) -> None:
    """An activation that is the only use of a layer's output becomes part of that layer."""
    for a in filter(is_activation, units.trace.nodes):
        z = before_activation(a)
        unit, layer = units.owner[id(a)], units.owner.get(id(z), units.input)
        alone = len(unit.outputs) == len(layer.outputs) == len(units.trace.arrivals[z]) == 1
        bare = layer is not unit and not layer.activation
        sums_up = layer.parameters or z.op is ops.add
        if alone and bare and sums_up and unit.outputs[0] is a and layer.outputs[0] is z:
            layer.activation, layer.outputs, units.owner[id(a)] = str(a.op), [a], layer
            units.order.remove(unit)


def _name_windows(units: Units) -> None:
    """A module that is one convolution or pooling is known as that, whatever its class."""
    for window in windowed(units.trace.nodes):
        unit = units.owner.get(id(window.nodes[-1]), units.loss)
        if unit.module is not None and set(units.own_ops(unit)) <= set(window.nodes):
            unit.window = window


def _connect(units: Units) -> None:
    for step in units.trace.steps:
        user, source = units.owner[id(step.node)], units.owner.get(id(step.input))
        if source is not None and source is not user:
            units.steps[user, source].append(step)
    # In the order of the forward pass. What has no graph behind it comes first.
    finished = {units.owner.get(id(node)): i for i, node in enumerate(units.trace.nodes)}
    units.order = [*sorted(units.order, key=lambda unit: finished.get(unit, -1)), units.loss]
    unmerged = set(units.order)
    units.steps = {ends: steps for ends, steps in units.steps.items() if ends[0] in unmerged}
