"""The cells of a CSV file, by column, and the row that a spreadsheet shows for each."""

import csv
import io
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

lazy import chardet

from autograd.inspection.notation import counted, some
from nn.data.tables.words import key, quoted, suggestion, tidy

MOST_BYTES = 100_000_000
MOST_ROWS = 500_000
MOST_COLUMNS = 1_000
MOST_CELLS = 10_000_000

_SEPARATORS = ",;\t|"
_MOST_LINES = 2_000_000
_FIRST_ROWS = 100
"""The header is among these."""
# With more to choose from, a few accents are too little to go by, and "espèce" becomes "espčce".
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le cp1252 cp1251 cp932 cp949 gb18030".split()
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt"}
_STATISTICS = {"avg", "median", "count", "minimum", "maximum", "variance", "standard deviation"}
_STATISTICS |= {"std", "stdev", "std dev", "std. dev", "mittelwert"}
_OR_NAMES = {"min", "max", "sd"}
"""These are statistics, or else a person or a state."""
_A_NUMBER = re.compile(r"-?[0-9][0-9.,]*")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how .xlsx, .ods and .xls files begin

type _Row = tuple[str, ...]


@dataclass
class Sheet:
    """Columns of text, and notes on whatever a user should know about how they were read."""

    columns: dict[str, list[str]]
    rows: list[int]
    """The number of each row in the file, counted from 1."""
    separator: str = ","
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_dicts(cls, rows: Sequence[Mapping[str, object]]) -> Self:
        """Rows that are written in Python. None, or a name that is absent, is an empty cell."""
        is_a_list = isinstance(rows, Sequence) and len(rows) > 0
        if not is_a_list or not all(isinstance(row, Mapping) for row in rows):
            raise TypeError("Give the path of a CSV file, or a list with a dict for each row.")
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {
            name: ["" if row.get(name) is None else str(row[name]).strip() for row in rows]
            for name in names
        }
        return cls(columns, list(range(1, len(rows) + 1)))

    def find(self, name: str) -> str:
        """The column of that name, as the file spells it."""
        if name in self.columns:
            return name
        for each in self.columns:
            if key(each) == key(name):
                return each
        raise ValueError(
            f"There is no column {quoted(name)}.{suggestion(name, self.columns)} "
            f"The header has {some(list(map(quoted, self.columns)), 20)}."
        )

    def place(self, name: str, index: int) -> str:
        """Where a cell is, and what it holds, to begin a message with."""
        cell = self.columns[name][index]
        return f"Row {self.rows[index]}, column {quoted(name)} has {quoted(cell)}"

    def rows_at(self, indices: Iterable[int]) -> str:
        """Some rows, for a message."""
        rows = [self.rows[index] for index in indices]
        return f"row {rows[0]}" if len(rows) == 1 else f"rows {some(rows)}"

    def likewise(self, others: Sequence[int]) -> str:
        """A sentence to add to a message about one row, if there are more like it."""
        return f" The same goes for {self.rows_at(others)}." if others else ""

    def drop(self, indices: Sequence[int], why: str) -> None:
        """Leave out some rows, and say so."""
        if not indices:
            return
        self.notes.append(
            f"Left out {counted(len(indices), 'row')} {why}: {self.rows_at(indices)}."
        )
        dropped = set(indices)
        keep = [index not in dropped for index in range(len(self.rows))]
        self.rows = list(itertools.compress(self.rows, keep))
        for name, cells in self.columns.items():
            self.columns[name] = list(itertools.compress(cells, keep))

    def drop_totals(self, words: Iterable[str] = ()) -> None:
        """Leave out last rows that begin with the likes of Total, unless that is among the `words`."""
        labels = (_TOTALS | _STATISTICS | _OR_NAMES) - set(map(key, words))
        totals: list[int] = []
        doubtful = []
        for index in reversed(range(1, len(self.rows))):
            column = next((cells for cells in self.columns.values() if cells[index]), None)
            if not column or (label := key(column[index]).rstrip(":.")) not in labels:
                break
            if column.count(column[index]) > 1:  # such as "average", beside "good" and "poor"
                break
            totals.append(index)
            if label in _OR_NAMES:
                doubtful.append(index)
        if totals and doubtful == totals[-1:]:  # a lone Max, right below the other samples
            totals.pop()
        self.drop(totals[::-1], "of totals")


