"""Saying what was done with each column of a table."""

from collections import Counter
from collections.abc import Iterator, Mapping

from autograd.inspection.notation import some
from nn.data.tables.choosing import LeftOut
from nn.data.tables.columns import Column, Numbers, Words, figure
from nn.data.tables.sheet import Sheet
from nn.data.tables.words import NO_VALUE, key, quoted, shortened, spellings, suggestion

_MOST_LINES = 40
_MOST_SLIPS = 3


def column_lines(fates: Mapping[str, Column | LeftOut], target: str) -> list[str]:
    """A line for each column. In a wide table, columns of the same kind share one."""
    if len(fates) <= _MOST_LINES:
        lines = {shortened(name): _account(fate, name == target) for name, fate in fates.items()}
        width = max(map(len, lines))
        return [f"  {name:{width}}  {account}" for name, account in lines.items()]
    groups: dict[str, list[str]] = {}
    for name, fate in fates.items():
        is_plain = isinstance(fate, Numbers) and name != target
        account = "numbers, standardised" if is_plain else _account(fate, name == target)
        groups.setdefault(account, []).append(shortened(name))
    return [f"  {some(names, 20)}: {account}" for account, names in groups.items()]


def _account(fate: Column | LeftOut, is_target: bool) -> str:
    if isinstance(fate, LeftOut):
        return f"left out: {fate.why}"
    if isinstance(fate, Words):
        words = some(list(map(shortened, fate.words)), 10)
        if is_target:
            return f"the target, {len(fate.words)} classes: {words}"
        return f"{len(fate.words)} words, one-hot: {words}"
    unit = f" in {fate.unit}" if fate.unit else ""
    what = f"the target, a number{unit}" if is_target else f"numbers{unit}"
    return f"{what}, standardised: mean {figure(fate.mean)}, deviation {figure(fate.deviation)}"


def notes_on_spelling(sheet: Sheet, column: Words) -> Iterator[str]:
    """What was taken for the same word or for no value, and words that look like slips."""
    cells, name = sheet.columns[column.name], quoted(column.name)
    written, words = spellings(cells), set(map(key, column.words))
    if none := [quoted(written[word][0]) for word in sorted(NO_VALUE & (written.keys() - words))]:
        yield f"In {name}, {some(none)} counts as empty. If it is a word, give --words {name}."
    variants = [list(dict.fromkeys(written[word])) for word in sorted(words)]
    if same := [" = ".join(map(quoted, ways[:4])) for ways in variants if len(ways) > 1]:
        yield f"In {name}, these are read as one word: {some(same)}."
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        counts[key(cell)] += count
    rare = [word for word in column.words if counts[key(word)] <= 2]
    common = [word for word in column.words if counts[key(word)] >= 10]
    slips = [(word, suggestion(word, common)) for word in rare if common]
    if len(slips) > _MOST_SLIPS:  # rare words are usual here
        slips = [(word, guess) for word, guess in slips if guess]
    for word, guess in slips[:_MOST_SLIPS]:
        first = next(i for i, cell in enumerate(cells) if key(cell) == key(word))
        yield f"{sheet.place(column.name, first)}, which is rare, and is taken as a word of its own.{guess}"
