"""Reading an answer as it was written: its numbers, and how many digits each of them has."""

import math
import numbers
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from autograd.graph import Node
from autograd.inspection.notation import shortened
from autograd.ops import Array

FEWEST_DIGITS = 2
MOST_NUMBERS = 1000
_LONGEST_TEXT = 20_000
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)


class Numeral(NamedTuple):
    """One number. A fraction is exact, and has no digits."""

    value: float
    digits: int

    @property
    def unit(self) -> float:
        """What 1 in its last digit is worth. 0.2 is read as 0.20."""
        if not (self.value and self.digits):
            return 0
        return 10.0 ** (Decimal(repr(self.value)).adjusted() - max(self.digits, FEWEST_DIGITS) + 1)


class Answer(NamedTuple):
    value: Array
    unit: Array
    """For each number, what 1 in its last digit is worth."""
    digits: int
    """The significant digits of the longest number."""


def read(name: str, written: object, is_single: bool = True) -> Answer | None:
    """The answer for `name`, or None if it was left empty.

    If a single number is asked for, a comma in it marks the decimals.
    """
    if written is None or (isinstance(written, str) and not written.strip()):
        return None
    try:
        cells = _cells(written, is_single)
        if not 0 < cells.size <= MOST_NUMBERS:
            raise ValueError(f"An answer has from 1 to {MOST_NUMBERS:,} numbers.")
        numerals = [_numeral(cell) for cell in cells.flat]
    except ValueError as error:
        raise ValueError(
            f"The answer for {shortened(name)} is no number: {shortened(repr(written), 40)}. {error}"
        ) from None
    return Answer(
        np.reshape([each.value for each in numerals], cells.shape),
        np.reshape([each.unit for each in numerals], cells.shape),
        max(each.digits for each in numerals),
    )


def _cells(written: object, is_single: bool) -> Array:
    """Each number as it was written, in the answer's shape."""
    if isinstance(written, Node):
        written = written.read_data()
    if isinstance(written, str):
        written = _rows(_plain(written if is_single else written.replace(",", ", ")))
    if isinstance(written, np.ndarray):
        return written
    cells = np.array(written, object)
    if any(isinstance(cell, list | tuple | np.ndarray) and np.ndim(cell) for cell in cells.flat):
        raise ValueError("Its rows have different lengths.")
    return cells


def _plain(text: str) -> str:
    """−2.1 × 10⁻³ becomes -2.1e-3."""
    if len(text) > _LONGEST_TEXT:
        raise ValueError("It is too long.")
    text = re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"^\g<0>", text)
    text = re.sub("[−–] *", "-", unicodedata.normalize("NFKC", text.replace("½", "1/2")))
    text = re.sub(r" ?[×x*·] ?10 ?\^ ?\(?([-+]?\d+)\)?", r"e\1", text.strip())
    return re.sub(" ?[/⁄] ?", "/", re.sub(r"^- ", "-", text))


def _rows(text: str) -> object:
    """One number, or a matrix typed as [[1, 2], [3, 4]] or as 1 2; 3 4."""
    if not re.search(r"[\s;\[]", text):
        return text
    lines = re.split(r"[;\n]|\] *,? *(?=\[)", text)
    rows = [row for line in lines if (row := re.findall(r"[^\s,\[\]]+", line))]
    return rows[0] if len(rows) == 1 and "[[" not in text else rows


def _numeral(cell: object) -> Numeral:
    if isinstance(cell, Node):
        cell = cell.item()
    if isinstance(cell, str):
        numeral = _typed(_plain(cell))
    elif isinstance(cell, bool | np.bool_) or not isinstance(cell, numbers.Real | Decimal):
        raise ValueError('Write it as in 0.21, "0.20", "3/8" or [[1, 2], [3, 4]].')
    else:  # Python cannot tell 120 from 120.0, so zeros at the end say nothing
        numeral = _typed(str(cell).removesuffix(".0"))
    return numeral


def _typed(text: str) -> Numeral:
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError("Its comma could mark decimals or thousands. Write a point, or nothing.")
    parts = text.replace(",", ".").split("/")
    if len(parts) > 2 or not all(map(_DECIMAL.fullmatch, parts)):
        raise ValueError("Work it out, and write it as in 0.21, -3/8 or 2.1e-3.")
    if len(parts) == 2 and float(parts[1]) == 0:
        raise ValueError("It divides by 0.")
    if len(parts) == 2:
        numeral = Numeral(float(parts[0]) / float(parts[1]), digits=0)
    else:
        number = Decimal(parts[0]) if "." in parts[0] else Decimal(parts[0]).normalize()
        numeral = Numeral(float(number), len(number.as_tuple().digits))
    if not math.isfinite(numeral.value):
        raise ValueError("It has to be finite.")
    return numeral
