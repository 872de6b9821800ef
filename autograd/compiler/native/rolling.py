"""Write a nest of loops once, however often it comes, as in the steps of a recurrent layer.

Such nests differ only in where their arrays start. So they share their code, and a table says which
nest runs next, and with which offsets.
"""

import re
from collections.abc import Sequence

_OFFSET = re.compile(r"<(-?\d+)>")
"""How `Place.start` marks one."""
_REGISTER = re.compile(r"\bv\d+")
_FEWEST_REPEATS = 16


class _Form:
    """One text, and its offsets each time that it comes."""

    def __init__(self, number: int, text: str) -> None:
        self.number, self.text = number, text
        self.offsets: list[list[str]] = []

    def changing(self) -> list[tuple[str, ...]]:
        """Each offset that is not always the same, with all the values that it takes."""
        columns = dict.fromkeys(zip(*self.offsets, strict=True))
        return [column for column in columns if len(set(column)) > 1]

    def lines(self) -> list[str]:
        names = {column: f"start{i}" for i, column in enumerate(self.changing(), 1)}
        starts = (names.get(column, column[0]) for column in zip(*self.offsets, strict=True))
        reading = [f"{name} = entry[{i}]" for i, name in enumerate(names.values(), 1)]
        return [*reading, *_OFFSET.sub(lambda _: next(starts), self.text).splitlines()]


def rolled(nests: Sequence[Sequence[str]]) -> list[str]:
    """Code that runs the nests in order."""
    texts = ["\n".join(nest) for nest in nests]
    forms: dict[str, _Form] = {}
    turns: list[tuple[_Form, int]] = []
    for text in texts:
        form = forms.setdefault(_outline(text), _Form(len(forms), text))
        turns.append((form, len(form.offsets)))
        form.offsets.append(_OFFSET.findall(text))
    if len(texts) - len(forms) < _FEWEST_REPEATS:
        return _OFFSET.sub(r"\1", "\n".join(texts)).splitlines()

    changing = {form: form.changing() for form in forms.values()}
    starts: list[int] = []
    entries: list[int] = []
    for form, turn in turns:
        starts.append(len(entries))
        entries += [form.number, *(int(column[turn]) for column in changing[form])]
    lines = [
        f"starts, entries = table({starts}), table({entries})",
        f"for turn in one_by_one({len(turns)}):",
        "    entry = entries.further(starts[turn])",
    ]
    for form in forms.values():
        lines.append(f"    with when(entry[0] == {form.number}):")
        lines += [f"        {line}" for line in form.lines()]
    return lines


def _outline(text: str) -> str:
    """What is left of a nest without its offsets, and with its registers counted from 0."""
    registers = {name: f"v{i}" for i, name in enumerate(dict.fromkeys(_REGISTER.findall(text)))}
    return _REGISTER.sub(lambda found: registers[found[0]], _OFFSET.sub("<>", text))
