"""Time `nn.data.table` on a made-up file of 100,000 rows and 20 columns: python benchmarks/table.py"""

import csv
import tempfile
import time
from pathlib import Path

import numpy as np

import nn

ROWS = 100_000


def write(path: Path, separator: str, mark: str, encoding: str) -> None:
    """An id, a name, a date, 14 columns of numbers with 1% empty, and three of words."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(0, 100, (ROWS, 14)).tolist()
    words = rng.choice(["wood", "marsh", "près du lac"], (ROWS, 3)).tolist()
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(["id", "name", "seen", *(f"size {i}" for i in range(14)), "a", "b", "kind"])
        for i in range(ROWS):
            cells = [f"{x:.4f}".replace(".", mark) if x < 233 else "" for x in numbers[i]]
            writer.writerow([i, f"bird {i}", "2026-10-01", *cells, *words[i]])


def seconds(path: Path) -> tuple[float, float]:
    clock, processor = time.perf_counter(), time.process_time()
    nn.data.table(path, "kind", quiet=True)
    return time.perf_counter() - clock, time.process_time() - processor


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for form in [(",", ".", "utf-8"), (";", ",", "cp1252")]:
            write(path, *form)
            clock, processor = min(seconds(path) for _ in range(3))
            print(f"{form}: {clock:.1f} s, of which {processor:.1f} s on the processor")
