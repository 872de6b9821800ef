"""With numba, fit takes a stretch of batches in one native call. Nothing else about it changes."""

import copy
import os
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import autograd as ag
import nn
from tests.conftest import need

pytestmark = pytest.mark.slow

RNG = np.random.default_rng(0)
X = RNG.normal(size=(203, 6)).astype(np.float32)
LABELS = (X[:, :3].argmax(1)).astype(np.int64)


@pytest.fixture(autouse=True)
def native_calls(monkeypatch):
    need("numba")
    calls, call = [], ag.Repeated.__call__

    def counted(self, rows, *data):
        result = call(self, rows, *data)
        calls.extend([len(rows)] if result is not None else [])
        return result

    monkeypatch.setattr(ag.Repeated, "__call__", counted)
    return calls


def dense(*middle, outputs=3):
    nn.seed(0)
    return nn.Sequential(nn.Linear(6, 20), *middle, nn.Linear(20, outputs))


def tied():
    square = nn.Linear(20, 20)
    return dense(nn.Tanh(), square, nn.Tanh(), square, nn.Tanh())


CASES = {
    "SGD": (lambda: dense(nn.Tanh()), nn.MSELoss(), X[:, :3] ** 2, "SGD", {}),
    "summed": (lambda: dense(nn.Sigmoid()), nn.MSELoss("sum"), X[:, :3], "SGD", {"momentum": 0.5}),
    "Adam": (lambda: dense(nn.ReLU()), nn.CrossEntropyLoss(), LABELS, "Adam", {}),
    "steadied": (
        lambda: dense(nn.BatchNorm1d(20), nn.ReLU(), nn.Dropout(0.2)),
        nn.CrossEntropyLoss(),
        LABELS,
        "AdamW",
        {},
    ),
    "checked": (
        lambda: dense(nn.Tanh(), outputs=1).append(nn.Sigmoid()).double(),
        nn.BCELoss(),
        X[:, :1] > 0,
        "RMSprop",
        {},
    ),
    "tied": (tied, nn.CrossEntropyLoss(), LABELS, "SGD", {"weight_decay": 0.01}),
}


def trained(case, jit, epochs=3):
    make, loss_fn, y, kind, settings = case
    model, grads = copy.deepcopy(make()), []
    for parameter in model.parameters():
        parameter.data = np.random.default_rng(1).uniform(-0.5, 0.5, parameter.shape)
    nn.seed(1)
    optimizer = getattr(nn.optim, kind)(model.parameters(), 0.01, **settings)
    history = nn.fit(
        *(model, loss_fn, optimizer, X[:200], y[:200], epochs, 10),
        validation=(X, y),
        scheduler=nn.optim.lr_scheduler.StepLR(optimizer, 1, 0.5),
        callbacks=[lambda model, _: grads.append(model[0].weight.grad)],
        jit=jit,
    )
    return model, history, grads, optimizer


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_it_is_the_same_run_as_step_by_step(case, native_calls):
    (model, history, grads, optimizer), eager = trained(case, "numba"), trained(case, False)
    assert sum(native_calls) == 60 == optimizer.steps_fitted
    for name, curve in eager[1].curves().items():
        np.testing.assert_allclose(history.curves()[name], curve, rtol=2e-3)
    np.testing.assert_allclose(grads, eager[2], atol=2e-3)
    np.testing.assert_allclose(nn.predict(model, X), nn.predict(eager[0], X), atol=2e-2)


def test_a_deep_stack_of_one_layer_shares_its_loops(native_calls):
    def make():
        square = nn.Linear(20, 20)
        return dense(*[nn.Tanh(), square] * 12).double()

    case = (make, nn.CrossEntropyLoss(), LABELS, "SGD", {})
    np.testing.assert_allclose(trained(case, "numba", 1)[1].loss, trained(case, False, 1)[1].loss)
    assert sum(native_calls) == 20


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, native_calls):
    def start():
        model = CASES["steadied"][0]()
        return model, nn.optim.AdamW(model.parameters(), 0.01)

    def run(model, optimizer, epochs):
        return nn.fit(
            model, nn.CrossEntropyLoss(), optimizer, X, LABELS, epochs, 10, jit="numba"
        ).loss

    whole, first = run(*start(), 4), start()
    losses = run(*first, 2)
    nn.save(first[0], tmp_path / "run.safetensors", first[1])
    model, optimizer = start()
    nn.load(model, tmp_path / "run.safetensors", optimizer)
    assert losses + run(model, optimizer, 2) == whole and sum(native_calls) == 160


