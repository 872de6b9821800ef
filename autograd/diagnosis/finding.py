"""A finding, and the wording that findings share."""

import itertools
import textwrap
from dataclasses import dataclass

from autograd.graph import Node, is_tracked
from autograd.inspection import notation
from autograd.inspection.trace import Trace
from autograd.inspection.working import NumberFormat, Working


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong: where, why, and what to do about it."""

    kind: str
    """A word or two, such as "vanishing". docs/pictures.md lists them all."""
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
    """A list of findings that prints as prose."""

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self)) or "Nothing looks wrong."


def place(trace: Trace, node: Node) -> str:
    """The node's definition. A name like v7 says little, so the nearest named leaf goes with it."""
    definition, nearest = Working(trace, NumberFormat()).definition(node).text, [node]
    for each in itertools.islice(nearest, 200):  # the list grows as we walk it
        if each.op is None and (name := trace.names.chosen(each)):
            told = any(each is x for x in (node, *node.inputs))
            return definition if told else f"{definition}, after {notation.shortened(name)}"
        nearest += filter(is_tracked, each.inputs)
    return definition


def percent(share: float) -> str:
    """A share to the nearest 1%, or to two digits if it is under 10%."""
    return f"{share:.0%}" if share >= 0.1 else f"{notation.decimal(100 * share, 2)}%"


def listed(names: list[str]) -> str:
    """The first few names, and a count of the rest."""
    return notation.some([*map(notation.shortened, names)], 4)
