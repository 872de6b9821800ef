import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

import nn
from nn.data import images
from tests.conftest import downloaded, need
from tests.networks.conftest import classifier


def test_mnist():
    (x, y), (x_test, y_test) = downloaded("mnist")
    assert (x.shape, x_test.shape, x.dtype) == ((60_000, 784), (10_000, 784), np.float32)
    assert y[:5].tolist() == [5, 0, 4, 1, 9] and y_test[:5].tolist() == [7, 2, 1, 0, 4]
    assert (x.min(), x.max()) == (0, 1)
    assert x.mean(dtype=float) == pytest.approx(0.13066, abs=5e-6)


def test_fashion_mnist():
    (x, y), (x_test, _) = downloaded("fashion-mnist")
    assert (x.shape, x_test.shape) == ((60_000, 784), (10_000, 784))
    assert np.bincount(y).tolist() == [6000] * 10


def test_the_packaged_digits():
    (x, y), (x_test, y_test) = nn.data.digits()
    assert (x.shape, x_test.shape, x.dtype, x.max()) == ((1438, 64), (359, 64), np.float32, 1)
    assert set(y) == set(y_test) == set(range(10))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A tiny MNIST on loopback."""

    def idx(*shape):
        header = bytes([0, 0, 8, len(shape)]) + np.array(shape, ">u4").tobytes()
        return gzip.compress(header + bytes(range(np.prod(shape))))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200 if self.path[1:] in server.files else 404)
            self.end_headers()
            self.wfile.write(server.files.get(self.path[1:], b""))

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    contents = [idx(3, 2, 2), idx(3), idx(2, 2, 2), idx(2)]
    server.files, server.asked = dict(zip(images._FILES, contents, strict=True)), []
    server.first = tmp_path / "mnist" / images._FILES[0]
    checksums = [hashlib.sha256(content).hexdigest() for content in contents]
    monkeypatch.setitem(images.SOURCES, "mnist", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setitem(images.CHECKSUMS, "mnist", checksums)
    monkeypatch.setenv("CHALKGRAD_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def refusal(server, words, **options):
    """The error, which always says which file to put where."""
    with pytest.raises(OSError, match=words) as error:
        nn.data.mnist(**options)
    assert images.SOURCES["mnist"] + server.first.name in str(error.value)
    assert str(server.first) in str(error.value)


def test_a_download_happens_once(server):
    for _ in range(2):
        (x, y), (_, y_test) = nn.data.mnist()
        assert x == pytest.approx(np.arange(12).reshape(3, 4) / 255)
        assert (y.tolist(), y_test.tolist()) == ([0, 1, 2], [0, 1])
    assert len(server.asked) == 4


def test_offline(server):
    refusal(server, "is not here", download=False)
    assert not server.asked
    server.shutdown()
    server.server_close()
    refusal(server, "Could not download")


def test_a_download_that_fails_leaves_nothing_behind(server):
    server.files[server.first.name] = b"<html>Please log in</html>"
    refusal(server, "arrived damaged")
    server.files.clear()
    refusal(server, "Could not download")
    assert not list(server.first.parent.iterdir())


def test_a_damaged_file_is_named_and_kept(server):
    nn.data.mnist()
    server.first.write_bytes(b"half")
    refusal(server, "is damaged")
    assert server.first.read_bytes() == b"half"


@pytest.mark.parametrize("name", ["moons", "circles", "spiral", "blobs", "noisy_curve"])
def test_made_up_data_follows_the_seed(name):
    make = getattr(nn.data, name)
    (x, y), (other, _) = make(31), make(31)
    nn.seed(0)
    assert np.array_equal(make(31)[0], x) and not np.array_equal(other, x)
    assert len(x) == len(y) == 31 and x.dtype == np.float32


def test_gates():
    tables = {"and": "0001", "or": "0111", "xor": "0110", "nand": "1110", "NOR": "1000"}
    for name, table in tables.items():
        assert nn.data.gate(name)[1].tolist() == [[int(bit)] for bit in table]


def test_splitting_and_batching_keep_each_sample_once_with_its_target():
    x = np.arange(10)
    for parts, sizes in [
        (nn.data.split(x, -x, 0.3), [7, 3]),
        (list(nn.data.batches(x, -x, 4)), [4, 4, 2]),
    ]:
        assert [len(inputs) for inputs, _ in parts] == sizes
        inputs, targets = map(np.concatenate, zip(*parts, strict=True))
        assert sorted(inputs) == list(x) != list(inputs) and list(targets) == list(-inputs)


def losses(x, y):
    nn.seed(0)
    model = classifier(outputs=2)
    optimizer = nn.optim.SGD(model.parameters(), 0.1)
    return nn.fit(model, nn.CrossEntropyLoss(), optimizer, x, y, 2).loss


def test_lists_and_pandas_train_as_arrays_do():
    pd, x, y = need("pandas"), [[0.5, 1], [2, 0], [3, 1]], [0, 1, 1]
    frame, expected = pd.DataFrame(x, index=[7, 3, 5]), losses(np.array(x), np.array(y))
    assert losses(x, y) == expected
    assert losses(frame, pd.Series(y)) == expected
    assert losses(frame.astype({1: bool}), pd.Series(y, dtype="category")) == expected
    assert losses(frame.convert_dtypes(), pd.Series(y, dtype="Int64")) == expected


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        ([[1, 2], [3, 4]], [0], "x has 2 samples and y has 1"),
        ([[1, 2], [3]], [0, 1], "not all of the same length"),
        ([], [], "no samples"),
        ([[1, 2], [3, np.nan]], [0, 1], "x has a missing or infinite value in row 1, column 1"),
        ([[1, None], [3, 4]], [0, 1], "missing or infinite value in row 0, column 1"),
        ([[1, 2], [3, 4]], [0, np.inf], "y has a missing or infinite value in row 1"),
        (np.ma.masked_equal([[1, 2], [-9, 4]], -9), [0, 1], "missing .* row 1, column 0"),
        ([[1, 2], [3, "4 kg"]], [0, 1], "text.* row 1, column 1: '4 kg'"),
        ([[1, 2], [3, 4]], ["cat", "dog"], "y has text.* row 0: 'cat'"),
        ([[1, 2j], [3, 4]], [0, 1], "not a number"),
        (np.zeros((2, 2), "datetime64[ns]"), [0, 1], "not a number"),
        (np.zeros((2, 2), "timedelta64[ns]"), [0, 1], "not a number"),
    ],
)
def test_bad_data_is_named_before_training_starts(x, y, words):
    with pytest.raises(ValueError, match=words):
        losses(x, y)


def test_a_bad_column_of_a_data_frame_is_named():
    pd = need("pandas")
    for column, words in [
        (["Oslo", "Rome"], "text"),
        (pd.Categorical(["Oslo", "Rome"]), "text"),
        (pd.to_datetime(["2020-01-01", "2020-01-02"]), "not a number"),
        ([1, np.nan], "missing"),
        (pd.array([1, None], "Int64"), "missing"),
    ]:
        with pytest.raises(ValueError, match=f"{words}.*column 'city'"):
            losses(pd.DataFrame({"age": [30, 40], "city": column}), [0, 1])
