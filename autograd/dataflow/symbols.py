"""A graph of symbols. Each stands for a number to come, and knows the function that will give it."""

import functools
import operator
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from autograd.arrays.methods import ArrayMethods
from autograd.graph import Node, setting
from autograd.inspection import notation
from autograd.operators import ArrayOperators
from autograd.ops import NO_PARAMS, Op, Params, Rule
from autograd.show import Picture, scene
from autograd.show.scene import FAINT, Arrow, Card, Scene, Span, line
from autograd.support.nesting import leaves, nested
from autograd.tensor import Tensor, wrap
lazy from autograd.dataflow.session import Session

MOST_CARDS = 60
_LEGEND = (
    "data flows upward · yellow is fed, blue is a variable, grey is constant · ? is an open size"
)
OpenShape = tuple[int | None, ...]

Feeds = Mapping["Symbol", ArrayLike]

default_session: ContextVar[Session | None] = ContextVar("default_session", default=None)


class Graph:
    """The symbols that have been built, in `.nodes`."""

    def __init__(self) -> None:
        self.nodes: list[Symbol] = []
        self._names: Counter[str] = Counter()

    @contextmanager
    def as_default(self) -> Iterator[Self]:
        """Inside `with graph.as_default():`, new symbols go into this graph."""
        with setting(_chosen, self):
            yield self

    def unique(self, name: str) -> str:
        # A name that is taken gets a number after it.
        unique = name
        while self._names[unique]:
            unique = f"{name}_{self._names[name]}"
            self._names[name] += 1
        self._names[unique] += 1
        return unique

    def draw(self) -> Picture:
        """The graph itself, which has no numbers yet. `Session.draw` shows a backward pass."""
        nodes = [node for node in self.nodes if node.kind != "initializer"]
        if not nodes:
            raise ValueError("This graph is empty. Was it the default graph when you built yours?")
        legend = [_LEGEND]
        if len(nodes) > MOST_CARDS:
            legend.append(f"Only the first {MOST_CARDS} of {len(nodes):,} nodes are shown.")
        picture, keys = Scene("A dataflow graph", legend, downward=True), dict[Symbol, str]()
        picture.add_frame("Nothing is computed until a Session runs it.")
        fills = {"placeholder": scene.LOSS, "variable": scene.LEAF, "constant": scene.CONSTANT}
        for node in nodes[:MOST_CARDS]:
            key = keys[node] = f"n{len(keys)}"
            rows = [line(Span(notation.shortened(node.name), bold=True))]
            if about := _kind_and_shape(node):
                rows.append(line(Span(notation.shortened(about, 40), FAINT), size=10))
            picture.cards.append(Card(key, [*rows], fills.get(node.kind, scene.WHITE)))
            sources = (keys[x] for x in node.inputs if x in keys)
            picture.arrows += [
                Arrow(f"{key}i{i}", x, key, [], FAINT, since=0) for i, x in enumerate(sources)
            ]
        return Picture(picture)


def _kind_and_shape(node: Symbol) -> str:
    """What a card says below the name. The kind is left out where the name tells it."""
    kind = "" if node.name.startswith(node.kind) else node.kind
    shape = "×".join("?" if n is None else str(n) for n in node.shape or ())
    return ", ".join(filter(None, [kind, shape]))


_chosen: ContextVar[Graph | None] = ContextVar("default_graph", default=None)
_global = [Graph()]


def get_default_graph() -> Graph:
    """The graph that new symbols go into."""
    return _chosen.get() or _global[0]


def reset_default_graph() -> None:
    """Start again with an empty default graph."""
    if _chosen.get():
        raise RuntimeError(
            "Inside `with graph.as_default():` or `with Session():` that graph stays the default. "
            "Call reset_default_graph() outside."
        )
    _global[0] = Graph()


