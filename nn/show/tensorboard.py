"""Logs for TensorBoard: curves, histograms, and the computation graph grouped by layer."""

import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import autograd as ag
from autograd.ops import Array
from nn.inspection import inspect
from nn.module import Module
from nn.running import LossFunction
from nn.show.units import units_of
from nn.training import History


class TensorBoard(AbstractContextManager["TensorBoard"]):
    """A callback for `fit` that writes to `folder`. See it with `tensorboard --logdir folder`.

    A step is an epoch. Each fit goes on from `last_step`, where the folder's loss curve ends.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        try:
            from tensorboardX.event_file_writer import EventsWriter
        except ImportError:
            raise ImportError(
                "This needs the tensorboard extra: pip install tensorboardX"
            ) from None
        # An absolute path, because tensorboardX would upload to one that starts with s3://.
        self.folder = Path(folder).expanduser().resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.last_step = max(_logged_steps(self.folder), default=0)
        self._history: History | None = None
        self._steps_before = self.last_step
        # TensorBoard reads the files in the order of their names, which have only whole seconds.
        suffix = f".{time.time_ns()}.{os.urandom(4).hex()}"
        self._writer = EventsWriter(str(self.folder / "events"), suffix)

    def __call__(self, model: Module, history: History) -> None:
        """Log the latest epoch: its scores, and a histogram of each parameter."""
        from tensorboardX.summary import histogram

        if history is not self._history:
            self._history, self._steps_before = history, self.last_step
        step = self.last_step = self._steps_before + history.epochs
        for name, curve in history.curves().items():
            self.add_scalar(name, curve[-1], step)
        groups: dict[str, list[Array]] = {}
        for path, parameter in model.named_parameters():
            if isinstance(parameter, ag.Value):  # the Values of one layer go together
                path = path.rpartition(".neurons.")[0] or "parameters"
            groups.setdefault(path, []).append(np.ravel(ag.hooks.read(parameter)))
        for path, arrays in groups.items():
            tag = "/".join(map(_safe, path.split(".")))
            numbers = np.concatenate(arrays).astype(float)
            numbers = numbers[np.isfinite(numbers)]  # a histogram has no bin for the others
            if numbers.size:
                self._write(summary=histogram(tag, numbers, bins=30), step=step)

    def add_scalar(self, name: str, value: float, step: int) -> None:
        """One point of a curve."""
        from tensorboardX.summary import scalar

        self._write(summary=scalar(name, float(value)), step=step)

    def add_model(self, model: Module, loss_fn: LossFunction, x: ArrayLike, y: ArrayLike) -> None:
        """The graph of the loss on this batch, with a group for each layer."""
        units = units_of(inspect(model, loss_fn, x, y))
        scopes = {unit: _safe(unit.title) for unit in units.order} | {units.loss: "loss"}
        owner = {id(p): unit for unit in units.order for p in unit.parameters} | units.owner

        def name_of(node: ag.Node) -> str:
            scope = scopes.get(owner.get(id(node), units.input), "")
            return f"{scope}/{_safe(node.op or units.trace.names(node))}"

        self._write_graph(units.trace.nodes, name_of)

    def add_graph(self, graph: ag.Node | ag.dataflow.Graph) -> None:
        """The graph behind a Value or a Tensor, or a dataflow Graph."""
        if isinstance(graph, ag.Node):
            seed = np.ones(np.shape(ag.hooks.read(graph)))
            self._write_graph(ag.trace(graph, seed).nodes, _plain_name)
        else:
            self._write_graph(graph.nodes, _plain_name)

    def _write_graph(self, nodes: Iterable[Any], name_of: Callable[[Any], str]) -> None:
        from tensorboardX.proto.graph_pb2 import GraphDef

        graph, names, taken = GraphDef(), dict[int, str](), Counter[str]()
        graph.versions.producer = 22
        for node in nodes:
            name = name_of(node)
            names[id(node)] = f"{name}.{taken[name]}" if taken[name] else name
            taken[name] += 1
            inputs = [names[id(x)] for x in node.inputs if id(x) in names]
            entry = graph.node.add(
                name=names[id(node)],
                op=str(node.op or getattr(node, "kind", "Variable")),
                input=inputs,
            )
            lengths = getattr(node, "shape", ())  # a symbol's is None if its axes are unknown
            shape = entry.attr["_output_shapes"].list.shape.add(unknown_rank=lengths is None)
            for length in lengths or ():
                shape.dim.add(size=-1 if length is None else length)
        self._write(graph_def=graph.SerializeToString())

    def _write(self, **content: object) -> None:
        from tensorboardX.proto.event_pb2 import Event

        self._writer.write_event(Event(wall_time=time.time(), **content))
        self._writer.flush()

    def close(self) -> None:
        """Close the log. Leaving a `with` block does this."""
        self._writer.close()

    def __exit__(self, *error: object) -> None:
        self.close()


def _logged_steps(folder: Path) -> Iterator[int]:
    """The steps of the loss curve in the folder's logs."""
    from google.protobuf.message import DecodeError
    from tensorboardX.proto.event_pb2 import Event

    for path in folder.glob("*tfevents*"):
        with suppress(DecodeError):  # what comes before the damage still counts
            for event in map(Event.FromString, _records(path.read_bytes())):
                if any(value.tag == "loss" for value in event.summary.value):
                    yield event.step


def _records(log: bytes) -> Iterator[bytes]:
    """A record is its length in 8 bytes, a checksum in 4, its content, and another checksum."""
    start = 0
    while True:
        end = start + 12 + int.from_bytes(log[start : start + 8], "little")
        if end + 4 > len(log):
            return
        yield log[start + 12 : end]
        start = end + 4


def _plain_name(node: ag.Node) -> str:
    return _safe(str(node.name or node.op or "leaf").replace("∂", "d"))


def _safe(name: object) -> str:
    """In TensorBoard's names a slash opens a group, and a colon picks an output."""
    return re.sub(r"[^\w-]+", "_", str(name)).strip("_")[:60] or "node"
