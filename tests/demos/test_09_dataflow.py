import runpy
import sys

import numpy as np
import pytest

import nn
from autograd import dataflow as df
from tests.conftest import need
from tests.demos.lessons import DEMOS, run_lesson

pytestmark = pytest.mark.slow


def read(folder):
    need("tensorboardX")
    reader = need("tensorboard.backend.event_processing.event_accumulator")
    return reader.EventAccumulator(str(folder), {"scalars": 0}).Reload()


def test_a_session_and_jit_descend_as_eager_code_does(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "tensorboardX", None)
    lesson = run_lesson.__wrapped__("09_dataflow")

    printed = capsys.readouterr().out
    for words in ["uninitialised", "different graphs", "tensorboardX is not installed"]:
        assert words in printed
    assert printed.isascii()
    assert (lesson["before"].tolist(), lesson["after"].tolist()) == ([1, 3, 5], [1, 5, 9])
    assert lesson["held"] == (4, 2)

    assert lesson["by_eager"][-1] < 0.1
    for costs in (lesson["by_session"], lesson["by_jit"]):
        np.testing.assert_allclose(costs, lesson["by_eager"], atol=1e-4)
    assert lesson["step"].recordings == 2
    for word in [
        "dot",
        "+=",
        "*=",
        "out=",
        "exp",
        "divide",
        "log",
        "where",
    ]:  # its table names them
        assert word in lesson["step"].source


def test_tensorboard_reads_the_graph_and_the_curve_back(tmp_path, monkeypatch):
    need("tensorboardX")
    monkeypatch.chdir(tmp_path)
    lesson = runpy.run_path(str(DEMOS / "09_dataflow.py"))
    log, symbols = read(lesson["out"] / "logs"), lesson["graph"].nodes

    assert [event.value for event in log.Scalars("cost")] == pytest.approx(lesson["by_session"])
    nodes = dict(zip(symbols, log.Graph().node, strict=True))
    assert len({node.name for node in nodes.values()}) == len(symbols)
    for symbol, node in nodes.items():
        assert node.op == symbol.kind
        assert list(node.input) == [nodes[source].name for source in symbol.inputs]
    (shape,) = nodes[lesson["inputs"]].attr["_output_shapes"].list.shape
    assert [side.size for side in shape.dim] == [-1, 2]


def test_a_symbol_of_unknown_shape_is_logged_as_such(tmp_path):
    need("tensorboardX")
    with df.Graph().as_default() as graph, nn.TensorBoard(tmp_path) as board:
        df.placeholder()
        board.add_graph(graph)
    assert read(tmp_path).Graph().node[0].attr["_output_shapes"].list.shape[0].unknown_rank
