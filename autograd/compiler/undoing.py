"""The walk that finds a function's state can also put that state back."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from autograd.compiler.places import Outline, Place
from autograd.compiler.reach import Reach


def restore(places: Iterable[Place]) -> None:
    for place in sorted(places, key=lambda place: not isinstance(place, Outline)):
        place.restore()


@contextmanager
def undone(function: object) -> Iterator[None]:
    """Afterwards the variables, attributes, containers and nodes in its reach are as before."""
    reach = Reach([function])
    numbers = {node: node.raw_data for node in reach.nodes}
    try:
        yield
    finally:
        restore(place for place in reach.places.values() if place.has_changed())
        for node, before in numbers.items():
            if node.raw_data is not before:
                node.write_data(before)
