"""What a column is: numbers, words, or something that a network should not learn from."""

import re
from dataclasses import dataclass

import numpy as np

from autograd.ops import Array
from nn.data.tables.columns import Column, Numbers, Words, places_of
from nn.data.tables.numbers import NumberReader, are_numbers, usual_unit, written
from nn.data.tables.words import emptied, key, quoted, spellings

MOST_WORDS = 300
MOST_NUMBERED_CLASSES = 10
_SAMPLE = 500
"""So many cells, from all over a column, tell what kind it is."""

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_OR_TIME = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d|\d{4}))([ t].*)?"
    r"|(19|20)\d\d-(0\d|1[012])|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?"
    rf"|(\w+,? )?(\d\d?\w*\.?[ -]{_MONTH}([ ,-].*)?|{_MONTH}[ -]\d.*)"
)
_NAMES_A_DATE = {"date", "datetime", "timestamp", "datum", "fecha"}
_NAMES_AN_ID = {"id", "uuid", "zip", "zipcode", "postcode", "phone"}
_MAY_NAME_AN_ID = {"no", "nr", "num", "number", "code", "key", "index", "row", "column", "unnamed"}


@dataclass(frozen=True)
class LeftOut:
    why: str


_CONSTANT = LeftOut("the training rows have only one value in it")


class Candidate:
    """One column of a sheet, before it is known what it is. `asked` is what the user says it is."""

    def __init__(self, reader: NumberReader, name: str, asked: type[Column] | None) -> None:
        self.reader, self.name, self.asked = reader, name, asked
        self.cells = reader.sheet.columns[name]
        self.sample = self._filled(_spread(self.cells))
        if len(self.sample) < _SAMPLE / 4:
            self.sample = _spread(self._filled(self.cells))
        self.unit = usual_unit(self.sample)
        self.holds_numbers = asked is Numbers or (asked is None and are_numbers(self.sample))

    def classes(self) -> list[str] | None:
        """For the target: its classes, or None if it holds numbers to be estimated."""
        if self.holds_numbers:
            numbers = self._numbers()
            different = np.unique(numbers)
            are_few = len(different) <= min(MOST_NUMBERED_CLASSES, len(numbers) / 3)
            are_labels = len(different) <= 2 or (are_few and np.all(different % 1 == 0))
            if self.asked or not are_labels:
                return None
        elif not self.asked and _hardly_repeats(self.cells):
            raise ValueError(
                f"Most rows have a {quoted(self.name)} of their own, such as {quoted(self.cells[0])}, "
                "so there are no classes to learn. A target holds numbers, or words that repeat."
            )
        return self._words(self.cells, "Choose another target, or put the rare ones together.")

    def as_input(self, training: Array, keeps_a_count: bool) -> Column | LeftOut:
        """For an input: how to encode it, by the `training` rows."""
        if not self.sample:
            return LeftOut("it is empty")
        if not self.asked and (why := self._why_unfit(keeps_a_count)):
            return LeftOut(why)
        if self.holds_numbers:
            return self.as_numbers(training)
        seen = self._filled([self.cells[i] for i in training.tolist()])
        words = self._words(seen, f"Leave it out, with --ignore {quoted(self.name)}.")
        return self.as_words(words, training)

    def as_numbers(self, training: Array) -> Numbers | LeftOut:
        seen = self._numbers()[training]
        seen = seen[~np.isnan(seen)]
        if not len(seen) or seen.min() == seen.max() or not seen.std():
            return _CONSTANT
        return Numbers(self.name, float(seen.mean()), float(seen.std()), self.unit)

    def as_words(self, words: list[str], training: Array) -> Words | LeftOut:
        if len(words) < 2:
            return _CONSTANT
        places = places_of(self.cells, words)[training]
        counts = np.bincount(places[places >= 0], minlength=len(words))
        return Words(self.name, words, (counts / counts.sum()).tolist())

    def _why_unfit(self, keeps_a_count: bool) -> str:
        first, last = _parts(self.name)[0], _parts(self.name)[-1]
        if first == "id" or last in _NAMES_AN_ID:
            return "its name is that of an id"
        if {first, last} & _NAMES_A_DATE:
            return "its name is that of a date"
        if first == "column" and self.cells.count("") > len(self.cells) / 2:
            return "it has no name of its own, and is mostly empty"
        dates = {cell for cell in set(self.sample) if _DATE_OR_TIME.fullmatch(cell[:60].lower())}
        if sum(cell in dates for cell in self.sample) > len(self.sample) / 2:
            return "it holds dates or times"
        if self.holds_numbers:
            if not keeps_a_count and _numbers_the_rows(self._numbers(), last in _MAY_NAME_AN_ID):
                return "it numbers the rows"
        elif _hardly_repeats(self._filled(self.cells)):
            numbers = [cell for cell in self.sample if (x := written(cell)) and x.is_in(self.unit)]
            other = quoted(next(cell for cell in self.sample if cell not in numbers))
            if len(numbers) > len(self.sample) / 5:
                return f"it mixes numbers, such as {quoted(numbers[0])}, with such cells as {other}"
            return f"its words hardly repeat, such as {other}"
        return ""

    def _filled(self, cells: list[str]) -> list[str]:
        """Where the user asks for words, "NA" is a word like any other."""
        return list(filter(None, cells if self.asked is Words else emptied(cells)))

    def _numbers(self) -> Array:
        advice = f" If these are categories, give --words {quoted(self.name)}."
        return self.reader.read(self.name, self.unit, advice)

    def _words(self, cells: list[str], advice: str) -> list[str]:
        """Each word in its commonest spelling, in the order of the alphabet, and 2 before 10."""
        found = spellings(cells)
        if len(found) > MOST_WORDS:
            raise ValueError(
                f"Column {quoted(self.name)} has {len(found):,} different words, and the limit is "
                f"{MOST_WORDS}. {advice}"
            )
        in_order = sorted(found, key=lambda word: word.zfill(20) if word.isdecimal() else word)
        return [found[word][0] for word in in_order]


def _spread(cells: list[str]) -> list[str]:
    return cells[:: 1 + len(cells) // _SAMPLE]


def _parts(name: str) -> list[str]:
    """The words of a name such as PassengerId or start_date."""
    return re.findall(r"[^\W\d_]+", key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) or [""]


def _numbers_the_rows(numbers: Array, is_named_so: bool) -> bool:
    """Whole numbers that are all different, with the name of an id or with hardly a gap."""
    numbers = numbers[~np.isnan(numbers)]
    if np.any(numbers % 1) or len(np.unique(numbers)) < len(numbers):
        return False
    return is_named_so or bool(len(numbers) >= 10 and np.ptp(numbers) < 1.2 * len(numbers))


def _hardly_repeats(cells: list[str]) -> bool:
    """Names and remarks do not. A handful of words in a short table may yet be categories."""
    different = len(set(cells))
    return different == len(cells) or different > max(10, len(cells) / 2)
