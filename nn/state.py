"""Copying numbers out of nodes and back in. Everything is checked before anything changes."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from autograd import Node, Tensor, Value, hooks
from autograd.ops import Array, Numbers

Snapshot = list[tuple[Node, Numbers]]


class Unmatched(NamedTuple):
    """The names that only the model has, and those that only the saved state has."""

    missing_keys: list[str]
    unexpected_keys: list[str]


def arrays_of(nodes: Mapping[str, Node]) -> dict[str, Array]:
    """A copy of each node's numbers. It is read-only, as a write would never reach the node."""
    # In C order: safetensors writes an array's memory as it lies, whatever its strides say.
    arrays = {name: np.array(hooks.read(node), order="C") for name, node in nodes.items()}
    for array in arrays.values():
        array.flags.writeable = False
    return arrays


def matched(
    nodes: Mapping[str, Node], arrays: Mapping[str, ArrayLike], strict: bool
) -> tuple[Snapshot, Unmatched]:
    """Pair each node with its new numbers, or raise a ValueError that says what does not fit.

    A tied node has several names. One of them is enough, and those that are given have to agree.
    """
    given = {node for name, node in nodes.items() if name in arrays}
    missing = [name for name, node in nodes.items() if node not in given]
    extra = [name for name in arrays if name not in nodes]
    if (missing or extra) and (strict or not given):
        raise ValueError(_mismatch(missing, extra, some_match=bool(given)))
    found: dict[Node, tuple[str, Array]] = {}
    for name, node in nodes.items():
        if name not in arrays:
            continue
        array = _converted(name, np.asarray(arrays[name]), np.asarray(hooks.read(node)))
        if node in found and not np.array_equal(array, found[node][1], equal_nan=True):
            raise ValueError(
                f"{found[node][0]} and {name} are tied here, so they hold one set of numbers, and "
                "the saved ones differ. Untie them, or leave one of the two out."
            )
        found[node] = name, array
    updates: Snapshot = [
        (node, float(array) if isinstance(node, Value) else array)
        for node, (_, array) in found.items()
    ]
    return updates, Unmatched(missing, extra)


def snapshot(nodes: Iterable[Node]) -> Snapshot:
    """The nodes' numbers as they are now. It copies nothing: updates rebind, and never overwrite."""
    return [(node, hooks.read(node)) for node in nodes]


def assign(updates: Snapshot) -> None:
    """Give each node its numbers."""
    for node, data in updates:
        hooks.rebind(node, data)


def zero_grads(parameters: Iterable[Tensor | Value], set_to_none: bool) -> None:
    """Clear the gradients, or with `set_to_none=False` make zeros of those that exist."""
    for parameter in parameters:
        if set_to_none:
            parameter.grad = None
        elif hooks.read_grad(parameter) is not None:
            parameter.grad = np.zeros(np.shape(hooks.read(parameter)))


def _converted(name: str, saved: Array, now: Array) -> Array:
    """A copy of `saved` in the dtype of `now`. Rounding to a float is the only change allowed."""
    if saved.shape != now.shape or saved.dtype.kind not in "fiub":
        raise ValueError(
            f"The saved {name} is {saved.dtype} of shape {saved.shape}, and the one here "
            f"is {now.dtype} of shape {now.shape}."
        )
    with np.errstate(all="ignore"):
        converted = saved.astype(now.dtype)
    if saved.dtype == now.dtype:
        return converted
    if now.dtype.kind == "f":
        lost = np.isfinite(saved) & ~np.isfinite(converted)
    else:  # as Python's numbers, which compare exactly
        lost = saved.astype(object) != converted.astype(object)
    if np.any(lost):
        raise ValueError(
            f"The saved {name} has the number {saved[lost][0]}, which the {now.dtype} one here "
            f"cannot hold. Make that one {saved.dtype} too."
        )
    return converted


def _mismatch(missing: list[str], extra: list[str], some_match: bool) -> str:
    problems = []
    if missing:
        problems.append(f"it lacks {_some(missing)}")
    if extra:
        problems.append(f"there is no place for {_some(extra)}")
    message = f"The saved state does not fit: {'; '.join(problems)}."
    if some_match:
        message += " To load only the names that match, pass strict=False."
    return message


def _some(names: list[str]) -> str:
    listed = ", ".join(names[:6])
    return f"{listed} and {len(names) - 6:,} more" if len(names) > 6 else listed
