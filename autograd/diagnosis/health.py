"""Troubles that show in the sizes of a network's activations and deltas.

The thresholds lie well outside what healthy networks show, fresh or trained.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from autograd import ops
from autograd.diagnosis.finding import Finding, percent, place
from autograd.inspection.layers import (
    NeuronLayer,
    activated_layers,
    before_activation,
    by_depth,
    gradient_size,
)
from autograd.inspection.notation import number, size_of
from autograd.inspection.trace import Trace


def findings(trace: Trace, has_learned: bool | None) -> Iterator[Finding | None]:
    """For each kind of trouble, its finding or None."""
    yield _vanishing_or_exploding(trace)
    layers = activated_layers(trace)
    # One finding of a kind is enough: the layers after a sick one are sick because of it.
    for check in (_symmetric, _dead, partial(_saturated, has_learned=has_learned)):
        yield next(filter(None, map(check, layers)), None)


def _vanishing_or_exploding(trace: Trace) -> Finding | None:
    levels = [list(map(before_activation, nodes)) for nodes in by_depth(trace).values()]
    if len(levels) < 4:
        return None
    first = levels[0]
    early, late = gradient_size(trace, first), gradient_size(trace, levels[-1])
    cause = f"The size of δ goes from {number(late).text} at the last layer to {number(early).text} here"
    underflowed = early == 0 and any(
        0 < gradient_size(trace, nodes[:1]) < 1e-20 * late for nodes in levels
    )
    if 0 < early < 1e-4 * late or underflowed:
        return Finding(
            "vanishing",
            place(trace, first[0]),
            f"{cause}. Each layer multiplies it by less than 1, so the first layers hardly learn.",
            "Use ReLU with He's start, fewer layers, or skip connections.",
        )
    if early > 1e4 * late > 0:
        return Finding(
            "exploding",
            place(trace, first[0]),
            f"{cause}. Each layer multiplies it by more than 1, so one update can wreck the weights.",
            "Start from smaller weights, or clip the gradient.",
        )
    return None


def _symmetric(layer: NeuronLayer) -> Finding | None:
    if layer.width < 2 or len(weights := [w for n in layer.neurons() for w in n.w]) != layer.width:
        return None
    columns = zip(weights, layer.z.T, layer.delta.T, strict=True)
    # Rounding in a matrix product may differ from column to column.
    twins = Counter(
        (w.tobytes(), z.astype(np.float16).tobytes(), number(size_of(d), 4))
        for w, z, d in columns
        if w.size
    )
    count = max(twins.values(), default=0)
    if count < 2:
        return None
    return Finding(
        "symmetric",
        place(layer.trace, layer.outputs[0]),
        f"{count} of {layer.width} neurons have the same weights and get the same δ. "
        "Every update keeps them alike, so they act as one.",
        "Start from random weights, not from a constant.",
    )


def _dead(layer: NeuronLayer) -> Finding | None:
    if layer.activation != "relu":
        return None
    samples, neurons = layer.z.shape
    dead = int(((layer.z <= 0).all(axis=0) & (layer.z < 0).any(axis=0)).sum())
    # At a random start, up to half can be off for a whole batch by chance, and more in a small layer.
    many = max(0.75 * neurons, neurons / 2 + 1.75 * neurons**0.5) if samples >= 16 else neurons
    if dead < min(many, neurons) or (samples < 4 and not _plainly_off(layer)):
        return None
    return Finding(
        "dead-relu",
        place(layer.trace, layer.outputs[0]),
        f"{dead} of {neurons} ReLUs are off for every input given. They pass no δ, so their "
        "weights cannot change to turn them on again.",
        "Start again with a lower learning rate, or use a leaky ReLU.",
    )


def _plainly_off(layer: NeuronLayer) -> bool:
    """On a sample or two, a healthy layer may be all off by chance, though not far below 0."""
    if layer.width > 1:
        return bool(layer.z.max() < -3)
    return not any(np.any(grad) for node, grad in layer.trace.grads.items() if node.op is None)


def _saturated(layer: NeuronLayer, has_learned: bool | None) -> Finding | None:
    trace, steepest = layer.trace, {"sigmoid": 0.25, "tanh": 1}.get(layer.activation)
    if steepest is None or (slope := layer.slope()) is None:
        return None
    openness = slope / steepest
    flat = float(np.mean(openness < 0.02))
    arriving = np.abs(layer.arriving)
    passed = float(np.sum(arriving * openness) / np.sum(arriving))
    # Neurons saturate when they have learned, too. It is a fault only while there is loss left.
    users = [step.node.op for step in trace.arrivals.get(layer.outputs[0], ())]
    cancelled = ops.binary_cross_entropy in users and size_of(layer.delta) > 1e-3
    if has_learned or cancelled or size_of(trace.value(trace.root)) < 0.05:
        return None
    if has_learned is None:  # it takes more to be sure, and most of all on a few samples
        is_stuck = flat >= 0.8 and passed < (0.15 if len(layer.z) >= 16 else 0.05)
    else:
        is_stuck = flat >= 0.6 and passed < 0.3
    if not is_stuck:
        return None
    return Finding(
        "saturated",
        place(layer.trace, layer.outputs[0]),
        f"{flat:.0%} of its inputs lie on the flat ends of {layer.activation} (the median |z| is "
        f"{number(np.median(np.abs(layer.z))).text}), so only {percent(passed)} as much δ gets "
        "through as would at z = 0, and the weights before it learn slowly.",
        "Scale the inputs to about 1, and start from smaller weights.",
    )
