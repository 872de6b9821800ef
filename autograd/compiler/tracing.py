"""One call of a function, with stand-ins in its arguments and in everything that it can reach."""

import functools
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from types import MethodType

import numpy as np

from autograd.compiler import kinds
from autograd.compiler.arguments import Arguments, StandIns
from autograd.compiler.nodes import Loan, plain, refuse_if_used, settle
from autograd.compiler.places import Place
from autograd.compiler.program import CALL, CHECK
from autograd.compiler.reach import Reach
from autograd.compiler.scope import Scope, Volatile, rebuilt
from autograd.compiler.tape import Tape
from autograd.compiler.traced import Traced
from autograd.compiler.tripwire import Tripwire, unwrapped
from autograd.compiler.undoing import restore
from autograd.graph import Node, setting
from autograd.hooks.replaying import JitError, recorder
from autograd.ops import Rule
from autograd.tensor import Tensor
from autograd.value import Value


class Tracing(Tape):
    def __init__(self, function: Rule, given: Arguments, volatile: Volatile) -> None:
        super().__init__()
        self._function, self._given = function, given
        self._roots: list[object] = [function, *given.objects]
        self.scope = Scope(self._roots, self, volatile)
        self.refusals: list[JitError] = []
        self.loans: dict[Node, Loan] = {}
        self.changed: list[Place] = []
        """The Python state that the function has changed."""

    def run(self) -> object:
        """Call the function. Whatever happens, `finish` has to follow."""
        scope = self.scope
        for node, name in scope.reach.nodes.items():
            if node.op is None:
                self.loans[node] = Loan(node, name, scope)
            else:
                refuse_if_used(node, scope)
            if not scope.reach.your_names.isdisjoint({"name", "label"}):
                self.guards.add(
                    f"{self.guards.names.name(node)}.name == {self.guards.names.name(node.name)}"
                )
        try:
            with scope.laid(), setting(recorder, self):
                function, *objects = self._roots
                assert callable(function)
                stand_ins = StandIns(self._given, objects, self)
                args, kwargs = stand_ins.arguments(_parameter_names(self._function))
                result = function(*args, **kwargs)
        finally:
            self.changed = scope.changed()
            if self.refusals:  # the function may have caught it, or numpy made another error of it
                raise self.refusals[0]
        stand_ins.check_unchanged()
        frozen = any(
            node.tracked is not loan.before["tracked"] for node, loan in self.loans.items()
        )
        self.replayable = self.replayable and not self.changed and not frozen
        return result

    def finish(self, keep: bool) -> None:
        """Leave no stand-in behind. With `keep=False`, undo the call."""
        self.is_open = False
        for loan in self.loans.values():
            loan.end(keep)
        if not keep:
            restore(self.changed)
        elif self.changed:  # it has stored something, such as an optimizer's memory
            after = Reach(self._roots)
            for node in after.nodes.keys() - self.scope.reach.nodes.keys():
                settle(node)
            for place in after.places.values():
                if (real := _real(place.value)) is not place.value:
                    place.set(real)

    # What `hooks` asks for.

    @contextmanager
    def looking_away(self) -> Iterator[None]:
        numbers = [(node.raw_data, node.raw_grad) for node in self.loans]
        with self.scope.lifted(), setting(recorder, None):
            yield
        for node, (data, grad) in zip(self.loans, numbers, strict=True):
            if node.raw_data is not data or node.raw_grad is not grad:
                self.replayable = False

    def afresh(self, function: Rule, args: Sequence[object]) -> object:
        function, *given = map(unwrapped, (function, *args))  # type: ignore[assignment]
        wrappers = [self._wrapper(x) for x in given]
        given = [
            x.raw_data if isinstance(x, Node) and w else x
            for x, w in zip(given, wrappers, strict=True)
        ]
        if kinds.home(getattr(function, "__func__", function)) != "pure":
            self._refuse_hidden_arguments(
                [function, *(x for x in given if not isinstance(x, Traced))]
            )
        if any(wrappers):
            function = functools.partial(_on_copies, function, wrappers)
        with self.looking_away():
            return self.call(CALL, function, given)

    def _wrapper(self, x: object) -> Rule | None:
        """What makes an argument of `afresh` from a replay's numbers, whose memory is used again."""
        if isinstance(x, Node) and x not in self.scope.reach.nodes:
            return (
                Tensor if isinstance(x, Tensor) else functools.partial(Value, requires_grad=False)
            )
        return np.copy if isinstance(x, Traced) and x.ndim else None

    def _refuse_hidden_arguments(self, roots: list[object]) -> None:
        with self.scope.lifted():
            inside = Reach(roots)
        nodes = [node.raw_data for node in inside.nodes.keys() - self.scope.reach.nodes.keys()]
        if any(type(x) is Traced for x in (*inside.seen.values(), *nodes)):
            raise JitError(
                "What afresh calls holds a value of this one call, in its closure or in a list, and "
                "a replay would give it that old value again. Make it an argument of afresh."
            )

    def check(self, function: Rule, args: Sequence[object]) -> None:
        with setting(recorder, None):
            self.call(CHECK, function, list(map(unwrapped, args)))

    def keep_live(self, settings: object, keys: Collection[str]) -> None:
        for key in keys:
            self.scope.keep_live(settings, key)


def _on_copies(function: Rule, wrappers: Sequence[Rule | None], *args: object) -> object:
    return function(*(wrap(x) if wrap else x for wrap, x in zip(wrappers, args, strict=True)))


def _real(x: object) -> object:
    if type(x) is Tripwire:
        return unwrapped(x)
    if isinstance(x, (tuple, functools.partial)):
        parts = kinds.fixed_parts(x) or []
        real = list(map(_real, parts))
        return x if all(a is b for a, b in zip(parts, real, strict=True)) else rebuilt(x, real)
    return plain(None, x)


def _parameter_names(function: Rule) -> tuple[str, ...]:
    code = getattr(function, "__code__", None)
    first = 1 if isinstance(function, MethodType) else 0
    return code.co_varnames[first : code.co_argcount] if code else ()
