"""Read what the page sends. It may come from a damaged link, so each field is checked."""

import sys
from collections.abc import Collection

from autograd.inspection.notation import shortened

Reply = dict[str, object]


class Request:
    """A JSON object. Each method gives one field, or raises a ValueError that names it."""

    def __init__(self, fields: object) -> None:
        if not isinstance(fields, dict):
            raise ValueError(f"A JSON object was expected, and not {shortened(repr(fields))}.")
        self.fields: dict[str, object] = fields

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        if not isinstance(value, str):
            raise _refusal(name, "text", value)
        return value

    def choice(self, name: str, choices: Collection[str]) -> str:
        value = self.text(name)
        if value not in choices:
            raise _refusal(name, f"one of {', '.join(choices)}", value)
        return value

    def flag(self, name: str) -> bool:
        """False if it is left out."""
        return self.fields.get(name) is True

    def number(self, name: str) -> float:
        value = self.fields.get(name)
        if not (isinstance(value, int | float) and abs(value) <= sys.float_info.max):
            raise _refusal(name, "a number", value)
        return float(value)

    def whole(self, name: str, least: int, most: int) -> int:
        return _whole(name, self.fields.get(name), least, most)

    def texts(self, name: str) -> list[str]:
        return [Request({name: value}).text(name) for value in self._list(name)]

    def wholes(self, name: str, least: int, most: int, called: str) -> list[int]:
        return [_whole(called, value, least, most) for value in self._list(name)]

    def part(self, name: str) -> Request:
        return Request(self.fields.get(name))

    def parts(self, name: str) -> list[Request]:
        return [Request(value) for value in self._list(name)]

    def _list(self, name: str) -> list[object]:
        value = self.fields.get(name)
        if not isinstance(value, list):
            raise _refusal(name, "a list", value)
        return value


def _whole(name: str, value: object, least: int, most: int) -> int:
    if not (isinstance(value, int) and least <= value <= most):
        raise _refusal(name, f"a whole number from {least:,} to {most:,}", value)
    return int(value)


def _refusal(name: str, wanted: str, value: object) -> ValueError:
    return ValueError(f"“{name}” has to be {wanted}, and not {shortened(repr(value))}.")