@pytest.mark.parametrize("rate", [3.0, 10.0, 30.0, 1e3, 1e6])
def test_after_a_nan_the_weights_are_the_last_that_gave_a_finite_loss(rate):
    found = []
    for jit in (False, "numba"):
        model = dense()
        optimizer = nn.optim.SGD(model.parameters(), rate)
        with pytest.raises(nn.Diverged) as caught:
            nn.fit(
                model, nn.MSELoss(), optimizer, X[:80], X[:80, :3], 9, 10, shuffle=False, jit=jit
            )
        found.append((caught.value.history.epochs, optimizer.steps_fitted, model[0].weight.numpy()))
    assert found[0][:2] == found[1][:2]
    np.testing.assert_allclose(found[1][2], found[0][2], rtol=0.05)


def test_a_nan_just_after_a_native_call_goes_back_into_it():
    found = []
    for jit in (False, "numba"):
        model, x = dense(nn.Tanh()), X[:83].copy()
        x[80:] = 3e38  # the last batch, which is taken by itself
        model[0].weight.data += 1
        model[1] = nn.Identity()
        with pytest.raises(nn.Diverged):
            optimizer = nn.optim.SGD(model.parameters(), 1e-3)
            nn.fit(model, nn.MSELoss(), optimizer, x, X[:83, :3], 1, 10, shuffle=False, jit=jit)
        found.append(model[0].weight.numpy())
    np.testing.assert_allclose(*found, rtol=1e-4)


def test_a_bad_label_is_refused_at_its_own_batch():
    labels, model = LABELS.copy(), dense(nn.ReLU())
    labels[155] = -1
    optimizer = nn.optim.Adam(model.parameters(), 0.01)
    with pytest.raises(ValueError, match="-1 is out of range"):
        nn.fit(
            model, nn.CrossEntropyLoss(), optimizer, X, labels, 1, 10, shuffle=False, jit="numba"
        )
    assert optimizer.steps_fitted == 15


def test_an_array_that_the_caller_holds_is_not_written_into():
    model = dense(nn.Tanh())
    held = ag.hooks.read(model[0].weight)
    before = held.copy()
    nn.fit(
        model,
        nn.MSELoss(),
        nn.optim.SGD(model.parameters(), 0.01),
        X,
        X[:, :3] ** 2,
        1,
        10,
        jit="numba",
    )
    assert np.array_equal(held, before) and not np.array_equal(model[0].weight.data, before)


def test_a_step_that_calls_other_python_goes_step_by_step(native_calls):
    seen, model = [], dense(nn.Tanh())
    model[1].register_forward_hook(lambda *_: ag.hooks.afresh(seen.append, 1))
    nn.fit(
        model,
        nn.MSELoss(),
        nn.optim.SGD(model.parameters(), 0.01),
        X[:200],
        X[:200, :3],
        1,
        10,
        jit="numba",
    )
    assert len(seen) == 20 and not native_calls


