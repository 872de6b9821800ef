"""Images of digits and clothes. Each set is (x, y), (x_test, y_test).

x has a float32 row for each image, with pixels from 0 to 1, and y has integer labels.
"""

import gzip
import os
from pathlib import Path
lazy import hashlib

import numpy as np
lazy import platformdirs
lazy import pooch

from autograd.ops import Array
from nn.arguments import counts
from nn.data.samples import Samples

_FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)
SOURCES = {
    "mnist": "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "fashion-mnist": "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
}
CHECKSUMS = {
    "mnist": (
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
    "fashion-mnist": (
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ),
}

CLOTHES = "T-shirt trouser pullover dress coat sandal shirt sneaker bag boot".split()
"""What Fashion-MNIST's labels stand for."""


def digits(side: int = 8) -> tuple[Samples, Samples]:
    """1,438 + 359 handwritten digits of 8×8 pixels. They come with chalkgrad, so they need no network.

    By E. Alpaydin and C. Kaynak, UCI optical digits, doi 10.24432/C50P49, CC BY 4.0. Every fifth
    image is a test image. `side=28` enlarges them to MNIST's size: each pixel becomes a block, and
    what is left over is a blank border.
    """
    counts(8, side=side)
    table = np.loadtxt(Path(__file__).with_name("digits.csv.gz"), delimiter=",", dtype=np.float32)
    x, y = table[:, :-1] / 16, table[:, -1].astype(np.int64)
    block, border = divmod(side, 8)
    x = x.reshape(-1, 8, 8).repeat(block, axis=1).repeat(block, axis=2)
    x = np.pad(x, [(0, 0), *[(border // 2, border - border // 2)] * 2]).reshape(len(x), -1)
    test = np.arange(len(x)) % 5 == 4
    return (x[~test], y[~test]), (x[test], y[test])


def mnist(download: bool = True) -> tuple[Samples, Samples]:
    """60,000 + 10,000 handwritten digits of 28×28 pixels, by LeCun, Cortes and Burges, CC BY-SA 3.0.

    They are downloaded once, to the folder in CHALKGRAD_DATA if that is set, and else to your
    cache. If they cannot be had, the OSError says which file to put where.
    """
    return _load("mnist", download)


def fashion_mnist(download: bool = True) -> tuple[Samples, Samples]:
    """Ten kinds of clothing in the same form as `mnist`, by Zalando SE, MIT licence."""
    return _load("fashion-mnist", download)


def _load(name: str, download: bool) -> tuple[Samples, Samples]:
    paths = [_fetch(name, *file, download) for file in zip(_FILES, CHECKSUMS[name], strict=True)]
    x, y, x_test, y_test = map(_read_idx, paths)
    return (x, y), (x_test, y_test)


def _fetch(name: str, file: str, checksum: str, download: bool) -> Path:
    cache = os.environ.get("CHALKGRAD_DATA") or platformdirs.user_cache_dir("chalkgrad")
    folder = Path(cache).expanduser() / name
    path, url = folder / file, SOURCES[name] + file
    remedy = f"Download {url} and put it, still compressed, at {path}."
    if path.exists():
        if hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
            raise OSError(
                f"{path} is damaged: its checksum is wrong. Delete it and try again. Or: {remedy}"
            )
        return path
    if not download:
        raise FileNotFoundError(f"{file} is not here. {remedy}")
    try:
        pooch.retrieve(url, f"sha256:{checksum}", file, folder)
    except (OSError, ValueError) as error:
        why = "it arrived damaged" if "hash" in str(error) else type(error).__name__
        raise OSError(
            f"Could not download {file} ({why}). {remedy} The packaged digits need no download."
        ) from error
    return path


def _read_idx(path: Path) -> Array:
    """An IDX file is a header with the length of each axis, and then one byte for each number."""
    with gzip.open(path) as file:
        ndim = file.read(4)[3]
        count, *sides = np.frombuffer(file.read(4 * ndim), ">u4").tolist()
        if not sides:
            return np.frombuffer(file.read(), np.uint8).astype(np.int64)
        images = np.empty((count, sides[0] * sides[1]), np.float32)
        for part in np.array_split(images, 60):  # so that the bytes are never all held too
            pixels = np.frombuffer(file.read(part.size), np.uint8).reshape(part.shape)
            np.divide(pixels, np.float32(255), out=part)
        return images
