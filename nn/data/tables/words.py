"""When two cells say the same, when a cell says nothing, and how a message quotes one."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

NO_VALUE = frozenset(
    "na n/a n.a n.a. nan null ? - -- – — . #n/a #na #div/0! #value! #ref! #num! #name? #null!".split()
)
"""What people and programs write in a cell that they cannot fill."""

_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\ufeff]")
_WHOLE_WITH_A_POINT = re.compile(r"(-?\d+)[.,]00?")


def tidy(cell: str) -> str:
    """The cell on one line, with no stray spaces."""
    return " ".join(_INVISIBLE.sub(" ", cell).split())


def key(cell: str) -> str:
    """What is the same for all spellings of a word.

    >>> key("Great  Tit") == key("great tit."), key("2.0") == key("2")
    (True, True)
    """
    word = unicodedata.normalize("NFKC", tidy(cell)).casefold()
    word = word.removesuffix(".") or word
    whole = _WHOLE_WITH_A_POINT.fullmatch(word)
    return whole[1] if whole else word


def emptied(cells: Sequence[str]) -> list[str]:
    """The cells, with "" for each that stands for no value."""
    return ["" if cell.lower() in NO_VALUE else cell for cell in cells]


def spellings(cells: Iterable[str]) -> dict[str, list[str]]:
    """The ways in which each word is written, by its key. The commonest comes first."""
    found: dict[str, list[str]] = {}
    for cell, _ in Counter(cells).most_common():
        if word := key(cell):
            found.setdefault(word, []).append(tidy(cell))
    return found


def quoted(cell: str) -> str:
    """A cell for a message."""
    return repr(shortened(cell))


def shortened(text: str) -> str:
    return text if len(text) <= 40 else text[:37] + "..."


def suggestion(word: str, known: Iterable[str]) -> str:
    """A question to add to a message, if the word looks like a slip for a known one."""
    by_key = {key(each): each for each in known}
    close = difflib.get_close_matches(key(word), by_key, n=1, cutoff=0.75)
    return f" Did you mean {quoted(by_key[close[0]])}?" if close else ""
