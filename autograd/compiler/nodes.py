"""Nodes under a tape. Those from outside lend their numbers, and get their new ones at the end."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from autograd import ops
from autograd.arrays.arguments import as_operand
from autograd.compiler.program import AS_ARRAY, Instruction
from autograd.compiler.tape import Tape
from autograd.compiler.traced import Traced, boxed, untraced
from autograd.errors import JitError, MixedNodesError
from autograd.graph import Node, births, is_tracked, tracking
from autograd.ops import Op, Params
from autograd.tensor import Tensor, wrap
from autograd.value import Value


class NodeTape(Tape):
    """What the engine talks to while a function is recorded."""

    def __init__(self) -> None:
        super().__init__()
        self.inside: dict[Node, None] = {}
        self.outside: dict[Node, dict[str, Any]] = {}
        """Each with its attributes as they were."""
        self._given: dict[tuple[Node, str], Any] = {}  # the stand-ins for those
        self._lent: dict[Instruction, tuple[Node, str]] = {}
        self._watched: dict[str, None] = {}

    def made(self, node: Node) -> None:
        self.inside[node] = None

    def adopt(self, node: Node) -> None:
        """Have the node's numbers read anew at every replay."""
        if node in self.inside or node in self.outside:
            return
        if node.op is not None:
            raise JitError(
                f"The function uses {node.called()}, which was computed outside it and has a graph "
                "behind it. Compute it inside, or use .detach() of it."
            )
        lending = ("_data_lent", "_grad_lent") if isinstance(node, Tensor) else ()
        self.outside[node] = {
            a: getattr(node, a) for a in ("_data", "_grad", "_spent", "tracked", *lending)
        }
        self.guards.add(f"{self.guards.names.name(node)}.tracked is {node.tracked}")
        self._lend(node, "_data")

    def adopt_grad(self, node: Node) -> None:
        """The same for its gradient, unless the function has set that already."""
        self.adopt(node)
        if node in self.inside or (node, "_grad") in self._given:
            return
        name, settle = self.guards.names.name(node), self.guards.names.name(_is_unspent)
        self.guards.add(f"({name}._spent is None or {settle}({name}))")
        self.replayable = _is_unspent(node) and self.replayable
        self._lend(node, "_grad")

    def overwrite_grad(self, node: Node, zeroing: bool) -> None:
        self.adopt(node) if zeroing else self.adopt_grad(node)
        if node in self.outside:
            self._given[node, "_grad"] = self

    def _lend(self, node: Node, attribute: str) -> None:
        numbers, place = getattr(node, attribute), f"{self.guards.names.name(node)}.{attribute}"
        if numbers is None:
            self.guards.add(f"{place} is None")
        else:
            setattr(node, attribute, traced := self.input(numbers, place, ""))
            self._lent[traced.instruction] = node, "_grad" * (attribute == "_grad")
        if isinstance(node, Tensor) and numbers is not None:
            self.guards.add(*self.guards.like(place, numbers))
            setattr(node, f"{attribute}_lent", False)
        self._given[node, attribute] = getattr(node, attribute)

    def watch(self, container: Any, but: Collection[str]) -> None:
        self._watched |= dict.fromkeys(self.guards.contents(container, but))

    def operand(self, x: Any) -> Any:
        if isinstance(x, Value):
            raise MixedNodesError
        return super().operand(x.read_data() if isinstance(x, Node) else x)

    def array(self, x: Any) -> Any:
        """What a Tensor holds: never a Python number, whose dtype would give way to others."""
        x = self.traced(as_operand(x))
        if x.instruction.is_number:
            return self.emit(AS_ARRAY, (x,), {})
        return Traced(self, x.instruction)

    def number(self, x: Any) -> Any:
        """What a Value holds."""
        if x.ndim:
            raise TypeError(f"A Value holds one real number, and this has shape {x.shape}.")
        number = x.number() if x.is_recording else float(x)
        return number if type(untraced(number)) is float else number * 1.0

    def beside_values(self, args: Sequence[Any]) -> Sequence[Any]:
        arrays = any(getattr(x, "ndim", 0) and not isinstance(x, Node) for x in args)
        return [*map(boxed, args)] if arrays else args

    def tensor_op(self, op: Op, args: Sequence[Any], params: Params) -> Tensor:
        seen = [self.traced(arg) for arg in args]
        node = wrap(self.emit(op, seen, params))
        self.made(node)
        if op.rules and tracking.get() and any(map(is_tracked, args)) and node.dtype.kind == "f":
            node._link(op, args, seen, params)
        return node

    def check_watched(self) -> None:
        """A replay could not change a module's attributes, or freeze a node, as this call may have."""
        frozen = any(node.tracked is not old["tracked"] for node, old in self.outside.items())
        self.replayable = self.replayable and not frozen and self.guards.hold(self._watched)
        self.guards.add(*self._watched)

    def changes(self) -> Iterator[tuple[Node, str, Any]]:
        """Each attribute of an outside node that a replay has to set."""
        for (node, attribute), given in self._given.items():
            if getattr(node, attribute) is not given or (
                attribute == "_grad" and node._spent is not None
            ):
                yield node, attribute, getattr(node, attribute)
                if attribute == "_grad":
                    yield node, "_spent", node._spent

    def finish(self, keep: bool) -> None:
        """Put plain numbers back into every node: the new ones, or with `keep=False` the old."""
        changes = list(self.changes()) if keep else []
        for instruction, (node, suffix) in self._lent.items():
            instruction.hint = f"{node.name or self.guards.hints.get(id(node), 'w')}{suffix}"
        for node, before in self.outside.items():
            for attribute, old in before.items():
                if attribute != "tracked" or not keep:
                    setattr(node, attribute, old)
        for node, attribute, new in changes:
            setattr(node, attribute, _own(node, new))
            if isinstance(node, Tensor) and attribute != "_spent":
                setattr(node, f"{attribute}_lent", False)
        for node in self.inside:
            node._data, node._grad = _own(node, node._data), _own(node, node._grad)
            node._spent = None
            if node.op is not None:
                cut_off(node)
        self.inside, self.outside, self._given = {}, {}, {}


def _own(node: Node, x: Any) -> Any:
    """Plain numbers, in memory that no caller holds."""
    if not isinstance(x, Traced):
        return x
    made: Instruction = x.instruction
    if isinstance(node, Value):
        return float(made.value)
    borrowed = made.op is None or not np.asarray(made.value).flags.owndata
    return np.array(made.value, copy=borrowed or None)


def _is_unspent(node: Node) -> bool:
    """A used gradient that has since been zeroed in place counts as cleared."""
    if node._spent is not None and not np.any(node._grad):
        node._spent = None
    return node._spent is None


def _refuse_backward(*args: Any) -> NoReturn:
    raise JitError(
        "This result came out of a jitted function, and has no graph behind it. Call backward() "
        "inside the function. To draw or diagnose it, call the function's .__wrapped__ instead."
    )


_JIT = ops.structural("jit", _refuse_backward, _refuse_backward)
_BEHIND = (Tensor(0.0, requires_grad=True),), Value(0.0)


def cut_off(node: Any) -> Any:
    """Have a backward pass through this node raise, and not silently stop there."""
    if isinstance(node, Tensor):
        node._link(_JIT, _BEHIND[0], (0.0,), {})
    else:
        node._a, node._a_seen, node._b, node._more = _BEHIND[1], 0.0, None, ((), (), {})
        node.op, node.result, node.tracked, node.birth = _JIT, node._data, True, next(births)
    return node
