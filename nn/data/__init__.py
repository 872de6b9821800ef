"""Data sets as plain numpy arrays: made-up ones, handwritten digits, and your own."""

from nn.data.images import CLOTHES, digits, fashion_mnist, mnist
from nn.data.samples import batches, checked, one_hot, split
from nn.data.toys import blobs, circles, gate, moons, noisy_curve, spiral, xor
lazy from nn.data.tables.encoding import Encoding
lazy from nn.data.tables.table import Table, table

__all__ = [
    "CLOTHES",
    "Encoding",
    "Table",
    "batches",
    "blobs",
    "checked",
    "circles",
    "digits",
    "fashion_mnist",
    "gate",
    "mnist",
    "moons",
    "noisy_curve",
    "one_hot",
    "spiral",
    "split",
    "table",
    "xor",
]
