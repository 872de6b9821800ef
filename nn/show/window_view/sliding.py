"""The numbers of one convolution or pooling, cut down to one map in and one map out."""

from collections.abc import Iterator

import numpy as np

from autograd import Node, ops
from autograd.inspection.windowed import Windowed, windowed
from autograd.ops import Array
from nn.inspection import Pass
from nn.module import Module
from nn.show.units import Unit, units_of

LONGEST_SIDE = 10

Place = tuple[int, int]


class Sliding:
    """`x` is the input map with its padding, `z` the output map, and `delta` is ∂L/∂z.

    Of several output maps it has the one with the largest δ.
    """

    def __init__(self, run: Pass, unit: Unit, window: Windowed, sample: int) -> None:
        cutting, result = _cutting(window), window.nodes[-1]
        self.kind, self.title = window.name, unit.title if unit.window else window.name
        self.size, self.stride, self.padding = (
            cutting.params[k] for k in ("size", "stride", "padding")
        )
        images = np.asarray(cutting.seen[0], float)
        if sample >= len(images):
            raise ValueError(
                f"{self.title} gets {len(images)} images, so it has no sample {sample}."
            )
        shape = len(images), -1, *np.shape(result.result)[-2:]
        outputs, deltas = (
            np.reshape(x, shape)[sample] for x in (result.result, run.trace.grads[result])
        )
        self.map = self.channel = _largest(deltas)
        self.maps, self.channels = len(outputs), images.shape[1]
        self.z, self.delta = np.array(outputs[self.map], float), np.array(deltas[self.map], float)
        pads = [(0, 0), *((n, n) for n in self.padding)]
        padded = np.pad(images[sample], pads, constant_values=cutting.params["fill"])
        self.filter: Array | None = None
        self.bias: float | None = None
        self.others: Array | None = None
        """What the other input channels add to z."""
        if isinstance(window.weight, Node):
            self._read_filter(window, padded, np.asarray(run.trace.value(window.weight), float))
        self.x = padded[self.channel]

    def _read_filter(self, window: Windowed, padded: Array, weight: Array) -> None:
        filters = weight[self.map]
        shares = np.zeros((len(filters), *self.z.shape))
        for place in self.places():
            for offset, (row, column) in self.window(place).items():
                shares[:, *place] += filters[:, *offset] * padded[:, row, column]
        self.channel = _largest(shares)
        self.filter = filters[self.channel]
        if len(filters) > 1:
            self.others = np.delete(shares, self.channel, axis=0).sum(axis=0)
        if window.bias is not None:
            self.bias = float(np.ravel(window.nodes[-1].seen[1])[self.map])

    def places(self) -> Iterator[Place]:
        """The places in z, row by row."""
        return ((row, column) for row, column in np.ndindex(self.z.shape))

    def window(self, place: Place) -> dict[Place, Place]:
        """For each place in the filter, the place in x that it lies on."""
        top, left = place[0] * self.stride[0], place[1] * self.stride[1]
        return {(i, j): (top + i, left + j) for i, j in np.ndindex(*self.size)}

    def unpadded(self, place: Place) -> Place | None:
        """A place in x as the input counts it, or None in the padding."""
        row, column = place[0] - self.padding[0], place[1] - self.padding[1]
        rows, columns = np.subtract(self.x.shape, np.multiply(2, self.padding))
        return (row, column) if 0 <= row < rows and 0 <= column < columns else None


def find_sliding(run: Pass, layer: Module | str | int | None, sample: int) -> Sliding:
    """The convolution or pooling in `layer`, or else the first that is small enough."""
    units = units_of(run)
    found = [
        (units.owner[id(window.nodes[-1])], window)
        for window in windowed(run.trace.nodes)
        if window.images is not None and any(node.op is ops.windows for node in window.nodes)
    ]
    if not found:
        raise ValueError(
            "The windows view is for a convolution or a pooling that δ comes back through, and this "
            'model has none. Use view="layers".'
        )
    listed = ", ".join(
        f"{unit.brief_title} ({'×'.join(map(str, _sides(w)))})" for unit, w in found[:8]
    )
    if layer is not None:
        found = [(u, w) for u, w in found if layer is u.module or str(layer) in (u.path, u.title)]
        if not found:
            raise ValueError(
                f"layer is the path of a convolution or a pooling, or its module. This model has {listed}."
            )
    for unit, window in found:
        if max(_sides(window)) <= LONGEST_SIDE:
            return Sliding(run, unit, window, sample)
    raise ValueError(
        f"The windows view is for maps of up to {LONGEST_SIDE}×{LONGEST_SIDE} with their padding, and "
        f'this model has {listed}. Use smaller images, or view="layers".'
    )


def _cutting(window: Windowed) -> Node:
    return next(node for node in window.nodes if node.op is ops.windows)


def _sides(window: Windowed) -> list[int]:
    cutting = _cutting(window)
    sides = zip(np.shape(cutting.seen[0])[2:], cutting.params["padding"], strict=True)
    return [side + 2 * padding for side, padding in sides]


def _largest(maps: Array) -> int:
    return int(np.argmax(np.abs(maps).sum(axis=(1, 2))))
