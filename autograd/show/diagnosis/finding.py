"""A finding, and the wording that findings share."""

import textwrap
from dataclasses import dataclass
from typing import Any

from autograd.show import notation
from autograd.show.chalk import Chalk, Pen
from autograd.show.trace import Trace


@dataclass(frozen=True)
class Finding:
    kind: str
    """One of: non-finite, vanishing, exploding, dead-relu, saturated, symmetric, no-gradient,
    applied-twice, broadcast."""
    place: str
    cause: str
    repair: str

    def __str__(self) -> str:
        body = [
            textwrap.fill(text, 96, initial_indent="  ", subsequent_indent="  ")
            for text in (self.cause, self.repair)
        ]
        return notation.printable("\n".join([f"{self.kind}: at {self.place}", *body]))


class Findings(list[Finding]):
    def __repr__(self) -> str:
        return "\n\n".join(map(str, self)) or "Nothing looks wrong."


def place(trace: Trace, node: Any) -> str:
    return Chalk(trace, Pen()).definition(node).text


def listed(names: list[str], most: int = 4) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(notation.shortened, names[:most])) + more
