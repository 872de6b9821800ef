"""The one table of cases that drives the tests of every op and every numpy function."""

import math
from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import autograd as ag
from autograd import ops
from autograd.testing import axes, broadcastable_tensors, indices, shapes, tensors


@dataclass
class Case:
    """`f` runs on Tensors and on plain arrays alike. `reference` is numpy's answer, if that differs."""

    f: object
    inputs: object
    reference: object = None
    elementwise: bool = False


def each(f, count=1, low=-3, high=3, reference=None):
    return Case(f, broadcastable_tensors(count, low, high), reference, elementwise=True)


def on(f, *input_shapes, low=-3, high=3, reference=None):
    return Case(f, st.tuples(*(tensors(s, low, high) for s in input_shapes)), reference)


class Setting:
    """A drawn argument that is not differentiated. It is bound to the function."""

    def __init__(self, value):
        self.value = value

    def __repr__(self):
        return repr(self.value)


def drawn(f, setting_for, shape=None, reference=None):
    """A case with a drawn setting, such as an axis: f(x, setting)."""
    xs = tensors(shapes() if shape is None else shape)
    inputs = xs.flatmap(lambda x: st.tuples(st.just(x), setting_for(x).map(Setting)))
    return Case(f, inputs, reference)


def reduction(f, reference=None, min_side=1):
    def settings(x):
        return st.fixed_dictionaries({"axis": axes(x.ndim), "keepdims": st.booleans()})

    expected = reference and (lambda x, kw: reference(x, **kw))
    return drawn(lambda x, kw: f(x, **kw), settings, shapes(min_side=min_side), expected)


def one_axis(f, none=True, reference=None):
    def axis(x):
        return st.integers(-x.ndim, x.ndim - 1) | (st.none() if none else st.nothing())

    return drawn(f, axis, shapes(1, 3, 1, 5).filter(lambda s: np.prod(s) < 20), reference)


def np_softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def np_normal_cdf(x):
    return np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


def regular(a):
    return a + 12 * np.eye(a.shape[-1])


LABELS = np.array([2, 0, 2])
MASK = np.array([True, False, True])

