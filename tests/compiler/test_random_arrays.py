"""Random views, broadcasts and reductions, on arguments whose layout changes from call to call."""

import numpy as np
import pytest

import autograd as ag

DTYPES = [np.float64, np.float64, np.float32, np.float32, np.int64, np.int32, np.uint8, bool]
UNARY = [
    *(np.negative, np.abs, np.tanh, np.square, np.sign, np.ravel, np.squeeze, np.flip),
    *(ag.relu, ag.sigmoid, ag.softplus, ag.softmax, np.transpose, np.sort, np.diagonal),
    *(
        lambda x: x * 1,
        lambda x: x + 0,
        lambda x: 2.5 * x,
        lambda x: np.power(x, 2),
        lambda x: x > 0.5,
    ),
    *(lambda x: x / 2, lambda x: x.clip(-1, 1), lambda x: x[None], lambda x: x[..., None]),
    *(lambda x: x.astype(np.float32), lambda x: x.astype(float), lambda x: x.astype(bool)),
]
BINARY = [
    *(np.add, np.subtract, np.multiply, np.maximum, np.minimum, np.matmul, np.less, np.equal),
    *(np.logical_and, lambda a, b: np.where(a > 0, a, b), lambda a, b: np.concatenate([a, b])),
    *(lambda a, b: a @ b.T, lambda a, b: a.T @ b, lambda a, b: np.stack([a, b], -1)),
]
REDUCTIONS = [np.sum, np.sum, np.max, np.min, np.mean, np.argmax, np.any]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_step(rng, shape):
    """A function of two arrays, the first of this shape."""
    axes = tuple(rng.permutation(len(shape)).tolist())
    cuts = [slice(None), slice(None, None, -1), slice(1, None), slice(None, None, 2), 0, -1]
    key = tuple(pick(rng, cuts) for _ in shape)
    rows = tuple(rng.integers(-n, max(n, 1), 3) for n in shape[: rng.integers(1, 4)])
    unary, reduce, keep = pick(rng, UNARY), pick(rng, REDUCTIONS), bool(rng.integers(2))
    axis = pick(rng, [None, axes[:2], *axes])
    steps = [
        *[pick(rng, BINARY)] * 5,
        *[lambda a, b: unary(a)] * 3,
        *[lambda a, b: reduce(a, axis=axis, keepdims=keep)] * 2,
        lambda a, b: a[key],
        lambda a, b: a[rows],
        lambda a, b: np.transpose(a, axes),
        lambda a, b: a.reshape([shape[i] for i in axes]),
        lambda a, b: np.broadcast_to(a, (2, *(3 if n == 1 else n for n in shape))),
    ]
    return pick(rng, steps)


def numbers(rng, shape, dtype):
    """Eighths, whose sums are exact, so that no comparison hangs on a rounding."""
    return np.asarray(rng.integers(-16, 17, shape) / (8 if np.dtype(dtype).kind == "f" else 1))


def laid_out(rng, shape, dtype):
    x = numbers(rng, shape, dtype)
    x = np.asarray(abs(x) if dtype is np.uint8 else x).astype(dtype)
    layouts = [
        lambda: x,
        lambda: x.copy("F"),
        lambda: np.flip(np.flip(x).copy()),
        lambda: np.stack([x, x], -1)[..., 0],
        lambda: np.broadcast_to(x[:1], shape),
    ]
    x = pick(rng, layouts)() if shape else x
    x.flags.writeable = False
    return x


def random_function(rng, xs, tracked):
    def entered(xs):
        return [ag.Tensor(x, requires_grad=x.dtype.kind == "f") if tracked else x for x in xs]

    values, steps = entered(xs), []
    while len(steps) < 14:
        i, j = rng.integers(len(values), size=2)
        step = random_step(rng, values[i].shape)
        try:
            result = step(values[i], values[j])
        except ValueError, TypeError, IndexError:
            continue
        if result.size < 500 and result.dtype != np.float16:
            values.append(result)
            steps.append((step, i, j))
    wanted = rng.choice(range(len(xs), len(values)), 6, replace=False)

    def function(*xs):
        values = entered(xs)
        for step, i, j in steps:
            values.append(step(values[i], values[j]))
        results = [values[i] for i in wanted]
        if not tracked:
            return results
        results = [x * 1 for x in results]  # some may be the leaves themselves
        leaves = [x for x in values[: len(xs)] if x.requires_grad]
        total = sum((x * x).sum() for x in results + leaves)
        return results + ag.calls.gradients(total, leaves, symbolic=False)

    return function


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(16))
def test_random_array_programs(jit, seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([0, 1, 2, 3, 4, 9], 2, p=[0.03, 0.12, 0.25, 0.25, 0.2, 0.15]).tolist()
    kinds = [
        (
            tuple(pick(rng, [*sizes, 1]) for _ in range(pick(rng, [0, 1, 2, 2, 2, 3]))),
            pick(rng, DTYPES),
        )
        for _ in range(3)
    ]
    function = random_function(rng, [laid_out(rng, *kind) for kind in kinds], tracked=seed % 2)
    jitted = jit(function)
    for _ in range(6):
        xs = [laid_out(rng, *kind) for kind in kinds]
        for ours, theirs in zip(jitted(*xs), function(*xs), strict=True):
            ours, theirs = (x.numpy() if isinstance(x, ag.Tensor) else x for x in (ours, theirs))
            scale = np.abs(np.nan_to_num(theirs * 1.0)).max(initial=1)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5 * scale, strict=True)
    assert jitted.recordings == 2
