"""Troubles that show in the sizes of a network's activations and deltas.

The thresholds lie well outside what healthy networks show, fresh or trained.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograd import ops
from autograd.diagnosis.finding import Finding, place
from autograd.graph import Node
from autograd.inspection.layers import ACTIVATIONS, PRODUCTS, Layer, depths, layers
from autograd.inspection.notation import number, size_of
from autograd.inspection.trace import Trace


def findings(trace: Trace) -> Iterator[Finding]:
    depth = depths(trace)
    yield from _vanishing_or_exploding(trace, depth)
    found = layers(trace, depth)
    # One finding of a kind is enough: the layers after a sick one are sick because of it.
    for check in (_symmetric, _dead, _saturated):
        yield from next(([finding] for layer in found if (finding := check(trace, layer))), [])


def _vanishing_or_exploding(trace: Trace, depth: dict[Node, int]) -> Iterator[Finding]:
    levels: dict[int, list[Any]] = defaultdict(list)
    for node in trace.nodes:
        if node.op in ACTIVATIONS or node.op in PRODUCTS:
            levels[depth[node]].append(node if node.op in PRODUCTS else node.inputs[0])
    if len(levels) < 4:
        return
    first, last = levels[1], levels[max(levels)]
    early, late = (
        size_of([size_of(trace.grads[node]) for node in nodes]) for nodes in (first, last)
    )
    cause = f"The size of δ goes from {number(late).text} at the last layer to {number(early).text} here"
    underflowed = early == 0 and any(
        0 < size_of(trace.grads[nodes[0]]) < 1e-20 * late for nodes in levels.values()
    )
    if 0 < early < 1e-4 * late or underflowed:
        yield Finding(
            "vanishing",
            place(trace, first[0]),
            f"{cause}. Each layer multiplies it by less than 1, so the first layers hardly learn.",
            "Use ReLU with He's start (nn.init.kaiming_normal_), fewer layers, or skip connections.",
        )
    elif early > 1e4 * late > 0:
        yield Finding(
            "exploding",
            place(trace, first[0]),
            f"{cause}. Each layer multiplies it by more than 1, so one update can wreck the weights.",
            "Start from smaller weights (nn.init), or clip with nn.utils.clip_grad_norm_.",
        )


def _symmetric(trace: Trace, layer: Layer) -> Finding | None:
    columns = zip(layer.weights, layer.z.T, layer.delta.T, strict=True)
    # Rounding in a matrix product may differ from column to column.
    twins = Counter(
        (w, z.astype(np.float16).tobytes(), number(size_of(d), 4)) for w, z, d in columns
    )
    count = max(twins.values())
    if count < 2:
        return None
    return Finding(
        "symmetric",
        place(trace, layer.node),
        f"{count} of {len(layer.weights)} neurons have the same weights and get the same δ. "
        "Every update keeps them alike, so they act as one.",
        "Start from random weights, not from a constant.",
    )


def _dead(trace: Trace, layer: Layer) -> Finding | None:
    if layer.node.op is not ops.relu:
        return None
    samples, neurons = layer.z.shape
    dead = int(((layer.z <= 0).all(axis=0) & (layer.z < 0).any(axis=0)).sum())
    # At a random start, up to half can be off for a whole batch by chance, and more in a small layer.
    many = max(0.75 * neurons, neurons / 2 + 1.75 * neurons**0.5) if samples >= 16 else neurons
    if dead < min(many, neurons):
        return None
    if samples < 4 and not _plainly_off(trace, layer):
        return None
    return Finding(
        "dead-relu",
        place(trace, layer.node),
        f"{dead} of {neurons} ReLUs are off for every input given. They pass no δ, so their "
        "weights cannot change to turn them on again.",
        "Start again with a lower learning rate, or use LeakyReLU.",
    )


def _plainly_off(trace: Trace, layer: Layer) -> bool:
    """On a sample or two, a healthy layer may be all off by chance, though not far below 0."""
    if layer.z.shape[1] > 1:
        return bool(layer.z.max() < -3)
    return not any(np.any(trace.grads[node]) for node in trace.nodes if node.op is None)


def _saturated(trace: Trace, layer: Layer) -> Finding | None:
    if layer.node.op not in (ops.sigmoid, ops.tanh):
        return None
    steepest = 0.25 if layer.node.op is ops.sigmoid else 1
    openness = layer.node.op.local(0, layer.a, (layer.z,), {}) / steepest
    flat = float(np.mean(openness < 0.02))
    arriving = np.abs(layer.arriving)
    passed = float(np.sum(arriving * openness) / np.sum(arriving))
    # Neurons saturate when they have learned, too. It is a fault only while there is loss left.
    users = [step.node.op for step in trace.arrivals.get(layer.node, ())]
    cancelled = ops.binary_cross_entropy in users and size_of(layer.delta) > 1e-3
    if flat < 0.8 or not passed < 0.05 or size_of(trace.value(trace.root)) < 0.05 or cancelled:
        return None
    return Finding(
        "saturated",
        place(trace, layer.node),
        f"{flat:.0%} of its inputs lie on the flat ends of {layer.node.op} (the median |z| is "
        f"{number(np.median(np.abs(layer.z))).text}), so almost no δ gets through.",
        "Scale the inputs to about 1, and start from smaller weights (nn.init.xavier_uniform_).",
    )
