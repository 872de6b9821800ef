"""Logs for TensorBoard: curves, histograms, and the computation graph grouped by layer."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

import autograd as ag
from nn.inspection import inspect
from nn.module import Module
from nn.running import LossFunction
from nn.show.units import Units
from nn.training import History


class TensorBoard:
    """A callback for `fit` that writes to `folder`. See it with `tensorboard --logdir folder`."""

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
        self._writer = EventsWriter(str(self.folder / "events"), f".{os.urandom(4).hex()}")

    def __call__(self, model: Module, history: History) -> None:
        from tensorboardX.summary import histogram

        for name, curve in history.curves().items():
            self.add_scalar(name, curve[-1], history.epochs)
        groups: dict[str, list[Any]] = {}
        for path, parameter in model.named_parameters():
            if isinstance(parameter, ag.Value):  # the Values of one layer go together
                path = path.rpartition(".neurons.")[0] or "parameters"
            groups.setdefault(path, []).append(np.ravel(ag.hooks.read(parameter)))
        for path, arrays in groups.items():
            tag = "/".join(map(_safe, path.split(".")))
            summary = histogram(tag, np.concatenate(arrays).astype(float), bins=30)
            self._write(summary=summary, step=history.epochs)

    def add_scalar(self, name: str, value: float, step: int) -> None:
        from tensorboardX.summary import scalar

        self._write(summary=scalar(name, float(value)), step=step)

    def add_model(self, model: Module, loss_fn: LossFunction, x: Any, y: Any) -> None:
        """The graph of the loss on this batch, with a group for each layer."""
        units = Units(inspect(model, loss_fn, x, y))
        scopes = {unit: _safe(unit.title) for unit in units.order} | {units.loss: "loss"}
        owner = {id(p): unit for unit in units.order for p in unit.parameters} | units.owner
        self._write_graph(
            units.trace.nodes,
            lambda node: (
                scopes.get(owner.get(id(node), units.input), "")
                + "/"
                + _safe(node.op or units.trace.names(node))
            ),
        )

    def add_graph(self, graph: Any) -> None:
        """The graph behind a Value or a Tensor, or a dataflow Graph."""
        nodes = (
            ag.trace(graph, np.ones(np.shape(ag.hooks.read(graph)))).nodes
            if isinstance(graph, ag.Node)
            else graph.nodes
        )
        self._write_graph(
            nodes, lambda node: _safe(str(node.name or node.op or "leaf").replace("∂", "d"))
        )

    def _write_graph(self, nodes: Iterable[Any], name_of: Any) -> None:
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

    def _write(self, **content: Any) -> None:
        from tensorboardX.proto.event_pb2 import Event

        self._writer.write_event(Event(wall_time=time.time(), **content))
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _safe(name: object) -> str:
    """In TensorBoard's names a slash opens a group, and a colon picks an output."""
    return re.sub(r"[^\w-]+", "_", str(name)).strip("_")[:60] or "node"
