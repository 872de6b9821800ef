"""The graph is plain data: a node holds its op, its inputs, and the numbers that it saw.

A node points only at older nodes. So the graph has no cycles, Python frees it as soon as you drop
the loss, and the order of birth is an order in which it can be computed.
"""

import copy
import heapq
import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self, TypeGuard

from autograd.errors import LeftGraphError
from autograd.operators import Arithmetic
from autograd.ops import NO_PARAMS, Op, Params
from autograd.support import pickles

births = itertools.count(1)

tracking = ContextVar("tracking", default=True)
"""Whether ops build a graph. `no_grad` switches it off."""

_no_grad_since = ContextVar("no_grad_since", default=0)

# What a gradient is made of. That tells "no delta came" from "the deltas add up to 0".
NO_SOURCES: frozenset[str] = frozenset()
BY_BACKWARD, BY_HAND = frozenset({"backward"}), frozenset({"hand"})


class Node(Arithmetic):
    """What a Value and a Tensor have in common."""

    __slots__ = (
        *("raw_data", "raw_grad", "grad_sources", "name", "tracked", "birth", "is_step"),
        *("op", "inputs", "seen", "params", "result"),
    )

    def start(self, data: Any, grad: float | None = None) -> None:
        """Begin as a leaf: a node that was not computed from others."""
        self.raw_data = data  # what .data shows
        self.raw_grad: Any = grad  # what .grad shows
        self.grad_sources = NO_SOURCES  # what has gone into that since it was cleared
        self.name: str | None = None
        self.tracked = False  # whether deltas flow into it
        self.birth = next(births)
        self.is_step = False  # whether an op made it, with a graph or without
        self.op: Op | None = None
        self.inputs: Sequence[Any] = ()

    def link(
        self, op: Op, inputs: Sequence[object], seen: Sequence[object], params: Params = NO_PARAMS
    ) -> None:
        """Remember the op that made this node, and the nodes and constants that went into it."""
        self.op = op
        self.inputs = tuple(inputs)
        # The backward pass needs the numbers as they were, whatever is done to .data afterwards.
        self.seen: Sequence[Any] = tuple(seen)
        self.result = self.raw_data
        self.params = params  # the op's settings, such as an axis
        self.tracked = True

    @property
    def requires_grad(self) -> bool:
        """Whether gradients are computed for it."""
        return self.tracked

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if self.op is not None and not wanted:
            raise ValueError("Only a leaf can stop requiring a gradient. Use .detach() instead.")
        if wanted and self.op is None:
            self.become_a_variable()
        self.tracked = bool(wanted)

    @property
    def label(self) -> str | None:
        """micrograd's word for the name."""
        return self.name

    @label.setter
    def label(self, name: str | None) -> None:
        self.name = name

    def is_midway(self) -> bool:
        """Whether it is a step of the computation that is under way. Then `+=` makes a new node."""
        return self.is_step and (tracking.get() or self.birth > _no_grad_since.get())

    # A Tensor does more in each of these, as its numbers are an array that can be written into.

    def become_a_variable(self) -> None:
        self.is_step = False

    def read_data(self) -> Any:
        return self.raw_data

    def write_data(self, data: object) -> None:
        self.raw_data = data

    def read_grad(self) -> Any:
        return self.raw_grad if self.grad_sources or self.op else None

    def write_grad(self, grad: object) -> None:
        self.raw_grad = grad
        if not self.grad_sources >= BY_BACKWARD:  # clipping or scaling leaves the deltas in it
            self.grad_sources = BY_HAND

    def first_delta(self, seed: object) -> Any:
        """The delta that a backward pass from this node starts with."""
        raise NotImplementedError

    def item(self) -> Any:
        raise NotImplementedError

    # Mistakes.

    def require_graph(self) -> None:
        if not self.tracked:
            raise RuntimeError(
                f"There is no gradient to compute: {self.called()} depends on nothing that "
                "requires one. Give an input requires_grad=True, and compute it outside no_grad()."
            )

    def refuse_to_leave(self, to: str) -> None:
        if self.tracked and tracking.get():
            raise LeftGraphError(
                f"{to} would take {self.called()} out of the graph, and its gradient would be "
                "lost. To stay in the graph use numpy's supported functions (np.exp, np.stack, ...)."
                " To leave on purpose, use .item() or .numpy()."
            )

    def called(self) -> str:
        kind = type(self).__name__
        return f"the {kind} {str(self.name)[:40]!r}" if self.name else f"this {kind}"

    # Python's own protocols.

    def __bool__(self) -> bool:
        return bool(self.raw_data)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __getstate__(self) -> object:
        if self.op is not None:
            raise TypeError(
                f"Cannot copy or pickle {self.called()}: it is the result of {self.op}, and holds "
                "the whole graph behind it. Keep .detach() of it instead."
            )
        return object.__getstate__(self)

    def __setstate__(self, state: pickles.State) -> None:
        self.start(None)
        for name, value in pickles.attributes(state).items():
            setattr(self, name, value)


def is_tracked(x: object) -> TypeGuard[Node]:
    """Whether deltas flow into `x`. They do not flow into plain numbers, or frozen nodes."""
    return isinstance(x, Node) and x.tracked


def topological_order(root: Node, born_since: int = 0) -> list[Any]:
    """Every tracked node that `root` depends on, each after all of its inputs."""
    order, waiting, times = [], {root.birth: root}, [root.birth]
    while waiting:
        node = waiting.pop(heapq.heappop_max(times))  # the youngest, which no waiting node can use
        order.append(node)
        for source in node.inputs:
            is_wanted = isinstance(source, Node) and source.tracked and source.birth >= born_since
            if is_wanted and source.birth not in waiting:
                waiting[source.birth] = source
                heapq.heappush_max(times, source.birth)
    order.reverse()
    return order


def downstream(order: Sequence[Node], sources: Collection[Node]) -> list[Node]:
    """The part of a topological order that depends on `sources`, themselves included."""
    reached = set(sources)
    for node in order:
        if any(isinstance(source, Node) and source in reached for source in node.inputs):
            reached.add(node)
    return [node for node in order if node in reached]


@contextmanager
def setting[Setting](variable: ContextVar[Setting], value: Setting) -> Iterator[None]:
    """Give a variable this value for a while, in the current thread or asyncio task only."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def no_grad() -> Iterator[None]:
    """Inside `with no_grad():`, or a function under `@no_grad()`, no graph is built.

    It holds for the current thread or asyncio task only.
    """
    since = next(births) if tracking.get() else _no_grad_since.get()
    with setting(tracking, False), setting(_no_grad_since, since):
        yield


@contextmanager
def enable_grad() -> Iterator[None]:
    """The opposite of `no_grad`, for use inside it."""
    with setting(tracking, True):
        yield