def read_sheet(path: str | os.PathLike[str], wanted: Iterable[str], encoding: str | None) -> Sheet:
    """Read a file. The `wanted` names tell its header from a title above it."""
    notes: list[str] = []
    text = _text(Path(path).expanduser(), encoding, notes)
    keys = set(map(key, wanted))
    layouts = {separator: _layout(text, separator, keys) for separator in _SEPARATORS}
    separator = max(layouts, key=lambda each: layouts[each].merit)
    rows = _numbered_rows(text, separator, notes)
    start = layouts[separator].header
    if len(rows) <= start + 1:
        raise _no_data(path)
    (header_row, header), body = rows[start], rows[start + 1 :]
    if start:
        notes.append(f"The header is row {header_row}. What stands above it is skipped.")
    if 2 * sum(bool(_A_NUMBER.fullmatch(name)) for name in header) > len(header):
        if keys and not keys.intersection(map(key, header)):
            raise ValueError(
                f"{path} seems to have no header: row {header_row} holds numbers. Put a row above "
                "it, with a name for each column."
            )
        notes.append(f"Row {header_row} is taken for the header, though it holds numbers.")
    while len(body) > 1 and len(body[-1][1]) == 1 < _extent(header) - 1:
        number, (remark,) = body.pop()
        notes.append(f"Row {number} is skipped, as a remark below the table: {quoted(remark)}.")
    _require_whole_rows(body, header, separator)
    columns = _by_name(header, itertools.zip_longest(*(row for _, row in body), fillvalue=""))
    sheet = Sheet(columns, [number for number, _ in body], separator, notes)
    sheet.drop([i for i, (_, row) in enumerate(body) if row == header], "with the header again")
    if not sheet.rows:
        raise _no_data(path)
    return sheet


def _text(path: Path, encoding: str | None, notes: list[str]) -> str:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise _too_large(f"{MOST_BYTES // 1_000_000} MB")
    data = path.read_bytes()
    if data.startswith(_WORKBOOKS):
        raise ValueError(
            f"{path} is a workbook or an archive, and not text. Open it in your spreadsheet, "
            'save it as "CSV UTF-8", and give that file.'
        )
    used = encoding or chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS
    ).get("encoding")
    repair = 'save it as "CSV UTF-8", or name its encoding, as in --encoding cp1250'
    try:
        text = data.decode(used or "utf-8")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"Cannot read {path} as text ({error}). If it is a table, {repair}."
        ) from None
    if used and not encoding and not used.lower().startswith("utf") and not text.isascii():
        notes.append(f"The file is read as {used}. If letters look wrong, {repair}.")
    return text.removeprefix("\ufeff")


def _no_data(path: str | os.PathLike[str]) -> ValueError:
    return ValueError(f"{path} has no data. It needs a row of names, and rows below that.")


def _too_large(limit: str) -> ValueError:
    return ValueError(f"The table is too large: the limit is {limit}. Save a part of it.")


def _split(text: str, separator: str, strict: bool = False) -> Iterator[_Row]:
    lines = io.StringIO(text, newline=None)
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
        yield tuple(map(str.strip, row))


def _extent(row: _Row) -> int:
    """How far the row reaches, without the empty cells at its end."""
    return max((i for i, cell in enumerate(row, 1) if cell), default=0)


@dataclass
class _Layout:
    header: int
    """Its place among the rows that are not empty."""
    merit: tuple[int, int]
    """How many of the wanted names the header has, and how many rows are as long as it."""


