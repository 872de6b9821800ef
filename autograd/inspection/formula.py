"""The formula on an edge. It comes from running the op's own rule on symbols in place of numbers."""

import math
from collections.abc import Sequence

import numpy as np

from autograd import ops
from autograd.arrays.methods import ArrayMethods
from autograd.inspection import notation
from autograd.inspection.arithmetic import MOST_DIGITS
from autograd.inspection.notation import ATOM, NEGATION, POWER, PRODUCT, SUM, Math, fill, joined
from autograd.operators import ArrayOperators
from autograd.ops import NO_PARAMS, Numbers, Op, Params, Shape

LONGEST_FORMULA = 72

# For each operator: its template, how tight it is, and how tight each side has to be.
_OPERATORS = {
    ops.add: ("{} + {}", SUM, (SUM, PRODUCT)),
    ops.subtract: ("{} − {}", SUM, (SUM, PRODUCT)),
    ops.multiply: ("{}·{}", PRODUCT, (PRODUCT, POWER)),
    ops.divide: ("{}/{}", PRODUCT, (PRODUCT, POWER)),
    ops.matmul: ("{} @ {}", PRODUCT, (PRODUCT, POWER)),
    ops.negative: ("−{}", NEGATION, (POWER,)),
    ops.square: ("{}²", POWER, (ATOM,)),
    ops.identity: ("{}", ATOM, (ATOM,)),
    ops.astype: ("{}", ATOM, (ATOM,)),
}
_COMPARISONS = (ops.less, ops.less_equal, ops.greater, ops.greater_equal, ops.equal, ops.not_equal)
# Rules fold these into floats. Rounded to three digits, they would hide where they came from.
CONSTANTS = {
    math.log(2): Math("log(2)", r"\mathrm{log}(2)"),
    math.log(10): Math("log(10)", r"\mathrm{log}(10)"),
    math.sqrt(2 * math.pi): Math("sqrt(2·π)", r"\sqrt{2\pi}"),
    math.pi: Math("π", r"{\pi}"),
}


class Term(ArrayOperators, ArrayMethods):
    """A piece of a formula. It carries its numbers along, for their shape and to settle a `where`."""

    __slots__ = ("math", "value")

    def __init__(self, math: Math, value: Numbers) -> None:
        self.math, self.value = math, np.asarray(value)

    @property
    def shape(self) -> Shape:
        return self.value.shape

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return self.value.dtype

    def apply_op(  # type: ignore[override]
        self, op: Op, args: Sequence[Term | Numbers], params: Params = NO_PARAMS
    ) -> Term | Numbers:
        """Write the op down, and leave out what changes nothing, such as a factor of 1."""
        values = list(map(_value, args))
        if op is ops.where and (np.all(values[0]) or not np.any(values[0])):
            return args[1] if np.all(values[0]) else args[2]  # show the case that holds here
        if op in (ops.multiply, ops.divide, ops.power) and _is(args[1], 1):
            return args[0]
        if op is ops.multiply and (_is(args[0], 1) or _is(args[0], 0)):
            return args[1] if args[0] else 0
        return Term(applied(op, args, params), op.kernel(*values, **params))

    def __bool__(self) -> bool:
        raise TypeError("A term is neither true nor false.")


def _value(x: Term | Numbers) -> Numbers:
    return x.value if isinstance(x, Term) else x


def _is(x: object, number: int) -> bool:
    return isinstance(x, int | float) and x == number


def written(x: Term | Numbers) -> Math:
    """A term's formula, or a constant with all the digits that it has."""
    if isinstance(x, Term):
        return x.math
    if isinstance(x, np.float32 | np.float16):
        x = float(str(x))  # 0.01 as it was typed, and not 0.00999999977648
    if isinstance(x, float) and x in CONSTANTS:
        return CONSTANTS[x]
    return notation.numbers(x, MOST_DIGITS)