@pytest.mark.parametrize("function", [np.exp, np.tanh])
@np.errstate(all="ignore")
def test_quick_exp_and_tanh_are_within_three_units_in_the_last_place(function):
    x = np.arange(0, 2**32, 1021, dtype=np.uint64).astype(np.uint32).view(np.float32)
    x = np.append(x, np.float32([np.inf, -np.inf, -0.0, 88.72283, 88.72284, -103.9, -87.4]))
    quick = ag.jit(lambda x: function(x), backend="numba")
    found = [quick(x) for _ in range(3)][-1]
    exact = function(x.astype(float))
    assert f"= {function.__name__}(" in quick.source
    is_finite = np.isfinite(exact.astype(np.float32))
    np.testing.assert_array_equal(found[~is_finite], exact.astype(np.float32)[~is_finite])
    units = np.spacing(np.abs(exact[is_finite]).astype(np.float32))
    assert np.nanmax(np.abs(found[is_finite] - exact[is_finite]) / units) <= 3
    assert np.array_equal(np.signbit(found[is_finite]), np.signbit(exact[is_finite]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_native_products_of_every_size_and_layout(dtype):
    sizes = [(1, 1, 1), (7, 3, 1), (1, 70, 5), (13, 1, 9), (5, 53, 7), (14, 9, 27), (6, 100, 33)]
    pairs = [(RNG.normal(size=(m, k)), RNG.normal(size=(k, n))) for m, k, n in sizes]
    pairs = [tuple(x.astype(dtype) for x in (a, a.T.copy(), b, b.T.copy())) for a, b in pairs]

    def products(pairs):
        return [
            [a @ b, a @ turned_b.T, turned_a.T @ turned_b.T, a[::-1] @ b[:, ::-1]]
            for a, turned_a, b, turned_b in pairs
        ]

    quick = ag.jit(products, backend="numba")
    found = [quick(pairs) for _ in range(3)][-1]
    assert quick.source.count(" product(Matrix") == 4 * len(sizes)
    for ours, numpys in zip(found, products(pairs), strict=True):
        np.testing.assert_allclose(ours, numpys, atol=2000 * np.finfo(dtype).eps)


class Factored(nn.Module):
    """The gradient of each weight is a product with the other weight itself."""

    def __init__(self):
        self.left, self.right = nn.Parameter(np.zeros((6, 5))), nn.Parameter(np.zeros((5, 3)))

    def forward(self, x):
        return x @ (self.left @ self.right)


def test_an_update_in_place_is_not_seen_by_the_gradients_of_its_own_step(native_calls):
    def losses(jit):
        model = Factored()
        for parameter in model.parameters():
            parameter.data = np.random.default_rng(1).uniform(-0.5, 0.5, parameter.shape)
        optimizer = nn.optim.SGD(model.parameters(), 0.1)
        data = X[:200].astype(float), X[:200, :3].astype(float)
        return nn.fit(model, nn.MSELoss(), optimizer, *data, 2, 10, shuffle=False, jit=jit).loss

    np.testing.assert_allclose(losses("numba"), losses(False), rtol=1e-10)
    assert sum(native_calls) == 40


def test_batch_norm_in_float64_is_the_same_run_to_eight_digits():
    make, *rest = CASES["steadied"]
    native, eager = (trained((lambda: make().double(), *rest), jit)[0] for jit in ("numba", False))
    np.testing.assert_allclose(nn.predict(native, X), nn.predict(eager, X), atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_native_products_in_batches_and_with_long_sums(dtype):
    shapes = [
        ((3, 2, 5, 8), (3, 2, 8, 7)),
        ((4, 1, 9, 3), (2, 3, 2)),
        ((6, 5), (3, 5, 17)),
        ((3, 9, 70), (70, 1)),
        ((7, 600), (600, 9)),
        ((2, 3, 4_200), (2, 4_200, 2)),
    ]
    pairs = [[RNG.normal(size=shape).astype(dtype) for shape in pair] for pair in shapes]
    cases = [(a, a.mT.copy(), b, b.mT.copy()) for a, b in pairs]

    def products(cases):
        return [
            [a @ b, a @ np.swapaxes(turned_b, -1, -2), np.swapaxes(turned_a, -1, -2) @ b]
            for a, turned_a, b, turned_b in cases
        ]

    quick = ag.jit(products, backend="numba")
    found = [quick(cases) for _ in range(3)][-1]
    assert "@" not in quick.source and "matmul" not in quick.source
    for (a, b), results in zip(pairs, found, strict=True):
        bound = 8 * np.finfo(dtype).eps * (abs(a) @ abs(b))
        exact = a.astype(np.longdouble) @ b
        assert all((abs(result - exact) <= bound).all() for result in results)


@pytest.mark.parametrize("length", [2, 3, 7, 16, 17, 40])
def test_rows_of_any_length_in_vectors(length):
    x = RNG.normal(size=(19, length)).astype(np.float32)
    x[3, -1], x[5, 0] = np.nan, -np.inf
    picks = RNG.integers(-length, length, 19)

    def rows(x, picks):
        chosen = x[np.arange(19), picks]
        return x.max(1), x.min(1), x.sum(0), ag.softmax(x, 1), x[:, ::-1] > x[:1], chosen

    quick = ag.jit(rows, backend="numba")
    found = [quick(x, picks) for _ in range(3)][-1]
    with np.errstate(all="ignore"):
        for ours, theirs in zip(found, rows(x, picks), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)
    picks[-1] = length
    with pytest.raises(IndexError):
        quick(x, picks)


def wide_run(x, optimizer="SGD", **options):
    nn.seed(0)
    model = nn.Sequential(nn.Linear(x.shape[1], 71), nn.Tanh(), nn.Linear(71, 3))
    chosen = getattr(nn.optim, optimizer)(model.parameters(), 0.001)
    history = nn.fit(model, nn.CrossEntropyLoss(), chosen, x, LABELS, 6, 11, **options)
    return history.loss, model[0].weight.numpy()


WIDE = RNG.normal(size=(203, 611)).astype(np.float32)


@pytest.fixture
def helpers(monkeypatch):
    """The threads that have been started, on a computer that is said to have two cores."""
    started, start = [], threading.Thread.start
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(threading.Thread, "start", lambda x: (started.append(x), start(x)))
    return started


@pytest.mark.parametrize("optimizer", ["SGD", "Adam"])
def test_a_second_thread_changes_no_digit(optimizer, helpers, monkeypatch):
    losses, weight = wide_run(WIDE, optimizer, jit="numba", progress=False)
    assert helpers and not any(thread.is_alive() for thread in helpers)
    np.testing.assert_allclose(losses, wide_run(WIDE, optimizer, jit=False)[0], rtol=1e-4)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    helpers.clear()
    alone = wide_run(WIDE, optimizer, jit="numba", progress=False)
    assert not helpers and alone[0] == losses and np.array_equal(alone[1], weight)


def test_an_error_in_native_code_ends_the_second_thread(helpers):
    layer, loss_fn = nn.Linear(611, 71), nn.CrossEntropyLoss()
    optimizer, labels = nn.optim.SGD(layer.parameters()), LABELS.copy()
    labels[100] = 71
    with pytest.raises(ValueError, match="71 is out of range"):
        options = {"shuffle": False, "jit": "numba", "progress": False}
        nn.fit(layer, loss_fn, optimizer, WIDE, labels, 1, 11, **options)
    for thread in helpers:
        thread.join(10)
    assert helpers and not any(thread.is_alive() for thread in helpers)


def test_blas_gets_its_threads_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def interrupt(*_):
        during.append(threads())
        raise ZeroDivisionError

    during = []
    with threadpool_limits(2, "blas"):
        before = threads()
        with pytest.raises(ZeroDivisionError):
            wide_run(WIDE, jit="numba", callbacks=[interrupt])
        assert threads() == before
    assert 1 in during[0] or not before or os.process_cpu_count() == 1


class Raised(nn.Module):
    def __init__(self, exponent):
        self.exponent = nn.Parameter(np.array(exponent))

    def forward(self, x):
        return x**self.exponent


@pytest.mark.parametrize("start", [0.0, 0.5, 1.0, 2.0])
def test_a_learned_exponent_is_not_fixed_at_the_value_that_was_recorded(start, native_calls):
    def learned(jit):
        model, x = Raised(start), np.linspace(0.5, 2, 64)[:, None]
        optimizer = nn.optim.SGD(model.parameters(), 0.05)
        nn.fit(model, nn.MSELoss(), optimizer, x, x**1.5, 2, 8, shuffle=False, jit=jit)
        return model.exponent.item()

    assert learned("numba") == pytest.approx(learned(False), rel=1e-10)
    assert sum(native_calls) == 16


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, float])
def test_labels_of_any_dtype(dtype, native_calls):
    case = (lambda: dense(nn.Tanh()), nn.CrossEntropyLoss(), (X[:, 0] > 0).astype(dtype), "SGD", {})
    np.testing.assert_allclose(trained(case, "numba")[1].loss, trained(case, False)[1].loss, 1e-5)
    assert sum(native_calls) == 60


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.int32])
def test_short_integers_are_compared_and_converted_with_their_signs(dtype):
    info = np.iinfo(dtype)
    x = RNG.integers(info.min, info.max, (5, 19), dtype, endpoint=True)

    def uses(x):
        return (
            x > 100,
            x == x[::-1],
            x < 1_000,
            x.astype(np.float32) / 255,
            x * 0.5,
            x + x,
            x.T != 0,
        )

    quick = ag.jit(uses, backend="numba")
    for ours, theirs in zip([quick(x) for _ in range(3)][-1], uses(x), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert "def loops_" in quick.source