def _layout(text: str, separator: str, wanted: set[str]) -> _Layout:
    """How the top of the file looks, if this is its separator."""
    rows: list[_Row] = []
    with suppress(csv.Error):  # with the right separator it comes up again, and gets its message
        filled = filter(any, _split(text[:500_000], separator))
        rows.extend(itertools.islice(filled, _FIRST_ROWS))
    if not rows:
        return _Layout(0, (0, 0))
    extents = list(map(_extent, rows))
    usual = Counter(extents).most_common(1)[0][0]
    matches = [len(wanted.intersection(map(key, row[:MOST_COLUMNS]))) for row in rows]
    # A title or a line such as "Sorted by,kind" does not reach as far as the rows of the table.
    header = max(range(len(rows)), key=lambda i: (matches[i], extents[i] >= usual))
    width = len(rows[header])
    alike = sum(len(row) == width for row in rows) if width > 1 or matches[header] else 0
    return _Layout(header, (matches[header], alike))


def _numbered_rows(text: str, separator: str, notes: list[str]) -> list[tuple[int, _Row]]:
    """The rows that are not empty."""
    rows: list[tuple[int, _Row]] = []
    number = cells = 0
    try:
        for number, row in enumerate(_split(text, separator), 1):
            if len(row) > MOST_COLUMNS:
                raise _too_large(f"{MOST_COLUMNS:,} columns")
            if number > _MOST_LINES:
                raise _too_large(f"{_MOST_LINES:,} lines, even if they are empty")
            if any(row):
                rows.append((number, row))
                cells += len(row)
            if len(rows) > 1 + MOST_ROWS or cells > MOST_CELLS:
                raise _too_large(f"{MOST_ROWS:,} rows and {MOST_CELLS:,} cells")
    except csv.Error:
        raise _open_quote(number + 1) from None
    if '"' in text:
        # A quotation mark that is not closed makes one cell of all the rows up to the next.
        broken = [number for number, row in rows if "\n" in "".join(row)]
        if broken:
            try:
                list(_split(text, separator, strict=True))
            except csv.Error:
                raise _open_quote(broken[0]) from None
            notes.append(
                f"A cell in quotation marks runs over several lines, in row {some(broken)}."
            )
    return rows


def _open_quote(row: int) -> ValueError:
    return ValueError(
        f"In row {row} a cell does not end where it should. Look for a quotation mark that is "
        "not closed."
    )


def _require_whole_rows(body: list[tuple[int, _Row]], header: _Row, separator: str) -> None:
    """With a cell too many or too few, the rest of a row would be read in the wrong columns."""
    usual, named = Counter(len(row) for _, row in body).most_common(1)[0][0], _extent(header)
    for number, row in body:
        if named <= len(row) <= len(header):
            continue
        if len(row) == usual and not any(row[len(header) :]):
            continue
        if len(row) < named:
            repair = f"An empty cell needs its {separator!r} too."
        else:
            repair = f"A cell that holds a {separator!r} needs quotation marks around it."
        if len(row) == usual == named + 1:  # as R's write.table saves it
            repair += " If the rows begin with their own names, give that column a name too."
        raise ValueError(
            f"Row {number} has {counted(len(row), 'cell')}, and the header has {named}. {repair}"
        )


def _by_name(header: _Row, columns: Iterable[Iterable[str]]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    places: dict[str, int] = {}
    listed = list(map(list, columns))
    for place, (title, cells) in enumerate(itertools.zip_longest(header, listed), 1):
        name = tidy(title or "")
        if not name and not any(cells or ()):
            continue
        name = name or f"column {place}"
        if places.setdefault(key(name), place) != place:
            raise ValueError(
                f"Columns {places[key(name)]} and {place} are both called {quoted(name)}. "
                "Each needs a name of its own, in the header."
            )
        named[name] = cells or [""] * len(listed[0])
    return named
