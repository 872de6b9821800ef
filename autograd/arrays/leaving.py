"""numpy's functions that have no derivative here."""

from collections.abc import Mapping, Sequence

from autograd.ops import Operand, Rule


def without_gradient(
    name: str, function: Rule, args: Sequence[object], kwargs: Mapping[str, object]
) -> object:
    """Leave a call to numpy itself. That is refused if it would cut a gradient off."""

    def release(arg: object) -> object:
        if isinstance(arg, (list, tuple)):
            return (list if isinstance(arg, list) else tuple)(map(release, arg))
        return arg.release(name) if isinstance(arg, Operand) else arg

    return function(*map(release, args), **{key: release(arg) for key, arg in kwargs.items()})