def applied(op: Op, args: Sequence[Term | Numbers], params: Params) -> Math:
    """How an op prints, on terms and constants."""
    if op is ops.known_cdf:
        args = args[:1]
    parts = [written(arg) for arg in args[:4]]
    if len(args) > 4:
        parts.append(fill("…"))
    if len(parts) > 1:
        parts = [part.within(SUM) for part in parts]
    ndim = np.ndim(_value(args[0]))
    if op in _OPERATORS:
        template, tightness, sides = _OPERATORS[op]
        if op is ops.multiply and all(np.ndim(_value(arg)) for arg in args):
            template = "{} ⊙ {}"
        if tightness == SUM and parts[1].text.startswith("−"):
            parts[1] = parts[1].within(ATOM)
        return fill(template, *map(Math.within, parts, sides), tightness=tightness)
    if op is ops.power:
        base, small = parts[0].within(ATOM), {"2": "{}²", "3": "{}³"}.get(parts[1].text)
        text = fill(small, base) if small else fill("{}^{}", base, parts[1].within(ATOM))
        return Math(text.text, f"{{{base.latex}}}^{{{parts[1].latex}}}", POWER)
    if op in _COMPARISONS:
        return fill(f"[{{}} {op.symbol} {{}}]", *parts)
    if op is ops.linear:
        product = fill(
            "{} @ {}", parts[0].within(PRODUCT), _transposed(parts[1]), tightness=PRODUCT
        )
        return joined(" + ", [product, *parts[2:]]) if parts[2:] else product
    if op is ops.transpose and params["axes"] == (*range(ndim - 2), ndim - 1, ndim - 2):
        return _transposed(parts[0])
    if op is ops.reshape and ndim == 1 and params["shape"] == (np.size(_value(args[0])), 1):
        op, params = ops.index, {"key": (slice(None), None)}
    if op is ops.index:
        return fill("{}[{}]", parts[0].within(ATOM), _code(_key(params["key"])))
    return _called(op, [*parts, *map(_code, _settings(op, ndim, params))])


def _called(op: Op, parts: list[Math], prime: str = "") -> Math:
    return fill(f"{{}}{prime}({{}})", notation.name(op.symbol), joined(", ", parts))


def _transposed(matrix: Math) -> Math:
    return fill("{}ᵀ", matrix.within(ATOM), latex=r"{{{}}}^\top ", tightness=POWER)


def _settings(op: Op, ndim: int, params: Params) -> list[str]:
    """An op's settings as they would be typed, without those that go without saying."""
    if op is ops.einsum:
        return [f"'{','.join(params['terms'])}->{params['output']}'"]
    if op is ops.scatter:
        return [f"at[{_key(params['key'])}]", str(params["shape"])]
    usual = {"keepdims": False, "axis": tuple(range(ndim)) if "keepdims" in params else (ndim - 1,)}
    settings = []
    for key, value in params.items():
        if key != "starts" and (key not in usual or usual[key] != value):
            value = value[0] if key == "axis" and np.shape(value) == (1,) else value
            settings.append(str(value) if key in ("shape", "axes", "classes") else f"{key}={value}")
    return settings


def _key(key: Sequence[object]) -> str:
    def part(x: object) -> str:
        if isinstance(x, slice):
            ends = ["" if end is None else str(end) for end in (x.start, x.stop, x.step)]
            return ":".join(ends if ends[2] else ends[:2])
        if isinstance(x, np.ndarray):
            kind = "mask" if x.dtype == bool else "indices"
            return str(x.tolist()) if 0 < x.size <= 6 else kind
        return "..." if x is ... else str(x)

    return ", ".join(map(part, key)) or "()"


def _code(text: str) -> Math:
    return Math(text, r"\mathrm{" + text.replace("_", r"\_").replace(" ", "~") + "}")


def _spelled_out(op: Op, xs: Sequence[Term | Numbers]) -> list[Term | Numbers]:
    """Constants as terms, so that x/3 gives 1/3. An exponent stays a number, for n − 1."""
    if not op.builtin or (op is ops.power and isinstance(xs[0], Term)):
        return list(xs)
    return [x if isinstance(x, Term) else Term(written(x), x) for x in xs]


@np.errstate(all="ignore")
def derivative(
    op: Op, position: int, delta: Term, y: Term, xs: Sequence[Term | Numbers], params: Params
) -> Math:
    """An elementwise op's local derivative, or what any other op passes back, as a formula."""
    try:
        if op.elementwise:
            formula = written(op.local(position, y, _spelled_out(op, xs), params))
        else:
            formula = written(op.pass_back(position, delta, y, xs, params))
        if len(formula.text) <= LONGEST_FORMULA + sum(len(written(x).text) for x in xs[:4]):
            return formula
    except TypeError, ValueError, AttributeError, LookupError:
        pass  # a learner's rule that only runs on numbers
    return _called(
        op, [written(x).within(SUM) for x in xs] if op.elementwise else [delta.math], prime="′"
    )
