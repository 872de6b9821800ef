"""A pickled node's attributes under today's names, whichever release wrote them."""

import numpy as np

State = tuple[dict[str, object] | None, dict[str, object]]
"""What Python pickles of an object: its `__dict__`, if it has one, and its slots."""

_FIRST_RELEASE = {
    "_data": "raw_data",
    "_grad": "raw_grad",
    "_tracked": "tracked",
    "_data_lent": "data_is_lent",
    "_grad_lent": "grad_is_lent",
    "name": "name",
}


def attributes(state: State) -> dict[str, object]:
    """All but the time of birth, which means nothing in another process."""
    own, slots = state
    if "_spent" in slots:
        renamed = {new: slots[old] for old, new in _FIRST_RELEASE.items() if old in slots}
        slots = renamed | {"grad_sources": _grad_sources(slots["_grad"], slots["_spent"])}
    return {name: x for name, x in ((own or {}) | slots).items() if name != "birth"}


def _grad_sources(grad: object, spent: object) -> frozenset[str]:
    """`spent` was None, or the gradient that an optimizer had used, or a text if it had grown since."""
    if grad is None or (isinstance(grad, float) and grad == 0 and spent is None):
        return frozenset()
    if spent is None or not np.any(np.asarray(grad)):
        return frozenset({"backward"})
    return frozenset({"used", "backward"} if isinstance(spent, str) else {"used"})
