"""A replay gives the eager result at ±inf, NaN, ±0, huge and tiny numbers, and on long sums."""

import itertools

import numpy as np
import pytest

import autograd as ag
from autograd import ops

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LITERALS = [0, -0.0, 1, -1, 2, 3, 0.5, -0.5, 1e300, np.inf, -np.inf, np.nan]
WITH_SETTINGS = {ops.astype, ops.leaky_relu, ops.elu}
ON_INTEGERS = {ops.bitwise_and, ops.bitwise_or, ops.invert}
ELEMENTWISE = [op for op in ops.TABLE if op.elementwise and op not in WITH_SETTINGS | ON_INTEGERS]
UNARY = [op for op in ELEMENTWISE if (len(op.rules) or op.kernel.nin) == 1]
BINARY = [op for op in ELEMENTWISE if (len(op.rules) or op.kernel.nin) == 2]
# Which of two equal zeros these pick is left open by numpy, and differs between processors.
EITHER_ZERO = ("maximum", "minimum", "clip", "max", "min")


def specials(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 3, info.max, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def pairs(dtype):
    return [x.ravel() for x in np.meshgrid(specials(dtype), specials(dtype))]


def flat(result):
    if isinstance(result, ag.Tensor):
        return result.numpy().ravel()
    return np.ravel([value.data for value in result] if isinstance(result, list) else result)


def differences(jit, function, *args, either_zero=EITHER_ZERO):
    """The names of the results that a replay gets wrong, each with its first wrong number."""
    jitted = jit(function)
    for _ in range(3):
        replayed = jitted(*args)
    assert jitted.recordings == 2
    found = {}
    for name, eager in function(*args).items():
        ours, theirs = flat(replayed[name]), flat(eager)
        assert ours.dtype == theirs.dtype, name
        ours, theirs, info = ours * 1.0, theirs * 1.0, np.finfo((theirs * 1.0).dtype)
        same = np.isclose(ours, theirs, 8 * info.eps, 2 * info.smallest_subnormal, equal_nan=True)
        if name.split()[0] not in either_zero:
            same &= (theirs != 0) | (np.signbit(ours) == np.signbit(theirs))
        if not same.all():
            first = np.argmin(same)
            found[name] = f"at {first}: {ours[first]}, and eagerly {theirs[first]}"
    return found


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_op(jit, dtype):
    def function(a, b):
        results = {op.name: op(a) for op in UNARY} | {op.name: op(a, b) for op in BINARY}
        return results | {
            "where": np.where(a, b, -b),
            "clip": np.clip(a, b, 1),
            "clip from above": np.clip(a, -1, b),
            "leaky_relu": ops.leaky_relu(a, slope=0.1),
            "elu": ops.elu(a, alpha=1.0),
            **{f"astype {kind}": a.astype(kind) for kind in ("float32", "float64", "bool")},
        }

    assert differences(jit, function, *pairs(dtype)) == {}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_shortcut_for_a_literal(jit, dtype):
    def function(x):
        results = {}
        shortened = [ops.add, ops.subtract, ops.multiply, ops.divide, ops.power, ops.less]
        for op, number in itertools.product(shortened, LITERALS):
            results[f"{op} of x and {number}"] = op(x, number)
            results[f"{op} of {number} and x"] = op(number, x)
        return results

    assert differences(jit, function, specials(dtype)) == {}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("exponent", [0.5, np.array(0.5), np.array([0.5], np.float32)], ids=repr)
def test_a_number_that_is_an_argument(jit, dtype, exponent):
    def function(x, n):
        x, spread = ag.Tensor(x), np.broadcast_to(ag.Tensor(n), x.shape)
        return {"power": x**n, "spread power": x**spread, "product": x * spread}

    assert differences(jit, function, specials(dtype), exponent) == {}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_reductions_and_products(jit, dtype):
    def function(rows, x):
        results = {}
        for reduce in (np.sum, np.mean, np.max, np.min):
            results[f"{reduce.__name__} of rows"] = reduce(rows, axis=1)
            results[f"{reduce.__name__} of columns"] = reduce(rows.T * 1.5, axis=0)
            results[f"{reduce.__name__} of one"] = reduce(x[:, None], axis=1, keepdims=True)
        column, zero = x[:, None], x[:1, None]
        return results | {
            "product outer": column @ column.T,
            "product with a zero": column @ zero,
            "product of a zero": zero @ column.T,
        }

    rows = np.stack(pairs(dtype), axis=1)
    either_zero = (*EITHER_ZERO, "product")
    assert differences(jit, function, rows, specials(dtype), either_zero=either_zero) == {}


@pytest.mark.parametrize("copies", [1, 17])
def test_each_op_on_values(jit, copies):
    """With many copies, like ops are done together on arrays."""

    def function(xs):
        xs = [ag.Value(x) for x in xs[:copies]]
        results = {op.name: [op(x) for x in xs] for op in UNARY if op.rules}
        for op in (op for op in BINARY if op.rules):
            results[f"{op} of itself"] = [op(x, x) for x in xs]
            results[f"{op} of another"] = [op(x, y) for x in xs for y in xs]
        results["power 0.5"] = [(x * 2) ** 0.5 for x in xs]
        results["power 3"] = [(x * 2 * 2) ** 3 for x in xs]
        results["divide by zeros"] = [(x * 3) / zero for x in xs for zero in (0.0, -0.0)]
        return results

    assert differences(jit, function, np.roll(specials(float), 2)) == {}


LONG = 300_000
SUMS = {
    "broadcast": ((LONG, 3), lambda x: (x * x[0]).mean()),
    "broadcast the other way": ((LONG, 3), lambda x: (x * x[:, :1]).sum()),
    "sliced": ((LONG, 3), lambda x: x[:, :2].sum()),
    "turned": ((3, LONG), lambda x: (x.T * x[:, 0]).sum()),
    "rows": ((3, LONG), lambda x: (x * x).sum(1)),
    "columns": ((200, 3), lambda x: (x * x).sum(0)),
    "outer and inner axes": ((40, 2, 5000), lambda x: (x * x).sum((0, 2))),
    "long product": ((1, 6000), lambda x: x @ x.T),
    "wide product": ((700, 8), lambda x: x[:, :1].T @ x),
}


@pytest.mark.parametrize("name", SUMS)
def test_a_long_sum_keeps_its_digits(jit, name):
    shape, function = SUMS[name]
    x, jitted = np.full(shape, 0.1, np.float32), jit(function)
    exact = function(x.astype(float))
    eager_error = np.max(abs(function(x) / exact - 1))
    for _ in range(3):
        replayed = jitted(x)
    assert (jitted.recordings, replayed.dtype) == (2, np.float32)
    assert np.max(abs(replayed / exact - 1)) <= eager_error + 2e-7
