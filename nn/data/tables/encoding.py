"""All that was learned about a table's columns, so that new rows become the same numbers."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from autograd.inspection.notation import counted, some
from autograd.ops import Array
from nn.data.samples import as_numbers
from nn.data.tables.columns import Column, Numbers, Words
from nn.data.tables.numbers import NumberReader
from nn.data.tables.sheet import Sheet, read_sheet
from nn.data.tables.words import quoted

MOST_INPUTS = 2_000
MOST_NUMBERS = 100_000_000


@dataclass(frozen=True, repr=False)
class Encoding:
    """How the rows of a table become a network's inputs, and its outputs become answers."""

    columns: list[Column]
    target: Column

    @property
    def inputs(self) -> list[str]:
        """A name for each column of x, such as "wing" or "habitat: wood"."""
        return [label for column in self.columns for label in column.labels]

    @property
    def classes(self) -> list[str]:
        """The name of each class. There are none if the target is a number."""
        return self.target.words if isinstance(self.target, Words) else []

    def encode(
        self,
        rows: str | os.PathLike[str] | Sequence[Mapping[str, object]],
        *,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> Array:
        """The x for new rows: a CSV file, or a list of dicts. A cell that is filled in gets a warning."""
        match rows:
            case str() | os.PathLike():
                sheet = self.read(rows, encoding)
            case _:
                sheet = Sheet.from_dicts(rows)
        x = self.x_of(NumberReader(sheet, decimal))
        for note in sheet.notes:
            warnings.warn(note, stacklevel=2)
        return x

    def decode(self, outputs: ArrayLike) -> list[str] | list[float]:
        """The answer in each row of a model's outputs: a class's name, or a number in its own units."""
        array, width = as_numbers("outputs", outputs), len(self.target.labels)
        if array.shape[1:] != (width,):
            raise ValueError(
                f"An answer for {quoted(self.target.name)} takes {counted(width, 'output')} in each "
                f"row, and these have the shape {array.shape}. Give what nn.predict returns."
            )
        answers: list[str] | list[float] = self.target.decode(array).tolist()
        return answers

    def read(self, path: str | os.PathLike[str], encoding: str | None) -> Sheet:
        """The cells of a file of new rows."""
        sheet = read_sheet(path, [column.name for column in self.columns], encoding)
        sheet.drop_totals(word for x in self.columns if isinstance(x, Words) for word in x.words)
        return sheet

    def x_of(self, reader: NumberReader) -> Array:
        """The x for the reader's sheet. What there is to say of its cells goes to its notes."""
        sheet, parts = reader.sheet, []
        self._require_room(len(sheet.rows))
        self._require_columns(sheet)
        for column in self.columns:
            cells = column.read(reader)
            parts.append(column.encode(cells))
            if empty := np.flatnonzero(column.is_empty(cells)).tolist():
                sheet.notes.append(
                    f"Filled {counted(len(empty), 'empty cell')} of {quoted(column.name)} with the "
                    f"mean of the training rows: {sheet.rows_at(empty)}."
                )
        return np.hstack(parts)

    def _require_columns(self, sheet: Sheet) -> None:
        for column in self.columns:
            try:
                sheet.find(column.name)
            except ValueError as error:
                needed = some([quoted(each.name) for each in self.columns], 20)
                raise ValueError(f"{error} The model needs {needed}, in any order.") from None

    def _require_room(self, rows: int) -> None:
        inputs = len(self.inputs)
        if inputs > MOST_INPUTS or rows * inputs > MOST_NUMBERS:
            widest = max(self.columns, key=lambda column: len(column.labels))
            raise ValueError(
                f"The table is too large: it gives {inputs:,} inputs for each of {rows:,} rows. The "
                f"limits are {MOST_INPUTS:,} inputs and {MOST_NUMBERS:,} numbers. Take fewer rows, "
                f"or train without the widest column, with --ignore {quoted(widest.name)}."
            )

    def to_json(self) -> dict[str, object]:
        """Plain lists and dicts, as a saved model holds them."""
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Mapping[str, object]) -> Self:
        """The encoding that `to_json` gave."""
        match saved:
            case {"columns": list(columns), "target": target}:
                return cls(list(map(_column_from, columns)), _column_from(target))
        raise ValueError("This is not the encoding of a table.")

    def __repr__(self) -> str:
        return f"Encoding({counted(len(self.inputs), 'input')} for {quoted(self.target.name)})"


def _column_from(saved: object) -> Column:
    match saved:
        case {"name": str(name), "words": list(words), "shares": list(shares)}:
            return Words(name, words, shares)
        case {"name": str(name), "mean": float(mean), "deviation": float(sd), "unit": str(unit)}:
            return Numbers(name, mean, sd, unit)
    raise ValueError("This is not the encoding of a column.")
