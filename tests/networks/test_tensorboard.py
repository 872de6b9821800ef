"""Logs are read back with TensorBoard's own reader."""

import sys

import pytest

import autograd as ag
import nn
from tests.conftest import need
from tests.networks.conftest import classifier


@pytest.fixture
def read(tmp_path):
    need("tensorboardX")
    reader = need("tensorboard.backend.event_processing.event_accumulator")
    return lambda: reader.EventAccumulator(str(tmp_path), {"scalars": 0, "histograms": 0}).Reload()


@pytest.mark.parametrize(
    ("make", "histograms"),
    [
        (classifier, {"0/weight": 16, "0/bias": 8, "2/weight": 8, "2/bias": 1}),
        (lambda: nn.MLP(2, [3, 1]), {"layers/0": 9, "layers/1": 4}),
        (lambda: nn.Layer(2, 1), {"parameters": 3}),
    ],
)
def test_curves_and_histograms(tmp_path, read, make, histograms):
    model, data = make(), nn.data.xor()
    optimizer = nn.optim.SGD(model.parameters(), 0.1)
    with nn.TensorBoard(tmp_path) as board:
        history = nn.fit(
            model, nn.MSELoss(), optimizer, *data, 3, validation=data, callbacks=[board]
        )
        log = read()  # it can be watched while it is still open
    for name, curve in history.curves().items():
        assert [event.step for event in log.Scalars(name)] == [1, 2, 3]
        assert [event.value for event in log.Scalars(name)] == pytest.approx(curve)
    tags = log.Tags()["histograms"]
    assert {tag: log.Histograms(tag)[-1].histogram_value.num for tag in tags} == histograms


@pytest.mark.parametrize("make", [classifier, lambda: nn.MLP(2, [3, 1])])
def test_the_graph_is_grouped_by_layer(tmp_path, read, make):
    with nn.TensorBoard(tmp_path) as board:
        board.add_model(make(), nn.MSELoss(), *nn.data.xor())
    nodes = {node.name: node for node in read().Graph().node}
    assert len(nodes) == len(read().Graph().node)
    links = {
        (nodes[source].name.split("/")[0], name.split("/")[0])
        for name, node in nodes.items()
        for source in node.input
    }
    first, second = sorted({group for group, _ in links} - {"loss"})
    assert {(a, b) for a, b in links if a != b} == {(first, second), (second, "loss")}


def test_the_graph_of_a_formula(tmp_path, read):
    x = ag.Value(2, name="a/b:c")
    with nn.TensorBoard(tmp_path) as board:
        board.add_graph(x * x)
    assert [list(node.input) for node in read().Graph().node] == [[], ["a_b_c", "a_b_c"]]


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboardX.event_file_writer", None)
    with pytest.raises(ImportError, match="pip install"):
        nn.TensorBoard(tmp_path)


def test_each_fit_goes_on_from_the_last_step(tmp_path, read):
    model = classifier()
    run = (model, nn.MSELoss(), nn.optim.SGD(model.parameters(), 0.1), *nn.data.xor(), 2)
    losses = []
    for _ in range(3):
        with nn.TensorBoard(tmp_path) as board:
            board.add_scalar("by batch", 1, 5000)
            for _ in range(2):
                losses += nn.fit(*run, callbacks=[board]).loss
    log = read()
    assert [event.value for event in log.Scalars("loss")] == pytest.approx(losses)
    for events in (log.Scalars("loss"), log.Histograms("0/weight")):
        assert [event.step for event in events] == list(range(1, 13))


def test_a_log_that_was_cut_off_counts_as_far_as_it_is_whole(tmp_path, read):
    with nn.TensorBoard(tmp_path) as board:
        board.add_scalar("loss", 1, 4)
        board.add_scalar("loss", 1, 5)
    (log,) = tmp_path.iterdir()
    log.write_bytes(log.read_bytes()[:-6])
    (tmp_path / "other.tfevents").write_bytes(b"not a log, though it has such a name")
    with nn.TensorBoard(tmp_path) as board:
        assert board.last_step == 4
