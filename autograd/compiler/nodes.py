"""The nodes within a function's reach. They lend their numbers, and get their new ones at the end."""

from collections.abc import Collection, Iterator
from typing import NoReturn

import numpy as np

from autograd import ops
from autograd.compiler.places import Slot
from autograd.compiler.program import Instruction
from autograd.compiler.scope import Scope, hint_for
from autograd.compiler.traced import Traced
from autograd.compiler.tripwire import Tripwire
from autograd.graph import Node
from autograd.hooks.replaying import JitError
from autograd.tensor import Tensor
from autograd.value import Value

_NUMBERS = ("raw_data", "raw_grad")
_LOANS = {"raw_data": "data_is_lent", "raw_grad": "grad_is_lent"}


class Loan:
    """One leaf from outside, with stand-ins for its numbers."""

    def __init__(self, node: Node, name: str, scope: Scope) -> None:
        self.node, self.tape = node, scope.tape
        self.text = self.tape.guards.names.name(node)
        if isinstance(node, Tensor):
            node.notice_zeroing()
        loans = _LOANS.values() if isinstance(node, Tensor) else ()
        self.before = {a: getattr(node, a) for a in (*_NUMBERS, "grad_sources", "tracked", *loans)}
        self.given: dict[str, object] = {}
        hint = node.name or hint_for(name)
        for attribute, suffix in zip(_NUMBERS, ("", "_grad"), strict=True):
            numbers = getattr(node, attribute)
            if attribute == "raw_data" or node.read_grad() is not None:
                numbers = self.tape.input(
                    numbers, f"{self.text}.{attribute}", f"{hint}{suffix}", self.tape.of_nodes
                )
            self.given[attribute] = numbers
        for attribute, value in (self.given | dict.fromkeys(loans, False)).items():
            setattr(node, attribute, value)

    def has_changed(self, attribute: str) -> bool:
        if attribute == "raw_grad" and self.node.grad_sources is not self.before["grad_sources"]:
            return True
        return getattr(self.node, attribute) is not self.given[attribute]

    def guards(self, used: Collection[Instruction]) -> Iterator[str]:
        """What the recording took for granted about it."""
        guards, node, grad = self.tape.guards, self.text, self.given["raw_grad"]
        yield f"{node}.tracked is {self.before['tracked']}"
        if isinstance(self.node, Tensor):
            yield from guards.like(f"{node}.raw_data", self.before["raw_data"])
        if isinstance(grad, Traced) and grad.instruction not in used:
            return  # it was cleared unread, or left alone, so it does not matter
        if isinstance(self.node, Tensor):
            yield f"({node}.raw_grad is None) is {grad is None}"
        if isinstance(self.node, Tensor) and grad is not None:
            yield from guards.like(f"{node}.raw_grad", self.before["raw_grad"])
            yield f"(not {node}.grad_is_lent or {node}.notice_zeroing() is None)"
        yield f"{node}.grad_sources == {guards.names.name(self.before['grad_sources'])}"

    def stores(self, attribute: str, numbers: str) -> list[str]:
        """Python that gives it new numbers."""
        lines = [f"{self.text}.{attribute} = {numbers}"]
        if attribute == "raw_grad":
            sources = self.tape.guards.names.name(self.node.grad_sources)
            lines.append(f"{self.text}.grad_sources = {sources}")
        if isinstance(self.node, Tensor) and attribute == "raw_data":
            return [f"if {self.text}.data_is_lent: {self.text}.write_data({numbers})", *lines]
        if isinstance(self.node, Tensor):
            lines.append(f"{self.text}.grad_is_lent = False")
        return lines

    def end(self, keep: bool) -> None:
        """Put plain numbers back: the new ones, or with `keep=False` the old."""
        node = self.node
        new = {a: plain(node, getattr(node, a)) for a in _NUMBERS if keep and self.has_changed(a)}
        sources, tracked = node.grad_sources, node.tracked
        for attribute, old in self.before.items():
            setattr(node, attribute, old)
        if "raw_data" in new:
            node.write_data(new["raw_data"])
        if "raw_grad" in new:
            node.raw_grad, node.grad_sources = new["raw_grad"], sources
            if isinstance(node, Tensor):
                node.grad_is_lent = False
        if keep:
            node.tracked = tracked


def refuse_if_used(node: Node, scope: Scope) -> None:
    """For a node from outside that has a graph behind it."""
    refusal = (
        f"The function uses {node.called()}, which was computed outside it and has a graph "
        "behind it. Compute it inside, or use .detach() of it."
    )
    for attribute in ("raw_data", "inputs"):
        place = Slot("", node, attribute)
        scope.also_lay(place, Tripwire(place.value, "", refusal))


def settle(node: Node) -> None:
    """Give plain numbers to a node that the function has made and stored."""
    node.raw_data, node.raw_grad = plain(node, node.raw_data), plain(node, node.raw_grad)
    if node.op is not None:
        cut_off(node)


def plain(node: Node | None, x: object) -> object:
    """The numbers of a stand-in, in memory that no caller holds."""
    if not isinstance(x, Traced):
        return x
    made = x.instruction
    if isinstance(node, Value):
        return float(made.value)
    if node is None and not isinstance(made.value, np.ndarray):
        return made.value
    borrowed = made.op is None or not np.asarray(made.value).flags.owndata
    return np.array(made.value, copy=borrowed or None)


def _refuse_backward(*args: object) -> NoReturn:
    raise JitError(
        "This result came out of a jitted function, and has no graph behind it. Call backward() "
        "inside the function. To draw or diagnose it, call the function's .__wrapped__ instead."
    )


_JIT = ops.structural("jit", _refuse_backward, _refuse_backward)
_BEHIND_A_TENSOR, _BEHIND_A_VALUE = (Tensor(0.0, requires_grad=True),), (Value(0.0),)


def cut_off[Kind: Node](node: Kind) -> Kind:
    """Have a backward pass through this node raise, and not silently stop there."""
    node.link(_JIT, _BEHIND_A_TENSOR if isinstance(node, Tensor) else _BEHIND_A_VALUE, (0.0,))
    node.is_step = True
    return node
