"""The graph is plain data: a node holds its op, its inputs, and the numbers that it saw.

A node points only at older nodes. So the graph has no cycles, Python frees it as soon as you drop
the loss, and the order of birth is an order in which it can be computed.
"""

import copy
import itertools
import operator
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self, TypeVar

import numpy as np

from autograd.errors import JitError, LeftGraphError
from autograd.operators import Arithmetic
from autograd.ops import Op, Operand, Params, recorder

tracking = ContextVar("tracking", default=True)
births = itertools.count(1)

_Setting = TypeVar("_Setting")

MIXED = "a gradient that an optimizer has used, with new deltas added on top"


@contextmanager
def setting(variable: ContextVar[_Setting], value: _Setting) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def no_grad() -> Any:
    """Inside `with no_grad():`, or a function under `@no_grad()`, no graph is built.

    It holds for the current thread or asyncio task only.
    """
    return setting(tracking, False)


def enable_grad() -> Any:
    """The opposite of `no_grad`, for use inside it."""
    return setting(tracking, True)


class Node(Arithmetic):
    """What a Value and a Tensor have in common."""

    __slots__ = ("_data", "_grad", "_spent", "birth", "name", "op", "result", "tracked")

    name: str | None
    op: Op | None
    """What made this node. A leaf has None."""
    inputs: Sequence[Any]
    """The nodes and constants that went into the op, in order."""
    seen: Sequence[Any]  # their numbers at that moment
    params: Params
    result: Any  # what the op gave, even if .data has been changed since
    _data: Any
    _grad: Any
    _spent: Any  # None, or the gradient that an optimizer last used, or MIXED
    tracked: bool
    birth: int

    @property
    def requires_grad(self) -> bool:
        return self.tracked

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if self.op is not None and not wanted:
            raise ValueError("Only a leaf can stop requiring a gradient. Use .detach() instead.")
        if tape := recorder.get():
            tape.adopt(self)
        self.tracked = bool(wanted)
        if wanted and not isinstance(self._data, float) and self._data.dtype.kind != "f":
            self._data = self._data.astype(float)

    @property
    def label(self) -> str | None:
        """micrograd's word for the name."""
        return self.name

    @label.setter
    def label(self, name: str | None) -> None:
        self.name = name

    def first_delta(self, seed: Any) -> Any:
        """The delta that a backward pass from this node starts with."""
        raise NotImplementedError

    def _set_data(self, data: Any) -> None:
        if tape := recorder.get():
            tape.adopt(self)
        self._data = data

    def read_data(self) -> Any:
        """The numbers as they are now, safe from later changes."""
        if tape := recorder.get():
            tape.adopt(self)
        return self._data

    def read_grad(self) -> Any:
        if tape := recorder.get():
            tape.adopt_grad(self)
        return self._grad

    def _clear_grad(self, zero: Any) -> None:
        if tape := recorder.get():
            tape.overwrite_grad(self, zeroing=True)
        self._grad, self._spent = zero, None

    def _set_grad(self, grad: Any) -> None:
        if tape := recorder.get():
            tape.overwrite_grad(self, zeroing=False)
        # Scaling a gradient, as clipping does, leaves the old deltas in it. Zeroing does not.
        if self._spent is not MIXED or not np.any(peek(grad)):
            self._spent = None
        self._grad = grad

    def _before_deltas(self) -> None:
        """Called on a leaf when new deltas are about to arrive."""
        grad = self.read_grad()
        if self._spent is not None:
            self._spent = MIXED if np.any(peek(grad)) else None

    def require_graph(self) -> None:
        if not self.tracked:
            raise RuntimeError(
                f"There is no gradient to compute: {self.called()} depends on nothing that "
                "requires one. Give an input requires_grad=True, and compute it outside no_grad()."
            )

    def called(self) -> str:
        kind = type(self).__name__
        return f"the {kind} {str(self.name)[:40]!r}" if self.name else f"this {kind}"

    def _refuse_to_leave(self, to: str) -> None:
        refuse_under_jit(to)
        if self.tracked and tracking.get():
            raise LeftGraphError(
                f"{to} would take {self.called()} out of the graph, and its gradient would be "
                "lost. To stay in the graph use numpy's supported functions (np.exp, np.stack, ...)."
                " To leave on purpose, use .item() or .numpy()."
            )

    def __setstate__(self, state: Any) -> None:
        attributes, slots = state
        for name, value in {**(attributes or {}), **slots}.items():
            setattr(
                self, "tracked" if name == "_tracked" else name.replace("_birth", "birth"), value
            )
        self.birth = next(births)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __getstate__(self) -> object:
        if self.op is not None:
            raise TypeError(
                f"Cannot copy or pickle {self.called()}: it is the result of {self.op}, and holds "
                "the whole graph behind it. Keep .detach() of it instead."
            )
        return object.__getstate__(self)


def peek(x: Any) -> Any:
    """The numbers, even of a stand-in that `jit` is recording."""
    return x.peek() if isinstance(x, Operand) else x  # type: ignore[attr-defined]


def refuse_under_jit(what: str) -> None:
    if recorder.get():
        raise JitError.reading(what)


def is_tracked(x: object) -> bool:
    """Whether deltas flow into `x`. They do not flow into plain numbers, or frozen nodes."""
    return isinstance(x, Node) and x.tracked


def topological_order(root: Node, born_since: int = 0) -> list[Any]:
    """Every tracked node that `root` depends on, each after all of its inputs."""
    order, found = [root], {root}
    for node in order:  # the list grows as we walk it, so depth costs no recursion
        for source in node.inputs:
            if isinstance(source, Node) and source.tracked and source not in found:
                found.add(source)
                if source.birth >= born_since:
                    order.append(source)
    del found
    order.sort(key=operator.attrgetter("birth"))
    return order


def downstream(order: Sequence[Node], sources: Collection[Node]) -> list[Any]:
    """The part of a topological order that depends on `sources`, themselves included."""
    reached = set(sources)
    for node in order:
        if any(isinstance(source, Node) and source in reached for source in node.inputs):
            reached.add(node)
    return [node for node in order if node in reached]