CASES = {
    **{
        name: each(getattr(np, name))
        for name in [
            "positive",
            "negative",
            "abs",
            "sign",
            "floor",
            "ceil",
            "square",
            "exp",
            "exp2",
            "expm1",
            "sin",
            "cos",
            "arctan",
            "sinh",
            "cosh",
            "tanh",
            "arcsinh",
        ]
    },
    **{
        name: each(getattr(np, name), low=0.1, high=10)
        for name in ["sqrt", "cbrt", "reciprocal", "log", "log2", "log10", "log1p"]
    },
    **{
        name: each(getattr(np, name), low=-0.9, high=0.9)
        for name in ["tan", "arcsin", "arccos", "arctanh"]
    },
    **{
        name: each(getattr(np, name), 2)
        for name in ["add", "subtract", "multiply", "logaddexp", "hypot"]
    },
    **{name: each(getattr(np, name), 2, 0.2, 3) for name in ["divide", "power", "arctan2"]},
    "arccosh": each(np.arccosh, low=1.1, high=10),
    "cbrt of negatives": each(np.cbrt, low=-5, high=-0.1),
    "maximum": each(lambda a, b: np.maximum(a, b + 0.1), 2),
    "minimum": each(lambda a, b: np.minimum(a, b + 0.1), 2),
    "mod": each(lambda a, b: (a - 1.77) % b, 2, 0.2, 3),
    "floor_divide": each(lambda a, b: (a + 0.13) // b, 2, 0.2, 3),
    "integer power": each(lambda x: x**3 + x**2 + x**1 + x**0),
    "power of a number": each(lambda x: 2.0**x),
    "clip": each(lambda x, a, b: np.clip(x, a - 0.3, b + 0.2), 3),
    "clip from one side": each(lambda x: np.clip(x, -0.7, None) + np.clip(x, None, 0.7)),
    "where": each(lambda c, a, b: np.where(c > 0.1, a, b) * 1.0, 3),
    "where on a number": each(lambda c, a: np.where(c + 5, a, 2.0), 2),
    "sigmoid": each(ag.sigmoid, reference=lambda x: 1 / (1 + np.exp(-x))),
    "relu": each(ag.relu, reference=lambda x: x * (x > 0)),
    "softplus": each(ag.softplus, reference=lambda x: np.log(1 + np.exp(x))),
    "step": each(ops.step, reference=lambda x: 1.0 * (x > 0)),
    "leaky_relu": each(
        lambda x: ops.leaky_relu(x, slope=0.2), reference=lambda x: np.where(x > 0, x, 0.2 * x)
    ),
    "elu": each(
        lambda x: ops.elu(x, alpha=1.5), reference=lambda x: np.where(x > 0, x, 1.5 * np.expm1(x))
    ),
    "normal_cdf": each(ops.normal_cdf, reference=np_normal_cdf),
    "known_cdf": each(lambda x: ops.known_cdf(x, ops.gelu(x)), reference=np_normal_cdf),
    "gelu": each(ops.gelu, reference=lambda x: x * np_normal_cdf(x)),
    "windows": on(
        lambda x: ops.windows(x, size=(2, 2), stride=(1, 2), padding=(0, 1), fill=0),
        (2, 1, 3, 2),
        reference=lambda x: sliding_window_view(np.pad(x, [(0, 0)] * 3 + [(1, 1)]), (2, 2), (2, 3))[
            :, :, :, ::2
        ].transpose(1, 4, 5, 2, 3, 0),
    ),
    "overlap_add": on(
        lambda x: ops.overlap_add(x, shape=(1, 1, 1, 3), stride=(1, 1), padding=(0, 0)),
        (1, 1, 2, 1, 2, 1),
        reference=lambda x: (x.ravel() @ np.eye(3)[[0, 1, 1, 2]]).reshape(1, 1, 1, 3),
    ),
    "first_max": on(
        lambda x: ops.first_max(x + np.arange(3) / 7, axis=1),
        (2, 3),
        reference=lambda x: (x + np.arange(3) / 7).max(1),
    ),
    "binary_cross_entropy": each(
        ops.binary_cross_entropy,
        2,
        0.05,
        0.95,
        lambda p, t: -t * np.log(p) - (1 - t) * np.log(1 - p),
    ),
    "logistic_loss": each(ops.logistic_loss, 2, reference=lambda z, t: np.logaddexp(0, z) - z * t),
    # Reductions.
    "sum": reduction(np.sum, min_side=0),
    "prod": reduction(np.prod, min_side=0),
    **{name: reduction(getattr(np, name)) for name in ["mean", "max", "min", "var"]},
    "std": on(lambda x: np.std(x + np.arange(3), -1), (2, 3)),
    "std of all": on(lambda x: np.std(x, ddof=1, keepdims=True), (2, 3)),
    "var with ddof": on(lambda x: np.var(x, (0, -1), ddof=1), (2, 1, 3)),
    "cumsum": one_axis(np.cumsum),
    "cumprod": one_axis(np.cumprod),
    "diff": one_axis(lambda x, axis: np.diff(x, 2, axis), none=False),
    "softmax": one_axis(ag.softmax, reference=np_softmax),
    "log_softmax": one_axis(ag.log_softmax, reference=lambda x, a: np.log(np_softmax(x, a))),
    "logsumexp": reduction(ag.logsumexp, lambda x, **kw: np.log(np.sum(np.exp(x), **kw))),
    "cross_entropy": on(
        lambda x: ops.cross_entropy(x, LABELS),
        (3, 4),
        reference=lambda x: -np.log(np_softmax(x, 1))[[0, 1, 2], LABELS],
    ),
    # Shapes.
    "index": drawn(lambda x, key: x[key], lambda x: indices(x.shape), shapes(min_side=0)),
    "several picks put back": on(
        lambda a, b: ops.put_back([(a, (slice(1, None),)), (b, (np.array([0, 0, 2]),))], (3,)),
        (2,),
        (3,),
    ),
    "mixed index": on(
        lambda x: x[[0, 0, 1], :, MASK.nonzero()[0][:1]] + x[1, ..., MASK].sum(), (2, 2, 3)
    ),
    "reshape": on(lambda x: np.reshape(x, (3, -1)) + x.reshape(3, 2), (2, 3)),
    "ravel": on(np.ravel, shapes(min_side=0)),
    "copy": on(np.copy, shapes()),
    "astype": on(lambda x: np.astype(x, np.float64), (2,)),
    "squeeze": on(lambda x: np.squeeze(x) + np.squeeze(x, -1), (1, 3, 1)),
    "expand_dims": on(lambda x: np.expand_dims(x, (0, -1)), shapes()),
    **{f"atleast_{n}d": on(getattr(np, f"atleast_{n}d"), shapes()) for n in (1, 2, 3)},
    "transpose": on(lambda x: np.transpose(x, (-1, 0, 1)), (2, 3, 2)),
    "transpose all": on(lambda x: x.T, shapes(min_side=0)),
    "matrix_transpose": on(np.matrix_transpose, (2, 1, 3)),
    "swapaxes": on(lambda x: np.swapaxes(x, 0, -1), shapes(1)),
    "moveaxis": on(lambda x: np.moveaxis(x, (0, 1), (-1, 0)), (2, 3, 1)),
    "broadcast_to": on(
        lambda x: np.broadcast_to(x, (2, 2, 3)), st.sampled_from([(), (2, 1), (3,)])
    ),
    "concatenate": on(lambda a, b: np.concatenate([a, np.ones((2, 1)), b, a], -1), (2, 2), (2, 0)),
    "concatenate flat": on(lambda a, b: np.concatenate([a, b], axis=None), (2, 2), ()),
    "stack": on(lambda a, b: np.stack([a, b], -1), (2, 2), (2, 2)),
    "stack of numbers": on(lambda a, b: np.stack([a, 1.0, b]), (), ()),
    **{
        name: on(lambda x, name=name: getattr(np, name)([x, 2 * x]), shapes(0, 2))
        for name in ["hstack", "vstack", "dstack", "column_stack"]
    },
    **{
        name: on(lambda x, name=name: getattr(np, name)(x, 2), (2, 2, 2))
        for name in ["split", "hsplit", "vsplit", "dsplit"]
    },
    "split at places": on(lambda x: np.split(x, [1, 1, -1, 9], axis=-1), (2, 4)),
    "array_split": on(lambda x: np.array_split(x, 3), (5,)),
    "unstack": on(lambda x: np.unstack(x, axis=-1), (2, 3)),
    "flip": drawn(np.flip, lambda x: axes(x.ndim), shapes(min_side=0)),
    "fliplr": on(np.fliplr, (2, 3)),
    "flipud": on(np.flipud, (2, 3)),
    "roll": one_axis(lambda x, axis: np.roll(x, 2, axis)),
    "tile": on(lambda x: np.tile(x, (2, 1, 2)), shapes(0, 2)),
    "repeat": one_axis(lambda x, axis: np.repeat(x, 2, axis)),
    "repeat unevenly": on(lambda x: np.repeat(x, [0, 3, 1]), (3,)),
    "pad": on(lambda x: np.pad(x, ((1, 0), (2, 1)), constant_values=((1, 2), (3, 4))), (2, 2)),
    "pad with zeros": on(lambda x: np.pad(x, 1), shapes(1, 2, 0)),
    **{
        f"pad {mode}": on(lambda x, mode=mode: np.pad(x, (2, 1), mode), (3,))
        for mode in ["edge", "reflect", "symmetric", "wrap"]
    },
    "sort": one_axis(lambda x, axis: np.sort(x + np.arange(x.size).reshape(x.shape) / 7, axis)),
    "diag of a vector": on(lambda x: np.diag(x, -1), (3,)),
    "diag of a matrix": on(lambda x: np.diag(x, 1), (3, 3)),
    "diagonal": on(lambda x: np.diagonal(x, 1, -1, 0), (3, 2, 2)),
    "tril": on(lambda x: np.tril(x, -1), shapes(1)),
    "triu": on(lambda x: np.triu(x, 1), shapes(1)),
    "take": on(lambda x: np.take(x, [[2, 0], [0, -1]], 1), (2, 3)),
    "take_along_axis": on(lambda x: np.take_along_axis(x, LABELS[:, None], 1), (3, 3)),
    # Linear algebra.
    **{
        f"matmul {a} {b}": on(np.matmul, a, b)
        for a in [(3,), (2, 3), (2, 1, 3), (2, 1, 2, 3), (0, 3)]
        for b in [(3,), (3, 2), (2, 3, 1)]
    },
    **{
        f"{f.__name__} {a} {b}": on(f, a, b)
        for f in (np.dot, np.inner)
        for a, b in [((), (2,)), ((2,), (2,)), ((3, 2), (2, 2)), ((2, 1, 2), (3, 2, 2))]
    },
    "outer": on(np.outer, (2, 1), (3,)),
    "tensordot": on(np.tensordot, (2, 1, 3), (1, 3, 2)),
    "tensordot on axes": on(lambda a, b: np.tensordot(a, b, ([0, -1], [1, 0])), (2, 2, 3), (3, 2)),
    "tensordot on none": on(lambda a, b: np.tensordot(a, b, 0), (2,), (3,)),
    **{
        f"einsum {spec}": on(lambda *xs, spec=spec: np.einsum(spec, *xs), *sizes)
        for spec, sizes in {
            "ij,jk->ik": [(2, 3), (3, 2)],
            "ba, ac": [(2, 3), (3, 2)],
            "ii": [(3, 3)],
            "iji->ij": [(2, 3, 2)],
            "ij,k->i": [(2, 3), (2,)],
            "...ij,...j->...i": [(2, 1, 2, 2), (3, 2)],
            "ij,ij->j": [(1, 3), (2, 3)],
            "i,i,i,->": [(2,), (2,), (2,), ()],
            "i...": [(2, 3)],
        }.items()
    },
    "trace": on(lambda x: np.trace(x, 1), (3, 3, 2)),
    "norm": on(lambda x: np.linalg.norm(x + 0.3), shapes()),
    **{
        f"norm {order} over {axis}": on(
            lambda x, order=order, axis=axis: np.linalg.norm(
                x + np.arange(1, 7).reshape(2, 3) / 7, order, axis
            ),
            (2, 3),
        )
        for axis, orders in {-1: [1, 2, 3, np.inf, -np.inf], None: ["fro", 1, -1, np.inf]}.items()
        for order in orders
    },
    **{
        f"solve {a} {b}": on(lambda a, b: np.linalg.solve(regular(a), b), a, b)
        for a, b in [((3, 3), (3,)), ((2, 2), (2, 2, 1)), ((2, 2, 2), (2,))]
    },
    "inv": on(lambda a: np.linalg.inv(regular(a)), (2, 2, 2)),
    "det": on(lambda a: np.linalg.det(regular(a)), st.sampled_from([(1, 1), (3, 3), (2, 2, 2)])),
    "cofactors": on(
        lambda a: ops.cofactors(regular(a)),
        (3, 3),
        reference=lambda a: np.linalg.det(regular(a)) * np.linalg.inv(regular(a)).T,
    ),
    **{
        f"linear {x}": on(ops.linear, x, (2, 3), (2,), reference=lambda x, w, b: x @ w.T + b)
        for x in [(3,), (2, 3), (2, 1, 3)]
    },
    "linear without bias": on(ops.linear, (2, 3), (1, 3), reference=lambda x, w: x @ w.T),
}


def bound(f, inputs):
    """`f` as a function of its tensors alone, and those tensors."""
    settings = [x.value for x in inputs if isinstance(x, Setting)]
    return (lambda *xs: f(*xs, *settings)), [x for x in inputs if not isinstance(x, Setting)]


def parts(result):
    return list(result) if isinstance(result, list | tuple) else [result]
