"""The data that the settings name: a toy, the digits, or a file that the page has sent."""

import base64
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import nn
from autograd.ops import Array
from nn.data.samples import Samples
from nn.data.tables.sheet import read_sheet
from nn.data.tables.table import Table
from nn.play.network.recipe import DIGITS, OWN_FILE, TOYS, Settings


@dataclass
class Data:
    x: Array
    y: Array
    """Labels, or one column: of 0 and 1 for two classes, and else of any numbers."""
    held_out: Samples | None = None
    classes: list[str] = field(default_factory=list)
    """Their names. There are none if the target is a number."""
    table: Table | None = None

    @property
    def has_labels(self) -> bool:
        return self.y.ndim == 1


def load(settings: Settings) -> Data:
    if settings.data == OWN_FILE:
        with _as_a_file(settings.file) as path:
            table = nn.data.table(path, settings.target, quiet=True)
        return Data(*table.training, table.test, table.encoding.classes, table)
    if settings.data == DIGITS:
        (x, y), held_out = nn.data.digits()
        return Data(x, y, held_out, _numbered(y))
    x, y = TOYS[settings.data]()
    return Data(x, y, classes=[] if np.any(y % 1) else _numbered(y))


def columns_in(file: str) -> list[str]:
    """The names in a file's header."""
    with _as_a_file(file) as path:
        return [*read_sheet(path, [], None).columns]


@contextmanager
def _as_a_file(file: str) -> Iterator[Path]:
    """The page sends bytes. Their place is of our own choosing, and no message speaks of it."""
    if not file:
        raise ValueError("Choose a CSV file: a row of names, and then a row for each sample.")
    try:
        content = base64.b64decode(file, validate=True)
    except ValueError:
        raise ValueError("The file in this link is damaged. Choose it again.") from None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "Your file")
        path.write_bytes(content)
        try:
            yield path
        except ValueError as error:
            said = str(error).replace(str(path), "your file")
            if re.search(r" --[a-z]", said):
                said += " (Such flags are for `chalkgrad train`. Here, change the file itself.)"
            raise ValueError(said[0].upper() + said[1:]) from None


def _numbered(y: Array) -> list[str]:
    return [str(label) for label in range(int(y.max()) + 1)]
