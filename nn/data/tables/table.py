"""From a CSV file to training rows and held-out rows."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autograd.inspection.notation import counted, printable, some
from autograd.ops import Array
from nn.data.samples import Samples
from nn.data.tables.choosing import Candidate, LeftOut
from nn.data.tables.columns import Column, Numbers, Words, places_of
from nn.data.tables.encoding import Encoding
from nn.data.tables.numbers import NumberReader
from nn.data.tables.sheet import Sheet, read_sheet
from nn.data.tables.summary import column_lines, notes_on_spelling
from nn.data.tables.words import NO_VALUE, key, quoted
from nn.randomness import generator


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A table as samples. It unpacks as the built-in data sets do: (x, y), test = table."""

    training: Samples
    test: Samples
    training_rows: Array
    """The row of the file that each training sample comes from, as a spreadsheet counts."""
    test_rows: Array
    encoding: Encoding
    summary: str
    """What was done with each column, and with each row or cell that is out of the ordinary."""

    def __iter__(self) -> Iterator[Samples]:
        return iter((self.training, self.test))

    def __repr__(self) -> str:
        return printable(self.summary)


def table(
    path: str | os.PathLike[str],
    target: str,
    *,
    fraction: float = 0.2,
    ignore: str | Iterable[str] = (),
    words: str | Iterable[str] = (),
    numbers: str | Iterable[str] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    quiet: bool = False,
) -> Table:
    """Read a CSV file, to learn its column `target` from the others, and print what was done.

    A random `fraction` of the rows is held out. Numbers are standardised, words become one-hot
    columns, and ids and dates are left out. y has labels for classes, and else one standardised
    column. `ignore`, `words` and `numbers` name columns for which you decide. `decimal` and
    `encoding` are for a file that leaves its decimal mark or its character set in doubt.
    """
    if not isinstance(target, str):
        raise TypeError(f"The target is the name of one column, not {target!r}.")
    if not 0 < fraction < 1:
        raise ValueError(f"The fraction to hold out lies between 0 and 1, and {fraction} does not.")
    sheet = read_sheet(path, [target], encoding)
    target = sheet.find(target)
    ignored, as_words, as_numbers = (_found(sheet, names) for names in (ignore, words, numbers))
    if twice := (as_words & as_numbers) | (ignored & {target, *as_words, *as_numbers}):
        raise ValueError(f"Column {quoted(min(twice))} is named for two uses. Choose one.")
    as_words |= _with_signs(sheet) - as_numbers
    asked: dict[str, type[Column]] = dict.fromkeys(as_words, Words)
    asked |= dict.fromkeys(as_numbers, Numbers)
    _drop_rows(sheet, target, takes_any_word=target in as_words)

    reader = NumberReader(sheet, decimal)
    answer, training, test = _target_and_split(
        Candidate(reader, target, asked.get(target)), fraction
    )
    others = [name for name in sheet.columns if name not in (target, *ignored)]
    fates: dict[str, Column | LeftOut] = dict.fromkeys(sheet.columns, LeftOut("as you asked"))
    fates[target] = answer
    fates |= _fates([Candidate(reader, name, asked.get(name)) for name in others], training)
    lines = column_lines(fates, target)
    inputs = [fate for name in others if not isinstance(fate := fates[name], LeftOut)]
    if len(inputs) < len(others):
        lines.append("To keep a column that is left out, name it in --numbers or --words.")
    if not inputs:
        raise ValueError("\n".join(["There is no column to learn from.", *lines]))

    coding = Encoding(inputs, answer)
    x, y = coding.x_of(reader), answer.read(reader)
    if isinstance(answer, Numbers):
        y = answer.encode(y)
    for column in (*inputs, answer):
        if isinstance(column, Words):
            sheet.notes.extend(notes_on_spelling(sheet, column))
    heading = (
        f"{Path(path).name}: {len(training):,} rows to train on and {len(test):,} held out, "
        f"with {counted(x.shape[1], 'input')} each."
    )
    summary, rows = "\n".join([heading, *lines, *sheet.notes]), np.array(sheet.rows)
    if not quiet:
        print(printable(summary))
    samples = (x[training], y[training]), (x[test], y[test])
    return Table(*samples, rows[training], rows[test], coding, summary)


def _found(sheet: Sheet, names: str | Iterable[str]) -> set[str]:
    return set(map(sheet.find, [names] if isinstance(names, str) else names))


def _with_signs(sheet: Sheet) -> set[str]:
    """The columns in which - is not an empty cell, since it stands beside +."""
    return {name for name, cells in sheet.columns.items() if {"+", "-"} <= set(cells[:500])}


def _fates(candidates: list[Candidate], training: Array) -> dict[str, Column | LeftOut]:
    """1, 2, 3, ... is taken for an id, unless there is no other input: then it is the x of a curve."""
    fates = {each.name: each.as_input(training, keeps_a_count=False) for each in candidates}
    if all(isinstance(fate, LeftOut) for fate in fates.values()):
        return {each.name: each.as_input(training, keeps_a_count=True) for each in candidates}
    return fates


def _drop_rows(sheet: Sheet, target: str, takes_any_word: bool) -> None:
    """Leave out the rows that are no samples."""
    sheet.drop_totals()
    cells, nothing = sheet.columns[target], {""} if takes_any_word else {"", *NO_VALUE}
    blank = {cell for cell in set(cells) if key(cell) in nothing}
    marks = sorted(quoted(cell) for cell in blank if key(cell))
    why = f"with no {quoted(target)}" + (f" ({some(marks)} counts as none)" if marks else "")
    sheet.drop([i for i, cell in enumerate(cells) if cell in blank], why)
    if not sheet.rows:
        raise ValueError(f"No row has a {quoted(target)}, so there is nothing to learn.")


def _target_and_split(target: Candidate, fraction: float) -> tuple[Column, Array, Array]:
    """The target's column, the training rows and the held-out rows."""
    classes = target.classes()
    groups = places_of(target.cells, classes) if classes else np.zeros(len(target.cells), int)
    training, test = _split(groups, fraction)
    column = target.as_words(classes, training) if classes else target.as_numbers(training)
    if isinstance(column, LeftOut):
        raise ValueError(f"There is nothing to learn about {quoted(target.name)}: {column.why}.")
    return column, training, test


def _split(groups: Array, fraction: float) -> tuple[Array, Array]:
    """Hold out the same share of each class, and never the whole of one."""
    order = generator().permutation(len(groups))
    is_held_out = np.zeros(len(groups), bool)
    for group in np.unique(groups):
        rows = order[groups[order] == group]
        is_held_out[rows[: min(round(fraction * len(rows)), len(rows) - 1)]] = True
    if not is_held_out.any():
        raise ValueError(
            f"With {counted(len(groups), 'row')}, there are too few to hold out {fraction:.0%} of "
            "each class or of the table. Add rows, or give a larger --fraction."
        )
    return order[~is_held_out[order]], np.flatnonzero(is_held_out)
