"""The units that are layers. The log of calls says which nodes each module made."""

from autograd.inspection.layers import before_activation, is_activation
from nn.inspection import flat
from nn.layers.activations import Activation
from nn.layers.attention import MultiheadAttention
from nn.layers.cells import Recurrent
from nn.module import Call, Module
from nn.neurons import Layer, Neuron
from nn.show.units.unit import Unit, Units


def claim_layers(units: Units) -> None:
    """A unit for each call, or for all the calls of a layer of Values."""
    paths = {id(module): path for path, module in units.run.model.named_modules()}
    inner = {id(n) for m in units.run.model.modules() if isinstance(m, Layer) for n in m.neurons}
    attentions = [m for m in units.run.model.modules() if isinstance(m, MultiheadAttention)]
    inner |= {id(attention.out_proj) for attention in attentions}
    per_row: dict[int, Unit] = {}  # a layer of Values is called once for each sample
    for call in units.run.calls:
        module, key = call.module, id(call.module)
        ours = key not in inner and (key in paths or isinstance(module, Activation))
        idle = any(call.output is x for x in call.inputs)
        if not ours or idle or not _is_one_layer(units, module):
            continue
        if (unit := per_row.get(key)) is None:
            unit = Unit(": ".join(filter(None, [paths.get(key), module.describe()])), module)
            unit.path = paths.get(key, "")
            units.order.append(unit)
            if units.scalar:
                per_row[key] = unit
        _add(units, unit, call)


def _is_one_layer(units: Units, module: Module) -> bool:
    """A whole model that is written with bare parameters is not: its ops are read as layers."""
    if module.children():
        return isinstance(module, Layer | MultiheadAttention)
    is_built_in = type(module).forward.__module__.startswith("nn.")
    return is_built_in or units.scalar or module is not units.run.model


def _add(units: Units, unit: Unit, call: Call) -> None:
    inputs, outputs = flat(call.inputs), flat(call.output)
    units.claim(unit, outputs, set() if units.scalar else set(map(id, inputs)))
    nodes = list(filter(units.trace.follows, outputs))
    if isinstance(call.module, Layer | Neuron) and nodes and is_activation(nodes[0]):
        unit.activation = str(nodes[0].op)
    if isinstance(call.module, Recurrent | MultiheadAttention) and nodes:
        outputs.sort(key=lambda x: x is not nodes[0])  # the card is about the first that is used
        nodes = nodes[:1]
    unit.outputs += outputs
    unit.sums += map(before_activation, nodes) if unit.activation else nodes
    unit.shape = (
        (len(units.run.x), len(outputs)) if units.scalar else getattr(outputs[0], "shape", ())
    )
    for x in inputs:
        if not units.trace.follows(x):
            units.steps.setdefault((unit, units.owner.get(id(x), units.input)), [])
    for output in outputs:
        units.owner.setdefault(id(output), unit)
