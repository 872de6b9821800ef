"""How one column becomes numbers for a network, and how its outputs become cells again."""

from dataclasses import dataclass

import numpy as np

from autograd.ops import Array
from nn.data.tables.numbers import NumberReader
from nn.data.tables.words import NO_VALUE, key, suggestion

EMPTY, UNKNOWN = -1, -2
_FAR = 5
"""In standard deviations. A number that is further from the mean is often a slip, or in another unit."""


@dataclass(frozen=True)
class Numbers:
    """A column of numbers. Each becomes (number − mean) / deviation, by the training rows."""

    name: str
    mean: float
    deviation: float
    unit: str = ""

    @property
    def labels(self) -> list[str]:
        """A name for each number that a cell becomes."""
        return [self.name]

    def read(self, reader: NumberReader) -> Array:
        """The column's numbers as they are in the sheet, with NaN for an empty cell."""
        sheet = reader.sheet
        name = sheet.find(self.name)
        numbers = reader.read(name, self.unit)
        far = np.flatnonzero(np.abs(numbers - self.mean) > _FAR * self.deviation).tolist()
        if far:
            sheet.notes.append(
                f"{sheet.place(name, far[0])}, which is far from the mean of the training rows, "
                f"{figure(self.mean)}.{sheet.likewise(far[1:])}"
            )
        return numbers

    def is_empty(self, numbers: Array) -> Array:
        return np.asarray(np.isnan(numbers))

    def encode(self, numbers: Array) -> Array:
        """One column. An empty cell gets the mean, which is 0."""
        standardised = np.nan_to_num((numbers - self.mean) / self.deviation)
        return np.asarray(standardised.clip(-1e9, 1e9)[:, None], np.float32)

    def decode(self, outputs: Array) -> Array:
        """Back in the column's own units."""
        return np.asarray(self.mean + self.deviation * outputs[:, 0].astype(float))


@dataclass(frozen=True)
class Words:
    """A column of words. Each becomes a one-hot row, with a place for each word of the training rows."""

    name: str
    words: list[str]
    shares: list[float]
    """How much of the training rows each word has."""

    @property
    def labels(self) -> list[str]:
        """A name for each number that a cell becomes."""
        return [f"{self.name}: {word}" for word in self.words]

    def read(self, reader: NumberReader) -> Array:
        """The place of each cell's word among the words, or EMPTY, or UNKNOWN."""
        sheet = reader.sheet
        name = sheet.find(self.name)
        places = places_of(sheet.columns[name], self.words)
        unknown = np.flatnonzero(places == UNKNOWN).tolist()
        if unknown:
            first, *others = unknown
            sheet.notes.append(
                f"{sheet.place(name, first)}, which no training row has. It counts as an empty "
                f"cell.{suggestion(sheet.columns[name][first], self.words)}{sheet.likewise(others)}"
            )
        return places

    def is_empty(self, places: Array) -> Array:
        return np.asarray(places == EMPTY)

    def encode(self, places: Array) -> Array:
        """A column for each word. An empty cell gets their means, which are the words' shares."""
        rows = np.vstack([np.eye(len(self.words)), self.shares]).astype(np.float32)
        return np.asarray(rows[np.where(places < 0, len(self.words), places)])

    def decode(self, outputs: Array) -> Array:
        """The word with the highest output."""
        return np.asarray(np.array(self.words)[outputs.argmax(1)])


Column = Numbers | Words


def places_of(cells: list[str], words: list[str]) -> Array:
    """Where each cell stands among the words, however it is spelled."""
    known = dict.fromkeys(["", *NO_VALUE], EMPTY) | {key(word): i for i, word in enumerate(words)}
    places = {cell: known.get(key(cell), UNKNOWN) for cell in set(cells)}
    return np.array([places[cell] for cell in cells])


def figure(number: float, digits: int = 4) -> str:
    """A number to some digits, and with no exponent if it is of an everyday size.

    >>> figure(0.123456), figure(245350.2)
    ('0.1235', '245350')
    """
    return f"{number:.0f}" if 10 ** (digits - 1) <= abs(number) < 1e15 else f"{number:.{digits}g}"
