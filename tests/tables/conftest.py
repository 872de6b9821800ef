"""Small tables that are made up here, and the ways in which they get saved."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

import nn

KINDS = ["finch", "Möwe", "great tit"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def birds(count=60):
    """Rows of text. The wing tells the kind, and the mass is 10 × the wing, or 50 more in a wood."""
    rng, rows = np.random.default_rng(0), [["id", "wing", "habitat", "mass", "kind"]]
    for i in range(count):
        wing, habitat = 70 + 20 * (i % 3) + rng.normal(0, 2), rng.choice(["wood", "près du lac"])
        mass = 10 * wing + 50 * (habitat == "wood")
        rows.append([str(i + 1), f"{wing:.2f}", str(habitat), f"{mass:.1f}", KINDS[i % 3]])
    return rows


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def saved(content, name="birds.csv"):
    """Write rows, text or bytes."""
    content = as_csv(content) if isinstance(content, list) else content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read(content, target="kind", **options):
    nn.seed(0)
    return nn.data.table(saved(content), target, quiet=True, **options)


def with_column(name, cells):
    """The birds with one more column, in which `cells` repeat."""
    header, *rows = birds()
    return [[*header, name], *([*row, cells[i % len(cells)]] for i, row in enumerate(rows))]


def in_file_order(table):
    """All of x, with its rows as they are in the file."""
    order = np.argsort([*table.training_rows, *table.test_rows])
    return np.vstack([table.training[0], table.test[0]])[order]
