"""Numbers as people write them: 1,234.5 or 1.234,5 or 1 234,5 mm. A doubt is never settled by a guess."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from autograd.ops import Array
from nn.data.tables.sheet import Sheet
from nn.data.tables.words import emptied, quoted, tidy

LARGEST = 1e100
"""Its square, which the standard deviation needs, is still a float."""

_PARTS = re.compile(
    r"(?P<sign>[-+]?) ?(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<exponent>[eE][-+]?[0-9]+)?"
    r" ?(?P<unit>[%°$€£¥₹]?|°?[^\W\d_]{1,8}[23]?(?:/[^\W\d_]{1,8}[23]?)?)"
)
# The digits of a number, by its decimal mark. Thousands come in threes.
_DIGITS = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([,' ][0-9]{3})+)(\.[0-9]*)?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}([.' ][0-9]{3})+)(,[0-9]+)?"),
}
_OTHER = {".": ",", ",": "."}
_NOT_PLAIN = {mark: re.compile(f"[^-+0-9eE \n{mark}]") for mark in _DIGITS}
_SIGNS = str.maketrans("−–’", "--'")


class Written(NamedTuple):
    """One cell that holds a number."""

    readings: dict[str, float]
    """What it means with each decimal mark that it could have. 1,234 has two meanings."""
    digits: str
    unit: str

    def is_in(self, unit: str) -> bool:
        """A bare number has its column's unit, but beside 45%, 0.5 may be 50% or half of 1%."""
        return self.unit == unit or (not self.unit and unit != "%")


@functools.lru_cache(maxsize=2000)
def written(cell: str) -> Written | None:
    """The number in a cell, if there is one.

    >>> written("1,234 mm")
    Written(readings={'.': 1234.0, ',': 1.234}, digits='1,234', unit='mm')
    """
    if len(cell) > 60:
        return None
    if not cell.isascii() or not cell.isprintable():
        cell = unicodedata.normalize("NFKC", tidy(cell)).translate(_SIGNS)
    parts = _PARTS.fullmatch(cell)
    if not parts or (parts["sign"] and parts["late_sign"]):
        return None
    sign, digits = parts["sign"] or parts["late_sign"], parts["digits"]
    readings = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(digits):
            bare = digits.replace(_OTHER[mark], "").replace("'", "").replace(" ", "")
            number = float(sign + bare.replace(",", ".") + (parts["exponent"] or ""))
            if abs(number) <= LARGEST:
                readings[mark] = number
    return Written(readings, digits, parts["currency"] + parts["unit"]) if readings else None


def usual_unit(cells: list[str]) -> str:
    """What most of the numbers have beside them, such as "mm", or nothing."""
    units = Counter(number.unit for number in map(written, cells) if number)
    return max(units, key=lambda unit: units[unit], default="")


def are_numbers(cells: list[str]) -> bool:
    """Whether filled cells are meant as numbers. A few words among them are taken for slips."""
    unit = usual_unit(cells)
    # Such cells as (12), <5 and 3+ are meant as numbers too, though they cannot be read as any.
    numbers = {cell: written(cell) or written(cell.strip("()<>≤≥~*+- ")) for cell in set(cells)}
    others = {cell for cell, number in numbers.items() if not (number and number.is_in(unit))}
    if len(numbers) > 10 and len(others) <= len(numbers) / 5:  # however often "unknown" is there
        return True
    count = sum(cell in others for cell in cells)
    return count < len(cells) / 2 and count <= max(2, len(cells) / 5)


def decimal_marks(sheet: Sheet) -> set[str]:
    """The marks that the top of the sheet shows to be decimal marks, or else the usual one."""
    cells = {cell for column in sheet.columns.values() for cell in column[:100]}
    numbers = [written(cell) for cell in cells if "." in cell or "," in cell]
    marks = _proven(number for number in numbers if number)
    # A file with semicolons comes from a country where either could be meant.
    return marks or (set() if sheet.separator == ";" else {"."})


def _proven(numbers: Iterable[Written]) -> set[str]:
    """The decimal marks of the numbers that can be read in one way only."""
    return {mark for number in numbers if len(number.readings) == 1 for mark in number.readings}


class NumberReader:
    """Reads the columns of one sheet. `decimal` is the mark, if the user has named it."""

    def __init__(self, sheet: Sheet, decimal: str | None) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark is '.' or ',', not {decimal!r}.")
        self.sheet, self.decimal = sheet, decimal
        self.marks = {decimal} if decimal else decimal_marks(sheet)
        self.mark = "," if self.marks == {","} else "."
        self._read: dict[tuple[str, str], Array] = {}

    def read(self, name: str, unit: str, advice: str = "") -> Array:
        """The column's numbers, with NaN for an empty cell. Anything else is an error."""
        if (name, unit) not in self._read:
            plain = self._as_plain(name, unit)
            self._read[name, unit] = (
                self._as_written(name, unit, advice) if plain is None else plain
            )
        return self._read[name, unit]

    def _as_plain(self, name: str, unit: str) -> Array | None:
        """Most columns hold only what `float` reads, which is twenty times as quick as `written`."""
        cells = self.sheet.columns[name]
        if unit == "%" and not all(cell.endswith("%") for cell in cells if cell):
            return None
        if unit:
            cells = [cell.removesuffix(unit) or cell for cell in cells]
        text = "\n".join(cells)
        if _NOT_PLAIN[self.mark].search(text):
            text = "\n".join(emptied(cells))
        if _NOT_PLAIN[self.mark].search(text) or (len(self.marks) != 1 and self.mark in text):
            return None
        try:
            numbers = np.array([float(x or "nan") for x in text.replace(",", ".").split("\n")])
        except ValueError:
            return None
        is_sound = len(numbers) == len(cells) and not np.any(np.abs(numbers) > LARGEST)
        return numbers if is_sound else None

    def _as_written(self, name: str, unit: str, advice: str) -> Array:
        cells = emptied(self.sheet.columns[name])
        found = {cell: written(cell) for cell in dict.fromkeys(cells)}
        numbers = {cell: x for cell, x in found.items() if x and x.is_in(unit)}
        if strays := [i for i, cell in enumerate(cells) if cell not in numbers and tidy(cell)]:
            needed = f"a number in {unit}" if unit else "a plain number"
            raise ValueError(
                f"{self.sheet.place(name, strays[0])}, where {needed} belongs."
                f"{self.sheet.likewise(strays[1:])} Correct the cell, or empty it.{advice}"
            )
        proven = _proven(numbers.values())
        mark, *others = {self.decimal} if self.decimal else proven or self.marks or set(_DIGITS)
        # 12.5 does not show that a comma beside it stands between thousands, but 1,234.5 does.
        has_thousands = mark in _proven(x for x in numbers.values() if _OTHER[mark] in x.digits)
        values = {}
        for cell, (readings, digits, _) in numbers.items():
            if len(set(readings.values())) == 1:
                values[cell] = min(readings.values())
            elif not others and (self.decimal or mark in digits or has_thousands):
                values[cell] = readings[mark]
            else:
                point, comma = (f"{readings[x]:.10g} (--decimal {quoted(x)})" for x in ".,")
                raise ValueError(
                    f"{self.sheet.place(name, cells.index(cell))}, which could be {point} or "
                    f"{comma}. Say which is the file's decimal mark."
                )
        return np.array([values.get(cell, np.nan) for cell in cells])