class Symbol(ArrayOperators):
    """It has a Tensor's operators, methods and numpy functions, but each only adds to the graph."""

    op = None
    graph: Graph
    name: str

    def __init__(
        self,
        kind: str,
        name: str | None,
        inputs: Sequence[Symbol] = (),
        compute: Rule | None = None,
        samples: Sequence[Tensor] = (),
    ) -> None:
        self.graph = inputs[0].graph if inputs else get_default_graph()
        if strangers := [x for x in inputs if x.graph is not self.graph]:
            raise ValueError(
                f"{inputs[0].name!r} and {strangers[0].name!r} belong to different graphs, "
                "and cannot be combined."
            )
        self.kind, self.inputs, self.compute = kind, tuple(inputs), compute
        self.samples = samples
        """Zeros for two sizes of batch, which tell its shape. There are none if that is unknown."""
        self.name, self.position = self.graph.unique(str(name or kind)), len(self.graph.nodes)
        self.graph.nodes.append(self)

    @property
    def shape(self) -> OpenShape | None:
        """None in the place of an open size, and None altogether if even the axes are unknown."""
        if len({sample.ndim for sample in self.samples}) != 1:
            return None
        small, large = self.samples
        return tuple(a if a == b else None for a, b in zip(small.shape, large.shape, strict=True))

    @property
    def ndim(self) -> int:
        """How many axes it has."""
        if self.shape is None:
            raise ValueError(
                f"The axes of {self.name!r} are unknown. Give its placeholders a shape."
            )
        return len(self.shape)

    def eval(
        self, feeds: Feeds | None = None, session: Session | None = None, **more: Feeds
    ) -> Any:
        """Run it in `session`, or in that of the enclosing `with Session():`."""
        session = session or default_session.get()
        if session is None:
            raise RuntimeError(
                f"{self.name!r} needs a session. Use `with Session():`, or give session=."
            )
        return session.run(self, feeds, **more)

    run = eval

    def apply_op(self, op: Op, args: Sequence[object], params: Params = NO_PARAMS) -> Symbol:
        return apply(op, *args, **params)

    def __array_function__(
        self, function: Rule, types: object, args: Sequence[object], kwargs: Params
    ) -> object:
        return apply(function, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name == "dtype" and self.samples:
            return self.samples[0].dtype
        if name in ("T", "mT"):
            return apply(np.transpose if name == "T" else np.matrix_transpose, self)
        if name.startswith("_") or not callable(method := getattr(ArrayMethods, name, None)):
            raise AttributeError(
                f"A symbol has no .{name}. For its numbers, run it in a Session. To hand it to a "
                "function that needs a Tensor, such as a loss, write apply(function, symbol, ...)."
            )
        return functools.partial(apply, method, self, name=name)

    def __getitem__(self, key: object) -> Symbol:
        return apply(operator.getitem, self, key, name="index")

    # As in TensorFlow 1, two symbols are equal if they are the same one. np.equal goes by value.

    def __ne__(self, other: object) -> Any:
        return self is not other if isinstance(other, Symbol) else super().__ne__(other)

    def __eq__(self, other: object) -> Any:
        return self is other if isinstance(other, Symbol) else super().__eq__(other)

    __hash__ = object.__hash__

    def release(self, to: str) -> NoReturn:
        raise TypeError(f"{to} needs numbers, and {self.name!r} has none yet. Run it in a Session.")

    def __bool__(self) -> NoReturn:
        self.release("A branch")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NoReturn:
        self.release("Making an array or a Tensor of it, or indexing an array by it,")

    def __iter__(self) -> NoReturn:
        self.release("A loop")

    def __repr__(self) -> str:
        return f"Symbol({self.name!r}, {self.kind}, shape={self.shape})"


def apply(function: Rule, *args: object, name: str | None = None, **kwargs: object) -> Any:
    """The symbol for `function(*args, **kwargs)`, where the function is any that takes Tensors."""

    def held(x: object) -> object:
        if isinstance(x, Node):
            raise TypeError(
                "A Value or a Tensor cannot join a dataflow graph. Use a Variable or an array."
            )
        return x.copy() if isinstance(x, np.ndarray) else x

    args, kwargs = nested(held, (args, kwargs))
    inputs = [x for x in leaves((args, kwargs)) if isinstance(x, Symbol)]

    def compute(*values: Tensor) -> Any:
        given = iter(values)
        positional, named = nested(
            lambda x: next(given) if isinstance(x, Symbol) else x, (args, kwargs)
        )
        return function(*positional, **named)

    kind = getattr(function, "__name__", None) or (
        function.name if isinstance(function, Op) else type(function).__name__
    )
    if not (inputs and all(x.samples for x in inputs)):
        return Symbol(kind, name, inputs, compute)
    try:
        with np.errstate(all="ignore"):
            results = [compute(*(x.samples[i] for x in inputs)) for i in range(2)]
    except (ValueError, IndexError) as error:
        # With an open size, or on other numbers than the samples' zeros, it may yet work.
        if isinstance(error, np.linalg.LinAlgError) or any(None in (x.shape or ()) for x in inputs):
            return Symbol(kind, name, inputs, compute)
        error.add_note(f"in {kind} of " + " and ".join(f"{x.name!r}" for x in inputs[:4]))
        raise
    if isinstance(results[0], (list, tuple)):  # np.split, say
        whole = Symbol(kind, name, inputs, compute)
        return [
            Symbol("part", None, [whole], operator.itemgetter(i), [*map(sample_like, pair)])
            for i, pair in enumerate(zip(*results, strict=True))
        ]
    picks = function is operator.getitem and any(x.samples[0].dtype == bool for x in inputs[1:])
    return Symbol(kind, name, inputs, compute, [] if picks else [*map(sample_like, results)])


def sample_like(like: ArrayLike) -> Tensor:
    """Zeros of the same shape and dtype, in no memory."""
    array = like if isinstance(like, Tensor) else np.asarray(like)
    return wrap(np.broadcast_to(np.zeros((), array.dtype), array.shape))
