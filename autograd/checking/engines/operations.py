"""Each way of using a node that can be checked: `a - b`, `a - 2`, `2 - a`, `a.tanh()`."""

from collections.abc import Callable
from dataclasses import dataclass

from autograd import ops
from autograd.ops import Op

_CONSTANTS = (3, 2, -1, 0.5, -2.5, 1, 0)


@dataclass(frozen=True, eq=False)
class Operation:
    """One way to write an op, and the method of the learner's class that Python calls for it."""

    method: str
    template: str
    op: Op
    domain: Callable[..., bool] = lambda *xs: True
    """Whether these numbers are well away from any kink or pole, where engines may differ."""
    constant_at: int | None = None
    """The position of the operand that is a plain number."""
    constants: tuple[float, ...] = _CONSTANTS

    @property
    def node_positions(self) -> list[int]:
        """The positions of the operands that are nodes."""
        return [i for i in range(len(self.op.rules)) if i != self.constant_at]

    def title(self, code: str = "") -> str:
        """`3 - a` (__rsub__)"""
        written = f"`{code or self}`"
        return f"{written} ({self.method})" if self.method.startswith("_") else written

    def __str__(self) -> str:
        operands = ["a", "b"][: len(self.node_positions)]
        if self.constant_at is not None:
            operands.insert(self.constant_at, str(self.constants[0]))
        return self.template.format(*operands)


def _operator(
    name: str, symbol: str, op: Op, domain: Callable[..., bool] = lambda a, b: True
) -> list[Operation]:
    template = f"{{}} {symbol} {{}}"
    return [
        Operation(f"__{name}__", template, op, domain),
        Operation(f"__{name}__", template, op, domain, constant_at=1),
        Operation(f"__r{name}__", template, op, domain, constant_at=0),
    ]


def _method(op: Op, domain: Callable[..., bool] = lambda x: True) -> Operation:
    return Operation(op.name, f"{{}}.{op.name}()", op, domain)


def _is_positive(x: float, *others: float) -> bool:
    return x >= 0.1


def _is_clear_of_zero(x: float) -> bool:
    return abs(x) >= 0.1


def _has_whole_power(x: float, n: float) -> bool:
    return n >= 1 or _is_clear_of_zero(x)


OPERATIONS = [
    *_operator("add", "+", ops.add),
    *_operator("mul", "*", ops.multiply),
    *_operator("sub", "-", ops.subtract),
    *_operator("truediv", "/", ops.divide, lambda a, b: _is_clear_of_zero(b)),
    Operation("__pow__", "{} ** {}", ops.power, _has_whole_power, 1, (3, 2, -1, -2, 1, 0)),
    Operation("__pow__", "{} ** {}", ops.power, _is_positive, 1, (0.5, 1.5, -0.5)),
    Operation("__pow__", "{} ** {}", ops.power, _is_positive),
    Operation("__rpow__", "{} ** {}", ops.power, _is_positive, 0, (3, 2, 0.5)),
    Operation("__neg__", "-{}", ops.negative),
    Operation("__abs__", "abs({})", ops.absolute, _is_clear_of_zero),
    _method(ops.exp),
    _method(ops.log, _is_positive),
    _method(ops.sqrt, _is_positive),
    _method(ops.tanh),
    _method(ops.relu, _is_clear_of_zero),
    _method(ops.sigmoid),
    _method(ops.softplus),
    _method(ops.sin),
    _method(ops.cos),
]


def on_nodes(op: Op) -> Operation:
    """The way to write an op with no plain number."""
    return next(each for each in OPERATIONS if each.op is op and each.constant_at is None)
