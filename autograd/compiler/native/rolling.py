"""Write a nest of loops once, however often it comes, as in the steps of a recurrent layer.

Such nests differ only in where their arrays start. So they share their code, and a table says which
nest runs next, and with which offsets.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

_OFFSET = re.compile(r"<(-?\d+)>")
"""How `Place.start` marks one."""
_REGISTER = re.compile(r"\bv\d+")
_FEWEST_REPEATS = 16


class Code(NamedTuple):
    lines: list[str]
    definitions: list[str]
    """What they need outside their function."""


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
        names = {column: f"start{self.number}_{i}" for i, column in enumerate(self.changing())}
        starts = (names.get(column, column[0]) for column in zip(*self.offsets, strict=True))
        reading = [f"{name} = table[entry + {i}]" for i, name in enumerate(names.values(), 1)]
        nest = _OFFSET.sub(lambda _: next(starts), self.text).splitlines()
        return [*reading, *nest, f"entry += {1 + len(names)}"]


def rolled(nests: Sequence[Sequence[str]], table: str) -> Code:
    """Code that runs the nests in order. `table` is a name that it may use."""
    texts = ["\n".join(nest) for nest in nests if nest]
    forms: dict[str, _Form] = {}
    turns: list[tuple[_Form, int]] = []
    for text in texts:
        form = forms.setdefault(_outline(text), _Form(len(forms), text))
        turns.append((form, len(form.offsets)))
        form.offsets.append(_OFFSET.findall(text))
    if len(texts) - len(forms) < _FEWEST_REPEATS:
        return Code(_OFFSET.sub(r"\1", "\n".join(texts)).splitlines(), [])

    changing = {form: form.changing() for form in forms.values()}
    entries = []
    for form, turn in turns:
        entries += [str(form.number), *(column[turn] for column in changing[form])]
    lines = [f"table, entry = pointer({table}), 0", f"for _ in range({len(turns)}):"]
    for form in forms.values():
        lines.append(f"    if table[entry] == {form.number}:")
        lines += [f"        {line}" for line in (*form.lines(), "continue")]
    return Code(lines, [f"{table} = np.array([{', '.join(entries)}], np.int32)"])


def _outline(text: str) -> str:
    """What is left of a nest without its offsets, and with its registers counted from 0."""
    registers = {name: f"v{i}" for i, name in enumerate(dict.fromkeys(_REGISTER.findall(text)))}
    return _REGISTER.sub(lambda found: registers[found[0]], _OFFSET.sub("<>", text))
