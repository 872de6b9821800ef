"""Copying numbers out of nodes and back in. Everything is checked before anything changes."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autograd import Node, Value, hooks

Snapshot = list[tuple[Node, Any]]


class Unmatched(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


def arrays_of(nodes: Mapping[str, Node]) -> dict[str, NDArray[Any]]:
    # In C order: safetensors writes an array's memory as it lies, whatever its strides say.
    return {name: np.array(hooks.read(node), order="C") for name, node in nodes.items()}


def matched(
    nodes: Mapping[str, Node], arrays: Mapping[str, Any], strict: bool
) -> tuple[Snapshot, Unmatched]:
    """Pair each node with its new numbers, or raise a ValueError that says what does not fit."""
    missing, extra = [n for n in nodes if n not in arrays], [n for n in arrays if n not in nodes]
    if (missing or extra) and (strict or len(missing) == len(nodes)):
        problems = [f"it lacks {_some(missing)}"] * bool(missing)
        problems += [f"there is no place for {_some(extra)}"] * bool(extra)
        advice = " To load only the names that match, pass strict=False." * (
            len(missing) < len(nodes)
        )
        raise ValueError(f"The saved state does not fit: {'; '.join(problems)}.{advice}")
    updates: Snapshot = []
    for name, node in nodes.items():
        if name in arrays:
            now, array = np.asarray(hooks.read(node)), np.asarray(arrays[name])
            if array.shape != now.shape or array.dtype.kind not in "fiub":
                raise ValueError(
                    f"The saved {name} is {array.dtype} of shape {array.shape}, and the one here "
                    f"is {now.dtype} of shape {now.shape}."
                )
            updates.append(
                (node, float(array) if isinstance(node, Value) else array.astype(now.dtype))
            )
    return updates, Unmatched(missing, extra)


def snapshot(nodes: Iterable[Node]) -> Snapshot:
    """The nodes' numbers as they are now. It copies nothing: updates rebind, and never overwrite."""
    return [(node, hooks.read(node)) for node in nodes]


def assign(updates: Snapshot) -> None:
    for node, data in updates:
        hooks.rebind(node, data)


def _some(names: list[str]) -> str:
    return ", ".join(names[:6]) + f" and {len(names) - 6:,} more" * (len(names) > 6)
