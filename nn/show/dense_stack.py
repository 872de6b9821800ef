"""Read a plain stack of dense layers out of a pass, be it made of Tensors or of Values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd import Node, ops
from nn.inspection import Pass
from nn.neurons import Layer, Neuron
from nn.running import as_array, is_scalar
from nn.show.units import flat


@dataclass
class Dense:
    """One layer. Weights have a row for each neuron, and the rest has a row for each sample."""

    weights: Any
    biases: Any
    weight_grads: Any
    """None if the layer is frozen."""
    bias_grads: Any
    x: Any
    z: Any
    a: Any
    arriving: Any
    """∂L/∂a"""
    slope: Any
    """∂a/∂z, or None if the activation mixes the neurons, as softmax does."""
    delta: Any
    """∂L/∂z"""
    activation: str
    reached: bool
    """Whether deltas come this far."""


def dense_stack(run: Pass) -> list[Dense]:
    """The layers from first to last, or none if the model is not such a stack."""
    return (_of_values if is_scalar(run.model) else _of_tensors)(run)


def _of_tensors(run: Pass) -> list[Dense]:
    layers, a = list[Dense](), run.output
    while run.follows(a):
        found = _dense_before(run, a)
        if found is None or (layers and len(run.trace.arrivals[a]) > 1):
            return []
        layer, a = found
        layers.insert(0, layer)
    return layers


def _dense_before(run: Pass, a: Any) -> tuple[Dense, Any] | None:
    """The layer whose output is `a`, and that layer's input."""
    value, grads = run.trace.value, run.trace.grads
    z, slope, names = a, np.ones(a.size), list[str]()
    while (parts := _weighted_sum(z)) is None:
        steps = [step for x in filter(run.follows, z.inputs) for step in run.trace.arrivals[x]]
        if len(steps) != 1 or np.size(steps[0].passed) != z.size:
            return None
        if z.op.elementwise:
            slope *= np.broadcast_to(np.asarray(steps[0].local), z.shape).ravel()
        elif z.op not in (ops.softmax, ops.log_softmax, ops.reshape, ops.astype):
            return None
        if len(z.inputs) == 1 and z.op not in (ops.reshape, ops.astype):
            names.insert(0, z.op.name)
        z = steps[0].input
    x, weight, bias = parts
    if not run.follows(weight) or not (bias is None or run.follows(bias)):
        return None

    def by_neuron(matrix: Any) -> Any:
        return np.atleast_2d(matrix if z.op is ops.linear else matrix.T)

    def by_sample(array: Any) -> Any:
        return np.reshape(array, (len(run.x), -1))

    width = len(by_neuron(value(weight)))
    if z.size != len(run.x) * width:
        return None
    return Dense(
        weights=by_neuron(value(weight)),
        biases=None if bias is None else np.resize(value(bias), width),
        weight_grads=by_neuron(grads[weight]) if weight in run.reached else None,
        bias_grads=np.resize(grads[bias], width) if bias in run.reached else None,
        x=by_sample(as_array(x)),
        z=by_sample(value(z)),
        a=by_sample(value(a)),
        arriving=by_sample(grads[a]),
        slope=None if any("softmax" in name for name in names) else by_sample(slope),
        delta=by_sample(grads[z]),
        activation=", ".join(names),
        reached=z in run.reached,
    ), x


def _weighted_sum(z: Any) -> tuple[Any, Any, Any] | None:
    """x, the weight and the bias, if `z` is a Linear layer's result or x @ W + b."""
    if z.op is ops.linear and _is_leaf(z.inputs[1]):
        return z.inputs[0], z.inputs[1], z.inputs[2] if len(z.inputs) > 2 else None
    for product, bias in [z.inputs, z.inputs[::-1]] if z.op is ops.add else [(z, None)]:
        plain = getattr(product, "op", None) is ops.matmul and (bias is None or _is_leaf(bias))
        if plain and _is_leaf(product.inputs[1]) and product.inputs[1].ndim <= 2:
            return product.inputs[0], product.inputs[1], bias
    return None


def _is_leaf(x: Any) -> bool:
    return isinstance(x, Node) and x.op is None


def _of_values(run: Pass) -> list[Dense]:
    kind = Neuron if isinstance(run.model, Neuron) else Layer
    made = [call for call in run.calls if isinstance(call.module, kind)]
    depth = len(made) // len(run.x)
    grads = np.vectorize(run.trace.grads.get, [float])
    slopes = np.vectorize(lambda z: run.trace.arrivals[z][0].local, [float])
    layers, below = [], list[Any]()
    for calls in (made[i::depth] for i in range(depth)):
        module: Any = calls[0].module
        neurons = module.neurons if kind is Layer else [module]
        x = np.array([flat(call.inputs) for call in calls], object)
        a = np.array([flat(call.output) for call in calls], object)
        if (below and below != list(x.flat)) or not all(map(run.follows, a.flat)):
            return []
        below, activation = list(a.flat), neurons[0].activation
        z = np.frompyfunc(lambda node: node.inputs[0], 1, 1)(a) if activation else a
        w, b = np.array([n.w for n in neurons], object), np.array([n.b for n in neurons], object)
        layer = Dense(
            weights=as_array(w),
            biases=as_array(b),
            weight_grads=grads(w) if w[0, 0] in run.reached else None,
            bias_grads=grads(b) if b[0] in run.reached else None,
            x=as_array(x),
            z=as_array(z),
            a=as_array(a),
            arriving=grads(a),
            slope=slopes(z) if activation else np.ones(z.shape),
            delta=grads(z),
            activation=activation or "",
            reached=z[0, 0] in run.reached,
        )
        layers.append(layer)
    return layers if below == flat(run.output) else []
